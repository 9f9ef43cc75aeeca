// A pickle is a program for a stack machine. This machine has only the opcodes of protocols 2 to 5
// that build numbers, texts, lists, tuples and dictionaries, as Python's pickletools lists them.

#include <fmt/format.h>

#include <span>

#include "diagnosis/dumps/plain_data.hpp"

namespace faultline::diagnosis {
namespace {

enum class Opcode : unsigned char {
  mark = '(',
  stop = '.',
  none = 'N',
  int4 = 'J',
  unsigned1 = 'K',
  unsigned2 = 'M',
  real = 'G',
  text4 = 'X',
  bytes4 = 'B',
  bytes1 = 'C',
  string4 = 'T',
  string1 = 'U',
  empty_list = ']',
  empty_tuple = ')',
  empty_dictionary = '}',
  append = 'a',
  appends = 'e',
  set_item = 's',
  set_items = 'u',
  tuple = 't',
  get1 = 'h',
  get4 = 'j',
  put1 = 'q',
  put4 = 'r',
  protocol = 0x80,
  tuple1 = 0x85,
  tuple2 = 0x86,
  tuple3 = 0x87,
  is_true = 0x88,
  is_false = 0x89,
  long1 = 0x8a,
  text1 = 0x8c,
  text8 = 0x8d,
  memoize = 0x94,
  frame = 0x95,
};

class Unpickler {
 public:
  Unpickler(std::string_view bytes, PlainData& data) : bytes_(bytes), data_(data) {}

  Value run() {
    for (auto opcode = next_opcode(); opcode != Opcode::stop; opcode = next_opcode()) step(opcode);
    if (stack_.size() != 1 || !marks_.empty() || at_ != bytes_.size()) throw broken();
    return stack_.back();
  }

 private:
  Opcode next_opcode() { return static_cast<Opcode>(unsigned_of(1)); }

  void step(Opcode opcode) {
    switch (opcode) {
      case Opcode::protocol:
        return skip(1);
      case Opcode::frame:
        return skip(8);
      case Opcode::mark:
        if (marks_.size() == PlainData::most_depth) throw too_deep();
        return marks_.push_back(stack_.size());
      case Opcode::none:
        return push({});
      case Opcode::is_true:
      case Opcode::is_false:
        return push(Value::flag(opcode == Opcode::is_true));
      case Opcode::unsigned1:
        return push(Value::integer(static_cast<std::int64_t>(unsigned_of(1))));
      case Opcode::unsigned2:
        return push(Value::integer(static_cast<std::int64_t>(unsigned_of(2))));
      case Opcode::int4:
        return push(signed_of(4));
      case Opcode::long1:
        return push(signed_of(unsigned_of(1)));
      case Opcode::real:
        return push(Value::real(std::bit_cast<double>(__builtin_bswap64(unsigned_of(8)))));
      case Opcode::text1:
      case Opcode::bytes1:
      case Opcode::string1:
        return push_text(unsigned_of(1));
      case Opcode::text4:
      case Opcode::bytes4:
      case Opcode::string4:
        return push_text(unsigned_of(4));
      case Opcode::text8:
        return push_text(unsigned_of(8));
      case Opcode::empty_list:
      case Opcode::empty_tuple:
        return push(data_.add(Value::Kind::list));
      case Opcode::empty_dictionary:
        return push(data_.add(Value::Kind::dictionary));
      case Opcode::append:
        return fill(Value::Kind::list, 1);
      case Opcode::appends:
        return fill(Value::Kind::list, since_mark());
      case Opcode::set_item:
        return fill(Value::Kind::dictionary, 2);
      case Opcode::set_items:
        return fill(Value::Kind::dictionary, since_mark());
      case Opcode::tuple:
        return make_tuple(since_mark());
      case Opcode::tuple1:
        return make_tuple(1);
      case Opcode::tuple2:
        return make_tuple(2);
      case Opcode::tuple3:
        return make_tuple(3);
      case Opcode::put1:
        return remember(unsigned_of(1));
      case Opcode::put4:
        return remember(unsigned_of(4));
      case Opcode::memoize:
        return remember(memo_.size());
      case Opcode::get1:
        return recall(unsigned_of(1));
      case Opcode::get4:
        return recall(unsigned_of(4));
      default:
        throw BadValue(
            fmt::format("the pickle holds more than plain data (opcode {:#04x} at byte {}), and "
                        "such a pickle can run code; nothing was run",
                        static_cast<unsigned>(opcode), at_),
            "give a dump as PyTorch writes it, or the JSON of _dump_nccl_trace_json()");
    }
  }

  [[nodiscard]] BrokenDocument broken() const {
    return {fmt::format("the pickle is broken at byte {}", at_), at_};
  }

  void skip(std::uint64_t count) {
    if (count > bytes_.size() - at_) throw BrokenDocument("the dump is cut off", at_);
    at_ += count;
  }

  /// Reads a little-endian unsigned integer of `count` bytes.
  std::uint64_t unsigned_of(std::size_t count) {
    skip(count);
    std::uint64_t number = 0;
    for (std::size_t i = 1; i <= count; ++i) {
      number = number << 8 | static_cast<unsigned char>(bytes_[at_ - i]);
    }
    return number;
  }

  /// An integer that does not fit in 64 bits becomes None, as we use no such value.
  Value signed_of(std::size_t count) {
    const std::uint64_t bits = unsigned_of(count);
    if (count == 0) return Value::integer(0);
    if (count > 8) return {};
    const std::size_t unused = 64 - 8 * count;
    return Value::integer(static_cast<std::int64_t>(bits << unused) >> unused);
  }

  void push(Value value) {
    if (stack_.size() == PlainData::most_values) throw too_many_values();
    stack_.push_back(value);
  }

  void push_text(std::uint64_t length) {
    const auto first = static_cast<std::uint32_t>(at_);
    skip(length);
    push({Value::Kind::text, first, static_cast<std::int64_t>(length)});
  }

  std::size_t since_mark() {
    if (marks_.empty()) throw broken();
    const std::size_t count = stack_.size() - marks_.back();
    marks_.pop_back();
    return count;
  }

  void require(std::size_t values) const {
    if (stack_.size() - (marks_.empty() ? 0 : marks_.back()) < values) throw broken();
  }

  void move_into(Value container, std::size_t count) {
    for (const Value item : std::span(stack_).last(count)) data_.append(container, item);
    stack_.resize(stack_.size() - count);
  }

  void fill(Value::Kind kind, std::size_t count) {
    require(count + 1);
    const Value container = stack_[stack_.size() - count - 1];
    if (!container.is(kind) || (kind == Value::Kind::dictionary && count % 2 != 0)) throw broken();
    move_into(container, count);
  }

  void make_tuple(std::size_t count) {
    require(count);
    const Value tuple = data_.add(Value::Kind::list);
    move_into(tuple, count);
    push(tuple);
  }

  /// Picklers number from 0 or 1, and leave no gaps.
  void remember(std::uint64_t index) {
    require(1);
    if (index > memo_.size() + 1) throw broken();
    if (index >= PlainData::most_values) throw too_many_values();
    if (index >= memo_.size()) memo_.resize(index + 1);
    memo_[index] = stack_.back();
  }

  void recall(std::uint64_t index) {
    if (index >= memo_.size()) throw broken();
    push(memo_[index]);
  }

  std::string_view bytes_;
  PlainData& data_;
  std::size_t at_ = 0;
  std::vector<Value> stack_;
  std::vector<Value> memo_;
  std::vector<std::size_t> marks_;  // heights of the stack
};

}  // namespace

Value read_pickle(std::string_view bytes, PlainData& data) {
  data.begin(bytes.size(), bytes);
  return Unpickler(bytes, data).run();
}

}  // namespace faultline::diagnosis

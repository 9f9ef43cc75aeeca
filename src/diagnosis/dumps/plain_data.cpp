#include "diagnosis/dumps/plain_data.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "faultline/core/text.hpp"

namespace faultline::diagnosis {
namespace {

/// Takes the events of nlohmann's parser.
class JsonBuilder {
 public:
  JsonBuilder(PlainData& data, std::size_t bytes) : data_(data), bytes_(bytes) {}

  bool null() { return put({}); }
  bool boolean(bool set) { return put(Value::flag(set)); }
  bool number_integer(std::int64_t number) { return put(Value::integer(number)); }
  bool number_unsigned(std::uint64_t number) {
    return put(number >> 63 == 0 ? Value::integer(static_cast<std::int64_t>(number))
                                 : Value::real(static_cast<double>(number)));
  }
  bool number_float(double number, const std::string& /*text*/) { return put(Value::real(number)); }
  bool string(const std::string& text) { return put(data_.copy(text)); }
  bool key(const std::string& text) { return string(text); }
  bool binary(const nlohmann::json::binary_t& /*bytes*/) { return null(); }
  bool start_object(std::size_t /*size*/) { return open(Value::Kind::dictionary); }
  bool start_array(std::size_t /*size*/) { return open(Value::Kind::list); }
  bool end_object() { return end_array(); }
  bool end_array() {
    const Value integer = open_.back();
    open_.pop_back();
    return put(integer);
  }

  [[nodiscard]] bool parse_error(std::size_t byte, const std::string& /*token*/,
                                 const nlohmann::json::exception& /*error*/) const {
    throw BrokenDocument(
        byte > bytes_ ? "the dump is cut off" : fmt::format("the JSON is broken at byte {}", byte),
        byte - 1);
  }

  Value top;

 private:
  bool open(Value::Kind kind) {
    if (open_.size() == PlainData::most_depth) throw too_deep();
    open_.push_back(data_.add(kind));
    return true;
  }

  bool put(Value value) {
    if (open_.empty()) {
      top = value;
    } else {
      data_.append(open_.back(), value);
    }
    return true;
  }

  PlainData& data_;
  std::size_t bytes_;
  std::vector<Value> open_;
};

}  // namespace

BadValue too_deep() {
  return {fmt::format("it is nested over {} deep, or holds itself", PlainData::most_depth),
          "give a dump as PyTorch writes it"};
}

BadValue too_many_values() {
  return {fmt::format("it holds over {} values", with_commas(PlainData::most_values)),
          "dump it with a smaller TORCH_FR_BUFFER_SIZE"};
}

void PlainData::begin(std::size_t bytes, std::string_view texts) {
  links_.clear();
  containers_.clear();
  copies_.clear();
  texts_ = texts;
  budget_ = 32 * bytes + 65'536;
}

Value PlainData::copy(std::string_view text) {
  const auto index = static_cast<std::uint32_t>(copies_.size());
  copies_ += text;
  return {Value::Kind::text, index, static_cast<std::int64_t>(text.size())};
}

Value PlainData::add(Value::Kind container) {
  if (containers_.size() == most_values) throw too_many_values();
  containers_.emplace_back();
  return {container, static_cast<std::uint32_t>(containers_.size() - 1), 0};
}

void PlainData::append(Value container, Value item) {
  Container& outer = containers_[container.index];
  if (item.is_container()) {
    Container& inner = containers_[item.index];
    inner.nested = true;
    outer.depth = std::max(outer.depth, static_cast<std::uint8_t>(inner.depth + 1));
  }
  if (outer.nested || outer.depth > most_depth) throw too_deep();
  if (links_.size() == most_values) throw too_many_values();
  const auto link = static_cast<std::uint32_t>(links_.size());
  links_.push_back({item, end});
  (outer.last == end ? outer.first : links_[outer.last].next) = link;
  outer.last = link;
  ++outer.size;
}

Value PlainData::find(Value dictionary, std::string_view key) {
  Value found;
  each_named(dictionary, [&](std::string_view name, Value value) {
    if (name == key) found = value;
  });
  return found;
}

Value read_json(std::string_view text, PlainData& data) {
  data.begin(text.size(), {});
  JsonBuilder builder(data, text.size());
  nlohmann::json::sax_parse(text, &builder);
  return builder.top;
}

}  // namespace faultline::diagnosis

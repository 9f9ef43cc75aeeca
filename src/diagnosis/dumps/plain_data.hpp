#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "faultline/core/input_error.hpp"

namespace faultline::diagnosis {

/// A number, a text, a list or a dictionary. Only its PlainData can look into the last three.
struct Value {
  enum class Kind : std::uint8_t { none, flag, integer, real, text, list, dictionary };

  static Value flag(bool set) { return {Kind::flag, 0, set ? 1 : 0}; }
  static Value integer(std::int64_t number) { return {Kind::integer, 0, number}; }
  static Value real(double number) { return {Kind::real, 0, std::bit_cast<std::int64_t>(number)}; }

  [[nodiscard]] bool is(Kind other) const { return kind == other; }
  [[nodiscard]] bool is_container() const { return is(Kind::list) || is(Kind::dictionary); }
  [[nodiscard]] bool is_number() const { return is(Kind::integer) || is(Kind::real); }
  [[nodiscard]] double number() const {
    return is(Kind::real) ? std::bit_cast<double>(bits) : static_cast<double>(bits);
  }

  Kind kind = Kind::none;
  std::uint32_t index = 0;  // where a text begins, or which container this is
  std::int64_t bits = 0;    // a number's bits, or the length of a text
};

/// A document that was JSON or a pickle. A pickle can refer to one value many times, so a short one
/// could take for ever to traverse. Every read is therefore charged to a budget, which grows with
/// the document's size. Passing any limit throws BadValue.
class PlainData {
 public:
  static constexpr std::size_t most_bytes = std::size_t{1} << 29;
  static constexpr std::size_t most_values = std::size_t{1} << 25;
  static constexpr std::uint32_t most_depth = 32;

  /// Forgets the last document, but keeps its memory. Texts are parts of `texts`, or of `copies`.
  void begin(std::size_t bytes, std::string_view texts);
  Value copy(std::string_view text);
  Value add(Value::Kind container);

  /// A dictionary takes keys and values in turn.
  void append(Value container, Value item);

  std::string_view text(Value value) {
    charge(static_cast<std::size_t>(value.bits) / 8);
    return {(texts_.empty() ? copies_.data() : texts_.data()) + value.index,
            static_cast<std::size_t>(value.bits)};
  }

  /// Visits the items of a list, and nothing if the value is not a list.
  template <class Visit>
  void each(Value list, Visit visit) {
    if (!list.is(Value::Kind::list)) return;
    charge(containers_[list.index].size);
    for (auto at = containers_[list.index].first; at != end; at = links_[at].next) {
      visit(links_[at].item);
    }
  }

  /// Visits keys with their values, and nothing unless it is a dictionary.
  template <class Visit>
  void each_item(Value dictionary, Visit visit) {
    if (!dictionary.is(Value::Kind::dictionary)) return;
    charge(containers_[dictionary.index].size);
    for (auto at = containers_[dictionary.index].first; at != end && links_[at].next != end;) {
      const Link& value = links_[links_[at].next];
      visit(links_[at].item, value.item);
      at = value.next;
    }
  }

  /// Like each_item, but only for the keys that are text.
  template <class Visit>
  void each_named(Value dictionary, Visit visit) {
    each_item(dictionary, [&](Value key, Value value) {
      if (key.is(Value::Kind::text)) visit(text(key), value);
    });
  }

  /// The value of a key, or None if there is no such key.
  Value find(Value dictionary, std::string_view key);

 private:
  static constexpr std::uint32_t end = ~std::uint32_t{0};

  struct Link {
    Value item;
    std::uint32_t next = end;
  };
  struct Container {
    std::uint32_t first = end;
    std::uint32_t last = end;
    std::uint32_t size = 0;
    std::uint8_t depth = 1;
    bool nested = false;  // it is inside another container, and may not grow
  };

  void charge(std::size_t steps) {
    if (steps > budget_) {
      throw BadValue("it repeats its values far more often than a dump does", "dump it again");
    }
    budget_ -= steps;
  }

  std::vector<Link> links_;
  std::vector<Container> containers_;
  std::string_view texts_;
  std::string copies_;
  std::size_t budget_ = 0;
};

BadValue too_deep();
BadValue too_many_values();

/// Where a document's syntax fails.
struct BrokenDocument : std::runtime_error {
  BrokenDocument(const std::string& what, std::size_t at) : std::runtime_error(what), byte(at) {}

  std::size_t byte;
};

// Each returns the top value, and throws BrokenDocument or BadValue.
Value read_json(std::string_view text, PlainData& data);

/// Runs nothing: it knows only the opcodes that build plain data. `bytes` must outlive `data`.
Value read_pickle(std::string_view bytes, PlainData& data);

}  // namespace faultline::diagnosis

#pragma once

#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "faultline/core/limits.hpp"
#include "faultline/scenario/random_time.hpp"
#include "scenario/node.hpp"

namespace faultline {

/// Where a key holds its one number or its distribution, if it does now; and what it allows.
struct Place {
  std::variant<std::monostate, double*, Duration*, std::int64_t*, DistributionSpec*> field;
  double least = 0;
  double most = limits::longest_hours;
};

template <class Field>
Place place_of_field(Field& field) {
  if constexpr (std::is_constructible_v<decltype(Place::field), Field*>) {
    return {&field};
  } else {
    return {};
  }
}

template <class Field>
Place place_of_field(std::vector<Field>& list) {
  return list.size() == 1 ? place_of_field(list.front()) : Place{};
}

template <class... Fields>
Place place_of_field(std::variant<Fields...>& field) {
  return std::visit([](auto& held) { return place_of_field(held); }, field);
}

template <class Field>
Place place_of_field(std::optional<Field>& field) {
  return field ? place_of_field(*field) : Place{};
}

/// One scenario key, bound to the field that holds its value.
struct Key {
  std::string name;
  std::string type;
  std::string help;
  bool required = false;
  std::function<void(const Node&)> read;              // empty if other code reads it
  std::function<std::optional<std::string>()> write;  // as TOML; nothing if it is not set
  std::function<Place()> place{};
};

using Keys = std::vector<Key>;

template <class Field, class Type>
Key key(std::string name, Field& field, Type type, std::string help) {
  auto read = [&field, type](const Node& node) { field = type.read(node); };
  auto write = [&field, type]() -> std::optional<std::string> {
    if constexpr (requires { field.has_value(); }) {
      if (!field.has_value()) return std::nullopt;
      return type.write(*field);
    } else {
      return type.write(field);
    }
  };
  auto place = [&field, type] {
    Place found = place_of_field(field);
    if constexpr (requires { type.each.least; }) {
      found.least = type.each.least;
      found.most = type.each.most;
    } else if constexpr (requires { type.least + type.most; }) {
      found.least = static_cast<double>(type.least);
      found.most = static_cast<double>(type.most);
    } else if constexpr (requires { type.least; }) {
      found.least = type.least;
    }
    return found;
  };
  return {std::move(name), type.description(), std::move(help), false, read, write, place};
}

inline Key required(Key declared) {
  declared.required = true;
  return declared;
}

inline Keys joined(const std::vector<Keys>& parts) {
  Keys keys;
  for (const Keys& part : parts) keys.insert(keys.end(), part.begin(), part.end());
  return keys;
}

/// Reads the members of `table`, whose dotted key is `path`, into the fields of `keys`.
void read_keys(const Node& table, const Keys& keys, const std::string& path, Problems& problems);

/// The keys that are set, as `{ a = 1, b = 2 }`.
std::string inline_table(const Keys& keys);

void check_exactly_one(const Node& table, const std::vector<std::string>& names,
                       const std::string& path, Problems& problems);

}  // namespace faultline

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

/// Points to the number or distribution that a key now holds, if any, and gives its valid range.
/// Priors use it to change values without parsing text.
struct FieldRef {
  std::variant<std::monostate, double*, Duration*, std::int64_t*, DistributionSpec*> field;
  double least = 0;
  double most = limits::longest_hours;
};

template <class Field>
FieldRef ref_to_field(Field& field) {
  if constexpr (std::is_constructible_v<decltype(FieldRef::field), Field*>) {
    return {&field};
  } else {
    return {};
  }
}

template <class Field>
FieldRef ref_to_field(std::vector<Field>& list) {
  return list.size() == 1 ? ref_to_field(list.front()) : FieldRef{};
}

template <class... Fields>
FieldRef ref_to_field(std::variant<Fields...>& field) {
  return std::visit([](auto& held) { return ref_to_field(held); }, field);
}

template <class Field>
FieldRef ref_to_field(std::optional<Field>& field) {
  return field ? ref_to_field(*field) : FieldRef{};
}

/// One scenario key, bound to the field that holds its value.
struct Key {
  std::string name;
  std::string type{};
  std::string help{};
  bool required = false;
  std::function<void(const Node&)> read{};              // empty if other code reads the key
  std::function<std::optional<std::string>()> write{};  // gives TOML, or nothing if it is not set
  std::function<FieldRef()> field_ref{};
  void* field = nullptr;
  void (*assign)(void* to, const void* from) = nullptr;

  /// Takes the value of the same key, bound to another struct.
  void copy_from(const Key& other) const { assign(field, other.field); }
};

using Keys = std::vector<Key>;

/// Declares a key. `type` is one of value_types.hpp, and `help` goes into the key reference. A
/// field that is not a std::optional is always printed, with its default if the user did not set
/// it.
template <class Field, class Type>
Key key(std::string name, Field& field, const Type& type, std::string help) {
  Key declared;
  declared.name = std::move(name);
  declared.type = type.description();
  declared.help = std::move(help);
  declared.field = &field;
  declared.assign = [](void* to, const void* from) {
    *static_cast<Field*>(to) = *static_cast<const Field*>(from);
  };
  declared.read = [&field, type](const Node& node) { field = type.read(node); };
  declared.write = [&field, type]() -> std::optional<std::string> {
    if constexpr (requires { field.has_value(); }) {
      if (!field.has_value()) return std::nullopt;
      return type.write(*field);
    } else {
      return type.write(field);
    }
  };
  declared.field_ref = [&field, type] {
    FieldRef found = ref_to_field(field);
    if constexpr (requires { type.each.least; }) {
      found.least = static_cast<double>(type.each.least);
      found.most = static_cast<double>(type.each.most);
    } else if constexpr (requires { type.least + type.most; }) {
      found.least = static_cast<double>(type.least);
      found.most = static_cast<double>(type.most);
    } else if constexpr (requires { type.least; }) {
      found.least = type.least;
    }
    return found;
  };
  return declared;
}

inline Key required(Key declared) {
  declared.required = true;
  return declared;
}

/// Declares a key that holds a table, which is read as a section of its own.
inline Key inner_table(std::string name, std::string help) {
  return {.name = std::move(name), .type = "a table", .help = std::move(help)};
}

inline Keys joined(const std::vector<Keys>& parts) {
  Keys keys;
  for (const Keys& part : parts) keys.insert(keys.end(), part.begin(), part.end());
  return keys;
}

/// Reads the members of `table`, whose dotted key is `path`, into the fields of `keys`.
void read_keys(const Node& table, const Keys& keys, const std::string& path, Problems& problems);

/// Reads the table that is the value of one key. Throws InputError, with keys relative to it.
void read_inline_table(const Node& table, const Keys& keys);

/// Writes the keys that are set, as `{ a = 1, b = 2 }`.
std::string inline_table(const Keys& keys);

void check_exactly_one(const Node& table, const std::vector<std::string>& names,
                       const std::string& path, Problems& problems);

}  // namespace faultline

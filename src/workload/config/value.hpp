#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>
#include <string_view>
#include <variant>

namespace faultline::workload {

/// A value of a config.json or of a formula. It does not own text, lists or objects.
struct ConfigValue {
  std::variant<std::monostate, bool, double, std::string_view, const nlohmann::json*> held;
  std::string_view source;  // the name in the file that a message should blame

  /// Throws BadValue for text or a list that is too long to search for every layer.
  static ConfigValue of(const nlohmann::json& json, std::string_view source);

  [[nodiscard]] bool is_null() const { return held.index() == 0; }

  /// As in Python: null, false, 0 and what is empty are false.
  [[nodiscard]] bool is_true() const;

  /// The value as a number. Throws BadValue for any other type.
  [[nodiscard]] double number() const;

  /// The length of text, a list or an object, and 0 for anything else.
  [[nodiscard]] std::size_t size() const;

  /// A letter, an entry or a member; null if there is none.
  [[nodiscard]] ConfigValue at(const ConfigValue& index) const;

  /// How many of the first `entries` of a list equal `part`; for text, 1 if it contains `part`.
  [[nodiscard]] double count(const ConfigValue& part, double entries) const;

  /// Throws BadValue, which shows the value and its source.
  [[noreturn]] void refuse(const std::string& remedy) const;
};

}  // namespace faultline::workload

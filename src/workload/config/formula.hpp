#pragma once

#include <nlohmann/json_fwd.hpp>

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "workload/config/value.hpp"

namespace faultline::workload {

/// Where a formula is evaluated.
struct FormulaScope {
  std::function<ConfigValue(const std::string&)> value_of;  // looks up a name
  std::size_t layer = 0;
  std::size_t least_entries = 1;  // the length that a list needs if it has an entry for each layer
};

/// An expression of the table of families. traits.inc describes the language.
struct Formula {
  enum class Form { literal, name, operation, call };

  /// The tables are ours, so a fault in `text` throws std::logic_error.
  static Formula parse(std::string_view text);

  /// The result may refer to this formula. Throws BadValue if the file's values do not suit it.
  [[nodiscard]] ConfigValue evaluate(const FormulaScope& scope) const;

  Form form = Form::literal;
  std::string word;  // the name, the operator or the function
  std::vector<Formula> operands{};
  std::shared_ptr<const nlohmann::json> literal{};
};

}  // namespace faultline::workload

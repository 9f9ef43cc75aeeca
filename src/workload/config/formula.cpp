#include "workload/config/formula.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "faultline/core/input_error.hpp"

namespace faultline::workload {
namespace {

ConfigValue arithmetic(const std::string& sign, const ConfigValue& left, const ConfigValue& right) {
  const std::string_view source = left.source.empty() ? right.source : left.source;
  const double a = left.number();
  const double b = right.number();
  if (sign == "+") return {a + b, source};
  if (sign == "-") return {a - b, source};
  if (sign == "*") return {a * b, source};
  if (sign == "<") return {a < b, source};
  if (sign == ">") return {a > b, source};
  if (sign == "<=") return {a <= b, source};
  if (sign == ">=") return {a >= b, source};
  if (b == 0) right.refuse("make it at least 1");
  return {sign == "/" ? a / b : std::fmod(a, b), source};
}

ConfigValue operation(const Formula& formula, const FormulaScope& scope) {
  const std::string& sign = formula.word;
  const auto operand = [&](std::size_t index) {
    return formula.operands.at(index).evaluate(scope);
  };
  const ConfigValue left = operand(0);
  if (sign == "?") return operand(left.is_true() ? 1 : 2);
  if (sign == "??") return left.is_null() ? operand(1) : left;
  if (sign == "||") return left.is_true() ? left : operand(1);
  if (sign == "&&") return left.is_true() ? operand(1) : left;
  if (sign == "!") return {!left.is_true(), left.source};
  if (sign == "[") return left.at(operand(1));
  if (sign == "==" || sign == "!=")
    return {(left.held == operand(1).held) == (sign == "=="), left.source};
  return arithmetic(sign, left, operand(1));
}

ConfigValue entry_of_layer(const ConfigValue& list, const FormulaScope& scope) {
  if (list.is_null() || std::holds_alternative<double>(list.held)) return list;
  if (list.size() < scope.least_entries) {
    list.refuse(fmt::format("give it an entry for each of the {} layers", scope.least_entries));
  }
  return list.at({static_cast<double>(scope.layer % list.size()), {}});
}

ConfigValue call(const Formula& formula, const FormulaScope& scope) {
  const std::string& function = formula.word;
  const auto operand = [&](std::size_t index) {
    return formula.operands.at(index).evaluate(scope);
  };
  const ConfigValue first = operand(0);
  const std::string_view source = first.source;
  if (function == "each") return entry_of_layer(first, scope);
  if (function == "has")
    return {first.count(operand(1), static_cast<double>(first.size())) > 0, source};
  if (function == "count") return {first.count(operand(1), operand(2).number()), source};
  if (function == "len") return {static_cast<double>(first.size()), source};
  if (function == "floor") return {std::floor(first.number()), source};
  if (function == "ceil") return {std::ceil(first.number()), source};
  if (function == "sqrt") return {std::sqrt(first.number()), source};
  if (function == "max") return {std::max(first.number(), operand(1).number()), source};
  if (function != "refuse") throw std::logic_error("the table of families calls " + function);
  const auto text = [](const ConfigValue& value) {
    return std::string(std::get<std::string_view>(value.held));
  };
  if (source.empty()) throw BadValue(text(first), text(operand(1)));
  first.refuse(text(operand(1)));
}

}  // namespace

ConfigValue Formula::evaluate(const FormulaScope& scope) const {
  if (form == Form::literal) return ConfigValue::of(*literal, {});
  if (form == Form::name) return scope.value_of(word);
  return form == Form::call ? call(*this, scope) : operation(*this, scope);
}

}  // namespace faultline::workload

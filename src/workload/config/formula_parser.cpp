#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <stdexcept>

#include "faultline/core/text.hpp"
#include "workload/config/formula.hpp"

namespace faultline::workload {
namespace {

class FormulaParser {
 public:
  explicit FormulaParser(std::string_view text) : whole_(text), rest_(text) {}

  Formula whole() {
    Formula formula = choice();
    if (!trimmed(rest_).empty()) fail();
    return formula;
  }

 private:
  using Form = Formula::Form;

  [[noreturn]] void fail() const {
    throw std::logic_error("the table of families has a bad formula: " + std::string(whole_));
  }

  bool take(std::string_view sign) {
    rest_ = trimmed(rest_);
    if (sign.empty() || !rest_.starts_with(sign)) return false;
    rest_.remove_prefix(sign.size());
    return true;
  }

  void need(std::string_view sign) {
    if (!take(sign)) fail();
  }

  std::string take_first(std::size_t length) {
    if (length == 0) fail();
    std::string taken(rest_.substr(0, length));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string take_name() {
    return take_first(rest_.find_first_not_of(
        "$@_0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"));
  }

  Formula choice() {
    Formula condition = binary(0);
    if (!take("?")) return condition;
    Formula yes = choice();
    need(":");
    return {Form::operation, "?", {std::move(condition), std::move(yes), choice()}};
  }

  Formula binary(std::size_t level) {
    // The operators are listed by precedence, from the loosest to the tightest.
    static constexpr std::array<std::array<std::string_view, 6>, 6> signs{
        {{"??"}, {"||"}, {"&&"}, {"==", "!=", "<=", ">=", "<", ">"}, {"+", "-"}, {"*", "/", "%"}}};
    if (level == signs.size()) return term();
    Formula left = binary(level + 1);
    while (true) {
      const auto& here = signs.at(level);
      const auto* sign =
          std::find_if(here.begin(), here.end(), [&](std::string_view each) { return take(each); });
      if (sign == here.end()) return left;
      left = {Form::operation, std::string(*sign), {std::move(left), binary(level + 1)}};
    }
  }

  Formula term() {
    if (take("!")) return {Form::operation, "!", {term()}};
    Formula formula = atom();
    while (true) {
      if (take(".")) {
        formula = {Form::operation, "[", {std::move(formula), literal('"' + take_name() + '"')}};
      } else if (take("[")) {
        formula = {Form::operation, "[", {std::move(formula), choice()}};
        need("]");
      } else {
        return formula;
      }
    }
  }

  Formula atom() {
    if (take("(")) {
      Formula inner = choice();
      need(")");
      return inner;
    }
    if (rest_.starts_with('"')) return literal(take_first(rest_.find('"', 1) + 1));
    if (rest_.starts_with('[')) return literal(take_first(rest_.find(']') + 1));
    if (const std::size_t digits = rest_.find_first_not_of("-.0123456789"); digits > 0) {
      return literal(take_first(digits));
    }
    Formula named{Form::name, take_name()};
    if (named.word == "null" || named.word == "true" || named.word == "false") {
      return literal(named.word);
    }
    if (!take("(")) return named;
    named.form = Form::call;
    named.operands.push_back(choice());
    while (take(",")) named.operands.push_back(choice());
    need(")");
    return named;
  }

  static Formula literal(const std::string& text) {
    return {Form::literal, "", {}, std::make_shared<nlohmann::json>(nlohmann::json::parse(text))};
  }

  std::string_view whole_;
  std::string_view rest_;
};

}  // namespace

Formula Formula::parse(std::string_view text) { return FormulaParser(text).whole(); }

}  // namespace faultline::workload

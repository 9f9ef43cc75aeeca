// Retirement: a node that fails too often is removed for good, and may be replaced.

#include "scenario/mechanism.hpp"

namespace faultline {
namespace {

Keys retirement_keys(RetirementSpec& rule) {
  return {
      key("faults", rule.faults, types::Whole{1, 1000},
          "A node is retired when it has had this many faults within `window`."),
      key("window", rule.window, positive_time,
          "How far back faults are counted. By default all of them count."),
      key("score", rule.score, types::Number{1, 1e6},
          "A node is retired when its score reaches this. Each fault adds 1."),
      key("forgive", rule.forgive, positive_time, "The score falls by 1 in this time, down to 0."),
      key("replace", rule.replace, random_time,
          "Time until a new node replaces a retired one, as by an RMA. By default none does."),
  };
}

void declare_retirement(Scenario& scenario, Tables& tables) {
  tables.add_optional({"retirement"}, scenario.retirement, retirement_keys);
}

void check_retirement(const Scenario& scenario, Checker& checker) {
  if (!scenario.retirement || checker.invalid("retirement")) return;
  const RetirementSpec& rule = *scenario.retirement;
  if (!rule.faults && !rule.score) {
    checker.report("retirement", "nothing says when a node is retired",
                   "add faults, score or both");
  }
  checker.refuse_unless(rule.faults.has_value(), "retirement.window",
                        "applies only to retirement.faults, which is not set",
                        "add retirement.faults");
  checker.refuse_unless(rule.score.has_value(), "retirement.forgive",
                        "applies only to retirement.score, which is not set",
                        "add retirement.score");
}

}  // namespace

Mechanism retirement_mechanism() {
  return {.tables = declare_retirement, .check = check_retirement};
}

}  // namespace faultline

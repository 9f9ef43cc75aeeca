// Cost: the prices of GPU-hours and of energy.

#include "scenario/mechanism.hpp"

namespace faultline {
namespace {

Keys cost_keys(CostSpec& cost) {
  constexpr types::Number price{0, 1e12};
  return {
      key("gpu_hour", cost.gpu_hour, price, "Price of holding one GPU, spare or not, for an hour."),
      key("kwh", cost.kwh, price, "Price of a kilowatt-hour, if that is paid on top."),
      key("tokens", cost.tokens, types::Number{1, 1e20},
          "Tokens of the whole job, for the cost per token. A workload supplies this."),
  };
}

void declare_cost(Scenario& scenario, Tables& tables) {
  tables.add_optional({"cost"}, scenario.cost, cost_keys);
}

void check_cost(const Scenario& /*scenario*/, Checker& checker) {
  checker.refuse_unless(checker.given("job.work"), "cost.tokens",
                        "a job without work has no tokens", "add job.work");
}

}  // namespace

Mechanism cost_mechanism() { return {.tables = declare_cost, .check = check_cost}; }

}  // namespace faultline

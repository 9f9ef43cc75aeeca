// Drift: one random factor, which changes slowly, multiplies all failure rates.

#include "scenario/mechanism.hpp"

namespace faultline {
namespace {

Keys drift_keys(DriftSpec& drift) {
  return {
      required(key("sigma", drift.sigma, types::Number{0, 100},
                   "All failure rates are multiplied by a factor that starts at 1 and drifts. This "
                   "is the standard deviation of the random change in its logarithm over `per`.")),
      key("per", drift.per, positive_time, "The time to which `sigma` refers."),
      key("reverts", drift.reverts, positive_time,
          "Time in which a deviation decays to 1/e. Without it the drift is a random walk."),
      key("toward", drift.toward, types::Number{1e-9, 1e9},
          "The long-run median to which the factor reverts. By default 1."),
      key("cap", drift.cap, types::Number{1, 1e4}, "The factor stays between 1 / cap and cap."),
  };
}

void declare_drift(Scenario& scenario, Tables& tables) {
  tables.add_optional({"drift"}, scenario.drift, drift_keys);
}

void check_drift(const Scenario& /*scenario*/, Checker& checker) {
  checker.refuse_unless(checker.given("drift.reverts"), "drift.toward",
                        "applies only to a drift that reverts", "add drift.reverts");
}

}  // namespace

Mechanism drift_mechanism() { return {.tables = declare_drift, .check = check_drift}; }

}  // namespace faultline

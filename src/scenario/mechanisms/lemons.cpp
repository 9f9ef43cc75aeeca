// Lemons: a few nodes fail much more often than the others.

#include "scenario/mechanism.hpp"

namespace faultline {
namespace {

Keys lemon_keys(LemonSpec& lemons) {
  return {
      required(key("fraction", lemons.fraction, probability,
                   "Share of the nodes that are lemons at time 0, or when a warm-up begins.")),
      required(key("factor", lemons.factor, hazard_factor,
                   "Multiplies a lemon's failure rate in all GPU and node modes.")),
      key("onset", lemons.onset, positive_time,
          "Mean time until a given healthy node turns into a lemon. By default none does."),
      key("cure", lemons.cure, probability, "Chance that a successful repair cures a lemon."),
  };
}

void declare_lemons(Scenario& scenario, Tables& tables) {
  tables.add_optional({"lemons"}, scenario.lemons, lemon_keys);
}

Keys lemon_mode_keys(FailureSpec& mode) {
  return {key("lemon_factor", mode.lemon_factor, hazard_factor, "Overrides lemons.factor.")};
}

void check_lemon_mode(const Scenario& scenario, const FailureSpec& mode, const std::string& key,
                      Checker& checker) {
  if (checker.invalid(key + "unit")) return;
  checker.refuse_unless(is_gpu_or_node(mode.unit), key + "lemon_factor",
                        "applies only to the faults of a GPU or a node", "remove it");
  checker.refuse_unless(scenario.lemons.has_value(), key + "lemon_factor", "there are no lemons",
                        "add a table [lemons]");
}

}  // namespace

Mechanism lemons_mechanism() {
  return {.tables = declare_lemons, .mode_keys = lemon_mode_keys, .check_mode = check_lemon_mode};
}

}  // namespace faultline

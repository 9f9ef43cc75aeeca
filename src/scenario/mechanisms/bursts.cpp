// Correlated faults: one fault takes several nodes, as a burst or by spreading within a rack.

#include "scenario/mechanism.hpp"

namespace faultline {
namespace {

Keys burst_keys(FailureSpec& mode) {
  return {
      key("burst", mode.burst, types::Burst{},
          "The blast radius: a fault takes only this many nodes of its unit. They are chosen at "
          "random, and repaired one by one."),
      key("adjacent", mode.adjacent, types::Flag{},
          "A burst takes consecutive nodes, in as few racks as possible, instead of random ones."),
      key("together", mode.together, types::Flag{}, "All nodes of a burst share one repair time."),
      key("spread", mode.spread, probability,
          "Chance that a fault spreads to each other node of its rack."),
  };
}

void check_bursts(const Scenario& /*scenario*/, const FailureSpec& mode, const std::string& key,
                  Checker& checker) {
  if (checker.invalid(key + "unit")) return;
  const bool in_node = is_gpu_or_node(mode.unit);
  const bool has_bursts = checker.given(key + "burst");
  checker.refuse_unless(!in_node && mode.unit != Unit::job, key + "burst",
                        "a burst takes several nodes of one unit",
                        R"(set unit to "rack", "pod" or "cluster")");
  checker.refuse_unless(has_bursts || !mode.adjacent.value_or(false), key + "adjacent",
                        "the mode has no bursts", "add burst, as in burst = 18");
  checker.refuse_unless((has_bursts && !mode.staged) || !mode.together.value_or(false),
                        key + "together", "applies only to bursts whose repair is not staged",
                        "add burst and a time for repair, or remove it");
  checker.refuse_unless(in_node, key + "spread", "applies only to the faults of a GPU or a node",
                        "remove it");
  if (mode.spread && in_node) checker.require_unit(Unit::rack, key + "spread");
  checker.refuse_unless(!mode.burst || mode.idle_factor == 1, key + "idle_factor",
                        "a burst strikes busy and idle nodes alike", "remove idle_factor");
}

}  // namespace

Mechanism bursts_mechanism() { return {.mode_keys = burst_keys, .check_mode = check_bursts}; }

}  // namespace faultline

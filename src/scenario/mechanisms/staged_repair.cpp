// Repair in stages: automatic, manual and burn-in, each of which can miss the fault.

#include <fmt/format.h>

#include "scenario/mechanism.hpp"

namespace faultline {
namespace {

Keys stage_keys(StageSpec& stage) {
  return {
      required(key("time", stage.time, random_time, "Time that a crew needs for this stage.")),
      key("chance", stage.chance, probability, "Chance that a unit goes through this stage."),
      key("crews", stage.crews, types::WholeOrUnlimited{},
          "How many units this stage can work on at once."),
      key("miss", stage.miss, probability,
          "Chance that the stage silently fails to fix the unit. For burn-in, the chance that it "
          "passes a unit that is not fixed."),
  };
}

void declare_stages(Scenario& scenario, Tables& tables) {
  for (std::size_t stage = 0; stage < stage_count; ++stage) {
    tables.add_optional({"repair", name_of(static_cast<Stage>(stage))},
                        scenario.repair.stages[stage], stage_keys);
  }
}

void check_stages(const Scenario& scenario, Checker& checker) {
  if (checker.invalid("repair") || scenario.repair.mean_rounds() <= limits::attempts) return;
  checker.report("repair.burn_in.miss",
                 fmt::format("repairs succeed so seldom that burn-in would send a unit back over "
                             "{:g} times on average",
                             limits::attempts),
                 "raise it, or lower the miss of the other stages");
}

void check_staged_mode(const Scenario& scenario, const FailureSpec& mode, const std::string& key,
                       Checker& checker) {
  const auto& [automatic, manual, burn_in] = scenario.repair.stages;
  checker.refuse_unless(!mode.staged || automatic || manual, key + "repair",
                        "there is no stage that repairs",
                        "add a table [repair.automatic] or [repair.manual], or give a time here");
}

}  // namespace

Mechanism staged_repair_mechanism() {
  return {.tables = declare_stages, .check = check_stages, .check_mode = check_staged_mode};
}

}  // namespace faultline

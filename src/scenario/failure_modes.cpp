// The keys and checks that every [failure.NAME] has. Mechanisms add theirs in mechanisms/.

#include <fmt/format.h>

#include "faultline/core/text.hpp"
#include "scenario/core_tables.hpp"

namespace faultline {
namespace {

/// The word "staged" is stored in a field of its own, so this key wraps the usual reader of times.
Key mode_repair_key(FailureSpec& mode) {
  Key declared = key("repair", mode.repair, random_time,
                     "Time that a crew needs to repair the unit (MTTR). Without it a fault is "
                     "transient, and no node is replaced.");
  declared.type = R"(a duration, a distribution or "staged")";
  declared.read = [&mode, read_time = declared.read](const Node& node) {
    const std::vector<std::string> word{"staged"};
    mode.staged = nearest(types::word_in(node), word).has_value();
    if (mode.staged)
      types::read_word(node, word);
    else
      read_time(node);
  };
  declared.write = [&mode, write_time = declared.write] {
    return mode.staged ? toml_string("staged") : write_time();
  };
  return declared;
}

/// Planned, replayed and fatigue faults have no hazard, so the keys that modify one do not apply.
void check_mode_without_hazard(const FailureSpec& mode, const std::string& key, Checker& checker) {
  const char* source = mode.every ? "every" : mode.log ? "a log" : "cycles";
  const std::string what = fmt::format("does not apply to a mode with {}", source);
  for (const char* name : {"burst", "spread", "lemon_factor", "activation_energy"}) {
    checker.refuse(key + name, what, "remove it");
  }
  checker.refuse_unless(mode.idle_factor == 1, key + "idle_factor", what, "remove it");
}

}  // namespace

Keys core_mode_keys(FailureSpec& mode) {
  using types::Number;
  const Keys keys{
      required(key("unit", mode.unit, units(),
                   "What fails: the failure domain. Each unit of this kind fails on its own.")),
      key("effect", mode.effect, effects(), "What a fault does to the job."),
      key("lifetime", mode.lifetime, types::LifetimeDistribution{},
          "Time to failure of one new unit. Give one of lifetime, mtbf, fit, afr, every, cycles "
          "and log."),
      key("mtbf", mode.mtbf, positive_time,
          "Mean time between failures of one unit, with an exponential lifetime."),
      key("fit", mode.fit, Number{0, 1e15}, "Failures per 1e9 unit-hours. 0 turns the mode off."),
      key("afr", mode.afr, Number{0, 1e10},
          "Annualised failure rate: failures per unit-year. 0 turns the mode off."),
      key("every", mode.every, positive_time,
          "Makes the mode planned maintenance. The units take turns, each once in this time."),
      key("first", mode.first, any_time,
          "Time of the first planned event. By default the time between two units' turns."),
      key("cycles", mode.cycles, Number{1, 1e15},
          "Makes the mode thermal fatigue: the mean number of job restarts until one unit fails."),
      key("log", mode.log, types::FaultLog{}, "Faults to replay, each with its own repair time."),
      key("age", mode.age, any_time, "Age of every unit at time 0, or when a warm-up begins."),
      key("idle_factor", mode.idle_factor, Number{0, 1e6},
          "Multiplies the failure rate of spares, and of all units during an outage."),
      mode_repair_key(mode),
      key("any_hour", mode.any_hour, types::Flag{},
          "Lets the mode's units return from repair at any hour, despite repair.hours."),
  };
  return joined({keys, outage_keys(mode, " Overrides [recovery].")});
}

std::vector<std::string> rate_keys() {
  return {"lifetime", "mtbf", "fit", "afr", "every", "cycles", "log"};
}

void check_core_of_mode(const FailureSpec& mode, const std::string& key, Checker& checker) {
  checker.require_usable_name(mode.name, mode.key());
  checker.require_unit(mode.unit, key + "unit");
  checker.refuse_unless(mode.unit != Unit::job, key + "repair", "a job is never repaired",
                        "remove repair, or use restart for the time that it takes to come back");
  checker.refuse_unless(checker.given(key + "every"), key + "first", "the mode has no schedule",
                        "give every in place of its rate");
  if (mode.every || mode.log || mode.cycles) check_mode_without_hazard(mode, key, checker);
}

}  // namespace faultline

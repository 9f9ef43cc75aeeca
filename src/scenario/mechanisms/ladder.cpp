// The restart ladder: a restart that fails escalates to the next, more drastic rung.

#include <fmt/format.h>

#include "scenario/mechanism.hpp"

namespace faultline {
namespace {

types::Word<Rung> rungs() { return {{"in_process", "in_job", "requeue", "person"}}; }

Keys rung_keys(RungSpec& rung) {
  return {
      required(key("time", rung.time, random_time,
                   "Time of one attempt to restart, whether or not it succeeds.")),
      key("success", rung.success, probability,
          "Chance that an attempt succeeds. Otherwise the next rung is tried, or the last one "
          "again."),
  };
}

void declare_ladder(Scenario& scenario, Tables& tables) {
  tables.add_optional({"ladder"}, scenario.ladder,
                      [](LadderSpec& /*only tables*/) { return Keys{}; });
  for (std::size_t rung = 0; scenario.ladder && rung < rung_count; ++rung) {
    tables.add_optional({"ladder", name_of(static_cast<Rung>(rung))}, scenario.ladder->rungs[rung],
                        rung_keys);
  }
}

Keys ladder_mode_keys(FailureSpec& mode) {
  return {key("rung", mode.rung, rungs(),
              "The rung of the ladder on which a restart begins. By default the lowest, but not "
              "in_process after a node was replaced.")};
}

void check_last_rung(const Scenario& scenario, Checker& checker) {
  if (!scenario.ladder || checker.invalid("ladder")) return;
  const LadderSpec& ladder = *scenario.ladder;
  std::size_t count = rung_count;
  while (count > 0 && !ladder.rungs[count - 1]) --count;
  if (count == 0) {
    checker.report("ladder", "it has no rung", "add one, as in [ladder.in_job]");
  } else if (const double success = ladder.rungs[count - 1]->success;
             success < 1 / limits::attempts) {
    checker.report(fmt::format("ladder.{}.success", name_of(static_cast<Rung>(count - 1))),
                   fmt::format("the last rung is tried until it works, and {} is too small a "
                               "chance for that",
                               success),
                   fmt::format("use at least {:g}", 1 / limits::attempts));
  }
}

void check_first_rung(const Scenario& scenario, const FailureSpec& mode, const std::string& key,
                      Checker& checker) {
  if (!mode.rung) return;
  const bool exists =
      scenario.ladder && scenario.ladder->rungs[static_cast<std::size_t>(*mode.rung)];
  checker.refuse_unless(exists, key + "rung", "the ladder has no such rung",
                        fmt::format("add a table [ladder.{}]", name_of(*mode.rung)));
}

}  // namespace

std::string name_of(Rung rung) { return rungs().name(rung); }

Mechanism ladder_mechanism() {
  return {.tables = declare_ladder,
          .check = check_last_rung,
          .mode_keys = ladder_mode_keys,
          .check_mode = check_first_rung};
}

}  // namespace faultline

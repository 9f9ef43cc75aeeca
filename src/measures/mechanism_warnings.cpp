// Warns of keys that are valid, but that do nothing, or not what the user probably meant.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "faultline/core/text.hpp"
#include "faultline/measures/warnings.hpp"

namespace faultline {
namespace {

void warn_of_idle_keys(const Model& model, std::vector<std::string>& warnings) {
  const auto warn_if = [&](bool holds, const char* text) {
    if (holds) warnings.emplace_back(text);
  };
  const bool staged = std::ranges::any_of(model.cluster.modes, &Mode::staged);
  warn_if(!staged && std::ranges::any_of(model.cluster.stages,
                                         [](const StagePlan& stage) { return stage.chance > 0; }),
          R"(the stages of repair have no effect, as no failure mode has repair = "staged")");
  warn_if(staged && !model.cluster.lemons && !model.cluster.relapse &&
              std::ranges::any_of(model.cluster.stages,
                                  [](const StagePlan& stage) { return stage.miss > 0; }),
          "a repair that misses the fault has no effect, as the fault never comes back; add "
          "repair.relapse or [lemons]");
  warn_if(model.job.pools.cold == 0 && mean_of(model.job.pools.cold_delay.distribution) > 0,
          "spares.cold_delay has no effect, as spares.cold is 0");
  warn_if(model.cluster.lemons &&
              !std::ranges::any_of(model.cluster.modes,
                                   [](const Mode& mode) { return mode.lemon_factor > 1; }),
          "[lemons] has no effect, as it does not raise the failure rate of any GPU or node mode");
  warn_if(model.cluster.shortages && !std::ranges::any_of(model.cluster.modes, &Mode::needs_parts),
          "[shortages] has no effect, as no failure mode with a rate sends single nodes to repair");
  warn_if(model.cluster.drift && !std::ranges::any_of(model.cluster.modes, &Mode::drifts),
          "[drift] has no effect, as no failure mode has a rate");
  warn_if(model.cluster.repair_hours && !model.cluster.retirement &&
              !std::ranges::any_of(model.cluster.modes, &Mode::keeps_hours),
          "repair.hours has no effect, as no failure mode has repairs that it applies to");
  warn_if(model.cluster.retirement && !std::ranges::any_of(model.cluster.modes, &Mode::on_record),
          "[retirement] has no effect, as no failure mode sends single nodes to repair");
}

void warn_of_mode(const FailureSpec& spec, const Mode& mode, std::vector<std::string>& warnings) {
  const std::string key = printable(spec.key());
  if (mode.effect.reaction == Reaction::runs_on && !spec.detect && mode.found > 0) {
    warnings.push_back(
        fmt::format("{0} is noticed as soon as a crash is, by recovery.detect; set {0}.detect to "
                    "the time that it takes",
                    key));
  }
  if (mode.burst && mode.burst->mean > mode.nodes_per_site) {
    warnings.push_back(
        fmt::format("{}.burst is {:g} nodes on average, but takes at most the {} nodes of a {}",
                    key, mode.burst->mean, mode.nodes_per_site, name_of(mode.unit)));
  }
}

}  // namespace

std::vector<std::string> mechanism_warnings(const Scenario& scenario, const Model& model) {
  std::vector<std::string> warnings;
  warn_of_idle_keys(model, warnings);
  for (std::size_t index = 0; index < scenario.failures.size(); ++index) {
    warn_of_mode(scenario.failures[index], model.cluster.modes[index], warnings);
  }
  if (model.past.elapsed > model.past.work) {
    warnings.push_back(
        fmt::format("the {} before today that gave no work counts as lost work, but not as that of "
                    "any failure mode",
                    hours_text(model.past.elapsed - model.past.work)));
  }
  if (scenario.heat &&
      model.cluster.power->point.busy_celsius >= scenario.heat->throttle * (1 - slack) &&
      model.cluster.power->point.pace > 1.1) {
    warnings.push_back(
        fmt::format("the GPUs throttle all the time, so work takes {:.3g} times as long; check "
                    "heat.inlet, which is in degrees Celsius",
                    model.cluster.power->point.pace));
  }
  return warnings;
}

}  // namespace faultline

#include <fmt/format.h>

#include <algorithm>

#include "faultline/core/text.hpp"
#include "faultline/engine/rare.hpp"
#include "faultline/measures/warnings.hpp"

namespace faultline {
namespace {

std::vector<std::string> not_tilted(const Model& model) {
  std::vector<std::string> parts;
  const auto add = [&](bool present, const char* part) {
    if (present) parts.emplace_back(part);
  };
  add(std::ranges::any_of(model.modes,
                          [&](const Mode& mode) {
                            return (mode.lifetime && !can_tilt(model, mode)) ||
                                   mode.fails_per_cycle > 0;
                          }),
      "the rate of faults under lemons, bad weeks, bursts, thermal cycles or extreme ageing");
  add(std::ranges::any_of(model.modes, [](const Mode& mode) { return mode.spread > 0; }),
      "spreading");
  add(std::ranges::any_of(model.modes, &Mode::staged), "the path through repair");
  add(model.shortages.has_value(), "shortages");
  add(model.ladder.size() > 1, "restarts that fail");
  add(model.diagnosis.can_err() ||
          std::ranges::any_of(model.modes, [](const Mode& mode) { return mode.found < 1; }),
      "diagnoses that fail");
  return parts;
}

}  // namespace

std::vector<std::string> rare_warnings(const Model& model, const Summary& summary) {
  constexpr double fewest_to_trust = 100;
  const MeasureSummary* effective = summary.find("effective_misses");
  if (effective == nullptr || effective->count == 0) return {};
  const Estimate& weighted = summary.at("miss_probability").mean;
  const Estimate& plain = summary.at("plain_miss_probability").mean;
  std::vector<std::string> warnings;
  if (effective->mean.value == 0) {
    warnings.emplace_back(
        "the rare miss probability cannot be trusted: no trajectory missed, even with the tilt, so "
        "only the upper end of its interval holds; the job may be unable to miss");
  } else if (effective->mean.value < fewest_to_trust) {
    warnings.push_back(fmt::format(
        "the rare miss probability cannot be trusted: its effective sample size is {:.3g}, below "
        "{}, so it and its interval may be far too low; go on with --resume and a larger -n",
        effective->mean.value, fewest_to_trust));
  }
  // Plain misses vouch for the estimate only if there are some.
  const std::vector<std::string> parts = not_tilted(model);
  if (!parts.empty() && plain.value * static_cast<double>(summary.trajectories) < 10) {
    warnings.push_back(fmt::format(
        "--rare does not tilt {}, so it may overlook a miss that needs bad luck there; if that is "
        "likely, trust only that its chance is below {:.2g}",
        listed(parts), std::max(plain.high, weighted.high)));
  }
  return warnings;
}

}  // namespace faultline

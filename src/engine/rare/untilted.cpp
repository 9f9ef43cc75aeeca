// The randomness that importance sampling leaves alone. A mechanism that draws random numbers of
// its own must be listed here.

#include <algorithm>

#include "engine/rare/channels.hpp"
#include "faultline/engine/closed_form.hpp"
#include "faultline/engine/rare.hpp"

namespace faultline {
namespace {

bool is_uncertain(double chance) { return chance > 0 && chance < 1; }

bool is_drawn(const std::optional<Delay>& delay) {
  return delay && TimeLaw::is_random(delay->distribution);
}

bool diagnosis_is_uncertain(const Model& model) {
  const auto is_unsure = [](const std::optional<SyndromePlan>& c4d) {
    return c4d && (is_uncertain(c4d->localise) || is_drawn(c4d->detect));
  };
  return model.job.diagnosis.can_err() || std::ranges::any_of(model.job.diagnosis.c4d, is_unsure) ||
         std::ranges::any_of(model.cluster.modes, is_uncertain, &Mode::found);
}

/// Faults before their channel's start are left alone. They matter if their repair can reach the
/// job, and the job is not so long that its own faults outweigh them.
bool warm_up_is_uncertain(const Channels& channels) {
  const Model& model = channels.model;
  return std::ranges::any_of(channels.all, [&](const Channel& channel) {
    if (!is_fault(channel.role) || channel.from <= -model.cluster.warmup) return false;
    const double repair = mean_repair(model, model.cluster.modes[channel.source]);
    return repair > -channel.from / 3 && repair > model.horizon / 50;
  });
}

}  // namespace

std::vector<std::string> untilted_chances(const Model& model) {
  std::vector<std::string> parts;
  const auto add = [&](bool present, const char* part) {
    if (present) parts.emplace_back(part);
  };
  const auto any_mode = [&](auto holds) { return std::ranges::any_of(model.cluster.modes, holds); };
  add(any_mode([&](const Mode& mode) {
        return (mode.lifetime && !can_tilt(model, mode)) || mode.fails_per_cycle > 0;
      }),
      "the rate of faults under lemons, bad weeks, drift, bursts, thermal cycles or extreme "
      "ageing");
  add(any_mode([](const Mode& mode) { return mode.spread > 0; }), "spreading");
  add(!model.cluster.replay.entries.empty(), "a replayed log");
  add(any_mode(&Mode::staged), "the path through repair");
  add(model.cluster.shortages.has_value(), "shortages");
  add(!model.cluster.time_zero, "the time of the week");
  add(model.cluster.retirement && is_drawn(model.cluster.retirement->replace),
      "the time to replace a node");
  add(diagnosis_is_uncertain(model), "diagnoses that fail");
  const Channels channels(model);
  add(channels.model.cluster.steady_start || warm_up_is_uncertain(channels),
      "the repairs in progress at the start");
  return parts;
}

}  // namespace faultline

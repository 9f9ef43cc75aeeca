#include "engine/rare/tilted_draws.hpp"

#include <utility>

namespace faultline {

void TiltedDraws::restart(TrajectoryKey key) {
  static constexpr Purpose purpose("the tilt");
  stream_ = Stream(key, purpose);
  component_ = tilt_.components[components_.pick(stream_.next())];
  factors_.resize(tilt_.channels->all.size());
  for (std::size_t i = 0; i < factors_.size(); ++i) factors_[i] = tilt_.factor(component_, i);
  had_extreme_ = false;
  steering_product_ = 1;
  record_.channels.assign(factors_.size(), {});
  record_.log_steering = 0;
}

bool TiltedDraws::goes_extreme(std::size_t channel) {
  if (component_.proposal != Proposal::extreme || component_.channel != channel || had_extreme_)
    return false;
  return had_extreme_ = Chance(tilt_.extremes[channel].chance).happens(stream_.next());
}

DelayDraw TiltedDraws::begin(std::optional<std::size_t> channel, double now) {
  DelayDraw draw{.channel = channel, .budget = exponential()};
  if (!is_tilted(channel, now)) return draw;
  const ExtremeEvent& extreme = tilt_.extremes[*channel];
  draw.extreme_chance = seen(*channel).next_is_extreme(extreme.chance);
  if (goes_extreme(*channel)) {
    for (int k = 1; k < ExtremeEvent::shape; ++k) draw.budget += exponential();
    draw.budget *= extreme.mean_hazard / ExtremeEvent::shape;
  }
  return draw;
}

std::optional<double> TiltedDraws::spend(DelayDraw& draw, double hazard, double steered,
                                         double now) {
  const bool tilted = is_tilted(draw.channel, now);
  const double speed = tilted ? factor(*draw.channel, steered) : 1;
  const bool ends = draw.budget < speed * hazard;
  const double spent = ends ? draw.budget / speed : hazard;
  draw.budget -= speed * spent;
  if (tilted) {
    seen(*draw.channel).exposure.hazard += spent;
    seen(*draw.channel).steered_hazard += (steered - 1) * spent;
    if (ends) note_event(*draw.channel, steered);
  }
  return ends ? std::optional(spent) : std::nullopt;
}

void TiltedDraws::end(const DelayDraw& draw, double hazard) {
  if (draw.extreme_chance == 0) return;
  seen(*draw.channel).ratio_with_extreme +=
      draw.extreme_chance * tilt_.extremes[*draw.channel].ratio_at(hazard);
}

void TiltedDraws::note_event(std::size_t channel, double steered) {
  seen(channel).exposure.count += 1;
  // A log for each event would take longer.
  steering_product_ *= steered;
  if (steering_product_ < 1e-100 || steering_product_ > 1e100) record_steering();
}

void TiltedDraws::record_steering() {
  record_.log_steering += portable::log(std::exchange(steering_product_, 1));
}

const TiltRecord& TiltedDraws::finish() {
  record_steering();
  return record_;
}

}  // namespace faultline

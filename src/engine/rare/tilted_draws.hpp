#pragma once

#include <optional>
#include <vector>

#include "engine/rare/tilt.hpp"
#include "faultline/random/alias_table.hpp"

namespace faultline {

/// A draw of a delay. It ends when its tilted cumulative hazard has used up a random budget.
struct DelayDraw {
  std::optional<std::size_t> channel;  // none for a constant
  double budget = 0;                   // what is left of it
  double extreme_chance = 0;           // that it is the extreme draw of its channel
};

/// The component of the tilt that one trajectory is drawn from, its random numbers, and the record
/// of what they gave.
class TiltedDraws {
 public:
  /// `tilt` must outlive it.
  explicit TiltedDraws(const Tilt& tilt) : tilt_(tilt), components_(tilt.chances) {}

  void restart(TrajectoryKey key);

  [[nodiscard]] Component component() const { return component_; }
  std::uint64_t bits() { return stream_.next(); }

  /// The multiplier of the channel's hazard, while that of steering is `steered`.
  [[nodiscard]] double factor(std::size_t channel, double steered = 1) const {
    return factors_[channel] * (component_.proposal == Proposal::shortage ? steered : 1);
  }

  /// Decides whether the channel's next draw is the extreme event.
  bool goes_extreme(std::size_t channel);

  DelayDraw begin(std::optional<std::size_t> channel, double now);

  /// Takes the draw through so much more of its true hazard. If it ends in that, returns where.
  std::optional<double> spend(DelayDraw& draw, double hazard, double steered, double now);

  /// The draw has ended at that cumulative hazard.
  void end(const DelayDraw& draw, double hazard);

  void note_event(std::size_t channel, double steered);
  TiltRecord::OfChannel& seen(std::size_t channel) { return record_.channels[channel]; }
  const TiltRecord& finish();

 private:
  [[nodiscard]] bool is_tilted(std::optional<std::size_t> channel, double now) const {
    return channel && now >= tilt_.channels->all[*channel].from;
  }
  double exponential() { return -portable::log(open_uniform(stream_.next())); }
  void record_steering();

  const Tilt& tilt_;
  AliasTable components_;

  Stream stream_;
  Component component_;
  std::vector<double> factors_;  // by channel
  bool had_extreme_ = false;
  double steering_product_ = 1;  // of the factors that are not in the record yet
  TiltRecord record_;
};

}  // namespace faultline

#pragma once

#include "engine/fault.hpp"
#include "faultline/engine/model.hpp"
#include "faultline/random/portable_math.hpp"

namespace faultline {

/// Shortages of parts alternate with calm periods, and both have exponential lengths. A shortage
/// matters only to the repairs that it catches, so its start and end are not events.
class Shortages {
 public:
  /// Shortages are numbered from 1.
  using Number = std::uint32_t;
  static constexpr Number none = 0;

  explicit Shortages(const ClusterModel& cluster)
      : plan_(cluster.shortages), start_(-cluster.warmup) {}

  void restart(TrajectoryKey key) {
    static constexpr Purpose periods("shortages");
    static constexpr Purpose catches("repairs that a shortage catches");
    if (!plan_) return;
    periods_ = Stream(key, periods);
    draws_ = Stream(key, catches);
    number_ = none;
    // Lengths are memoryless, so the rest of a period is drawn like a whole one.
    const bool on = Chance(plan_->lasts / (plan_->calm + plan_->lasts)).happens(periods_.next());
    plan_shortage(on ? start_ : start_ + length(plan_->calm));
  }

  /// Goes on, at the time `origin`, from the state that `past` has at its time 0.
  void follow(Shortages& past, double origin) {
    past.pass_shortages_until(0);
    number_ = past.number_;
    begins_ = origin + past.begins_;
    ends_ = origin + past.ends_;
  }

  /// Fixes whether a shortage is under way at time 0, and returns it if so.
  Number settle(bool on) {
    plan_shortage(on ? 0 : length(plan_->calm));
    return on ? number_ : none;
  }

  /// The shortage that delays a repair ordered now, or `none`. Calls come in order of time.
  Number catching(const Mode& mode, double now) {
    if (!plan_ || !mode.needs_parts()) return none;
    pass_shortages_until(now);
    return Chance(plan_->share).happens(draws_.next()) && begins_ <= now ? number_ : none;
  }

  /// When a unit can return, if `shortage` caught it and its repair ends now.
  [[nodiscard]] double release(Number shortage, double now) const {
    return shortage == number_ ? std::max(now, ends_) : now;
  }

 private:
  double length(double mean) { return -mean * portable::log(open_uniform(periods_.next())); }

  void pass_shortages_until(double now) {
    while (ends_ <= now) plan_shortage(ends_ + length(plan_->calm));
  }

  void plan_shortage(double begins) {
    ++number_;
    begins_ = begins;
    ends_ = begins + length(plan_->lasts);
  }

  std::optional<ShortagePlan> plan_;
  double start_;
  Stream periods_;
  Stream draws_;
  Number number_ = none;  // of the shortage under way, or else of the next
  double begins_ = never;
  double ends_ = never;
};

}  // namespace faultline

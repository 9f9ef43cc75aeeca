#pragma once

#include "engine/fault.hpp"
#include "faultline/engine/model.hpp"
#include "faultline/random/portable_math.hpp"

namespace faultline {

/// Spells in which parts are short, and the calm between them, each of exponential length. A
/// spell matters only to the repairs that it catches, so its start and end are not events.
class Shortages {
 public:
  /// Spells are numbered from 1.
  using Number = std::uint32_t;
  static constexpr Number none = 0;

  explicit Shortages(const ClusterModel& cluster)
      : plan_(cluster.shortages), start_(-cluster.warmup) {}

  void restart(TrajectoryKey key) {
    static constexpr Purpose spells("shortages");
    static constexpr Purpose catches("repairs that a shortage catches");
    if (!plan_) return;
    spells_ = Stream(key, spells);
    draws_ = Stream(key, catches);
    number_ = none;
    // What is left of a spell is as long as a new one.
    const bool on = Chance(plan_->lasts / (plan_->calm + plan_->lasts)).happens(spells_.next());
    plan_spell(on ? start_ : start_ + length(plan_->calm));
  }

  /// Goes on from where the spells of `past` stand at time 0.
  void follow(Shortages& past) {
    past.pass_spells_until(0);
    number_ = past.number_;
    begins_ = past.begins_;
    ends_ = past.ends_;
  }

  /// Settles whether one is on at time 0, and returns it if so.
  Number settle(bool on) {
    plan_spell(on ? 0 : length(plan_->calm));
    return on ? number_ : none;
  }

  /// The one that catches a repair that is ordered now. Calls come in order of time.
  Number catching(const Mode& mode, double now) {
    if (!plan_ || !mode.needs_parts()) return none;
    pass_spells_until(now);
    return Chance(plan_->share).happens(draws_.next()) && begins_ <= now ? number_ : none;
  }

  /// When a unit that it caught, and that is repaired now, can go back.
  [[nodiscard]] double release(Number shortage, double now) const {
    return shortage == number_ ? std::max(now, ends_) : now;
  }

 private:
  double length(double mean) { return -mean * portable::log(open_uniform(spells_.next())); }

  void pass_spells_until(double now) {
    while (ends_ <= now) plan_spell(ends_ + length(plan_->calm));
  }

  void plan_spell(double begins) {
    ++number_;
    begins_ = begins;
    ends_ = begins + length(plan_->lasts);
  }

  std::optional<ShortagePlan> plan_;
  double start_;
  Stream spells_;
  Stream draws_;
  Number number_ = none;  // of the spell that is on, or else of the next
  double begins_ = never;
  double ends_ = never;
};

}  // namespace faultline

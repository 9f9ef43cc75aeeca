#pragma once

#include <algorithm>

#include "engine/faults/ageing_faults.hpp"
#include "engine/faults/calendar.hpp"
#include "engine/faults/companions.hpp"
#include "engine/faults/drift.hpp"
#include "engine/faults/lemons.hpp"
#include "engine/faults/poisson_faults.hpp"
#include "engine/faults/replay.hpp"
#include "engine/faults/weather.hpp"
#include "engine/start/work_in_progress.hpp"

namespace faultline {

/// The fault source for faults that are not independent. It merges its parts in order of time.
class ClusteredFaults {
 public:
  ClusteredFaults(const Model& model, Logbook& log);

  void restart(TrajectoryKey key);
  void take_over(WorkInProgress& work);
  SuspendedClocks& suspended() { return ageing_.suspended(); }

  [[nodiscard]] double next_time() const {
    if (mid_event()) return now_;
    return std::max(now_, std::min(next_in_weather(), next_of_the_rest_));
  }

  [[nodiscard]] bool mid_event() const { return !companions_.empty(); }

  bool prepare(double now) {
    now_ = now;
    if (mid_event()) [[unlikely]] {
      return impose(companions_.pop());
    }
    imposed_ = false;
    if (next_of_the_rest_ < next_in_weather()) return prepare_the_rest();
    if (weathered_.next_time() <= lemons_.next_exposure()) return offer(weathered_.pop());
    const std::optional<Candidate> candidate = lemons_.pop(now);
    return candidate && offer(*candidate);
  }

  [[nodiscard]] Candidate pop() const { return prepared_; }
  [[nodiscard]] bool imposed() const { return imposed_; }

  [[nodiscard]] Extent extent_of(const Mode& mode) const {
    const bool lost_with_copy =
        mode.spread > 0 && mode.repaired && companions_.spread_to_copy(now_);
    return lost_with_copy ? Extent::rack : mode.extent;
  }

  void accept(const Candidate& candidate) {
    const Mode& mode = modes_[candidate.fault.mode];
    if (mode.lemon_factor > 1 && lemons_.is_lemon(candidate.fault.first_node)) {
      log_.note(candidate.time, Happening::lemon_fails, candidate.fault.first_node);
    }
    if (mode.spread > 0 && !imposed_) companions_.add_spread(candidate);
  }

  void pass_over(const Fault& rejected, double now) {
    if (rejected.clock == Fault::no_clock) return;
    ageing_.pass_over(rejected, now);
    look_ahead();
  }

  void suspend(const Fault& impossible) {
    if (impossible.clock != Fault::no_clock) ageing_.suspend(impossible);
  }

  template <class CanFail>
  void resume_suspended(double now, CanFail can_fail) {
    ageing_.resume_suspended(now, can_fail);
    next_of_the_rest_ = std::min(next_of_the_rest_, ageing_.next_time());
  }

  void renew(const Fault& fault, double now) {
    if (fault.clock == Fault::no_clock) return;
    ageing_.renew(fault, now);
    look_ahead();
  }

  void heat_up(double now) {
    now_ = now;
    companions_.add_fatigue();
  }

  void renew(const Mended& mended, double now);

  void report(const Outcome& outcome) {
    weather_.report(outcome.wall_time);
    drift_.report(outcome.wall_time);
  }

 private:
  [[nodiscard]] double next_in_weather() const {
    return weather_.time_at(std::min(weathered_.next_time(), lemons_.next_exposure()));
  }

  [[nodiscard]] double next_in_drift() const {
    return drift_.exposure().time_at(drifting_.next_time());
  }

  void look_ahead() {
    next_of_the_rest_ = std::min({steady_.next_time(), ageing_.next_time(), calendar_.next_time(),
                                  replay_.next_time(), weather_.next_change(), lemons_.next_onset(),
                                  next_in_drift(), drift_.next_change()});
  }

  bool impose(const Fault& fault) {
    imposed_ = modes_[fault.mode].fails_per_cycle == 0;
    prepared_ = {now_, 0, fault};
    return true;
  }

  bool offer(const Candidate& candidate) {
    prepared_ = {now_, candidate.luck, candidate.fault};
    if (!modes_[candidate.fault.mode].burst) [[likely]] {
      return true;
    }
    renew(candidate.fault, now_);
    companions_.add_burst(prepared_);
    return false;
  }

  bool prepare_the_rest();
  bool prepare_ageing();
  void prepare_logged();

  const Mode* modes_;
  double start_;
  double worst_weather_;
  Logbook& log_;
  Weather weather_;
  Drift drift_;
  Lemons lemons_;
  PoissonFaults weathered_;  // in Weather's exposure, not in time
  PoissonFaults drifting_;   // in Drift's: the job's own modes, if there are bad weeks too
  PoissonFaults steady_;
  AgeingFaults ageing_;
  Calendar calendar_;
  Replay replay_;
  Companions companions_;

  double now_ = 0;
  double next_of_the_rest_ = never;
  Candidate prepared_{};
  bool imposed_ = false;
};

}  // namespace faultline

#pragma once

#include <algorithm>
#include <vector>

#include "engine/event_log.hpp"
#include "faultline/engine/model.hpp"
#include "faultline/random/variate_stream.hpp"

namespace faultline {

/// The escalation of restarts. Each rung is tried when the one below has failed, and the last is
/// tried until it works.
class Ladder {
 public:
  Ladder(const JobModel& job, EventLog& log) : rungs_(job.ladder), log_(log) {
    for (const RungPlan& rung : rungs_) times_.emplace_back(rung.time);
  }

  void restart(TrajectoryKey key) {
    static constexpr Purpose purpose("ladder");
    attempts_.clear();
    if (rungs_.empty()) return;
    draws_ = Stream(key, purpose);
    for (VariateStream& stream : times_) stream.restart(key);
  }

  /// Returns the time at which an attempt has worked, if the first begins at `time` on that rung.
  double climb(std::size_t rung, double time) {
    if (rungs_.empty()) return time;
    while (true) {
      attempts_.push_back({time, rungs_[rung].rung});
      time += times_[rung].next();
      const RungPlan& plan = rungs_[rung];
      if (plan.works ? plan.works(time) : Chance(plan.success).happens(draws_.next())) return time;
      rung = std::min(rung + 1, rungs_.size() - 1);
    }
  }

  /// The restart is over, or is cut short. Only now is it known which attempts were begun.
  void step_off(double now) {
    for (const Attempt& attempt : attempts_) {
      if (attempt.time > now) break;
      log_.note(attempt.time, after(EventKind::in_process, static_cast<std::size_t>(attempt.rung)));
    }
    attempts_.clear();
  }

 private:
  struct Attempt {
    double time;
    Rung rung;
  };

  const std::vector<RungPlan>& rungs_;
  EventLog& log_;
  std::vector<VariateStream> times_;
  Stream draws_;
  std::vector<Attempt> attempts_;
};

}  // namespace faultline

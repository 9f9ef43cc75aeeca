#pragma once

#include "engine/jobs/job_state.hpp"
#include "engine/jobs/progress.hpp"

namespace faultline {

/// A job that every fault stops at once, and that always finds the faulty unit.
class PlainJob : public JobState {
 public:
  explicit PlainJob(const Model& model)
      : JobState(model.job, model.cluster.modes), progress_(model.job.plan) {}

  void restart(TrajectoryKey key) {
    open(key);
    progress_.restart();
  }

  template <Phase During>
  Response on_fault(const Fault& fault, BlastRadius /*lost*/, double now) {
    if constexpr (During != Phase::computing && During != Phase::restarting) return {};
    double lost = 0;
    if constexpr (During == Phase::computing) {
      lost = progress_.end_segment(now);
      stop_computing(now, lost);
    } else {
      end_restart(now);
    }
    const OutageStreams& streams = streams_of(fault.mode);
    begin_outage(fault.mode, now, lost, streams.detect->next(), streams.diagnose->next());
    restart_ = streams.restart->next();
    return {.interrupts = true};
  }

  bool on_nodes_offered(auto& fleet, double now) {
    if (!fleet.top_up(now)) return false;
    if (end_waiting(now)) {
      on_restarted(now);
    } else {
      enter(Phase::restarting, now, now + restart_);
    }
    return true;
  }

  void on_restarted(double now) {
    end_outage(now);
    enter(Phase::computing, now, progress_.begin_segment(now));
  }

  static constexpr double on_cluster_event(double /*now*/, double planned) { return planned; }
  static constexpr bool on_unit_out(const Fault& /*fault*/, double /*now*/) { return false; }
  static constexpr bool has_cooled() { return false; }

  /// The outage that a fault would bring if nothing else happened. This changes nothing.
  PlainOutage foresee(const Fault& fault, double now) {
    const OutageStreams& streams = streams_of(fault.mode);
    // Every call comes first, so that no number has to be saved across one.
    streams.detect->prepare();
    streams.diagnose->prepare();
    streams.restart->prepare();
    const double detect = streams.detect->peek();
    const double diagnose = streams.diagnose->peek();
    const double found = now + detect + diagnose;
    return {fault.mode, now, detect, diagnose, found, found + streams.restart->peek()};
  }

  /// Takes the job through a foreseen outage in one step. Returns phase_end().
  double ride_out(const PlainOutage& outage) {
    const OutageStreams& streams = streams_of(outage.mode);
    streams.detect->skip();
    streams.diagnose->skip();
    streams.restart->skip();
    const double lost = progress_.end_segment(outage.begins);
    stop_computing(outage.begins, lost);
    book_whole(outage, lost);
    return enter(Phase::computing, outage.ends, progress_.begin_segment(outage.ends));
  }

  Outcome& finish(double horizon) {
    Outcome& outcome = close(horizon, true);
    if (outcome.completed) {
      progress_.book_completed(ledger());
    } else {
      progress_.book_unfinished(phase() == Phase::computing ? progress_.end_segment(horizon) : 0,
                                ledger());
    }
    return outcome;
  }

 private:
  Progress progress_;
  double restart_ = 0;
};

}  // namespace faultline

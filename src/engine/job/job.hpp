#pragma once

#include "engine/job/job_books.hpp"
#include "engine/job/progress.hpp"

namespace faultline {

/// A job that every fault stops at once, and that always finds the faulty unit.
class Job : public JobBooks {
 public:
  explicit Job(const Model& model) : JobBooks(model), progress_(model.plan) {}

  void restart(TrajectoryKey key) {
    open(key);
    progress_.restart();
  }

  template <Phase During>
  Response respond(const Fault& fault, Extent /*lost*/, double now) {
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
    return {true, {}};
  }

  /// What a fault would bring if nothing else happened. It changes nothing.
  PlainOutage foresee(const Fault& fault, double now) {
    const OutageStreams& streams = streams_of(fault.mode);
    const double detect = streams.detect->peek();
    const double diagnose = streams.diagnose->peek();
    const double found = now + detect + diagnose;
    return {fault.mode, now, detect, diagnose, found, found + streams.restart->peek()};
  }

  /// Goes from computing to computing, through what was foreseen. Returns phase_end().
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

  /// Takes what spares it needs. True if it can then restart.
  static bool gather(auto& fleet, double now) { return fleet.top_up(now); }

  /// Asked after each event while it computes, for the phase_end() that was `planned` so far.
  static constexpr double adapt(double /*now*/, double planned) { return planned; }

  /// Told of each fault once its unit is out. True if nodes that it took along interrupt the job.
  static constexpr bool suffer_knock_on(const Fault& /*fault*/, double /*now*/) { return false; }

  static constexpr bool has_cooled() { return false; }

  // These return phase_end().
  double begin_restart(double now) { return enter(Phase::restarting, now, now + restart_); }

  double begin_computing(double now) {
    end_outage(now);
    return enter(Phase::computing, now, progress_.begin_segment(now));
  }

  /// Closes the books at completion or at `horizon`, whichever is first.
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

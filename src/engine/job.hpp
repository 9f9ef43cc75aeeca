#pragma once

#include <vector>

#include "engine/fault.hpp"
#include "engine/progress.hpp"
#include "faultline/random/variate_stream.hpp"

namespace faultline {

enum class Phase {
  warming_up,  // before time 0 there is no job: every unit is at full hazard
  computing,
  finding,  // detect, then diagnose: nothing happens between the two, so they are one phase
  waiting,
  restarting,
};

/// The job's phase, its progress and its ledger.
class Job {
 public:
  explicit Job(const Model& model);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;

  /// The job begins by waiting for its nodes, normally for no time, and pays no restart for that.
  void restart(TrajectoryKey key);

  /// When the phase ends if no fault intervenes.
  [[nodiscard]] double phase_end() const { return phase_end_; }

  [[nodiscard]] const Outcome& so_far() const { return outcome_; }

  /// Of the outage in progress.
  [[nodiscard]] double detect_time() const { return detect_; }

  void count_failure(const Fault& fault) { ++outcome_.modes[fault.mode].failures; }

  template <Phase During>
  void interrupt(const Fault& fault, double now) {
    double lost = 0;
    if constexpr (During == Phase::computing) {
      lost = progress_.end_segment(now);
      ledger()[Account::lost] += lost;
      mark_outage(now, 1);
      if (outcome_.interruptions == 0) outcome_.first_interruption = now;
    } else {
      end_restart(now);
    }
    ++outcome_.interruptions;
    cause_ = &outcome_.modes[fault.mode];
    ++cause_->interruptions;
    cause_->cost += lost;
    interrupted_at_ = now;
    const OutageStreams& streams = streams_by_mode_[fault.mode];
    detect_ = streams.detect->next();
    diagnose_ = streams.diagnose->next();
    restart_ = streams.restart->next();
    enter(Phase::finding, now, now + detect_ + diagnose_);
  }

  void begin_waiting(double now) {
    ledger()[Account::detect] += detect_;
    ledger()[Account::diagnose] += diagnose_;
    enter(Phase::waiting, now, never);
  }

  void end_waiting(double now) {
    ledger()[Account::wait] += now - phase_start_;
    phase_start_ = now;
  }

  // These return phase_end().

  double begin_restart(double now) { return enter(Phase::restarting, now, now + restart_); }

  double begin_computing(double now) {
    end_restart(now);
    mark_outage(now, -1);
    return enter(Phase::computing, now, progress_.begin_segment(now));
  }

  /// Closes the books at completion or at `horizon`, whichever is first.
  Outcome& finish(double horizon);

 private:
  struct OutageStreams {
    VariateStream* detect;
    VariateStream* diagnose;
    VariateStream* restart;
  };

  Ledger& ledger() { return outcome_.ledger; }

  double enter(Phase phase, double now, double until) {
    phase_ = phase;
    phase_start_ = now;
    return phase_end_ = until;
  }

  void end_restart(double now) {
    ledger()[Account::restart] += now - phase_start_;
    cause_->cost += now - interrupted_at_;
  }

  void mark_outage(double now, std::int32_t step) {
    outcome_.outage_steps[grid_.index_from(now)] += step;
  }

  void cut_outage_short(double horizon);

  Phase phase_ = Phase::waiting;
  double phase_start_ = 0;
  double phase_end_ = 0;
  Progress progress_;

  // The interruption in progress.
  ModeOutcome* cause_ = nullptr;
  double interrupted_at_ = 0;
  double detect_ = 0;
  double diagnose_ = 0;
  double restart_ = 0;

  std::vector<VariateStream> delays_;
  std::vector<OutageStreams> streams_by_mode_;
  TimeGrid grid_;
  Outcome outcome_;
  ModeOutcome no_cause_;
};

}  // namespace faultline

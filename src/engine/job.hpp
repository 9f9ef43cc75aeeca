#pragma once

#include <vector>

#include "engine/fault.hpp"
#include "engine/progress.hpp"
#include "faultline/random/variate_stream.hpp"

namespace faultline {

enum class Phase {
  computing,
  finding,  // detect, then diagnose: nothing happens between the two, so they are one phase
  waiting,
  restarting,
};

/// The job's phase, its progress and its ledger.
class Job {
 public:
  explicit Job(const Model& model);

  /// The job begins by waiting for its nodes, normally for no time, and pays no restart for that.
  void restart(TrajectoryKey key);

  [[nodiscard]] Phase phase() const { return phase_; }

  /// When the phase ends if no fault intervenes.
  [[nodiscard]] double next_change() const { return phase_end_; }

  void count_failure(const Fault& fault) { ++outcome_.modes[fault.mode].failures; }

  void note_nodes_out(std::uint32_t nodes) {
    outcome_.peak_nodes_out = std::max(outcome_.peak_nodes_out, nodes);
  }

  /// While computing or restarting.
  void interrupt(const Mode& mode, const Fault& fault, double now) {
    double lost = 0;
    if (phase_ == Phase::computing) [[likely]] {
      lost = progress_.end_segment(now);
      ledger()[Account::lost] += lost;
      mark_outage(now, 1);
    } else {
      end_restart(now);
    }
    if (outcome_.interruptions++ == 0) outcome_.first_interruption = now;
    cause_ = &outcome_.modes[fault.mode];
    ++cause_->interruptions;
    cause_->cost += lost;
    interrupted_at_ = now;
    detect_ = delays_[mode.detect].next();
    diagnose_ = delays_[mode.diagnose].next();
    restart_ = delays_[mode.restart].next();
    enter(Phase::finding, now, now + detect_ + diagnose_);
  }

  void begin_waiting(double now) {
    ledger()[Account::detect] += detect_;
    ledger()[Account::diagnose] += diagnose_;
    enter(Phase::waiting, now, never);
  }

  /// A waiting job looks for spares at `time`, once all repairs of that instant have ended.
  void look_for_spares_at(double time) { phase_end_ = time; }

  void begin_restart(double now) {
    ledger()[Account::wait] += now - phase_start_;
    enter(Phase::restarting, now, now + restart_);
  }

  void begin_computing(double now) {
    end_restart(now);
    mark_outage(now, -1);
    enter(Phase::computing, now, progress_.begin_segment(now));
  }

  /// Closes the books at completion or at `horizon`, whichever is first.
  Outcome& finish(double horizon);

 private:
  Ledger& ledger() { return outcome_.ledger; }

  void enter(Phase phase, double now, double until) {
    phase_ = phase;
    phase_start_ = now;
    phase_end_ = until;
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
  const TimeGrid& grid_;
  Outcome outcome_;
  ModeOutcome no_cause_;
};

}  // namespace faultline

#pragma once

#include <utility>
#include <vector>

#include "engine/fault.hpp"
#include "faultline/engine/model.hpp"
#include "faultline/engine/outcome.hpp"
#include "faultline/random/variate_stream.hpp"

namespace faultline {

/// The states of a job. It goes round the last four, and docs/model/core.md has the diagram.
enum class Phase {
  warming_up,  // before time 0 there is no job, and every unit is at full hazard
  computing,
  diagnosing,  // detection and then diagnosis; nothing happens between the two
  waiting,     // for nodes
  restarting,
};

/// What a job makes of a fault on its nodes.
struct Response {
  bool interrupts = false;
  Blame blame{};
  bool skips_diagnosis = false;  // the unit goes to repair at once
};

/// An outage with no wait and no further fault.
struct PlainOutage {
  std::uint32_t mode;
  double begins;
  double detect;
  double diagnose;
  double found;
  double ends;
};

/// What every kind of job has: its phase, the outage in progress and its ledger. A job is a state
/// machine. A driver calls its handlers, which JobMachine lists, and only those change its phase.
class JobState {
 public:
  JobState(const JobModel& job, const std::vector<Mode>& modes);
  JobState(const JobState&) = delete;
  JobState& operator=(const JobState&) = delete;

  [[nodiscard]] Phase phase() const { return phase_; }

  /// When the phase ends if no fault intervenes.
  [[nodiscard]] double phase_end() const { return phase_end_; }

  [[nodiscard]] const Outcome& so_far() const { return outcome_; }

  // These describe the outage in progress.
  [[nodiscard]] double detect_time() const { return detect_; }
  [[nodiscard]] double detected_at() const { return phase_start_ + detect_; }
  [[nodiscard]] std::uint32_t cause() const {
    return static_cast<std::uint32_t>(cause_ - outcome_.modes.data());
  }

  /// Books a wait for nodes at time 0 to the mode, though it is no interruption.
  void blame_first_wait(std::uint32_t mode) { cause_ = &outcome_.modes[mode]; }

  void count_failure(const Fault& fault) { ++outcome_.modes[fault.mode].failures; }

  /// Diagnosis has ended, and the faulty units have left for repair.
  void on_diagnosed(double now) {
    ledger()[Account::detect] += detect_;
    ledger()[Account::diagnose] += diagnose_;
    enter(Phase::waiting, now, never);
  }

 protected:
  struct OutageStreams {
    VariateStream* detect;
    VariateStream* diagnose;
    VariateStream* restart;
  };

  /// The job begins by waiting for its nodes, normally for no time.
  void open(TrajectoryKey key);

  /// True if the job has never run, and so has no restart to pay.
  bool end_waiting(double now) {
    ledger()[Account::wait] += now - phase_start_;
    phase_start_ = now;
    return !std::exchange(has_run_, true);
  }

  /// The job waits in a scheduler's queue from now on, through no fault's doing.
  void wait_in_queue(double now) {
    cause_ = &no_cause_;
    interrupted_at_ = now;
    enter(Phase::waiting, now, never);
  }

  Ledger& ledger() { return outcome_.ledger; }
  [[nodiscard]] const OutageStreams& streams_of(std::uint32_t mode) const {
    return streams_by_mode_[mode];
  }

  VariateStream& delay(std::uint32_t index) { return delays_[index]; }

  double enter(Phase phase, double now, double until) {
    phase_ = phase;
    phase_start_ = now;
    return phase_end_ = until;
  }

  void stop_computing(double now, double lost) {
    ledger()[Account::lost] += lost;
    down_from_ = grid_.index_from(now);
    if (outcome_.interruptions == 0) outcome_.first_interruption = now;
  }

  void end_restart(double now) {
    ledger()[Account::restart] += now - phase_start_;
    cause_->cost += now - interrupted_at_;
  }

  /// Call stop_computing() or end_restart() first.
  void begin_outage(std::uint32_t mode, double now, double lost, double detect, double diagnose) {
    ++outcome_.interruptions;
    cause_ = &outcome_.modes[mode];
    ++cause_->interruptions;
    cause_->cost += lost;
    interrupted_at_ = now;
    detect_ = detect;
    diagnose_ = diagnose;
    enter(Phase::diagnosing, now, now + detect + diagnose);
  }

  /// Books work that is rolled back with no outage, as corrupt work is at the horizon.
  void lose(std::uint32_t mode, double lost) {
    ledger()[Account::lost] += lost;
    outcome_.modes[mode].cost += lost;
  }

  /// The outage in progress has cost a checkpoint more.
  void lose_more(double lost) {
    ledger()[Account::lost] += lost;
    cause_->cost += lost;
  }

  void end_outage(double now) {
    end_restart(now);
    mark_up(now);
  }

  /// After stop_computing, books all that the steps from begin_outage to end_outage would.
  void book_whole(const PlainOutage& outage, double lost) {
    ModeOutcome& cause = outcome_.modes[outage.mode];
    ++outcome_.interruptions;
    ++cause.failures;
    ++cause.interruptions;
    cause.cost = cause.cost + lost + (outage.ends - outage.begins);
    ledger()[Account::detect] += outage.detect;
    ledger()[Account::diagnose] += outage.diagnose;
    ledger()[Account::restart] += outage.ends - outage.found;
    mark_up(outage.ends);
  }

  /// Closes the ledger at completion or at `horizon`, whichever is first. The caller books
  /// progress.
  Outcome& close(double horizon, bool ends_with_the_work);

 private:
  /// Marks the outage on the availability grid, unless it lay between two times, as most do.
  void mark_up(double now) {
    if (const std::size_t up_from = grid_.index_from(now); up_from != down_from_) [[unlikely]] {
      ++outcome_.outage_steps[down_from_];
      --outcome_.outage_steps[up_from];
    }
  }

  void cut_outage_short(double horizon);

  Phase phase_ = Phase::waiting;
  double phase_start_ = 0;
  double phase_end_ = 0;
  bool has_run_ = false;

  // The interruption in progress.
  ModeOutcome* cause_ = nullptr;
  double interrupted_at_ = 0;
  std::size_t down_from_ = 0;  // on the availability grid
  double detect_ = 0;
  double diagnose_ = 0;

  std::vector<VariateStream> delays_;
  std::vector<OutageStreams> streams_by_mode_;
  TimeGrid grid_;
  Outcome outcome_;
  ModeOutcome no_cause_;
};

}  // namespace faultline

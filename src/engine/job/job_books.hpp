#pragma once

#include <vector>

#include "engine/fault.hpp"
#include "faultline/engine/model.hpp"
#include "faultline/engine/outcome.hpp"
#include "faultline/random/variate_stream.hpp"

namespace faultline {

enum class Phase {
  warming_up,  // before time 0 there is no job: every unit is at full hazard
  computing,
  finding,  // detect, then diagnose: nothing happens between the two, so they are one phase
  waiting,
  restarting,
};

/// What the job makes of a fault.
struct Response {
  bool interrupts = false;
  Blame blame;
  bool at_once = false;  // its unit goes to repair with no diagnosis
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

/// What every kind of job has: its phase, its outages and its ledger.
class JobBooks {
 public:
  explicit JobBooks(const Model& model);
  JobBooks(const JobBooks&) = delete;
  JobBooks& operator=(const JobBooks&) = delete;

  /// When the phase ends if no fault intervenes.
  [[nodiscard]] double phase_end() const { return phase_end_; }

  [[nodiscard]] const Outcome& so_far() const { return outcome_; }

  // Of the outage in progress.
  [[nodiscard]] double detect_time() const { return detect_; }
  [[nodiscard]] std::uint32_t cause() const {
    return static_cast<std::uint32_t>(cause_ - outcome_.modes.data());
  }

  /// A wait for nodes at time 0 is then booked to the mode, though it is no interruption.
  void blame_first_wait(std::uint32_t mode) { cause_ = &outcome_.modes[mode]; }

  void count_failure(const Fault& fault) { ++outcome_.modes[fault.mode].failures; }

  void begin_waiting(double now) {
    ledger()[Account::detect] += detect_;
    ledger()[Account::diagnose] += diagnose_;
    enter(Phase::waiting, now, never);
  }

  void end_waiting(double now) {
    ledger()[Account::wait] += now - phase_start_;
    phase_start_ = now;
  }

 protected:
  struct OutageStreams {
    VariateStream* detect;
    VariateStream* diagnose;
    VariateStream* restart;
  };

  /// The job begins by waiting for its nodes, normally for no time, and pays no restart for that.
  void open(TrajectoryKey key);

  Ledger& ledger() { return outcome_.ledger; }
  [[nodiscard]] Phase phase() const { return phase_; }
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

  /// After stop_computing or end_restart.
  void begin_outage(std::uint32_t mode, double now, double lost, double detect, double diagnose) {
    ++outcome_.interruptions;
    cause_ = &outcome_.modes[mode];
    ++cause_->interruptions;
    cause_->cost += lost;
    interrupted_at_ = now;
    detect_ = detect;
    diagnose_ = diagnose;
    enter(Phase::finding, now, now + detect + diagnose);
  }

  /// At the horizon, with no outage.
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

  /// At completion or at `horizon`, whichever is first. Progress is left to the caller to book.
  Outcome& close(double horizon, bool ends_with_the_work);

 private:
  /// Most outages lie between two times of the grid.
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

#include "engine/jobs/job_state.hpp"

#include <algorithm>

namespace faultline {

JobState::JobState(const JobModel& job, const std::vector<Mode>& modes)
    : grid_(job.availability_grid) {
  delays_.reserve(job.outage_delays.size());
  for (const Delay& delay : job.outage_delays) delays_.emplace_back(delay);
  streams_by_mode_.reserve(modes.size());
  for (const Mode& mode : modes) {
    streams_by_mode_.push_back(
        {&delays_[mode.detect], &delays_[mode.diagnose], &delays_[mode.restart]});
  }
  outcome_.modes.resize(modes.size());
  outcome_.outage_steps.resize(grid_.times().size() + 1);
}

void JobState::open(TrajectoryKey key) {
  for (VariateStream& stream : delays_) stream.restart(key);
  outcome_.ledger = {};
  outcome_.interruptions = 0;
  outcome_.first_interruption = 0;
  std::fill(outcome_.modes.begin(), outcome_.modes.end(), ModeOutcome{});
  std::fill(outcome_.outage_steps.begin(), outcome_.outage_steps.end(), 0);
  cause_ = &no_cause_;
  has_run_ = false;
  interrupted_at_ = 0;
  down_from_ = grid_.index_from(0);
  enter(Phase::waiting, 0, never);
}

Outcome& JobState::close(double horizon, bool ends_with_the_work) {
  outcome_.completed =
      phase_ == Phase::computing && ends_with_the_work && phase_end_ <= horizon * (1 + slack);
  outcome_.wall_time = outcome_.completed ? phase_end_ : horizon;
  if (phase_ != Phase::computing) cut_outage_short(horizon);
  return outcome_;
}

void JobState::cut_outage_short(double horizon) {
  ++outcome_.outage_steps[down_from_];
  const double elapsed = horizon - phase_start_;
  if (phase_ == Phase::diagnosing) {
    ledger()[Account::detect] += std::min(elapsed, detect_);
    ledger()[Account::diagnose] += elapsed - std::min(elapsed, detect_);
  } else {
    ledger()[phase_ == Phase::waiting ? Account::wait : Account::restart] += elapsed;
  }
  cause_->cost += horizon - interrupted_at_;
}

}  // namespace faultline

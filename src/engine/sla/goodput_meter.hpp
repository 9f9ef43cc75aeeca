#pragma once

#include <span>

#include "engine/jobs/job_state.hpp"
#include "engine/sla/contract_plan.hpp"
#include "engine/sla/windows.hpp"

namespace faultline {

/// Follows the phases of a job, to find its goodput in each window.
class GoodputMeter {
 public:
  explicit GoodputMeter(const ContractPlan& plan)
      : plan_(plan), kept_(plan.window()), excused_(plan.window()) {}

  void restart();

  /// What the job loses from now until it computes again is the mode's doing.
  void blame(std::uint32_t mode) { is_excused_ = plan_.excluded[mode] != 0; }

  void begin_phase(Phase begun, const JobState& job, double now);

  /// The job computes, and has passed the outage in one step.
  void pass(const PlainOutage& outage, const JobState& job) {
    const double saved = std::max(reached_, outage.begins - newly_lost(job.so_far()));
    kept_.add(reached_, saved);
    if (plan_.excluded[outage.mode] != 0) excused_.add(saved, outage.ends);
    reached_ = outage.ends;
  }

  /// `outcome` is that of the sampled time, with nothing of the job's past.
  ContractOutcome close(const Outcome& outcome, std::span<const Slowdown> slowdowns);

 private:
  double newly_lost(const Outcome& so_far) {
    const double lost = so_far.ledger[Account::lost];
    return lost - std::exchange(lost_, lost);
  }

  void end_phase(const Outcome& so_far, double now, std::optional<std::uint32_t> cause);

  const ContractPlan& plan_;
  WindowSums kept_;  // hours of computing that are not rolled back
  WindowSums excused_;
  Phase phase_ = Phase::waiting;
  double reached_ = 0;
  double lost_ = 0;
  bool is_excused_ = false;
};

}  // namespace faultline

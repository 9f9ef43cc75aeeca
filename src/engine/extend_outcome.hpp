#pragma once

#include <utility>

#include "faultline/engine/model.hpp"
#include "faultline/engine/outcome.hpp"

namespace faultline {

/// Extrapolates the sampled part of a job that can never make progress. The rest of the horizon is
/// one wait for nodes, or goes as the first part did.
inline void stretch_to_horizon(const Model& model, Outcome& outcome) {
  if (model.stretch == 1 || outcome.completed) return;
  Ledger& ledger = outcome.ledger;
  if (model.job.obstacle == Obstacle::too_few_nodes) {
    ledger[Account::wait] += model.horizon - std::exchange(outcome.wall_time, model.horizon);
    return;
  }
  const double kept =
      ledger[Account::productive] + ledger[Account::slowdown] + ledger[Account::checkpoint];
  const double wasted = outcome.wall_time - kept;
  const double factor = wasted > 0 ? (model.horizon - kept) / wasted : 1;
  for (const Account account :
       {Account::lost, Account::detect, Account::diagnose, Account::wait, Account::restart}) {
    ledger[account] *= factor;
  }
  if (wasted <= 0) ledger[Account::lost] = model.horizon - kept;
  const auto times = static_cast<std::uint64_t>(model.stretch);
  for (ModeOutcome& mode : outcome.modes) {
    mode = {mode.failures * times, mode.interruptions * times, mode.cost * factor, mode.slowdown};
  }
  outcome.interruptions *= times;
  outcome.wall_time = model.horizon;
}

/// Turns the outcome of the sampled time into that of the whole job. Time before today that gave no
/// work is booked as lost, as nothing says where it went.
inline void extend_outcome(const Model& model, Outcome& outcome) {
  stretch_to_horizon(model, outcome);
  outcome.drawn = model.has_prior ? &model : nullptr;
  const Past& past = model.past;
  outcome.wall_time += past.elapsed;
  outcome.ledger[Account::productive] += past.work;
  outcome.ledger[Account::lost] += past.elapsed - past.work;
}

}  // namespace faultline

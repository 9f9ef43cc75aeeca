#include "engine/faults/correlated_faults.hpp"

namespace faultline {
namespace {

/// Whether the mode follows every factor in the exposure of BadWeeks, and so can be drawn in it.
bool follows_all_factors(const Model& model, const Mode& mode) {
  return model.cluster.bad_weeks ? mode.follows_bad_weeks : mode.drifts || !model.cluster.drift;
}

}  // namespace

CorrelatedFaults::CorrelatedFaults(const Model& model, EventLog& log)
    : modes_(model.cluster.modes.data()),
      start_(-model.cluster.warmup),
      bad_week_factor_(model.cluster.bad_weeks ? model.cluster.bad_weeks->factor : 1),
      log_(log),
      bad_weeks_(model, log),
      drift_(model, log),
      lemons_(model, log),
      in_bad_weeks_(model, PoissonFaults::usual_purpose,
                    [&](const Mode& mode) { return follows_all_factors(model, mode); }),
      drifting_(model, Purpose("faults that only drift"),
                [&](const Mode& mode) { return !follows_all_factors(model, mode) && mode.drifts; }),
      // These follow neither bad weeks nor the drift. The name seeds a stream, so it must stay.
      steady_(model, Purpose("faults that the weather leaves alone"),
              [&](const Mode& mode) { return !follows_all_factors(model, mode) && !mode.drifts; }),
      ageing_(model),
      calendar_(model, log),
      replay_(model),
      simultaneous_(model, log) {}

void CorrelatedFaults::restart(TrajectoryKey key, TrajectoryKey same_lemons) {
  now_ = start_;
  bad_weeks_.restart(key);
  drift_.restart(key);
  lemons_.restart(key, same_lemons);
  in_bad_weeks_.restart(key);
  drifting_.restart(key);
  steady_.restart(key);
  ageing_.restart(key);
  calendar_.restart(key);
  replay_.restart(key);
  simultaneous_.restart(key);
  look_ahead();
}

void CorrelatedFaults::take_over(WorkInProgress& work) {
  ageing_.take_over(work.tasks);
  for (const auto& [time, fault] : work.relapses) calendar_.expect_relapse(fault, time);
  look_ahead();
}

void CorrelatedFaults::follow_repair(const RepairEnd& repair_end) {
  const Fault& fault = repair_end.fault;
  if (repair_end.state == RepairEnd::uncured) {
    calendar_.add_relapse(fault, now_);
    look_ahead();
  } else if (repair_end.state == RepairEnd::replaced) {
    lemons_.replace(fault.first_node, now_, bad_weeks_.exposure_at(now_));
    find_next_time();
  } else if (modes_[fault.mode].on_record) {
    lemons_.repair(fault.first_node, now_);
  }
}

bool CorrelatedFaults::prepare_the_rest() {
  bool prepared = false;
  if (next_of_the_rest_ == steady_.next_time()) {
    prepared = offer(steady_.pop());
  } else if (next_of_the_rest_ == ageing_.next_time()) {
    prepared = prepare_ageing();
  } else if (next_of_the_rest_ == calendar_.next_time()) {
    prepared = impose(calendar_.pop());
  } else if (next_of_the_rest_ == replay_.next_time()) {
    prepare_logged();
  } else if (next_of_the_rest_ == bad_weeks_.next_change()) {
    bad_weeks_.change();
  } else if (next_of_the_rest_ == drift_.next_change()) {
    drift_.change();
    bad_weeks_.follow_drift(now_, drift_.factor());
    ageing_.follow_drift(now_, drift_.factor());
  } else if (next_of_the_rest_ == next_in_drift()) {
    prepared = offer(drifting_.pop());
  } else {
    lemons_.begin_onset(bad_weeks_.exposure_at(now_));
  }
  look_ahead();
  return prepared;
}

void CorrelatedFaults::prepare_logged() {
  for (const double time = replay_.next_time(); replay_.next_time() == time;) {
    if (const std::optional<Fault> fault = replay_.pop()) simultaneous_.add(*fault);
  }
}

/// Ageing candidates come as if every node were a lemon in a bad week, at the drift's ceiling. This
/// thins them to the factors that hold now.
bool CorrelatedFaults::prepare_ageing() {
  const Candidate candidate = ageing_.pop();
  const Mode& mode = modes_[candidate.fault.mode];
  double share = mode.follows_bad_weeks ? bad_weeks_.factor() / bad_week_factor_ : 1;
  share *= drift_.factor() / ageing_.ceiling();
  if (mode.lemon_factor > 1 && !lemons_.is_lemon(candidate.fault.first_node)) {
    share /= mode.lemon_factor;
  }
  if (Chance(share).happens(mix(~candidate.acceptance_draw))) return offer(candidate);
  ageing_.pass_over(candidate.fault, now_);
  return false;
}

}  // namespace faultline

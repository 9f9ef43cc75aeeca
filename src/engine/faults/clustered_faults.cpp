#include "engine/faults/clustered_faults.hpp"

namespace faultline {
namespace {

/// It takes all the factors that Weather's exposure has.
bool follows_weather(const Model& model, const Mode& mode) {
  return model.weather ? mode.weathered : mode.drifts || !model.drift;
}

}  // namespace

ClusteredFaults::ClusteredFaults(const Model& model, Logbook& log)
    : modes_(model.modes.data()),
      start_(-model.warmup),
      worst_weather_(model.weather ? model.weather->factor : 1),
      log_(log),
      weather_(model, log),
      drift_(model, log),
      lemons_(model, log),
      weathered_(model, PoissonFaults::usual_purpose,
                 [&](const Mode& mode) { return follows_weather(model, mode); }),
      drifting_(model, Purpose("faults that only drift"),
                [&](const Mode& mode) { return !follows_weather(model, mode) && mode.drifts; }),
      steady_(model, Purpose("faults that the weather leaves alone"),
              [&](const Mode& mode) { return !follows_weather(model, mode) && !mode.drifts; }),
      ageing_(model),
      calendar_(model, log),
      replay_(model),
      companions_(model, log) {}

void ClusteredFaults::restart(TrajectoryKey key) {
  now_ = start_;
  weather_.restart(key);
  drift_.restart(key);
  lemons_.restart(key);
  weathered_.restart(key);
  drifting_.restart(key);
  steady_.restart(key);
  ageing_.restart(key);
  calendar_.restart(key);
  replay_.restart(key);
  companions_.restart(key);
  look_ahead();
}

void ClusteredFaults::take_over(WorkInProgress& work) {
  ageing_.take_over(work.tasks);
  for (const auto& [time, fault] : work.relapses) calendar_.expect_relapse(fault, time);
  look_ahead();
}

void ClusteredFaults::renew(const Mended& mended, double now) {
  const Fault& fault = mended.fault;
  if (mended.state == Mended::under_way) return;
  now_ = now;
  renew(fault, now);
  if (mended.state == Mended::uncured) {
    calendar_.add_relapse(fault, now);
    look_ahead();
  } else if (mended.state == Mended::replaced) {
    lemons_.replace(fault.first_node, now, weather_.exposure_at(now));
  } else if (modes_[fault.mode].on_record) {
    lemons_.repair(fault.first_node, now);
  }
}

bool ClusteredFaults::prepare_the_rest() {
  bool prepared = false;
  if (next_of_the_rest_ == steady_.next_time()) {
    prepared = offer(steady_.pop());
  } else if (next_of_the_rest_ == ageing_.next_time()) {
    prepared = prepare_ageing();
  } else if (next_of_the_rest_ == calendar_.next_time()) {
    prepared = impose(calendar_.pop());
  } else if (next_of_the_rest_ == replay_.next_time()) {
    prepare_logged();
  } else if (next_of_the_rest_ == weather_.next_change()) {
    weather_.change();
  } else if (next_of_the_rest_ == drift_.next_change()) {
    drift_.change();
    weather_.follow_drift(now_, drift_.factor());
    ageing_.follow_drift(now_, drift_.factor());
  } else if (next_of_the_rest_ == next_in_drift()) {
    prepared = offer(drifting_.pop());
  } else {
    lemons_.begin_onset(weather_.exposure_at(now_));
  }
  look_ahead();
  return prepared;
}

void ClusteredFaults::prepare_logged() {
  for (const double time = replay_.next_time(); replay_.next_time() == time;) {
    if (const std::optional<Fault> fault = replay_.pop()) companions_.add(*fault);
  }
}

/// These come as if every node were a lemon in a bad week, at the drift's ceiling, and are
/// thinned.
bool ClusteredFaults::prepare_ageing() {
  const Candidate candidate = ageing_.pop();
  const Mode& mode = modes_[candidate.fault.mode];
  double share = mode.weathered ? weather_.factor() / worst_weather_ : 1;
  share *= drift_.factor() / ageing_.ceiling();
  if (mode.lemon_factor > 1 && !lemons_.is_lemon(candidate.fault.first_node)) {
    share /= mode.lemon_factor;
  }
  if (Chance(share).happens(mix(~candidate.luck))) return offer(candidate);
  ageing_.pass_over(candidate.fault, now_);
  return false;
}

}  // namespace faultline

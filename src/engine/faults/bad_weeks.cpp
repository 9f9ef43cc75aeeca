#include "engine/faults/bad_weeks.hpp"

#include <algorithm>

#include "faultline/random/portable_math.hpp"

namespace faultline {

BadWeeks::BadWeeks(const Model& model, EventLog& log)
    : plan_(model.cluster.bad_weeks), start_(-model.cluster.warmup), log_(log) {}

bool BadWeeks::begins_bad(const BadWeekPlan& plan, TrajectoryKey key) {
  return Chance(plan.bad_at_first).happens(Stream(key, purpose).next());
}

void BadWeeks::restart(TrajectoryKey key) {
  exposure_ = {};
  drift_ = 1;
  if (!plan_) return;
  stream_ = Stream(key, purpose);
  // Lengths are memoryless, so the rest of a period is drawn like a whole one.
  const bool bad = Chance(plan_->bad_at_first).happens(stream_.next());
  if (bad) log_.note(start_, EventKind::bad_week_begins);
  begin_period(start_, bad);
}

void BadWeeks::change() {
  count_period(next_change_);
  log_.note(next_change_, bad_ ? EventKind::bad_week_ends : EventKind::bad_week_begins);
  begin_period(next_change_, !bad_);
}

void BadWeeks::follow_drift(double now, double drift) {
  drift_ = drift;
  exposure_.set_factor(now, factor() * drift_);
}

void BadWeeks::report(double end) {
  while (next_change_ < end) change();
  count_period(end);
}

void BadWeeks::begin_period(double now, bool bad) {
  bad_ = bad;
  since_ = now;
  exposure_.set_factor(now, factor() * drift_);
  next_change_ =
      now - (bad ? plan_->bad : plan_->calm) * portable::log(open_uniform(stream_.next()));
}

void BadWeeks::count_period(double until) {
  if (bad_) log_.totals.bad_week_time += std::max(0.0, until - std::max(0.0, since_));
}

}  // namespace faultline

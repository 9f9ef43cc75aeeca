#include "engine/faults/weather.hpp"

#include <algorithm>

#include "faultline/random/portable_math.hpp"

namespace faultline {

Weather::Weather(const Model& model, Logbook& log)
    : plan_(model.weather), start_(-model.warmup), log_(log) {}

bool Weather::begins_bad(const WeatherPlan& plan, TrajectoryKey key) {
  return Chance(plan.bad_at_first).happens(Stream(key, purpose).next());
}

void Weather::restart(TrajectoryKey key) {
  exposure_ = {};
  drift_ = 1;
  if (!plan_) return;
  stream_ = Stream(key, purpose);
  // What is left of a spell is as long as a new one.
  const bool bad = Chance(plan_->bad_at_first).happens(stream_.next());
  if (bad) log_.note(start_, Happening::bad_week_begins);
  begin_spell(start_, bad);
}

void Weather::change() {
  count_spell(next_change_);
  log_.note(next_change_, bad_ ? Happening::bad_week_ends : Happening::bad_week_begins);
  begin_spell(next_change_, !bad_);
}

void Weather::follow_drift(double now, double drift) {
  drift_ = drift;
  exposure_.set_factor(now, factor() * drift_);
}

void Weather::report(double end) {
  while (next_change_ < end) change();
  count_spell(end);
}

void Weather::begin_spell(double now, bool bad) {
  bad_ = bad;
  since_ = now;
  exposure_.set_factor(now, factor() * drift_);
  next_change_ =
      now - (bad ? plan_->bad : plan_->calm) * portable::log(open_uniform(stream_.next()));
}

void Weather::count_spell(double until) {
  if (bad_) log_.figures.bad_week_time += std::max(0.0, until - std::max(0.0, since_));
}

}  // namespace faultline

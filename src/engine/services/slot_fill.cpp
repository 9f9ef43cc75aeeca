#include "engine/services/slot_fill.hpp"

namespace faultline {

void SlotFill::set_rate(double now, double rate, bool is_sudden) {
  const bool has_past = since_ <= now;
  if (has_past && rate == rate_) return;
  const double steady = rate < stage_.replica_capacity() ? stage_.in_use_at(rate) : stage_.slots;
  const bool lags = has_past && (is_sudden || now < on_time_until_);
  in_use_ = lags ? std::min(steady, fill(steady_, now - since_).in_use) : steady;
  since_ = now;
  rate_ = rate;
  steady_ = steady;
  const bool will_be_late = in_use_ < most_on_time_ && rate > stage_.throughput(most_on_time_);
  on_time_until_ = will_be_late ? now + fill(most_on_time_, never).hours : -never;
}

/// The slots in use grow at the rate of requests less that of answers.
SlotFill::Filled SlotFill::fill(double goal, double most_hours) const {
  constexpr int steps = 32;
  if (goal <= in_use_) return {goal, 0};
  const double step = (goal - in_use_) / steps;
  double hours = 0;
  for (int done = 0; done < steps; ++done) {
    const double in_use = in_use_ + done * step;
    const double growth = rate_ - stage_.throughput(in_use + step / 2);
    if (growth <= 0) return {in_use, hours};
    if (hours + step / growth > most_hours) {
      return {in_use + growth * (most_hours - hours), most_hours};
    }
    hours += step / growth;
  }
  return {goal, hours};
}

}  // namespace faultline

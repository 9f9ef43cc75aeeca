#include "engine/faults/cohort.hpp"

#include <algorithm>

namespace faultline {

double finite_hazard(const Mode& mode, double age) {
  return std::min(mode.lifetime->cumulative_hazard(age), 1e200);
}

Cohort::Cohort(const Model& model, const Mode& mode)
    : mode_(&mode),
      purpose_("cohort of " + mode.name),
      start_(mode.of_job ? 0 : -model.cluster.warmup),
      first_hazard_(finite_hazard(mode, mode.age)),
      last_hazard_(finite_hazard(mode, model.sampled_until() - birth())),
      usual_hazard_(finite_hazard(mode, 1.01 * (model.usual_end - birth()))) {}

void Cohort::restart(TrajectoryKey key) {
  stream_ = Stream(key, purpose_);
  units_.restart(mode_->units());
  hazard_ = first_hazard_;
  bound_ = mode_->bound;
  position_ = size_ = 0;
}

void Cohort::rescale(double now, double ceiling) {
  hazard_ = finite_hazard(*mode_, now - birth());
  bound_ = mode_->bound * ceiling;
  position_ = size_ = 0;
}

std::optional<Cohort::Member> Cohort::next() {
  if (units_.remaining() == 0) return std::nullopt;
  if (position_ == size_) refill();
  const std::size_t at = position_++;
  if (hazards_[at] > last_hazard_) return std::nullopt;
  const std::uint32_t unit = units_.take(choose(stream_.next(), units_.remaining()).index);
  return Member{std::max(start_, birth() + ages_[at]), hazards_[at], unit, stream_.next()};
}

void Cohort::refill() {
  size_ = batch::size_after(size_);
  position_ = 0;
  batch::exponential(stream_, 1 / bound_, {hazards_.data(), size_});
  const std::size_t members = std::min<std::size_t>(size_, units_.remaining());
  std::fill(ages_.begin(), ages_.end(), 1.0);  // a cheap value for places that go unused
  for (std::size_t i = 0; i < members; ++i) {
    hazard_ += hazards_[i] / static_cast<double>(units_.remaining() - i);
    hazards_[i] = hazard_;
    if (hazard_ <= last_hazard_) ages_[i] = hazard_;
  }
  mode_->lifetime->ages_at({ages_.data(), size_});
}

}  // namespace faultline

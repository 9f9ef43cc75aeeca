#include "engine/faults/cohort.hpp"

#include <algorithm>

namespace faultline {

double finite_hazard(const Mode& mode, double age) {
  return std::min(mode.lifetime->cumulative_hazard(age), 1e200);
}

Cohort::Cohort(const Model& model, std::uint32_t mode)
    : mode_index_(mode),
      mode_(&model.cluster.modes[mode]),
      purpose_("cohort of " + mode_->name),
      start_(mode_->of_job ? 0 : -model.cluster.warmup),
      birth_(start_ - mode_->age),
      first_hazard_(finite_hazard(*mode_, mode_->age)),
      last_hazard_(finite_hazard(*mode_, model.sampled_until() - birth_)),
      usual_hazard_(finite_hazard(*mode_, 1.01 * (model.usual_end - birth_))) {}

void Cohort::exclude(std::uint32_t unit) {
  is_excluded_.resize(mode_->units());
  is_excluded_[unit] = true;
  excluded_.push_back(unit);
}

void Cohort::include_all() {
  for (const std::uint32_t unit : excluded_) is_excluded_[unit] = false;
  excluded_.clear();
}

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
  while (units_.remaining() > 0) {
    if (position_ == size_) refill();
    const std::size_t at = position_++;
    if (hazards_[at] > last_hazard_) break;
    const std::uint32_t unit = units_.take(choose(stream_.next(), units_.remaining()).index);
    const std::uint64_t seed = stream_.next();
    if (!excluded_.empty() && is_excluded_[unit]) continue;
    return Member{std::max(start_, birth_ + ages_[at]), hazards_[at], unit,
                  mode_->first_node_of(unit), seed};
  }
  return std::nullopt;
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

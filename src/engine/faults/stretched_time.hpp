#pragma once

namespace faultline {

/// Exposure: time weighted by a hazard factor that changes in steps. Memoryless faults are a
/// Poisson stream in it, so the factor costs them no thinning.
class StretchedTime {
 public:
  void set_factor(double now, double factor) {
    const double exposure = at(now);
    factor_ = factor;
    slope_ = 1 / factor;
    origin_ = now - exposure * slope_;
  }

  // These hold until the factor changes.
  [[nodiscard]] double factor() const { return factor_; }
  [[nodiscard]] double at(double time) const { return (time - origin_) * factor_; }
  [[nodiscard]] double time_at(double exposure) const { return origin_ + exposure * slope_; }

 private:
  double factor_ = 1;
  double slope_ = 1;
  double origin_ = 0;
};

}  // namespace faultline

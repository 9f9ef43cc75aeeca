#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace faultline {

/// Times at which something is observed: evenly spaced where the job is expected to run, then
/// geometrically up to the horizon.
class TimeGrid {
 public:
  TimeGrid() = default;
  TimeGrid(double even_until, double horizon);

  /// The grid of a stored result, for its times alone.
  explicit TimeGrid(std::vector<double> times) : times_(std::move(times)) {}

  [[nodiscard]] const std::vector<double>& times() const { return times_; }

  /// The index of the first time at or after `time`.
  [[nodiscard]] std::size_t index_from(double time) const {
    const double steps = time * steps_per_hour_;
    if (steps >= even_steps) [[unlikely]] {
      return search(time);
    }
    constexpr double almost_one = 1 - 0x1p-40;  // rounds up, at less cost than std::ceil
    return static_cast<std::size_t>(static_cast<std::int64_t>(steps + almost_one));
  }

 private:
  static constexpr int even_steps = 200;

  [[nodiscard]] std::size_t search(double time) const;

  double steps_per_hour_ = 0;
  std::vector<double> times_;
};

}  // namespace faultline

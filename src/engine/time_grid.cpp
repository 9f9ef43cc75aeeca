#include "faultline/engine/time_grid.hpp"

#include <algorithm>

#include "faultline/random/portable_math.hpp"

namespace faultline {

TimeGrid::TimeGrid(double even_until, double horizon) {
  constexpr int geometric_steps = 50;
  if (even_until * 1.01 > horizon) even_until = horizon;
  steps_per_hour_ = even_steps / even_until;
  for (int i = 0; i < even_steps; ++i) times_.push_back(even_until * i / even_steps);
  for (int i = 0; i < geometric_steps && even_until < horizon; ++i) {
    const double power = static_cast<double>(i) / geometric_steps;
    times_.push_back(even_until * portable::pow(horizon / even_until, power));
  }
  times_.push_back(horizon);
}

std::size_t TimeGrid::search(double time) const {
  return static_cast<std::size_t>(std::lower_bound(times_.begin(), times_.end(), time) -
                                  times_.begin());
}

}  // namespace faultline

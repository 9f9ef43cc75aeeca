#pragma once

#include <vector>

#include "engine/faults/cohort.hpp"
#include "faultline/random/portable_math.hpp"

namespace faultline {

/// One job's own clocks, for the modes of the job whose hazard depends on age. The memoryless ones
/// need none, as the cluster's fault source draws them for all jobs at once.
class JobClocks {
 public:
  static bool is_needed_for(const Mode& mode) {
    return mode.of_job && mode.lifetime && !mode.memoryless();
  }

  explicit JobClocks(const ClusterModel& cluster)
      : modes_(cluster.modes), drift_cap_(cluster.drift ? cluster.drift->cap : 1) {
    for (std::uint32_t mode = 0; mode < modes_.size(); ++mode) {
      if (is_needed_for(modes_[mode])) clocks_.push_back({mode, 0});
    }
  }

  void restart(TrajectoryKey key, double now) {
    static constexpr Purpose purpose("ageing modes of the job");
    if (clocks_.empty()) return;
    stream_ = SmallStream(Stream(key, purpose).next());
    for (Clock& clock : clocks_) clock.birth = now - modes_[clock.mode].age;
  }

  /// Draws the time of the next candidate. What is left of a cumulative hazard is exponential, so
  /// it may be drawn again at any event.
  double draw_next(double now, bool busy) {
    double first = never;
    for (Clock& clock : clocks_) {
      const Mode& mode = modes_[clock.mode];
      const double factor = (busy ? 1 : mode.idle_factor) * drift_cap_;
      if (factor == 0) continue;
      const double hazard =
          finite_hazard(mode, now - clock.birth) - portable::log(open_uniform(stream_())) / factor;
      const double time = std::max(now, clock.birth + mode.lifetime->age_at(hazard));
      if (time >= first) continue;
      first = time;
      next_ = &clock;
    }
    return first;
  }

  /// The candidate is thinned to the drift's factor. If it is a fault, its clock is renewed.
  std::optional<Fault> fire(double now, double drift_factor) {
    if (!Chance(drift_factor / drift_cap_).happens(stream_())) return std::nullopt;
    next_->birth = now;
    return Fault{.mode = next_->mode};
  }

 private:
  struct Clock {
    std::uint32_t mode;
    double birth;
  };

  const std::vector<Mode>& modes_;
  double drift_cap_;
  std::vector<Clock> clocks_;
  Clock* next_ = nullptr;
  SmallStream stream_;
};

}  // namespace faultline

#pragma once

#include <algorithm>
#include <vector>

#include "engine/scheduling/job_record.hpp"

namespace faultline {

/// The GPUs that are expected to be free at each time from now on, for conservative backfill.
class CapacityProfile {
 public:
  void restart(double now, std::int64_t free) { steps_.assign(1, {now, free}); }

  /// Calls come in order of time.
  void add_release(double time, std::int64_t gpus) {
    if (time > steps_.back().from + instant) steps_.push_back({time, steps_.back().free});
    steps_.back().free += gpus;
  }

  /// How long so many GPUs stay free from now. It is negative if they are not free now.
  [[nodiscard]] double longest_run(std::int64_t gpus) const {
    const auto lacks =
        std::ranges::find_if(steps_, [&](const Step& step) { return step.free < gpus; });
    if (lacks == steps_.begin()) return -1;
    return lacks == steps_.end() ? never : lacks->from - steps_.front().from + instant;
  }

  /// Takes the GPUs for that long, at the first time from `earliest` on at which they are free.
  void reserve(std::int64_t gpus, double hours, double earliest) {
    std::size_t first = 0;
    while (first < steps_.size() && steps_[first].from < earliest) ++first;
    std::size_t end = first;
    for (; end < steps_.size(); ++end) {
      if (end > first && steps_[end].from + instant >= steps_[first].from + hours) break;
      if (steps_[end].free < gpus) first = end + 1;
    }
    if (first == steps_.size()) return;
    const double until = steps_[first].from + hours;
    if (end == steps_.size() || steps_[end].from > until + instant) {
      steps_.insert(steps_.begin() + static_cast<std::ptrdiff_t>(end),
                    {until, steps_[end - 1].free});
    }
    for (; first < end; ++first) steps_[first].free -= gpus;
  }

 private:
  struct Step {
    double from;
    std::int64_t free;
  };

  std::vector<Step> steps_;
};

}  // namespace faultline

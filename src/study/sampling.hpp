#pragma once

#include <functional>

#include "faultline/parallel/team.hpp"
#include "faultline/study/study.hpp"

namespace faultline {

/// Samples what is left of `wanted` into the root's `run`, until the study is complete or the
/// sampling is stopped. All ranks call it together. `between` runs on the root at every pause;
/// what it throws ends the sampling like any other error. Returns the last stretch.
Stretch sample_rest(World& world, int threads, const Study& study, Range wanted, SavedRun& run,
                    const Supervision& supervision, const std::function<void()>& between);

}  // namespace faultline

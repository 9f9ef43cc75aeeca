#pragma once

#include <string>
#include <vector>

#include "diagnosis/series.hpp"
#include "faultline/diagnosis/telemetry.hpp"

namespace faultline::diagnosis {

/// A connection or a communicator, with its times relative to the usual ones.
struct TimedLink {
  std::vector<RankId> ranks;
  Series* series = nullptr;
};

/// Links between racks or pods are slower by design. Such a tier shows as several links that are
/// equally slow from the start, and that no few faulty nodes would explain. This puts each series
/// relative to its own tier, and notes that there are tiers of these `things`.
void allow_for_tiers(const Telemetry& telemetry, const std::vector<TimedLink>& links,
                     double threshold, const char* things, std::vector<std::string>& notes);

}  // namespace faultline::diagnosis

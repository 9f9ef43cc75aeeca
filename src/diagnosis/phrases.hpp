#pragma once

#include <string>
#include <vector>

#include "diagnosis/series.hpp"
#include "faultline/diagnosis/telemetry.hpp"

namespace faultline::diagnosis {

/// "rank 3", or "ranks 0-2, 4 and 9", cut short if there are many.
std::string ranks_text(const Telemetry& telemetry, std::vector<RankId> ranks);

/// "3 -> 11"
std::string connection_text(const Telemetry& telemetry, RankId source, RankId destination);

std::string seconds_text(double seconds);

/// "31% longer than `others`", and says so if that holds only in the latest records.
std::string longer_text(const Judgement& judgement, const std::string& others);

}  // namespace faultline::diagnosis

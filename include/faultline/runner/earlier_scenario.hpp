#pragma once

#include "faultline/runner/request.hpp"
#include "faultline/scenario/load.hpp"

namespace faultline {

/// With --resume, it gives the state that the output and its snapshot hold, so that a run can go
/// on when the file of a trace is gone.
EarlierScenario earlier_scenario(const SamplingOptions& options);

}  // namespace faultline

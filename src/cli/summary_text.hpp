#pragma once

#include "faultline/runner/run.hpp"

namespace faultline::cli {

/// The text gives the answer first, then where the time goes, then the costliest failure modes.
void print_summary(const RunReport& report, bool as_json);

}  // namespace faultline::cli

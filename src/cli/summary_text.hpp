#pragma once

#include <string>

#include "faultline/store/result_file.hpp"

namespace faultline::cli {

/// The answer first, then where the time goes, then the costliest failure modes.
std::string summary_text(const Scenario& scenario, const Summary& summary,
                         const Execution& execution);

}  // namespace faultline::cli

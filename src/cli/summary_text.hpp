#pragma once

#include "cli/console.hpp"
#include "faultline/runner/run.hpp"

namespace faultline::cli {

/// The text gives the answer first, then where the time goes, then the costliest failure modes.
/// `report` must outlive the reply.
Reply summary_reply(const RunReport& report);

}  // namespace faultline::cli

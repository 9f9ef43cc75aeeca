#pragma once

#include <filesystem>
#include <vector>

#include "faultline/parallel/world.hpp"
#include "faultline/runner/request.hpp"
#include "faultline/scenario/load.hpp"

namespace faultline {

struct RunRequest : SamplingOptions {
  std::filesystem::path scenario;
  std::vector<Override> overrides;
};

struct RunReport {
  Scenario scenario;
  Summary summary;
  Execution execution;
};

/// Samples a scenario into a result file. All ranks call it together; of the summary, all but the
/// root get only `complete`. InputError and RunError are thrown on all ranks. After any other
/// exception, abort the world.
RunReport run(World& world, const RunRequest& request, const RunEvents& events = {});

/// Samples a scenario in this process, and writes no files. With `threads` 0 it uses all the cores
/// that it may.
Summary run_in_memory(Scenario scenario, int threads);

}  // namespace faultline

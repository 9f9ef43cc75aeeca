#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "faultline/parallel/world.hpp"
#include "faultline/runner/request.hpp"
#include "faultline/scenario/load.hpp"

namespace faultline {

struct RunRequest : SamplingOptions {
  ScenarioSource scenario;
  std::vector<Override> overrides;
  bool unsaved = false;  // the report holds the run, and there is no output; for a single rank
};

/// A run whose result file is written only if it is wanted, as that takes longer than a small run.
class UnsavedRun {
 public:
  virtual ~UnsavedRun() = default;

  /// Throws std::runtime_error, and then leaves a broken file.
  virtual void write(const std::filesystem::path& file) const = 0;
};

struct RunReport {
  Scenario scenario;
  Summary summary;
  Execution execution;
  std::shared_ptr<const UnsavedRun> unsaved{};  // if the request was for that
};

/// Samples a scenario into a result file. All ranks call it together; of the summary, all but the
/// root get only `complete`. InputError and RunError are thrown on all ranks. After any other
/// exception, abort the world.
RunReport run(World& world, const RunRequest& request, const RunEvents& events = {});

/// Samples a scenario in this process, and writes no files. With `threads` 0 it uses all the cores
/// that it may.
Summary run_in_memory(Scenario scenario, int threads);

}  // namespace faultline

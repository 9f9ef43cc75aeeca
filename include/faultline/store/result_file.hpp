#pragma once

#include <filesystem>
#include <string>

#include "faultline/measures/measure.hpp"
#include "faultline/measures/summary.hpp"
#include "faultline/store/rows.hpp"
#include "faultline/store/sample_layout.hpp"
#include "faultline/store/saved_run.hpp"

// docs/reference/result-file.md describes the format.

namespace faultline {

/// Of results and snapshots. Raise it only for a change that would make an earlier reader misread a
/// file.
inline constexpr int format_version = 1;

/// How a result was computed. None of it affects the numbers.
struct Execution {
  int ranks = 1;
  int threads = 1;  // of the rank that had most
  double wall_seconds = 0;
};

struct ResultContent {
  const SavedRun& run;
  const Model& model;
  const Measures& measures;
  const Summary& summary;
  Execution execution;
  bool has_samples;
  int oldest_replayable_sampler = 1;  // earlier ones drew other trajectories than this release

  [[nodiscard]] bool can_replay(std::uint64_t trajectory) const {
    return run.sampler_of(trajectory) >= oldest_replayable_sampler;
  }
};

/// Writes all but the values of /samples, which the caller fills in. Throws std::runtime_error, and
/// then leaves a broken file: write to a Draft.
[[nodiscard]] SampleLayout write_result(const std::filesystem::path& path,
                                        const ResultContent& content);

struct StoredSummary {
  std::string scenario;
  Summary summary;
  Execution execution;
  int sampler = 0;
};

bool is_hdf5(const std::filesystem::path& path);

// These throw InputError if the file is missing, damaged, foreign or of a newer format.

StoredSummary read_stored_summary(const std::filesystem::path& path);
SavedRun read_saved_run(const std::filesystem::path& path);
TimeGrid read_availability_grid(const std::filesystem::path& path, std::size_t size);
double read_work(const std::filesystem::path& path);
RowReader read_rows(const std::filesystem::path& path, const std::vector<std::string>& columns);

/// Throws InputError if `found` is newer than this release reads.
void check_format_version(const std::filesystem::path& path, std::int64_t found);

}  // namespace faultline

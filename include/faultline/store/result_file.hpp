#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>

#include "faultline/core/range.hpp"
#include "faultline/measures/measure.hpp"
#include "faultline/measures/summary.hpp"

// docs/result-file.md describes the format.

namespace faultline {

/// Raise this only for a change that would make an earlier reader misread a file.
inline constexpr int format_version = 1;

/// How a result was computed. None of it affects the numbers.
struct Execution {
  int ranks = 1;
  int threads = 1;  // of the rank that had most
  double wall_seconds = 0;
};

/// Fills a buffer, row by row, with the sample columns of a range of trajectories.
using RowReader = std::function<void(Range, std::span<double>)>;

struct ResultContent {
  const std::string& scenario;  // resolved, as TOML
  const Model& model;
  const Measures& measures;
  const Tally& tally;
  const Summary& summary;
  Execution execution;
  Range trajectories;
  RowReader read_rows;  // empty if no samples were kept
};

/// Throws std::runtime_error, and then leaves a broken file: write to a Draft.
void write_result(const std::filesystem::path& path, const ResultContent& content);

struct StoredSummary {
  std::string scenario;
  std::string json;
  Summary summary;
  Execution execution;
};

/// Throws InputError if the file is missing, damaged, foreign or of a newer format.
StoredSummary read_summary(const std::filesystem::path& path);

}  // namespace faultline

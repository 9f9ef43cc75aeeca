#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <unordered_map>
#include <vector>

#include "faultline/core/text_file.hpp"
#include "faultline/scenario/scenario.hpp"

// A trace goes from its file to a TraceLog, is packed into a RecordedTrace, and is then fitted to
// the cluster's nodes as a JobTrace. docs/reference/scenario.md describes the formats.

namespace faultline {

/// The jobs of a trace file, packed to about ten bytes each. A stored scenario holds these.
struct RecordedTrace {
  std::string file;     // an absolute path
  std::string options;  // the columns and units with which it was read, as TOML
  std::string jobs;
  std::string lines;  // kept apart, so that a new comment in the file leaves the checksum alone
  std::vector<std::string> notes;
  std::uint64_t checksum = 0;  // of `jobs`
};

namespace traces {

inline constexpr std::size_t most_rows = 50'000'000;
inline constexpr double longest_seconds = 1e11;
inline constexpr double largest_count = 1e9;

/// One job as the file gives it. Times are in seconds, and sizes that are not known are 0.
struct LoggedJob {
  double submit = 0;
  double work = 0;
  double limit = 0;
  std::uint32_t nodes = 0;
  std::uint32_t gpus = 0;
  std::uint32_t processors = 0;
  std::uint32_t team = 0;
  std::uint32_t line = 0;
  bool has_no_gpus = false;  // the file says so, which is more than `gpus` being 0
};

enum class Skip { never_started, still_running, no_run_time, no_submit_time, no_size };

/// Collects what a reader finds in a file.
class TraceLog {
 public:
  explicit TraceLog(const TextFile& file) : file_(file) {}

  /// Adds the job of the line last read. Throws InputError past the limit.
  void add(LoggedJob job, std::string_view team);
  void skip(Skip reason, std::uint32_t line);
  void note(std::string sentence) { notes_.push_back(std::move(sentence)); }

  /// Throws InputError if no job is left, or if the jobs span too long a time.
  RecordedTrace pack();

  std::vector<LoggedJob> jobs;

 private:
  struct Skipped {
    std::uint64_t count = 0;
    std::uint32_t first_line = UINT32_MAX;
  };

  [[nodiscard]] std::string skipped_text() const;

  const TextFile& file_;
  std::vector<std::string> teams_{""};
  std::unordered_map<std::string, std::uint32_t> team_numbers_{{"", 0}};
  std::map<Skip, Skipped> skipped_;
  std::vector<std::string> notes_;
};

/// Whether the text begins like the Standard Workload Format.
bool is_swf(std::string_view text);

// These throw InputError, with the trace's file and line.

void read_swf(TextFile& file, TraceLog& log);
void read_table(TextFile& file, const TraceOptions& options, TraceLog& log);

/// Gives each job its GPUs. Throws std::runtime_error if the packed jobs are damaged.
JobTrace fit_to_nodes(const std::shared_ptr<const RecordedTrace>& recorded,
                      std::int64_t gpus_per_node, std::optional<std::int64_t> processors_per_node);

}  // namespace traces
}  // namespace faultline

#pragma once

#include <optional>

#include "faultline/runner/resumable_output.hpp"
#include "faultline/store/snapshot_file.hpp"
#include "runner/shared_samples.hpp"

namespace faultline {

/// The root's files during a run: its sample rows, its snapshots and at last its result.
class RunFiles {
 public:
  /// Finds where to start. Throws InputError.
  RunFiles(ResumableOutput& output, const Simulation& simulation, Range wanted,
           File::Writers writers, const RunEvents& events);

  SavedRun& run() { return state_.run; }

  /// The file for the rows that are yet to be sampled; null if none are kept.
  RowWriter* rows() { return rows_ ? &*rows_ : nullptr; }

  [[nodiscard]] bool snapshot_is_due() const;
  void take_snapshot();

  /// Writes the result, unless the output is that already. Fills in the wall time.
  void publish(const Summary& summary, Execution& execution, SampleCopy& copy);

 private:
  using Clock = ResumableOutput::Clock;

  void warn_of_full_disk(Range wanted, const RunEvents& events) const;

  /// Brings the wall time and the rows of `state_` up to date, and puts those rows on disk.
  void settle();

  ResumableOutput& output_;
  const Simulation& simulation_;
  Snapshot state_;
  std::optional<RowWriter> rows_;  // it writes the last of the state's pieces
  bool output_is_final_ = false;
  Clock::time_point timed_until_ = Clock::now();
};

}  // namespace faultline

#pragma once

#include <optional>

#include "faultline/runner/resumable_output.hpp"
#include "faultline/store/snapshot_file.hpp"
#include "runner/run_store.hpp"

namespace faultline {

/// The root's files during a run: its sample rows, its snapshots and at last its result.
class RunFiles final : public RunStore {
 public:
  /// Finds where to start. Throws InputError.
  RunFiles(ResumableOutput& output, const Simulation& simulation, Range wanted,
           File::Writers writers, const RunEvents& events);

  SavedRun& run() override { return state_.run; }
  RowWriter* rows() override { return rows_ ? &*rows_ : nullptr; }
  [[nodiscard]] bool snapshot_is_due() const override;
  void take_snapshot() override;

  /// Writes the result, unless the output is that already.
  void publish(const Summary& summary, Execution& execution, SampleCopy& copy) override;

  std::string salvage(const std::string& error) override {
    return output_.salvage(error, [this] { take_snapshot(); });
  }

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

#pragma once

#include <chrono>
#include <functional>
#include <optional>

#include "faultline/store/workspace.hpp"
#include "faultline/study/run.hpp"
#include "faultline/study/study.hpp"

namespace faultline {

/// The root's files during a run: its sample rows, its snapshots and at last its result.
class Archive {
 public:
  /// Finds where to start. Throws InputError.
  Archive(Workspace& workspace, const Study& study, Range wanted, const RunRequest& request,
          const RunEvents& events);

  SavedRun& run() { return state_.run; }

  void keep_rows(Range range, std::span<const double> rows);

  [[nodiscard]] bool snapshot_is_due() const;
  void take_snapshot();

  /// After an error: saves what it can, and returns the message with advice.
  std::string salvage(const std::string& error);

  /// Writes the result, unless the output is that already. Fills in the wall time.
  void publish(const Summary& summary, Execution& execution);

 private:
  using Clock = std::chrono::steady_clock;

  void warn_of_full_disk(Range wanted, const RunEvents& events) const;
  void bring_up_to_date();

  /// Applies `step` to the file of rows, unless an earlier step failed.
  void on_rows(const std::function<void(File&)>& step);

  Workspace& workspace_;
  const Study& study_;
  Snapshot state_;
  std::size_t row_bytes_;
  bool force_;
  std::optional<File> rows_;  // of this sitting; the last of the state's pieces
  bool output_is_final_ = false;
  bool rows_failed_ = false;
  Clock::time_point timed_until_ = Clock::now();
  Clock::time_point last_snapshot_ = Clock::now();
};

}  // namespace faultline

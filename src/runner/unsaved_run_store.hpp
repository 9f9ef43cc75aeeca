#pragma once

#include <chrono>
#include <memory>
#include <optional>

#include "faultline/runner/run.hpp"
#include "faultline/runner/simulation.hpp"
#include "runner/run_store.hpp"

namespace faultline {

/// Keeps the run of a single rank without an output. The tally is in memory, and the sample rows
/// go to a temporary file that has no name, so nothing is left behind however the process ends.
class UnsavedRunStore final : public RunStore, public UnsavedRun {
 public:
  UnsavedRunStore(std::shared_ptr<const Simulation> simulation, Range wanted);

  SavedRun& run() override { return run_; }
  RowWriter* rows() override { return rows_ ? &*rows_ : nullptr; }
  [[nodiscard]] bool snapshot_is_due() const override { return false; }
  void take_snapshot() override {}
  void publish(const Summary& summary, Execution& execution, SampleCopy& copy) override;
  std::string salvage(const std::string& error) override { return error; }

  void write(const std::filesystem::path& file) const override;

 private:
  std::shared_ptr<const Simulation> simulation_;
  SavedRun run_;
  std::optional<RowWriter> rows_;
  RowReader read_rows_;
  Summary summary_;
  Execution execution_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace faultline

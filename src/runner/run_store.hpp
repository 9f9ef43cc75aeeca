#pragma once

#include <string>

#include "faultline/store/result_file.hpp"
#include "runner/shared_samples.hpp"

namespace faultline {

/// Where the root keeps a run while it is sampled, and what becomes of it at the end.
class RunStore {
 public:
  RunStore() = default;
  virtual ~RunStore() = default;
  RunStore(const RunStore&) = delete;
  RunStore& operator=(const RunStore&) = delete;

  virtual SavedRun& run() = 0;

  /// The file for the rows that are yet to be sampled; null if none are kept.
  virtual RowWriter* rows() = 0;

  [[nodiscard]] virtual bool snapshot_is_due() const = 0;
  virtual void take_snapshot() = 0;

  /// Makes the result final, and fills in the wall time.
  virtual void publish(const Summary& summary, Execution& execution, SampleCopy& copy) = 0;

  /// After an error, saves what it can, and returns the message with advice.
  virtual std::string salvage(const std::string& error) = 0;
};

}  // namespace faultline

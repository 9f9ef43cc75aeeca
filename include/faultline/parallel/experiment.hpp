#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "faultline/core/range.hpp"
#include "faultline/stats/tally.hpp"

namespace faultline {

/// Turns a trajectory's number into a row of values. Each thread has its own.
class Sampler {
 public:
  virtual ~Sampler() = default;

  /// Fills `row` and adds to `counters`. May give up, with false, once `cancelled` is set.
  virtual bool sample(std::uint64_t trajectory, std::span<double> row,
                      std::span<std::int64_t> counters, const std::atomic<bool>& cancelled) = 0;

  /// The denominators and pooled values of the latest sample. They may be null only if no column
  /// of the tally needs them.
  [[nodiscard]] virtual const RowDetails* details() const { return nullptr; }

  /// Bytes about the latest sample that go straight to the root, if the experiment has reports.
  virtual std::string take_report() { return {}; }
};

/// All that the parallel layer knows of what it samples.
struct Experiment {
  Tally empty_tally;
  std::vector<std::size_t> kept_columns{};  // those of each row that are kept as samples
  std::function<std::unique_ptr<Sampler>()> make_sampler;
  bool has_reports = false;

  /// Called on a worker thread, in order, for each range of this rank as it is tallied. A range
  /// that was sampled beyond a stop never is.
  std::function<void(Range)> on_tallied{};
};

}  // namespace faultline

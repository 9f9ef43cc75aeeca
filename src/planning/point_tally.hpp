#pragma once

#include "faultline/measures/load.hpp"
#include "faultline/measures/precision.hpp"
#include "planning/design.hpp"
#include "planning/reading.hpp"

namespace faultline::planning {

/// Some trajectories of one point. Like a run's tally, it merges to the same bits in any order.
struct PointTally {
  Tally tally{};
  std::string reason{};         // why the point is invalid; the tally is then empty
  std::uint64_t failed_at = 0;  // the first trajectory that showed it

  void merge(const PointTally& other);

  [[nodiscard]] std::string to_bytes() const;

  /// Throws std::runtime_error if the bytes are damaged.
  static PointTally from_bytes(std::string_view bytes);
};

/// Merges PointTallies that are given as bytes. There is at least one.
std::string merged_tallies(std::vector<std::string> parts);

/// A point that has all its trajectories.
struct FinishedPoint {
  Reading reading;
  std::string tally{};          // a PointTally; empty unless the design keeps them
  std::string precision_met{};  // the precision_text() of the goal, if the point has reached it

  void write(ByteWriter& out) const;
  static FinishedPoint read(ByteReader& in);
};

/// Equal only for equal goals.
std::string precision_text(const PrecisionSpec& precision);

/// What a design measures at one point, and how a tally of that becomes figures.
class PointMeasures {
 public:
  PointMeasures(const Design& design, const Scenario& scenario, const Model& model);

  /// Chooses among `all`, and not among the scenario's own measures.
  PointMeasures(const Design& design, const Scenario& scenario, const Model& model, Measures all);

  /// Resolves the point, which must be valid.
  static PointMeasures at(const Design& design, std::uint64_t point);

  [[nodiscard]] const Measures& measures() const { return measures_; }
  [[nodiscard]] const Tally& empty() const { return empty_; }
  [[nodiscard]] bool can_test_precision() const { return precision_.has_value(); }

  /// Whether sampling these measures could have given `tally`.
  [[nodiscard]] bool fits(const Tally& tally) const;

  /// Adds one trajectory to the sums of its batch, which are one for each measure, or none.
  void add_to_batch(std::span<const double> row, const RowDetails& details,
                    std::span<Batch> sums) const;

  /// The reading has no batches yet. Throws std::runtime_error unless the tally fits.
  [[nodiscard]] FinishedPoint finish(const Tally& tally) const;

 private:
  Measures measures_;
  std::vector<double> levels_;  // of the quantiles
  double confidence_;
  Tally empty_;
  Reading blank_;
  std::optional<LoadTest> load_;
  std::optional<PrecisionGoal> precision_;
  std::string precision_text_;
};

/// Finishes a point from the bytes of its PointTally. `known` saves resolving it, and may be null.
FinishedPoint finish_point(const Tasks& tasks, std::uint64_t point, const std::string& tally,
                           const PointMeasures* known = nullptr);

/// Finishes the pool of a design's draws, which has quantiles at every percent.
FinishedPoint finish_pool(Design design, const std::string& tally);

}  // namespace faultline::planning

#pragma once

#include <string>
#include <vector>

#include "faultline/core/bytes.hpp"
#include "faultline/core/range.hpp"
#include "faultline/scenario/scenario.hpp"

namespace faultline::planning {

struct Point {
  std::vector<std::string> settings{};  // each KEY=VALUE
  std::uint64_t base = 0;
};

/// A design of experiments: points that are sampled together, with as many trajectories each.
struct Design {
  std::vector<std::string> bases;  // as TOML
  std::vector<Point> points{};
  std::uint64_t trajectories = 0;       // of each point; with a precision, the most
  std::uint64_t first = 0;              // the number of each point's first trajectory
  std::vector<std::string> measures{};  // paths, or quantiles as in cost.p95; none stands for all
  std::uint64_t batches = 0;            // for paired differences
  bool by_mode = false;                 // "all" includes details, such as each failure mode

  /// If `measures` has served_at, the `mean` of its figure is the time that holds with this chance.
  double confidence = 0.5;
  bool percentiles = false;  // figures have quantiles at every percent

  /// Point i is draw i of the prior, and has trajectories of its own. One more reading, the last,
  /// pools all points.
  bool of_draws = false;

  // The DesignRunner sets these.
  bool extends = false;  // a larger -n adds to what was sampled
  std::optional<PrecisionSpec> precision{};
  std::uint64_t pooled_measures = 0;  // that keep their quantiles
  std::uint64_t shortest_task = 32;   // in trajectories; fewer if each of them takes long

  /// Whether the points' tallies are stored once each has so many trajectories. An extension needs
  /// them, but they take up to 1 MB a point, so a large design has to be sampled again.
  [[nodiscard]] bool keeps_tallies(std::uint64_t each) const;

  /// How many trajectories of -n one trajectory of each point stands for.
  [[nodiscard]] std::uint64_t sharing() const { return of_draws ? points.size() : 1; }

  void write(ByteWriter& out) const;
  static Design read(ByteReader& in);
};

/// How one pass over a design is cut into tasks, point after point. A task is a range of one
/// point's trajectories. The cut depends only on the design and the pass, so ranks, threads, shards
/// and stops cannot change a result.
class Tasks {
 public:
  /// The pass takes each point from `pass.first` trajectories to `pass.end`.
  Tasks(const Design& design, Range pass);

  [[nodiscard]] const Design& design() const { return design_; }
  [[nodiscard]] Range pass() const { return pass_; }
  [[nodiscard]] Range all() const { return {0, design_.points.size() * per_point_}; }
  [[nodiscard]] std::uint64_t point_of(std::uint64_t task) const { return task / per_point_; }
  [[nodiscard]] Range of_point(std::uint64_t point) const {
    return {point * per_point_, (point + 1) * per_point_};
  }

  /// True if `tasks` has all those of the point.
  [[nodiscard]] bool complete(Range tasks, std::uint64_t point) const {
    return tasks.first <= of_point(point).first && of_point(point).end <= tasks.end;
  }

  [[nodiscard]] Range trajectories_of(std::uint64_t task) const;

  /// A point's tasks are dealt to its batches in turn.
  [[nodiscard]] std::uint64_t batch_of(std::uint64_t task) const {
    return (pass_.first + task % per_point_) % design_.batches;
  }

  /// The number of trajectories in all tasks before this one.
  [[nodiscard]] std::uint64_t trajectories_before(std::uint64_t task) const {
    return point_of(task) * pass_.size() + task % per_point_ * size_;
  }

 private:
  const Design& design_;
  Range pass_;
  std::uint64_t size_;
  std::uint64_t per_point_;
};

/// In hours, if the measure is a time.
double half_width_of(const PrecisionSpec& precision);

/// Throws InputError.
Scenario scenario_of(const std::string& toml, const std::vector<std::string>& settings);

/// Removes `run.rare`, as studies sample plainly.
Scenario sampled_plainly(Scenario scenario);

void put_texts(ByteWriter& out, const std::vector<std::string>& texts);
std::vector<std::string> get_texts(ByteReader& in);

}  // namespace faultline::planning

#pragma once

#include <string>
#include <vector>

#include "faultline/core/arithmetic.hpp"
#include "faultline/core/range.hpp"
#include "faultline/parallel/experiment.hpp"
#include "faultline/scenario/scenario.hpp"

namespace faultline::planning {

struct Point {
  std::vector<std::string> settings;  // each KEY=VALUE
  std::uint64_t base = 0;
  std::uint64_t first = 0;              // of its trajectories
  std::optional<std::uint64_t> draw{};  // of the prior, for all of them; or else each has its own
};

/// Points that are sampled in one go, with as many trajectories each. Its unit of work is a task:
/// one point and a range of trajectories. How it is cut up depends on nothing but the stage, so
/// ranks, threads and stops cannot change a result.
struct Stage {
  std::vector<std::string> bases;  // as TOML
  std::vector<Point> points;
  std::uint64_t trajectories = 0;
  std::vector<std::string> measures{};  // none stands for all
  std::uint64_t batches = 0;            // for paired differences
  bool by_mode = false;                 // "all" includes the measures of each failure mode
  bool pooled = false;                  // a last reading is that of all points together

  [[nodiscard]] std::uint64_t task_size() const;
  [[nodiscard]] std::uint64_t tasks_per_point() const {
    return divide_up(trajectories, task_size());
  }
  [[nodiscard]] std::uint64_t tasks() const { return points.size() * tasks_per_point(); }

  [[nodiscard]] std::string to_bytes() const;
  static Stage from_bytes(std::string_view bytes);
};

/// Throws InputError.
Scenario scenario_of(const std::string& toml, const std::vector<std::string>& settings);

/// It samples tasks, and the parcel of each is a Portion. `stage` must outlive it.
Experiment experiment_for(const Stage& stage);

/// Without `run.rare`, as studies sample plainly.
Scenario sampled_plainly(Scenario scenario);

void put_texts(ByteWriter& out, const std::vector<std::string>& texts);
std::vector<std::string> get_texts(ByteReader& in);

}  // namespace faultline::planning

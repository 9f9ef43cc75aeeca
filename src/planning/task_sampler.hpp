#pragma once

#include <functional>
#include <map>
#include <memory>

#include "faultline/runner/experiment.hpp"
#include "planning/point_tally.hpp"
#include "planning/variants.hpp"

namespace faultline::planning {

struct TaskResult {
  PointTally tally;
  std::shared_ptr<const PointMeasures> measures{};  // null if the point is invalid
};

/// One thread's sampler of tasks. It resolves the points that it meets, so that this work too is
/// shared among all cores. Its report of a task is that task's batch sums.
class TaskSampler : public Sampler {
 public:
  using Keep = std::function<void(std::uint64_t task, TaskResult)>;

  /// `tasks` must outlive it.
  TaskSampler(const Tasks& tasks, Keep keep) : tasks_(tasks), keep_(std::move(keep)) {}

  bool sample(std::uint64_t task, std::span<double> row, std::span<std::int64_t> counters,
              const std::atomic<bool>& cancelled) override;
  std::string take_report() override;

 private:
  struct ResolvedPoint {
    ResolvedPoint(const Design& design, const Point& from, const Scenario& scenario);

    const Point& point;
    Model model;
    std::shared_ptr<const PointMeasures> measures;
    TrajectorySampler sampler;
  };

  void move_to(const Point& point);

  /// Nothing if it was cancelled.
  std::optional<TaskResult> sample_task(std::uint64_t task, const std::atomic<bool>& cancelled);

  const Tasks& tasks_;
  Keep keep_;
  std::map<std::uint64_t, Variants> variants_;  // by base
  std::optional<ResolvedPoint> resolved_;
  std::uint64_t trajectory_ = 0;  // the one in hand
  std::vector<Batch> sums_;
};

}  // namespace faultline::planning

#pragma once

#include <vector>

#include "faultline/engine/shared_model.hpp"
#include "faultline/engine/shared_outcome.hpp"

namespace faultline {

/// How one measured job fared.
struct JobResult {
  bool completed = true;
  bool corrupt = false;
  double work = 0;  // that it got done
  double queue_time = 0;
  double turnaround = 0;
  std::uint64_t interruptions = 0;
  std::uint32_t preemptions = 0;
};

/// Adds up the measured jobs. Each is added once, to its kind, and groups and teams are summed from
/// the kinds at the end.
class JobStatistics {
 public:
  explicit JobStatistics(const SharedModel& model) : model_(model), by_kind_(model.kinds.size()) {}

  void restart();
  void add(std::uint32_t kind, const JobResult& job);

  /// `held_by_kind` are the node-hours of the measured time.
  void report(const std::vector<double>& held_by_kind, SharedOutcome& outcome) const;

 private:
  const SharedModel& model_;
  std::vector<JobTotals> by_kind_;
};

}  // namespace faultline

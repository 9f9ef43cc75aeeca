#pragma once

#include <vector>

#include "engine/cluster/repair_task.hpp"
#include "engine/cluster/retirement.hpp"

namespace faultline {

/// A unit that is found out of service.
struct Absence {
  RepairTask task;
  double struck;
};

/// What time 0 finds under way in a cluster.
struct WorkInProgress {
  struct Relapse {
    double time;
    Fault fault;
  };

  /// The tasks that a crew works on, and then the waiting ones in their order. A fault has a clock
  /// if its repair renews one, but the fault source has yet to say which.
  std::vector<RepairTask> tasks;
  std::vector<double> struck;  // the time of each task's fault
  std::vector<Relapse> relapses;
  std::optional<std::uint32_t> to_blame;  // for a wait at time 0: the mode of a random node out
  Shortages* shortages = nullptr;
  Retirement* records = nullptr;  // null if all are clean
};

}  // namespace faultline

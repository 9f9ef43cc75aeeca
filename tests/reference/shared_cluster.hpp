#pragma once

#include <map>
#include <string>
#include <vector>

#include "reference/laws.hpp"

// The rules of docs/model/scheduling.md, written plainly and sharing nothing with the engine but
// the parsed scenario. It has jobs of whole nodes, exponential faults of nodes and jobs, one tier
// of checkpoints and every key of [scheduler] but `grace`. It has no racks and no teams.

namespace faultline::reference {

/// Times are in seconds, so that the whole seconds of a trace tie exactly.
struct JobResult {
  std::size_t group = 0;
  std::int64_t number = 0;  // within its group
  std::int64_t nodes = 0;
  double submitted = 0;
  double first_start = -1;
  double end = -1;
  double queue_time = 0;
  int interruptions = 0;
  int preemptions = 0;
};

struct SharedHistory {
  std::vector<JobResult> jobs;                 // those submitted before the horizon, in that order
  std::map<std::string, double> node_seconds;  // by account, up to the horizon
};

/// Starts with an empty, new cluster. With no `run.horizon`, it goes on until the last job ends.
SharedHistory simulate_shared(const Scenario& scenario, Random& random);

}  // namespace faultline::reference

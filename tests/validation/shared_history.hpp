#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "faultline/engine/shared_model.hpp"
#include "faultline/engine/shared_outcome.hpp"
#include "faultline/engine/simulator.hpp"
#include "faultline/engine/trace.hpp"
#include "faultline/scenario/load.hpp"

namespace faultline::test {

inline Model model_of(const std::string& toml, const std::vector<std::string>& assignments = {}) {
  std::vector<Override> overrides;
  overrides.reserve(assignments.size());
  for (const std::string& assignment : assignments) overrides.push_back({assignment});
  return resolve(parse_scenario(toml, overrides));
}

inline Trace whole_trace(const Model& model, TrajectoryKey key = {1, 0}) {
  return trace(model, key, 1'000'000);
}

/// A job's group, and its number in that group.
using JobName = std::pair<std::size_t, std::int64_t>;

/// The runs of each job, in order of time.
inline std::map<JobName, std::vector<Trace::Run>> runs_by_job(const Model& model,
                                                              const Trace& history) {
  std::map<JobName, std::vector<Trace::Run>> jobs;
  for (const Trace::Run& run : history.runs) {
    jobs[{model.shared->kinds[run.kind].group, run.number}].push_back(run);
  }
  return jobs;
}

}  // namespace faultline::test

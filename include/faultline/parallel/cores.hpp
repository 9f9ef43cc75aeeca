#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "faultline/parallel/world.hpp"

namespace faultline {

/// A cgroup's limit on CPU time, which all of its processes share.
struct CpuQuota {
  double cores;
  std::string group;
};

/// Finds the tightest quota on this process, under cgroup v1 or v2. TBB ignores quotas.
std::optional<CpuQuota> cpu_quota(const std::filesystem::path& root = "/");

/// The cores that one rank may use.
struct CoreLimits {
  std::vector<int> affinity;
  std::optional<CpuQuota> quota{};
  std::optional<int> cpus_per_task{};
};

/// Threads for each of the ranks of one node: at least one, and no core counted twice.
std::vector<int> share_cores(const std::vector<CoreLimits>& ranks);

/// This rank's share of its node's cores. All ranks call it together.
int default_threads(World& world);

/// A warning if some node's ranks are bound to fewer cores than they are meant to use, by
/// `threads`, by Slurm or by mpiexec. All ranks call it together, and at most one gets the text.
std::optional<std::string> binding_warning(World& world, std::optional<int> threads);

}  // namespace faultline

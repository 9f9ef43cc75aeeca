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

/// The tightest limit on this process, under cgroup v1 or v2. TBB does not look at it.
std::optional<CpuQuota> cpu_quota(const std::filesystem::path& root = "/");

/// What one rank may use.
struct CoreClaim {
  std::vector<int> affinity;
  std::optional<CpuQuota> quota;
  std::optional<int> cpus_per_task;
};

/// Threads for each of the ranks of one node: at least one, and no core counted twice.
std::vector<int> share_cores(const std::vector<CoreClaim>& claims);

/// This rank's share. All ranks call it together.
int default_threads(World& world);

}  // namespace faultline

#include "faultline/parallel/cores.hpp"

#include <sched.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <fstream>
#include <map>
#include <numeric>
#include <thread>

#include "faultline/core/bytes.hpp"

namespace faultline {
namespace {

namespace fs = std::filesystem;

std::optional<double> quota_in(const fs::path& group) {
  double quota = 0;
  double period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? std::optional(quota / period) : std::nullopt;
}

std::vector<int> affinity() {
  std::vector<cpu_set_t> mask(64);  // room for 65,536 cores
  const std::size_t bytes = mask.size() * sizeof(cpu_set_t);
  std::vector<int> cores;
  if (sched_getaffinity(0, bytes, mask.data()) != 0) {
    cores.resize(std::thread::hardware_concurrency());
    std::iota(cores.begin(), cores.end(), 0);
    return cores;
  }
  for (std::size_t core = 0; core < bytes * CHAR_BIT; ++core) {
    if (CPU_ISSET_S(core, bytes, mask.data())) cores.push_back(static_cast<int>(core));
  }
  return cores;
}

std::string own_claim() {
  const std::optional<CpuQuota> quota = cpu_quota();
  const char* per_task = std::getenv("SLURM_CPUS_PER_TASK");
  ByteWriter out;
  out.put_all<int>(affinity());
  out.put(quota ? quota->cores : 0.0);
  out.put_text(quota ? quota->group : "");
  out.put(per_task == nullptr ? 0L : std::strtol(per_task, nullptr, 10));
  return out.take();
}

CoreClaim claim_from(const std::string& bytes) {
  ByteReader in(bytes);
  CoreClaim claim{in.get_all<int>(), {}, {}};
  const CpuQuota quota{in.get<double>(), std::string(in.get_text())};
  if (quota.cores > 0) claim.quota = quota;
  if (const auto per_task = in.get<long>(); per_task > 0 && per_task < INT_MAX) {
    claim.cpus_per_task = static_cast<int>(per_task);
  }
  return claim;
}

}  // namespace

std::optional<CpuQuota> cpu_quota(const fs::path& root) {
  std::optional<CpuQuota> tightest;
  std::ifstream memberships(root / "proc/self/cgroup");
  for (std::string number, controllers, path; std::getline(memberships, number, ':') &&
                                              std::getline(memberships, controllers, ':') &&
                                              std::getline(memberships, path);) {
    const bool version2 = controllers.empty();
    if (!version2 && (',' + controllers + ',').find(",cpu,") == std::string::npos) continue;
    const fs::path mount = root / (version2 ? "sys/fs/cgroup" : "sys/fs/cgroup/cpu");
    // Up to the mount itself, which in a container is the container's own group.
    for (fs::path group = fs::path(path).relative_path();; group = group.parent_path()) {
      const std::optional<double> cores = quota_in(mount / group);
      if (cores && (!tightest || *cores <= tightest->cores)) tightest = {*cores, group.string()};
      if (group.empty()) break;
    }
  }
  return tightest;
}

/// In turns, each rank takes one more free core of its mask, until none can.
std::vector<int> share_cores(const std::vector<CoreClaim>& claims) {
  std::map<int, int> claimants;
  for (const CoreClaim& claim : claims) {
    for (const int core : claim.affinity) ++claimants[core];
  }
  // Each rank goes for its least contested cores first, which stand last.
  std::vector<std::vector<int>> wanted;
  for (const CoreClaim& claim : claims) {
    std::vector<int>& cores = wanted.emplace_back(claim.affinity);
    std::stable_sort(cores.begin(), cores.end(),
                     [&](int a, int b) { return claimants[a] > claimants[b]; });
  }

  std::vector<int> threads(claims.size());
  std::map<std::string, int> used_of_quota;
  for (bool any_took = true; any_took;) {
    any_took = false;
    for (std::size_t rank = 0; rank < claims.size(); ++rank) {
      const CoreClaim& claim = claims[rank];
      std::vector<int>& cores = wanted[rank];
      while (!cores.empty() && claimants[cores.back()] == 0) cores.pop_back();
      if (cores.empty() || threads[rank] >= claim.cpus_per_task.value_or(INT_MAX)) continue;
      if (claim.quota && ++used_of_quota[claim.quota->group] > claim.quota->cores) continue;
      claimants[cores.back()] = 0;
      ++threads[rank];
      any_took = true;
    }
  }
  for (int& count : threads) count = std::max(count, 1);
  return threads;
}

int default_threads(World& world) {
  const World::NodeShare share = world.share_on_node(own_claim());
  std::vector<CoreClaim> claims(share.all.size());
  std::transform(share.all.begin(), share.all.end(), claims.begin(), claim_from);
  return share_cores(claims)[share.own];
}

}  // namespace faultline

#include "faultline/parallel/cores.hpp"

#include <fmt/format.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <fstream>
#include <map>
#include <numeric>
#include <set>
#include <thread>

#include "faultline/core/bytes.hpp"
#include "faultline/core/text.hpp"
#include "faultline/parallel/launcher.hpp"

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

/// The cores that a process may run on; 0 is this process.
std::vector<int> affinity_of(pid_t process) {
  std::vector<cpu_set_t> mask(64);  // room for 65,536 cores
  const std::size_t bytes = mask.size() * sizeof(cpu_set_t);
  std::vector<int> cores;
  if (sched_getaffinity(process, bytes, mask.data()) != 0) {
    cores.resize(std::thread::hardware_concurrency());
    std::iota(cores.begin(), cores.end(), 0);
    return cores;
  }
  for (std::size_t core = 0; core < bytes * CHAR_BIT; ++core) {
    if (CPU_ISSET_S(core, bytes, mask.data())) cores.push_back(static_cast<int>(core));
  }
  return cores;
}

std::optional<int> slurm_cpus_per_task() {
  const std::optional<int> count = number_in_environment("SLURM_CPUS_PER_TASK");
  return count > 0 ? count : std::nullopt;
}

std::string own_limits() {
  const std::optional<CpuQuota> quota = cpu_quota();
  ByteWriter out;
  out.put_all<int>(affinity_of(0));
  out.put(quota ? quota->cores : 0.0);
  out.put_text(quota ? quota->group : "");
  out.put(slurm_cpus_per_task().value_or(0));
  return out.take();
}

CoreLimits limits_from(const std::string& bytes) {
  ByteReader in(bytes);
  CoreLimits rank{.affinity = in.get_all<int>()};
  const CpuQuota quota{.cores = in.get<double>(), .group = std::string(in.get_text())};
  if (quota.cores > 0) rank.quota = quota;
  if (const int per_task = in.get<int>(); per_task > 0) rank.cpus_per_task = per_task;
  return rank;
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
    // The search includes the mount itself, which in a container is the container's own group.
    for (fs::path group = fs::path(path).relative_path();; group = group.parent_path()) {
      const std::optional<double> cores = quota_in(mount / group);
      if (cores && (!tightest || *cores <= tightest->cores)) {
        tightest = CpuQuota{.cores = *cores, .group = group.string()};
      }
      if (group.empty()) break;
    }
  }
  return tightest;
}

/// The ranks take turns to pick a free core of their masks, until none can.
std::vector<int> share_cores(const std::vector<CoreLimits>& ranks) {
  std::map<int, int> demand;  // how many ranks could use each core; 0 once it is taken
  for (const CoreLimits& rank : ranks) {
    for (const int core : rank.affinity) ++demand[core];
  }
  // Each rank picks its least contested cores first, so they are sorted to the back.
  std::vector<std::vector<int>> wanted;
  for (const CoreLimits& rank : ranks) {
    std::vector<int>& cores = wanted.emplace_back(rank.affinity);
    std::stable_sort(cores.begin(), cores.end(),
                     [&](int a, int b) { return demand[a] > demand[b]; });
  }

  std::vector<int> threads(ranks.size());
  std::map<std::string, int> used_of_quota;
  for (bool any_took = true; any_took;) {
    any_took = false;
    for (std::size_t i = 0; i < ranks.size(); ++i) {
      const CoreLimits& rank = ranks[i];
      std::vector<int>& cores = wanted[i];
      while (!cores.empty() && demand[cores.back()] == 0) cores.pop_back();
      if (cores.empty() || threads[i] >= rank.cpus_per_task.value_or(INT_MAX)) continue;
      if (rank.quota && ++used_of_quota[rank.quota->group] > rank.quota->cores) continue;
      demand[cores.back()] = 0;
      ++threads[i];
      any_took = true;
    }
  }
  for (int& count : threads) count = std::max(count, 1);
  return threads;
}

int default_threads(World& world) {
  const World::NodeShare share = world.share_on_node(own_limits());
  std::vector<CoreLimits> ranks(share.all.size());
  std::transform(share.all.begin(), share.all.end(), ranks.begin(), limits_from);
  return share_cores(ranks)[share.own];
}

std::optional<std::string> binding_warning(World& world, std::optional<int> threads) {
  if (!threads) threads = slurm_cpus_per_task();
  ByteWriter out;
  out.put_all<int>(affinity_of(0));
  out.put(threads.value_or(0));
  std::set<int> bound_to;
  long meant = 0;
  for (const std::string& bytes : world.share_on_node(out.take()).all) {
    ByteReader in(bytes);
    for (const int core : in.get_all<int>()) bound_to.insert(core);
    meant += in.get<int>();
  }
  // mpiexec may use what the job was given. Slurm's daemon may use more, so it tells nothing.
  if (!threads && parent_process() == Parent::mpiexec) meant = std::ssize(affinity_of(getppid()));
  // More threads than the node has cores are not the fault of a binding.
  meant = std::min(meant, sysconf(_SC_NPROCESSORS_ONLN));

  const bool too_few = std::ssize(bound_to) < meant;
  const int first_with_too_few = -world.greatest(too_few ? -world.rank() : -world.size());
  if (first_with_too_few != world.rank()) return std::nullopt;
  return fmt::format(
      "{} bound to {} where {} could be used, so sampling is slower; give srun --cpus-per-task, "
      "give mpiexec --bind-to none, or lower --threads",
      world.size() == 1 ? "the threads are"
                        : fmt::format("the node of rank {} has its threads", world.rank()),
      counted(bound_to.size(), "core", "cores"), meant);
}

}  // namespace faultline

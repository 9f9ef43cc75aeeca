#include "faultline/parallel/cores.hpp"

#include "support/catch.hpp"
#include "support/scratch.hpp"

namespace faultline::test {
namespace {

using Threads = std::vector<int>;

TEST_CASE("the ranks of a node share out its cores", "[parallel]") {
  const CoreLimits all{.affinity = {0, 1, 2, 3, 4, 5, 6, 7}};
  CHECK(share_cores({all}) == Threads{8});
  CHECK(share_cores({all, all, all}) == Threads{3, 3, 2});
  CHECK(share_cores(std::vector(9, all)) == Threads(9, 1));

  const CoreLimits socket0{.affinity = {0, 1, 2, 3}};
  const CoreLimits socket1{.affinity = {4, 5, 6, 7}};
  CHECK(share_cores({socket0, socket1, socket0}) == Threads{2, 4, 2});
  CHECK(share_cores({all, socket0}) == Threads{4, 4});

  const CoreLimits slurm{.affinity = all.affinity, .cpus_per_task = 2};
  CHECK(share_cores({slurm, slurm}) == Threads{2, 2});

  const CoreLimits container{.affinity = all.affinity, .quota = CpuQuota{3.5, "a"}};
  const CoreLimits other{.affinity = all.affinity, .quota = CpuQuota{0.5, "b"}};
  CHECK(share_cores({container, container, other}) == Threads{2, 1, 1});
}

TEST_CASE("the tightest cgroup quota is found", "[parallel]") {
  const Scratch root;
  CHECK_FALSE(cpu_quota(root.path()));
  SECTION("version 2") {
    root.write("proc/self/cgroup", "0::/job/step\n");
    root.write("sys/fs/cgroup/job/step/cpu.max", "max 100000\n");
    CHECK_FALSE(cpu_quota(root.path()));
    root.write("sys/fs/cgroup/job/cpu.max", "250000 100000\n");
    root.write("sys/fs/cgroup/cpu.max", "800000 100000\n");
    CHECK(cpu_quota(root.path()).value().cores == 2.5);
    CHECK(cpu_quota(root.path()).value().group == "job");
  }
  SECTION("version 1, in a container") {
    root.write("proc/self/cgroup", "3:cpuset:/x\n2:cpu,cpuacct:/docker/abc\n");
    root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "400000\n");
    root.write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
    CHECK(cpu_quota(root.path()).value().cores == 4);
  }
}

}  // namespace
}  // namespace faultline::test

// Pools of spares: warm ones, cold ones, and nodes that are borrowed from other work.

#include <fmt/format.h>

#include "scenario/mechanism.hpp"

namespace faultline {
namespace {

Keys spare_keys(SpareSpec& spares) {
  constexpr types::Whole pool_size{0, limits::nodes};
  return {
      key("warm", spares.warm, pool_size,
          "Hot spares, which step in at once. By default all spares that are not cold or "
          "borrowed."),
      key("cold", spares.cold, pool_size, "Spares that must be brought up first."),
      key("cold_delay", spares.cold_delay, random_time, "Time to bring up a cold spare."),
      key("borrowed", spares.borrowed, pool_size,
          "Nodes that do other work until the job borrows them. They are paid for, and repaired by "
          "the cluster's crews, only while they are on loan."),
      key("borrow_delay", spares.borrow_delay, random_time,
          "Time to pre-empt the work of a borrowed node."),
      key("prefer", spares.prefer, types::Word<Preference>{{"longest_idle", "cleanest"}},
          "Which spare is taken first. The cleanest is the one that has had the fewest faults."),
  };
}

void declare_pools(Scenario& scenario, Tables& tables) {
  tables.add_optional({"spares"}, scenario.spares, spare_keys);
}

void check_pools(const Scenario& scenario, Checker& checker) {
  if (!scenario.spares || checker.invalid("spares") || !checker.knows_sizes()) return;
  if (scenario.is_shared()) return;  // the scheduler's check refuses the whole table
  const SpareSpec& pools = *scenario.spares;
  const std::int64_t spares = scenario.cluster.nodes - scenario.job.nodes;
  const std::int64_t sum = pools.warm.value_or(0) + pools.cold + pools.borrowed;
  if (spares < 0 || (pools.warm ? sum == spares : sum <= spares)) return;
  checker.report(
      pools.warm ? "spares.warm" : "spares",
      fmt::format("{} warm, {} cold and {} borrowed nodes make {}, but {} nodes less the job's {} "
                  "leave {} spares",
                  pools.warm.value_or(0), pools.cold, pools.borrowed, sum, scenario.cluster.nodes,
                  scenario.job.nodes, spares),
      fmt::format("set cluster.nodes = {}, which includes all pools, or change a pool",
                  scenario.job.nodes + sum));
}

}  // namespace

Mechanism spare_pools_mechanism() { return {.tables = declare_pools, .check = check_pools}; }

}  // namespace faultline

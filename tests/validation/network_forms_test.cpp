// The network inside the engine. tests/fabric has the tests of the fabric itself.

#include "faultline/engine/simulator.hpp"
#include "support/catch.hpp"
#include "support/sampled.hpp"

namespace faultline::test {
namespace {

// Four leaves with four nodes and four uplinks each. Every hop of the ring leaves its leaf.
const std::string small_clos = R"(
  cluster = { nodes = 16, gpus_per_node = 1 }
  job.nodes = 16
  checkpoint.interval = "continuous"
  network = { ports = 8, tiers = 2, routing = "spray", placement = "scattered", communication = 0.4 }
  run = { horizon = "200 h", warmup = "50 h" }
)";

TEST_CASE("a node that is cut off interrupts the job", "[closed-form]") {
  const Sampled run(small_clos + R"(failure.a = { unit = "nic", mtbf = "196 h", repair = "4 h" })",
                    10'000);
  const double all_up = std::pow(0.98, 16);
  check_within_4_se(run.mean("goodput"), all_up);
  check_within_4_se(run.mean("interruptions"), 200 * all_up * 16 / 196);
}

TEST_CASE("a link that loses bandwidth only slows the job", "[closed-form]") {
  const Sampled run(small_clos + R"(
    failure.a = { unit = "nic", fails = "degrade", bandwidth = 0.5, mtbf = "196 h", repair = "4 h" }
  )",
                    10'000);
  const double all_well = std::pow(0.98, 16);
  check_within_4_se(run.mean("goodput"), all_well + (1 - all_well) / (0.6 + 0.4 / 0.5));
  CHECK(run.mean("interruptions").value == 0);
}

TEST_CASE("the fast fabric gives the goodput of the full solver to 0.2%", "[closed-form]") {
  const std::string routing = GENERATE("ecmp", "c4p", "spray");
  const std::string topology = GENERATE("network.topology=fat_tree", "network.topology=rail");
  const Model fast = resolve(parse_scenario(R"(
    cluster = { nodes = 18, gpus_per_node = 2 }
    job.nodes = 16
    checkpoint.interval = "continuous"
    recovery.restart = "5 min"
    network = { ports = 16, oversubscription = 3, placement = "scattered", communication = 0.2 }
    failure.link = { unit = "link", mtbf = "300 h", repair = "4 h" }
    failure.switch = { unit = "switch", tier = "spine", mtbf = "200 h", repair = "8 h" }
    failure.software = { unit = "job", mtbf = "5 h" }
    run.horizon = "100 h"
  )",
                                            {{"network.routing=" + routing}, {topology}}));
  Model full = fast;
  full.cluster.solve_fabric_in_full = true;
  Simulator first(fast);
  Simulator second(full);
  Moments ratios;
  double slowdown = 0;
  for (std::uint64_t index = 0; index < 300; ++index) {
    const Outcome& solved = second.run({1, index});
    ratios.add(first.run({1, index}).goodput() / solved.goodput());
    for (const ModeOutcome& mode : solved.modes) slowdown += mode.slowdown / solved.wall_time / 300;
  }
  CHECK(slowdown > 0.01);  // or a fabric that ignored faults would pass
  const Estimate ratio = estimate_mean(ratios);
  CAPTURE(routing, topology, ratio.value, ratio.standard_error);
  CHECK(std::abs(ratio.value - 1) < 0.002 + 4 * ratio.standard_error);
  CHECK(ratio.standard_error < 0.001);
}

}  // namespace
}  // namespace faultline::test

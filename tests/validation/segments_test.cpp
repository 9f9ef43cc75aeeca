// Replica-local recovery of a job whose replicas must stay within racks.

#include <fmt/format.h>
#include <boost/math/distributions/binomial.hpp>

#include "support/catch.hpp"
#include "support/sampled.hpp"

namespace faultline::test {
namespace {

constexpr std::size_t rack_nodes = 5;
constexpr std::size_t used_nodes = 4;
constexpr std::size_t job_racks = 3;

/// Each node works with the same chance, and each rack holds as many replicas as its nodes fill.
double share_of_replicas_up(std::size_t racks, std::size_t replica_nodes, double up) {
  const boost::math::binomial working(rack_nodes, up);
  std::vector<double> chances{1};  // by the count of replicas
  for (std::size_t rack = 0; rack < racks; ++rack) {
    std::vector<double> next(chances.size() + used_nodes);
    for (std::size_t before = 0; before < chances.size(); ++before) {
      for (std::size_t nodes = 0; nodes <= rack_nodes; ++nodes) {
        next[before + std::min(nodes, used_nodes) / replica_nodes] +=
            chances[before] * pdf(working, nodes);
      }
    }
    chances = next;
  }
  const std::size_t all = job_racks * used_nodes / replica_nodes;
  double share = 0;
  for (std::size_t count = 0; count < chances.size(); ++count) {
    share += chances[count] * static_cast<double>(std::min(count, all)) / static_cast<double>(all);
  }
  return share;
}

TEST_CASE("a replica runs wherever a rack has room for it", "[policies]") {
  const auto racks = GENERATE(as<std::size_t>{}, 3, 4);
  const auto replica_nodes = GENERATE(as<std::size_t>{}, 2, 4);
  CAPTURE(racks, replica_nodes);
  const Sampled run(R"(
    cluster.nodes_per_rack = 5
    job.nodes = 12
    locality.nodes = 4
    elastic.policy = "replica_local"
    checkpoint.interval = "continuous"
    failure.node = { unit = "node", mtbf = "30 h", repair = "10 h" }
    run.horizon = "200 h")",
                    1500,
                    {{fmt::format("cluster.racks={}", racks)},
                     {fmt::format("elastic.replica_nodes={}", replica_nodes)}});
  check_within_4_se(run.mean("goodput"), share_of_replicas_up(racks, replica_nodes, 0.75));
}

}  // namespace
}  // namespace faultline::test

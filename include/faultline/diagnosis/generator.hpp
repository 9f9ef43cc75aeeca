#pragma once

#include <string_view>
#include <vector>

#include "faultline/diagnosis/diagnosis.hpp"
#include "faultline/random/stream.hpp"

namespace faultline::diagnosis {

/// A synchronous job. Ranks count through tensor, then data, then pipeline parallelism.
struct Training {
  std::uint32_t tensor = 8;
  std::uint32_t pipeline = 4;
  std::uint32_t data = 4;
  std::uint32_t ranks_per_node = 8;
  std::uint32_t micro_batches = 2;
  double jitter = 0.05;      // the standard deviation of the logarithm of each step's time
  double missing = 0.001;    // the chance that a record is lost
  double clock_offset = 5;   // each node's clock is wrong by up to so many seconds
  double overlap = 0;        // the share of the gradients that is reduced during the backward pass
  double last_stage = 0.15;  // the last stage's extra work, as it also computes the loss
  std::uint32_t nodes_per_pod = 0;  // 0 for one pod
  double between_pods = 1;          // how much longer a transfer between pods takes

  [[nodiscard]] std::uint32_t ranks() const { return tensor * pipeline * data; }
  [[nodiscard]] std::uint32_t node_of(RankId rank) const { return rank / ranks_per_node; }
};

/// About how long a healthy iteration takes, whatever the layout.
inline constexpr double iteration_seconds = 6;

/// A fault in the communication of a rank, node, sender or receiver spares traffic within a node.
struct Injection {
  Syndrome syndrome{};
  Part part = Part::rank;
  std::uint32_t target = 0;  // a rank, a node, or the source of a connection
  RankId destination = 0;    // only for a connection
  double slowdown = 0.3;
  double onset = 0;
};

/// Reads "slow_computation,rank=5,by=30%,at=20s". Throws BadValue.
Injection parse_injection(std::string_view text, const Training& training);

/// Reads "0.05" or "5%". Throws BadValue.
double parse_share(std::string_view text, double least, double most);

/// The ranks on other nodes to which `source` sends.
std::vector<RankId> network_peers(const Training& training, RankId source);

/// What truly happened: every record, on one clock. What never ends has an infinite end.
Telemetry simulate(const Training& training, const std::vector<Injection>& faults,
                   std::uint32_t iterations, TrajectoryKey key);

/// What a monitor has at time `now` of all that went on since `from`: the records that were not
/// lost, on their nodes' own clocks.
Telemetry observe(Telemetry truth, const Training& training, double from, double now,
                  TrajectoryKey key);

/// A whole run, as observed at its end, or a minute after it stalled.
Telemetry generate(const Training& training, const std::vector<Injection>& faults,
                   std::uint32_t iterations, TrajectoryKey key);

}  // namespace faultline::diagnosis

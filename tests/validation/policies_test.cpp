// Policies for spares and elastic jobs. More spares or faster repairs must not lower the goodput.

#include <fmt/format.h>

#include <map>

#include "faultline/engine/simulator.hpp"
#include "support/catch.hpp"
#include "support/dice.hpp"
#include "support/sampled.hpp"

namespace faultline::test {
namespace {

/// Compares goodputs on paired trajectories. Returns true if `after` is significantly better.
bool check_no_worse(const std::string& toml, const std::vector<Override>& before,
                    const std::vector<Override>& after, std::uint64_t trajectories) {
  const Model worse = resolve(parse_scenario(toml, before));
  const Model better = resolve(parse_scenario(toml, after));
  Simulator first(worse);
  Simulator second(better);
  Moments gains;
  for (std::uint64_t index = 0; index < trajectories; ++index) {
    gains.add(second.run({1, index}).goodput() - first.run({1, index}).goodput());
  }
  const Estimate gain = estimate_mean(gains);
  CAPTURE(gain.value, gain.standard_error);
  CHECK(gain.value >= -4 * gain.standard_error - 1e-12);
  return gain.value > 4 * gain.standard_error + 1e-12;
}

TEST_CASE("faults of a lender's idle nodes do not add to the time on loan", "[policies]") {
  const std::string toml = R"(
    job.nodes = 200
    checkpoint.interval = "continuous"
    spares.warm = 3
    failure.node = { unit = "node", mtbf = "1000 h", repair = "10 h" }
    run.horizon = "200 h"
  )";
  const int lent = GENERATE(20, 2000);
  const Sampled run(
      toml, 4000,
      {{fmt::format("cluster.nodes={}", 203 + lent)}, {fmt::format("spares.borrowed={}", lent)}});
  // The job's own nodes fail at 200 to 203 times the rate, by how many of its spares are left.
  std::vector<double> shares{1};
  double on_loan = 0;
  double sum = 1;
  for (int out = 1; out < 20; ++out) {
    shares.push_back(shares.back() * 0.01 * (200 + std::max(0, 4 - out)) / out);
    on_loan += std::max(0, out - 3) * shares.back();
    sum += shares.back();
  }
  check_within_4_se(run.mean("loan_time"), 200 * on_loan / sum);
}

TEST_CASE("the job takes whichever node is ready first", "[policies]") {
  const std::string toml = R"(
    cluster.nodes = 9
    job = { nodes = 1, work = "100 h" }
    checkpoint.interval = "continuous"
    failure.node = { unit = "node", mtbf = "100 h", idle_factor = 0, repair = "1 h" }
    run.warmup = "0 h"
  )";
  const auto [pools, wait] = GENERATE(table<std::string, double>(
      {{R"(spares = { cold = 8, cold_delay = "5 h" })", 1},
       {R"(spares = { borrowed = 8, borrow_delay = "5 h" })", 1},
       {R"(spares = { cold = 4, cold_delay = "24 min", borrowed = 4, borrow_delay = "6 min" })",
        0.1}}));
  check_within_4_se(Sampled(toml + pools, 5000).time("wait"), wait);
}

TEST_CASE("cold spares do not displace the warm ones that return", "[policies]") {
  check_no_worse(R"(
    cluster.nodes = 514
    job = { nodes = 512, work = "30 d" }
    checkpoint.interval = "continuous"
    spares = { warm = 2, cold = 0, cold_delay = "12 h" }
    failure.n = { unit = "node", mtbf = "150 d", repair = { dist = "exponential", mean = "4 h" } })",
                 {}, {{"cluster.nodes=518"}, {"spares.cold=4"}}, 300);
}

TEST_CASE("each replica stays in its pod", "[policies]") {
  const Sampled run(R"(
    cluster = { nodes = 272, nodes_per_rack = 4, racks_per_pod = 16 }
    job.nodes = 256
    checkpoint.interval = "continuous"
    elastic = { policy = "replica_local", replica_nodes = 64 }
    failure.site = { unit = "pod", mtbf = "90 d", repair = "12 h" }
    failure.node = { unit = "node", mtbf = "40 d", repair = "1 d" }
    run.horizon = "90 d")",
                    1000);
  // The outage of a pod stops its replica. That of the spares' pod stops one if a spare is in use.
  const double pod_down = 0.5 / 90.5;
  check_within_4_se(run.mean("goodput"), 1 - pod_down * (1 + 0.25 * -std::expm1(-256.0 / 41)));
}

const std::string shrinking = R"(
  cluster = { nodes = 66, nodes_per_rack = 9 }
  job = { nodes = 64, work = "480 h" }
  checkpoint = { interval = "4 h", cost = "2 min" }
  recovery = { detect = "10 min", diagnose = "30 min", restart = "15 min" }
  elastic = { policy = "shrink", replica_nodes = 8 }
  failure.n = { unit = "node", mtbf = "256 h", repair = "4 h" }
  run.horizon = "3000 h"
)";

TEST_CASE("a job that checkpoints too seldom gains nothing by growing often", "[policies]") {
  check_no_worse(shrinking, {}, {{"failure.n.repair=1h"}}, 1000);
}

TEST_CASE("crews that cannot keep up do not spread themselves over a spare rack", "[policies]") {
  const std::string toml = shrinking + "locality.nodes = 8\nrepair.crews = 2";
  check_no_worse(toml, {{"cluster.nodes=90"}, {"failure.n.repair=14h"}},
                 {{"cluster.nodes=99"}, {"failure.n.repair=14h"}}, 400);
}

TEST_CASE("the nodes that a shrunken job has left over do not stop it", "[policies]") {
  // The fourth replica lacks a node all the time, so three run.
  const Sampled run(R"(
    cluster.nodes = 64
    job.nodes = 64
    elastic = { policy = "shrink", replica_nodes = 16 }
    today = { in_repair = 1, repair = "1 y" }
    failure.n = { unit = "node", mtbf = "256 h" }
    run.horizon = "10 h")",
                    20'000);
  check_within_4_se(run.mean("interruptions"), 48 * 10 / 256.0);
}

/// Independent, exponential faults of single nodes, with a random mix of the other mechanisms.
class RandomFleet : Dice {
 public:
  explicit RandomFleet(std::uint64_t seed) : Dice({seed, 0}, Purpose("random fleet")) {
    const int each = whole(1, 8);
    job_ = each * whole(2, 8);
    const double mtbf = job_ * between(5, 60);
    repair_ = between(0.02, 1.5) * mtbf / job_ * (chance(0.3) ? 3 : 1);
    toml = fmt::format(R"(
      job.nodes = {}
      run.horizon = "600 h"
      checkpoint = {{ interval = {}, cost = "{:.3f} h" }}
      recovery = {{ detect = {}, restart = {} }}
      failure.n = {{ unit = "node", mtbf = "{:.4g} h", idle_factor = {} }}
      spares = {{ cold_delay = {}, borrow_delay = {} }}
    )",
                       job_,
                       chance(0.25) ? "'continuous'" : fmt::format("'{:.3f} h'", between(0.3, 5)),
                       between(0.01, 0.1), distribution(between(0.05, 0.5), 7),
                       distribution(between(0.05, 0.8), 7), mtbf, whole(0, 1),
                       distribution(between(0.1, 6), 7), distribution(between(0.1, 3), 7));
    exponential_ = chance(0.5);
    if (chance(0.3)) toml += fmt::format("repair.crews = {}\n", whole(2, 6));
    if (chance(0.2)) toml += "ladder.in_job = { time = '0.1 h', success = 0.7 }\n";
    if (chance(0.6)) {
      toml += fmt::format("elastic = {{ policy = '{}', replica_nodes = {}, min_replicas = {} }}\n",
                          chance(0.6) ? "shrink" : "replica_local", each, whole(1, 2));
    }
    for (int& pool : pools_) pool = chance(0.5) ? whole(1, 3) : 0;
  }

  /// The settings for `more` warm, cold and borrowed spares, and repairs `factor` times as long.
  [[nodiscard]] std::vector<Override> with(std::array<int, 3> more, double factor = 1) const {
    for (std::size_t pool = 0; pool < more.size(); ++pool) more[pool] += pools_[pool];
    const std::string mean = fmt::format("'{} h'", repair_ * factor);
    return {
        {fmt::format("cluster.nodes={}", job_ + more[0] + more[1] + more[2])},
        {fmt::format("spares.cold={}", more[1])},
        {fmt::format("spares.borrowed={}", more[2])},
        {"failure.n.repair=" + (exponential_ ? "{dist='exponential', mean=" + mean + "}" : mean)}};
  }

  std::string toml;

 private:
  int job_;
  double repair_;
  bool exponential_;
  std::array<int, 3> pools_{};
};

TEST_CASE("more spares, a larger lender or a faster repair never lower the goodput", "[policies]") {
  std::map<std::string, int> helped;
  for (std::uint64_t seed = 0; seed < 150; ++seed) {
    const RandomFleet fleet(seed);
    std::string settings;
    for (const Override& setting : fleet.with({})) settings += setting.assignment + " ";
    const std::map<std::string, std::vector<Override>> changes{{"warm", fleet.with({1, 0, 0})},
                                                               {"cold", fleet.with({0, 2, 0})},
                                                               {"borrowed", fleet.with({0, 0, 5})},
                                                               {"repair", fleet.with({}, 0.5)}};
    for (const auto& change : changes) {
      CAPTURE(seed, fleet.toml, settings, change.first);
      helped[change.first] +=
          check_no_worse(fleet.toml, fleet.with({}), change.second, 300) ? 1 : 0;
    }
  }
  // An engine that ignored a change would never lower the goodput either.
  for (const auto& change : helped) {
    CAPTURE(change.first);
    CHECK(change.second > 15);
  }
}

}  // namespace
}  // namespace faultline::test

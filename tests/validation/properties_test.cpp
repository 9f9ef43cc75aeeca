#include <numeric>

#include "engine/fleet/basic_fleet.hpp"
#include "engine/fleet/counted_fleet.hpp"
#include "faultline/engine/simulator.hpp"
#include "support/catch.hpp"
#include "support/random_scenario.hpp"
#include "support/sampled.hpp"

namespace faultline::test {
namespace {

bool ledger_adds_up(const Model& model, const Outcome& outcome) {
  const auto& hours = outcome.ledger.hours;
  const double tolerance = 1e-11 * outcome.wall_time;
  double by_mode = 0;
  double slowdown = 0;
  std::uint64_t interruptions = 0;
  for (const ModeOutcome& mode : outcome.modes) {
    if (mode.interruptions > mode.failures && !model.needs_general_loop) return false;
    by_mode += mode.cost;
    slowdown += mode.slowdown;
    interruptions += mode.interruptions;
  }
  const double wasted = outcome.wall_time - outcome.ledger[Account::productive] -
                        outcome.ledger[Account::slowdown] - outcome.ledger[Account::checkpoint] -
                        (model.past.elapsed - model.past.work);
  // Only a wait at the very start can be attributed to no mode.
  const double unattributed =
      model.cluster.warmup > 0 || model.cluster.steady_start || model.past.nodes_in_repair > 0
          ? outcome.ledger[Account::wait]
          : 0;
  return std::abs(std::accumulate(hours.begin(), hours.end(), 0.0) - outcome.wall_time) <
             tolerance &&
         *std::min_element(hours.begin(), hours.end()) >= 0 &&
         interruptions == outcome.interruptions && by_mode < wasted + tolerance &&
         slowdown < outcome.ledger[Account::slowdown] + tolerance &&
         by_mode > wasted - unattributed - tolerance &&
         (outcome.completed || outcome.wall_time == model.horizon + model.past.elapsed);
}

TEST_CASE("the ledger adds up in every trajectory", "[properties]") {
  for (std::uint64_t seed = 0; seed < 800; ++seed) {
    const Model model = resolve(parse_scenario(any_random_scenario(seed)));
    Simulator simulator(model);
    std::uint64_t index = 0;
    while (index < 300 && ledger_adds_up(model, simulator.run({seed, index}))) ++index;
    CAPTURE(seed);
    REQUIRE(index == 300);
  }
}

TEST_CASE("a trajectory does not depend on those sampled before it", "[properties]") {
  for (std::uint64_t seed = 0; seed < 400; ++seed) {
    const Model model = resolve(parse_scenario(any_random_scenario(seed)));
    Simulator used(model);
    for (std::uint64_t index = 0; index < 20; ++index) used.run({seed, index});
    Simulator fresh(model);
    CAPTURE(seed);
    REQUIRE(used.run({seed, 7}).ledger.hours == fresh.run({seed, 7}).ledger.hours);
  }
}

TEST_CASE("the loop with every mechanism gives the same histories where none is in use",
          "[properties]") {
  int compared = 0;
  int alike = 0;
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    const Model plain = resolve(parse_scenario(random_scenario(seed)));
    if (CountedFleet::suits(plain)) continue;
    Model managed = plain;
    managed.needs_general_loop = true;
    Simulator first(plain);
    Simulator second(managed);
    for (std::uint64_t index = 0; index < 20; ++index, ++compared) {
      const Outcome& expected = first.run({seed, index});
      const Outcome& outcome = second.run({seed, index});
      alike += outcome.interruptions == expected.interruptions &&
                       outcome.goodput() == Approx(expected.goodput()).margin(1e-9)
                   ? 1
                   : 0;
    }
  }
  // The loops differ in the order of spares that return from different repairs at one instant.
  CHECK(alike > 0.97 * compared);
  CHECK(compared > 2000);
}

TEST_CASE("a fleet with plain repairs gives the bits of the fleet with every mechanism",
          "[properties]") {
  int compared = 0;
  for (std::uint64_t seed = 0; seed < 1500; ++seed) {
    const Scenario scenario = parse_scenario(random_managed_scenario(seed));
    // Resolving takes most of the time, so those that cannot suit are left out before it.
    if (scenario.spares || scenario.retirement || scenario.shortages || scenario.elastic) continue;
    const Model basic = resolve(scenario);
    if (!basic.needs_general_loop || !BasicFleet::suits(basic)) continue;
    Model full = basic;
    full.cluster.retirement = RetirementPlan{.score = never, .replace = {}};  // retires no node
    REQUIRE(!BasicFleet::suits(full));
    Simulator first(basic);
    Simulator second(full);
    for (std::uint64_t index = 0; index < 20; ++index) {
      const Outcome& outcome = first.run({seed, index});
      const Outcome& expected = second.run({seed, index});
      CAPTURE(seed, index);
      REQUIRE(outcome.ledger.hours == expected.ledger.hours);
      REQUIRE(outcome.peak_nodes_out == expected.peak_nodes_out);
      REQUIRE(outcome.totals.counts == expected.totals.counts);
      REQUIRE(outcome.totals.mean_stranded == expected.totals.mean_stranded);
    }
    ++compared;
  }
  CHECK(compared > 30);
}

TEST_CASE("a large cluster with few faults is undone between trajectories", "[properties]") {
  for (const char* more : {"locality.nodes = 8", R"(spares.prefer = "cleanest")",
                           R"(spares = { borrowed = 990, borrow_delay = "1 h" })"}) {
    const Model model = resolve(parse_scenario(std::string(more) + R"(
      cluster = { nodes = 9000, nodes_per_rack = 9 }
      job.nodes = 7840
      checkpoint.interval = "continuous"
      recovery.restart = "1 min"
      run.horizon = "20 h"
      failure.node = { unit = "node", mtbf = "1 y", repair = { dist = "exponential", mean = "5 h" } }
      failure.rack = { unit = "rack", mtbf = "2 y", repair = "3 h" }
      failure.slow = { unit = "node", effect = "slow", slowdown = 2, mtbf = "9 y", repair = "1 h" }
    )"));
    Simulator used(model);
    for (std::uint64_t index = 0; index < 300; ++index) {
      Simulator fresh(model);
      const Outcome& outcome = used.run({1, index});
      const Outcome& expected = fresh.run({1, index});
      CAPTURE(more, index);
      REQUIRE(outcome.ledger.hours == expected.ledger.hours);
      REQUIRE(outcome.totals.counts == expected.totals.counts);
    }
  }
}

// The first interruption comes at an exponential time of mean 1 h, and the rest is one outage.
const std::string one_exponential = R"(
  cluster.nodes = 1
  job = { nodes = 1, min_goodput = 0.01 }
  checkpoint.interval = "continuous"
  recovery.restart = "200 h"
  failure.node = { unit = "node", mtbf = "1 h", idle_factor = 0 }
  run = { horizon = "100 h", warmup = "0 h" }
)";

TEST_CASE("95% intervals cover the truth about 95% of the time", "[properties]") {
  constexpr int runs = 1500;
  const auto covers = [](const Estimate& estimate, double truth) {
    return estimate.low <= truth && truth <= estimate.high ? 1.0 / runs : 0.0;
  };
  double mean = 0;
  double probability = 0;
  std::array<double, summary_quantiles.size()> quantiles{};
  for (int seed = 0; seed < runs; ++seed) {
    const Sampled run(one_exponential, 800, {{"run.seed=" + std::to_string(seed)}});
    mean += covers(run.time("productive"), 1);
    probability += covers(run.mean("service_reliability"), std::exp(-1));
    for (std::size_t i = 0; i < quantiles.size(); ++i) {
      quantiles[i] += covers(run.summary.at("time", "productive").spread->quantiles[i],
                             -std::log1p(-summary_quantiles[i].level));
    }
  }
  check_probability(mean, 0.95, runs);
  check_probability(probability, 0.95, runs);
  const double margin = 4 * std::sqrt(0.95 * 0.05 / runs);
  for (const double coverage : quantiles) {
    CHECK(coverage > 0.95 - margin);
    CHECK(coverage < 0.99);  // ranks are whole, so they cover a little more than asked
  }
}

TEST_CASE("neighbouring trajectories and seeds are uncorrelated", "[properties]") {
  constexpr std::uint64_t pairs = 100'000;
  // In each, one source of randomness makes the time at work or in the outage a unit exponential.
  const std::string random = R"({ dist = "exponential", mean = "1 h" })";
  const Override ageing{R"(failure.node.lifetime={ dist = "weibull", shape = 1, scale = "1 h" })"};
  const auto source = GENERATE_COPY(table<Override, Account>({
      {{"failure.node.mtbf=1h"}, Account::productive},
      {ageing, Account::productive},
      {{"recovery.detect=" + random}, Account::detect},
      {{"failure.node.repair=" + random}, Account::wait},
  }));
  const Model model = resolve(parse_scenario(one_exponential, {std::get<0>(source)}));
  Simulator simulator(model);
  const auto standardised = [&](TrajectoryKey key) {
    return simulator.run(key).ledger[std::get<1>(source)] - 1;
  };
  std::array<Moments, 4> products;
  for (std::uint64_t i = 1; i <= pairs; ++i) {
    products[0].add(standardised({1, i}) * standardised({1, i + 1}));
    products[1].add(standardised({1, i}) * standardised({2, i}));
    products[2].add(standardised({i, 0}) * standardised({i + 1, 0}));
    products[3].add(standardised({i, i + 1}) * standardised({i + 1, i}));
  }
  for (const Moments& product : products) check_within_4_se(estimate_mean(product), 0);
}

TEST_CASE("a change of policy does not change the faults", "[properties]") {
  const std::string toml = R"(
    cluster.nodes = 20
    job.nodes = 16
    recovery.restart = { dist = "exponential", mean = "1 h" }
    failure.gpu = { unit = "gpu", lifetime = { dist = "weibull", shape = 0.7, scale = "400 h" } }
    failure.node = { unit = "node", mtbf = "100 h" }
    run.horizon = "100 h"
  )";
  const Sampled slow(toml, 50);
  const Sampled fast(toml, 50, {{"recovery.restart=1min"}, {"checkpoint.interval=1h"}});
  CHECK(slow.mean("goodput").value < fast.mean("goodput").value);
  for (const char* mode : {"gpu", "node"}) {
    CHECK(slow.summary.at("failures", mode).mean.value > 0);
    CHECK(slow.summary.at("failures", mode).mean.value ==
          fast.summary.at("failures", mode).mean.value);
  }
}

}  // namespace
}  // namespace faultline::test

// Closed forms and Markov chains for faults that cluster, for repair and for spares.

#include <fmt/format.h>

#include <boost/math/distributions/binomial.hpp>
#include <boost/math/distributions/poisson.hpp>

#include "engine/fleet/fleet.hpp"
#include "support/catch.hpp"
#include "support/sampled.hpp"

namespace faultline::test {
namespace {

// Outages take no time and lose nothing, so only the fleet matters.
const std::string fleet_of_ten = R"(
  cluster = { nodes = 10, gpus_per_node = 2, nodes_per_rack = 5 }
  job.nodes = 10
  checkpoint.interval = "continuous"
  run.horizon = "100 h"
  failure.a = { unit = "node", mtbf = "100 h" }
)";

// The same constant hazard, written so that the engine samples it by thinning, as one that ages.
const Override as_if_ageing{
    R"(failure.a.lifetime={ dist = "weibull", shape = 1, scale = "100 h" })"};

Override either_path() { return GENERATE(Override{"title=memoryless"}, as_if_ageing); }

Estimate failures_of(const Sampled& run) { return run.summary.at("failures", "a").mean; }

TEST_CASE("lemons fail at their factor, including nodes that become lemons later",
          "[closed-form]") {
  const Sampled run(fleet_of_ten + R"(lemons = { fraction = 0.25, factor = 5, onset = "200 h" })",
                    20'000, {either_path()});
  const double healthy_hours = 0.75 * 200 * (1 - std::exp(-0.5));
  check_within_4_se(run.mean("lemon_failures"), 10 * 0.05 * (100 - healthy_hours));
  check_within_4_se(failures_of(run), 10 * (0.01 * healthy_hours + 0.05 * (100 - healthy_hours)));
}

TEST_CASE("a lemon fails until a repair cures it, and burn-in catches some that do not",
          "[closed-form]") {
  const Sampled run(fleet_of_ten + R"(
    lemons = { fraction = 0.3, factor = 200, cure = 0.8 }
    repair.automatic = { time = "0 h", miss = 0.6 }
    repair.manual = { time = "0 h", chance = 0.5, miss = 0.2 }
    repair.burn_in = { time = "0 h", miss = 0.25 }
  )",
                    10'000, {{"failure.a.repair=staged"}});
  const double rounds = 1 / (1 - 0.4 * 0.75);
  const double uncured = 0.4 * 0.25 * rounds;
  const double lemon_failures = 3 / ((1 - uncured) * 0.8);
  const double all = lemon_failures + 10 - lemon_failures / 200;
  check_within_4_se(run.mean("lemon_failures"), lemon_failures);
  check_within_4_se(run.mean("burn_ins"), all * rounds);
  check_within_4_se(run.mean("manual_repairs"), all * rounds / 2);
  check_within_4_se(run.mean("uncured_repairs"), all * uncured);
}

TEST_CASE("a parts shortage holds repairs until it ends", "[closed-form]") {
  // The node is a Markov chain: up, up during a shortage, or held. Its repair takes no time.
  const double fails = 0.1;
  const double caught = 0.4 * fails;
  const double ends = 1 / 15.0;
  const double short_of_parts = 15.0 / (15 + 30);
  const double down = short_of_parts * caught / (caught + ends);
  const Sampled run(R"(
    cluster.nodes = 1
    job.nodes = 1
    checkpoint.interval = "continuous"
    run = { horizon = "200 h", warmup = "150 h" }
    failure.a = { unit = "node", mtbf = "10 h", repair = "0 h" }
    repair.manual.time = "0 h"
    shortages = { share = 0.4, every = "30 h", lasts = "15 h" }
  )",
                    20'000,
                    {GENERATE(Override{"title=plain"}, Override{"failure.a.repair=staged"})});
  check_within_4_se(run.mean("goodput"), 1 - down);
  check_within_4_se(run.mean("held_repairs"), 200 * down * ends);
}

TEST_CASE("a shortage is under way at the start for its share of the time, and shortens no repair",
          "[closed-form]") {
  // The one fault is at once, and its repair of 5 h outlasts some shortages.
  const Sampled run(R"(
    cluster.nodes = 1
    job = { nodes = 1, work = "1 h" }
    checkpoint.interval = "continuous"
    run = { horizon = "1000 h", warmup = "0 h" }
    shortages = { share = 1, every = "30 h", lasts = "10 h" }
    [failure.a]
    unit = "node"
    lifetime = { dist = "lognormal", median = "1 y", sigma = 0.001 }
    age = "2 y"
    repair = "5 h"
  )",
                    20'000);
  check_within_4_se(run.time("wait"), 5 + 0.25 * std::exp(-0.5) * 10);
}

TEST_CASE("an uncured unit relapses", "[closed-form]") {
  const Sampled run(
      fleet_of_ten + R"(repair = { relapse = "1 ms", automatic = { time = "0 h", miss = 0.3 } })",
      10'000, {{"failure.a.repair=staged"}});
  check_within_4_se(failures_of(run), 10 / 0.7);
}

TEST_CASE("bad weeks are a Markov-modulated Poisson process", "[closed-form]") {
  const Sampled run(fleet_of_ten + R"(bad_weeks = { factor = 6, every = "40 h", lasts = "10 h" })",
                    40'000, {either_path()});
  check_within_4_se(run.mean("bad_week_time"), 20);
  check_within_4_se(failures_of(run), 0.1 * (80 + 6 * 20));
  // Kolmogorov's equations for being calm or bad with no fault yet, in small steps.
  const Curve curve = run.curve("reliability");
  const std::size_t point = curve.times.size() / 4;
  double calm = 0.8;
  double bad = 0.2;
  const double step = curve.times[point] / 1e5;
  for (int i = 0; i < 100'000; ++i) {
    const double turning = step * (calm / 40 - bad / 10);
    calm -= turning + step * 0.1 * calm;
    bad += turning - step * 0.6 * bad;
  }
  check_probability(curve.probabilities[point].value, calm + bad, 40'000);
}

TEST_CASE("a burst takes a random number of nodes, and interrupts once", "[closed-form]") {
  const auto row = GENERATE(
      table<const char*, double>({{"[1, 2, 9]", (1 + 2 + 5) / 3.0}, {"{ mean = 2 }", 2 - 0.0625}}));
  const Sampled run(
      fleet_of_ten, 20'000,
      {{"failure.a.unit=rack"}, {std::string("failure.a.burst=") + std::get<0>(row)}});
  check_within_4_se(failures_of(run), 2 * std::get<1>(row));
  check_within_4_se(run.mean("interruptions"), 2);
}

TEST_CASE("a fault spreads to each neighbour in its rack", "[closed-form]") {
  const Sampled run(fleet_of_ten, 20'000, {{"failure.a.spread=0.3"}, {"cluster.nodes_per_rack=6"}});
  check_within_4_se(failures_of(run), 6 * (1 + 0.3 * 5) + 4 * (1 + 0.3 * 3));
  check_within_4_se(run.mean("interruptions"), 10);
}

TEST_CASE("stages with few crews are a closed Jackson network", "[closed-form]") {
  const Sampled run(fleet_of_ten + R"(
    repair.automatic = { time = { dist = "exponential", mean = "5 h" }, crews = 1 }
    repair.manual = { time = { dist = "exponential", mean = "30 h" }, crews = 2, chance = 0.4 }
    repair.burn_in.time = "4 h"
  )",
                    10'000, {{"failure.a.repair=staged"}, {"job.nodes=8"}, {"run.warmup=500h"}});
  const auto weight = [](int units, double load, int crews) {
    double product = 1;
    for (int k = 1; k <= units; ++k) product *= load / std::min(k, crews);
    return product;
  };
  std::array<double, 2> weights{};
  for (int first = 0; first <= 10; ++first) {
    for (int second = 0; first + second <= 10; ++second) {
      for (int third = 0; first + second + third <= 10; ++third) {
        const int up = 10 - first - second - third;
        weights[up >= 8 ? 1 : 0] += weight(first, 5, 1) * weight(second, 12, 2) *
                                    weight(third, 4, 10) * weight(up, 100, 10);
      }
    }
  }
  check_within_4_se(run.mean("goodput"), weights[1] / (weights[0] + weights[1]));
}

TEST_CASE("retirement without replacement depletes a fleet", "[closed-form]") {
  const std::string rule = GENERATE("retirement.faults=2", "retirement.score=2");
  const Sampled run(fleet_of_ten, 20'000,
                    {{rule}, {"failure.a.repair=0h"}, {"job.nodes=7"}, {"job.work=100h"}});
  const double retired = 1 - cdf(boost::math::poisson(1), 1);
  check_probability(run.mean("depleted").value, 1 - cdf(boost::math::binomial(10, retired), 3),
                    20'000);
  CHECK(static_cast<double>(run.summary.censored) == near(20'000 * run.mean("depleted").value));
}

TEST_CASE("retirement counts only recent faults", "[closed-form]") {
  // Any second fault within the time retires the node: a point is not quite forgiven by then.
  const std::string rule =
      GENERATE(R"(faults = 2, window = "50 h")", R"(score = 1.0000001, forgive = "50 h")");
  const Sampled run(fleet_of_ten + fmt::format(R"(retirement = {{ {}, replace = "0 h" }})", rule),
                    400, {{"failure.a.repair=0h"}, {"run.horizon=1e5h"}});
  const double faults_in_a_life = 1 + 1 / (1 - std::exp(-0.5));
  Estimate retired = run.mean("retired_nodes");
  retired.standard_error += 10.0 / 4;  // each node's last life is unfinished
  check_within_4_se(retired, 10 * 1000 / faults_in_a_life);
}

TEST_CASE("cold and borrowed spares take time, and loans are paid for", "[closed-form]") {
  SECTION("delays") {
    const std::string pool = GENERATE(R"(spares = { cold = 8, cold_delay = "2 h" })",
                                      R"(spares = { borrowed = 8, borrow_delay = "2 h" })");
    const Sampled run(fleet_of_ten + pool, 20'000,
                      {{"failure.a.repair=200h"},
                       {"run.warmup=0h"},
                       {"failure.a.idle_factor=0"},
                       {"job.nodes=2"},
                       {"job.work=50h"},
                       {"run.horizon=1y"}});
    check_within_4_se(run.time("wait"), 2);
  }
  SECTION("one warm standby, which takes a while to replace") {
    const Sampled run(
        fleet_of_ten +
            R"(spares = { warm = 1, cold = 27, cold_delay = { dist = "exponential", mean = "12.5 h" } })",
        1000,
        {{"failure.a.repair=100h"},
         {"failure.a.idle_factor=0"},
         {"cluster.nodes=30"},
         {"job.nodes=2"},
         {"job.work=1e4h"},
         {"run.horizon=1e5h"}});
    // The next standby is still cold with 1/5 at the next fault, and with half that after a wait.
    const double cold = 0.2 / (1 + 0.2 - 0.1);
    Estimate starts = run.mean("cold_starts");
    starts.standard_error += 0.1;  // the first fault finds it warm
    check_within_4_se(starts, 200 * cold);
  }
  SECTION("paid goodput") {
    const Sampled run(fleet_of_ten + "spares.borrowed = 3", 10, {{"job.nodes=4"}});
    CHECK(run.mean("paid_goodput").value == near(4.0 / 7));
  }
}

TEST_CASE("with locality, a spare helps only in its own rack", "[closed-form]") {
  const int spare_racks = GENERATE(0, 3);
  const Sampled run(R"(
    cluster = { gpus_per_node = 4, nodes_per_rack = 18 }
    job.nodes = 5376
    locality.nodes = 16
    checkpoint.interval = "continuous"
    failure.tray = { unit = "node", mtbf = "977 h", repair = { dist = "exponential", mean = "23 h" } }
    run = { horizon = "100 h", warmup = "200 h" }
  )",
                    1500, {{fmt::format("cluster.nodes={}", 18 * (336 + spare_racks))}});
  const boost::math::binomial down(18, 0.023);
  const double is_short = 1 - cdf(down, 2);
  check_within_4_se(run.mean("goodput"),
                    cdf(boost::math::binomial(336 + spare_racks, is_short), spare_racks));
  double stranded = 0;
  for (int k = 3; k <= 18; ++k) stranded += (18 - k) * pdf(down, k);
  check_within_4_se(run.mean("stranded_gpus"), 4 * (336 + spare_racks) * stranded);
}

TEST_CASE("the cleanest spare goes first", "[closed-form]") {
  // Node 1 has failed and node 2 has only been serviced, later, when node 0 is drained.
  const auto next_node_is_1 = [](const std::string& prefer) {
    const Model model = resolve(parse_scenario(R"(
      cluster.nodes = 3
      job = { nodes = 1, work = "1 h" }
      failure.fault = { unit = "node", afr = 0, repair = "1 h" }
      failure.service = { unit = "node", every = "1 y", repair = "1 h" }
    )",
                                               {{"spares.prefer=" + prefer}}));
    EventLog log;
    Fleet fleet(model, log);
    fleet.restart({});
    fleet.start_job();
    double now = 0;
    for (const Fault& fault :
         {fault_of_node(model, 0, 1), fault_of_node(model, 1, 2), fault_of_node(model, 1, 0)}) {
      fleet.take_out(model.cluster.modes[fault.mode], fault, now);
      fleet.send_to_repair(fault, now);
      fleet.top_up(now);
      fleet.finish_repair(++now);
    }
    return fleet.touches_job(model.cluster.modes[0], fault_of_node(model, 0, 1));
  };
  CHECK(next_node_is_1("longest_idle"));
  CHECK_FALSE(next_node_is_1("cleanest"));
}

TEST_CASE("a forecast from today starts with the stated progress and repairs", "[closed-form]") {
  const Sampled run(
      fleet_of_ten + R"(
    recovery.restart = "2 h"
    today = { work_done = "30 h", elapsed = "45 h", in_repair = 3, repair = { dist = "exponential", mean = "6 h" } }
  )",
      40'000, {{"failure.a.idle_factor=0"}, {"job.nodes=8"}, {"job.work=80h"}, {"run.horizon=1y"}});
  check_within_4_se(run.time("wait"), 6.0 / 3);
  check_within_4_se(run.mean("completion_time"), 45 + 2 + 50 + 2 * 8 * 0.5);
  CHECK(run.time("productive").value == near(80));
}

TEST_CASE("a replay has the rate of its log, and its times in repair", "[closed-form]") {
  const std::string replay = R"(
    cluster.nodes = 6
    job.nodes = 6
    checkpoint.interval = "continuous"
    replay = { nodes = 6, span = "50 h" }
    failure.a = { unit = "node", log = [[3, 0, 1], [3, 4, 2], [27, 0, 4]] }
    run = { horizon = "30 h", warmup = "10 h" }
  )";
  const Sampled larger(replay, 20'000,
                       {{"cluster.nodes=20"}, {"job.nodes=20"}, {"run.horizon=100h"}});
  check_within_4_se(failures_of(larger), 3 * 2 * 20 / 6.0);
  const Sampled whole(replay, 20'000);
  check_within_4_se(whole.mean("goodput"), 1 - (2 + 4) / 50.0);
  check_within_4_se(whole.mean("interruptions"), 2 * 30 / 50.0);
}

}  // namespace
}  // namespace faultline::test

// The steady state in which a cluster starts, against stationary chains and closed forms.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <boost/math/distributions/binomial.hpp>
#include <map>
#include <numeric>

#include "faultline/engine/simulator.hpp"
#include "faultline/measures/warnings.hpp"
#include "support/catch.hpp"
#include "support/random_scenario.hpp"
#include "support/sampled.hpp"

namespace faultline::test {
namespace {

// The horizon is so near that the peak of nodes out is their number at time 0.
const std::string first_instant = R"(
  cluster = { nodes = 20, gpus_per_node = 2, nodes_per_rack = 5 }
  job.nodes = 16
  checkpoint.interval = "continuous"
  run.horizon = "1 ms"
  failure.a = { unit = "node", mtbf = "100 h", repair = { dist = "exponential", mean = "10 h" } }
)";

constexpr int start_samples = 20'000;

using Shares = std::vector<double>;  // of each number of nodes out

void check_nodes_out(const Sampled& run, const Shares& shares) {
  double mean = 0;
  for (std::size_t out = 0; out < shares.size(); ++out)
    mean += static_cast<double>(out) * shares[out];
  check_within_4_se(run.mean("peak_nodes_out"), mean);
  const auto spares = static_cast<std::ptrdiff_t>(run.model.cluster.nodes - run.model.job.nodes);
  check_probability(run.mean("waited").value,
                    std::accumulate(shares.begin() + spares + 1, shares.end(), 0.0),
                    static_cast<double>(run.tally.trajectories));
}

Shares binomial_shares(int nodes, double load) {
  const boost::math::binomial down(nodes, load / (1 + load));
  Shares shares;
  for (int out = 0; out <= nodes; ++out) shares.push_back(pdf(down, out));
  return shares;
}

Shares crew_queue_shares(int nodes, double load, int crews) {
  Shares shares{1};
  for (int out = 1; out <= nodes; ++out) {
    shares.push_back(shares.back() * (nodes - out + 1) * load / std::min(out, crews));
  }
  const double sum = std::accumulate(shares.begin(), shares.end(), 0.0);
  for (double& share : shares) share /= sum;
  return shares;
}

/// A Markov chain, solved by iterating its uniformised steps.
class StationaryChain {
 public:
  using State = std::array<int, 3>;  // nodes out, and two numbers of the test's own

  void add(State from, State to, double rate) {
    if (rate > 0) moves_.push_back({index_of(from), index_of(to), rate});
  }

  [[nodiscard]] Shares shares(std::optional<int> given_second = {}) const {
    std::vector<double> leaving(states_.size());
    for (const Move& move : moves_) leaving[move.from] += move.rate;
    const double step = 0.9 / *std::max_element(leaving.begin(), leaving.end());
    std::vector<double> chances(states_.size(), 1.0 / static_cast<double>(states_.size()));
    for (int round = 0; round < 5000; ++round) {
      const std::vector<double> before = chances;
      for (const Move& move : moves_) {
        chances[move.from] -= before[move.from] * move.rate * step;
        chances[move.to] += before[move.from] * move.rate * step;
      }
    }
    Shares shares(21);
    for (const auto& [state, index] : states_) {
      if (state[1] != given_second.value_or(state[1])) continue;
      shares.at(static_cast<std::size_t>(state[0])) += chances[index];
    }
    const double sum = std::accumulate(shares.begin(), shares.end(), 0.0);
    for (double& share : shares) share /= sum;
    return shares;
  }

 private:
  struct Move {
    std::size_t from;
    std::size_t to;
    double rate;
  };
  std::size_t index_of(State state) {
    return states_.try_emplace(state, states_.size()).first->second;
  }

  std::map<State, std::size_t> states_;
  std::vector<Move> moves_;
};

TEST_CASE("the number of nodes in repair starts and stays in its steady state", "[start]") {
  const std::string repair = GENERATE(R"("10 h")", R"({ dist = "exponential", mean = "10 h" })",
                                      R"({ dist = "lognormal", sigma = 2, mean = "10 h" })",
                                      R"({ dist = "weibull", shape = 0.5, mean = "10 h" })",
                                      R"({ dist = "gamma", shape = 0.3, mean = "10 h" })",
                                      R"({ dist = "uniform", min = "2 h", max = "18 h" })",
                                      R"({ dist = "empirical", values = ["0 h", "3 h", "27 h"] })");
  // Each of these selects another of the engine's loops.
  const std::string loop = GENERATE("", R"(failure.b = { unit = "rack", mtbf = "1e9 h" })",
                                    "spares.prefer = 'cleanest'");
  CAPTURE(repair, loop);
  const Shares shares = binomial_shares(20, 0.1);
  check_nodes_out(Sampled(first_instant + loop, start_samples, {{"failure.a.repair=" + repair}}),
                  shares);

  // With the wrong remaining times, A(t) would dip or bulge before it settled.
  const Sampled later(first_instant + loop, start_samples,
                      {{"failure.a.repair=" + repair}, {"run.horizon=20h"}});
  const std::vector<Estimate> up = later.curve("availability").probabilities;
  for (const std::size_t point : {30U, 70U, 190U}) {
    check_probability(up[point].value, std::accumulate(shares.begin(), shares.begin() + 5, 0.0),
                      start_samples);
  }
}

TEST_CASE("the queue for a crew starts in its steady state", "[start]") {
  check_nodes_out(Sampled(first_instant + "repair.crews = 2", start_samples),
                  crew_queue_shares(20, 0.1, 2));

  const Sampled nearly_saturated(
      first_instant + "repair.crews = 1", 4000,
      {{"cluster.nodes=1020"}, {"job.nodes=1000"}, {"failure.a.mtbf=11000h"}});
  check_nodes_out(nearly_saturated, crew_queue_shares(1020, 10.0 / 11000, 1));
}

TEST_CASE("spares fail at their idle factor before time 0 too", "[start]") {
  const double idle_factor = GENERATE(0.0, 3.0);
  StationaryChain chain;
  for (int out = 0; out <= 20; ++out) {
    chain.add({out}, {out + 1},
              (std::min(16, 20 - out) + idle_factor * std::max(0, 4 - out)) / 100);
    chain.add({out}, {out - 1}, std::min(out, 3) / 10.0);
  }
  check_nodes_out(Sampled(first_instant + "repair.crews = 3", start_samples,
                          {{fmt::format("failure.a.idle_factor={}", idle_factor)}}),
                  chain.shares());
}

TEST_CASE("the wait at time 0 is booked to the modes whose nodes are out", "[start]") {
  const Sampled run(
      first_instant + R"(failure.b = { unit = "node", mtbf = "100 h", repair = "30 h" })",
      start_samples);
  REQUIRE(run.time("wait").value > 0);
  check_within_4_se(run.summary.at("time_by_mode", "b").mean, 0.75 * run.time("wait").value);
}

TEST_CASE("the stages of repair start with their queues", "[start]") {
  const Sampled run(first_instant + R"(
    repair.automatic = { time = { dist = "exponential", mean = "2 h" } }
    repair.manual = { time = { dist = "exponential", mean = "8 h" }, chance = 0.5, crews = 1 })",
                    start_samples, {{"failure.a.repair=staged"}});
  StationaryChain chain;
  for (int out = 0; out <= 20; ++out) {
    for (int manual = 0; manual <= out; ++manual) {
      chain.add({out, manual}, {out + 1, manual}, (20 - out) / 100.0);
      chain.add({out, manual}, {out - 1, manual}, (out - manual) / 4.0);
      chain.add({out, manual}, {out, manual + 1}, (out - manual) / 4.0);
      chain.add({out, manual}, {out - 1, manual - 1}, std::min(manual, 1) / 8.0);
    }
  }
  check_nodes_out(run, chain.shares());
}

TEST_CASE("replacements are pending at the start, and no node is retired without one", "[start]") {
  SECTION("every third fault") {
    const std::string toml = first_instant + R"(retirement = { faults = 3, replace = "40 h" })";
    const double load = (2 * 10 + 40) / 300.0;
    check_nodes_out(Sampled(toml, start_samples), binomial_shares(20, load));
    // With clean records the first retirements would come much later.
    check_within_4_se(Sampled(toml, start_samples, {{"run.horizon=30h"}}).mean("retired_nodes"),
                      20 * 30 / (300 * (1 + load)));
  }
  SECTION("two faults in a window") {
    const std::string toml =
        first_instant + R"(retirement = { faults = 2, window = "60 h", replace = "40 h" })";
    const double share = 1 / (1 + 1 / -std::expm1(-50.0 / 100));
    check_nodes_out(Sampled(toml, start_samples, {{"failure.a.repair=10h"}}),
                    binomial_shares(20, (10 + 30 * share) / 100));
  }
  SECTION("no replacement") {
    const Sampled run(first_instant + "retirement.faults = 1", start_samples);
    check_nodes_out(run, binomial_shares(20, 0.1));
    CHECK(run.mean("retired_nodes").value < 1e-3);
  }
}

TEST_CASE("a shortage that is under way at the start already holds nodes", "[start]") {
  StationaryChain chain;
  for (int held = 0; held <= 20; ++held) {
    chain.add({held, 1}, {held + 1, 1}, 0.5 * (20 - held) / 100);
    chain.add({held, 1}, {0, 0}, 1 / 40.0);
  }
  chain.add({0, 0}, {0, 1}, 1 / 60.0);
  const std::string toml =
      first_instant + R"(shortages = { share = 0.5, every = "60 h", lasts = "40 h" })";
  const Shares shares = chain.shares();
  check_nodes_out(Sampled(toml, start_samples, {{"failure.a.repair=0h"}}), shares);
  const Sampled later(toml, start_samples, {{"failure.a.repair=0h"}, {"run.horizon=40h"}});
  check_probability(later.curve("availability").probabilities[100].value,
                    std::accumulate(shares.begin(), shares.begin() + 5, 0.0), start_samples);
}

TEST_CASE("a bad week that is under way at the start has more nodes out", "[start]") {
  StationaryChain chain;
  for (int out = 0; out <= 20; ++out) {
    for (const int bad : {0, 1}) {
      chain.add({out, bad}, {out + 1, bad}, (20 - out) * (1 + 3 * bad) / 100.0);
      chain.add({out, bad}, {out - 1, bad}, out / 10.0);
      chain.add({out, bad}, {out, 1 - bad}, bad == 1 ? 1 / 20.0 : 1 / 80.0);
    }
  }
  const std::string toml =
      first_instant + R"(bad_weeks = { factor = 4, every = "80 h", lasts = "20 h" })";
  check_nodes_out(Sampled(toml, start_samples), chain.shares());
  check_nodes_out(Sampled(toml, start_samples, {{"today.bad_week=true"}}), chain.shares(1));
  check_nodes_out(Sampled(toml, start_samples, {{"today.bad_week=false"}}), chain.shares(0));
}

TEST_CASE("crews that keep up with long bad weeks need no long past", "[start]") {
  StationaryChain chain;
  for (int out = 0; out <= 20; ++out) {
    for (const int bad : {0, 1}) {
      chain.add({out, bad}, {out + 1, bad}, (20 - out) * (1 + bad) / 100.0);
      chain.add({out, bad}, {out - 1, bad}, std::min(out, 7) / 10.0);
      chain.add({out, bad}, {out, 1 - bad}, bad == 1 ? 1 / 200.0 : 1 / 400.0);
    }
  }
  const Sampled run(
      first_instant + R"(bad_weeks = { factor = 2, every = "400 h", lasts = "200 h" })",
      start_samples, {{"repair.crews=7"}});
  check_nodes_out(run, chain.shares());
  CHECK(run.model.cluster.steady_start.value().fleet->cluster.warmup < 300);
}

TEST_CASE("what the user states holds at time 0", "[start]") {
  const std::string crews =
      GENERATE("", "repair.crews = 19\n");  // with and without a simulated past
  SECTION("lemons") {
    const std::string toml = first_instant + crews + "lemons = { fraction = 0.25, factor = 5 }";
    const double sound = 15 / 1.1;
    const double lemons = 5 / 1.5;
    check_within_4_se(Sampled(toml, start_samples).mean("peak_nodes_out"), 20 - sound - lemons);
    check_within_4_se(Sampled(toml, start_samples, {{"run.horizon=50h"}, {"lemons.cure=0"}})
                          .mean("lemon_failures"),
                      lemons * 0.05 * 50);
  }
  SECTION("ages") {
    // The hazard at that age is 1 / 100 h. A repair then leaves a new unit, which hardly fails.
    const std::vector<Override> aged{
        {R"(failure.a.lifetime={ dist = "weibull", shape = 4, scale = "400 h" })"},
        {"failure.a.age=400h"}};
    check_nodes_out(Sampled(first_instant + crews, start_samples, aged), binomial_shares(20, 0.1));
    const Sampled later(first_instant + crews, start_samples,
                        {aged[0], aged[1], {"run.horizon=20h"}});
    check_within_4_se(later.summary.at("failures", "a").mean,
                      20 / 1.1 * -std::expm1(1 - std::pow(420 / 400.0, 4)));
  }
  SECTION("nodes in repair") {
    const int stated = GENERATE(0, 3);
    const Sampled run(first_instant + crews +
                          fmt::format(R"(today = {{ in_repair = {}, repair = "1 h" }})", stated),
                      200);
    CHECK(run.mean("peak_nodes_out").value == stated);
  }
  SECTION("a new cluster") {
    CHECK(Sampled(first_instant + crews, 200, {{"run.warmup=0h"}}).mean("peak_nodes_out").value ==
          0);
  }
}

TEST_CASE("racks, bursts, logs and idle nodes start in their steady state", "[start]") {
  const auto nodes_out = [](const std::string& more, const std::vector<Override>& overrides = {}) {
    return Sampled(first_instant + more, start_samples, overrides).mean("peak_nodes_out");
  };
  // A rack is up for 10 of 11 hours, and its nodes cannot fail in the other.
  StationaryChain rack;
  for (const int down : {0, 1}) {
    rack.add({0, down}, {1, down}, down == 1 ? 0 : 0.01);
    rack.add({1, down}, {0, down}, 0.1);
    for (const int node : {0, 1})
      rack.add({node, down}, {node, 1 - down}, down == 1 ? 1 / 20.0 : 1 / 200.0);
  }
  check_within_4_se(
      nodes_out(
          R"(failure.b = { unit = "rack", mtbf = "200 h", repair = { dist = "exponential", mean = "20 h" } })"),
      20 * (1 - rack.shares(0)[0] / 1.1));

  const std::vector<Override> no_other{{"failure.a.mtbf=1e12h"}};
  check_within_4_se(
      nodes_out(R"(failure.b = { unit = "rack", mtbf = "40 h", burst = [2], repair = "10 h" })",
                no_other),
      20 / 11.0);
  check_within_4_se(nodes_out(R"(replay = { nodes = 10, span = "50 h" }
                   failure.b = { unit = "node", log = [[3, 0, 20], [40, 4, 15]] })",
                              no_other),
                    2 * 35 / 50.0);
  // Only the job's 16 nodes fail, however many stand by.
  check_within_4_se(nodes_out("", {{"cluster.nodes=2000"}, {"failure.a.idle_factor=0"}}), 1.6);
}

TEST_CASE("a cluster with no steady state starts new, and says so", "[start]") {
  const auto [setting, cause] = GENERATE(
      table<std::string, std::string>({{"repair.crews=1", "repair.crews is 1"},
                                       {"failure.a.repair=100y", "longer than a cluster lives"}}));
  const Sampled run(first_instant, 200, {{setting}});
  CHECK(run.mean("peak_nodes_out").value == 0);
  CHECK(
      contains(fmt::format("{}", fmt::join(warnings_before(run.scenario, run.model), " ")), cause));
}

TEST_CASE("the steady start is where a long warm-up ends, in random scenarios", "[start]") {
  int compared = 0;
  for (std::uint64_t seed = 0; seed < 240; ++seed) {
    Scenario scenario = parse_scenario(any_random_scenario(seed));
    scenario.today.reset();
    scenario.job.work.reset();
    scenario.job.deadline.reset();
    scenario.run.horizon = Duration{5};
    scenario.run.warmup.reset();
    // A warm-up would change these, or treats them otherwise.
    if (scenario.retirement && (scenario.replay || !scenario.retirement->replace))
      scenario.retirement.reset();
    scenario.lemons.reset();
    scenario.heat.reset();
    std::erase_if(scenario.failures, [](const FailureSpec& mode) {
      return mode.every || mode.cycles || mode.heats ||
             (mode.lifetime && mode.lifetime->dist != Family::exponential);
    });
    for (FailureSpec& mode : scenario.failures) {
      mode.idle_factor = 1;
      mode.found.reset();
    }
    const Model steady = resolve(scenario);
    if (!steady.cluster.steady_start) continue;
    scenario.run.warmup = Duration{1500};
    const auto peak_of = [](const Model& model) {
      Simulator simulator(model);
      Moments peak;
      for (std::uint64_t index = 0; index < 800; ++index)
        peak.add(simulator.run({1, index}).peak_nodes_out);
      return estimate_mean(peak);
    };
    const Estimate drawn = peak_of(steady);
    const Estimate warmed = peak_of(resolve(scenario));
    CAPTURE(seed, drawn.value, warmed.value);
    CHECK(std::abs(drawn.value - warmed.value) <=
          4.5 * std::hypot(drawn.standard_error, warmed.standard_error));
    compared += drawn.value > 0 ? 1 : 0;
  }
  CHECK(compared > 60);
}

}  // namespace
}  // namespace faultline::test

// The closed forms of docs/validation.md. The answers are worked out here, from libm and
// Boost.Math, and not by the engine's own closed_form().

#include <fmt/format.h>
#include <boost/math/distributions/binomial.hpp>
#include <boost/math/distributions/gamma.hpp>
#include <boost/math/distributions/poisson.hpp>

#include "faultline/engine/closed_form.hpp"
#include "reference/laws.hpp"
#include "support/catch.hpp"
#include "support/sampled.hpp"

namespace faultline::test {
namespace {

/// Checks the curve at about ten times, leaving out those before `from`.
template <class Truth>
void check_curve(const Sampled& run, const std::string& name, Truth truth, double from = 0) {
  const Curve curve = run.curve(name);
  REQUIRE(curve.times.size() > 100);
  REQUIRE(curve.times[curve.times.size() / 2] >= from);
  for (std::size_t i = 0; i < curve.times.size(); i += curve.times.size() / 10) {
    CAPTURE(name, curve.times[i]);
    if (curve.times[i] < from) continue;
    check_probability(curve.probabilities[i].value, truth(curve.times[i]),
                      static_cast<double>(run.tally.trajectories));
  }
}

// The job's fault rate is 80 / 1600 + 1 / 20 = 0.1 per hour.
const std::string checkpointed = R"(
  cluster = { nodes = 100, gpus_per_node = 8 }
  job = { nodes = 10, work = "100 h" }
  checkpoint = { interval = "7 h", cost = "30 min" }
  recovery.detect = { dist = "uniform", min = "0 h", max = "1 h" }
  recovery.diagnose = { dist = "lognormal", mean = "1 h", sigma = 0.8 }
  recovery.restart = "2 h"
  failure.gpu = { unit = "gpu", mtbf = "1600 h", repair = { dist = "gamma", shape = 2, mean = "5 h" } }
  failure.software = { unit = "job", mtbf = "20 h" }
)";

TEST_CASE("closed form 1: a checkpointed job", "[closed-form]") {
  const auto interruptions = [](double span) { return std::exp(0.1 * 2) * std::expm1(0.1 * span); };
  const double expected = 14 * interruptions(7.5) + interruptions(2);
  // With transient faults the rate is exactly constant, as the formula assumes.
  std::string transient = checkpointed;
  transient.replace(transient.find(", repair"), std::string::npos,
                    " }\nfailure.software = { unit = \"job\", mtbf = \"20 h\" }");
  for (const std::string& toml : {checkpointed, transient}) {
    const Sampled run(toml, 100'000);
    check_within_4_se(run.mean("interruptions"), expected);
    check_within_4_se(run.mean("completion_time"), expected * (10 + 1.5));
    check_within_4_se(run.time("detect"), expected * 0.5);
    check_within_4_se(run.time("diagnose"), expected);
    check_within_4_se(run.summary.at("interruptions_by_mode", "gpu").mean, expected / 2);
    CHECK(run.time("checkpoint").value == near(14 * 0.5));
    CHECK(closed_form(run.model).completion_time.value() == near(expected * 11.5));
    CHECK(closed_form(run.model).interruptions == near(expected));
  }
}

TEST_CASE("closed form 2: the best interval", "[closed-form]") {
  for (const double cost : {1e-4, 0.01, 0.5, 30.0}) {
    CHECK(optimal_interval(0.1, cost) == near(reference::best_interval(0.1, cost), 1e-9));
  }
  CHECK(optimal_interval(1e-9, 1e-9) == near(std::sqrt(2.0), 1e-8));  // Young's

  const auto sample = [](const std::string& interval) {
    return Sampled(checkpointed, 2000, {{"job.work=3000h"}, {"checkpoint.interval=" + interval}});
  };
  const Sampled best = sample("optimal");
  const double interval = reference::best_interval(0.1, 0.5);
  CHECK(best.model.job.plan.interval == near(interval, 1e-9));
  for (const double factor : {0.7, 1.4}) {
    const Estimate other = sample(fmt::format("{}h", factor * interval)).mean("completion_time");
    const Estimate own = best.mean("completion_time");
    CHECK(other.value - own.value > 4 * std::hypot(other.standard_error, own.standard_error));
  }
}

TEST_CASE("closed form 3: the exact tail", "[closed-form]") {
  const std::string toml = R"(
    cluster.nodes = 40
    job = { nodes = 20, work = "100 h", deadline = "113.5 h" }
    checkpoint.interval = "continuous"
    recovery.restart = "1.5 h"
    failure.node = { unit = "node", mtbf = "400 h", idle_factor = 0, repair = "1 h" }
  )";
  const boost::math::poisson faults(5);
  SECTION("constant outage") {
    const Sampled run(toml, 400'000);
    // The deadline is the very time that nine faults take, and counts as met.
    check_probability(run.mean("service_reliability").value, cdf(faults, 9), 400'000);
    check_within_4_se(run.mean("completion_time"), 107.5);
    const Spread spread = run.summary.at("completion_time").spread.value();
    CHECK(spread.quantiles[2].value == near(100 + 1.5 * 5));
    CHECK(spread.quantiles[4].value == near(100 + 1.5 * 11));
  }
  SECTION("exponential outage") {
    const Sampled run(toml, 400'000,
                      {{R"(recovery.restart={ dist = "exponential", mean = "1.5 h" })"}});
    const auto finished_by = [&](double time) {
      if (time <= 100) return 0.0;
      double probability = pdf(faults, 0);
      for (int n = 1; n < 60; ++n) {
        probability +=
            pdf(faults, n) * cdf(boost::math::gamma_distribution(n * 1.0, 1.5), time - 100);
      }
      return probability;
    };
    check_probability(run.mean("miss_probability").value, 1 - finished_by(113.5), 400'000);
    check_curve(run, "service_reliability", finished_by, 100.001);
  }
}

TEST_CASE("closed form 4: spares", "[closed-form]") {
  const std::string toml = R"(
    cluster.nodes = 30
    job.nodes = 27
    checkpoint.interval = "continuous"
    failure.node = { unit = "node", mtbf = "100 h", repair = { dist = "exponential", mean = "8 h" } }
    run = { horizon = "200 h", warmup = "600 h" }
  )";
  std::vector<Override> overrides;
  double available = 0;
  SECTION("unlimited crews, with any distribution of repair") {
    overrides = {{R"(failure.node.repair={ dist = "lognormal", mean = "8 h", sigma = 0.7 })"}};
    available = cdf(boost::math::binomial(30, 0.08 / 1.08), 3);
  }
  SECTION("three crews") {
    overrides = {{"repair.crews=3"}};
    double weight = 1;
    double total = 0;
    for (int down = 0; down <= 30; ++down) {
      total += weight;
      available += down <= 3 ? weight : 0;
      weight *= (30 - down) * 0.01 / (std::min(down + 1, 3) / 8.0);
    }
    available /= total;
  }
  const Sampled run(toml, 30'000, overrides);
  check_within_4_se(run.mean("goodput"), available);
  check_within_4_se(run.time("wait"), 200 * (1 - available));
  check_curve(run, "availability", [&](double /*time*/) { return available; });
}

TEST_CASE("closed form 5: the first interruption", "[closed-form]") {
  const Sampled run(R"(
    cluster = { nodes = 50, gpus_per_node = 4, nodes_per_rack = 4, racks_per_pod = 3 }
    job.nodes = 41
    run.horizon = "40 h"
    failure.a = { unit = "gpu", lifetime = { dist = "weibull", shape = 0.6, scale = "9 y" }, age = "5 h" }
    failure.b = { unit = "node", lifetime = { dist = "lognormal", sigma = 1.2, median = "900 h" }, age = "30 h" }
    failure.c = { unit = "rack", lifetime = { dist = "gamma", shape = 3, mean = "400 h" }, age = "60 h", idle_factor = 3 }
    failure.d = { unit = "pod", afr = 12, idle_factor = 0.5 }
    failure.e = { unit = "cluster", fit = 4e6 }
    failure.f = { unit = "job", lifetime = { dist = "weibull", shape = 2.5, mean = "60 h" } }
  )",
                    200'000);
  const std::array units{164, 41, 11, 4, 1, 1};
  check_curve(run, "reliability", [&](double time) {
    double exposure = 0;
    for (std::size_t i = 0; i < units.size(); ++i) {
      const reference::LifetimeLaw law(run.scenario.failures[i]);
      const double age = run.scenario.failures[i].age.count();
      exposure += units[i] * (law.cumulative_hazard(age + time) - law.cumulative_hazard(age));
    }
    return std::exp(-exposure);
  });
}

TEST_CASE("closed form 6: renewal", "[closed-form]") {
  const double window = GENERATE(3.0, 50.0);
  const Sampled run(R"(
    cluster = { nodes = 5, gpus_per_node = 2 }
    job.nodes = 4
    recovery.restart = "20 min"
    failure.gpu = { unit = "gpu", lifetime = { dist = "gamma", shape = 2, mean = "10 h" } }
  )",
                    60'000, {{fmt::format("run.horizon={}h", window)}});
  const double beta = 0.2;
  check_within_4_se(run.summary.at("failures", "gpu").mean,
                    10 * (beta * window / 2 - 0.25 + std::exp(-2 * beta * window) / 4));
}

}  // namespace
}  // namespace faultline::test

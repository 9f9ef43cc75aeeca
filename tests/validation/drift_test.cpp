// A drifting fault rate, against the moments of its lognormal distribution.

#include <fmt/format.h>

#include <boost/math/distributions/normal.hpp>
#include <boost/math/quadrature/gauss.hpp>

#include "faultline/engine/closed_form.hpp"
#include "faultline/engine/simulator.hpp"
#include "support/catch.hpp"
#include "support/sampled.hpp"

namespace faultline::test {
namespace {

// Faults are transient and cost nothing, so their count is Poisson given the drift.
const std::string drifting_fleet = R"(
  cluster.nodes = 10
  job.nodes = 10
  checkpoint.interval = "continuous"
  run.horizon = "1000 h"
  drift = { sigma = 0.8, per = "1000 h", cap = 1e4 }
  failure.a = { unit = "node", mtbf = "500 h" }
)";

// The same constant hazard, written so that the engine samples it as one that ages.
const Override constant_weibull{
    R"(failure.a.lifetime={ dist = "weibull", shape = 1, scale = "500 h" })"};

template <class Function>
double integral_to(double end, Function function) {
  return boost::math::quadrature::gauss<double, 30>::integrate(function, 0.0, end);
}

Estimate drifting_faults(const Sampled& run, const char* mode = "a") {
  return run.summary.at("failures", mode).mean;
}

TEST_CASE("a random walk of the rate gives the mean and variance of a Cox process",
          "[closed-form]") {
  const Override path = GENERATE(Override{"title=memoryless"}, constant_weibull);
  const Model model = resolve(parse_scenario(drifting_fleet, {path}));
  constexpr double v = 0.64 / 1000;
  constexpr double rate = 10.0 / 500;
  const double mean = rate * std::expm1(v * 500) / (v / 2);
  // E[f(s) f(t)] = exp(v (3 s + t) / 2) for s < t.
  const double pairs =
      2 * rate * rate * integral_to(1000, [](double t) {
        return integral_to(t, [t](double s) { return std::exp(v * (3 * s + t) / 2); });
      });
  Simulator simulator(model);
  Moments counts;
  Moments products;
  for (std::uint64_t index = 0; index < 30'000; ++index) {
    const auto count = static_cast<double>(simulator.run({1, index}).modes[0].failures);
    counts.add(count);
    products.add(count * (count - 1));
  }
  check_within_4_se(estimate_mean(counts), mean);
  check_within_4_se(estimate_mean(products), pairs);
  CHECK(closed_form(model).interruptions == near(mean, 1e-3));
}

TEST_CASE("a drift reverts, and multiplies lemons, bad weeks and the job's faults",
          "[closed-form]") {
  const Override path = GENERATE(Override{"title=memoryless"}, constant_weibull);
  const Sampled run(drifting_fleet + R"(
    lemons = { fraction = 0.2, factor = 6 }
    bad_weeks = { factor = 4, every = "100 h", lasts = "50 h" }
    failure.software = { unit = "job", mtbf = "100 h" }
    failure.planned = { unit = "job", every = "99 h" }
  )",
                    10'000,
                    {path, {"drift.sigma=2"}, {"drift.reverts=200h"}, {"drift.toward=0.3"}});
  const double exposure = integral_to(1000, [](double t) {
    const double variance = 0.004 * 200 / 2 * -std::expm1(-2 * t / 200);
    return std::exp(std::log(0.3) * -std::expm1(-t / 200) + variance / 2);
  });
  check_within_4_se(run.mean("drift_factor"), exposure / 1000);
  check_within_4_se(drifting_faults(run), exposure * 10 / 500 * 2 * 2);
  check_within_4_se(drifting_faults(run, "software"), exposure / 100);
  CHECK(drifting_faults(run, "planned").value == 10);
}

TEST_CASE("a drift multiplies the hazard of a unit that ages", "[closed-form]") {
  // With a sigma of 0 the factor is known. A repair that never ends allows each node one fault.
  const double toward = GENERATE(0.05, 20.0);
  const Sampled run(drifting_fleet, 4000,
                    {{R"(failure.a.lifetime={ dist = "weibull", shape = 2, scale = "4000 h" })"},
                     {"failure.a.age=300h"},
                     {"failure.a.repair=100y"},
                     {"cluster.nodes=200"},
                     {"drift.sigma=0"},
                     {"drift.reverts=300h"},
                     {fmt::format("drift.toward={}", toward)}});
  const double hazard = integral_to(1000, [&](double t) {
    return std::pow(toward, -std::expm1(-t / 300)) * 2 * (300 + t) / 4000 / 4000;
  });
  check_within_4_se(drifting_faults(run), 200 * -std::expm1(-hazard));
}

TEST_CASE("the cap bounds a drift over ten years", "[closed-form]") {
  const Override path = GENERATE(Override{"title=memoryless"}, constant_weibull);
  const Sampled run(drifting_fleet, 500,
                    {path, {"run.horizon=87600h"}, {"drift.cap=3"}, {"drift.sigma=0.3"}});
  const double exposure = integral_to(87'600, [](double t) {
    const boost::math::normal z;
    const double s = 0.3 * std::sqrt(t / 1000);
    const double edge = std::log(3) / s;
    return (3 + 1.0 / 3) * cdf(z, -edge) +
           std::exp(s * s / 2) * (cdf(z, edge - s) - cdf(z, -edge - s));
  });
  check_within_4_se(drifting_faults(run), exposure * 10 / 500);
}

}  // namespace
}  // namespace faultline::test

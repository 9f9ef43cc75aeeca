#include <boost/math/distributions/gamma.hpp>
#include <boost/math/distributions/lognormal.hpp>
#include <boost/math/distributions/uniform.hpp>
#include <boost/math/distributions/weibull.hpp>

#include <numeric>

#include "faultline/random/alias_table.hpp"
#include "faultline/random/lifetime.hpp"
#include "faultline/random/sparse_shuffle.hpp"
#include "faultline/random/variate_stream.hpp"
#include "support/catch.hpp"

namespace faultline::test {
namespace {

namespace bm = boost::math;

/// Over many short trajectories, so that every batch size is used.
std::vector<double> variates(const Distribution& distribution) {
  VariateStream stream(distribution, Purpose("test"));
  std::vector<double> values;
  for (std::uint64_t index = 0; index < 1000; ++index) {
    stream.restart({1, index});
    for (int i = 0; i < 200; ++i) values.push_back(stream.next());
  }
  return values;
}

template <class Truth>
void check_variates(const Distribution& distribution, const Truth& truth) {
  const std::vector<double> values = variates(distribution);
  const auto count = static_cast<double>(values.size());
  for (const double level : {0.001, 0.05, 0.3, 0.5, 0.7, 0.95, 0.999}) {
    const double limit = quantile(truth, level);
    const auto below =
        std::count_if(values.begin(), values.end(), [&](double x) { return x <= limit; });
    check_probability(static_cast<double>(below) / count, level, count);
  }
  CHECK(mean_of(distribution) == near(mean(truth)));

  // Box and Muller's pairs lie half a batch apart, and must not be related.
  const double middle = median(truth);
  for (const std::size_t lag : {1U, 8U, 16U, 32U}) {
    double alike = 0;
    for (std::size_t i = lag; i < values.size(); ++i) {
      alike += (values[i] < middle) == (values[i - lag] < middle) ? 1 : 0;
    }
    check_probability(alike / count, 0.5, count);
  }
}

TEST_CASE("variates follow their distributions", "[random]") {
  check_variates(Exponential{3}, bm::weibull(1, 3));
  check_variates(Weibull{0.7, 2}, bm::weibull(0.7, 2));
  check_variates(Lognormal{1.5, 4}, bm::lognormal(std::log(4), 1.5));
  check_variates(Gamma{0.3, 6}, bm::gamma_distribution(0.3, 20.0));
  check_variates(Gamma{5, 10}, bm::gamma_distribution(5.0, 2.0));
  check_variates(Uniform{1, 4}, bm::uniform(1, 4));
  CHECK(mean_of(Weibull::with_mean(0.6, 7)) == near(7));
  CHECK(mean_of(Lognormal::with_mean(2, 7)) == near(7));

  const std::vector<double> picked = variates(Empirical{{1, 2, 2, 9}});
  check_probability(static_cast<double>(std::count(picked.begin(), picked.end(), 2)) / 2e5, 0.5,
                    2e5);
  CHECK(variates(Constant{2}) == std::vector<double>(200'000, 2));
}

template <class Truth>
void check_lifetime(const Distribution& distribution, const Truth& truth) {
  const Lifetime lifetime(distribution);
  for (int step = 0; step < 1230; ++step) {
    const double hazard = std::exp(-34 + 0.0317 * step);
    const double age = hazard < 1 ? quantile(truth, -std::expm1(-hazard))
                                  : quantile(complement(truth, std::exp(-hazard)));
    CAPTURE(hazard, age);
    if (age < 1e-290) continue;
    REQUIRE(lifetime.cumulative_hazard(age) == near(hazard, 1e-9));
    REQUIRE(lifetime.age_at(hazard) == near(age, 1e-7));
  }
  const double overdue = 1e4 * lifetime.age_at(50);
  if (std::isfinite(lifetime.cumulative_hazard(overdue))) {
    CHECK(lifetime.age_at(lifetime.cumulative_hazard(overdue)) == near(overdue, 1e-7));
  }
}

TEST_CASE("cumulative hazards and their inverses match Boost.Math", "[random]") {
  for (const double shape : {0.05, 0.5, 1.0, 2.0, 30.0, 1000.0}) {
    CAPTURE(shape);
    check_lifetime(Weibull{shape, 50}, bm::weibull(shape, 50));
    check_lifetime(Gamma{shape, 50}, bm::gamma_distribution(shape, 50 / shape));
  }
  for (const double sigma : {0.001, 0.3, 1.0, 10.0}) {
    CAPTURE(sigma);
    check_lifetime(Lognormal{sigma, 50}, bm::lognormal(std::log(50), sigma));
  }
}

TEST_CASE("the alias table picks in proportion to weight", "[random]") {
  const std::vector<double> weights{5, 0, 0.01, 30, 1, 13.99};
  const AliasTable table(weights);
  Stream random({1, 0}, Purpose("alias"));
  std::vector<double> picks(weights.size());
  for (int i = 0; i < 1'000'000; ++i) ++picks[table.pick(random.next())];
  for (std::size_t i = 0; i < weights.size(); ++i)
    check_probability(picks[i] / 1e6, weights[i] / 50, 1e6);
  CHECK(picks[1] == 0);
}

TEST_CASE("the sparse shuffle does what a dense one does", "[random]") {
  Stream random({1, 0}, Purpose("shuffle"));
  SparseShuffle sparse;
  for (const std::uint32_t count : {1U, 1000U, 7U, 300U}) {
    sparse.restart(count);
    std::vector<std::uint32_t> dense(count);
    std::iota(dense.begin(), dense.end(), 0);
    for (; !dense.empty(); dense.pop_back()) {
      const std::uint32_t position = choose(random.next(), sparse.remaining()).index;
      REQUIRE(sparse.take(position) == std::exchange(dense[position], dense.back()));
    }
  }
}

}  // namespace
}  // namespace faultline::test

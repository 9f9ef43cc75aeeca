#include "faultline/stats/tally.hpp"

#include <random>

#include "faultline/stats/order_statistics.hpp"
#include "support/catch.hpp"

namespace faultline::test {
namespace {

Tally tally_of(std::span<const double> values) {
  Tally tally{values.size(), {{{}, Histogram{}}}, {}};
  // A value's own bits stand in for its trajectory, which then does not depend on the order.
  for (const double& value : values) {
    tally.columns[0].add({&value, 1}, std::bit_cast<std::uint64_t>(value));
  }
  return tally;
}

/// Shapes that defeat fixed or logarithmic bins.
std::vector<double> awkward_values(int shape, std::size_t count) {
  std::mt19937_64 random(1);
  std::normal_distribution normal;
  std::vector<double> values(count);
  for (double& value : values) {
    const double z = normal(random);
    const std::array shapes{
        1e6 + 1e-5 * z,                          // very narrow, far from 0
        std::exp(3 * z),                         // a very long tail
        z < 3 ? 0 : std::exp(z),                 // nearly all in one atom
        std::round(z * z * 5),                   // whole numbers
        (z < 0 ? 1 : 1e9) + std::abs(z) * 1e-3,  // two far, narrow peaks
        z > 4 ? 1e5 * z : 100 + z,               // a few huge outliers
    };
    value = shapes.at(static_cast<std::size_t>(shape));
  }
  return values;
}

TEST_CASE("sums are exact", "[stats]") {
  Moments cancelling;
  for (const double value : {1e30, 1.0, -1e30, 1e-30, -1.0}) cancelling.add(value);
  CHECK(cancelling.sum() == 1e-30);

  Moments narrow;
  for (const double value : {0x1p50 + 0.25, 0x1p50 + 0.5, 0x1p50 + 0.75}) narrow.add(value);
  CHECK(narrow.mean() == 0x1p50 + 0.5);
  CHECK(narrow.variance() == 0.0625);

  Moments trillion;
  trillion.add(0.1);
  for (int doubling = 0; doubling < 40; ++doubling) trillion.merge(Moments(trillion));
  CHECK(trillion.mean() == 0.1);
  CHECK(trillion.variance() == 0);
}

TEST_CASE("a tally does not depend on order or grouping", "[stats]") {
  std::vector<double> values = awkward_values(GENERATE(range(0, 6)), 100'000);
  const std::string whole = tally_of(values).to_bytes();
  std::mt19937_64 random(2);
  for (const std::size_t longest : {500U, 60'000U}) {
    std::shuffle(values.begin(), values.end(), random);
    Tally merged = tally_of({});
    for (std::span<const double> rest = values; !rest.empty();) {
      const std::size_t size = std::min(rest.size(), random() % longest);
      Tally part = Tally::from_bytes(tally_of(rest.first(size)).to_bytes());
      if (size % 8 == 0) std::swap(part, merged);
      merged.merge(part);
      rest = rest.subspan(size);
    }
    CHECK((merged.to_bytes() == whole));
  }
  CHECK_THROWS(Tally::from_bytes(whole.substr(0, whole.size() - 1)));
}

TEST_CASE("quantiles are good to 1% of the standard deviation, and counts are exact", "[stats]") {
  const int shape = GENERATE(range(0, 6));
  CAPTURE(shape);
  std::vector<double> values = awkward_values(shape, 1'000'000);
  const Tally tally = tally_of(values);
  const OrderStatistics sorted(*tally.columns[0].histogram);
  const double sd = std::sqrt(tally.columns[0].moments.variance());
  std::sort(values.begin(), values.end());
  for (const std::size_t percent : {1U, 7U, 10U, 50U, 90U, 99U}) {
    const double level = static_cast<double>(percent) / 100;
    const double error = std::abs(sorted.quantile(level).value - values[percent * 10'000 - 1]);
    CHECK(error <= sorted.resolution(level));
    CHECK(std::abs(std::bit_cast<double>(sorted.example_trajectory(level)) -
                   values[percent * 10'000 - 1]) <= 0.01 * sd);
    CHECK(sorted.resolution(level) <= 0.01 * sd);
  }
  const std::vector<double> edges = sorted.edges(values.front(), values.back(), 100);
  CHECK(edges.size() <= 103);
  CHECK(edges.back() >= values.back());
  for (const double edge : edges) {
    const auto up_to = std::upper_bound(values.begin(), values.end(), edge) - values.begin();
    REQUIRE(sorted.count_up_to(edge) == static_cast<std::uint64_t>(up_to));
  }
}

TEST_CASE("intervals match values from tables", "[stats]") {
  const Estimate some = estimate_probability(81, 263);
  CHECK(some.low == Approx(0.2553).margin(1e-4));
  CHECK(some.high == Approx(0.3662).margin(1e-4));
  CHECK(estimate_probability(0, 1000).high == near(3.8415 / 1003.8415, 1e-4));
  CHECK(estimate_probability(1000, 1000).low < 1);

  CHECK(enclosing_ranks(100, 0.5).low == 40);
  CHECK(enclosing_ranks(100, 0.5).high == 61);
  CHECK(enclosing_ranks(100, 0.99).high == 101);

  Moments three;
  for (const double value : {1.0, 2.0, 3.0}) three.add(value);
  CHECK(estimate_mean(three).high == near(2 + 4.302653 / std::sqrt(3.0), 1e-6));
}

}  // namespace
}  // namespace faultline::test

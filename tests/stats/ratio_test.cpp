#include <random>

#include "faultline/measures/results.hpp"
#include "support/catch.hpp"

namespace faultline::test {
namespace {

using Pairs = std::vector<std::pair<double, double>>;  // numerators and denominators

Estimate ratio_of(const Pairs& pairs, Quantity quantity = Quantity::number) {
  const Extractor unused = [](const Outcome&) { return 0.0; };
  const Measure measure = ratio_measure({}, "r", "", quantity, Better::less, unused, unused);
  Tally tally = empty_tally({}, {measure});
  RowDetails details;
  for (const auto& [numerator, denominator] : pairs) {
    details.set_denominator(0, denominator);
    tally.add_row(tally.trajectories, std::array{numerator}, details);
  }
  return estimate_of(measure, Tally::from_bytes(tally.to_bytes()), 0);
}

TEST_CASE("a ratio of sums has the error of the delta method", "[stats]") {
  // The residuals are -0.5, -2 and 2.5, so the variance is 3/2 * 10.5 / 6^2.
  const double sign = GENERATE(1, -1);
  const Estimate ratio =
      ratio_of({{2 * sign, 1}, {0, 0}, {3 * sign, 2}, {undefined, 4}, {10 * sign, 3}});
  CHECK(ratio.value == 2.5 * sign);
  CHECK(ratio.standard_error == near(std::sqrt(0.4375)));
  CHECK(ratio.high == near(2.5 * sign + 4.302653 * std::sqrt(0.4375), 1e-6));
}

TEST_CASE("the cross moment is exact, so a constant ratio has no error", "[stats]") {
  const Estimate ratio = ratio_of(
      {{3 * 0x1p60, 0x1p60}, {3 * 123'456'789'012.25, 123'456'789'012.25}, {3 * 0x1p-70, 0x1p-70}});
  CHECK(ratio.value == 3);
  CHECK(ratio.standard_error == 0);
}

TEST_CASE("a ratio of too few trajectories has no interval", "[stats]") {
  CHECK(std::isnan(ratio_of({{0, 0}}).value));
  const Estimate one = ratio_of({{0, 0}, {6, 4}, {0, 0}});
  CHECK(one.value == 1.5);
  CHECK(std::isnan(one.high));
}

TEST_CASE("a ratio of sums is not the mean of the ratios", "[stats]") {
  // With x uniform on 1 to 10, sum(x^2) / sum(x) tends to 7, and the mean of x^2 / x to 5.5.
  constexpr int count = 20'000;
  std::mt19937_64 random(1);
  Pairs pairs;
  for (int i = 0; i < count; ++i) {
    const auto x = static_cast<double>(1 + random() % 10);
    pairs.emplace_back(x * x, x);
  }
  double residual_variance = 0;
  for (int x = 1; x <= 10; ++x) residual_variance += std::pow(x * x - 7 * x, 2) / 10;
  const Estimate ratio = ratio_of(pairs);
  check_within_4_se(ratio, 7);
  // The estimate of the error is itself off by about 0.8% at this count.
  CHECK(ratio.standard_error == near(std::sqrt(residual_variance / count) / 5.5, 0.035));
}

TEST_CASE("a share of which no failure was seen is not taken for certain", "[stats]") {
  const Estimate flawless = ratio_of(Pairs(10, {100, 100}), Quantity::flag);
  CHECK(flawless.value == 1);
  CHECK(flawless.low == near(1000 / 1003.8415, 1e-6));
  Pairs pairs(10, {100, 100});
  pairs[0].first = 99;
  CHECK(ratio_of(pairs, Quantity::flag).low < flawless.low);
}

}  // namespace
}  // namespace faultline::test

#include <map>
#include <numeric>

#include "faultline/measures/results.hpp"
#include "faultline/stats/pooled_quantiles.hpp"
#include "stats/synthetic_jobs.hpp"
#include "support/catch.hpp"

namespace faultline::test {
namespace {

Tally empty_pool() {
  return {.columns = {{.denominators = Denominators{}, .pooled = PooledHistogram{}}},
          .counters = {}};
}

void add_trajectory(Tally& tally, const PooledValues& values) {
  RowDetails details;
  details.set_pooled(0, values);
  tally.add_row(tally.trajectories, std::array{values.totals().sum}, details);
}

PooledQuantiles pool_of(const std::vector<std::vector<double>>& trajectories) {
  Tally tally = empty_pool();
  for (const std::vector<double>& each : trajectories) {
    PooledValues values;
    for (const double value : each) values.add(value);
    add_trajectory(tally, values);
  }
  return PooledQuantiles(tally.columns[0].pooled.value());
}

TEST_CASE("a logarithmic bin holds its value, and is under 0.8% wide", "[stats]") {
  std::mt19937_64 random(1);
  std::uniform_real_distribution exponent(-63.0, 63.0);
  for (int i = 0; i < 20'000; ++i) {
    const double value = std::exp2(i % 4 == 0 ? std::round(exponent(random)) : exponent(random));
    const LogBins::Index index = LogBins::index_of(value);
    CAPTURE(value);
    REQUIRE(LogBins::lower_edge(index) < value);
    REQUIRE(value <= LogBins::upper_edge(index));
    REQUIRE(LogBins::upper_edge(index) < 1.008 * LogBins::lower_edge(index));
  }
  CHECK(LogBins::index_of(0) == 0);
  CHECK(LogBins::index_of(1e-300) == 0);
  CHECK(LogBins::index_of(LogBins::largest_value) == LogBins::last_index);
}

TEST_CASE("values that no bin holds are refused", "[stats]") {
  PooledValues values;
  for (const double bad : {-1e-9, undefined, 1e19, HUGE_VAL})
    CHECK_THROWS_AS(values.add(bad), std::domain_error);
  values.add(-0.0);
  values.add(5, 0);
  CHECK(values.totals().count == 1);
  CHECK(values.bins().weight(0) == 1);
}

TEST_CASE("pooled quantiles and counts match those of the sorted values", "[stats]") {
  const auto seed = GENERATE(range(0U, 12U));
  CAPTURE(seed);
  std::mt19937_64 random(seed);
  std::normal_distribution normal;
  std::map<double, std::uint64_t> sorted;
  Tally tally = empty_pool();
  PooledValues values;
  PooledValues part;
  for (std::uint64_t left = 1 + random() % 80; left > 0; --left) {
    values.clear();
    part.clear();
    for (std::uint64_t i = 0, count = 1 + random() % 100; i < count; ++i) {
      const double z = normal(random);
      const std::array shapes{std::exp(9 * z), std::max(z, 0.0), 1e6 + z, std::round(z * z)};
      const auto weight = static_cast<std::uint32_t>(1 + random() % 1000);
      (i % 2 == 0 ? values : part).add(shapes.at(seed % 4), weight);
      sorted[shapes.at(seed % 4)] += weight;
    }
    values.add(part);
    add_trajectory(tally, values);
  }
  std::uint64_t whole = 0;
  for (auto& [value, weight] : sorted) weight = whole += weight;

  const PooledQuantiles pool(tally.columns[0].pooled.value());
  for (const std::uint64_t percent : {1U, 10U, 50U, 90U, 95U, 99U}) {
    const auto exact = std::ranges::find_if(
        sorted, [&](const auto& each) { return 100 * each.second >= percent * whole; });
    CHECK(pool.quantile(static_cast<double>(percent) / 100).value == near(exact->first, 1.0 / 127));
  }
  const std::vector<double> edges = pool.edges(50);
  CHECK(edges.size() <= 53);
  CHECK(std::ranges::is_sorted(edges));
  CHECK((edges.front() == 0 || edges.front() < sorted.begin()->first));
  CHECK(pool.weight_up_to(edges.back()) == whole);
  for (const double edge : edges) {
    const auto beyond = sorted.upper_bound(edge);
    REQUIRE(pool.weight_up_to(edge) == (beyond == sorted.begin() ? 0 : std::prev(beyond)->second));
  }
}

TEST_CASE("few trajectories give a wide interval, or none", "[stats]") {
  std::vector<double> many(10'000);
  std::iota(many.begin(), many.end(), 1);
  const Estimate alone = pool_of({many}).quantile(0.5);
  CHECK(alone.value == near(5000, 0.008));
  CHECK(std::isnan(alone.low));
  CHECK(std::isnan(alone.high));

  // However many values each has, three trajectories that differ cannot bound the median.
  const std::vector<double> ones(10'000, 1);
  const std::vector<double> twos(10'000, 2);
  CHECK(std::isnan(pool_of({ones, twos, ones}).quantile(0.5).high));

  // Five values that agree say nothing of the worst in a hundred.
  CHECK(std::isnan(pool_of({{0}, {0}, {0}, {0}, {0}}).quantile(0.99).high));

  // If nothing is random, as in a replay with no faults, only the width of a bin is left.
  const Estimate replayed = pool_of({many, many, many}).quantile(0.95);
  CHECK(replayed.low <= 9500);
  CHECK(replayed.high >= 9500);
  CHECK(replayed.high < 1.008 * replayed.low);
}

TEST_CASE("intervals cover the truth though the values of a trajectory are correlated", "[stats]") {
  const auto trajectories = GENERATE(as<std::uint64_t>(), 8, 100);
  constexpr int repeats = 250;
  const Measures measures = synthetic_measures();
  const std::array levels{0.1, 0.5, 0.9, 0.95, 0.99};
  std::map<std::string, int> covered;
  std::map<std::string, int> bounded;
  Moments p90;
  Moments p90_errors;
  for (std::uint64_t seed = 0; seed < repeats; ++seed) {
    const Tally tally = synthetic_tally(seed, 0, trajectories);
    const auto note = [&](const std::string& name, const Estimate& estimate, double truth) {
      covered[name] += estimate.low <= truth && !(estimate.high < truth) ? 1 : 0;
      bounded[name] += std::isnan(estimate.high) ? 0 : 1;
    };
    note("mean", estimate_of(measures[1], tally, 1), SyntheticJobs::mean_wait());
    note("share", estimate_of(measures[2], tally, 2), SyntheticJobs::share_up_to(1));
    const std::vector<Estimate> quantiles = quantiles_of(measures[1], tally.columns[1], levels);
    for (std::size_t i = 0; i < levels.size(); ++i) {
      note(std::to_string(levels[i]), quantiles[i], SyntheticJobs::wait_quantile(levels[i]));
    }
    if (trajectories < 100) continue;
    p90.add(quantiles[2].value);
    p90_errors.add(quantiles[2].standard_error);
  }
  // Student's interval falls short of 95% on skewed values, the more so the fewer they are.
  const double expected = trajectories < 100 ? 0.87 : 0.94;
  for (const auto& [name, count] : covered) {
    CAPTURE(trajectories, name);
    CHECK(count >= repeats * expected - 3 * std::sqrt(repeats * expected * (1 - expected)));
    CHECK((trajectories < 100 || bounded[name] >= 0.9 * repeats));
  }
  if (trajectories < 100) return;
  // The error is not too wide either. A standard deviation of 250 is good to 4.5%.
  CHECK(p90_errors.mean() == near(std::sqrt(p90.variance()), 4 * 0.045));
}

TEST_CASE("ratios and pooled values do not depend on how they are split and merged", "[stats]") {
  const auto seed = GENERATE(range(0U, 6U));
  std::mt19937_64 random(seed);
  const std::uint64_t count = 1 + random() % 150;
  std::vector<Tally> parts(1 + random() % 12, synthetic_tally(seed, 0, 0));
  std::vector<std::uint64_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, random);
  SyntheticSampler sampler(seed);
  for (const std::uint64_t trajectory : order)
    sampler.add_to(parts[random() % parts.size()], trajectory);
  for (; parts.size() > 1; parts.pop_back()) {
    parts[random() % (parts.size() - 1)].merge(Tally::from_bytes(parts.back().to_bytes()));
  }
  CHECK((parts[0].to_bytes() == synthetic_tally(seed, 0, count).to_bytes()));
}

TEST_CASE("damaged pooled values are refused, or at least safe to read", "[stats]") {
  Tally tally = empty_pool();
  for (const double value : {0.0, 1.5, 700.0}) {
    PooledValues values;
    values.add(value, 200);
    values.add(2.5);
    add_trajectory(tally, values);
  }
  const std::string bytes = tally.to_bytes();
  int refused = 0;
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    for (const char flip : {'\x01', '\x80'}) {
      std::string damaged = bytes;
      damaged[at] = static_cast<char>(damaged[at] ^ flip);
      try {
        Tally merged = empty_pool();
        merged.merge(Tally::from_bytes(damaged));
        const PooledHistogram& pooled = merged.columns[0].pooled.value();
        const double median = PooledQuantiles(pooled).quantile(0.5).value;
        REQUIRE((pooled.least() <= median && median <= pooled.greatest()));
      } catch (const std::runtime_error&) {
        ++refused;
      }
    }
  }
  CHECK(refused > 50);
}

}  // namespace
}  // namespace faultline::test

// Planning with ratios and pooled values, which no scenario has to offer yet.

#include "faultline/scenario/load.hpp"
#include "planning/goal.hpp"
#include "planning/point_tally.hpp"
#include "planning/spread.hpp"
#include "stats/synthetic_jobs.hpp"
#include "support/catch.hpp"

namespace faultline::test {
namespace {

class SyntheticPoint {
 public:
  explicit SyntheticPoint(std::vector<std::string> names)
      : measures_({.bases = {}, .measures = std::move(names)}, scenario_, resolve(scenario_),
                  synthetic_measures()) {}

  [[nodiscard]] planning::Requirement requirement(const std::string& text) const {
    return planning::Requirement::from(text, scenario_, synthetic_measures());
  }

  /// The reading has passed through bytes, as in a journal.
  [[nodiscard]] planning::Reading sample(std::uint64_t seed, std::uint64_t trajectories,
                                         double factor, std::size_t batches = 20) const {
    Tally tally = measures_.empty();
    std::vector<double> row(tally.columns.size());
    RowDetails details;
    std::vector sums(batches, std::vector<planning::Batch>(row.size()));
    for (std::uint64_t trajectory = 0; trajectory < trajectories; ++trajectory) {
      SyntheticJobs::latest().sample(seed, trajectory, factor);
      fill_row(measures_.measures(), {}, row, details);
      tally.add_row(trajectory, row, details);
      measures_.add_to_batch(row, details, sums[trajectory % batches]);
    }
    planning::Reading reading = measures_.finish(tally).reading;
    for (const auto& batch : sums) {
      for (std::size_t i = 0; i < row.size(); ++i) reading.figures[i].batches.push_back(batch[i]);
    }
    ByteWriter out;
    reading.write(out);
    const std::string bytes = out.take();
    ByteReader in(bytes);
    return planning::Reading::read(in);
  }

 private:
  Scenario scenario_ = load_scenario(FAULTLINE_INPUTS "/minimal.toml");
  planning::PointMeasures measures_;
};

TEST_CASE("a requirement can name a pooled quantile at any depth", "[stats]") {
  const std::string name =
      GENERATE("jobs.small.queue_time.p95", "jobs.small.by_size.8.queue_time.p95");
  const SyntheticPoint point({name});
  const planning::Requirement requirement = point.requirement(name + " <= 4 h");
  CHECK(requirement.statistic.better == Better::less);
  // These factors put the true p95 a fifth below and above the bound.
  const double at_bound = 4 / SyntheticJobs::wait_quantile(0.95);
  const planning::Reading short_waits = point.sample(1, 1000, 0.8 * at_bound);
  const planning::Reading long_waits = point.sample(1, 1000, 1.2 * at_bound);
  CHECK(requirement.holds(short_waits, 1));
  CHECK_FALSE(requirement.holds(long_waits, -1));
  check_within_4_se(requirement.statistic.change(short_waits, long_waits), 0.4 * 4);
  CHECK_THROWS_AS(point.requirement("jobs.small.service_reliability.p95 >= 0.5"), BadValue);
}

TEST_CASE("a sweep has all but the details, and quantiles only of headline measures", "[stats]") {
  const planning::Reading reading = SyntheticPoint({}).sample(1, 40, 1);
  CHECK(reading["jobs.small.queue_time"].levels().size() == 7);
  CHECK(reading["jobs.small.by_size.8.queue_time"].name.empty());
  const planning::Figure& retries = reading[std::string("jobs.") + odd_job_name + ".retries"];
  CHECK(retries.levels().empty());
  check_within_4_se(retries.mean, 1.5);
}

TEST_CASE("a paired difference of ratios has the error that repeats show", "[stats]") {
  const std::string name = "jobs.small.service_reliability";
  const SyntheticPoint point({name});
  Moments differences;
  Moments squared_errors;
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    const planning::Reading a = point.sample(seed, 20, 1);
    const Estimate difference =
        planning::paired_difference(a[name], point.sample(seed, 20, 1.25)[name]);
    REQUIRE(difference.standard_error < a[name].mean.standard_error);
    differences.add(difference.value);
    squared_errors.add(difference.standard_error * difference.standard_error);
  }
  check_within_4_se(estimate_mean(differences),
                    SyntheticJobs::share_up_to(0.8) - SyntheticJobs::share_up_to(1));
  // A standard deviation of 200 values is good to 5%.
  CHECK(std::sqrt(squared_errors.mean()) == near(std::sqrt(differences.variance()), 4 * 0.05));
}

TEST_CASE("draws that do not differ leave a ratio no ignorance", "[stats]") {
  const std::string name = "jobs.small.service_reliability";
  const SyntheticPoint point({name});
  std::vector<planning::Reading> draws;
  draws.reserve(200);
  for (std::uint64_t seed = 0; seed < 200; ++seed) draws.push_back(point.sample(seed, 10, 1, 1));
  const planning::SpreadParts parts = planning::spread_parts(draws, name);
  check_within_4_se(parts.mean, SyntheticJobs::share_up_to(1));
  check_within_4_se(parts.ignorance, 0);
  const Estimate whole = point.sample(1000, 2000, 1)[name].mean;
  CHECK(parts.chance == near(whole.standard_error * std::sqrt(2000), 0.1));
}

}  // namespace
}  // namespace faultline::test

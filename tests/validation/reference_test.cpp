#include <algorithm>
#include <numeric>

#include "faultline/engine/simulator.hpp"
#include "faultline/measures/measure.hpp"
#include "faultline/scenario/load.hpp"
#include "reference/simulator.hpp"
#include "support/catch.hpp"
#include "support/random_scenario.hpp"

namespace faultline::test {
namespace {

using Values = std::vector<double>;
using Table = std::map<std::string, Values>;

// About 15,000 comparisons are made. At these limits a correct engine fails any of them once in a
// hundred seeds.
constexpr double most_standard_errors = 5.0;
constexpr double most_kolmogorov = 2.75;

constexpr std::array<std::size_t, 4> availability_points{0, 30, 100, 200};

/// The two round differently, which must not split an atom in two.
double rounded(double value) { return std::round(value * 1e6 + 0.123) / 1e6; }

Table sample_engine(const Model& model, std::uint64_t trajectories) {
  const Measures measures = measures_of(model);
  Simulator simulator(model);
  Table table;
  for (std::uint64_t index = 0; index < trajectories; ++index) {
    const Outcome& outcome = simulator.run({1, index});
    for (const Measure& measure : measures) {
      const double value = measure.scale * measure.value(outcome);
      if (!std::isnan(value)) table[measure.path()].push_back(rounded(value));
    }
    for (const std::size_t point : availability_points) {
      const std::int32_t* steps = outcome.outage_steps.data();
      table["outage " + std::to_string(point)].push_back(
          std::accumulate(steps, steps + point + 1, 0));
    }
  }
  return table;
}

/// The reference does not mention a count that stays at 0.
bool may_be_undefined(const std::string& name) {
  return name == "completion_time" || name == "served_at" || name == "first_interruption" ||
         name == "undetected_corruption" || name == "service_reliability" ||
         name == "miss_probability";
}

Table sample_reference(const Scenario& scenario, const Model& model, int trajectories) {
  reference::Random random(1);
  const reference::Given given{.fabric = model.cluster.fabric,
                               .fault_rate = model.job.elastic.fault_rate,
                               .mean_restart = model.job.elastic.restart,
                               .takes_returns = model.job.pools.takes_returns,
                               .borrows_while_cold = model.job.pools.borrows_while_cold,
                               .lender_last = model.job.pools.lender_last,
                               .crews_triage = model.cluster.crews_triage()};
  Table table;
  for (int index = 0; index < trajectories; ++index) {
    const reference::History history = reference::simulate(scenario, random, given);
    for (const auto& [name, value] : history.measures) table[name].push_back(rounded(value));
    for (const std::size_t point : availability_points) {
      const double time = model.job.availability_grid.times()[point];
      table["outage " + std::to_string(point)].push_back(static_cast<double>(std::count_if(
          history.outages.begin(), history.outages.end(),
          [&](const auto& outage) { return outage.first <= time && time < outage.second; })));
    }
  }
  return table;
}

double count_of(const Values& values) { return static_cast<double>(values.size()); }

double mean_of(const Values& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / count_of(values);
}

double share_up_to(const Values& sorted, double limit) {
  return static_cast<double>(std::upper_bound(sorted.begin(), sorted.end(), limit) -
                             sorted.begin()) /
         count_of(sorted);
}

void check_same_distribution(Values a, Values b) {
  const double scale = std::sqrt(1 / count_of(a) + 1 / count_of(b));
  Values pooled = a;
  pooled.insert(pooled.end(), b.begin(), b.end());
  std::sort(a.begin(), a.end());
  std::sort(b.begin(), b.end());
  const double mean = mean_of(pooled);
  double squares = 0;
  double widest_gap = 0;
  for (const double value : pooled) {
    squares += (value - mean) * (value - mean);
    widest_gap = std::max(widest_gap, std::abs(share_up_to(a, value) - share_up_to(b, value)));
  }
  const double standard_error = std::sqrt(squares / count_of(pooled)) * scale;
  CAPTURE(mean_of(a), mean_of(b), standard_error);
  CHECK(std::abs(mean_of(a) - mean_of(b)) <= most_standard_errors * standard_error + 1e-9);
  CHECK(widest_gap <= most_kolmogorov * scale);
}

/// The reference has no steady start and no home seats. start_test.cpp and policies_test.cpp have
/// those, and the causes of slowdown.
void check_agreement(Scenario scenario, int trajectories) {
  scenario.run.warmup = scenario.run.warmup.value_or(Duration{});
  if (scenario.today && !scenario.today->repair) scenario.today->repair = Duration{3};
  Model model = resolve(scenario);
  model.job.elastic.keeps_sites = model.job.faults_slow_job = false;
  // The reference has only the closed form. The search has tests of its own.
  if (model.job.interval_choice.departs_from_closed_form) {
    scenario.checkpoint.interval = Duration{model.job.plan.interval};
    if (model.job.tiers.back().every == 0) scenario.checkpoint.interval = CheckpointRule::none;
  }
  Table engine = sample_engine(model, 2 * static_cast<std::uint64_t>(trajectories));
  Table plain = sample_reference(scenario, model, trajectories);
  for (const auto& [name, values] : engine) {
    CAPTURE(name);
    // A measure that seldom applies may be missing from the smaller sample.
    if (values.size() < 100) continue;
    if (!may_be_undefined(name)) plain[name].resize(static_cast<std::size_t>(trajectories));
    REQUIRE(!plain[name].empty());
    check_same_distribution(values, plain[name]);
  }
}

TEST_CASE("the engine agrees with the reference simulator on random scenarios", "[reference]") {
  const auto seed = GENERATE(range<std::uint64_t>(0, 120));
  const std::string toml = random_scenario(seed);
  CAPTURE(seed, toml);
  check_agreement(parse_scenario(toml), 1500);
}

TEST_CASE("the engine agrees with the reference simulator on random mechanisms",
          "[managed-reference]") {
  const auto seed = GENERATE(range<std::uint64_t>(0, 160));
  const std::string toml = random_managed_scenario(seed);
  CAPTURE(seed, toml);
  check_agreement(parse_scenario(toml), 1000);
}

TEST_CASE("the engine agrees with the reference simulator on networks", "[reference]") {
  const std::string fabric =
      GENERATE("ports = 8, routing = 'c4p', oversubscription = 3",
               "ports = 8, routing = 'ecmp', topology = 'rail'",
               "routing = 'spray', topology = 'bcube', bcube_n = 4, bcube_k = 1");
  CAPTURE(fabric);
  check_agreement(parse_scenario(R"(
    cluster = { nodes = 12, gpus_per_node = 2 }
    job = { nodes = 8, work = "30 h" }
    checkpoint = { interval = "2 h", cost = "0.1 h" }
    recovery = { detect = "0.2 h", restart = "0.3 h" }
    failure.node = { unit = "node", mtbf = "100 h", repair = { dist = "exponential", mean = "5 h" } }
    failure.link = { unit = "link", mtbf = "200 h", repair = { dist = "exponential", mean = "4 h" } }
    failure.switch = { unit = "switch", mtbf = "150 h", repair = { dist = "exponential", mean = "3 h" } }
    run.warmup = "5 h"
    network = { communication = 0.3, )" +
                                 fabric + " }"),
                  500);
}

TEST_CASE("the engine agrees with the reference simulator on the shipped inputs", "[reference]") {
  check_agreement(load_scenario(FAULTLINE_INPUTS "/minimal.toml"), 4000);
  check_agreement(load_scenario(FAULTLINE_INPUTS "/llama3-405b.toml"), 150);
  check_agreement(load_scenario(FAULTLINE_INPUTS "/131k-gpus.toml"), 50);
  check_agreement(load_scenario(FAULTLINE_INPUTS "/c4-before.toml"), 300);
  check_agreement(
      load_scenario(FAULTLINE_INPUTS "/gb200-nvl72.toml",
                    {{"checkpoint.interval=5min"}, {"job.work=2d"}, {"job.deadline=3d"}}),
      50);
}

}  // namespace
}  // namespace faultline::test

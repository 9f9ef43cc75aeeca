// The engine against the reference simulator: each measure must have the same distribution in both.

#include <algorithm>
#include <map>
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

/// Whether each measure was ever other than 0. Those of all failure modes count as one.
using Coverage = std::map<std::string, bool>;

// About 15,000 comparisons are made. At these limits a correct engine fails any of them once in a
// hundred seeds.
constexpr double most_standard_errors = 5.0;
constexpr double most_kolmogorov = 2.75;

constexpr std::array<std::size_t, 4> availability_points{0, 30, 100, 200};

std::string outage_name(std::size_t point) { return "outage " + std::to_string(point); }

/// The simulators round differently, which must not split a point mass in two.
double rounded(double value) { return std::round(value * 1e6 + 0.123) / 1e6; }

/// Every measure has an entry, even one that never has a value.
Table sample_engine(const Model& model, std::size_t trajectories) {
  const Measures measures = measures_of(model);
  Table table;
  std::vector<Values*> columns;
  for (const Measure& measure : measures) columns.push_back(&table[measure.path()]);
  Simulator simulator(model);
  for (std::uint64_t index = 0; index < trajectories; ++index) {
    const Outcome& outcome = simulator.run({1, index});
    for (std::size_t i = 0; i < measures.size(); ++i) {
      const double value = measures[i].scale * measures[i].value(outcome);
      if (!std::isnan(value)) columns[i]->push_back(rounded(value));
    }
    for (const std::size_t point : availability_points) {
      const std::int32_t* steps = outcome.outage_steps.data();
      table[outage_name(point)].push_back(std::accumulate(steps, steps + point + 1, 0));
    }
  }
  return table;
}

/// These apply only to some trajectories. Every other measure must have a value in each.
bool may_be_undefined(const std::string& name) {
  return name == "completion_time" || name == "served_at" || name == "first_interruption" ||
         name == "undetected_corruption" || name == "service_reliability" ||
         name == "miss_probability";
}

Table sample_reference(const Scenario& scenario, const Model& model, std::size_t trajectories) {
  reference::Random random(1);
  const reference::Given given{.fabric = model.cluster.fabric,
                               .fault_rate = model.job.elastic.fault_rate,
                               .mean_restart = model.job.elastic.restart,
                               .takes_returns = model.job.pools.takes_returns,
                               .borrows_while_cold = model.job.pools.borrows_while_cold,
                               .lender_last = model.job.pools.lender_last,
                               .crews_triage = model.cluster.crews_triage()};
  Table table;
  for (std::size_t index = 0; index < trajectories; ++index) {
    const reference::History history = reference::simulate(scenario, random, given);
    for (const auto& [name, value] : history.measures) table[name].push_back(rounded(value));
    for (const std::size_t point : availability_points) {
      const double time = model.job.availability_grid.times()[point];
      table[outage_name(point)].push_back(static_cast<double>(std::count_if(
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

/// The Kolmogorov-Smirnov statistic of two samples.
double widest_gap(Values a, Values b) {
  std::ranges::sort(a);
  std::ranges::sort(b);
  double widest = 0;
  for (std::size_t i = 0, j = 0; i < a.size() && j < b.size();) {
    const double value = std::min(a[i], b[j]);
    while (i < a.size() && a[i] == value) ++i;
    while (j < b.size() && b[j] == value) ++j;
    widest = std::max(widest, std::abs(static_cast<double>(i) / count_of(a) -
                                       static_cast<double>(j) / count_of(b)));
  }
  return widest;
}

void check_same_distribution(const Values& a, const Values& b) {
  const double scale = std::sqrt(1 / count_of(a) + 1 / count_of(b));
  Values pooled = a;
  pooled.insert(pooled.end(), b.begin(), b.end());
  const double mean = mean_of(pooled);
  REQUIRE(std::isfinite(mean));
  double squares = 0;
  for (const double value : pooled) squares += (value - mean) * (value - mean);
  const double standard_error = std::sqrt(squares / count_of(pooled)) * scale;
  CAPTURE(mean_of(a), mean_of(b), standard_error);
  CHECK(std::abs(mean_of(a) - mean_of(b)) <= most_standard_errors * standard_error + 1e-9);
  CHECK(widest_gap(a, b) <= most_kolmogorov * scale);
}

/// A 1 for each trajectory that gave one of `values`, and a 0 for each of the others.
Values presence_of(const Values& values, std::size_t trajectories) {
  Values flags(values.size(), 1);
  flags.resize(trajectories, 0);
  return flags;
}

/// The engine has sampled twice as many `trajectories` as the reference.
void check_same_measure(const std::string& name, const Values& engine, Values plain,
                        std::size_t trajectories) {
  CAPTURE(name);
  if (may_be_undefined(name)) {
    check_same_distribution(presence_of(engine, 2 * trajectories),
                            presence_of(plain, trajectories));
    if (engine.size() < 100) return;  // the limits hold only for large samples
  } else {
    REQUIRE(engine.size() == 2 * trajectories);
    plain.resize(trajectories, 0);  // the reference leaves out a count that stays at 0
  }
  check_same_distribution(engine, plain);
}

/// The reference has no steady start, does not keep replicas at their sites and does not attribute
/// slowdown to modes. start_test.cpp, policies_test.cpp and attribution_test.cpp test those.
Coverage check_agreement(Scenario scenario, std::size_t trajectories) {
  scenario.run.warmup = scenario.run.warmup.value_or(Duration{});
  if (scenario.today && !scenario.today->repair) scenario.today->repair = Duration{3};
  Model model = resolve(scenario);
  model.job.elastic.keeps_sites = model.job.faults_slow_job = false;
  // The reference knows the optimal interval only as a closed form, and not as a search.
  if (model.job.interval_choice.departs_from_closed_form) {
    scenario.checkpoint.interval = Duration{model.job.plan.interval};
    if (model.job.tiers.back().every == 0) scenario.checkpoint.interval = CheckpointRule::none;
  }
  Table plain = sample_reference(scenario, model, trajectories);
  Coverage coverage;
  for (const auto& [name, values] : sample_engine(model, 2 * trajectories)) {
    check_same_measure(name, values, plain[name], trajectories);
    coverage[name.starts_with("time.") ? name : name.substr(0, name.find('.'))] |=
        std::ranges::any_of(values, [](double value) { return value != 0; });
  }
  return coverage;
}

TEST_CASE("the engine agrees with the reference simulator on random scenarios", "[reference]") {
  const auto seed = GENERATE(range<std::uint64_t>(0, 120));
  const std::string toml = random_scenario(seed);
  CAPTURE(seed, toml);
  check_agreement(parse_scenario(toml), 1500);
}

TEST_CASE("the engine agrees with the reference simulator on random mechanisms",
          "[managed-reference]") {
  Coverage coverage;
  for (std::uint64_t seed = 0; seed < 160; ++seed) {
    const std::string toml = random_managed_scenario(seed);
    CAPTURE(seed, toml);
    for (const auto& [name, seen] : check_agreement(parse_scenario(toml), 1000)) {
      coverage[name] |= seen;
    }
  }
  // Agreement on a measure that is always 0 shows nothing.
  REQUIRE(coverage.size() > 40);
  for (const auto& [name, seen] : coverage) {
    CAPTURE(name);
    CHECK(seen);
  }
}

TEST_CASE("the engine agrees with the reference simulator on networks", "[reference]") {
  const std::string fabric =
      GENERATE("ports = 8, routing = 'c4p', oversubscription = 3",
               "ports = 8, routing = 'ecmp', topology = 'rail'",
               "routing = 'spray', topology = 'bcube', bcube_n = 4, bcube_k = 1");
  CAPTURE(fabric);
  const Scenario scenario = parse_scenario(R"(
    cluster = { nodes = 12, gpus_per_node = 2 }
    job = { nodes = 8, work = "30 h" }
    checkpoint = { interval = "2 h", cost = "0.1 h" }
    recovery = { detect = "0.2 h", restart = "0.3 h" }
    failure.node = { unit = "node", mtbf = "100 h", repair = { dist = "exponential", mean = "5 h" } }
    failure.link = { unit = "link", mtbf = "200 h", repair = { dist = "exponential", mean = "4 h" } }
    failure.switch = { unit = "switch", mtbf = "150 h", repair = { dist = "exponential", mean = "3 h" } }
    run.warmup = "5 h"
    network = { communication = 0.3, )" + fabric +
                                           " }");
  CHECK(check_agreement(scenario, 500).at("cut_off_nodes"));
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

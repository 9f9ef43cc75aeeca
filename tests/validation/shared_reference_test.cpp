// A shared cluster against the reference simulator, and against what a real Slurm did.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "reference/shared_cluster.hpp"
#include "support/catch.hpp"
#include "support/dice.hpp"
#include "support/scratch.hpp"
#include "validation/shared_history.hpp"

namespace faultline::test {
namespace {

/// Times are multiples of a few seconds, so that events often tie. The limits are too long, exact,
/// too short or missing.
std::string random_trace(Dice& dice, int nodes, int tick) {
  std::string rows = "submit_s,duration_s,nodes,limit_s\n";
  const int most_gap = dice.whole(4, 30);
  for (int job = 0, submit = 0; job < 60; ++job, submit += dice.whole(0, most_gap)) {
    const int work = dice.whole(1, 20);
    const std::array limits{work + dice.whole(1, 20), work, dice.whole(1, work), -1};
    const int limit = limits.at(static_cast<std::size_t>(dice.whole(0, 3)));
    rows += fmt::format("{},{},{},{}\n", submit * tick, work * tick,
                        dice.whole(1, dice.chance(0.3) ? nodes : 3),
                        limit < 0 ? "" : std::to_string(limit * tick));
  }
  return rows;
}

TEST_CASE("a trace with no faults is scheduled as by a plain scheduler, job for job",
          "[shared-reference]") {
  const std::string policy = GENERATE("fifo", "backfill", "conservative");
  const Scratch folder;
  for (std::uint64_t seed = 0; seed < 150; ++seed) {
    Dice dice({seed, 0}, Purpose("random trace"));
    const int nodes = dice.whole(4, 16);
    const int tick = dice.whole(1, 100);
    std::string toml = fmt::format("cluster.nodes = {}\nscheduler.policy = '{}'\n", nodes, policy);
    if (policy == "conservative" && dice.chance(0.5)) {
      toml += fmt::format("scheduler.depth = {}\n", dice.whole(1, 4));
    }
    if (dice.chance(0.3)) toml += fmt::format("cluster.nodes_per_rack = {}\n", dice.whole(2, 4));
    for (int group = dice.whole(1, 3); group > 0; --group) {
      const auto file = folder.write(fmt::format("{}.csv", group), random_trace(dice, nodes, tick));
      toml += fmt::format("jobs.g{} = {{ trace = '{}', priority = {} }}\n", group, file.string(),
                          dice.whole(0, 1));
    }
    const Scenario scenario = parse_scenario(toml);
    const Model model = resolve(scenario);
    const auto runs = runs_by_job(model, whole_trace(model));
    reference::Random unused(seed);
    std::vector<reference::JobResult> expected = reference::simulate_shared(scenario, unused).jobs;
    std::ranges::stable_sort(expected, {}, &reference::JobResult::first_start);
    CAPTURE(seed, toml);
    REQUIRE(runs.size() == expected.size());
    for (const reference::JobResult& job : expected) {
      const Trace::Run& run = runs.at({job.group, job.number}).front();
      if (std::abs(3600 * run.start - job.first_start) < 1e-3) continue;
      FAIL(fmt::format("job {} of group {} starts at {} s, not {} s", job.number, job.group,
                       3600 * run.start, job.first_start));
    }
  }
}

/// Uses all that the reference has, at a load that the cluster carries.
std::string random_streams(std::uint64_t seed) {
  Dice dice({seed, 0}, Purpose("random streams"));
  const auto hours = [&](double low, double high) {
    return fmt::format("'{:.4g} h'", dice.between(low, high));
  };
  const int nodes = dice.whole(8, 16);
  std::string toml = fmt::format("cluster.nodes = {}\n", nodes);
  const auto maybe = [&](double chance, const std::string& key, const std::string& value) {
    if (dice.chance(chance)) toml += fmt::format("{} = {}\n", key, value);
  };
  toml += "run = { horizon = '60 h', warmup = '0 s' }\n";
  toml += fmt::format("scheduler.policy = '{}'\n",
                      std::array{"backfill", "fifo", "backfill", "conservative"}.at(seed % 4));
  maybe(0.6, "scheduler.preempt", "true");
  maybe(0.3, "scheduler.preempt_after", hours(0.2, 1.5));
  maybe(0.2, "scheduler.reserve", "1");
  maybe(0.3, "scheduler.requeue_hold", hours(0.05, 0.5));
  maybe(0.3, "scheduler.requeue_keeps_place", "false");
  maybe(1, "checkpoint.interval", dice.chance(0.2) ? "'continuous'" : hours(0.4, 1));
  maybe(0.8, "checkpoint.cost", hours(0.02, 0.1));
  maybe(0.7, "recovery.detect", dice.distribution(dice.between(0.05, 0.3), 6));
  maybe(0.7, "recovery.diagnose", dice.distribution(dice.between(0.05, 0.3), 6));
  maybe(0.8, "recovery.restart", hours(0.05, 0.3));
  const std::string repair = dice.distribution(dice.between(1, 4), 0);
  maybe(1, "failure.node",
        fmt::format("{{ unit = 'node', mtbf = {}, repair = {} }}", hours(30, 80), repair));
  maybe(0.3, "failure.glitch", fmt::format("{{ unit = 'node', mtbf = {} }}", hours(40, 90)));
  maybe(0.4, "failure.bug",
        dice.chance(0.5) ? "{ unit = 'job', mtbf = '15 h' }"
                         : "{ unit = 'job', mtbf = '50 h', per = 'node' }");
  const int groups = dice.whole(2, 3);
  const double load = dice.between(0.35, 0.55);
  for (int group = 0; group < groups; ++group) {
    const std::string key = fmt::format("jobs.g{}.", group);
    const int small = dice.whole(1, 2);
    const int large = dice.whole(3, nodes / 2 + 1);
    const double work = dice.between(1, 3);
    const double gap = work * (2 * small + large) / 3 * groups / (load * nodes);
    maybe(1, key + "every", hours(gap, gap));
    maybe(1, key + "nodes", fmt::format("{{ values = [{}, {}], weights = [2, 1] }}", small, large));
    maybe(1, key + "work", dice.distribution(work, 0));
    maybe(0.7, key + "priority", std::to_string(group));
    maybe(0.4, key + "on_fault", "'replace'");
    maybe(0.3, key + "limit", hours(3, 6));
  }
  return toml;
}

using SharedSamples = std::map<std::string, std::vector<double>>;

void add_group(SharedSamples& samples, std::size_t group, const std::array<double, 5>& sums) {
  const std::array names{"jobs", "queue_time", "turnaround", "interruptions", "preemptions"};
  for (std::size_t i = 0; i < names.size(); ++i) {
    samples["g" + std::to_string(group) + "." + names.at(i)].push_back(sums.at(i));
  }
}

SharedSamples sample_engine(const Scenario& scenario, std::uint64_t seed, std::uint64_t count) {
  const std::array accounts{"productive", "slowdown", "checkpoint", "lost",
                            "preempted",  "detect",   "diagnose",   "wait",
                            "restart",    "serving",  "idle",       "repair"};
  const Model model = resolve(scenario);
  Simulator simulator(model);
  SharedSamples samples;
  for (std::uint64_t index = 0; index < count; ++index) {
    const SharedOutcome& outcome = *simulator.run({seed, index}).shared;
    for (std::size_t i = 0; i < accounts.size(); ++i) {
      samples[accounts.at(i)].push_back(outcome.node_hours.at(i));
    }
    for (std::size_t group = 0; group < outcome.groups.size(); ++group) {
      const JobTotals& jobs = outcome.groups[group].all;
      add_group(samples, group,
                {static_cast<double>(jobs.completed), jobs.queue_time.totals().sum,
                 jobs.turnaround.totals().sum, static_cast<double>(jobs.interruptions),
                 static_cast<double>(jobs.preemptions)});
    }
  }
  return samples;
}

SharedSamples sample_reference(const Scenario& scenario, std::uint64_t seed, std::uint64_t count) {
  reference::Random random(seed);
  SharedSamples samples;
  for (std::uint64_t index = 0; index < count; ++index) {
    const reference::SharedHistory history = reference::simulate_shared(scenario, random);
    for (const auto& [account, time] : history.node_seconds)
      samples[account].push_back(time / 3600);
    std::vector<std::array<double, 5>> sums(scenario.jobs.size());
    for (const reference::JobResult& job : history.jobs) {
      sums[job.group][0] += 1;
      sums[job.group][1] += job.queue_time / 3600;
      sums[job.group][2] += (job.end - job.submitted) / 3600;
      sums[job.group][3] += job.interruptions;
      sums[job.group][4] += job.preemptions;
    }
    for (std::size_t group = 0; group < sums.size(); ++group)
      add_group(samples, group, sums[group]);
  }
  return samples;
}

/// The Kolmogorov-Smirnov distance of two samples of one size. Values within 1e-6 count as equal.
double largest_gap(std::vector<double> first, std::vector<double> second) {
  std::ranges::sort(first);
  std::ranges::sort(second);
  std::ptrdiff_t gap = 0;
  for (const auto* sample : {&first, &second}) {
    for (const double value : *sample) {
      gap = std::max(gap,
                     std::abs((std::ranges::upper_bound(first, value + 1e-6) - first.begin()) -
                              (std::ranges::upper_bound(second, value + 1e-6) - second.begin())));
    }
  }
  return static_cast<double>(gap) / static_cast<double>(first.size());
}

TEST_CASE("random shared clusters agree with the reference in distribution", "[shared-reference]") {
  constexpr std::uint64_t trajectories = 600;
  const auto seed = GENERATE(range<std::uint64_t>(0, 32));
  const std::string toml = random_streams(seed);
  CAPTURE(seed, toml);
  const Scenario scenario = parse_scenario(toml);
  const SharedSamples engine = sample_engine(scenario, seed, trajectories);
  for (const auto& measure : sample_reference(scenario, seed, trajectories)) {
    const std::vector<double>& sampled = engine.at(measure.first);
    Moments difference;
    for (std::size_t i = 0; i < trajectories; ++i) difference.add(sampled[i] - measure.second[i]);
    // Each bound is passed by chance about once in 100,000 comparisons, and there are some 1,500.
    CAPTURE(measure.first);
    CHECK(std::abs(difference.mean()) <= 4.5 * estimate_mean(difference).standard_error + 1e-6);
    CHECK(largest_gap(sampled, measure.second) < 2.5 * std::sqrt(2.0 / trajectories));
  }
}

}  // namespace
}  // namespace faultline::test

// A shared cluster against the formulas of queueing theory. Times are in hours.

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "support/catch.hpp"
#include "validation/shared_history.hpp"

namespace faultline::test {
namespace {

/// The means over one stream's jobs. Each trajectory's sum is divided by the expected number of
/// jobs, not by its own, which would bias a short horizon.
struct StreamMeans {
  Moments queue_time;
  Moments queue_time_squared;
  Moments turnaround;
  Moments held_nodes;
};

std::vector<StreamMeans> sample_streams(const Model& model, std::uint64_t trajectories) {
  std::vector<StreamMeans> streams(model.shared->groups.size());
  Simulator simulator(model);
  for (std::uint64_t index = 0; index < trajectories; ++index) {
    const SharedOutcome& outcome = *simulator.run({1, index}).shared;
    for (std::size_t i = 0; i < streams.size(); ++i) {
      const JobTotals& jobs = outcome.groups[i].all;
      const double expected_jobs = outcome.hours / model.shared->groups[i].mean_gap;
      streams[i].queue_time.add(jobs.queue_time.totals().sum / expected_jobs);
      streams[i].queue_time_squared.add(jobs.queue_time.totals().squares / expected_jobs);
      streams[i].turnaround.add(jobs.turnaround.totals().sum / expected_jobs);
      streams[i].held_nodes.add(outcome.groups[i].node_hours / outcome.hours);
    }
  }
  return streams;
}

/// Also requires the sample to be large enough that an error of a tenth would show.
void check_mean(const Moments& sample, double truth) {
  const Estimate estimate = estimate_mean(sample);
  check_within_4_se(estimate, truth);
  CHECK(estimate.standard_error < 0.025 * truth);
}

/// The chance that a job must wait, if `offered` servers are busy on average.
double erlang_c(int servers, double offered) {
  double blocked = 1;
  for (int n = 1; n <= servers; ++n) blocked = offered * blocked / (n + offered * blocked);
  return blocked / (1 - offered / servers * (1 - blocked));
}

const std::string exponential_jobs = R"(
  cluster = { nodes = 4, gpus_per_node = 4 }
  jobs.a = { every = "20 min", work = { dist = "exponential", mean = "1 h" } }
  run.horizon = "1000 h"
)";

TEST_CASE("jobs of one node wait as Erlang C says", "[queue-forms]") {
  const std::string policy = GENERATE("fifo", "backfill", "conservative");
  const Model model = model_of(exponential_jobs, {"jobs.a.nodes=1", "scheduler.policy=" + policy});
  const StreamMeans jobs = sample_streams(model, 150)[0];
  CAPTURE(policy);
  check_mean(jobs.queue_time, erlang_c(4, 3));
  check_within_4_se(estimate_mean(jobs.queue_time_squared), 2 * erlang_c(4, 3));
  check_mean(jobs.turnaround, erlang_c(4, 3) + 1);
  check_mean(jobs.held_nodes, 3);  // Little's law
}

TEST_CASE("jobs of one GPU wait as Erlang C says", "[queue-forms]") {
  const Model model =
      model_of(exponential_jobs, {"jobs.a.gpus=1", "cluster.nodes=2", "jobs.a.every=10min"});
  const StreamMeans jobs = sample_streams(model, 100)[0];
  check_mean(jobs.queue_time, erlang_c(8, 6) / 2);
  check_mean(jobs.held_nodes, 1.5);
}

TEST_CASE("the queue starts in its steady state", "[queue-forms]") {
  std::vector<std::string> keys{"jobs.a.nodes=1", "run.horizon=1h"};
  const StreamMeans steady = sample_streams(model_of(exponential_jobs, keys), 10'000)[0];
  check_mean(steady.queue_time, erlang_c(4, 3));
  check_mean(steady.held_nodes, 3);

  keys.emplace_back("run.warmup=0s");
  CHECK(sample_streams(model_of(exponential_jobs, keys), 1000)[0].queue_time.mean() <
        0.2 * erlang_c(4, 3));
}

double pollaczek_khinchine(double rate, double mean, double mean_square) {
  return rate * mean_square / (2 * (1 - rate * mean));
}

TEST_CASE("jobs of the whole cluster wait as Pollaczek and Khinchine say", "[queue-forms]") {
  const auto [work, mean_square] = GENERATE(table<std::string, double>({
      {R"("1 h")", 1},
      {R"({ dist = "gamma", shape = 0.5, mean = "1 h" })", 3},
      {R"({ dist = "lognormal", sigma = 0.8, mean = "1 h" })", std::exp(0.64)},
  }));
  const Model model =
      model_of(exponential_jobs, {"jobs.a.nodes=4", "jobs.a.every=100min", "jobs.a.work=" + work});
  CAPTURE(work);
  check_mean(sample_streams(model, 400)[0].queue_time, pollaczek_khinchine(0.6, 1, mean_square));
}

TEST_CASE("with faults, they wait so on the moments of a checkpointed job", "[queue-forms]") {
  const std::string on_fault = GENERATE("requeue", "replace");
  const std::string mode =
      GENERATE(R"({ unit = "node", mtbf = "16 h" })", R"({ unit = "job", mtbf = "4 h" })");
  const Model model = model_of(R"(
    cluster.nodes = 4
    jobs.a = { every = "8 h", nodes = 4, work = "3 h" }
    checkpoint = { interval = "1 h", cost = "0.1 h" }
    recovery = { detect = "0.2 h", restart = "0.3 h" }
    run.horizon = "4000 h"
  )",
                               {"scheduler.on_fault=" + on_fault, "failure.crash=" + mode});
  // The Laplace transform of the job's time. A stretch is tried until no fault strikes it, and each
  // try but the first begins with a restart.
  const auto transform = [](double s) {
    constexpr double rate = 0.25;
    const auto passes = [&](double length) { return std::exp(-(rate + s) * length); };
    const auto fails = [&](double length) {
      return rate / (rate + s) * (1 - passes(length)) * std::exp(-s * 0.2);
    };
    const auto stretch = [&](double length) {
      return passes(length) + fails(length) * passes(length + 0.3) / (1 - fails(length + 0.3));
    };
    return stretch(1.1) * stretch(1.1) * stretch(1);
  };
  constexpr double step = 1e-4;
  const double mean = (transform(-step) - transform(step)) / (2 * step);
  const double mean_square = (transform(-step) - 2 + transform(step)) / (step * step);

  const StreamMeans jobs = sample_streams(model, 200)[0];
  CAPTURE(on_fault, mode);
  check_mean(jobs.queue_time, pollaczek_khinchine(1.0 / 8, mean, mean_square));
  check_mean(jobs.turnaround, pollaczek_khinchine(1.0 / 8, mean, mean_square) + mean);
  check_mean(jobs.held_nodes, 4 * mean / 8);
}

TEST_CASE("two priorities follow pre-emptive resume M/G/1, or else Cobham", "[queue-forms]") {
  const std::string toml = R"(
    cluster.nodes = 2
    checkpoint.interval = "continuous"
    run.horizon = "2000 h"
    jobs.low = { every = "5 h", nodes = 2, work = { dist = "uniform", min = "1 h", max = "3 h" } }
    [jobs.high]
    every = "4 h"
    nodes = 2
    work = { dist = "exponential", mean = "1 h" }
    priority = 1
  )";
  constexpr double high_load = 0.25;
  constexpr double load = 0.65;
  constexpr double high_residual = 0.25 * 2 / 2;  // the rate times half the mean square
  constexpr double residual = high_residual + 0.2 * (13.0 / 3) / 2;
  constexpr double low_wait = residual / ((1 - high_load) * (1 - load));

  const auto cobham = sample_streams(model_of(toml), 300);
  check_mean(cobham[0].queue_time, residual / (1 - high_load));
  check_mean(cobham[1].queue_time, low_wait);

  const auto resumed = sample_streams(model_of(toml, {"scheduler.preempt=true"}), 300);
  check_mean(resumed[0].queue_time, high_residual / (1 - high_load));
  check_mean(resumed[1].turnaround, low_wait + 2 / (1 - high_load));
  check_mean(resumed[1].queue_time, low_wait + 2 / (1 - high_load) - 2);
}

TEST_CASE("one job that replaces its nodes fares like the single job", "[queue-forms]") {
  const std::string cluster = R"(
    cluster = { nodes = 18, nodes_per_rack = 6 }
    checkpoint = { interval = "2 h", cost = "3 min" }
    recovery.detect = "4 min"
    recovery.diagnose = { dist = "exponential", mean = "15 min" }
    recovery.restart = "9 min"
    failure.host = { unit = "node", mtbf = "10d", repair = { dist = "exponential", mean = "20h" } }
    failure.rack = { unit = "rack", mtbf = "30 d", repair = "5 h" }
    failure.software = { unit = "job", mtbf = "60 h" }
  )";
  const Model single = model_of(cluster + R"(job = { nodes = 16, work = "100 h" })");
  const Model shared =
      model_of(cluster + R"(jobs.x = { nodes = 16, work = "100 h", on_fault = "replace" })");
  Simulator first(single);
  Simulator second(shared);
  std::array<Moments, 8> differences;
  for (std::uint64_t index = 0; index < 10'000; ++index) {
    const Outcome& alone = first.run({1, index});
    const SharedOutcome& among = *second.run({2, index}).shared;
    const JobTotals& job = among.groups[0].all;
    const double time = job.turnaround.totals().sum;
    const std::array difference{
        alone.wall_time - time,
        static_cast<double>(alone.wall_time > 130) - static_cast<double>(time > 130),
        static_cast<double>(alone.wall_time > 190) - static_cast<double>(time > 190),
        static_cast<double>(alone.interruptions) - static_cast<double>(job.interruptions),
        alone.ledger[Account::lost] - among[NodeAccount::lost] / 16,
        alone.ledger[Account::detect] - among[NodeAccount::detect] / 16,
        alone.ledger[Account::diagnose] - among[NodeAccount::diagnose] / 16,
        alone.ledger[Account::restart] - among[NodeAccount::restart] / 16};
    for (std::size_t i = 0; i < difference.size(); ++i) differences.at(i).add(difference.at(i));
  }
  for (const Moments& difference : differences) check_within_4_se(estimate_mean(difference), 0);
}

TEST_CASE("a fault of the job grows with its size only with `per`", "[queue-forms]") {
  const auto [per, small_units, large_units] = GENERATE(table<std::string, double, double>({
      {"", 1, 1},
      {R"(, per = "node")", 1, 3},
      {R"(, per = "gpu")", 4, 12},
  }));
  const Model model = model_of(R"(
    cluster = { nodes = 6, gpus_per_node = 4 }
    checkpoint.interval = "continuous"
    jobs.a = { nodes = 1, work = "20 h" }
    jobs.b = { nodes = 3, work = "20 h" }
    failure.bug = { unit = "job", mtbf = "20 h")" +
                               per + " }");
  Simulator simulator(model);
  std::array<Moments, 2> interruptions;
  for (std::uint64_t index = 0; index < 3000; ++index) {
    const SharedOutcome& outcome = *simulator.run({1, index}).shared;
    interruptions[0].add(static_cast<double>(outcome.groups[0].all.interruptions));
    interruptions[1].add(static_cast<double>(outcome.groups[1].all.interruptions));
  }
  check_mean(interruptions[0], small_units);
  check_mean(interruptions[1], large_units);
}

TEST_CASE("daily and weekly shape the arrivals and keep their mean", "[queue-forms]") {
  const Model model = model_of(R"(
    cluster.nodes = 10
    run.horizon = "700 d"
    [jobs.a]
    every = "1 h"
    nodes = 1
    work = "1 min"
    daily = [0, 1, 3]
    weekly = [2, 1, 1, 1, 1, 1, 0]
  )");
  std::array<double, 21> counts{};  // by eight hours of the week
  for (const Trace::Run& run : whole_trace(model).runs) {
    if (run.submitted < 0 || run.submitted >= 700 * 24) continue;
    ++counts.at(static_cast<std::size_t>(run.submitted / 8) % counts.size());
  }
  const std::array daily{0.0, 0.25, 0.75};
  const std::array weekly{2, 1, 1, 1, 1, 1, 0};
  for (std::size_t part = 0; part < counts.size(); ++part) {
    const double expected = 100 * 24 * weekly.at(part / 3) * daily.at(part % 3);
    CAPTURE(part);
    check_within_4_se({counts.at(part), std::sqrt(expected)}, expected);
  }
}

TEST_CASE("an overload ends, and shows as a growing backlog", "[queue-forms]") {
  const int load = GENERATE(2, 20);
  const Model model = model_of(R"(
    cluster.nodes = 1
    jobs.a = { nodes = 1, work = "1 h" }
    run.horizon = "100 h"
  )",
                               {fmt::format("jobs.a.every={}min", 60 / load)});
  CHECK(model.shared->offered_load == near(load, 1e-9));
  Simulator simulator(model);
  Moments growth;
  for (std::uint64_t index = 0; index < 30; ++index) {
    const SharedOutcome& outcome = *simulator.run({1, index}).shared;
    const JobTotals& jobs = outcome.groups[0].all;
    growth.add(outcome.backlog_growth);
    REQUIRE(jobs.submitted == jobs.completed + outcome.unfinished);
    REQUIRE(jobs.queue_time.totals().count == jobs.submitted);
    if (load == 20) REQUIRE(outcome.unfinished > 0);
  }
  check_within_4_se(estimate_mean(growth), 100.0 * (load - 1));
}

}  // namespace
}  // namespace faultline::test

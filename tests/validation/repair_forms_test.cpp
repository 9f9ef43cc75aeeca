// Repair hours, bursts of neighbours, and the nodes that are in repair today.

#include <fmt/format.h>

#include <set>

#include "faultline/engine/trace.hpp"
#include "support/catch.hpp"
#include "support/sampled.hpp"

namespace faultline::test {
namespace {

// Few nodes are out at once, so faults are nearly a Poisson process with one in 10 h.
const std::string large_fleet = R"(
  cluster = { nodes = 36000, nodes_per_rack = 18 }
  job.nodes = 18000
  checkpoint.interval = "continuous"
  run.horizon = "1 ms"
  failure.a = { unit = "node", mtbf = "360000 h", repair = "10 h" }
)";

const Override office_hours{"repair.hours=Mon-Fri 09:00-17:00"};

/// The mean of `value` over the traces of a scenario.
template <class Value>
Estimate mean_in_traces(const std::string& toml, const std::vector<Override>& overrides,
                        std::uint64_t count, Value value) {
  const Model model = resolve(parse_scenario(toml, overrides));
  Moments moments;
  for (std::uint64_t index = 0; index < count; ++index) {
    moments.add(value(trace(model, {1, index}, 100'000)));
  }
  return estimate_mean(moments);
}

TEST_CASE("nodes that wait for repair hours are out at the start", "[start]") {
  // By Little's law, with the mean wait of four nights and a weekend, or of a weekly sweep.
  const auto [hours, time_zero, hours_out] = GENERATE(table<std::string, std::string, double>({
      {"Mon-Fri 09:00-17:00", "", 10 + (4 * 16.0 * 16 + 64 * 64) / 2 / 168},
      {"Tue 10:00", "", 10 + 84},
      {"Mon-Fri 09:00-17:00", "Mon 08:00", 10 + 63},
      {"Mon-Fri 09:00-17:00", "Wed 12:00", 10},
  }));
  std::vector<Override> overrides{{"repair.hours=" + hours}};
  if (!time_zero.empty()) overrides.push_back({"repair.time_zero=" + time_zero});
  check_within_4_se(Sampled(large_fleet, 4000, overrides).mean("peak_nodes_out"), hours_out / 10);
  overrides.insert(overrides.end(), {{"failure.a.any_hour=true"}, {"repair.factor=3"}});
  check_within_4_se(Sampled(large_fleet, 4000, overrides).mean("peak_nodes_out"), 3);
}

TEST_CASE("a repair ends at the next opening, and its crew does not wait", "[closed-form]") {
  // One crew needs 10 h for each: they are ready on Friday at 16:00, and in the weekend.
  const Model model = resolve(parse_scenario(large_fleet, {office_hours,
                                                           {"repair.time_zero=Fri 06:00"},
                                                           {"repair.crews=1"},
                                                           {"failure.a.fit=0"},
                                                           {"today.in_repair=3"},
                                                           {"today.repair=10h"},
                                                           {"run.horizon=100h"}}));
  std::multiset<double> back;
  for (const Trace::Failure& each : trace(model, {}, 100).failures)
    back.insert(each.repaired.value());
  CHECK(back == std::multiset<double>{10, 75, 75});
}

TEST_CASE("a burst of a rack's size is the outage of a rack", "[closed-form]") {
  // The job has 16 nodes in each rack and no other rack, so it computes only while all four work.
  const std::string four_racks = R"(
    cluster = { nodes = 72, nodes_per_rack = 18 }
    job.nodes = 64
    locality.nodes = 16
    checkpoint.interval = "continuous"
    run.horizon = "2000 h"
    [failure.a]
    unit = "cluster"
    mtbf = "100 h"
    repair = { dist = "exponential", mean = "40 h" }
    burst = 18
    adjacent = true
    together = true
  )";
  check_within_4_se(Sampled(four_racks, 2000).mean("goodput"), std::pow(400.0 / 440, 4));
}

TEST_CASE("a burst of neighbours strikes all nodes alike", "[closed-form]") {
  // Of 12 nodes in racks of 4, the job has the first. A burst that spans racks starts at one.
  const auto [size, hits] =
      GENERATE(table<int, double>({{3, 3.0 / 12}, {8, 8.0 / 12}, {5, 2.0 / 3}}));
  const Sampled run(fmt::format(R"(
    cluster = {{ nodes = 12, nodes_per_rack = 4 }}
    job.nodes = 1
    run.horizon = "100 h"
    failure.a = {{ unit = "cluster", mtbf = "10 h", burst = {}, adjacent = true }}
  )",
                                size),
                    4000);
  check_within_4_se(run.mean("interruptions"), 10 * hits);
}

TEST_CASE("a replay can keep the log's racks", "[closed-form]") {
  // The log's second rack is out for half the time. The job needs any one whole rack.
  const Sampled run(R"(
    cluster = { nodes = 4, nodes_per_rack = 2 }
    job.nodes = 2
    locality.nodes = 2
    checkpoint.interval = "continuous"
    run.horizon = "100 h"
    replay = { nodes = 4, span = "20 h", neighbours = true }
    failure.a = { unit = "node", log = [[1, 2, 10], [1, 3, 10]] }
  )",
                    200);
  CHECK(run.summary.at("failures", "a").mean.value == near(2 * 100 / 20.0));
  CHECK(run.mean("goodput").value == near(1));
}

/// The mean time from now until the nodes that are out at time 0 are back.
double time_left_today(const Trace& replay) {
  double sum = 0;
  double count = 0;
  for (const Trace::Failure& each : replay.failures) {
    if (each.impact != Trace::Impact::warm_up) continue;
    sum += each.repaired.value();
    ++count;
  }
  CHECK(count == 4);
  return sum / count;
}

TEST_CASE("the nodes in repair today have the residual times of their modes' repairs", "[start]") {
  const std::string today = R"(
    cluster = { nodes = 40, nodes_per_rack = 4 }
    job.nodes = 20
    run.horizon = "2000 h"
    today.in_repair = 4
    failure.a = { unit = "node", mtbf = "1e6 h", repair = "10 h" }
  )";
  const auto left = [&](const std::vector<Override>& overrides) {
    return mean_in_traces(today, overrides, 3000, time_left_today);
  };
  // The mean residual time of a repair R is E[R^2] / 2 E[R], over all faults.
  check_within_4_se(left({}), 5);
  check_within_4_se(left({{"today.in_repair=[0, 7, 8, 39]"}, {"run.warmup=0h"}}), 5);
  check_within_4_se(
      left(
          {{R"(failure.b={ unit = "gpu", mtbf = "8e7 h", repair = { dist = "exponential", mean = "50 h" } })"}}),
      (100 + 0.1 * 2 * 2500) / 2 / (10 + 0.1 * 50));
  check_within_4_se(left({{R"(failure.b={ unit = "rack", mtbf = "1e6 h", repair = "30 h" })"}}),
                    (100 + 900) / 2.0 / (10 + 30));
  check_within_4_se(
      left({{"failure.a.repair=staged"}, {"repair.automatic.time=4h"}, {"repair.manual.time=6h"}}),
      5);
  // A mode that is new has had no fault yet, but nothing else can have taken them out.
  check_within_4_se(
      left({{R"(failure.a.lifetime={ dist = "weibull", shape = 2, scale = "1e6 h" })"}}), 5);
  // With one crew, three wait for their whole repairs.
  check_within_4_se(left({{"repair.crews=1"}}), 5 + 15);
  // An hour before Monday's opening, the repairs of 63 h have ended, and those of 10 h have not.
  check_within_4_se(left({office_hours, {"repair.time_zero=Mon 08:00"}}),
                    (63 * 1 + 1 * 1 + 8 * 5 + 1 * 25) / 73.0);
  // Shortages are rare, but only one can have put so many nodes out. What is left of it is 100 h.
  check_within_4_se(left({{R"(shortages={ share = 1, every = "1000 h", lasts = "100 h" })"},
                          {"failure.a.repair=1min"}}),
                    100);
}

TEST_CASE("the nodes in repair today can be those of a log", "[start]") {
  const Estimate left = mean_in_traces(R"(
    cluster.nodes = 400
    job.nodes = 20
    run.horizon = "40 h"
    today.in_repair = 4
    replay = { nodes = 400, span = "1e6 h" }
    failure.a = { unit = "node", log = [[1, 2, 10], [9, 3, 30]] }
  )",
                                       {}, 3000, time_left_today);
  check_within_4_se(left, (100 + 900) / 2.0 / (10 + 30));
}

}  // namespace
}  // namespace faultline::test

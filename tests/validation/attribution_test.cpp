// What counts as a success, and to which failure mode lost time is attributed.

#include <fmt/format.h>

#include "support/catch.hpp"
#include "support/sampled.hpp"

namespace faultline::test {
namespace {

const std::string corruptible = R"(
  cluster.nodes = 8
  job = { nodes = 8, work = "100 h", deadline = "110 h" }
  checkpoint.interval = "continuous"
  cost.gpu_hour = 1
  failure.sdc = { unit = "job", effect = "corrupt", mtbf = "100 h", detect = "200 h" }
)";

TEST_CASE("corruption that is pending at the end is found, and the work done again",
          "[closed-form]") {
  const Sampled run(corruptible, 20'000);
  check_probability(run.mean("service_reliability").value, std::exp(-1), 20'000);
  // Each corruption of kept work costs the whole time until it is found, and one is expected.
  check_within_4_se(run.mean("completion_time"), 300);
  check_within_4_se(run.mean("cost"), 64 * 300);
  check_within_4_se(run.summary.at("time_by_mode", "sdc").mean, 200);
  CHECK(run.mean("undetected_corruption").value == 0);
}

TEST_CASE("corruption that is never found is a miss at every deadline", "[closed-form]") {
  const Sampled run(corruptible, 20'000, {{"failure.sdc.found=0"}});
  check_probability(run.mean("service_reliability").value, std::exp(-1), 20'000);
  CHECK(run.curve("service_reliability").probabilities.back().value ==
        run.mean("service_reliability").value);
  check_probability(run.mean("undetected_corruption").value, -std::expm1(-1), 20'000);
}

TEST_CASE("work that is corrupt at the horizon is not kept", "[closed-form]") {
  const Sampled run(R"(
    cluster.nodes = 8
    job.nodes = 8
    checkpoint.interval = "continuous"
    failure.sdc = { unit = "job", effect = "corrupt", mtbf = "100 h", detect = "200 h" }
    run.horizon = "100 h")",
                    20'000);
  check_within_4_se(run.mean("goodput"), -std::expm1(-1));
}

TEST_CASE("C4D detects a fault that belongs to no node, but cannot localise it", "[closed-form]") {
  const std::string toml = R"(
    cluster.nodes = 8
    job = { nodes = 8, work = "240 h" }
    checkpoint.interval = "continuous"
    failure.bug = { unit = "job", mtbf = "24 h", idle_factor = 0, detect = "1 h", diagnose = "2 h" }
    diagnosis = { policy = "c4d", c4d.non_communication_hang.detect = "6 min" }
  )";
  const Sampled run(toml, 5000, {{GENERATE("failure.bug.unit=job", "failure.bug.unit=cluster")}});
  check_within_4_se(run.time("detect"), 10 * 0.1);
  check_within_4_se(run.time("diagnose"), 10 * 2);
  CHECK(run.mean("localised").value == 0);

  const Sampled stated(toml, 5000, {{"failure.bug.syndrome=non_communication_hang"}});
  check_within_4_se(stated.mean("localised"), 10);
}

TEST_CASE("a fault that spreads takes the copies of the neighbours that it hits", "[closed-form]") {
  const double spread = GENERATE(0.3, 1.0);
  // Each fault strikes a rack of four that the job holds.
  const Sampled run(R"(
    cluster = { nodes = 8, nodes_per_rack = 4 }
    job.nodes = 8
    checkpoint = { interval = "100 h", memory = { interval = "1 s", copy = "same_rack" } }
    failure.x = { unit = "node", mtbf = "80 h", repair = "0 h" }
    run.horizon = "50 h")",
                    10'000, {{fmt::format("failure.x.spread={}", spread)}});
  // The node opposite does no harm unless one between them is hit too.
  const double takes_copy = 1 - (1 - spread) * (1 - spread);
  const double rate = 0.1 * takes_copy;
  check_within_4_se(run.time("productive"), -std::expm1(-rate * 50) / rate);
}

Estimate slowdown_of(const Sampled& run, const char* mode) {
  return run.summary.at("slowdown_by_mode", mode).mean;
}

const std::string slowable = R"(
  cluster = { nodes = 8, nodes_per_rack = 4 }
  job.nodes = 8
  checkpoint.interval = "continuous"
  run.horizon = "2000 h"
)";

TEST_CASE("the slowdown of kept work is attributed to the slowest straggler", "[closed-form]") {
  const std::string stragglers = R"(
    failure.mild = { unit = "job", effect = "slow", slowdown = 1.25, mtbf = "10 h", duration = "2 h", found = 0 }
    failure.severe = { unit = "job", effect = "slow", slowdown = 2, mtbf = "20 h", duration = "2 h", found = 0 }
  )";
  const Sampled run(slowable + stragglers, 500);
  const double severe = -std::expm1(-0.1);
  const double mild = -std::expm1(-0.2) * (1 - severe);
  check_within_4_se(slowdown_of(run, "severe"), 2000 * severe * 0.5);
  check_within_4_se(slowdown_of(run, "mild"), 2000 * mild * 0.2);

  const Sampled lossy(slowable + stragglers + R"(failure.crash = { unit = "job", mtbf = "10 h" })",
                      50, {{"checkpoint.interval=5h"}});
  CHECK(slowdown_of(lossy, "mild").value + slowdown_of(lossy, "severe").value ==
        near(lossy.time("slowdown").value, 1e-9));
  CHECK(slowdown_of(lossy, "crash").value == 0);
}

TEST_CASE("a shrunken job's slowdown is attributed to the modes whose nodes are out",
          "[closed-form]") {
  const Sampled run(slowable + R"(
    elastic.replica_nodes = 1
    failure.brief = { unit = "node", mtbf = "100 h", repair = "1 h" }
    failure.long = { unit = "node", mtbf = "1000 h", repair = "40 h" })",
                    1000, {{GENERATE("elastic.policy=shrink", "elastic.policy=replica_local")}});
  const Estimate brief = slowdown_of(run, "brief");
  CHECK(brief.value + slowdown_of(run, "long").value == near(run.time("slowdown").value, 1e-9));
  check_within_4_se(brief, 2000 * 0.01 / 1.05);
}

TEST_CASE("cooling and network faults are charged only with the slowdown that they add",
          "[closed-form]") {
  const Sampled hot(slowable + R"(
    heat = {}
    failure.fan = { unit = "cluster", effect = "heat", heats = 40, mtbf = "90 h", repair = "10 h" })",
                    500);
  const double pace = hot.model.cluster.heat->points[1].pace;
  REQUIRE(pace > 1.05);
  check_within_4_se(slowdown_of(hot, "fan"), 2000 * 0.1 * (1 - 1 / pace));

  const Sampled thin(slowable + R"(
    network = { communication = 0.5, ports = 8, routing = "spray", oversubscription = 3 }
    failure.link = { unit = "link", mtbf = "3000 h", repair = "10 h" }
    failure.bug = { unit = "job", mtbf = "100 h" })",
                     50);
  const double healthy = (thin.model.job.healthy_fabric_pace - 1) * thin.time("productive").value;
  CHECK(slowdown_of(thin, "link").value ==
        Approx(thin.time("slowdown").value - healthy).epsilon(1e-6));
  CHECK(slowdown_of(thin, "link").value > 0);
  CHECK(slowdown_of(thin, "bug").value == 0);
}

}  // namespace
}  // namespace faultline::test

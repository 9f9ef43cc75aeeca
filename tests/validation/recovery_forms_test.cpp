// Closed forms for the effects, for diagnosis, for checkpoints, for elastic jobs and for heat.

#include <fmt/format.h>

#include <boost/math/distributions/binomial.hpp>

#include "support/catch.hpp"
#include "support/sampled.hpp"

namespace faultline::test {
namespace {

// Faults come only while the job computes: five in its 100 h of work.
const std::string five_faults = R"(
  cluster = { nodes = 40, gpus_per_node = 2, nodes_per_rack = 4 }
  job = { nodes = 20, work = "100 h" }
  checkpoint.interval = "continuous"
  failure.a = { unit = "node", mtbf = "400 h", idle_factor = 0 }
)";

Estimate by_mode(const Sampled& run, const char* mode) {
  return run.summary.at("interruptions_by_mode", mode).mean;
}

TEST_CASE("a failed restart escalates, starting from the mode's rung", "[closed-form]") {
  const std::string toml = five_faults + R"(
    recovery.restart = "0.5 h"
    ladder.in_process = { time = "0.1 h", success = 0.6 }
    ladder.in_job = { time = { dist = "exponential", mean = "1 h" }, success = 0.7 }
    ladder.person = { time = "3 h", success = 0.8 }
  )";
  const double person = 3 / 0.8;
  const double in_job = 1 + 0.3 * person;
  const auto row = GENERATE_COPY(table<const char*, double>({{"title=lowest", 0.1 + 0.4 * in_job},
                                                             {"failure.a.repair=1h", in_job},
                                                             {"failure.a.rung=person", person}}));
  const Sampled run(toml, 20'000, {{std::get<0>(row)}});
  check_within_4_se(run.time("restart"), 5 * (0.5 + std::get<1>(row)));
}

TEST_CASE("a drain loses no work", "[closed-form]") {
  const Sampled run(
      five_faults + R"(recovery = { detect = "9 h", restart = "2 h" })", 20'000,
      {{"failure.a.effect=drain"}, {"checkpoint.interval=none"}, {"checkpoint.cost=1h"}});
  CHECK(run.time("lost").value + run.time("detect").value == 0);
  check_within_4_se(run.mean("completion_time"), 100 + 5 * (1 + 2));
}

TEST_CASE("planned maintenance comes on time, and lasts for its window", "[closed-form]") {
  const Sampled run(five_faults + R"(
    recovery.restart = "1 h"
    failure.window = { unit = "job", effect = "drain", every = "30 h", first = "10 h", window = "4 h" }
    failure.rolling = { unit = "rack", effect = "drain", every = "4000 h", first = "50 h", repair = "1 h" }
  )",
                    2,
                    {{"failure.a.afr=0"}, {"checkpoint.interval=none"}, {"checkpoint.cost=0.5h"}});
  CHECK(by_mode(run, "window").value == 4);
  CHECK(run.mean("completion_time").value == near(100 + 4 * (4 + 1) + 1.5));
}

TEST_CASE("a hang lasts until the timeout, unless C4D sees it", "[closed-form]") {
  const std::string toml = five_faults + R"(
    recovery = { detect = "1 s", diagnose = "4 h" }
    diagnosis.timeout = "1 h"
    diagnosis.c4d.isolate = "0.1 h"
    diagnosis.c4d.communication_hang = { detect = { dist = "exponential", mean = "0.5 h" }, localise = 0.9 }
  )";
  const Sampled manual(toml, 20'000, {{"failure.a.effect=hang"}});
  check_within_4_se(manual.time("detect"), 5);
  check_within_4_se(manual.time("diagnose"), 5 * 4);
  const Sampled c4d(toml, 20'000, {{"failure.a.effect=hang"}, {"diagnosis.policy=c4d"}});
  check_within_4_se(c4d.time("detect"), 5 * 0.5 * (1 - std::exp(-2)));
  check_within_4_se(c4d.time("diagnose"), 5 * (0.9 * 0.1 + 0.1 * 4));
}

TEST_CASE("a wrong diagnosis leaves the fault to strike again", "[closed-form]") {
  const std::string toml = five_faults + R"(
    diagnosis = { wrong_node = 0.3, no_node = 0.1, relapse = "1 ms", false_alarm_every = "50 h" }
    repair.automatic.time = "0 h"
  )";
  const Sampled run(toml, 20'000, {{"failure.a.repair=staged"}});
  check_within_4_se(by_mode(run, "a"), 5 / 0.6);
  check_within_4_se(run.mean("automatic_repairs"), 5 / 0.6 * 0.9);
  check_within_4_se(by_mode(run, "false_alarm"), 2);
  const Sampled c4d(
      toml, 20'000,
      {{"failure.a.repair=staged"},
       {"diagnosis.policy=c4d"},
       {R"(diagnosis.c4d.non_communication_hang={ detect = "0 s", localise = 0.5, wrong_node = 0.1 })"}});
  check_within_4_se(c4d.mean("interruptions"), 5 / (0.5 * 0.9 + 0.5 * 0.6));
}

TEST_CASE("evicting a group trades spares for time", "[closed-form]") {
  const Sampled run(five_faults + R"(
    recovery.diagnose = "9 h"
    diagnosis.group = { nodes = 4, diagnose = "1 h", hold = "3 h" }
  )",
                    20'000, {{"failure.a.repair=0h"}, {"cluster.nodes=20"}, {"repair.crews=1"}});
  check_within_4_se(run.time("diagnose"), 5);
  check_within_4_se(run.time("wait"), 5 * 3 * 3);
}

TEST_CASE("the slowest straggler sets the pace", "[closed-form]") {
  const Sampled run(R"(
    cluster.nodes = 1
    job.nodes = 1
    run.horizon = "2000 h"
    failure.a = { unit = "job", mtbf = "4 h", effect = "slow", slowdown = 3, found = 0, duration = "1 h" }
    failure.b = { unit = "job", mtbf = "1 h", effect = "slow", slowdown = 1.5, found = 0, duration = "1 h" }
  )",
                    500);
  const double no_a = std::exp(-0.25);
  const double no_b = std::exp(-1);
  Estimate goodput = run.mean("goodput");
  goodput.standard_error += 0.5 / 2000 / 4;  // the first hour begins with none
  check_within_4_se(goodput, (1 - no_a) / 3 + no_a * ((1 - no_b) / 1.5 + no_b));
}

TEST_CASE("a straggler slows the job until it is found, and is then drained", "[closed-form]") {
  const Sampled run(R"(
    cluster.nodes = 1
    job.nodes = 1
    recovery.restart = "1 h"
    checkpoint.cost = "0.5 h"
    run.horizon = "1e4 h"
    failure.a = { unit = "job", mtbf = "10 h", effect = "slow", slowdown = 2, detect = "3 h", diagnose = "1 h" }
  )",
                    200);
  check_within_4_se(run.mean("goodput"), (10 + 4 / 2.0) / (10 + 4 + 0.5 + 1));
  CHECK(run.time("lost").value == 0);
}

TEST_CASE("corruption is rolled back, as far as checkpoints are kept", "[closed-form]") {
  const std::vector<Override> corrupt{
      {"failure.a.effect=corrupt"}, {"failure.a.detect=30h"}, {"failure.a.mtbf=1000h"}};
  const auto sample = [&](std::vector<Override> more) {
    more.insert(more.begin(), corrupt.begin(), corrupt.end());
    return Sampled(five_faults, 20'000, more);
  };
  SECTION("to the instant before") {
    const Sampled run = sample({});
    check_within_4_se(run.time("lost"), 0.02 * (70 * 30 + 30 * 30 / 2.0));
    check_within_4_se(run.time("detect"), 0.02 * 30 * 30 / 2);
  }
  SECTION("to the last clean checkpoint, or the start") {
    const bool kept = GENERATE(true, false);
    // With three kept, a corruption costs all the work, but for one in the last three pieces.
    const double after_restarts = std::expm1(0.02 * 70) + 3 * std::expm1(0.02 * 10);
    const Sampled run =
        sample({{"checkpoint.interval=10h"}, {kept ? "checkpoint.keep=4" : "checkpoint.keep=3"}});
    check_within_4_se(run.mean("corruptions_found"),
                      kept ? 10 * std::expm1(0.02 * 10) : after_restarts);
  }
  SECTION("or never") {
    check_probability(sample({{"failure.a.found=0"}}).mean("undetected_corruption").value,
                      1 - std::exp(-2), 20'000);
  }
}

TEST_CASE("a checkpoint in the background counts only once it is persisted", "[closed-form]") {
  const Sampled run(five_faults, 300,
                    {{"checkpoint={ interval = '10 h', persist = '6 h' }"}, {"job.work=2e4h"}});
  const double saved_per_attempt = 10 * std::exp(-0.05 * 16) / -std::expm1(-0.05 * 10);
  check_within_4_se(run.mean("goodput"), 0.05 * saved_per_attempt);
}

TEST_CASE("the extent of a fault decides which tier survives", "[closed-form]") {
  const auto row = GENERATE(table<const char*, const char*, double>({
      {"failure.a.idle_factor=0", "none", 2},
      {"failure.a.repair=0h", "none", 20},
      {"failure.a.repair=0h", "same_rack", 2},
      {"failure.a={ unit = 'rack', mtbf = '100 h', repair = '0 h' }", "same_rack", 20},
      {"failure.a={ unit = 'rack', mtbf = '100 h', repair = '0 h' }", "same_pod", 2},
  }));
  const double interval = std::get<2>(row);
  const Sampled run(
      five_faults, 20'000,
      {{std::get<0>(row)},
       {"checkpoint={ interval = '20 h', load = '3 h' }"},
       {fmt::format("checkpoint.memory={{ interval = '2 h', slowdown = 1.1, copy = '{}' }}",
                    std::get<1>(row))}});
  const double interruptions = 100 / interval * std::expm1(0.05 * 1.1 * interval);
  // Before the first checkpoint there is nothing in memory.
  const double from_files = interval == 2 ? std::expm1(0.05 * 1.1 * 2) : interruptions;
  check_within_4_se(run.mean("interruptions"), interruptions);
  check_within_4_se(run.mean("restores_from_file_system"), from_files);
  check_within_4_se(run.time("restart"), 3 * from_files);
  CHECK(run.time("slowdown").value == near(10, 1e-9));
}

const std::string window_of_twelve = R"(
  cluster = { nodes = 12, gpus_per_node = 2, nodes_per_rack = 2 }
  job.nodes = 12
  checkpoint.interval = "continuous"
  run = { horizon = "200 h", warmup = "100 h" }
)";

TEST_CASE("a job that shrinks runs on the replicas that it can fill", "[closed-form]") {
  const Sampled run(window_of_twelve + R"(
    elastic = { policy = "shrink", replica_nodes = 3, min_replicas = 3 }
    failure.a = { unit = "node", mtbf = "40 h", repair = { dist = "exponential", mean = "10 h" } }
  )",
                    4000);
  const boost::math::binomial up(12, 0.8);
  const double three = pdf(up, 9) + pdf(up, 10) + pdf(up, 11);
  check_within_4_se(run.time("productive"), 200 * (pdf(up, 12) + 0.75 * three));
  check_within_4_se(run.time("slowdown"), 200 * 0.25 * three);
}

TEST_CASE("placement decides how many replicas a rack fault stops", "[closed-form]") {
  const bool scattered = GENERATE(false, true);
  const Sampled run(window_of_twelve + R"(
    elastic = { policy = "replica_local", replica_nodes = 2, slowdown = 1.25 }
    failure.a = { unit = "rack", mtbf = "100 h", restart = "2 h" }
  )",
                    300,
                    {{scattered ? "elastic.placement=scattered" : "elastic.placement=packed"},
                     {"run.horizon=1e4h"},
                     {"job.nodes=24"},
                     {"cluster.nodes=24"}});
  check_within_4_se(run.mean("goodput"), std::exp(-0.02 * (scattered ? 2 : 1)) / 1.25);
}

TEST_CASE("a replica's fault stalls the whole job, but loses no work", "[closed-form]") {
  const Sampled run(five_faults + R"(
    recovery.detect = "0.25 h"
    elastic = { policy = "replica_local", replica_nodes = 2, stall = "0.5 h" }
  )",
                    20'000, {{"checkpoint.interval=none"}});
  check_within_4_se(run.mean("completion_time"), 100 + 5 * 0.75);
}

// At 500 W a GPU is at 25 + 50 = 75 degrees, and at 35 when idle.
const std::string hot_gpus = window_of_twelve + R"(
  power = { peak = 500, idle = 100, utilisation = 1, compute_share = 0.5, host = 0, pue = 1 }
  heat = { inlet = 25, rise = 50, throttle = 85, reference = 65, activation_energy = 0.6 }
  failure.a = { unit = "gpu", mtbf = "1000 h" }
)";

double against_65_degrees(double celsius) {
  return std::exp(0.6 * 11604.518 * (1 / 338.15 - 1 / (celsius + 273.15)));
}

TEST_CASE("hazard follows temperature, and a cap trades speed for it", "[closed-form]") {
  const Sampled racks(hot_gpus, 20'000, {{"heat.inlet=[15, 25, 35]"}, {"cluster.nodes=18"}});
  const double busy =
      8 * (against_65_degrees(65) + against_65_degrees(75) + against_65_degrees(85));
  const double idle =
      4 * (against_65_degrees(25) + against_65_degrees(35) + against_65_degrees(45));
  check_within_4_se(racks.summary.at("failures", "a").mean, 0.2 * (busy + idle));

  const Sampled capped(hot_gpus + "cost = { gpu_hour = 2, kwh = 0.5 }", 20'000,
                       {{"power.cap=150"}});
  check_within_4_se(capped.mean("interruptions"), 0.2 * 24 * against_65_degrees(40));
  CHECK(capped.mean("goodput").value == near(1 / 1.5, 1e-9));  // at half the clock
  CHECK(capped.mean("energy").value == near(24 * 0.15 * 200, 1e-9));
  CHECK(capped.mean("cost").value == near(24 * 200 * (2 + 0.5 * 0.15), 1e-9));
}

TEST_CASE("a cooling fault throttles its racks and raises their hazard", "[closed-form]") {
  const Sampled run(hot_gpus + R"(
    failure.b = { unit = "rack", effect = "heat", heats = 45, mtbf = "90 h", repair = { dist = "exponential", mean = "10 h" } }
  )",
                    10'000);
  // At an inlet of 70 degrees the GPUs may draw 150 W.
  const double all_cool = std::pow(0.9, 6);
  check_within_4_se(run.mean("goodput"), all_cool + (1 - all_cool) / 1.5);
  check_within_4_se(run.summary.at("failures", "a").mean,
                    0.2 * 24 * (0.9 * against_65_degrees(75) + 0.1 * against_65_degrees(85)));
}

TEST_CASE("each restart is a thermal cycle", "[closed-form]") {
  const Sampled run(hot_gpus + R"(failure.b = { unit = "gpu", cycles = 400 })", 20'000,
                    {{"heat.activation_energy=0"}, {"heat.reference_swing=20"}});
  const double none_breaks = std::pow(1 - 2.0 * 2.0 / 400, 24);
  check_within_4_se(run.mean("interruptions"), 0.2 * 24 / none_breaks);
}

TEST_CASE("energy follows the ledger", "[closed-form]") {
  const Sampled run(five_faults + R"(
    recovery.restart = "2 h"
    power = { peak = 500, idle = 100, utilisation = 0.5, host = 50, pue = 1.5 }
    cost = { gpu_hour = 3, tokens = 2e9 }
  )",
                    20'000);
  const double wasted = 1.5 * 0.15 * (80 * 110 - 40 * 100);
  check_within_4_se(run.mean("wasted_energy"), wasted);
  check_within_4_se(run.mean("energy"), wasted + 1.5 * 0.35 * 40 * 100);
  check_within_4_se(run.mean("cost_per_million_tokens"), 3 * 80 * 110 / 2000.0);
}

}  // namespace
}  // namespace faultline::test

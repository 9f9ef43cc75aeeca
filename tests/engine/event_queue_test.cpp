// The two drivers call the same handlers, so one job must fare alike under both.

#include <array>
#include <cmath>

#include "faultline/engine/shared_outcome.hpp"
#include "faultline/engine/simulator.hpp"
#include "faultline/scenario/load.hpp"
#include "faultline/stats/moments.hpp"
#include "support/catch.hpp"

namespace faultline::test {
namespace {

const std::string job_alone = R"(
  cluster = { nodes = 20, gpus_per_node = 4, nodes_per_rack = 4 }
  job = { nodes = 16, work = "100 h" }
  checkpoint = { interval = "2 h", cost = "3 min" }
  recovery = { detect = "4 min", diagnose = { dist = "exponential", mean = "15 min" }, restart = "9 min" }
  failure.gpu = { unit = "gpu", mtbf = "40 d", repair = { dist = "exponential", mean = "30 h" } }
  failure.software = { unit = "job", mtbf = "60 h" }
)";

const std::vector<std::vector<std::string>> mechanisms_of_one_job{
    {},
    {"repair.crews=3", "run.warmup=50h", "failure.gpu.idle_factor=0"},
    {R"(failure.rack={ unit = "rack", mtbf = "15 d", repair = "5 h" })", "cluster.nodes=16"},
    {R"(failure.wear={ unit = "node", age = "9 d", idle_factor = 0, repair = "8 h", lifetime = { dist = "weibull", shape = 2, mean = "20 d" } })"},
    {R"(failure.leak={ unit = "job", idle_factor = 0, lifetime = { dist = "weibull", shape = 3, mean = "20 h" } })"},
    {R"(failure.software.per="gpu")", "failure.software.mtbf=1000h"},
    {R"(lemons={ fraction = 0.2, factor = 5, cure = 0.5 })"},
    {R"(bad_weeks={ factor = 4, every = "100 h", lasts = "30 h" })",
     R"(drift={ sigma = 0.5, per = "100 h", cap = 3 })"},
    {R"(repair.automatic={ time = "2 h", miss = 0.3 })", "repair.relapse=20h",
     R"(failure.host={ unit = "node", mtbf = "15 d", repair = "staged" })",
     R"(retirement={ faults = 3, window = "20 d", replace = "2 d" })"},
    {R"(failure.patch={ unit = "job", effect = "drain", every = "30 h", window = "1 h" })"},
    {"locality.nodes=3", "job.nodes=12"},
    {R"(failure.slow={ unit = "node", effect = "slow", slowdown = 1.4, mtbf = "20 d", detect = "3 h", found = 0.8, duration = "20 h", repair = "9 h" })"},
    {R"(failure.sdc={ unit = "node", effect = "corrupt", mtbf = "60 d", detect = "5 h", found = 0.9, repair = "9 h" })"},
    {"diagnosis={ wrong_node = 0.2, no_node = 0.1 }",
     R"(diagnosis.group={ nodes = 2, diagnose = "5 min", hold = "2 h" })"},
    {R"(ladder={ in_process = { time = "1 min", success = 0.7 }, requeue = { time = "20 min" } })",
     R"(checkpoint.memory={ interval = "10 min", cost = "2 s", copy = "same_rack" })"},
    {R"(elastic={ policy = "shrink", replica_nodes = 4, grow_after = "1 h" })", "cluster.nodes=17"},
    {R"(elastic={ policy = "replica_local", replica_nodes = 4, stall = "1 min" })",
     "cluster.nodes=17"},
    {"heat.inlet=35",
     R"(failure.pump={ unit = "rack", effect = "heat", heats = 25, mtbf = "9 d", repair = "9 h" })",
     R"(failure.solder={ unit = "gpu", cycles = 600, repair = "9 h" })", "cluster.nodes=16"},
    {R"(today={ work_done = "30 h", elapsed = "40 h", in_repair = 5 })", "run.point=true"},
};

/// The accounts of the ledger, and then the interruptions and the peak of nodes out.
using JobMoments = std::array<Moments, account_count + 2>;

JobMoments sample_job(const std::vector<Override>& overrides, std::uint64_t seed) {
  constexpr std::uint64_t trajectories = 3000;
  const Model model = resolve(parse_scenario(job_alone, overrides));
  Simulator simulator(model);
  JobMoments moments;
  for (std::uint64_t index = 0; index < trajectories; ++index) {
    const Outcome& outcome = simulator.run({seed, index});
    for (std::size_t i = 0; i < account_count; ++i) moments[i].add(outcome.ledger.hours[i]);
    moments[account_count].add(static_cast<double>(outcome.interruptions));
    moments[account_count + 1].add(outcome.peak_nodes_out);
    if (outcome.shared == nullptr) continue;
    double node_hours = 0;
    for (const double hours : outcome.shared->node_hours) node_hours += hours;
    REQUIRE(node_hours == near(outcome.shared->hours * model.cluster.nodes, 1e-9));
  }
  return moments;
}

TEST_CASE("one job fares alike under the event queue and under the loop", "[engine]") {
  const auto index = GENERATE(range<std::size_t>(0, mechanisms_of_one_job.size()));
  std::vector<Override> overrides;
  for (const std::string& assignment : mechanisms_of_one_job[index])
    overrides.push_back({assignment});
  const JobMoments loop = sample_job(overrides, 1);
  overrides.push_back({"scheduler.policy=backfill"});
  const JobMoments queue = sample_job(overrides, 2);
  for (std::size_t measure = 0; measure < loop.size(); ++measure) {
    const double error = std::sqrt((loop[measure].variance() + queue[measure].variance()) /
                                   static_cast<double>(loop[measure].count()));
    INFO("mechanism " << index << ", measure " << measure);
    CHECK(std::abs(loop[measure].mean() - queue[measure].mean()) <= 4 * error + 1e-9);
  }
}

}  // namespace
}  // namespace faultline::test

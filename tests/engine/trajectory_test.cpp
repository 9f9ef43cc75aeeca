// Histories with scripted faults, whose ledgers are worked out by hand.

#include "engine/drivers/single_job_loop.hpp"

#include "engine/faults/independent_faults.hpp"
#include "engine/fleet/bitset_fleet.hpp"
#include "engine/jobs/plain_job.hpp"
#include "faultline/scenario/load.hpp"
#include "support/catch.hpp"

namespace faultline::test {
namespace {

// Modes stand in order of name.
enum ModeIndex : std::uint32_t { gpu, rack, software };

const std::string scripted_job = R"(
  cluster = { nodes = 6, gpus_per_node = 1, nodes_per_rack = 2 }
  job = { nodes = 4, work = "10 h" }
  run.warmup = "0 h"
  checkpoint = { interval = "4 h", cost = "1 h" }
  recovery = { detect = "1 h", diagnose = "2 h", restart = "3 h" }
  failure.gpu = { unit = "gpu", mtbf = "1 y", repair = "20 h" }
  failure.rack = { unit = "rack", mtbf = "1 y", repair = "30 h" }
  failure.software = { unit = "job", mtbf = "1 y", restart = "0.5 h" }
)";

struct Scripted {
  double time;
  std::uint32_t mode;
  std::uint32_t first_node;
};

struct ScriptedFaults : IndependentFaults {
  explicit ScriptedFaults(const Model& /*model*/) {}
  void restart(TrajectoryKey /*key*/) { next = 0; }
  [[nodiscard]] double next_time() const {
    return next < script.size() ? script[next].time : never;
  }
  Candidate pop() {
    const Scripted fault = script[next++];
    return {fault.time, 0, {fault.mode, 0, fault.first_node}};
  }
  static void pass_over(const Fault& /*fault*/, double /*now*/) {}
  static void suspend(const Fault& /*fault*/) {}
  static void take_over(const WorkInProgress& /*work*/) {}
  static void renew(const Fault& /*fault*/, double /*now*/) {}

  std::vector<Scripted> script;
  std::size_t next = 0;
};

Outcome play(const std::vector<Scripted>& script, const std::vector<Override>& overrides = {}) {
  const Model model = resolve(parse_scenario(scripted_job, overrides));
  SingleJobLoop<ScriptedFaults, BitsetFleet, PlainJob, Observer> trajectory(model);
  trajectory.faults().script = script;
  return *trajectory.run({});
}

// productive, slowdown, checkpoint, lost, detect, diagnose, wait, restart
using Hours = std::array<double, account_count>;

TEST_CASE("no checkpoint follows the last piece", "[engine]") {
  CHECK(play({}).ledger.hours == Hours{10, 0, 2, 0, 0, 0, 0, 0});
  CHECK(play({}, {{"job.work=8h"}}).wall_time == 9);
  CHECK(play({}, {{"job.work=8.000000001h"}}).ledger[Account::checkpoint] == 1);
}

TEST_CASE("a checkpoint counts only once it is written", "[engine]") {
  CHECK(play({{4.5, gpu, 0}}).ledger.hours == Hours{10, 0, 2, 4.5, 1, 2, 0, 3});
  const Outcome outcome = play({{5.5, software, 0}});
  CHECK(outcome.ledger.hours == Hours{10, 0, 2, 0.5, 1, 2, 0, 0.5});
  CHECK(outcome.modes[software].cost == 4);
  CHECK(outcome.peak_nodes_out == 0);
}

TEST_CASE("a fault joins an outage, but one during restart is an interruption", "[engine]") {
  const Outcome joined = play({{1, gpu, 0}, {3, gpu, 1}});
  CHECK(joined.interruptions == 1);
  CHECK(joined.modes[gpu].failures == 2);
  CHECK(joined.ledger.hours == Hours{10, 0, 2, 1, 1, 2, 0, 3});

  const Outcome again = play({{1, gpu, 0}, {5, software, 0}});
  CHECK(again.interruptions == 2);
  CHECK(again.ledger.hours == Hours{10, 0, 2, 1, 2, 4, 0, 1.5});
  CHECK(again.modes[gpu].cost == 5);
  CHECK(again.modes[software].cost == 3.5);
}

TEST_CASE("a spare's fault does not interrupt, and its repair starts at once", "[engine]") {
  const Outcome outcome = play({{1, rack, 4}, {2, gpu, 0}});
  CHECK(outcome.interruptions == 1);
  CHECK(outcome.peak_nodes_out == 3);
  CHECK(outcome.ledger[Account::wait] == 20);  // for node 0, sent to repair at 5
  CHECK(play({{1, rack, 4}, {11, gpu, 0}}).ledger[Account::wait] == 31 - 14);
}

TEST_CASE("nothing fails inside a unit that is out, but the unit around it can", "[engine]") {
  CHECK(play({{1, rack, 4}, {2, gpu, 5}, {3, rack, 4}}).modes[gpu].failures == 0);
  CHECK(play({{1, rack, 4}, {3, rack, 4}}).modes[rack].failures == 1);
  const Outcome outcome = play({{1, gpu, 5}, {2, rack, 4}});
  CHECK(outcome.modes[rack].failures == 1);
  CHECK(outcome.peak_nodes_out == 2);
}

TEST_CASE("crews take faults in turn", "[engine]") {
  const std::vector<Scripted> script{{1, gpu, 0}, {2, gpu, 1}};
  CHECK(play(script, {{"cluster.nodes=4"}}).ledger[Account::wait] == 20);
  CHECK(play(script, {{"cluster.nodes=4"}, {"repair.crews=1"}}).ledger[Account::wait] == 40);
}

TEST_CASE("a repair that ends as diagnosis does causes no wait", "[engine]") {
  const Outcome outcome =
      play({{1, gpu, 4}, {18, gpu, 0}}, {{"cluster.nodes=5"}, {"job.work=20h"}});
  CHECK(outcome.interruptions == 1);
  CHECK(outcome.ledger[Account::wait] == 0);
}

TEST_CASE("the horizon cuts any phase short", "[engine]") {
  const auto until = [](const char* horizon, const std::vector<Scripted>& script) {
    return play(script, {{std::string("run.horizon=") + horizon}, {"cluster.nodes=4"}});
  };
  CHECK(until("12h", {}).completed);
  CHECK_FALSE(until("11.99h", {}).completed);
  CHECK(until("7h", {}).ledger.hours == Hours{6, 0, 1, 0, 0, 0, 0, 0});
  CHECK(until("4.5h", {}).ledger.hours == Hours{4, 0, 0.5, 0, 0, 0, 0, 0});
  CHECK(until("6.5h", {{6, gpu, 0}}).ledger.hours == Hours{4, 0, 1, 1, 0.5, 0, 0, 0});
  CHECK(until("8h", {{6, gpu, 0}}).ledger.hours == Hours{4, 0, 1, 1, 1, 1, 0, 0});
  CHECK(until("10h", {{6, gpu, 0}}).ledger.hours == Hours{4, 0, 1, 1, 1, 2, 1, 0});
  CHECK(until("30h", {{6, gpu, 0}}).ledger.hours == Hours{4, 0, 1, 1, 1, 2, 20, 1});
}

TEST_CASE("after a warm-up the job starts on the lowest working nodes, or waits", "[engine]") {
  const Override warmup{"run.warmup=50h"};
  // Node 0 is back by then and node 1 is not, so the job holds 0, 2, 3 and 4.
  const auto interruptions_by = [&](std::uint32_t node) {
    return play({{-40, gpu, 0}, {-5, gpu, 1}, {1, gpu, node}}, {warmup}).interruptions;
  };
  CHECK(interruptions_by(0) == 1);
  CHECK(interruptions_by(4) == 1);
  CHECK(interruptions_by(5) == 0);

  const Outcome late = play({{-9, rack, 0}, {-5, gpu, 2}}, {warmup});
  CHECK(late.ledger.hours == Hours{10, 0, 2, 0, 0, 0, 15, 0});
  CHECK(late.peak_nodes_out == 3);
  CHECK(late.modes[rack].failures == 0);
}

}  // namespace
}  // namespace faultline::test

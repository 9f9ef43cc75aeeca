#include "faultline/scenario/load.hpp"
#include "faultline/scenario/print.hpp"
#include "faultline/scenario/variable_scenario.hpp"
#include "support/catch.hpp"

namespace faultline::test {
namespace {

const std::string two_groups = R"(cluster = { nodes = 40, nodes_per_rack = 10 }
teams.research.quota = 8
checkpoint = { interval = "1 h", cost = "10 s", memory = { interval = "5 min", cost = "1 s" } }
recovery = { detect = "1 min", restart = "5 min" }
failure.bug = { unit = "job", mtbf = "9 d" }
run.horizon = "30 d"
[jobs.small]
every = "2 min"
nodes = { values = [1, 2, 8], weights = [80, 15, 5] }
work = { dist = "exponential", mean = "1 h" }
team = "research"
[jobs.large]
nodes = 16
work = "3 d"
team = "vision"
checkpoint = { cost = "0 s", memory.cost = "2 s" }
recovery.restart = "12 min"
)";

const std::string small_workload =
    R"({ gpu = "H100", tokens = 1e10, global_batch = 256, parallel = { tensor = 2, data = 32 },)"
    R"( model = { layers = 8, hidden = 1024, heads = 16, sequence = 2048, vocabulary = 32000 } })";

std::vector<Override> settings(const std::vector<std::string>& assignments) {
  std::vector<Override> overrides;
  overrides.reserve(assignments.size());
  for (const std::string& assignment : assignments) overrides.push_back({assignment});
  return overrides;
}

Duration time_of(const char* text) { return parse_duration(text); }

TEST_CASE("a job inherits checkpoints and recovery key by key, also when stored", "[scenario]") {
  const std::string resolved = to_toml(parse_scenario(two_groups));
  REQUIRE(to_toml(parse_scenario(resolved)) == resolved);
  CHECK_FALSE(contains(resolved, "[job]"));
  const Scenario scenario =
      parse_scenario(resolved, {{"checkpoint.interval=2h"}, {"checkpoint.cost=1min"}});
  const Scenario large = as_single_job(scenario, scenario.jobs.at(0));
  CHECK(std::get<Duration>(large.checkpoint.interval) == time_of("2 h"));
  CHECK(large.checkpoint.cost == Duration{});
  CHECK(std::get<Duration>(large.checkpoint.tiers[0]->interval) == time_of("5 min"));
  CHECK(large.checkpoint.tiers[0]->cost == time_of("2 s"));
  CHECK(std::get<Duration>(large.recovery.detect) == time_of("1 min"));
  CHECK(std::get<Duration>(large.recovery.restart) == time_of("12 min"));
  CHECK(large.job.work == time_of("3 d"));
  CHECK_FALSE(large.is_shared());
  const Scenario small = as_single_job(scenario, scenario.jobs.at(1));
  CHECK(small.checkpoint.cost == time_of("1 min"));
  CHECK(small.job.nodes == 8);
  CHECK_FALSE(small.job.work);
  REQUIRE(scenario.teams.size() == 2);
  CHECK(scenario.teams[0].quota == 8);
  CHECK(scenario.teams[1].name == "vision");
}

TEST_CASE("a job's own workload gives what a top-level one does", "[scenario]") {
  const std::string top = "cluster.nodes = 40\ncheckpoint.interval = \"1 h\"\n";
  const Scenario alone = parse_scenario(top + "workload = " + small_workload);
  const std::string resolved = to_toml(parse_scenario(top + "jobs.x.workload = " + small_workload));
  const Scenario shared = parse_scenario(resolved);
  REQUIRE(to_toml(shared) == resolved);
  const Scenario view = as_single_job(shared, shared.jobs.at(0));
  CHECK(view.job.nodes == 8);
  CHECK(view.job.work == alone.job.work);
  CHECK(view.checkpoint.cost == alone.checkpoint.cost);
  CHECK(shared.planning.priors.at(0).key == "jobs.x.workload.step_factor");

  VariableScenario varied(shared);
  const auto job = [&] { return as_single_job(varied.scenario(), varied.scenario().jobs[0]); };
  REQUIRE(varied.variable("jobs.x.workload.step_factor")->set(2));
  REQUIRE(varied.update(true).empty());
  CHECK(job().job.work->count() == near(2 * alone.job.work->count()));
  REQUIRE(varied.variable("jobs.x.workload.storage.write_gb_s")->set(1));
  REQUIRE(varied.update(true).empty());
  CHECK(job().checkpoint.cost > 10 * alone.checkpoint.cost);

  const Scenario beside = parse_scenario(
      top + "job = {}\njobs.y = { nodes = 1, work = \"1 h\" }\nworkload = " + small_workload);
  CHECK(parse_scenario(to_toml(beside)).job.nodes == 8);
  CHECK(as_single_job(beside, beside.jobs.at(0)).checkpoint.cost == Duration{});
}

TEST_CASE("what a shared cluster cannot honour is refused by name", "[scenario]") {
  using Settings = std::vector<std::string>;
  const auto [changes, expected] = GENERATE(table<Settings, std::string>({
      {{"jobs.small.evry=1h"}, "jobs.small.evry: unknown key; did you mean every?"},
      {{"jobs.smal.every=1h"}, "did you mean jobs.small?"},
      {{"jobs.large.checkpoint.intervall=1h"}, "did you mean interval?"},
      {{"jobs.large.team=reserch"}, "did you mean \"research\"?"},
      {{"teams.vison.quota=3"}, "did you mean teams.vision?"},
      {{"teams.reserch.quota=3"}, "did you mean teams.research?"},
      {{"spares.cold=1"}, "spares: pools of spares"},
      {{"network.communication=0.1"}, "network: the fabric"},
      {{"run.rare=true"}, "run.rare: importance sampling"},
      {{"locality.nodes=2"}, "locality: belongs to [job]"},
      {{"today.elapsed=1d"}, "today: belongs to [job]"},
      {{"sla={ window = '1 d', level = 'goodput', promise = 0.9 }"}, "sla.level"},
      {{"jobs.small.count=2"}, "jobs.small.count: does not apply to a stream"},
      {{"jobs.large.daily=[1,2]"}, "jobs.large.daily: applies only to a stream"},
      {{"jobs.large.fold=true"}, "jobs.large.fold: applies only to a trace"},
      {{"jobs.small.daily=[1,0]", "jobs.small.weekly=[0,1,0,1,0,1,0,1,0,1,0,1,0,1]"},
       "the rate is 0 at all times"},
      {{"jobs.small.nodes.weights=[0,0,0]"}, "all weights are 0"},
      {{"jobs.large.submit=30d"}, "not before the horizon"},
      {{"scheduler.reserve=25"},
       "scenario:13: jobs.large.nodes: a job of 16 nodes can never start"},
      {{"jobs.large.locality.nodes=2"}, "jobs.large.locality.nodes: the job needs 8 racks"},
      {{"jobs.small.locality.nodes=3"}, "8 nodes do not divide"},
      {{"jobs.small.gpus=4", "jobs.small.locality.nodes=1"}, "a job of 4 of a node's 8 GPUs"},
      {{"jobs.small.elastic={ policy = 'shrink', replica_nodes = 2 }"},
       "jobs.small.elastic.replica_nodes"},
      {{"jobs.large.elastic={ policy = 'shrink', replica_nodes = 2 }",
        "jobs.large.on_fault=requeue"},
       "jobs.large.on_fault"},
      {{"jobs.large.checkpoint.interval=1min"}, "jobs.large.checkpoint.interval: 1 min is shorter"},
      {{"jobs.large.limit=71min"}, "the job could never finish"},
      {{"jobs.large.limit=72min"}, "accepted"},
      // exp(-20) is 2e-9, and exp(-21) is 8e-10.
      {{"checkpoint.interval=none", "jobs.small.limit=20h"}, "the longest jobs could never finish"},
      {{"checkpoint.interval=none", "jobs.small.limit=21h"}, "accepted"},
      {{"failure.bug.per=node", "failure.bug.unit=node"}, "failure.bug.per: applies only"},
      {{"failure.bug.per=gpu", "failure.bug.every=1d"}, "needs a constant failure rate"},
      {{"prior.'jobs.large.nodes'={ low = 8, high = 20 }"}, "cannot be uncertain"},
      {{"prior.'scheduler.reserve'={ low = 1, high = 30 }"}, "can never start"},
      {{"prior.'jobs.small.work.mean'={ low = '1 h', high = '2 h' }"}, "accepted"},
  }));
  std::string message = "accepted";
  try {
    parse_scenario(two_groups, settings(changes));
  } catch (const InputError& error) {
    message = error.what();
  }
  CAPTURE(changes, message);
  CHECK(contains(message, expected));
}

TEST_CASE("keys of a shared cluster need one, and a stream needs an end", "[scenario]") {
  const std::string lone = "cluster.nodes = 4\njob = { nodes = 2, work = \"1 d\" }\n";
  CHECK_THROWS_AS(parse_scenario(lone, {{"job.priority=1"}}), InputError);
  CHECK_THROWS_AS(parse_scenario(lone, {{"teams.a.quota=1"}}), InputError);
  const std::string stream = "jobs.x = { every = \"1 h\", nodes = 1, work = \"1 h\" }\n";
  CHECK_FALSE(contains(to_toml(parse_scenario(lone + stream)), "horizon"));
  CHECK_THROWS_AS(parse_scenario("cluster.nodes = 4\n" + stream), InputError);
}

}  // namespace
}  // namespace faultline::test

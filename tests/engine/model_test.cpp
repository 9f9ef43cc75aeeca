#include "faultline/engine/closed_form.hpp"
#include "faultline/measures/warnings.hpp"
#include "support/catch.hpp"
#include "support/sampled.hpp"

namespace faultline::test {
namespace {

const std::string ten_nodes = R"(
  cluster.nodes = 12
  job = { nodes = 10, work = "100 h" }
  failure.node = { unit = "node", mtbf = "1000 h" }
)";

Model model_with(const std::vector<Override>& overrides) {
  return resolve(parse_scenario(ten_nodes, overrides));
}

std::string warnings_of(const Sampled& run) {
  std::string text;
  for (const auto& warning : warnings_before(run.scenario, run.model)) text += warning;
  for (const auto& warning : warnings_after(run.model, run.measures, run.tally, run.summary)) {
    text += warning;
  }
  return text;
}

TEST_CASE("rates can be given in three units, and switched off", "[engine]") {
  CHECK(job_fault_rate(model_with({})) == near(0.01));
  CHECK(job_fault_rate(model_with({{"failure.node.fit=1e6"}})) == near(0.01));
  CHECK(job_fault_rate(model_with({{"failure.node.afr=8.766"}})) == near(0.01));
  const Sampled off(ten_nodes, 10, {{"failure.node.fit=0"}});
  CHECK(off.summary.at("failures", "node").mean.value == 0);
  CHECK(off.mean("completion_time").value == 100);
}

TEST_CASE("optimal checkpoints fall back with no cost or no failure", "[engine]") {
  const Override optimal{"checkpoint.interval=optimal"};
  CHECK(model_with({optimal}).job.plan.continuous);
  const WorkPlan none =
      model_with({optimal, {"checkpoint.cost=1h"}, {"failure.node.afr=0"}}).job.plan;
  CHECK((none.pieces == 1 && !none.continuous));
}

TEST_CASE("censored trajectories miss, and have no completion time", "[engine]") {
  const Sampled run(ten_nodes, 20'000, {{"run.horizon=100h"}, {"job.min_goodput=0"}});
  check_probability(static_cast<double>(run.summary.censored) / 20'000, 1 - std::exp(-1), 20'000);
  CHECK(run.summary.at("completion_time").count == 20'000 - run.summary.censored);
  CHECK(run.mean("service_reliability").value == run.mean("completed").value);
  CHECK(contains(warnings_of(run), "censored"));
}

TEST_CASE("a job that can never make progress is cut short and scaled up", "[engine]") {
  SECTION("the piece is too long") {
    const Sampled run(ten_nodes, 200, {{"failure.node.mtbf=10s"}, {"recovery.detect=1s"}});
    CHECK(run.summary.censored == 200);
    CHECK(run.mean("wall_time").value == 10'000);
    CHECK(run.time("lost").value + run.time("detect").value + run.time("productive").value ==
          near(10'000));
    check_within_4_se(run.mean("interruptions"), 10'000 * 3600 / 2.0);
    CHECK(contains(warnings_of(run),
                   "must run for 4.167 d to save any work, but its MTBF is 1000 ms"));
    CHECK(contains(warnings_of(run), "scaled up"));
  }
  SECTION("the restart is too long") {
    const Sampled run(
        ten_nodes, 20,
        {{"failure.node.mtbf=10min"}, {"recovery.restart=2h"}, {"checkpoint.interval=continuous"}});
    CHECK(run.summary.censored == 20);
    CHECK(contains(warnings_of(run), "no restart gets to its end"));
  }
  SECTION("the part that is sampled holds many outages") {
    const Sampled run(ten_nodes, 20,
                      {{"failure.node.mtbf=10min"},
                       {"failure.node.idle_factor=0"},
                       {"recovery.detect=5h"},
                       {"recovery.restart=5h"}});
    CHECK(run.model.stretch > 1);
    CHECK(run.mean("interruptions").value == near(10'000 / (10 + 1 / 60.0), 0.011));
    CHECK(run.time("restart").value == near(5000, 0.011));
  }
  SECTION("too few nodes work") {
    const std::vector<Override> starved{{"cluster.nodes=1002"},
                                        {"job.nodes=1000"},
                                        {"failure.node.repair=20h"},
                                        {"checkpoint.interval=continuous"}};
    const Sampled run(ten_nodes, 50, starved);
    CHECK(run.model.stretch > 1);
    CHECK(run.summary.censored == 50);
    CHECK(run.time("wait").value + run.time("productive").value == near(10'000));
    CHECK(contains(warnings_of(run), "about 20 nodes or more will be in repair"));
    const auto with = [&](std::initializer_list<Override> more) {
      std::vector<Override> all = starved;
      all.insert(all.end(), more);
      return model_with(all).job.obstacle;
    };
    CHECK(with({{"cluster.nodes=1012"}}) == Obstacle::none);
    CHECK(with({{"cluster.nodes=1012"}, {"repair.crews=2"}}) == Obstacle::too_few_nodes);
    CHECK(with({{"failure.node.idle_factor=0"}}) == Obstacle::none);
  }
  SECTION("a slim chance is not none") {
    CHECK(model_with({{"failure.node.mtbf=100h"}, {"run.horizon=100y"}}).stretch == 1);
  }
}

TEST_CASE("too many events are refused before sampling", "[engine]") {
  CHECK_THROWS_AS(model_with({{"failure.node.mtbf=1ms"}, {"checkpoint.interval=continuous"}}),
                  InputError);
}

TEST_CASE("an idle unit far past its lifetime costs nothing, and fails when it is used",
          "[engine]") {
  const Sampled run(R"(
    cluster.nodes = 4
    job.nodes = 1
    run.horizon = "1000 h"
    failure.wear = { unit = "node", lifetime = { dist = "weibull", shape = 200, scale = "10 h" }, idle_factor = 0, repair = "1 y" }
  )",
                    100);
  CHECK(run.mean("interruptions").value == 4);
  CHECK(run.time("wait").value == Approx(990).margin(0.2));
}

TEST_CASE("a warm-up that is short against the repairs gets a warning", "[engine]") {
  const auto warnings_with = [](const char* setting) {
    return warnings_of(Sampled(ten_nodes, 1, {{"failure.node.repair=1d"}, {setting}}));
  };
  CHECK(contains(warnings_with("run.warmup=1h"), "remove run.warmup"));
  for (const char* enough : {"run.warmup=4d", "run.warmup=0h", "title=steady"}) {
    CHECK(warnings_with(enough).empty());
  }
}

}  // namespace
}  // namespace faultline::test

#include "faultline/scenario/load.hpp"

#include <fstream>

#include "faultline/scenario/print.hpp"
#include "support/catch.hpp"
#include "support/random_scenario.hpp"
#include "support/scratch.hpp"

namespace faultline::test {
namespace {

const std::string small_job = R"([cluster]
nodes = 10
[job]
nodes = 8
work = "10 d"
[failure.gpu]
unit = "GPU"
lifetime = { dist = "Weibull", shape = 0.8, scale = "30 y" }
)";

template <class Load>
std::string complaint(Load load) {
  try {
    load();
  } catch (const InputError& error) {
    return error.what();
  }
  return "no complaint";
}

TEST_CASE("the resolved scenario reads back as itself", "[scenario]") {
  for (std::uint64_t seed = 0; seed < 600; ++seed) {
    const std::string resolved = to_toml(parse_scenario(
        any_random_scenario(seed), {{R"(title="a \"b\" \\ \n \u001b \u00e9")"},
                                    {R"(failure."odd. name/\""={ unit = "job", afr = 1e-7 })"}}));
    REQUIRE(to_toml(parse_scenario(resolved)) == resolved);
  }
  CHECK(contains(to_toml(parse_scenario(small_job)), "horizon = \"1000 d\""));
}

TEST_CASE("overrides need no inner quotes, and replace their alternatives", "[scenario]") {
  const Scenario scenario = parse_scenario(small_job, {{"checkpoint.interval=20min"},
                                                       {"title=2026"},
                                                       {"run.trajectories = 1e6"},
                                                       {"failure.gpu.lifetime.mean=1 y"},
                                                       {"run.samples=False"}});
  CHECK(std::get<Duration>(scenario.checkpoint.interval) == parse_duration("20 min"));
  CHECK(scenario.title == "2026");
  CHECK(scenario.run.trajectories == 1'000'000);
  CHECK_FALSE(scenario.run.samples);
  CHECK(scenario.failures[0].lifetime->shape == 0.8);
  CHECK_FALSE(scenario.failures[0].lifetime->scale);
  CHECK_FALSE(parse_scenario(small_job, {{"failure.gpu.fit=5"}}).failures[0].lifetime);
}

TEST_CASE("a bad value is reported with its key and a remedy", "[scenario]") {
  const auto row = GENERATE(table<const char*, const char*>({
      {"job.dedline=1d", "job.dedline: unknown key; did you mean deadline?"},
      {"jobs.nodes=1", "did you mean job?"},
      {"job.horizon=1d", "it belongs under [run]"},
      {"failure.gpus.age=1d", "no such failure mode; did you mean failure.gpu?"},
      {"job.work=48", "job.work: 48 has no unit"},
      {"job.work=0h", "use a duration above 0"},
      {"job.min_goodput=88", "use a number from 0 to 1"},
      {"failure.gpu.idle_factor=nan", "nan is not allowed"},
      {"failure.gpu.fit=inf", "inf is not allowed"},
      {"failure.gpu.afr=-1", "-1 is not allowed"},
      {"failure.gpu.unit=nod", "did you mean \"node\"?"},
      {"failure.gpu.unit=pod", "add cluster.nodes_per_rack and cluster.racks_per_pod"},
      {"failure.gpu.lifetime=3y", "is not a distribution"},
      {"failure.gpu.lifetime.sigma=1", "lifetime.sigma: not a parameter of weibull"},
      {R"(failure.gpu.lifetime={dist="uniform",min="1h",max="2h"})", "cannot be uniform"},
      {R"(failure.gpu={mtbf="1h",fit=3})", "mtbf and fit contradict each other"},
      {R"(failure.x={unit="job",afr=1,repair="1h"})", "a job is never repaired"},
      {R"(recovery.detect={dist="gamma",mean="1h"})", "recovery.detect: incomplete; add shape"},
      {R"(recovery.detect={dist="uniform",min="2h",max="1h"})", "is above max"},
      {R"(recovery.detect={dist="empirical",values=[]})", "one or more durations"},
      {"job.nodes=11", "the job needs 11 nodes but the cluster has 10"},
      {"job.nodes=2.5", "use a whole number"},
      {"job.deadline=3y", "beyond the horizon"},
      {"cluster.nodes=2e7", "past the limit of 100,000,000 GPUs"},
      {"cluster.racks_per_pod=2", "there are no racks"},
      {"repair.crews=0", "a whole number from 1"},
      {"run.trajectories=1e13", "1,000,000,000,000"},
      {"checkpoint.interval=optimum", "did you mean \"optimal\"?"},
      {"checkpoint=3", "3 is not a table"},
      {"job.work", "is not KEY=VALUE"},
      {"recovery.detect={dist=gamma}", "is not a TOML value"},
  }));
  const std::string said = complaint([&] { parse_scenario(small_job, {{std::get<0>(row)}}); });
  CAPTURE(std::get<0>(row), said);
  CHECK(said.starts_with("--set: "));
  CHECK(contains(said, std::get<1>(row)));
  CHECK(contains(said, "; "));
}

TEST_CASE("all problems are reported together, in order of line", "[scenario]") {
  const std::string said = complaint([] {
    parse_scenario("[job]\nnodes = 8\nwork = 5\n[cluster]\nnodes = 4\nnode_per_rack = 2\n");
  });
  CAPTURE(said);
  CHECK(said.starts_with("scenario:2: job.nodes"));
  CHECK(contains(said, "\nscenario:3: job.work"));
  CHECK(contains(said, "\nscenario:6: cluster.node_per_rack"));
  CHECK(std::count(said.begin(), said.end(), '\n') == 2);
}

TEST_CASE("deep nesting is refused, but dots and brackets in text are not nesting", "[scenario]") {
  std::string dotted = "a";
  for (int i = 0; i < 100'000; ++i) dotted += ".a";
  for (const std::string& text :
       {dotted + " = 1", "[" + dotted + "]", "a = " + std::string(9999, '[')}) {
    CHECK(contains(complaint([&] { parse_scenario(text); }), "nested more than 16 deep"));
  }
  const std::string noise(40, '.');
  CHECK(parse_scenario("title = '" + noise + "' # " + noise + "\n" + small_job).title == noise);
}

TEST_CASE("a file's own keys win over those that it includes", "[scenario]") {
  const Scratch folder;
  folder.write("parts/fleet.toml", "include = ['more.toml']\n" + small_job);
  folder.write("parts/more.toml", "title = 'deep'\n[cluster]\nnodes = 99\ngpus_per_node = 4\n");
  const Scenario scenario = load_scenario(folder.write("main.toml", R"(
    include = ["parts/fleet.toml"]
    job.nodes = 9
    failure.gpu.lifetime = { dist = "exponential", mean = "1 y" }
  )"));
  CHECK(scenario.title == "deep");
  CHECK(scenario.cluster.nodes == 10);
  CHECK(scenario.cluster.gpus_per_node == 4);
  CHECK(scenario.job.nodes == 9);
  CHECK_FALSE(scenario.failures[0].lifetime->shape);
}

TEST_CASE("a file as people save it is read, or its fault is named", "[scenario]") {
  const Scratch folder;
  const auto said = [&](const std::string& text) {
    return complaint([&] { load_scenario(folder.write("a.toml", text)); });
  };
  CHECK(said("\xef\xbb\xbf[cluster]\r\n\r\nnodes = 1\r\n[job]\r\nnodes = 1\r\nwork = '1 h'") ==
        "no complaint");
  CHECK(contains(said(std::string("[\0", 2)), "save it as UTF-8"));
  CHECK(contains(said(std::string("\xff\xfex\0=\0[\0]\0", 10)), "a.toml:1: x: unknown key"));
  CHECK(contains(said("title = \u201cx\u201d"), "curly quotes"));
  CHECK(contains(said("[job]\nwork = 48 d"), "a.toml:2: cannot read \"work = 48 d\""));
  CHECK(contains(said("\ninclude = ['a.toml']"), "a.toml:2: include: \"a.toml\" includes itself"));
  CHECK(contains(said("include = ['b.toml']"), "b.toml: cannot be read"));
  folder.write("b.toml", "\n\n[job]\nwork = 3");
  CHECK(contains(said("include = ['b.toml']"), "b.toml:4: job.work"));
  CHECK(contains(said(std::string(9 << 20, '\n')), "larger than the limit"));
}

}  // namespace
}  // namespace faultline::test

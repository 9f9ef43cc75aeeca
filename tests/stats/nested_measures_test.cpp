// Ratios and pooled values at deep paths, from the threads to the result file.

#include "faultline/measures/precision.hpp"
#include "faultline/measures/results.hpp"
#include "faultline/measures/warnings.hpp"
#include "faultline/parallel/team.hpp"
#include "faultline/scenario/load.hpp"
#include "faultline/scenario/print.hpp"
#include "faultline/store/result_file.hpp"
#include "stats/synthetic_jobs.hpp"
#include "support/catch.hpp"
#include "support/scratch.hpp"

namespace faultline::test {
namespace {

/// The scenario only stands in the file. None of its measures are tallied.
struct SyntheticRun {
  explicit SyntheticRun(std::uint64_t trajectories) {
    saved.scenario = to_toml(scenario);
    saved.tally = empty_tally(model, measures);
    for (const Measure& measure : measures) saved.columns.push_back(measure.path());
    go_on(trajectories, 1);
  }

  void go_on(std::uint64_t end, int threads) {
    SingleRank world;
    Team team(world, threads, {.empty_tally = empty_tally(model, measures), .make_sampler = [] {
                                 return std::make_unique<SyntheticSampler>(1);
                               }});
    team.sample({saved.tally.trajectories, end}, saved.tally);
    summary = summarise(model, measures, saved.tally);
    summary.warnings = warnings_after(model, measures, saved.tally, summary);
  }

  void write(const std::filesystem::path& path) const {
    const SampleLayout samples = write_result(path, {.run = saved,
                                                     .model = model,
                                                     .measures = measures,
                                                     .summary = summary,
                                                     .execution = {},
                                                     .has_samples = false});
    CHECK(samples.datasets.empty());
  }

  Scenario scenario = load_scenario(FAULTLINE_INPUTS "/minimal.toml");
  Model model = resolve(scenario);
  Measures measures = synthetic_measures();
  SavedRun saved;
  Summary summary;
};

TEST_CASE("threads and a resumed snapshot give the tally of one plain loop", "[stats]") {
  SyntheticRun run(77);
  run.saved = SavedRun::from_bytes(run.saved.to_bytes());
  REQUIRE(run.saved.has_tally_of(run.model, run.measures));
  run.go_on(600, 3);
  run.saved.tally.counters.clear();
  Tally plain = synthetic_tally(1, 0, 600);
  plain.counters.clear();
  CHECK((run.saved.tally.to_bytes() == plain.to_bytes()));
}

TEST_CASE("the summary of nested measures matches their closed forms", "[stats]") {
  const Summary summary = SyntheticRun(3000).summary;
  const MeasureSummary& wait = summary.at("jobs.small.queue_time");
  CHECK(&wait == &summary.at("jobs.small", "queue_time"));
  CHECK(static_cast<double>(wait.pooled_values) ==
        near(3000 * summary.at("jobs.small.submitted").mean.value));
  check_within_4_se(wait.mean, SyntheticJobs::mean_wait());
  check_within_4_se(summary.at("jobs.small.service_reliability").mean,
                    SyntheticJobs::share_up_to(1));
  for (const auto& [name, level] : summary_quantiles) {
    for (const char* path : {"jobs.small.queue_time", "jobs.small.by_size.8.queue_time"}) {
      check_within_4_se(summary.at(path).spread.value().quantile(name),
                        SyntheticJobs::wait_quantile(level));
    }
  }
  const Spread retries = summary.at(std::string("jobs.") + odd_job_name, "retries").spread.value();
  CHECK(retries.quantile("p10").value == 0);
  CHECK(retries.quantile("p90").value == 3);
  // The standard error of this standard deviation is 0.4 / sqrt(300,000) of it.
  CHECK(retries.sd == near(std::sqrt(1.25), 0.003));
  CHECK(summary.at("cluster.time.idle").mean.high == 0.25);
  CHECK(summary.at("jobs.statistic.goodput").count == 0);
  CHECK(summary.group("jobs.small").size() == 3);
  CHECK(summary.find("goodput") == nullptr);
}

TEST_CASE("a result with no single job is written and read back", "[stats]") {
  const SyntheticRun run(GENERATE(as<std::uint64_t>(), 0, 1, 40));
  const Scratch folder;
  run.write(folder.path() / "out.h5");
  const Summary stored = read_stored_summary(folder.path() / "out.h5").summary;
  CHECK(to_json(stored) == to_json(run.summary));
  CHECK(stored.at("jobs.llama 3.1/b.retries").group_parts ==
        std::vector<std::string>{"jobs", odd_job_name});
  CHECK((read_saved_run(folder.path() / "out.h5").tally.to_bytes() == run.saved.tally.to_bytes()));
}

TEST_CASE("run.precision can watch a pooled mean", "[stats]") {
  SyntheticRun run(1000);
  const Estimate wait = run.summary.at("jobs.small.queue_time").mean;
  const auto stops_at = [&](double hours) {
    run.scenario.run.precision = {.measure = "jobs.small.queue_time",
                                  .half_width = Duration{hours}};
    return PrecisionGoal(run.scenario, run.model, run.measures).stops(run.saved.tally);
  };
  CHECK(stops_at(1.01 * wait.margin()));
  CHECK_FALSE(stops_at(0.99 * wait.margin()));
}

// test_nested_results.py runs this hidden case, and then reads the file.
TEST_CASE("write nested.h5", "[.nested-file]") {
  SyntheticRun(200).write("nested.h5");
  CHECK(is_hdf5("nested.h5"));
}

}  // namespace
}  // namespace faultline::test

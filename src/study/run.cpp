#include "faultline/study/run.hpp"

#include <chrono>

#include "faultline/measures/results.hpp"
#include "faultline/measures/warnings.hpp"
#include "faultline/parallel/cores.hpp"
#include "faultline/parallel/team.hpp"
#include "faultline/scenario/print.hpp"
#include "faultline/store/output.hpp"
#include "faultline/study/experiment.hpp"
#include "study/on_root.hpp"

namespace faultline {
namespace {

/// Returns the resolved scenario, once nothing is wrong with it or with the output.
std::string check_request(const RunRequest& request) {
  Problems problems = request.problems;
  std::string resolved;
  collect(problems, [&] {
    const Scenario scenario = load_scenario(request.scenario, request.overrides);
    resolve(scenario);
    resolved = to_toml(scenario);
  });
  collect(problems, [&] { check_output(request.output, request.force); });
  throw_if_any(std::move(problems));
  return resolved;
}

}  // namespace

std::optional<RunReport> run(World& world, const RunRequest& request, const RunEvents& events) {
  const auto start = std::chrono::steady_clock::now();
  const std::string resolved = on_root(world, [&] { return check_request(request); });
  RunReport report{parse_scenario(resolved), {}, {}};
  const Scenario& scenario = report.scenario;
  const Model model = resolve(scenario);
  const Measures measures = measures_of(model);
  const Range wanted{0, static_cast<std::uint64_t>(scenario.run.trajectories)};
  const int threads = request.threads.value_or(default_threads(world));
  report.execution = {world.size(), world.greatest(threads)};

  std::vector<std::string> warnings;
  const auto warn = [&](const std::vector<std::string>& more) {
    for (const std::string& warning : more) {
      if (events.warning) events.warning(warnings.emplace_back(warning));
    }
  };
  std::optional<File> spool;
  const std::size_t row_bytes = sample_columns(measures) * sizeof(double);
  on_root(world, [&] {
    warn(warnings_before(scenario, model));
    if (scenario.run.samples) {
      const Draft nameless(request.output.string() + "." + unique_token());
      spool = File::create(nameless.path());
    }
    return "";
  });

  Supervision supervision;
  supervision.should_pause = [&](std::uint64_t done) {
    if (events.progress) events.progress(done, wanted.end, report.execution);
    return false;
  };
  supervision.keep_rows = [&](Range range, std::span<const double> rows) {
    if (spool) spool->write_at(range.first * row_bytes, std::as_bytes(rows));
  };
  Tally tally = empty_tally(model, measures);
  const Stretch stretch = Team(world, threads, experiment_for(model, measures, scenario.run))
                              .sample(wanted, tally, supervision);
  if (stretch.stopped) throw RunError(stretch.error);

  on_root(world, [&] {
    Summary& summary = report.summary = summarise(model, measures, tally);
    warn(warnings_after(model, measures, tally, summary));
    summary.title = scenario.title;
    summary.seed = static_cast<std::uint64_t>(scenario.run.seed);
    summary.warnings = warnings;
    report.execution.wall_seconds =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    ResultContent content{resolved, model, measures, tally, summary, report.execution, wanted, {}};
    if (spool) {
      content.read_rows = [&](Range range, std::span<double> rows) {
        spool->read_at(range.first * row_bytes, std::as_writable_bytes(rows));
      };
    }
    publish_result(request.output, request.force, content);
    return "";
  });
  return world.is_root() ? std::optional(std::move(report)) : std::nullopt;
}

}  // namespace faultline

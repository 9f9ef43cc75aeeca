#include "faultline/runner/run.hpp"

#include "cli/command.hpp"
#include "cli/sampling_options.hpp"
#include "cli/summary_text.hpp"

namespace faultline::cli {
namespace {

int run_scenario(const Arguments& arguments, World& world, Console& console) {
  RunRequest request;
  request.scenario = arguments.scenario();
  request.overrides = arguments.overrides();
  if (arguments.has("rare")) request.overrides.push_back({"run.rare=true", "--rare"});
  read_sampling_options(arguments, request.scenario.file.stem().string(), request);
  request.unsaved = console.takes_unsaved_runs() && !arguments.has("output");

  const RunEvents events = console_events(arguments, world.is_root(), console, request.problems);
  const RunReport report = run(world, request, events);
  if (world.is_root()) {
    console.reply(summary_reply(report));
    if (!arguments.has("quiet")) console.message("result", request.output.string());
  }
  return report.summary.complete ? done : resumable;
}

}  // namespace

Command run_command() {
  return {
      "run",
      "SCENARIO.toml",
      "Sample a scenario into a result file, and print its summary.",
      {
          {"output", "RESULT.h5", "the result file; by default SCENARIO.h5 in this folder", 'o'},
          {"trajectories", "N", "override run.trajectories", 'n'},
          seed_option(),
          threads_option(),
          set_option(),
          point_option(),
          {"rare", "", "estimate a rare miss by importance sampling"},
          json_option(),
          resume_option(),
          force_option(),
          wall_time_option(),
          shard_option(),
          quiet_option(),
      },
      nullptr,
      run_scenario};
}

}  // namespace faultline::cli

#include "faultline/runner/run.hpp"

#include "cli/command.hpp"
#include "cli/progress_display.hpp"
#include "cli/sampling_options.hpp"
#include "cli/summary_text.hpp"
#include "cli/terminal.hpp"

namespace faultline::cli {
namespace {

int run_scenario(const Arguments& arguments, World& world) {
  RunRequest request;
  request.scenario = arguments.files.front();
  request.overrides = arguments.overrides();
  if (arguments.has("rare")) request.overrides.push_back({"run.rare=true", "--rare"});
  read_sampling_options(arguments, request.scenario.stem().string(), request);

  ProgressDisplay display;
  const RunEvents events = terminal_events(arguments, world.is_root(), display, request.problems);
  const RunReport report = run(world, request, events);
  if (world.is_root()) {
    display.clear();
    print_summary(report, arguments.has("json"));
    if (!arguments.has("quiet")) print_message("result", request.output.string());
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

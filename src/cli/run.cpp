#include "faultline/study/run.hpp"

#include "cli/command.hpp"
#include "cli/progress_display.hpp"
#include "cli/summary_text.hpp"
#include "cli/terminal.hpp"
#include "faultline/core/limits.hpp"
#include "faultline/core/text.hpp"

namespace faultline::cli {
namespace {

RunRequest request_from(const Arguments& arguments) {
  RunRequest request;
  request.scenario = arguments.files.front();
  request.overrides = arguments.overrides();
  request.output = arguments.value("output").value_or(request.scenario.stem().string() + ".h5");
  request.force = arguments.has("force");
  if (const auto threads = arguments.whole("threads", 1, limits::threads, request.problems)) {
    request.threads = static_cast<int>(*threads);
  }
  return request;
}

int run_scenario(const Arguments& arguments, World& world) {
  const RunRequest request = request_from(arguments);
  ProgressDisplay display;
  RunEvents events;
  events.warning = [&](const std::string& text) {
    display.clear();
    print_message("warning", text);
  };
  if (!arguments.has("quiet")) {
    events.progress = [&](std::uint64_t sampled, std::uint64_t total, const Execution& execution) {
      display.update(sampled, total, execution);
    };
  }
  const std::optional<RunReport> report = run(world, request, events);
  if (!report) return done;
  display.clear();
  print_result(arguments.has("json")
                   ? to_json(report->summary) + '\n'
                   : summary_text(report->scenario, report->summary, report->execution));
  if (!arguments.has("quiet")) print_message("result", request.output.string());
  return done;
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
          {"seed", "S", "override run.seed"},
          {"threads", "T", "threads of each rank; by default its share of the node's cores"},
          set_option(),
          json_option(),
          {"force", "", "replace the result file if it exists"},
          {"quiet", "", "show no progress"},
      },
      nullptr,
      run_scenario};
}

}  // namespace faultline::cli

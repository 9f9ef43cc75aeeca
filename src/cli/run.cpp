#include "faultline/study/run.hpp"

#include <fmt/format.h>

#include "cli/command.hpp"
#include "cli/progress_display.hpp"
#include "cli/sampling_options.hpp"
#include "cli/summary_text.hpp"
#include "cli/terminal.hpp"
#include "faultline/core/limits.hpp"
#include "faultline/core/text.hpp"

namespace faultline::cli {
namespace {

/// I counts modulo N, so that an array from 0 to N - 1 and one from 1 to N both give all shards.
Shard parse_shard(const std::string& text, Problems& problems) {
  constexpr std::uint64_t most_shards = 1'000'000;
  Shard shard{0, 0};
  const std::size_t slash = text.find('/');
  if (slash != std::string::npos && read_number(text.substr(0, slash), shard.index) &&
      read_number(text.substr(slash + 1), shard.count) && shard.count >= 1 &&
      shard.count <= most_shards && shard.index <= shard.count) {
    return {shard.index % shard.count, shard.count};
  }
  problems.push_back({{"--shard"},
                      "",
                      in_quotes(text) + " is not allowed",
                      fmt::format("write I/N, with N up to {} and I from 0 to N - 1 or from 1 to N",
                                  with_commas(most_shards))});
  return {};
}

RunRequest request_from(const Arguments& arguments) {
  RunRequest request;
  request.scenario = arguments.files.front();
  request.overrides = arguments.overrides();
  if (arguments.has("rare")) request.overrides.push_back({"run.rare=true", "--rare"});
  request.force = arguments.has("force");
  request.resume = arguments.has("resume");
  if (const auto threads = arguments.whole("threads", 1, limits::threads, request.problems)) {
    request.threads = static_cast<int>(*threads);
  }
  std::string name = request.scenario.stem().string();
  if (const auto shard = arguments.value("shard")) {
    request.shard = parse_shard(*shard, request.problems);
    name += fmt::format(".shard-{}-of-{}", request.shard.index, request.shard.count);
  }
  request.output = arguments.value("output").value_or(name + ".h5");
  return request;
}

int run_scenario(const Arguments& arguments, World& world) {
  RunRequest request = request_from(arguments);
  const bool quiet = arguments.has("quiet");

  ProgressDisplay display;
  RunEvents events{stop_condition(arguments, world.is_root(), request.problems)};
  events.warning = [&](const std::string& text) {
    display.clear();
    print_message("warning", text);
  };
  if (!quiet) {
    events.note = [](const std::string& text) { print_message("note", text); };
    events.progress = [&](std::uint64_t sampled, std::uint64_t total, const Execution& execution) {
      display.update(sampled, total, execution);
    };
  }

  const RunReport report = run(world, request, events);
  if (world.is_root()) {
    display.clear();
    print_summary(report, arguments.has("json"));
    if (!quiet) print_message("result", request.output.string());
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
          {"shard", "I/N", "sample only the Ith of N parts, for faultline merge to join"},
          quiet_option(),
      },
      nullptr,
      run_scenario};
}

}  // namespace faultline::cli

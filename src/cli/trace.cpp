#include <fmt/format.h>

#include "cli/command.hpp"
#include "cli/trace_formats.hpp"
#include "faultline/core/limits.hpp"
#include "faultline/core/text.hpp"
#include "faultline/engine/drawn_model.hpp"
#include "faultline/learning/learn.hpp"
#include "faultline/runner/simulation.hpp"
#include "faultline/store/result_file.hpp"
#include "faultline/store/workspace.hpp"

namespace faultline::cli {
namespace {

constexpr std::size_t most_traced_failures = 1'000'000;

Simulation simulation_to_trace(const Arguments& arguments, std::uint64_t trajectory,
                               std::vector<std::filesystem::path>& inputs) {
  const std::filesystem::path file = arguments.files.front();
  if (!is_hdf5(file)) {
    return Simulation(learn_from_today(load_scenario(file, arguments.overrides(), inputs)));
  }
  inputs.push_back(file);
  const SavedRun run = read_saved_run(file);
  Simulation stored(parse_stored_scenario(run.scenario));
  if (const auto obstacle = obstacle_to_replay(run.sampler_of(trajectory), stored)) {
    throw InputError(
        {{file.string()},
         "",
         fmt::format("trajectory {} cannot be replayed: {}", trajectory, obstacle->what),
         obstacle->remedy});
  }
  if (arguments.overrides().empty()) return stored;
  return Simulation(parse_scenario(run.scenario, arguments.overrides(), inputs));
}

int trace_trajectory(const Arguments& arguments, Console& console) {
  Problems problems;
  const auto index = arguments.whole("trajectory", 0, limits::trajectories - 1, problems);
  if (!arguments.has("trajectory")) {
    problems.push_back({{}, "", "no trajectory is named", "add --trajectory I, with I from 0"});
  }
  const auto trajectory = static_cast<std::uint64_t>(index.value_or(0));
  std::optional<Simulation> simulation;
  std::vector<std::filesystem::path> inputs;
  collect(problems,
          [&] { simulation.emplace(simulation_to_trace(arguments, trajectory, inputs)); });
  std::optional<Workspace> timeline;
  collect(problems, [&] {
    if (!arguments.has("output")) return;
    OutputGuard guard(inputs);
    timeline.emplace(*arguments.value("output"), guard);
    if (!arguments.has("force")) timeline->refuse_existing_output();
  });
  throw_if_any(std::move(problems));

  const TrajectoryKey key{static_cast<std::uint64_t>(simulation->scenario.run.seed), trajectory};
  std::optional<DrawnModel> draws;
  const VariableModel* drawn =
      simulation->model.has_prior
          ? &draws.emplace(simulation->scenario, simulation->model).draw(key)
          : nullptr;
  const Model& model = drawn != nullptr ? drawn->model() : simulation->model;
  const Trace replay = trace(model, key, most_traced_failures);
  TraceView view{simulation->scenario, model, replay, key.index};
  if (drawn != nullptr) view.draw = drawn->variables();
  if (timeline) {
    const std::string text = trace_timeline(view);
    timeline->publish([&](const auto& draft) { write_new_file(draft, text); },
                      arguments.has("force"));
  }
  console.reply(
      {.text = [&] { return trace_text(view); }, .json = [&] { return trace_json(view); }});
  if (!replay.outcome || model.stretch > 1) {
    console.message(
        "warning",
        fmt::format("the trajectory is too long to trace; these are its first {} faults{}",
                    with_commas(replay.failures.size()),
                    model.shared ? " and " + counted(replay.runs.size(), "run", "runs") : ""));
  }
  return done;
}

}  // namespace

Command trace_command() {
  return {"trace",
          "SCENARIO.toml|RESULT.h5",
          "Replay one trajectory of a run, as a list of events and a Perfetto timeline.",
          {
              {"trajectory", "I", "its number, from 0, as in /samples/trajectory"},
              {"output", "TIMELINE.json", "also write a timeline for ui.perfetto.dev", 'o'},
              seed_option(),
              set_option(),
              point_option(),
              json_option(),
              force_option(),
          },
          trace_trajectory};
}

}  // namespace faultline::cli

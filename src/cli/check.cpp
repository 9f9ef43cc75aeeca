#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cli/check_resources.hpp"
#include "cli/check_shared.hpp"
#include "cli/check_workload.hpp"
#include "cli/command.hpp"
#include "faultline/core/text.hpp"
#include "faultline/engine/closed_form.hpp"
#include "faultline/learning/learn.hpp"
#include "faultline/measures/checkpoints.hpp"
#include "faultline/measures/load.hpp"
#include "faultline/measures/warnings.hpp"
#include "faultline/runner/simulation.hpp"
#include "faultline/scenario/print.hpp"
#include "faultline/scenario/racks.hpp"

namespace faultline::cli {
namespace {

using Json = nlohmann::ordered_json;

Json job_json(const Scenario& scenario, const Model& model) {
  const Json checkpoints = Json::parse(to_json(checkpoints_of(model)));
  const ClosedForm estimate = closed_form(model);
  const std::optional<std::int64_t> racks = spare_racks(scenario);
  Json modes = Json::object();
  for (const Mode& mode : model.cluster.modes) modes[mode.name] = 1 / job_fault_rate(model, mode);
  // Infinity is written as null.
  return {
      {"gpus", scenario.job.nodes * scenario.cluster.gpus_per_node},
      {"spares", model.shared ? Json() : Json(scenario.cluster.nodes - scenario.job.nodes)},
      {"spare_racks", racks && !model.shared ? Json(*racks) : Json()},
      {"locality", scenario.locality ? Json{{"nodes", model.job.domains.job_nodes},
                                            {"of", model.job.domains.size}}
                                     : Json()},
      {"mtbf", 1 / job_fault_rate(model)},
      {"mtbf_by_mode", modes},
      {"checkpoint",
       {{"rule", checkpoints.back().at("rule")}, {"interval", checkpoints.back().at("interval")}}},
      {"checkpoints", checkpoints},
      {"horizon", model.horizon},
      {"closed_form",
       {{"completion_time", estimate.completion_time ? Json(*estimate.completion_time) : Json()},
        {"goodput", estimate.goodput},
        {"interruptions", estimate.interruptions}}},
  };
}

Json json_of(const Scenario& scenario, const Model& model) {
  Json json{{"title", scenario.title}};
  if (model.has_job) json.update(job_json(scenario, model));
  if (model.shared) json.update(shared_json(model));
  json["warnings"] = warnings_before(scenario, model);
  json["scenario"] = to_toml(scenario);
  if (scenario.workload) json["workload"] = workload_json(scenario);
  return json;
}

std::string job_text(const Scenario& scenario, const Model& model) {
  const ClosedForm estimate = closed_form(model);
  const double rate = job_fault_rate(model);
  const auto gpus = static_cast<std::uint64_t>(scenario.job.nodes * scenario.cluster.gpus_per_node);
  std::string text = scenario.workload ? workload_text(scenario) : "";
  text += fmt::format("\n# Job:                 {} on {}{}\n", counted(gpus, "GPU", "GPUs"),
                      counted(model.job.nodes, "node", "nodes"),
                      model.shared ? "" : ", with " + spares_text(scenario));
  if (scenario.locality)
    text += fmt::format("# Placement:           {}\n", locality_text(scenario));
  text +=
      fmt::format("# Job MTBF:            {}\n", rate > 0 ? hours_text(1 / rate) : "no failures");
  text += fmt::format("# Checkpoint interval: {}\n", intervals_text(checkpoints_of(model)));
  text +=
      fmt::format("#\n# Closed-form estimate, for constant rates and {}:\n",
                  model.shared ? "a job that never waits for nodes" : "spares that never run out");
  if (estimate.completion_time) {
    text += fmt::format("#   completion time    {}\n", hours_text(*estimate.completion_time));
  }
  return text + fmt::format("#   goodput            {:.2f}%\n#   interruptions      {:.4g}\n",
                            100 * estimate.goodput, estimate.interruptions);
}

/// JSON has no pilot by default, so that programs get the same output each time.
std::optional<Duration> pilot_length(const Arguments& arguments) {
  const std::optional<std::string> text = arguments.value("pilot");
  if (!text && arguments.has("json")) return std::nullopt;
  try {
    const Duration length = parse_duration(text.value_or("0.05s"));
    return length > Duration{} ? std::optional(length) : std::nullopt;
  } catch (const BadValue& bad) {
    throw InputError(bad.at({"--pilot"}, ""));
  }
}

/// The figures are comments, so that the whole output is a scenario that runs.
std::string text_of(const Scenario& scenario, const Model& model) {
  return to_toml(scenario) + (model.shared ? shared_text(scenario, model) : "") +
         (model.has_job ? job_text(scenario, model) : "");
}

int check_scenario(const Arguments& arguments, Console& console) {
  const std::optional<Duration> pilot = pilot_length(arguments);
  const Simulation simulation(
      learn_from_today(load_scenario(arguments.scenario(), arguments.overrides())));
  const Scenario& scenario = simulation.scenario;
  const Model& model = simulation.model;
  std::optional<Resources> resources;
  if (pilot) resources = estimate_resources(simulation, *pilot);
  const auto as_text = [&] {
    return text_of(scenario, model) + (resources ? resources_text(*resources, simulation) : "");
  };
  const auto as_json = [&] {
    Json json = json_of(scenario, model);
    if (resources) json["resources"] = resources_json(*resources);
    return json.dump(2) + '\n';
  };
  console.reply({.text = as_text, .json = as_json});
  for (const std::string& text : warnings_before(scenario, model)) console.message("warning", text);
  if (resources && !resources->error.empty()) {
    console.message("warning", "a run would fail: " + resources->error);
  }
  const std::string advice = advice_on_long_run(scenario, model);
  if (!advice.empty()) console.message("note", advice);
  return done;
}

}  // namespace

Command check_command() {
  return {"check",
          "SCENARIO.toml",
          "Validate a scenario, print it resolved, and estimate its answer and its cost.",
          {{"trajectories", "N", "override run.trajectories", 'n'},
           set_option(),
           point_option(),
           {"pilot", "TIME",
            "sample this long to estimate the cost; by default 0.05s, and 0s with --json"},
           json_option()},
          check_scenario};
}

}  // namespace faultline::cli

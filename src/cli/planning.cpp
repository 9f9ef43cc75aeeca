#include <fmt/format.h>

#include "cli/answer.hpp"
#include "cli/sampling_options.hpp"
#include "faultline/core/parse_number.hpp"
#include "faultline/core/text.hpp"
#include "faultline/runner/earlier_scenario.hpp"
#include "faultline/scenario/load.hpp"

namespace faultline::cli {
namespace {

using planning::Base;

Base base_of(const Arguments& arguments, const EarlierScenario& earlier) {
  return {arguments.scenario(), arguments.overrides(), nullptr, earlier};
}

/// What the command line varies takes the place of what the file varies.
void take_variations(const Arguments& arguments, std::vector<Variation>& variations) {
  if (arguments.has("vary")) variations.clear();
  Problems problems;
  for (const std::string& text : arguments.values("vary")) {
    collect(problems, [&] { variations.push_back(parse_variation(text)); });
  }
  throw_if_any(std::move(problems));
}

planning::Request request_to(const std::string& command, const Arguments& arguments,
                             planning::Question (*pose)(const Arguments&, const EarlierScenario&)) {
  planning::Request request;
  request.scenarios.assign(arguments.files.begin(), arguments.files.end());
  read_sampling_options(arguments, request.scenarios.front().stem().string() + "." + command,
                        request);
  request.pose = [&arguments, pose, earlier = earlier_scenario(request)] {
    return pose(arguments, earlier);
  };
  return request;
}

planning::Question pose_sweep(const Arguments& arguments, const EarlierScenario& earlier) {
  Base base = base_of(arguments, earlier);
  take_variations(arguments, base.scenario.planning.sweep);
  return planning::sweep(std::move(base));
}

/// B takes these keys from A, so a change to them would be lost.
void check_pairing(const Scenario& b) {
  Problems problems;
  for (const auto& [key, option] : {std::pair{"run.seed", "--seed"}, {"run.trajectories", "-n"}}) {
    const auto found = b.origins.find(key);
    if (found == b.origins.end() || found->second.source != "--set-b") continue;
    problems.push_back({found->second, key, "cannot differ, as A and B are sampled in pairs",
                        fmt::format("set it for both with {}", option)});
  }
  throw_if_any(std::move(problems));
}

planning::Question pose_comparison(const Arguments& arguments, const EarlierScenario& earlier) {
  if (arguments.files.size() > 2 || (arguments.files.size() == 1 && !arguments.has("set-b"))) {
    throw InputError({{},
                      "",
                      "compare takes two scenarios",
                      "name two files, or one and its change with --set-b KEY=VALUE"});
  }
  Base a = base_of(arguments, earlier);
  const ScenarioSource source_of_b = arguments.scenario(arguments.files.size() - 1);
  std::vector<Override> overrides = arguments.overrides();
  for (const std::string& text : arguments.values("set-b")) overrides.push_back({text, "--set-b"});
  overrides = a.with_past_speed(source_of_b, std::move(overrides), earlier);
  if (std::vector<std::filesystem::path> files; arguments.has("set-b")) {
    check_pairing(load_scenario(source_of_b, overrides, files, earlier));
  }
  // Pairs need the same trajectories.
  overrides.push_back({fmt::format("run.seed={}", a.scenario.run.seed)});
  overrides.push_back({fmt::format("run.trajectories={}", a.trajectories())});
  Base b(source_of_b, overrides, &a, earlier);
  if (arguments.has("set-b")) b.name += " with changes";
  return planning::compare(std::move(a), std::move(b));
}

planning::Question pose_search(const Arguments& arguments, const EarlierScenario& earlier) {
  Base base = base_of(arguments, earlier);
  OptimizeSpec& spec = base.scenario.planning.optimize;
  take_variations(arguments, spec.vary);
  if (const auto text = arguments.value("objective"))
    spec.objective = Phrase{*text, {"--objective"}};
  if (arguments.has("require")) spec.require.clear();
  for (const std::string& text : arguments.values("require")) {
    spec.require.push_back({text, {"--require"}});
  }
  return planning::optimize(std::move(base));
}

planning::Question pose_ranking(const Arguments& arguments, const EarlierScenario& earlier) {
  const std::string text = arguments.value("factor").value_or("2");
  double factor = 0;
  if (!read_number(text, factor) || !(factor > 1 && factor <= 1000)) {
    throw InputError({{"--factor"},
                      "",
                      in_quotes(text) + " is not allowed",
                      "use a number above 1 and up to 1000, such as 1.2"});
  }
  return planning::tornado(base_of(arguments, earlier), {.keys = arguments.values("key"),
                                                         .factor = factor,
                                                         .by = arguments.value("by").value_or("")});
}

planning::Question pose_prediction(const Arguments& arguments, const EarlierScenario& earlier) {
  Problems problems;
  const auto draws = arguments.whole("draws", 10, planning::most_points, problems);
  throw_if_any(std::move(problems));
  return planning::predict(base_of(arguments, earlier),
                           static_cast<std::uint64_t>(draws.value_or(1000)));
}

/// Reads 95%, 95 and 0.95 alike.
double confidence_of(const Arguments& arguments) {
  const std::string typed = arguments.value("confidence").value_or("95%");
  std::string_view text = trimmed(typed);
  const bool has_sign = text.ends_with('%');
  if (has_sign) text.remove_suffix(1);
  const double number = parse_number<double>(trimmed(text)).value_or(0);
  const double confidence = has_sign || number > 1 ? number / 100 : number;
  if (confidence >= 0.5 && confidence <= 0.9999 + 1e-12) return confidence;
  throw InputError({{"--confidence"},
                    "",
                    in_quotes(typed) + " is not allowed",
                    "use a chance from 50% to 99.99%, such as 95%"});
}

planning::Question pose_plan(const Arguments& arguments, const EarlierScenario& earlier) {
  const double confidence = confidence_of(arguments);
  // The scenario's own count is meant for one run, and a plan takes dozens.
  std::vector<Override> overrides = arguments.overrides();
  overrides.insert(overrides.begin(), {fmt::format("run.trajectories={}",
                                                   planning::trajectories_to_plan(confidence))});
  return planning::plan({arguments.scenario(), overrides, nullptr, earlier}, confidence);
}

int answer_with_winner(const Arguments& arguments, World& world, Console& console,
                       planning::Request request) {
  request.winner = arguments.value("winner").value_or(
      std::filesystem::path(request.output).replace_extension(".best.toml"));
  return answer_question(arguments, world, console, std::move(request));
}

}  // namespace

std::vector<Command> planning_commands() {
  const Option vary{"vary", "KEY=VALUES",
                    "an axis: A,B,C or FROM:TO:STEP or FROM:TO:xFACTOR; repeatable"};
  const Option winner{"winner", "BEST.toml", "the winning scenario; by default RESULT.best.toml"};
  return {
      {"plan", "SCENARIO.toml",
       "Find the cheapest spares, checkpoints and crews that meet the deadline.",
       study_options({{"confidence", "CHANCE", "of meeting the deadline; by default 95%"}, winner},
                     "of the confirmation", "5000, or more above 95%"),
       nullptr,
       [](const Arguments& arguments, World& world, Console& console) {
         return answer_with_winner(arguments, world, console,
                                   request_to("plan", arguments, pose_plan));
       }},
      {"sweep", "SCENARIO.toml", "Sample a grid of variants of a scenario.",
       study_options({vary}, "of each point"), nullptr,
       [](const Arguments& arguments, World& world, Console& console) {
         return answer_question(arguments, world, console,
                                request_to("sweep", arguments, pose_sweep));
       }},
      {"compare", "SCENARIO.toml...", "Tell how scenario B differs from A, on the same failures.",
       study_options({{"set-b", "KEY=VALUE", "override a key in B alone; repeatable"}},
                     "of each scenario"),
       nullptr,
       [](const Arguments& arguments, World& world, Console& console) {
         return answer_question(arguments, world, console,
                                request_to("compare", arguments, pose_comparison));
       }},
      {"optimize", "SCENARIO.toml", "Find the best variant of a scenario, and write it.",
       study_options(
           {vary,
            {"objective", "MEASURE", "as in service_reliability, completion_time.p99 or cost"},
            {"require", "CONDITION", "as in 'service_reliability >= 99%'; repeatable"},
            winner},
           "of the last round, and of the confirmation"),
       nullptr,
       [](const Arguments& arguments, World& world, Console& console) {
         return answer_with_winner(arguments, world, console,
                                   request_to("optimize", arguments, pose_search));
       }},
      {"tornado", "SCENARIO.toml", "Rank the parameters by what improving each would gain.",
       study_options({{"key", "KEY", "rank only these; repeatable"},
                      {"factor", "F", "divide and multiply each by this; by default 2"},
                      {"by", "MEASURE", "any measure or quantile; by default the goodput"}},
                     "of each variant"),
       nullptr,
       [](const Arguments& arguments, World& world, Console& console) {
         return answer_question(arguments, world, console,
                                request_to("tornado", arguments, pose_ranking));
       }},
      {"predict", "SCENARIO.toml", "Sample a scenario whose inputs are uncertain, by its [prior].",
       study_options({{"draws", "D", "draws of the inputs; by default 1000"}},
                     "of all draws together"),
       nullptr,
       [](const Arguments& arguments, World& world, Console& console) {
         return answer_question(arguments, world, console,
                                request_to("predict", arguments, pose_prediction));
       }},
  };
}

}  // namespace faultline::cli

#include <fmt/format.h>

#include "cli/command.hpp"
#include "cli/fabric_formats.hpp"
#include "faultline/core/text.hpp"
#include "faultline/store/workspace.hpp"

namespace faultline::cli {
namespace {

InputError bad_fault(const std::string& typed, const std::string& what, const std::string& remedy) {
  return InputError({{"--fail"}, "", in_quotes(typed) + ": " + what, remedy});
}

/// Takes "WORD:" off the front of `text`, if the word names one of the choices.
template <class Choice>
std::optional<Choice> take_fault_word(std::string_view& text, std::initializer_list<Choice> all) {
  for (const Choice choice : all) {
    if (const std::string word = name_of(choice) + ':'; text.starts_with(word)) {
      text.remove_prefix(word.size());
      return choice;
    }
  }
  return std::nullopt;
}

GivenFault parse_fault(const std::string& typed) {
  const std::string lower = lowercase(typed);
  std::string_view text = lower;
  GivenFault fault;
  const auto unit =
      take_fault_word(text, {Unit::link, Unit::network_switch, Unit::nic, Unit::node});
  if (unit == Unit::link || unit == Unit::network_switch) {
    fault.how.tier =
        take_fault_word(text, {NetworkTier::leaf, NetworkTier::spine, NetworkTier::core});
  }
  const std::size_t at = text.find('@');
  if (!unit || !read_number(text.substr(0, at), fault.number)) {
    throw bad_fault(typed, "not a fault",
                    "write it like link:spine:3, switch:leaf:0, nic:17, node:5 or link:core:3@0.5");
  }
  fault.unit = *unit;
  if (at == std::string_view::npos) return fault;
  double left = 0;
  if (!read_number(text.substr(at + 1), left) || !(left >= 1e-3 && left <= 1)) {
    throw bad_fault(typed, "not a share of the bandwidth", "after the @, use 0.001 to 1");
  }
  fault.how.fails = Impairment::degrade;
  fault.how.bandwidth = left;
  return fault;
}

GivenFault fault_in(const FabricPlan& plan, const std::string& typed) {
  const GivenFault fault = parse_fault(typed);
  const std::uint32_t count = units_like(plan, fault);
  if (fault.number < count) return fault;
  if (count > 0) {
    throw bad_fault(typed, fmt::format("there are only {}", with_commas(count)),
                    fmt::format("use a number from 0 to {}", count - 1));
  }
  if (fault.unit == Unit::node) {
    throw bad_fault(typed, "only the nodes of a BCube forward traffic", "fail a nic instead");
  }
  throw bad_fault(typed, "the fabric has no such tier", "name a lower one");
}

Scenario with_routing(Scenario scenario, Routing routing) {
  if (!scenario.network) {
    throw InputError(scenario.problem("network", "missing", "add a table [network]"));
  }
  scenario.network->routing = routing;
  return scenario;
}

bool path_plan_is_json(const std::filesystem::path& output) {
  const std::string ending = lowercase(output.extension().string());
  if (ending == ".json" || ending == ".csv") return ending == ".json";
  throw InputError({{output.string()}, "", "the format is not known", "end it in .csv or .json"});
}

int show_fabric(const Arguments& arguments, Console& console) {
  constexpr std::size_t most_faults = 10'000;
  std::vector<std::filesystem::path> inputs;
  const Scenario scenario = load_scenario(arguments.files.front(), arguments.overrides(), inputs);
  const FabricPlan plan(with_routing(scenario, Routing::c4p));
  FabricView view{scenario, plan, {}, {}};
  Problems problems;
  for (const std::string& typed : arguments.values("fail")) {
    collect(problems, [&] { view.faults.push_back(fault_in(plan, typed)); });
  }
  if (view.faults.size() > most_faults) {
    problems.push_back(
        {{"--fail"}, "", "too many faults", "give at most " + with_commas(most_faults)});
  }
  std::optional<Workspace> paths;
  bool as_json = false;
  collect(problems, [&] {
    if (!arguments.has("output")) return;
    as_json = path_plan_is_json(*arguments.value("output"));
    OutputGuard guard(inputs);
    paths.emplace(*arguments.value("output"), guard);
    if (!arguments.has("force")) paths->refuse_existing_output();
  });
  throw_if_any(std::move(problems));

  const auto under = [&](Routing routing) {
    return survey(FabricPlan(with_routing(scenario, routing)), view.faults);
  };
  view.surveys = {under(Routing::ecmp), survey(plan, view.faults), under(Routing::spray)};
  if (paths) {
    paths->publish([&](const auto& draft) { write_path_plan(view, as_json, File::create(draft)); },
                   arguments.has("force"));
  }
  console.reply(
      {.text = [&] { return fabric_text(view); }, .json = [&] { return fabric_json(view); }});
  return done;
}

}  // namespace

Command fabric_command() {
  return {"fabric",
          "SCENARIO.toml",
          "Show a network's size, its bus bandwidth under each routing, and its hottest links.",
          {
              {"fail", "UNIT[:TIER]:N[@SHARE]",
               "take down a link, switch, nic or node, as in link:spine:3, or leave it a share of "
               "its bandwidth; repeatable"},
              {"output", "PATHS.csv|PATHS.json", "also write C4P's path plan", 'o'},
              set_option(),
              json_option(),
              force_option(),
          },
          show_fabric};
}

}  // namespace faultline::cli

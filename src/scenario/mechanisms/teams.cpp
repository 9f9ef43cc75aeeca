// Teams: the owners of jobs, for which results are kept, and their quotas.

#include <fmt/format.h>

#include <algorithm>

#include "faultline/core/text.hpp"
#include "scenario/job_tables.hpp"

namespace faultline {
namespace {

/// Each team has results of its own, so a trace adds only those with the most GPU-hours.
constexpr std::size_t most_teams_of_trace = 50;

/// The quota is always printed, because a table with no key would be left out.
Key quota_key(TeamSpec& team) {
  Key declared = key("quota", team.quota, types::Whole{0, limits::nodes},
                     "Nodes that the team's jobs may hold. Beyond that they run only on nodes that "
                     "others leave idle, and are pre-empted first.");
  declared.type += R"(, or "unlimited")";
  declared.read = [read_count = declared.read](const Node& node) {
    if (types::word_in(node) != "unlimited") read_count(node);
  };
  declared.write = [write_count = declared.write] {
    return write_count().value_or(toml_string("unlimited"));
  };
  return declared;
}

void declare_teams(Scenario& scenario, Tables& tables) {
  for (TeamSpec& team : scenario.teams) tables.add({"teams", team.name}, {quota_key(team)});
}

/// Returns each team that a job's `team` names, with that key.
std::map<std::string, std::string> teams_of_jobs(const Scenario& scenario) {
  std::map<std::string, std::string> keys;
  if (scenario.job.team) keys.emplace(*scenario.job.team, "job.team");
  for (const JobGroupSpec& group : scenario.jobs) {
    if (group.team) keys.emplace(*group.team, group.key() + ".team");
  }
  return keys;
}

std::vector<std::string> largest_teams(const JobTrace& trace) {
  std::vector<std::pair<double, std::size_t>> gpu_hours(trace.teams.size());
  for (std::size_t team = 0; team < gpu_hours.size(); ++team) gpu_hours[team].second = team;
  for (const JobTrace::Row& row : trace.rows) gpu_hours[row.team].first += row.gpus * row.work;
  std::sort(gpu_hours.begin() + 1, gpu_hours.end(), std::greater());
  std::vector<std::string> names;
  for (std::size_t rank = 1; rank < gpu_hours.size() && rank <= most_teams_of_trace; ++rank) {
    names.push_back(trace.teams[gpu_hours[rank].second]);
  }
  return names;
}

/// Names that differ in a digit or a last letter, as team1 and team2 do, are meant to differ.
std::optional<std::string> misspelt_team(const std::string& name,
                                         const std::vector<std::string>& others) {
  const auto stem = [](std::string text) {
    std::erase_if(text, [](char symbol) { return symbol >= '0' && symbol <= '9'; });
    return text;
  };
  constexpr std::size_t shortest = 5;
  std::optional<std::string> meant = nearest(name, others);
  if (!meant || lowercase(*meant) == lowercase(name)) return meant;
  const bool in_series = stem(*meant) == stem(name) ||
                         meant->substr(0, meant->size() - 1) == name.substr(0, name.size() - 1);
  return name.size() < shortest || in_series ? std::nullopt : meant;
}

void check_teams(const Scenario& scenario, Checker& checker) {
  if (!scenario.is_shared()) return;
  const std::map<std::string, std::string> named = teams_of_jobs(scenario);
  std::vector<std::string> declared;
  for (const TeamSpec& team : scenario.teams) {
    const std::string key = dotted("teams", team.name);
    if (checker.given(key)) declared.push_back(team.name);
    checker.require_usable_name(
        team.name, checker.given(key) || !named.contains(team.name) ? key : named.at(team.name));
  }
  std::set<std::string> with_jobs;
  for (const auto& [name, key] : named) {
    with_jobs.insert(name);
    if (checker.given(dotted("teams", name))) continue;
    // A table that an override has made is the likelier slip, and is reported below.
    const auto meant = misspelt_team(name, declared);
    if (meant && scenario.origins.at(dotted("teams", *meant)).line > 0) {
      return checker.report(key, in_quotes(name) + " is not a team",
                            fmt::format("did you mean {}? If not, add a table [{}]",
                                        in_quotes(*meant), dotted("teams", name)));
    }
  }
  for (const JobGroupSpec& group : scenario.jobs) {
    if (group.traced && !group.team)
      with_jobs.insert(group.traced->teams.begin() + 1, group.traced->teams.end());
  }
  const std::vector<std::string> candidates(with_jobs.begin(), with_jobs.end());
  for (const std::string& name : declared) {
    if (with_jobs.contains(name)) continue;
    if (const auto meant = misspelt_team(name, candidates)) {
      return checker.report(
          dotted("teams", name), "no job is of this team",
          fmt::format("did you mean {}? If not, remove it", dotted("teams", *meant)));
    }
  }
}

}  // namespace

void add_named_teams(Scenario& scenario) {
  if (!scenario.is_shared()) return;
  std::set<std::string> names;
  for (const auto& [name, key] : teams_of_jobs(scenario)) names.insert(name);
  for (const JobGroupSpec& group : scenario.jobs) {
    if (!group.traced || group.team) continue;
    for (std::string& name : largest_teams(*group.traced)) names.insert(std::move(name));
  }
  for (const TeamSpec& team : scenario.teams) names.erase(team.name);
  for (const std::string& name : names) {
    scenario.teams.emplace_back().name = name;
    scenario.derived.insert(dotted("teams", name) + ".quota");
  }
  std::ranges::sort(scenario.teams, {}, &TeamSpec::name);
}

Mechanism teams_mechanism() { return {.tables = declare_teams, .check = check_teams}; }

}  // namespace faultline

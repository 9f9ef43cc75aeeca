#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "faultline/core/text.hpp"
#include "faultline/learning/learn.hpp"
#include "faultline/measures/dates.hpp"
#include "faultline/scenario/print.hpp"
#include "planning/arrays.hpp"
#include "planning/findings.hpp"
#include "planning/headline.hpp"
#include "planning/present.hpp"
#include "planning/trade_off.hpp"
#include "planning/warnings.hpp"

namespace faultline::planning {
namespace {

/// The objective, what is required, and the rest of the headline.
std::vector<Statistic> statistics_of(const Goal& goal, const Reading& example, bool headline) {
  std::vector<Statistic> all{goal.objective};
  const auto add = [&](const Statistic& more) {
    if (std::none_of(all.begin(), all.end(),
                     [&](const Statistic& each) { return each.name() == more.name(); })) {
      all.push_back(more);
    }
  };
  for (const Requirement& each : goal.requirements) add(each.statistic);
  for (const std::string& name : defined_in({example}, goal.headline)) {
    if (headline) add({name, "mean", example[name].quantity});
  }
  return all;
}

/// A count that the candidate fixes, such as cluster.nodes, has no margin.
std::string statistic_text(const Statistic& statistic, const Reading& reading) {
  const Estimate estimate = statistic.of(reading);
  return statistic.measure == "cluster.nodes" ? shown(estimate.value, statistic.quantity)
                                              : shown(estimate, statistic.quantity);
}

/// Adds the date that holds for the winner, if its job has a start.
void add_winners_date(Findings& findings, const Race& race, const JobSpec& job) {
  const Estimate time = race.confirmation[served_at].mean;
  if (!job.start || std::isnan(time.value)) return;
  findings.page.paragraphs.back().rows.push_back(
      {"done with a chance of " + percent_text(Race::date_confidence) + " by",
       readable_text(job.start->after(Duration{time.value}))});
  findings.json["dates"] =
      Json::parse(to_json(std::vector<DateSummary>{{Race::date_confidence, time}}, job.start));
}

Paragraph trade_off_table(const Race& race, const Grid& grid, const Goal& goal,
                          const TradeOff& trade_off) {
  const std::vector<std::size_t>& curve = trade_off.candidates;
  Paragraph table{"The trade-off: " + trade_off.caption + ".", {grid.header()}};
  std::vector<Statistic> statistics = statistics_of(goal, race.confirmation, false);
  std::erase_if(statistics, [&](const Statistic& each) {
    return std::ranges::count(table.rows[0], each.name()) > 0;
  });
  for (const Statistic& each : statistics) table.rows[0].push_back(each.name());
  table.rows[0].insert(table.rows[0].end(), {"trajectories", ""});
  const std::size_t stride = curve.size() / 40 + 1;
  for (std::size_t i = 0; i < curve.size(); ++i) {
    const std::size_t candidate = curve[i];
    if (i % stride != 0 && candidate != race.winner) continue;
    std::vector<std::string>& row = table.rows.emplace_back(grid.cells(candidate));
    for (const Statistic& each : statistics) {
      row.push_back(statistic_text(each, race.readings[candidate]));
    }
    row.push_back(with_commas(race.trajectories[candidate]));
    row.emplace_back(candidate == race.winner ? "chosen" : "");
  }
  return table;
}

Page recommendation(const Race& race, const Base& base, const Grid& grid, const Goal& goal) {
  const bool seemed_to = goal.holds(race.readings[race.winner], 0);
  const std::string search =
      fmt::format("{}, among {}", goal.text(), counted(grid.size(), "candidate", "candidates"));
  Paragraph choice{"For " + search + ", choose:", {{"key", "value"}}};
  if (!race.confirmation.overload.empty()) {
    choice.text = "None was confirmed for " + search +
                  ". This one seemed to do, but is overloaded, as " + race.confirmation.overload +
                  ":";
  } else if (!seemed_to && !goal.holds(race.confirmation, 0)) {
    choice.text = "No choice gives " + search + ". The nearest is:";
  } else if (!goal.holds(race.confirmation, -1)) {
    choice.text = "None was confirmed for " + search + ". This one seemed to do, but does not:";
  } else if (base.trajectories() < goal.fewest_trajectories()) {
    choice.text = fmt::format(
        "None can be shown to do for {}: so small a risk takes -n {} or more, or faultline run "
        "--rare. The best that is not ruled out is:",
        search, goal.fewest_trajectories());
  }
  for (std::size_t axis = 0; axis < grid.dimensions(); ++axis) {
    choice.rows.push_back({grid.header()[axis], grid.cells(race.winner)[axis]});
  }
  Paragraph figures{
      fmt::format("On {}, with 95% intervals, it gives:",
                  counted(base.trajectories(), "fresh trajectory", "fresh trajectories")),
      {{"measure", "value"}}};
  for (const Statistic& each : statistics_of(goal, race.confirmation, true)) {
    figures.rows.push_back({each.name(), statistic_text(each, race.confirmation)});
  }
  Page page{{choice, figures}, {}};
  for (const Requirement& each : goal.requirements) {
    if (each.holds(race.confirmation, 1)) continue;
    page.warnings.push_back(each.text() + (each.holds(race.confirmation, -1)
                                               ? " is in doubt on the fresh trajectories; raise -n"
                                               : " is not met; try other candidates"));
  }
  if (race.ties > 0) {
    page.warnings.push_back(fmt::format("{} may be as good; a higher -n may tell",
                                        counted(race.ties, "other candidate", "other candidates")));
  }
  return page;
}

void add_candidates(Findings& findings, const Race& race, const Grid& grid, const Goal& goal,
                    const std::vector<std::size_t>& curve, bool met) {
  const auto described = [&](std::size_t candidate, const Reading& reading) {
    Json fields{{"settings", grid.json(candidate)}};
    for (const Statistic& each : statistics_of(goal, race.confirmation, true)) {
      fields[each.name()] = json::estimate(each.of(reading));
    }
    return fields;
  };
  Json along = Json::array();
  for (const std::size_t each : curve) along.push_back(described(each, race.readings[each]));
  Json requirements = Json::array();
  for (const Requirement& each : goal.requirements) {
    requirements.push_back({{"measure", each.statistic.name()},
                            {"at_least", each.at_least},
                            {"bound", json::number(each.bound)}});
  }
  const std::vector<std::string> axes = grid.add_axes(findings.arrays);
  findings.json = {{"axes", axes},
                   {"objective", goal.objective.name()},
                   {"requirements", requirements},
                   {"met", met},
                   {"ties", race.ties},
                   {"winner", described(race.winner, race.confirmation)},
                   {"trade_off", along}};
  add_readings(findings.arrays, axes, race.readings);
  Array::Numbers chosen(grid.size());
  chosen[race.winner] = 1;
  findings.arrays.push_back({"chosen", "1 for the winner", "1", axes, chosen});
  findings.arrays.push_back({"trajectories", "sampled in all rounds", "1", axes,
                             Array::Numbers(race.trajectories.begin(), race.trajectories.end())});
}

Findings answer_search(DesignRunner& runner, const Base& base, const Grid& grid, const Goal& goal) {
  const Race race(runner, base, grid, goal);
  const TradeOff curve = trade_off_in(race, grid, goal);
  const Scenario winner = learn_from_today(base.with(grid.settings(race.winner)));
  Findings findings{recommendation(race, base, grid, goal), {}, {}, to_toml(winner)};
  add_warnings(findings.page, base, race.readings, "candidates");
  add_candidates(findings, race, grid, goal, curve.candidates,
                 goal.holds(race.confirmation, 0) && race.confirmation.overload.empty() &&
                     base.trajectories() >= goal.fewest_trajectories());
  add_winners_date(findings, race, winner.job);
  findings.page.paragraphs.push_back(trade_off_table(race, grid, goal, curve));
  findings.json["scenario"] = findings.winner;
  return findings;
}

}  // namespace

Question optimize(Base base) {
  base.allow_for(base.scenario.planning.optimize.vary);
  Problems problems;
  std::optional<Grid> grid;
  std::optional<Goal> goal;
  collect(problems,
          [&] { grid.emplace(base, base.scenario.planning.optimize.vary, "optimize.vary"); });
  collect(problems, [&] { goal.emplace(base); });
  throw_if_any(std::move(problems));
  std::string terms = grid->terms() + goal->text();
  for (const Requirement& each : goal->requirements) terms += fmt::format(" {}", each.bound);
  // Release 0.3 kept cut-off candidates in such a race, so its journal does not fit.
  if (goal->must_complete && is_share(goal->objective.quantity)) terms += " if complete";
  return {.kind = "optimize",
          .bases = {std::move(base)},
          .terms = terms,
          .answer =
              [grid, goal](DesignRunner& runner, const auto& bases) {
                return answer_search(runner, bases.front(), *grid, *goal);
              },
          .extends = false};
}

}  // namespace faultline::planning

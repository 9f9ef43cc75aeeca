#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "faultline/core/text.hpp"
#include "planning/arrays.hpp"
#include "planning/design_runner.hpp"
#include "planning/findings.hpp"
#include "planning/goal.hpp"
#include "planning/grid.hpp"
#include "planning/headline.hpp"
#include "planning/present.hpp"
#include "planning/warnings.hpp"

namespace faultline::planning {
namespace {

Paragraph sweep_table(const Base& base, const Grid& grid, const std::vector<Reading>& readings,
                      std::uint64_t trajectories) {
  constexpr std::size_t most_rows = 60;
  std::vector<Statistic> columns;
  for (const std::string& name :
       defined_in(readings, without_single_groups(headline_measures(base)))) {
    columns.push_back({.measure = name});
    if (name.ends_with(".queue_time")) columns.push_back({.measure = name, .which = "p95"});
  }
  Paragraph table{
      fmt::format("{} of {} each, with 95% intervals{}.", counted(grid.size(), "point", "points"),
                  counted(trajectories, "trajectory", "trajectories"),
                  grid.size() > most_rows ? "; these are the first 60" : ""),
      {grid.header()}};
  for (const Statistic& each : columns) table.rows[0].push_back(each.name());
  if (std::ranges::any_of(readings, [](const Reading& each) { return !each.overload.empty(); })) {
    table.rows[0].emplace_back();
  }
  for (std::size_t point = 0; point < std::min(grid.size(), most_rows); ++point) {
    const Reading& reading = readings[point];
    std::vector<std::string>& row = table.rows.emplace_back(grid.cells(point));
    if (!reading.valid()) {
      row.push_back(reading.reason == not_sampled ? reading.reason : "invalid");
      continue;
    }
    for (const Statistic& each : columns) {
      const bool is_bound = each.measure == "cost" && is_cut_off(base, reading);
      row.push_back((is_bound ? "at least " : "") +
                    shown(each.of(reading), reading[each.measure].quantity));
    }
    if (!reading.overload.empty()) row.emplace_back("overloaded");
  }
  return table;
}

Findings answer_sweep(DesignRunner& runner, const Base& base, const Grid& grid) {
  Design design{.bases = {base.toml}, .trajectories = base.trajectories()};
  for (std::size_t point = 0; point < grid.size(); ++point) {
    design.points.push_back({.settings = grid.settings(point)});
  }
  const auto [readings, trajectories] = runner.sample_until_stopped(std::move(design));

  Findings findings;
  add_warnings(findings.page, base, readings, "points");
  findings.page.paragraphs.push_back(sweep_table(base, grid, readings, trajectories));
  const std::vector<std::string> axes = grid.add_axes(findings.arrays);
  add_readings(findings.arrays, axes, readings);
  Json points = Json::array();
  for (std::size_t point = 0; point < grid.size(); ++point) {
    Json fields{{"settings", grid.json(point)}};
    fields.update(json::reading(readings[point], headline_measures(base)));
    points.push_back(std::move(fields));
  }
  findings.json = {{"axes", axes}, {"points", std::move(points)}};
  return findings;
}

}  // namespace

Question sweep(Base base) {
  base.allow_for(base.scenario.planning.sweep);
  const Grid grid(base, base.scenario.planning.sweep, "sweep");
  return {.kind = "sweep",
          .bases = {std::move(base)},
          .terms = grid.terms(),
          .answer = [grid](DesignRunner& runner, const auto& bases) {
            return answer_sweep(runner, bases.front(), grid);
          }};
}

}  // namespace faultline::planning

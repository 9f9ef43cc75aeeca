#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "faultline/core/text.hpp"
#include "planning/design_runner.hpp"
#include "planning/findings.hpp"
#include "planning/levers.hpp"
#include "planning/present.hpp"

namespace faultline::planning {
namespace {

std::vector<std::string> ranking_measures() { return {"goodput", "service_reliability"}; }

std::string setting_of(const Lever& lever, std::size_t side) {
  return fmt::format("{}", fmt::join(lever.settings[side], " "));
}

/// What a lever does, pulled down and pulled up.
struct Swing {
  const Lever* lever;
  const Reading* base;
  std::array<const Reading*, 2> sides;

  [[nodiscard]] Estimate change(const std::string& measure, std::size_t side) const {
    return paired_difference((*base)[measure], (*sides[side])[measure]);
  }
  [[nodiscard]] double gain(const std::string& measure, std::size_t side) const {
    const double value = change(measure, side).value;
    return std::isnan(value) ? -HUGE_VAL : value;
  }
  [[nodiscard]] std::size_t better(const std::string& measure) const {
    return gain(measure, 1) > gain(measure, 0) ? 1 : 0;
  }
};

Paragraph ranking_table(const std::vector<Swing>& swings, const std::string& by, double factor) {
  const Reading& base = *swings.front().base;
  const std::vector<std::string> measures = defined_in({base}, ranking_measures());
  Paragraph table{"", {{"parameter", "better at"}}};
  std::vector<std::string> now;
  for (const std::string& name : measures) {
    now.push_back(name + " is " + shown(base[name].mean.value, base[name].quantity));
    table.rows[0].push_back(name);
  }
  table.rows[0].insert(table.rows[0].end(), {"worse at", by});
  table.text = fmt::format(
      "Now {}. A factor of {:g} in one parameter changes that by so many "
      "percentage points, with paired 95% intervals:",
      listed(now, "and"), factor);
  for (const Swing& swing : swings) {
    const std::size_t side = swing.better(by);
    auto& row = table.rows.emplace_back(std::vector{swing.lever->name, swing.lever->labels[side]});
    for (const std::string& name : measures) {
      row.push_back(shown_change(swing.change(name, side), Quantity::fraction));
    }
    row.push_back(swing.lever->labels[1 - side]);
    row.push_back(shown_change(swing.change(by, 1 - side), Quantity::fraction));
  }
  return table;
}

Paragraph first_fix(const Swing& top, const std::string& by) {
  const std::size_t side = top.better(by);
  if (!(top.change(by, side).low > 0)) return {fmt::format("No one change clearly raises {}.", by)};
  return {fmt::format("Fix {} first: at {} it gives {} percentage points of {}.", top.lever->name,
                      top.lever->labels[side],
                      shown_change(top.change(by, side), Quantity::fraction), by)};
}

void add_swings(Findings& findings, const std::vector<Swing>& swings) {
  const Array::Texts sides{"lower", "higher"};
  Array::Texts names;
  Array::Texts labels;
  Json ranking = Json::array();
  for (const Swing& swing : swings) {
    names.push_back(swing.lever->name);
    Json fields{{"parameter", swing.lever->name}};
    for (std::size_t side = 0; side < 2; ++side) {
      labels.push_back(swing.lever->labels[side]);
      Json own = json::reading(*swing.sides[side], {});
      own["setting"] = setting_of(*swing.lever, side);
      for (const std::string& name : ranking_measures()) {
        own[name] = json::estimate(swing.change(name, side));
      }
      fields[sides[side]] = own;
    }
    ranking.push_back(fields);
  }
  findings.json["ranking"] = ranking;
  const std::vector<std::string> axes{"parameter", "side"};
  findings.arrays = {{"parameter", "the greatest gain first", "1", {}, names},
                     {"side", "of the scenario's value", "1", {}, sides},
                     {"value", "of the parameter", "1", axes, labels}};
  for (const std::string& name : ranking_measures()) {
    std::vector<Estimate> changes;
    for (const Swing& swing : swings) {
      changes.insert(changes.end(), {swing.change(name, 0), swing.change(name, 1)});
    }
    add_estimates(findings.arrays, {name, "change in " + name, "1", axes, {}}, changes);
  }
}

Findings answer_ranking(DesignRunner& runner, const Base& base, const std::vector<Lever>& levers,
                        double factor, const std::string& by) {
  Design design{.bases = {base.toml},
                .points = {Point{}},
                .trajectories = base.trajectories(),
                .measures = ranking_measures(),
                .batches = 100};
  for (const Lever& lever : levers) {
    for (const auto& settings : lever.settings) design.points.push_back({.settings = settings});
  }
  std::vector<Reading> readings = runner.sample(design).readings;
  const bool steady = readings.front().no_steady_state.empty();
  for (Reading& each : readings) {
    if (each.valid() && each.no_steady_state.empty() != steady) each = not_comparable(each);
  }
  std::vector<Swing> swings;
  for (std::size_t i = 0; i < levers.size(); ++i) {
    swings.push_back({&levers[i], readings.data(), {&readings[2 * i + 1], &readings[2 * i + 2]}});
  }
  std::stable_sort(swings.begin(), swings.end(), [&](const Swing& a, const Swing& b) {
    return a.gain(by, a.better(by)) > b.gain(by, b.better(by));
  });
  Findings findings;
  add_doubts(findings.page, base, readings, "variants");
  findings.page.paragraphs = {first_fix(swings.front(), by), ranking_table(swings, by, factor)};
  findings.json = {{"by", by},
                   {"factor", json::number(factor)},
                   {"base", json::reading(readings.front(), ranking_measures())}};
  add_swings(findings, swings);
  return findings;
}

}  // namespace

Question tornado(Base base, const TornadoSpec& spec) {
  const std::string& by = spec.by;
  const JobSpec& job = base.scenario.job;
  if (by != "goodput" && (by != "service_reliability" || (!job.deadline && !job.min_goodput))) {
    throw InputError({{"--by"},
                      "",
                      in_quotes(by) + " is not allowed",
                      "use goodput, or service_reliability with job.deadline or job.min_goodput"});
  }
  const std::vector<Lever> levers = levers_of(base, spec.keys, spec.factor);
  std::string terms;
  for (const Lever& lever : levers)
    terms += setting_of(lever, 0) + '\t' + setting_of(lever, 1) + '\n';
  return {.kind = "tornado",
          .bases = {std::move(base)},
          .terms = terms,
          .answer =
              [levers, spec](DesignRunner& runner, const auto& bases) {
                return answer_ranking(runner, bases.front(), levers, spec.factor, spec.by);
              },
          .tornado = spec};
}

}  // namespace faultline::planning

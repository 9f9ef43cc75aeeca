#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "faultline/core/text.hpp"
#include "planning/arrays.hpp"
#include "planning/design_runner.hpp"
#include "planning/findings.hpp"
#include "planning/goal.hpp"
#include "planning/levers.hpp"
#include "planning/present.hpp"
#include "planning/warnings.hpp"

namespace faultline::planning {
namespace {

/// Every tornado has these, and ranks by the first unless it is told otherwise. With no `[job]`
/// they are those of all requests and of all jobs.
std::vector<Statistic> usual_statistics(const Base& base) {
  if (base.scenario.is_contract_alone()) {
    return {{.measure = "sla_breach", .quantity = Quantity::flag, .better = Better::less},
            {.measure = "sla_credit", .quantity = Quantity::fraction, .better = Better::less}};
  }
  const Scenario& scenario = base.scenario;
  std::vector<Statistic> all;
  const auto add_jobs = [&](const std::string& group) {
    all.push_back(
        {.measure = group + "goodput", .quantity = Quantity::fraction, .better = Better::more});
    all.push_back({.measure = group + "service_reliability",
                   .quantity = Quantity::flag,
                   .better = Better::more});
  };
  if (scenario.has_job()) add_jobs("");
  if (!scenario.services.empty()) {
    all.push_back({.measure = "cluster.requests.service_reliability",
                   .quantity = Quantity::fraction,
                   .better = Better::more});
  }
  if (!scenario.has_job() && !scenario.jobs.empty()) {
    add_jobs("cluster.jobs.");
    all.push_back({.measure = "cluster.jobs.queue_time", .quantity = Quantity::time});
  }
  return all;
}

bool is_usual(const Base& base, const Statistic& by) {
  return std::ranges::count(usual_statistics(base), by.name(), &Statistic::name) > 0;
}

std::vector<Statistic> statistics_beside(const Base& base, const Statistic& by) {
  std::vector<Statistic> all = usual_statistics(base);
  if (!is_usual(base, by)) all.push_back(by);
  return all;
}

/// A change of a probability is not itself one, so it is shown as any other share is.
std::string change_text(const Estimate& change, const Statistic& of) {
  return shown_change(change, is_share(of.quantity) ? Quantity::fraction : of.quantity);
}

std::string setting_of(const Lever& lever, std::size_t side) {
  return fmt::format("{}", fmt::join(lever.settings[side], " "));
}

/// What a lever does, pulled down and pulled up.
struct Swing {
  const Lever* lever;
  const Reading* base;
  std::array<const Reading*, 2> sides;

  [[nodiscard]] Estimate change(const Statistic& of, std::size_t side) const {
    return of.change(*base, *sides[side]);
  }
  [[nodiscard]] StartBias bias(std::size_t side) const { return start_bias(*sides[side], *base); }

  /// A variant that starts new may seem to gain by that alone.
  [[nodiscard]] double gain(const Statistic& of, std::size_t side) const {
    const double value = change(of, side).value;
    if (std::isnan(value)) return -HUGE_VAL;
    const double gained = of.better == Better::more ? value : -value;
    return bias(side) == StartBias::at_best ? std::min(gained, 0.0) : gained;
  }
  [[nodiscard]] std::string label(std::size_t side) const {
    return lever->labels[side] + (sides[side]->overload.empty() ? "" : " (overloaded)");
  }
  [[nodiscard]] std::string cell(const Statistic& of, std::size_t side) const {
    const std::string text = change_text(change(of, side), of);
    return bias(side) == StartBias::none || text == "-" ? text : bias_text(bias(side)) + " " + text;
  }
  [[nodiscard]] std::size_t better(const Statistic& of) const {
    const auto standing = [&](std::size_t side) {
      // A side with no answer stands as no change, so that a side which hurts is never the better.
      const bool has_answer = std::isfinite(gain(of, side));
      return std::tuple(bias(side) == StartBias::at_worst, bias(side) != StartBias::at_best,
                        has_answer ? gain(of, side) : 0, has_answer,
                        side == lever->usually_better());
    };
    return standing(1) > standing(0) ? 1 : 0;
  }
};

Paragraph ranking_table(const std::vector<Swing>& swings, const Statistic& by,
                        std::vector<Statistic> statistics, double factor) {
  const Reading& base = *swings.front().base;
  std::erase_if(statistics, [&](const Statistic& each) { return std::isnan(each.of(base).value); });
  Paragraph table{"", {{"parameter", "better at"}}};
  std::vector<std::string> now;
  for (const Statistic& each : statistics) {
    now.push_back(each.name() + " is " + shown(each.of(base).value, each.quantity));
    table.rows[0].push_back(each.name());
  }
  table.rows[0].insert(table.rows[0].end(), {"worse at", by.name()});
  table.text = fmt::format(
      "Now {}. A factor of {:g} in one parameter makes these changes, with 95% intervals. Shares "
      "change by percentage points.",
      listed(now, "and"), factor);
  for (const Swing& swing : swings) {
    const std::size_t side = swing.better(by);
    auto& row = table.rows.emplace_back(std::vector{swing.lever->name, swing.label(side)});
    for (const Statistic& each : statistics) row.push_back(swing.cell(each, side));
    row.push_back(swing.label(1 - side));
    row.push_back(swing.cell(by, 1 - side));
  }
  if (std::ranges::any_of(swings, [](const Swing& each) {
        return each.bias(0) != StartBias::none || each.bias(1) != StartBias::none;
      })) {
    table.text +=
        base.no_steady_state.empty()
            ? " A variant whose repairs never catch up starts with nothing in repair, so its "
              "figures are at best."
            : " The scenario's repairs never catch up, so it starts with nothing in repair, and a "
              "variant that starts in its steady state has its figures at worst.";
  }
  return table;
}

Paragraph first_fix(const Swing& top, const Statistic& by) {
  const std::size_t side = top.better(by);
  const Estimate change = top.change(by, side);
  const bool more = by.better == Better::more;
  if (!(more ? change.low > 0 : change.high < 0) || top.bias(side) == StartBias::at_best) {
    return {fmt::format("No one change clearly {} {}.", more ? "raises" : "lowers", by.name())};
  }
  const std::string effect =
      is_share(by.quantity)
          ? fmt::format("gives {} percentage points of {}", change_text(change, by), by.name())
          : fmt::format("changes {} by {}", by.name(), change_text({.value = change.value}, by));
  return {fmt::format("Fix {} first: at {} it {}.", top.lever->name, top.label(side), effect)};
}

void add_swings(Findings& findings, const std::vector<Swing>& swings,
                const std::vector<Statistic>& statistics, const Statistic& by) {
  const Array::Texts sides{"lower", "higher"};
  Array::Texts names;
  Array::Texts labels;
  Json ranking = Json::array();
  for (const Swing& swing : swings) {
    names.push_back(swing.lever->name);
    Json fields{{"parameter", swing.lever->name}, {"better_side", sides[swing.better(by)]}};
    for (std::size_t side = 0; side < 2; ++side) {
      labels.push_back(swing.lever->labels[side]);
      Json own = json::reading(*swing.sides[side], {});
      own["setting"] = setting_of(*swing.lever, side);
      if (swing.bias(side) != StartBias::none) own["bound"] = bias_text(swing.bias(side));
      for (const Statistic& each : statistics) {
        own[each.name()] = json::estimate(swing.change(each, side));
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
  for (const Statistic& each : statistics) {
    std::vector<Estimate> changes;
    for (const Swing& swing : swings) {
      changes.insert(changes.end(), {swing.change(each, 0), swing.change(each, 1)});
    }
    add_estimates(findings.arrays,
                  {each.name(), "change in " + each.name(), units_of(each.quantity), axes, {}},
                  changes);
  }
}

Findings answer_ranking(DesignRunner& runner, const Base& base, const std::vector<Lever>& levers,
                        double factor, const Statistic& by) {
  Design design{.bases = {base.toml},
                .points = {Point{}},
                .trajectories = base.trajectories(),
                .batches = 100};
  std::vector<std::string> measures;
  const std::vector<Statistic> statistics = statistics_beside(base, by);
  for (const Statistic& each : statistics) {
    measures.push_back(each.measure);
    design.measures.push_back(each.name());
  }
  // A job that is cut off at the horizon would look quick and cheap.
  const bool must_complete = base.scenario.job.work && !is_share(by.quantity);
  if (must_complete) design.measures.emplace_back("completed");
  for (const Lever& lever : levers) {
    for (const auto& settings : lever.settings) design.points.push_back({.settings = settings});
  }
  std::vector<Reading> readings = runner.sample(design).readings;
  for (Reading& each : readings) {
    const bool is_bound = start_bias(each, readings.front()) == StartBias::at_best;
    if (must_complete && !is_bound && is_cut_off(base, each)) each = left_unfinished();
  }
  std::vector<Swing> swings;
  swings.reserve(levers.size());
  for (std::size_t i = 0; i < levers.size(); ++i) {
    swings.push_back({&levers[i], readings.data(), {&readings[2 * i + 1], &readings[2 * i + 2]}});
  }
  std::stable_sort(swings.begin(), swings.end(), [&](const Swing& a, const Swing& b) {
    return a.gain(by, a.better(by)) > b.gain(by, b.better(by));
  });
  Findings findings;
  add_warnings(findings.page, base, readings, "variants");
  findings.page.paragraphs = {first_fix(swings.front(), by),
                              ranking_table(swings, by, statistics, factor)};
  findings.json = {{"by", by.name()},
                   {"better", by.better == Better::more ? "more" : "less"},
                   {"factor", json::number(factor)},
                   {"base", json::reading(readings.front(), measures)}};
  add_swings(findings, swings, statistics, by);
  return findings;
}

Statistic ranking_statistic(const Base& base, const std::string& name) {
  try {
    return Statistic::called(name, base.scenario,
                             measures_of(sampled_plainly(base.scenario), base.simulation->model));
  } catch (const BadValue& bad) {
    throw InputError(bad.at({"--by"}, ""));
  }
}

}  // namespace

Question tornado(Base base, const TornadoSpec& spec) {
  const Statistic by =
      ranking_statistic(base, spec.by.empty() ? usual_statistics(base).front().measure : spec.by);
  const std::vector<Lever> levers = levers_of(base, spec.keys, spec.factor);
  std::string terms;
  for (const Lever& lever : levers)
    terms += setting_of(lever, 0) + '\t' + setting_of(lever, 1) + '\n';
  if (!is_usual(base, by)) terms += by.name();  // a stored study has not sampled any other
  return {.kind = "tornado",
          .bases = {std::move(base)},
          .terms = terms,
          .answer =
              [levers, spec, by](DesignRunner& runner, const auto& bases) {
                return answer_ranking(runner, bases.front(), levers, spec.factor, by);
              },
          .tornado = spec};
}

}  // namespace faultline::planning

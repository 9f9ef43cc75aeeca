#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "faultline/core/text.hpp"
#include "faultline/scenario/print.hpp"
#include "planning/arrays.hpp"
#include "planning/design_runner.hpp"
#include "planning/findings.hpp"
#include "planning/headline.hpp"
#include "planning/paid_past.hpp"
#include "planning/present.hpp"
#include "planning/warnings.hpp"
#include "scenario/toml_text.hpp"

namespace faultline::planning {
namespace {

/// One measure of both scenarios. One of them may lack it.
struct Contrast {
  const Figure& known;
  const Figure& a;
  const Figure& b;
  Estimate difference;

  /// A contract that is never breached is news, and an account that is empty is not.
  [[nodiscard]] bool is_worth_a_row() const {
    return a.mean.value > 0 || b.mean.value > 0 || known.name.starts_with("sla_");
  }

  /// How many times the variance would be with independent runs of the same length.
  [[nodiscard]] double variance_reduction() const {
    const auto square = [](const Estimate& of) { return of.standard_error * of.standard_error; };
    // Sums that agree but for rounding leave an error that means nothing.
    const bool exact = difference.standard_error <= 1e-12 * std::abs(a.mean.value);
    return exact ? undefined : (square(a.mean) + square(b.mean)) / square(difference);
  }
};

std::vector<Contrast> contrasts_of(const Reading& a, const Reading& b) {
  std::vector<Contrast> contrasts;
  contrasts.reserve(a.figures.size());
  for (const Figure& figure : a.figures) {
    contrasts.push_back(
        {figure, figure, b[figure.name], paired_difference(figure, b[figure.name])});
  }
  for (const Figure& figure : b.figures) {
    if (a[figure.name].name.empty()) contrasts.push_back({figure, a[figure.name], figure, {}});
  }
  return contrasts;
}

Paragraph contrast_table(const Base& base, const std::vector<Contrast>& contrasts,
                         std::uint64_t trajectories) {
  Paragraph table{"", {{"measure", "A", "B", "B - A", "variance reduction"}}};
  std::vector<std::string> names = headline_measures(base);
  names.insert(names.end(), {"sla_refund", "paid_goodput", "interruptions", "energy"});
  for (const std::string& account : account_names()) names.push_back("time." + account);
  for (const std::string& account : node_account_names())
    names.push_back("cluster.time." + account);
  for (const std::string& name : names) {
    for (const Contrast& each : contrasts) {
      if (each.known.name != name || !each.is_worth_a_row()) continue;
      const Quantity quantity = each.known.quantity;
      const double reduction = each.variance_reduction();
      table.rows.push_back(
          {name, shown(each.a.mean.value, quantity), shown(each.b.mean.value, quantity),
           shown_change(each.difference, quantity),
           std::isnan(reduction) ? "-" : shown(std::round(reduction * 10) / 10, Quantity::number)});
      if (!name.ends_with(".queue_time")) continue;
      const Estimate in_a = each.a.statistic("p95");
      const Estimate in_b = each.b.statistic("p95");
      table.rows.push_back({name + ".p95", shown(in_a.value, quantity), shown(in_b.value, quantity),
                            shown_change(unpaired_difference(in_a, in_b), quantity), "-"});
    }
  }
  table.text = fmt::format(
      "B against A, on the same {}, with paired 95% intervals. Shares differ by percentage points.",
      counted(trajectories, "trajectory", "trajectories"));
  return table;
}

void add_contrasts(Findings& findings, const std::vector<Contrast>& contrasts) {
  Array::Texts names;
  Array::Texts units;
  Array::Numbers reductions;
  std::array<std::vector<Estimate>, 3> columns;
  Json measures = Json::object();
  for (const Contrast& each : contrasts) {
    names.push_back(each.known.name);
    units.push_back(each.known.units());
    reductions.push_back(each.variance_reduction());
    columns[0].push_back(each.a.mean);
    columns[1].push_back(each.b.mean);
    columns[2].push_back(each.difference);
    measures[each.known.name] = {{"a", json::figure(each.a)},
                                 {"b", json::figure(each.b)},
                                 {"difference", json::estimate(each.difference)},
                                 {"variance_reduction", json::number(reductions.back())}};
  }
  findings.json["measures"] = measures;
  std::vector<Array>& arrays = findings.arrays;
  arrays.push_back({"measure", "measure", "1", {}, names});
  arrays.push_back({"unit", "unit of the measure", "1", {"measure"}, units});
  add_estimates(arrays, {"a", "mean in A", "see unit", {"measure"}, {}}, columns[0]);
  add_estimates(arrays, {"b", "mean in B", "see unit", {"measure"}, {}}, columns[1]);
  add_estimates(arrays, {"difference", "B less A, paired", "see unit", {"measure"}, {}},
                columns[2]);
  arrays.push_back({"variance_reduction",
                    "variance of independent runs over that of the pair",
                    "1",
                    {"measure"},
                    reductions});
}

/// A value for a cell, whose width every row of the table takes.
std::string abridged(const std::string& toml) {
  constexpr std::size_t longest_list = 24;
  if (toml.starts_with('[') && toml.size() > longest_list) {
    return "a list of " + with_commas(parse_value(toml).children.size());
  }
  const std::string text = unquoted(toml);
  return fmt::format("{:.56}", text) == text ? text : fmt::format("{:.53}...", text);
}

/// Puts one difference in the place of all keys of each mode that `other` lacks.
void fold_lone_modes(std::vector<Difference>& changed, const Scenario& owner, const Scenario& other,
                     std::string Difference::*side) {
  for (const auto& mode : owner.failures) {
    if (std::any_of(other.failures.begin(), other.failures.end(),
                    [&](const auto& each) { return each.name == mode.name; })) {
      continue;
    }
    Difference whole{dotted("failure", mode.name), "not set", "not set"};
    whole.*side = "a failure mode";
    const std::string prefix = whole.key + '.';
    std::erase_if(changed, [&](const Difference& each) { return each.key.starts_with(prefix); });
    changed.push_back(std::move(whole));
  }
}

/// Only the document tells, as the resolved scenario of a stored base has its horizon written out.
bool states_horizon(const Base& base) {
  const Node document = parse_toml(without_traces(base.toml), "");
  return document.find_path({"run", "horizon"}) != nullptr;
}

Paragraph changes_between(const Base& a, const Base& b) {
  constexpr std::size_t most_rows = 20;
  Paragraph table{fmt::format("A is {} and B is {}. They differ in:", a.name, b.name),
                  {{"key", "A", "B"}}};
  std::vector<Difference> changed = differences(a.scenario, b.scenario);
  std::erase_if(changed, [&](const Difference& change) {
    if (change.key == "run.horizon") return !states_horizon(a) && !states_horizon(b);
    return keeps_past(change.key) && (!b.states(change.key) || change.after == "not set");
  });
  fold_lone_modes(changed, a.scenario, b.scenario, &Difference::before);
  fold_lone_modes(changed, b.scenario, a.scenario, &Difference::after);
  std::sort(changed.begin(), changed.end(),
            [](const Difference& one, const Difference& next) { return one.key < next.key; });
  for (std::size_t i = 0; i < std::min(changed.size(), most_rows); ++i) {
    const std::string before = abridged(changed[i].before);
    const std::string after = abridged(changed[i].after);
    table.rows.push_back({changed[i].key, before, after == before ? after + " (changed)" : after});
  }
  if (changed.size() > most_rows) {
    table.rows.push_back({fmt::format("and {} more", changed.size() - most_rows)});
  }
  return changed.empty() ? Paragraph{"A and B are the same scenario."} : table;
}

/// Names B by its few differences from A, which are the rows of `changes`, or else by its file.
std::string b_in_words(const Base& b, const Paragraph& changes) {
  constexpr std::size_t most_named = 3;
  if (changes.rows.size() < 2 || changes.rows.size() > 1 + most_named) return "B (" + b.name + ")";
  std::vector<std::string> settings;
  for (std::size_t i = 1; i < changes.rows.size(); ++i) {
    settings.push_back(changes.rows[i][0] + " = " + changes.rows[i][2]);
  }
  return "B (" + listed(settings, "and") + ")";
}

/// Adds what B saves, which is the most that it is worth paying for.
void add_worth(Findings& findings, const std::vector<Base>& bases,
               const std::vector<Reading>& readings) {
  const Scenario& scenario = bases[0].scenario;
  if (!scenario.cost || !bases[1].scenario.cost) return;
  const std::string measure = scenario.has_job() ? "cost" : "cluster.cost";
  const Estimate saving = paired_difference(readings[1][measure], readings[0][measure]);
  if (std::isnan(saving.value)) return;
  const std::string subject = b_in_words(bases[1], findings.page.paragraphs.back());
  std::string& text = findings.page.paragraphs.emplace(findings.page.paragraphs.begin())->text;
  if (is_cut_off(bases[1], readings[1])) {
    findings.json["worth"] = nullptr;
    text = "What B is worth is unknown, as it can leave work undone at run.horizon; raise that.";
    return;
  }
  const bool at_least = is_cut_off(bases[0], readings[0]);
  findings.json["worth"] = json::estimate(saving, {{"measure", measure}, {"at_least", at_least}});
  const auto money = [&](double amount) { return money_text(amount, scenario.currency()); };
  const char* period = scenario.has_job() ? "for each run of the job" : "over the measured time";
  text = saving.value >= 0
             ? fmt::format("{} is worth paying up to {} for, {} (95% interval {} to {}).", subject,
                           money(saving.value), period, money(saving.low), money(saving.high))
             : fmt::format(
                   "{} is not worth paying for: it costs {} more {} (95% interval {} to {}).",
                   subject, money(-saving.value), period, money(-saving.high), money(-saving.low));
  if (at_least) text += " A can leave work undone at run.horizon, so B is worth more than this.";
  const Estimate of_cluster =
      paired_difference(readings[0]["cluster.cost"], readings[1]["cluster.cost"]);
  if (scenario.has_job() && !std::isnan(of_cluster.value)) {
    text += fmt::format(
        " That is to [job] alone: cluster.cost, which has all nodes, repairs and crews, {} by {} "
        "over the measured time.",
        of_cluster.value < 0 ? "falls" : "rises", money(std::abs(of_cluster.value)));
  }
  if (scenario.job.deadline && !scenario.cost->day_late) {
    text += " This puts no price on missing the deadline; for that, set cost.day_late.";
  }
}

Findings answer_comparison(DesignRunner& runner, const std::vector<Base>& bases) {
  const Base& a = bases[0];
  const Base& b = bases[1];
  const auto [readings, trajectories] = runner.sample({.bases = {a.toml, b.toml},
                                                       .points = {{.base = 0}, {.base = 1}},
                                                       .trajectories = a.trajectories(),
                                                       .batches = 400,
                                                       .by_mode = true});
  for (const Reading& reading : readings) {
    if (!reading.valid()) throw std::runtime_error(reading.reason);
  }
  const std::vector<Contrast> contrasts = contrasts_of(readings[0], readings[1]);
  Findings findings;
  findings.page.paragraphs = {contrast_table(a, contrasts, trajectories), changes_between(a, b)};
  if (b.scenario.job.work || a.scenario.scheduler || b.scenario.scheduler)
    add_warnings(findings.page, a, readings, "scenarios");
  findings.json = {{"a", a.name}, {"b", b.name}};
  for (std::size_t side = 0; side < 2; ++side) {
    const std::string& overload = readings[side].overload;
    if (overload.empty()) continue;
    findings.page.paragraphs.front().text +=
        fmt::format(" {} is overloaded: {}.", side == 0 ? "A" : "B", overload);
    findings.json["overload"][side == 0 ? "a" : "b"] = overload;
  }
  add_worth(findings, bases, readings);
  add_contrasts(findings, contrasts);
  findings.arrays.push_back({"side", "the scenarios", "1", {}, Array::Texts{"A", "B"}});
  findings.arrays.push_back({"scenario",
                             "the resolved scenario, as TOML",
                             "1",
                             {"side"},
                             Array::Texts{to_toml(a.scenario), to_toml(b.scenario)}});
  return findings;
}

}  // namespace

Question compare(Base a, Base b) {
  const std::string currency = a.scenario.currency();
  if (const std::string other = b.scenario.currency();
      !currency.empty() && !other.empty() && lowercase(other) != lowercase(currency)) {
    throw InputError(b.scenario.problem("cost.currency",
                                        fmt::format("is {} in B, but {} in A", other, currency),
                                        "state the prices of both in one currency"));
  }
  return {.kind = "compare",
          .bases = {std::move(a), std::move(b)},
          .terms = "",
          .answer = answer_comparison};
}

}  // namespace faultline::planning

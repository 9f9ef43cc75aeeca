#include "planning/plan_advice.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "planning/headline.hpp"
#include "planning/levers.hpp"
#include "planning/present.hpp"
#include "planning/spread.hpp"

namespace faultline::planning {
namespace {

constexpr std::size_t most_advised = 3;
constexpr std::array<const char*, 4> advised_measures{"service_reliability", "completion_time",
                                                      "goodput", "cost"};

/// The plan with one parameter halved and doubled.
struct LeverTrial {
  Lever lever;
  std::array<Reading, 2> sides{};
  std::array<double, 2> gains{};  // the shares by which goodput rises and cost falls, added up
  std::array<StartBias, 2> biases{};

  [[nodiscard]] std::size_t better() const { return gains[1] > gains[0] ? 1 : 0; }
  [[nodiscard]] double gain() const { return std::fmax(gains[0], gains[1]); }

  /// A side whose repairs never catch up comes first, as its figures show only part of the harm.
  [[nodiscard]] std::pair<bool, double> harm() const {
    return {std::ranges::count(biases, StartBias::at_best) > 0, -std::fmin(gains[0], gains[1])};
  }
};

/// One input, with the plan's mean figures where it is low and where it is high.
struct Dependence {
  std::string key;
  double share = undefined;  // of the variance between draws, by rank
  std::array<std::string, 2> values{};
  std::array<std::array<double, advised_measures.size()>, 2> means{};
  std::array<StartBias, 2> biases{};
};

/// Samples the trials, and returns the reading of the plan itself on the same trajectories.
Reading run_trials(PlanSampler& sampler, const Plan& plan, std::vector<LeverTrial>& trials,
                   std::uint64_t divisor) {
  PlanSampler::Points points{sampler.space().settings(plan.choice)};
  for (const LeverTrial& trial : trials) {
    for (const std::vector<std::string>& settings : trial.lever.settings) {
      std::vector<std::string> point = points.front();
      point.insert(point.end(), settings.begin(), settings.end());
      points.push_back(std::move(point));
    }
  }
  std::vector<Reading> readings =
      sampler.search_readings(points, sampler.fresh(divisor), sampler.confidence());
  const Reading& own = readings.front();
  for (std::size_t i = 0; i < 2 * trials.size(); ++i) {
    const Reading& side = trials[i / 2].sides[i % 2] = readings[i + 1];
    const StartBias bias = trials[i / 2].biases[i % 2] = start_bias(side, own);
    const auto rise = [&](const char* name) {
      const double before = own[name].mean.value;
      return before > 0 ? side[name].mean.value / before - 1 : 0;
    };
    const double gain = side.valid() ? rise("goodput") - rise("cost") : 0;
    trials[i / 2].gains[i % 2] = bias == StartBias::at_best ? std::min(gain, 0.0) : gain;
  }
  return own;
}

template <class By>
void sort_trials(std::vector<LeverTrial>& trials, By by) {
  std::ranges::stable_sort(trials, std::greater{}, by);
}

/// A short run of every parameter that the plan does not decide finds the few that matter.
std::vector<LeverTrial> screened_trials(PlanSampler& sampler, const Plan& plan) {
  std::vector<LeverTrial> trials;
  for (Lever& lever : levers_of(sampler.base(), {}, 2)) {
    const bool is_decided =
        std::ranges::count(sampler.space().decisions(), lever.name, &Decision::key) > 0;
    if (lever.name != "spares" && !is_decided) trials.push_back({std::move(lever)});
  }
  constexpr std::size_t kept_of_each = most_advised + 1;
  if (trials.size() <= 2 * kept_of_each) return trials;
  run_trials(sampler, plan, trials, std::max<std::uint64_t>(16, trials.size()));
  sort_trials(trials, &LeverTrial::gain);
  std::ranges::stable_sort(trials.begin() + kept_of_each, trials.end(), std::greater{},
                           &LeverTrial::harm);
  trials.resize(2 * kept_of_each);
  return trials;
}

/// Whether `to` is clearly better than `from` in goodput or in cost.
bool clearly_gains(const Reading& from, const Reading& to) {
  return paired_difference(from["goodput"], to["goodput"]).low > slack ||
         paired_difference(from["cost"], to["cost"]).high < -slack * from["cost"].mean.value;
}

std::string column_label(const PlanSpace& space, const std::string& measure) {
  return measure == "cost" ? cost_label(space) : measure;
}

void add_changes(Findings& findings, const PlanSpace& space, const Reading& own,
                 std::vector<LeverTrial> trials) {
  std::erase_if(trials, [&](const LeverTrial& trial) {
    return trial.biases[trial.better()] == StartBias::at_best ||
           !clearly_gains(own, trial.sides[trial.better()]);
  });
  sort_trials(trials, &LeverTrial::gain);
  trials.resize(std::min(trials.size(), most_advised));
  const char* pace = std::isnan(own["completion_time"].mean.value) ? "goodput" : "completion_time";
  Paragraph table{"The changes by a factor of 2 that buy the most, with 95% intervals:",
                  {{"parameter", "from", "to", pace, cost_label(space)}}};
  Json& changes = findings.json["changes"] = Json::array();
  for (const LeverTrial& trial : trials) {
    const std::size_t side = trial.better();
    const auto change = [&](const char* name) {
      return paired_difference(own[name], trial.sides[side][name]);
    };
    const Lever& lever = trial.lever;
    table.rows.push_back({lever.name, lever.stated, lever.labels[side],
                          shown_change(change(pace), own[pace].quantity),
                          shown_change(change("cost"), Quantity::money)});
    changes.push_back({{"key", lever.name},
                       {"from", lever.stated},
                       {"to", lever.labels[side]},
                       {"setting", fmt::format("{}", fmt::join(lever.settings[side], " "))}});
    for (const char* name : advised_measures) changes.back()[name] = json::estimate(change(name));
  }
  findings.page.paragraphs.push_back(
      trials.empty() ? Paragraph{"No other change by a factor of 2 clearly helps."} : table);
}

std::vector<Dependence> dependences_by_factor(const Reading& own, std::vector<LeverTrial> trials) {
  sort_trials(trials, &LeverTrial::harm);
  std::vector<Dependence> dependences;
  for (const LeverTrial& trial : trials) {
    if (!trial.harm().first && !clearly_gains(trial.sides[1 - trial.better()], own)) continue;
    Dependence& found = dependences.emplace_back(
        Dependence{.key = trial.lever.name, .values = trial.lever.labels, .biases = trial.biases});
    for (std::size_t side = 0; side < 2; ++side) {
      std::ranges::transform(advised_measures, found.means[side].begin(),
                             [&](const char* name) { return trial.sides[side][name].mean.value; });
    }
  }
  return dependences;
}

/// Ranks about their mean. Equal values share one, and an undefined value counts as the greatest.
std::vector<double> centred_ranks(std::vector<double> values) {
  std::ranges::replace_if(
      values, [](double value) { return std::isnan(value); }, HUGE_VAL);
  std::vector<double> sorted = values;
  std::ranges::sort(sorted);
  for (double& value : values) {
    const auto [first, end] = std::ranges::equal_range(sorted, value);
    value = static_cast<double>((first - sorted.begin()) - (sorted.end() - end));
  }
  return values;
}

/// The square of Spearman's correlation, or 0 if either side does not vary.
double explained_share(const std::vector<double>& input, const std::vector<double>& outcome) {
  const std::vector<double> x = centred_ranks(input);
  const std::vector<double> y = centred_ranks(outcome);
  const auto dot = [](const auto& a, const auto& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
  };
  const double scale = dot(x, x) * dot(y, y);
  return scale > 0 ? dot(x, y) * dot(x, y) / scale : 0;
}

std::vector<double> means_of_draws(const std::vector<Reading>& draws, const char* measure) {
  std::vector<double> means(draws.size());
  std::ranges::transform(draws, means.begin(),
                         [&](const Reading& draw) { return draw[measure].mean.value; });
  return means;
}

/// Takes the figures of the fifth of the draws in which the input is lowest, and of the highest.
void add_extreme_fifths(Dependence& dependence, const DrawnInput& input,
                        const std::vector<Reading>& draws) {
  std::vector<std::size_t> order(draws.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t draw) { return input.values[draw]; });
  const std::size_t size = draws.size() / 5;
  for (std::size_t side = 0; side < 2; ++side) {
    const auto fifth = std::span(order).subspan(side * (order.size() - size), size);
    dependence.values[side] = shown(input.values[fifth[size / 2]], input.quantity);
    std::vector<Reading> some;
    for (const std::size_t draw : fifth) some.push_back(draws[draw]);
    std::ranges::transform(advised_measures, dependence.means[side].begin(),
                           [&](const char* name) { return spread_parts(some, name).mean.value; });
  }
}

std::vector<Dependence> dependences_by_prior(PlanSampler& sampler, const Plan& plan) {
  constexpr std::uint64_t trajectories_each = 4;
  const std::uint64_t count = std::clamp<std::uint64_t>(sampler.held_out().size() / 5, 50, 1000);
  const std::vector<Reading> draws =
      sampler.readings_of_draws(sampler.space().settings(plan.choice), count, trajectories_each);
  const Scenario scenario = sampler.space().scenario(plan.choice);
  const std::vector<double> paces =
      means_of_draws(draws, scenario.job.work ? "completion_time" : "goodput");
  const std::vector<double> costs = means_of_draws(draws, "cost");
  // An input that has no effect reaches this share by chance once in 400 times.
  const double by_chance = 9 / static_cast<double>(count);
  std::vector<Dependence> dependences;
  for (const DrawnInput& input : drawn_inputs(scenario, resolve(scenario), count)) {
    const double share =
        std::max(explained_share(input.values, paces), explained_share(input.values, costs));
    if (share < by_chance) continue;
    add_extreme_fifths(dependences.emplace_back(Dependence{input.key, share}), input, draws);
  }
  std::ranges::stable_sort(dependences, std::greater{}, &Dependence::share);
  return dependences;
}

std::string heading_of_dependences(const std::vector<Dependence>& dependences, bool of_prior) {
  const bool has_bound = std::ranges::any_of(dependences, [](const Dependence& each) {
    return std::ranges::count(each.biases, StartBias::at_best) > 0;
  });
  return std::string(of_prior ? "The uncertain inputs that the answer most depends on, with the "
                                "means over the lowest and the highest fifth of their draws"
                              : "The inputs are taken as exact, as there is no [prior]. These "
                                "would hurt most if they were wrong by a factor of 2") +
         (has_bound ? ". Where repairs would never catch up, the figures are at best, as they "
                      "start with nothing in repair:"
                    : ":");
}

/// Side 0 is the input's low value, and side 1 its high one.
Json fields_of_side(const Dependence& dependence, std::size_t side) {
  Json fields = {{"value", dependence.values[side]}};
  const std::string bound = bias_text(dependence.biases[side]);
  if (!bound.empty()) fields["bound"] = bound;
  for (std::size_t i = 0; i < advised_measures.size(); ++i) {
    fields[advised_measures[i]] = json::number(dependence.means[side][i]);
  }
  return fields;
}

std::vector<std::string> row_of_side(const Dependence& dependence, std::size_t side,
                                     const Reading& own, const std::vector<std::string>& columns) {
  const std::string bound = bias_text(dependence.biases[side]);
  std::vector row{side == 0 ? dependence.key : "",
                  dependence.values[side] + (bound.empty() ? "" : " (" + bound + ")")};
  for (std::size_t i = 0; i < advised_measures.size(); ++i) {
    const char* name = advised_measures[i];
    if (std::ranges::count(columns, name) > 0) {
      row.push_back(shown(dependence.means[side][i], own[name].quantity));
    }
  }
  return row;
}

void add_dependences(Findings& findings, const PlanSpace& space, const Reading& own,
                     std::vector<Dependence> dependences, bool of_prior) {
  dependences.resize(std::min(dependences.size(), most_advised));
  Paragraph table{heading_of_dependences(dependences, of_prior), {{"input", "at"}}};
  const std::vector<std::string> columns =
      defined_in({own}, {advised_measures.begin(), advised_measures.end()});
  for (const std::string& name : columns) table.rows[0].push_back(column_label(space, name));
  Json& list = findings.json["depends_on"] = Json::array();
  for (const Dependence& each : dependences) {
    list.push_back({{"key", each.key},
                    {"basis", of_prior ? "prior" : "factor"},
                    {"share", each.share},
                    {"low", fields_of_side(each, 0)},
                    {"high", fields_of_side(each, 1)}});
    table.rows.push_back(row_of_side(each, 0, own, columns));
    table.rows.push_back(row_of_side(each, 1, own, columns));
  }
  if (!dependences.empty()) findings.page.paragraphs.push_back(table);
}

}  // namespace

void add_advice(Findings& findings, PlanSampler& sampler, const Plan& plan) {
  std::vector<LeverTrial> trials = screened_trials(sampler, plan);
  const Reading own = run_trials(sampler, plan, trials, 8);
  add_changes(findings, sampler.space(), own, trials);
  const bool has_prior = sampler.base().simulation->model.has_prior;
  add_dependences(
      findings, sampler.space(), own,
      has_prior ? dependences_by_prior(sampler, plan) : dependences_by_factor(own, trials),
      has_prior);
}

}  // namespace faultline::planning

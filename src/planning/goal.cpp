#include "planning/goal.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "faultline/core/text.hpp"
#include "faultline/stats/intervals.hpp"
#include "planning/design.hpp"
#include "planning/headline.hpp"
#include "planning/present.hpp"
#include "scenario/toml_text.hpp"

namespace faultline::planning {
namespace {

void check_defined(const std::string& measure, const Scenario& scenario) {
  if (const std::string needed = keys_lacking_for(measure, scenario.job); !needed.empty()) {
    throw BadValue(measure + " is not defined", "set " + needed);
  }
  if (measure == "cost" && !scenario.cost) throw BadValue("cost is not defined", "add [cost]");
  if (measure.starts_with("sla_") && !scenario.sla) {
    throw BadValue(measure + " is not defined", "add [sla]");
  }
}

bool varies_start(const Scenario& scenario) {
  return std::ranges::any_of(scenario.planning.optimize.vary, [](const Variation& axis) {
    return std::ranges::count(axis.keys, "job.start") > 0;
  });
}

/// Reads a number, which may end in %, k, M or B, or a duration, or a date.
std::optional<Amount> bound_in(std::string text, const Scenario& scenario) {
  if (looks_like_date(text)) {
    if (varies_start(scenario)) {
      throw BadValue("a date cannot be a bound while job.start is varied",
                     "give the date as job.deadline, and require service_reliability");
    }
    const JobSpec& job = scenario.job;
    if (!job.start) throw BadValue("a date needs a start to count from", "add job.start");
    return Amount{job.start->until(parse_date(text).end()).count(), true};
  }
  if (text.find_first_of("0123456789") != 0) return std::nullopt;
  const double per = text.ends_with('%') ? 100 : 1;
  const bool is_whole = amount_of(parse_value(text)).has_value();  // the k of "2 wk" is no factor
  const double times = is_whole              ? 1
                       : text.ends_with('k') ? 1e3
                       : text.ends_with('M') ? 1e6
                       : text.ends_with('B') ? 1e9
                                             : 1;
  if (per * times > 1) text.pop_back();
  std::optional<Amount> bound = amount_of(parse_value(text));
  if (bound) bound->value = bound->value * times / per;
  return bound;
}

/// Adds the names that it passes to `known`.
std::optional<Statistic> find_statistic(const std::string& name, const Measures& measures,
                                        std::vector<std::string>& known) {
  for (const Measure& measure : measures) {
    if (measure.report == Report::curve_only) continue;
    Statistic statistic{.measure = measure.path(),
                        .quantity = measure.quantity,
                        .better = measure.better,
                        .is_ratio = measure.is_ratio()};
    if (name == statistic.measure || name == statistic.measure + ".mean") return statistic;
    known.push_back(statistic.measure);
    if (measure.report != Report::distribution) continue;
    for (const SummaryQuantile& quantile : ascending_quantiles) {
      statistic.which = quantile.name;
      if (name == statistic.name()) return statistic;
      known.push_back(statistic.name());
    }
  }
  return std::nullopt;
}

}  // namespace

Statistic Statistic::called(std::string_view text, const Scenario& scenario,
                            const Measures& measures) {
  const std::string name(trimmed(text));
  if (scenario.has_job()) check_defined(name.substr(0, name.find('.')), scenario);
  std::vector<std::string> known;
  if (auto statistic = find_statistic(name, measures, known)) return *statistic;
  // With no [job], a name such as cost or goodput can only mean that of the whole cluster.
  for (const char* group : {"cluster.", "cluster.requests.", "cluster.jobs."}) {
    std::vector<std::string> same;
    if (auto statistic = find_statistic(group + name, measures, same);
        statistic && !scenario.has_job())
      return *statistic;
  }
  if (name == "cluster.cost" || name == "cost") check_defined("cost", scenario);
  const auto meant = nearest(name, known);
  throw BadValue(
      in_quotes(name) + " is not a measure",
      meant ? fmt::format("did you mean {}?", *meant)
      : !scenario.services.empty()
          ? fmt::format("use one of the JSON summary, such as services.{}.service_reliability or "
                        "cluster.nodes",
                        scenario.services.front().name)
      : !scenario.has_job()
          ? "use one of the JSON summary, such as cluster.jobs.queue_time.p95 or cluster.nodes"
          : "use one of the JSON summary, such as service_reliability, "
            "completion_time, completion_time.p99 or cost");
}

Estimate Statistic::change(const Reading& from, const Reading& to) const {
  return which == "mean" ? paired_difference(from[measure], to[measure])
                         : unpaired_difference(of(from), of(to));
}

Requirement Requirement::from(const std::string& text, const Scenario& scenario,
                              const Measures& measures) {
  const std::size_t sign = std::min(text.find(">="), text.find("<="));
  if (sign == std::string::npos) {
    throw BadValue(in_quotes(text) + " has no >= or <=",
                   R"(write it in quotes, as in "service_reliability >= 99%")");
  }
  const Statistic statistic = Statistic::called(text.substr(0, sign), scenario, measures);
  const std::optional<Amount> bound =
      bound_in(std::string(trimmed(text.substr(sign + 2))), scenario);
  const bool time = statistic.quantity == Quantity::time;
  if (!bound || bound->is_time != time || (is_share(statistic.quantity) && bound->value > 1)) {
    throw BadValue(in_quotes(text) + " has no usable bound",
                   time                           ? "give a duration, such as 54 d"
                   : is_share(statistic.quantity) ? "give a share, such as 0.99 or 99%"
                                                  : "give a number");
  }
  return {.statistic = statistic, .at_least = text[sign] == '>', .bound = bound->value};
}

bool Requirement::holds(const Reading& reading, double stretch) const {
  const Estimate estimate = statistic.of(reading);
  if (std::isnan(estimate.value)) return false;
  const double sign = at_least ? 1 : -1;
  const double end = at_least == (stretch > 0) ? estimate.low : estimate.high;
  if (stretch == 0) return sign * (estimate.value - bound) >= 0;
  if (!std::isfinite(end)) return stretch < 0;  // too few values for a bound
  return sign * (estimate.value + std::abs(stretch) * (end - estimate.value) - bound) >= 0;
}

double Requirement::shortfall(const Reading& reading) const {
  const double value = statistic.of(reading).value;
  if (std::isnan(value)) return HUGE_VAL;
  return std::max(0.0, at_least ? bound - value : value - bound) / (bound > 0 ? bound : 1);
}

std::string Requirement::text() const {
  // A budget is shown in full, as rounding would misstate it.
  const bool is_budget = statistic.quantity == Quantity::money;
  return fmt::format("{} {} {}", statistic.name(), at_least ? ">=" : "<=",
                     shown(bound, is_budget ? Quantity::number : statistic.quantity));
}

std::uint64_t fewest_to_show(double risk) {
  return static_cast<std::uint64_t>(std::min(std::ceil(z95 * z95 * (1 - risk) / risk), 1e18));
}

Goal::Goal(const Base& base) : headline(headline_measures(base)) {
  const Scenario& scenario = base.scenario;
  const OptimizeSpec& spec = scenario.planning.optimize;
  const Measures measures = measures_of(sampled_plainly(scenario), base.simulation->model);
  Problems problems;
  const auto read = [&](const Phrase& phrase, const char* key, const auto& use) {
    try {
      use(phrase.text);
    } catch (const BadValue& bad) {
      problems.push_back(bad.at(phrase.origin, key));
    }
  };
  if (spec.objective) {
    read(*spec.objective, "optimize.objective",
         [&](const std::string& text) { objective = Statistic::called(text, scenario, measures); });
  } else {
    problems.push_back(
        scenario.problem("optimize.objective", "missing",
                         "add it, or an option such as --objective completion_time"));
  }
  for (const Phrase& phrase : spec.require) {
    read(phrase, "optimize.require", [&](const std::string& text) {
      requirements.push_back(Requirement::from(text, scenario, measures));
    });
  }
  throw_if_any(std::move(problems));
  must_complete = scenario.job.work && (!is_share(objective.quantity) || limits_a_total());
}

bool Goal::limits_a_total() const {
  return std::any_of(requirements.begin(), requirements.end(), [](const Requirement& each) {
    return !each.at_least && !is_share(each.statistic.quantity);
  });
}

std::uint64_t Goal::fewest_trajectories() const {
  std::uint64_t fewest = 0;
  for (const Requirement& each : requirements) {
    const double risk = each.at_least ? 1 - each.bound : each.bound;
    // A risk of 0 can only ask that none is seen. A ratio has many trials in each trajectory.
    if (each.statistic.quantity != Quantity::flag || each.statistic.is_ratio || risk == 0) continue;
    fewest = std::max(fewest, fewest_to_show(risk));
  }
  return fewest;
}

double Goal::loss(const Reading& reading) const {
  const double value = objective.of(reading).value;
  if (std::isnan(value)) return HUGE_VAL;
  return objective.better == Better::more ? -value : value;
}

bool Goal::holds(const Reading& reading, double stretch) const {
  return std::all_of(requirements.begin(), requirements.end(),
                     [&](const Requirement& each) { return each.holds(reading, stretch); });
}

double Goal::shortfall(const Reading& reading) const {
  double sum = 0;
  for (const Requirement& each : requirements) sum += each.shortfall(reading);
  return sum;
}

bool Goal::is_worse(const Reading& reading, const Reading& other, double stretch) const {
  const Estimate change = objective.change(other, reading);
  // The interval of a quantile is lopsided, and only its side towards "no worse" matters.
  const double half_width = objective.which == "mean"          ? change.margin()
                            : objective.better == Better::more ? change.high - change.value
                                                               : change.value - change.low;
  return loss(reading) - loss(other) > stretch * half_width;
}

std::string Goal::text() const {
  std::vector<std::string> wanted(requirements.size());
  std::transform(requirements.begin(), requirements.end(), wanted.begin(),
                 std::mem_fn(&Requirement::text));
  return fmt::format("the {} {}{}", objective.better == Better::more ? "highest" : "lowest",
                     objective.name(), wanted.empty() ? "" : " with " + listed(wanted, "and"));
}

}  // namespace faultline::planning

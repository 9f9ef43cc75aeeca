#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "faultline/core/text.hpp"
#include "faultline/measures/dates.hpp"
#include "planning/arrays.hpp"
#include "planning/design_runner.hpp"
#include "planning/findings.hpp"
#include "planning/grid.hpp"
#include "planning/headline.hpp"
#include "planning/present.hpp"
#include "planning/spread.hpp"
#include "planning/warnings.hpp"

namespace faultline::planning {
namespace {

bool has_dates(const Base& base) { return base.scenario.job.start && base.scenario.job.work; }

/// A point for each draw, with trajectories of its own; and the drawn values, as arrays.
Design design_of_draws(const Base& base, std::uint64_t draws, std::vector<Array>& arrays) {
  Design design{.bases = {base.toml},
                .points = std::vector<Point>(draws),
                .trajectories = base.trajectories() / draws,
                .measures = headline_measures(base),
                .batches = 1,
                .of_draws = true};
  design.measures.insert(design.measures.end(), {"interruptions", "completed"});
  if (has_dates(base)) design.measures.emplace_back(served_at);
  Array::Numbers numbers(draws);
  std::iota(numbers.begin(), numbers.end(), 0);
  arrays.push_back({"draw", "number of the draw of the uncertain inputs", "1", {}, numbers});
  for (DrawnInput& input : drawn_inputs(base.scenario, base.simulation->model, draws)) {
    arrays.push_back({array_name(input.key, arrays),
                      input.key,
                      units_of(input.quantity),
                      {"draw"},
                      std::move(input.values)});
  }
  return design;
}

Json prediction_json(const Figure& pooled, const SpreadParts& parts) {
  Json more{{"sd", json::number(parts.sd)},
            {"sd_if_known", json::number(parts.chance)},
            {"ignorance", json::estimate(parts.ignorance)}};
  for (const SummaryQuantile& quantile : pooled.levels()) {
    more[std::string(quantile.name)] = json::number(pooled.statistic(quantile.name).value);
  }
  return json::estimate(parts.mean, more);
}

void add_predictions(Findings& findings, const std::vector<Reading>& draws, const Reading& pool,
                     const std::vector<std::string>& measures) {
  Paragraph table{
      "Ignorance is the share of the variance that knowing the inputs would remove; the rest is "
      "chance. Intervals are 95%.",
      {{"measure", "mean", "p05", "median", "p95", "p99", "sd", "sd if known", "ignorance"}}};
  findings.arrays.push_back({"level", "probability level", "1", {}, every_percent()});
  for (const std::string& name : measures) {
    const Figure& pooled = pool[name];
    const SpreadParts parts = spread_parts(draws, name);
    const Quantity quantity = pooled.quantity;
    const bool flag = quantity == Quantity::flag;
    const auto at = [&](const char* level) {
      return shown(pooled.statistic(level).value, quantity);
    };
    table.rows.push_back({name, shown(parts.mean, quantity), at("p05"), at("p50"), at("p95"),
                          at("p99"), shown(flag ? undefined : parts.sd, quantity),
                          shown(flag ? undefined : parts.chance, quantity),
                          shown(parts.ignorance, Quantity::fraction)});
    findings.json[name] = prediction_json(pooled, parts);
    if (pooled.quantiles.empty()) continue;
    Array::Numbers values;
    for (const Estimate& quantile : pooled.quantiles) values.push_back(quantile.value);
    findings.arrays.push_back({name.find('.') == std::string::npos
                                   ? "predictive_" + name
                                   : array_name("predictive_" + name, findings.arrays),
                               "predictive quantile: " + pooled.long_name,
                               pooled.units(),
                               {"level"},
                               values});
  }
  if (std::ranges::count(measures, "cluster.jobs.queue_time") > 0) {
    table.text +=
        " The quantiles of a queue_time are those of single jobs, and its sd is that of a "
        "trajectory's mean.";
  }
  findings.page.paragraphs.push_back(table);
}

Paragraph outlook(const std::vector<Reading>& draws, std::uint64_t trajectories) {
  const std::string basis =
      fmt::format("{} draws of the uncertain inputs, with {} trajectories each",
                  with_commas(draws.size()), with_commas(trajectories));
  std::vector<double> chances;
  for (const Reading& draw : draws) {
    const double chance = draw["service_reliability"].mean.value;
    if (!std::isnan(chance)) chances.push_back(chance);
  }
  if (chances.empty()) return {"Over " + basis + "."};
  const std::string mean =
      fmt::format("Over {}, service reliability is {}.", basis,
                  shown(spread_parts(draws, "service_reliability").mean, Quantity::flag));
  // With fewer, the draws would differ mostly by sampling error.
  if (trajectories < 100) return {mean};
  std::sort(chances.begin(), chances.end());
  const std::size_t tenth = chances.size() / 10;
  return {fmt::format("{} In eight draws of ten it is from {} to {}.", mean,
                      shown(chances[tenth], Quantity::flag),
                      shown(chances[chances.size() - 1 - tenth], Quantity::flag))};
}

Findings answer_prediction(DesignRunner& runner, const Base& base, std::uint64_t count) {
  Findings findings;
  const Design design = design_of_draws(base, count, findings.arrays);
  auto [draws, trajectories] = runner.sample(design);
  const Reading pool = std::move(draws.back());
  draws.pop_back();
  add_warnings(findings.page, base, draws, "draws");
  for (Reading& draw : draws) {
    std::erase_if(draw.figures, [](const Figure& figure) { return figure.name == served_at; });
  }
  add_readings(findings.arrays, {"draw"}, draws);
  findings.page.paragraphs.push_back(outlook(draws, trajectories));
  findings.json = {{"draws", count}};
  if (has_dates(base)) {
    // The trajectories of a draw are not independent, so the intervals of the pool do not hold.
    std::vector<DateSummary> dates = usual_dates(pool);
    for (DateSummary& date : dates) date.time = {date.time.value};
    Paragraph& table = findings.page.paragraphs.emplace_back(date_table(dates, base.scenario.job));
    for (std::vector<std::string>& row : table.rows) row.resize(3);
    findings.json["dates"] = Json::parse(to_json(dates, base.scenario.job.start));
  }
  std::vector<std::string> measures = defined_in(draws, design.measures);
  std::erase(measures, "completed");
  add_predictions(findings, draws, pool, measures);
  return findings;
}

}  // namespace

Question predict(Base base, std::uint64_t draws) {
  Problems problems;
  if (base.scenario.planning.priors.empty()) {
    problems.push_back(base.scenario.problem(
        "prior", "no input is uncertain",
        base.scenario.run.point.value_or(false)
            ? "drop --point, or use faultline run"
            : R"(add [prior], with a line such as "failure.gpu.mtbf" = { events = 148 })"));
  }
  if (draws > most_points || base.trajectories() < 2 * draws) {
    problems.push_back(base.scenario.problem(
        "run.trajectories",
        fmt::format("{} cannot be shared among {} draws", with_commas(base.trajectories()),
                    with_commas(draws)),
        fmt::format("each needs 2, and {} draws are the most; raise -n or lower --draws",
                    with_commas(most_points))));
  }
  throw_if_any(std::move(problems));
  return {
      .kind = "predict",
      .bases = {std::move(base)},
      .terms = std::to_string(draws),
      .answer = [=](DesignRunner& runner,
                    const auto& bases) { return answer_prediction(runner, bases.front(), draws); },
      .draws = draws};
}

}  // namespace faultline::planning

#include "faultline/measures/warnings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "faultline/core/text.hpp"
#include "faultline/engine/closed_form.hpp"
#include "faultline/engine/obstacle.hpp"
#include "faultline/measures/load.hpp"
#include "faultline/scenario/racks.hpp"
#include "faultline/scenario/variable_scenario.hpp"
#include "faultline/stats/order_statistics.hpp"
#include "measures/crowding.hpp"

namespace faultline {
namespace {

using Warnings = std::vector<std::string>;

void warn_of_no_progress(const Model& model, Warnings& warnings) {
  const Obstacle obstacle = model.job.obstacle;
  const std::string mtbf = hours_text(1 / job_fault_rate(model));
  const WorkPlan& plan = model.job.plan;
  if (obstacle == Obstacle::piece_too_long && (plan.has_work() || plan.pieces > 1)) {
    warnings.push_back(fmt::format(
        "the job can never make progress: it must run for {} to save any work, but its MTBF is {}; "
        "set a shorter checkpoint.interval or checkpoint.cost",
        hours_text(plan.pieces > 1 ? plan.interval + plan.cost : plan.work), mtbf));
  } else if (obstacle == Obstacle::restart_too_long) {
    warnings.push_back(fmt::format(
        "the job can never make progress after its first interruption: with an MTBF of {} no "
        "restart gets to its end; shorten recovery.restart or lower idle_factor",
        mtbf));
  } else if (const auto end = closed_form(model).completion_time;
             end && *end > model.horizon * (1 + slack)) {
    warnings.push_back(fmt::format(
        "the job needs about {}{}, but the horizon is {}, so it will often be unfinished "
        "(censored); "
        "raise run.horizon",
        hours_text(model.past.elapsed + *end), model.shared ? " even if it never queues" : "",
        hours_text(model.past.elapsed + model.horizon)));
  }
}

void warn_of_few_spares(const Model& model, Warnings& warnings) {
  const double out = nodes_in_repair(model);
  const std::uint32_t spares = model.cluster.nodes - model.job.nodes;
  if (out < spares + 1 || model.job.elastic.policy != Elasticity::wait) return;
  warnings.push_back(fmt::format(
      "{}: about {:.0f} nodes or more will be in repair or waiting for it, and the cluster has {}; "
      "raise cluster.nodes{}",
      model.job.obstacle == Obstacle::too_few_nodes ? "the job can never make progress"
                                                    : "the job will mostly wait",
      out,
      model.shared ? with_commas(spares) + " beyond those of the job"
                   : counted(spares, "spare", "spares"),
      model.cluster.crews == RepairSpec::unlimited ? "" : " or repair.crews"));
}

void warn_of_values_outside_priors(const Scenario& scenario, Warnings& warnings) {
  if (std::ranges::all_of(scenario.planning.priors,
                          [](const PriorSpec& prior) { return !prior.low; }))
    return;
  VariableScenario values(scenario);
  for (const PriorSpec& prior : scenario.planning.priors) {
    const std::optional<Variable> variable = values.variable(prior.key);
    if (!prior.low || !variable) continue;
    const double value = variable->value();
    const double miss = std::max(prior.low->value - value, value - prior.high->value);
    if (miss <= 0.01 * std::abs(value)) continue;
    warnings.push_back(fmt::format(
        "{} is {}, which lies outside its range in [prior]; only the range is sampled, so correct "
        "one of the two",
        prior.key, variable->is_time() ? hours_text(value) : fmt::format("{:g}", value)));
  }
}

void warn_of_impossible_step(const Scenario& scenario, Warnings& warnings) {
  if (!scenario.workload || !scenario.workload->step_time) return;
  const WorkloadEstimate estimate = estimate_workload(*scenario.workload, site_of(scenario));
  if (3 * estimate.step_seconds > estimate.step.total()) return;
  warnings.push_back(fmt::format(
      "workload.step_time is under a third of the modelled {:.3g} s, for an MFU of {:.0f}%; check "
      "its unit, and that it is the time of a whole global batch",
      estimate.step.total(), 100 * estimate.mfu));
}

void warn_of_partial_sampling(const Model& model, Warnings& warnings) {
  if (model.stretch == 1) return;
  warnings.push_back(fmt::format(
      "as the job makes no progress, only the first {} of each trajectory is simulated; {}",
      hours_text(model.sampled_until()),
      model.job.obstacle == Obstacle::too_few_nodes
          ? "the rest counts as waiting for nodes, with no failures"
          : "losses and counts are scaled up from that to the horizon, so they are rough"));
}

void warn_of_new_cluster(const Model& model, Warnings& warnings) {
  if (model.cluster.no_steady_state.empty()) return;
  warnings.push_back(fmt::format(
      "the cluster has no steady state, so it starts new, with nothing in repair: {}; to start "
      "otherwise, set run.warmup or today.in_repair",
      model.cluster.no_steady_state));
}

void warn_of_short_warmup(const Model& model, Warnings& warnings) {
  double longest = model.cluster.shortages ? model.cluster.shortages->lasts : 0;
  for (const Mode& mode : model.cluster.modes) {
    if (mode.lifetime && mode.repaired) longest = std::max(longest, mean_absence(model, mode));
  }
  if (model.cluster.retirement && model.cluster.retirement->replace) {
    longest = std::max(longest, mean_of(model.cluster.retirement->replace->distribution));
  }
  const double run = std::min(model.job.plan.work, model.horizon);
  if (model.cluster.warmup == 0 || model.cluster.warmup >= longest || longest < run / 50) return;
  warnings.push_back(fmt::format(
      "run.warmup is {}, but nodes stay out for up to {} on average, so fewer are out at the start "
      "than usual; remove run.warmup unless the cluster is that new",
      hours_text(model.cluster.warmup), hours_text(longest)));
}

double depleted_share(const Summary& summary) {
  const MeasureSummary* depleted = summary.find("depleted");
  return depleted == nullptr ? 0 : depleted->mean.value;
}

std::string why_censored(const Model& model, const Summary& summary) {
  const std::vector<MeasureSummary> ledger = summary.group(ledger_group);
  const MeasureSummary& largest = *std::max_element(
      ledger.begin(), ledger.end(),
      [](const MeasureSummary& a, const MeasureSummary& b) { return a.mean.value < b.mean.value; });
  if (depleted_share(summary) > 0) return "see the warning on retirement";
  if (main_job_is_crowded_out(model)) return "see the warning that it can never start";
  if (largest.name == "productive") return "raise run.horizon";
  const char* against_waits = model.shared
                                  ? "raise job.priority, set scheduler.preempt or add nodes"
                                  : "add spares or repair crews";
  const char* remedy = largest.name == "wait"         ? against_waits
                       : largest.name == "slowdown"   ? "find stragglers sooner"
                       : largest.name == "lost"       ? "checkpoint more often"
                       : largest.name == "checkpoint" ? "checkpoint less often"
                                                      : "recovery is too slow for so many faults";
  return fmt::format("time.{1} takes {0:.0f}% of the time: {2}",
                     100 * largest.mean.value / summary.at("wall_time").mean.value, largest.name,
                     remedy);
}

/// This can happen only with over nine million trajectories and a few extreme outliers among them.
void warn_of_coarse_quantiles(const Measure& measure, const Column& column, Warnings& warnings) {
  if (measure.report != Report::distribution || measure.pooled || column.moments.count() < 2)
    return;
  const OrderStatistics sorted(column.histogram.value());
  double worst = 0;
  for (const SummaryQuantile& quantile : summary_quantiles) {
    worst = std::max(worst, sorted.resolution(quantile.level));
  }
  if (worst <= 0.01 * std::sqrt(column.moments.variance())) return;
  warnings.push_back(
      fmt::format("the quantiles of {} are accurate only to {:.2g}, which is over 1% of its "
                  "standard deviation; their intervals allow for that",
                  measure.path(), worst));
}

}  // namespace

Warnings warnings_before(const Scenario& scenario, const Model& model) {
  Warnings warnings;
  if (scenario.today && scenario.today->learned) warnings = scenario.today->learned->warnings;
  warn_of_values_outside_priors(scenario, warnings);
  warn_of_impossible_step(scenario, warnings);
  if (model.has_job) {
    warn_of_no_progress(model, warnings);
    warn_of_few_spares(model, warnings);
  }
  warn_of_partial_sampling(model, warnings);
  if (model.job.deadline &&
      *model.job.deadline * (1 + slack) < model.past.elapsed + model.job.plan.work) {
    warnings.push_back(
        fmt::format("job.deadline is shorter than {}, so it cannot be met{}",
                    scenario.today ? "today.elapsed and the work that is left" : "job.work",
                    model.has_prior && scenario.workload && scenario.workload->step_factor
                        ? " unless steps are quicker than modelled"
                        : ""));
  }
  const auto* rule = std::get_if<CheckpointRule>(&scenario.checkpoint.interval);
  const bool drains =
      model.job.drain_cost > 0 && std::ranges::any_of(model.cluster.modes, &Mode::drains);
  if (rule != nullptr && *rule != CheckpointRule::optimal && scenario.checkpoint.cost.count() > 0 &&
      !drains && scenario.jobs.empty() && !scenario.derived.contains("checkpoint.cost")) {
    warnings.push_back(
        fmt::format("checkpoint.cost has no effect, as checkpoint.interval is \"{}\"",
                    *rule == CheckpointRule::none ? "none" : "continuous"));
  }
  warn_of_new_cluster(model, warnings);
  warn_of_short_warmup(model, warnings);
  for (std::string& warning : mechanism_warnings(scenario, model))
    warnings.push_back(std::move(warning));
  std::ranges::move(load_warnings_before(scenario, model), std::back_inserter(warnings));
  return warnings;
}

Warnings warnings_after(const Model& model, const Measures& measures, const Tally& tally,
                        const Summary& summary) {
  Warnings warnings = rare_warnings(model, summary);
  std::ranges::move(load_warnings_after(model, measures, tally), std::back_inserter(warnings));
  if (summary.censored > 0) {
    warnings.push_back(fmt::format(
        "in {} of {} trajectories the job had not finished by the horizon of {}; these censored "
        "trajectories count as misses, and the completion time leaves them out{}; {}",
        with_commas(summary.censored), with_commas(summary.trajectories),
        hours_text(model.past.elapsed + model.horizon),
        model.cost ? ", and their cost is only that up to the horizon" : "",
        why_censored(model, summary)));
  }
  if (const double depleted = depleted_share(summary); depleted > 0) {
    warnings.push_back(
        fmt::format("in {:.3g}% of trajectories the fleet retired itself to below the job's size "
                    "of {}, and the job waited until the horizon; add {}, loosen [retirement] "
                    "or set retirement.replace",
                    100 * depleted, counted(model.job.nodes, "node", "nodes"),
                    model.shared ? "nodes" : "spares"));
  }
  for (std::size_t i = 0; i < measures.size(); ++i) {
    warn_of_coarse_quantiles(measures[i], tally.columns[i], warnings);
  }
  return warnings;
}

}  // namespace faultline

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "engine/fault.hpp"
#include "engine/resolve/parts.hpp"
#include "faultline/fabric/plan.hpp"
#include "faultline/random/portable_math.hpp"
#include "faultline/scenario/racks.hpp"

namespace faultline {
namespace {

std::uint32_t narrow(std::int64_t count) { return static_cast<std::uint32_t>(count); }

BadWeekPlan bad_weeks_of(const BadWeekSpec& spec, const std::optional<TodaySpec>& today) {
  BadWeekPlan plan{spec.factor, spec.every.count(), spec.lasts.count()};
  plan.bad_at_first = plan.bad_share();
  if (today && today->bad_week) plan.bad_at_first = *today->bad_week ? 1 : 0;
  return plan;
}

DriftPlan drift_of(const DriftSpec& spec) {
  return {.variance = spec.sigma * spec.sigma / spec.per.count(),
          .pull = spec.reverts ? 1 / spec.reverts->count() : 0,
          .centre = portable::log(spec.toward.value_or(1)),
          .cap = spec.cap};
}

HoursPlan hours_of(const RepairSpec& repair) {
  HoursPlan plan{repair.hours->windows};
  double closed = plan.windows.back().closes - hours_per_week;
  for (const WeekWindow& window : plan.windows) {
    const double gap = window.opens - std::exchange(closed, window.closes);
    plan.longest_wait = std::max(plan.longest_wait, gap);
    plan.mean_wait += gap * gap / 2 / hours_per_week;
  }
  return plan;
}

RetirementPlan retirement_of(const RetirementSpec& spec) {
  RetirementPlan plan{narrow(spec.faults.value_or(0)),
                      spec.window ? spec.window->count() : never,
                      spec.score.value_or(never),
                      spec.forgive ? 1 / spec.forgive->count() : 0,
                      {}};
  if (spec.replace) plan.replace = delay_of(*spec.replace, "retirement.replace");
  return plan;
}

PoolPlan pools_of(const SpareSpec& spec, std::int64_t spares) {
  static constexpr Purpose cold("spares.cold_delay");
  static constexpr Purpose loan("spares.borrow_delay");
  return {narrow(spares - spec.cold - spec.borrowed),
          narrow(spec.cold),
          narrow(spec.borrowed),
          delay_of(spec.cold_delay, cold),
          delay_of(spec.borrow_delay, loan),
          spec.prefer == Preference::cleanest};
}

Past past_of(const TodaySpec& today) {
  Past past{today.work_done.count(), today.elapsed.count(), narrow(today.nodes_in_repair()), {}};
  if (today.paid_nodes) past.paid_nodes = static_cast<double>(*today.paid_nodes);
  if (today.paid_crews) past.paid_crews = static_cast<double>(*today.paid_crews);
  past.paused = today.paused.value_or(Duration{}).count();
  past.spent = today.spent;
  if (past.spent && past.spent->paid_until) {
    past.spent->paid_until = std::max(*past.spent->paid_until, today.elapsed);
  }
  if (!today.in_repair) return past;
  past.repair_is_stated = today.repair || past.nodes_in_repair == 0;
  if (const auto* list = std::get_if<std::vector<std::int64_t>>(&*today.in_repair)) {
    for (const std::int64_t node : *list) past.which_nodes.push_back(narrow(node));
  }
  return past;
}

void resolve_repair(const RepairSpec& repair, Model& model) {
  model.cluster.crews = repair.crews;
  for (std::size_t index = 0; index < stage_count; ++index) {
    if (const std::optional<StageSpec>& stage = repair.stages[index]) {
      const Delay time = delay_of(stage->time, "repair." + name_of(static_cast<Stage>(index)));
      model.cluster.stages[index] = {scaled(time, repair.factor.value_or(1)), stage->chance,
                                     stage->miss, stage->crews};
    }
  }
  if (repair.relapse) model.cluster.relapse = delay_of(*repair.relapse, "repair.relapse");
  if (repair.hours) model.cluster.repair_hours = hours_of(repair);
  if (repair.hours || repair.time_zero) model.cluster.time_zero = repair.time_zero;
}

}  // namespace

double RetirementPlan::fewest_faults() const {
  return std::min(faults > 0 ? faults : never, std::ceil(score));
}

double RetirementPlan::memory() const {
  return std::max(faults > 0 ? window : 0, score < never ? score / forgiven_per_hour : 0);
}

void resolve_fleet(const Scenario& scenario, Baseline baseline, Model& model) {
  const ClusterSpec& cluster = scenario.cluster;
  model.cluster.nodes = narrow(cluster.nodes);
  model.job.nodes = narrow(scenario.job.nodes);
  model.cluster.gpus_per_node = narrow(cluster.gpus_per_node);
  model.cluster.nodes_per_rack =
      narrow(std::min(cluster.nodes_per_rack.value_or(1), cluster.nodes));
  resolve_repair(scenario.repair, model);
  if (const std::optional<LemonSpec>& lemons = scenario.lemons) {
    model.cluster.lemons = {lemons->fraction, lemons->onset ? 1 / lemons->onset->count() : 0,
                            lemons->cure};
  }
  if (scenario.bad_weeks)
    model.cluster.bad_weeks = bad_weeks_of(*scenario.bad_weeks, scenario.today);
  if (scenario.drift) model.cluster.drift = drift_of(*scenario.drift);
  if (const std::optional<ShortageSpec>& spec = scenario.shortages) {
    model.cluster.shortages = {spec->share, spec->every.count(), spec->lasts.count()};
  }
  if (scenario.retirement) model.cluster.retirement = retirement_of(*scenario.retirement);
  model.job.pools =
      pools_of(scenario.spares.value_or(SpareSpec{}), cluster.nodes - scenario.job.nodes);
  model.job.domains = {.size = model.cluster.nodes, .job_nodes = model.job.nodes, .local = false};
  if (const std::optional<LocalitySpec>& locality = scenario.locality) {
    model.job.domains = {.size = narrow(std::min(domain_nodes(scenario), cluster.nodes)),
                         .job_nodes = narrow(locality->nodes),
                         .local = true};
    if (scenario.elastic && scenario.elastic->policy == Elasticity::replica_local) {
      model.job.domains.segment =
          narrow(std::gcd(locality->nodes, scenario.elastic->replica_nodes.value()));
    }
  }
  if (scenario.today) {
    model.past = past_of(*scenario.today);
    model.job.steady_pace *= scenario.today->slowdown.value_or(1);
  }
  if (scenario.network) {
    model.cluster.fabric = baseline.keeps_fabric ? baseline.planned->cluster.fabric
                                                 : std::make_shared<FabricPlan>(scenario);
    model.job.work_includes_fabric = scenario.workload && scenario.workload->step_time;
    model.job.healthy_fabric_pace =
        model.job.work_includes_fabric ? 1 : model.cluster.fabric->healthy_pace();
  }
  model.needs_general_loop |= scenario.lemons || scenario.bad_weeks || scenario.shortages ||
                              scenario.retirement || scenario.spares || scenario.locality ||
                              scenario.network || scenario.drift || scenario.repair.hours ||
                              model.past.nodes_in_repair > 0;
}

}  // namespace faultline

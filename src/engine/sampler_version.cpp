#include "faultline/engine/sampler_version.hpp"

#include <algorithm>
#include <array>

#include "faultline/engine/rare.hpp"

namespace faultline {
namespace {

// Earlier runs were wrong, and cannot be resumed.
constexpr SamplerChange::Kind resamples{.corrects = true, .moves_trajectories = true};
constexpr SamplerChange::Kind remeasures{.corrects = true, .moves_trajectories = false};

// Earlier runs were right, and go on with today's sampler. A redraw gives other trajectories from
// the same distribution, and a reweighting another estimator of the same mean.
constexpr SamplerChange::Kind redraws{.corrects = false, .moves_trajectories = true};
constexpr SamplerChange::Kind reweights{.corrects = false, .moves_trajectories = false};

template <class Test>
bool any_mode(const Model& model, Test test) {
  return std::ranges::any_of(model.cluster.modes, test);
}

bool corruption_can_outlast_job(const Model& model) {
  return any_mode(model, [&](const Mode& mode) {
    return mode.effect.taints &&
           (mode.found < 1 || mean_of(model.job.outage_delays[mode.detect].distribution) > 0);
  });
}

bool c4d_sees_fault_of_no_node(const Model& model) {
  return any_mode(model, [&](const Mode& mode) {
    const auto& c4d = model.job.diagnosis.c4d[static_cast<std::size_t>(mode.syndrome)];
    return !mode.localisable && c4d && c4d->localise > 0;
  });
}

bool spread_can_take_copy(const Model& model) {
  return any_mode(model,
                  [](const Mode& mode) { return mode.repaired && mode.spreads_at_all > 0; }) &&
         std::ranges::any_of(model.job.tiers, [](const TierPlan& tier) {
           return tier.survives == BlastRadius::node;
         });
}

bool lender_has_faults(const Model& model) {
  const auto takes_idle_nodes = [&](const Mode& mode) {
    return mode.repaired &&
           (mode.idle_factor > 0 || model.cluster.warmup > 0 || model.cluster.relapse);
  };
  const PoolPlan& pools = model.job.pools;
  return pools.borrowed > 0 && (pools.lender_last || any_mode(model, takes_idle_nodes));
}

bool contract_outlasts_job(const Scenario& scenario, const Model& model) {
  return scenario.sla &&
         (model.stretch > 1 || (model.cluster.retirement && !model.cluster.retirement->replace &&
                                scenario.sla->level != ServiceLevel::goodput));
}

/// Even with a measured step time, the model gives the power draw and the network's traffic.
bool uses_step_model(const Scenario& scenario) {
  return scenario.workload &&
         (!scenario.workload->step_time || scenario.needs_power() || scenario.network);
}

bool crews_meet_past_bad_weeks(const Model& model) {
  const ClusterModel& cluster = model.cluster;
  const auto limited = [](std::int64_t crews) { return crews != RepairSpec::unlimited; };
  return cluster.steady_start && cluster.bad_weeks &&
         (limited(cluster.crews) ||
          std::ranges::any_of(cluster.stages, limited, &StagePlan::crews));
}

/// A variant of a study may have another speed or bill than held until today.
bool changes_today(const Scenario& scenario, const Model& model) {
  const double nodes = model.nodes_paid_for();
  return model.past.elapsed > 0 &&
         (model.past.paid_nodes.value_or(nodes) != nodes || model.past.spent ||
          scenario.today->past_pace || scenario.today->past_tokens_per_step ||
          (model.cost && model.cost->crew_hour &&
           model.past.paid_crews.value_or(model.paid_crews) != model.paid_crews));
}

/// Only an extreme hazard, at the first or the last age, gives faults that rounding cannot part.
bool ageing_faults_can_tie(const Model& model) {
  return any_mode(model, [&](const Mode& mode) {
    if (!mode.lifetime || mode.memoryless()) return false;
    const double last_age = mode.age + model.cluster.warmup + model.sampled_until();
    const double in_an_instant = std::max(mode.lifetime->hazard_over(mode.age, 1e-12),
                                          mode.lifetime->hazard_over(last_age, 1e-9));
    return in_an_instant * mode.units() > 1e-3;
  });
}

}  // namespace

std::vector<SamplerChange> sampler_changes_since(int version, const Scenario& scenario,
                                                 const Model& model) {
  std::vector<SamplerChange> changes;
  const auto add = [&](bool concerns, SamplerChange change) {
    if (!concerns || change.version <= version) return;
    changes.push_back(change);
    // Pilot runs chose that interval, so other trajectories give another model.
    if (!change.kind.corrects && change.kind.moves_trajectories &&
        model.job.interval_choice.departs_from_closed_form) {
      changes.push_back({change.version, R"(chose "optimal" from other pilot runs)", resamples});
    }
  };
  add(model.cluster.steady_start.has_value(),
      {2, R"(began with nothing in repair, as run.warmup = "0 h" does now)", resamples});
  add(model.job.interval_choice.departs_from_closed_form,
      {2, R"(took another interval for "optimal")", resamples});
  add(corruption_can_outlast_job(model), {2, "counted a corrupt model as a success", resamples});
  add(c4d_sees_fault_of_no_node(model), {2, "let C4D name a node for a fault of none", resamples});
  add(spread_can_take_copy(model),
      {2, "kept the copies in a rack that a fault spread over", resamples});
  add(lender_has_faults(model), {2, "let the lender's faults use up the job's spares", resamples});
  add(model.job.pools.takes_returns || model.job.pools.borrows_while_cold,
      {2, "waited for a slow spare though another node was ready", resamples});
  add(model.cluster.crews_triage(), {2, "spread too few crews over all racks", resamples});
  add(model.job.elastic.keeps_sites,
      {2, "scattered each replica over all racks and pods", resamples});
  add(model.job.elastic.policy == Elasticity::shrink,
      {2, "grew at any price, and stopped for the faults of unused nodes", resamples});
  add(scenario.run.rare.value_or(false) && tilts_ladder(model),
      {2, "did not tilt the restarts that fail", remeasures});
  add(model.job.faults_slow_job, {2, "booked slowdown to no failure mode", remeasures});
  add(scenario.sla && scenario.sla->level == ServiceLevel::goodput && model.job.pace_varies,
      {2, "spread slowdown evenly over the windows of the contract", remeasures});
  add(contract_outlasts_job(scenario, model),
      {2, "billed only the first windows of a job that cannot finish", remeasures});
  add(uses_step_model(scenario), {3, "had an earlier step model, and took it as exact", resamples});
  add(scenario.derived.contains("locality.nodes"),
      {3, "took spares for a group on NVLink from any rack", resamples});
  add(model.job.work_includes_fabric,
      {3, "slowed a measured step by the healthy network", resamples});
  add(scenario.checkpoint.background.value_or(false) &&
          scenario.derived.contains("checkpoint.cost"),
      {3, "did not stall for the copy of a background save", resamples});
  add(changes_today(scenario, model),
      {4, "applied a variant's changes to the time before today", remeasures});
  add(model.cluster.power &&
          (model.past.paused > 0 || (model.past.work > 0 && model.cluster.power->point.pace > 1)),
      {4, "overstated the energy used before today", remeasures});
  add(scenario.sla.has_value(), {4, "billed the contract on a replay", reweights});
  add(model.needs_named_nodes, {4, "only counted the nodes under a contract", redraws});
  add(crews_meet_past_bad_weeks(model), {4, "simulated a longer past before time 0", redraws});
  add(ageing_faults_can_tie(model),
      {4, "took simultaneous ageing faults in another order", redraws});
  add(scenario.run.rare.value_or(false) && !model.has_prior,
      {4, "tilted without regard to the nodes that are out", reweights});
  return changes;
}

int sampler_version(const Scenario& scenario, const Model& model) {
  int version = 1;
  for (const SamplerChange& change : sampler_changes_since(version, scenario, model)) {
    version = std::max(version, change.version);
  }
  return version;
}

int oldest_replayable_sampler(const Scenario& scenario, const Model& model) {
  int version = 1;
  for (const SamplerChange& change : sampler_changes_since(version, scenario, model)) {
    if (change.kind.moves_trajectories) version = std::max(version, change.version);
  }
  return version;
}

std::string_view release_before_sampler(int version) {
  constexpr auto releases = std::to_array<std::string_view>({"Faultline 0.3 (commit b9ab595)",
                                                             "Faultline as of commit 2bddb9a",
                                                             "Faultline as of commit 7d9c591"});
  static_assert(releases.size() == latest_sampler_version - 1);
  return releases.at(static_cast<std::size_t>(version - 2));
}

}  // namespace faultline

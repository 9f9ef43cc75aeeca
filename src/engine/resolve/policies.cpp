// What the operators and the job decide from the rates that they expect.

#include <algorithm>

#include "engine/resolve/parts.hpp"
#include "engine/start/repair_load.hpp"
#include "faultline/engine/closed_form.hpp"
#include "faultline/fabric/plan.hpp"

namespace faultline {
namespace {

/// The rate at which nodes return from repair, when the job has just lost one.
double rate_of_returns(const Model& model) {
  double faults = 0;
  double own_repair = 0;
  for (const Mode& mode : model.cluster.modes) {
    const double rate = mode.repaired && !mode.impairs ? rate_in_job(model, mode) : 0;
    if (rate == 0) continue;
    faults += rate;
    own_repair += rate / mean_absence(model, mode);
  }
  return faults > 0 ? faults + own_repair / faults : 0;
}

void resolve_pools(bool neighbours_fail, Model& model) {
  PoolPlan& pools = model.job.pools;
  const double cold = pools.cold > 0 ? mean_of(pools.cold_delay.distribution) : 0;
  const double loan = pools.borrowed > 0 ? mean_of(pools.borrow_delay.distribution) : 0;
  const double slowest = std::max(cold, loan);
  pools.takes_returns =
      !model.job.domains.local && slowest > 0 && slowest * rate_of_returns(model) > 0.5;
  pools.borrows_while_cold = pools.borrowed > 0 && loan < cold;
  pools.lender_last = !model.job.domains.local && neighbours_fail;
}

/// Repairs in order of arrival would leave every rack a little short, and none of use.
bool crews_must_triage(const Model& model) {
  if (!model.job.domains.local) return false;
  SteadyStart start;
  start.sources = sources_of_repairs(model);
  const auto loads = station_loads(model, start);
  for (std::uint8_t station = 0; station < Station::count; ++station) {
    if (loads[station].tasks >= 0.9 * static_cast<double>(crews_at(model, station))) return true;
  }
  return false;
}

bool faults_slow_job(const Model& model) {
  const auto throttles = [&](const OperatingPoint& point) {
    return point.pace > model.cluster.power->point.pace;
  };
  const auto slows = [&](const Mode& mode) {
    return mode.effect.slows || mode.of_network ||
           (mode.impairs && std::ranges::any_of(model.cluster.heat->points, throttles));
  };
  return model.job.elastic.policy != Elasticity::wait ||
         std::ranges::any_of(model.cluster.modes, slows) ||
         (model.cluster.fabric && model.cluster.fabric->servers_forward());
}

void decide(const Scenario& scenario, Model& model) {
  const bool neighbours_fail = model.cluster.replay.step > 1 ||
                               std::ranges::any_of(model.cluster.modes, &Mode::strikes_neighbours);
  resolve_pools(neighbours_fail, model);
  model.cluster.triage_group = crews_must_triage(model) ? model.job.domains.size : 0;

  ElasticPlan& elastic = model.job.elastic;
  elastic.keeps_sites = elastic.policy == Elasticity::replica_local && !elastic.scattered &&
                        neighbours_fail && !model.job.domains.local;
  if (elastic.policy == Elasticity::shrink) {
    const Delay load = delay_of(scenario.checkpoint.load.value_or(Duration{}), "");
    elastic.fault_rate = job_fault_rate(model);
    elastic.restart =
        mean_restart(model, model.cluster.modes[elastic.grow_mode]) + mean_of(load.distribution);
  }
}

void decide_as_planned(const Model& planned, Model& model) {
  model.job.pools.takes_returns = planned.job.pools.takes_returns;
  model.job.pools.borrows_while_cold =
      planned.job.pools.borrows_while_cold && model.job.pools.borrowed > 0;
  model.job.pools.lender_last = planned.job.pools.lender_last;
  model.cluster.triage_group = planned.cluster.crews_triage() ? model.job.domains.size : 0;
  model.job.elastic.keeps_sites = planned.job.elastic.keeps_sites;
  model.job.elastic.fault_rate = planned.job.elastic.fault_rate;
  model.job.elastic.restart = planned.job.elastic.restart;
}

}  // namespace

void resolve_policies(const Scenario& scenario, const Model* planned, Model& model) {
  planned != nullptr ? decide_as_planned(*planned, model) : decide(scenario, model);
  model.job.faults_slow_job = faults_slow_job(model);
  model.job.pace_varies = model.job.faults_slow_job || model.cluster.fabric;
}

}  // namespace faultline

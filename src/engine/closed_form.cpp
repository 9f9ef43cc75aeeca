#include "faultline/engine/closed_form.hpp"

#include <algorithm>
#include <cmath>

#include "engine/jobs/turns.hpp"
#include "faultline/random/portable_math.hpp"

namespace faultline {
namespace {

/// (e^(rate * span) - 1) / rate: the mean time spent on attempts until one lasts for `span`.
double time_to_survive(double rate, double span) {
  return rate == 0 ? span : portable::expm1(rate * span) / rate;
}

/// The mean outage after an interruption of computing, and the interruptions that it comes to,
/// those of its restarts included.
struct Outage {
  double time = 0;
  double interruptions = 1;
  double between_attempts = 0;
};

/// The mean time until a restart works, if the first attempt is on that rung.
double mean_climb(const std::vector<RungPlan>& ladder, std::size_t rung) {
  if (rung >= ladder.size()) return 0;
  const double time = mean_of(ladder[rung].time.distribution);
  if (rung + 1 == ladder.size()) return time / ladder[rung].success;
  return time + (1 - ladder[rung].success) * mean_climb(ladder, rung + 1);
}

/// The mean time to detect a fault and to diagnose it.
double mean_finding(const Model& model, const Mode& mode) {
  const DiagnosisPlan& plan = model.job.diagnosis;
  const double detect = mean_of(model.job.outage_delays[mode.detect].distribution);
  const double diagnose =
      mean_of(plan.group && mode.on_record ? plan.group->diagnose.distribution
                                           : model.job.outage_delays[mode.diagnose].distribution);
  const std::optional<SyndromePlan>& c4d = plan.c4d[static_cast<std::size_t>(mode.syndrome)];
  if (!c4d) return detect + diagnose;
  const double named = mode.localisable ? c4d->localise : 0;
  return std::min(detect, mean_of(c4d->detect.distribution)) +
         named * mean_of(plan.isolate.distribution) + (1 - named) * diagnose;
}

const TierPlan& tier_that_survives(const Model& model, const Mode& mode) {
  return *std::find_if(model.job.tiers.begin(), model.job.tiers.end(),
                       [&](const TierPlan& tier) { return mode.blast_radius <= tier.survives; });
}

Outage mean_outage(const Model& model, double rate) {
  double idle_rate = 0;
  double finding = 0;
  double restart = 0;
  for (const Mode& mode : model.cluster.modes) {
    const double own_rate = job_fault_rate(model, mode);
    if (own_rate == 0) continue;
    idle_rate += own_rate * mode.idle_factor;
    finding += own_rate / rate * mean_finding(model, mode);
    restart +=
        own_rate / rate *
        (mean_restart(model, mode) + mean_of(tier_that_survives(model, mode).load.distribution));
  }
  const double attempts = portable::exp(idle_rate * restart);
  return {(finding > 0 ? attempts * finding : 0) + time_to_survive(idle_rate, restart), attempts,
          finding + 1 / idle_rate};
}

/// Mean time spent computing and checkpointing, lost attempts included, to get `work` done.
double time_at_work(const WorkPlan& plan, double rate, double work) {
  if (plan.continuous) return work;
  const double checkpoints = std::min(plan.pieces - 1, std::floor(work / plan.interval));
  const double last = time_to_survive(rate, std::max(0.0, work - checkpoints * plan.interval));
  if (checkpoints == 0) return last;
  return checkpoints * time_to_survive(rate, plan.interval + plan.cost) + last;
}

double time_at_slow_work(const Model& model, double rate, double work) {
  const double pace = model.job.fault_free_pace();
  WorkPlan plan = model.job.plan;
  plan.interval *= pace;
  return time_at_work(plan, rate, work * pace);
}

/// time_at_slow_work() to first order, for checkpoints in tiers or in the background.
double time_at_work_in_tiers(const Model& model, double work) {
  double pace = model.job.fault_free_pace();
  const auto turns = turns_of(model.job.tiers, model.job.piece * pace);
  for (std::size_t index = 0; index < model.job.tiers.size(); ++index) {
    const TierPlan& tier = model.job.tiers[index];
    if (tier.every > 0) pace += (tier.cost + turns[index].wait) / (tier.every * model.job.piece);
  }
  double setbacks = 0;  // hours lost in an hour
  for (const Mode& mode : model.cluster.modes) {
    const TierPlan& tier = tier_that_survives(model, mode);
    const double interval = tier.every > 0 ? std::min(work, tier.every * model.job.piece) : work;
    setbacks += job_fault_rate(model, mode) * (interval * pace / 2 + tier.persist);
  }
  return work * pace * time_to_survive(2 * setbacks, 1);
}

}  // namespace

double job_fault_rate(const Model& model, const Mode& mode) {
  return mode.loses_work() || mode.of_network ? rate_in_job(model, mode) : 0;
}

double rate_in_job(const Model& model, const Mode& mode) {
  if (mode.schedule) return mode.units_in_job(model) / mode.units() / mode.schedule->between_turns;
  if (!mode.lifetime) return mode.units_in_job(model) * mode.logged_rate;
  const double span = std::min({model.job.plan.work, model.horizon, mode.lifetime->mean()});
  return mode.units_in_job(model) * mode.lifetime->hazard_over(mode.age, span) / span *
         mode.mean_factor * mode.heat_factor;
}

double job_fault_rate(const Model& model) {
  double rate = 0;
  for (const Mode& mode : model.cluster.modes) rate += job_fault_rate(model, mode);
  return rate;
}

double mean_repair(const Model& model, const Mode& mode) {
  if (!mode.staged) return mean_of(mode.repair.distribution);
  double time = 0;
  for (const StagePlan& stage : model.cluster.stages)
    time += stage.chance * mean_of(stage.time.distribution);
  return time;
}

double mean_absence(const Model& model, const Mode& mode) {
  return mean_repair(model, mode) + (mode.keeps_hours ? model.cluster.repair_hours->mean_wait : 0);
}

double mean_restart(const Model& model, const Mode& mode) {
  return mean_of(model.job.outage_delays[mode.restart].distribution) +
         mean_climb(model.job.ladder, mode.first_rung);
}

/// x = 1 + W0(-e^(-rate * cost - 1)) solves -log(1 - x) - x = rate * cost. Solved in this form,
/// because W0 loses half its digits near its branch point, where cheap checkpoints put it.
double optimal_interval(double fault_rate, double checkpoint_cost) {
  const auto exposure_at = [](double x) {
    if (x < 1e-3) return x * x * (1.0 / 2 + x * (1.0 / 3 + x * (1.0 / 4 + x / 5)));
    return -portable::log1p(-x) - x;
  };
  const double exposure = fault_rate * checkpoint_cost;
  double low = 0;
  double high = std::min(1.0, std::sqrt(2 * exposure));
  for (int halving = 0; halving < 64; ++halving) {
    const double middle = (low + high) / 2;
    (exposure_at(middle) < exposure ? low : high) = middle;
  }
  return std::min(high / fault_rate, WorkPlan::endless);
}

ClosedForm closed_form(const Model& model) {
  const WorkPlan& plan = model.job.plan;
  const double rate = job_fault_rate(model);
  const Outage outage = mean_outage(model, rate);
  const double work = plan.has_work() ? plan.work : model.horizon;
  const double wall_per_hour_at_work = 1 + rate * outage.time;
  const bool one_tier =
      model.job.tiers.size() == 1 && (plan.continuous || model.job.tiers[0].persist == 0);
  const double at_work =
      one_tier ? time_at_slow_work(model, rate, work) : time_at_work_in_tiers(model, work);
  const double wall_time = at_work * wall_per_hour_at_work;

  ClosedForm estimate;
  if (plan.has_work()) estimate.completion_time = wall_time;
  estimate.goodput = work / wall_time;
  const double until = plan.has_work() ? std::min(wall_time, model.horizon) : model.horizon;
  // Where no restart ever ends, each attempt at one is an interruption.
  estimate.interruptions = std::isinf(wall_per_hour_at_work)
                               ? until / outage.between_attempts
                               : rate * until / wall_per_hour_at_work * outage.interruptions;
  return estimate;
}

double expected_candidates(const Mode& mode, double warmup, double until) {
  if (mode.schedule) return until / mode.schedule->between_turns;
  if (!mode.lifetime) return mode.units() * mode.logged_rate * (warmup + until);
  const Lifetime& lifetime = *mode.lifetime;
  const double span = warmup + until;
  const double factor = mode.bound * (mode.memoryless() ? mode.mean_factor : mode.mean_drift);
  const double renewals = factor * span / lifetime.mean();
  const double first = std::min(1.0, factor * lifetime.hazard_over(mode.age, span));
  const double burst = mode.burst ? std::min<double>(mode.burst->mean, mode.nodes_per_site) : 1;
  return mode.units() * std::max(renewals, first) * burst;
}

double expected_candidates(const Model& model, double until) {
  double candidates = 0;
  for (const Mode& mode : model.cluster.modes)
    candidates += expected_candidates(mode, model.cluster.warmup, until);
  return candidates;
}

}  // namespace faultline

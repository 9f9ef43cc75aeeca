#include "faultline/engine/obstacle.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

#include "faultline/engine/closed_form.hpp"
#include "faultline/random/batch.hpp"
#include "faultline/random/portable_math.hpp"

namespace faultline {
namespace {

/// Whether the mode stops the job at no less than the hazard of its lifetime.
bool has_firm_rate(const Mode& mode) {
  return mode.loses_work() && !mode.burst && mode.heat_shares.empty();
}

double least_drift(const Model& model, const Mode& mode) {
  return mode.drifts ? 1 / model.cluster.drift->cap : 1;
}

/// A lower bound on -log P(the job's units survive `span`), whatever their ages. Each family's
/// hazard is monotone or has one peak, so the least is at the youngest or the oldest age.
double least_exposure(const Model& model, double span, bool idle) {
  double exposure = 0;
  for (const Mode& mode : model.cluster.modes) {
    if (!mode.lifetime || !has_firm_rate(mode)) continue;
    const double oldest = mode.age + model.cluster.warmup + model.horizon;
    exposure +=
        mode.units_in_job(model) * (idle ? mode.idle_factor : 1) * least_drift(model, mode) *
        std::min(mode.lifetime->hazard_over(0, span), mode.lifetime->hazard_over(oldest, span));
  }
  return exposure;
}

/// The mean of min(X, cap), from a fixed sample, which serves every family alike.
double capped_mean(const Delay& delay, double cap) {
  constexpr int batches = 16;
  Stream stream({}, delay.purpose);
  std::array<double, batch::largest> values{};
  double sum = 0;
  for (int i = 0; i < batches; ++i) {
    draw(delay.distribution, stream, values);
    for (const double value : values) sum += std::min(value, cap);
  }
  return sum / (batches * batch::largest);
}

double capped_repair(const Model& model, const Mode& mode, double cap) {
  if (!mode.staged) return capped_mean(mode.repair, cap);
  double time = 0;
  for (const StagePlan& stage : model.cluster.stages)
    time += stage.chance * capped_mean(stage.time, cap);
  return std::min(time, cap);
}

/// Whether the job saves its work in other ways than by the checkpoints of its plan.
bool saves_out_of_turn(const Model& model) {
  return model.job.tiers.size() > 1 ||
         std::any_of(model.cluster.modes.begin(), model.cluster.modes.end(),
                     std::mem_fn(&Mode::drains));
}

/// A low estimate of the nodes out. `repair_time(model, mode, cap)` gives a mode's mean repair.
template <class RepairTime>
double nodes_out(const Model& model, RepairTime repair_time) {
  const double elapsed = model.cluster.warmup + std::min(model.job.plan.work, model.horizon) / 2;
  double load = 0;  // of one node
  double rate = 0;  // of the same, for repair.crews
  double crew_load = 0;
  for (const Mode& mode : model.cluster.modes) {
    if (!mode.on_record || !has_firm_rate(mode) || !mode.memoryless()) continue;
    const double own = mode.units_per_site * std::min(1.0, mode.idle_factor) *
                       least_drift(model, mode) / mode.lifetime->mean();
    const double own_load = own * repair_time(model, mode, elapsed);
    load += own_load;
    rate += mode.staged ? 0 : own;
    crew_load += mode.staged ? 0 : own_load;
  }
  load *= 1 - model.job.diagnosis.no_node;
  if (load == 0) return 0;
  const double backlog =
      crew_load == 0 || model.job.diagnosis.no_node > 0
          ? 0
          : (model.job.nodes - static_cast<double>(model.cluster.crews) / crew_load) * rate *
                elapsed;
  return std::max(model.cluster.nodes * load / (1 + load),
                  std::min<double>(backlog, model.cluster.nodes));
}

/// By Chernoff's bound on a Poisson count, enough nodes work less than 1e-4 of the time.
bool is_starved(const Model& model) {
  const double spares = model.cluster.nodes - model.job.nodes;
  // This spares most models a sample of each repair time. Starving takes over nine nodes more.
  const auto ample = [](const Model& of, const Mode& mode, double /*cap*/) {
    return 1.5 * mean_repair(of, mode);
  };
  if (nodes_out(model, ample) <= spares + 9) return false;
  const double out = nodes_in_repair(model);
  if (out <= spares) return false;
  const double log_chance = spares - out + (spares > 0 ? spares * portable::log(out / spares) : 0);
  return portable::exp(log_chance) < std::min(1e-4, 0.01 * model.job.plan.work / model.horizon);
}

}  // namespace

double nodes_in_repair(const Model& model) { return nodes_out(model, capped_repair); }

Obstacle obstacle_to_progress(const Model& model) {
  if (model.job.elastic.policy != Elasticity::wait) return Obstacle::none;
  const WorkPlan& plan = model.job.plan;
  double shortest_restart = WorkPlan::endless;
  for (const Mode& mode : model.cluster.modes) {
    shortest_restart =
        std::min(shortest_restart, least_of(model.job.outage_delays[mode.restart].distribution));
  }
  const double whole = std::min(plan.work, model.horizon);
  const double piece = plan.continuous || saves_out_of_turn(model) ? 0
                       : plan.pieces == 1                          ? whole
                                                                   : plan.interval + plan.cost;
  const double in_piece = least_exposure(model, piece, false);
  const double in_restart = least_exposure(model, shortest_restart, true);
  const double attempts = 1 + expected_candidates(model, model.horizon);
  const double chance = attempts * portable::exp(-in_piece - in_restart) +
                        portable::exp(-least_exposure(model, whole, false));
  if (plan.has_work() && is_starved(model)) return Obstacle::too_few_nodes;
  if (chance >= 1e-9) return Obstacle::none;
  return in_piece >= in_restart ? Obstacle::piece_too_long : Obstacle::restart_too_long;
}

double stretch_for(const Model& model) {
  constexpr double affordable_faults = 5000;
  constexpr double sampled_faults = 1000;
  constexpr double sampled_outages = 100;
  if (!model.job.plan.has_work() || model.job.obstacle == Obstacle::none) return 1;
  const double faults = expected_candidates(model, model.horizon) - expected_candidates(model, 0);
  if (faults <= affordable_faults) return 1;
  // A starved job gets the time to finish that it would need if it were not.
  const double least_sampled =
      model.job.obstacle == Obstacle::too_few_nodes
          ? 2 * model.job.plan.work
          : sampled_outages * model.horizon / closed_form(model).interruptions;
  // The cap keeps the scaled counts exact in a double.
  return std::clamp(std::floor(std::min(faults / sampled_faults, model.horizon / least_sampled)),
                    1.0, 1e12);
}

}  // namespace faultline

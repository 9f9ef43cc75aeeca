#include "engine/rare/channels.hpp"

#include <algorithm>

#include "engine/fault.hpp"
#include "engine/rare/steady_warm_up.hpp"
#include "faultline/engine/closed_form.hpp"
#include "faultline/engine/rare.hpp"

namespace faultline {
namespace {

/// The rungs that a restart can reach, and on which it can both fail and work.
std::vector<std::size_t> uncertain_rungs(const Model& model) {
  std::vector<std::size_t> rungs;
  bool reached = false;
  for (std::size_t rung = 0; rung < model.job.ladder.size(); ++rung) {
    reached = reached || std::ranges::any_of(model.cluster.modes, [&](const Mode& mode) {
                return mode.first_rung == rung;
              });
    const double fails = 1 - model.job.ladder[rung].success;
    if (reached && fails > 0 && fails < 1) rungs.push_back(rung);
    reached = reached && fails > 0;
  }
  return rungs;
}

}  // namespace

bool tilts_ladder(const Model& model) {
  return model.stretch == 1 && !uncertain_rungs(model).empty();
}

bool can_tilt(const Model& model, const Mode& mode) {
  if (!mode.lifetime || mode.burst || mode.follows_bad_weeks || mode.drifts ||
      mode.lemon_factor != 1)
    return false;
  // A weight needs the hazard between two times, which rounding must not blur.
  return mode.memoryless() || (mode.lifetime->cumulative_hazard(1e-9) < 1e-4 &&
                               mode.lifetime->cumulative_hazard(mode.age + model.cluster.warmup +
                                                                last_chance(model)) < 1e9);
}

double last_chance(const Model& model) {
  if (!model.job.plan.has_work()) return model.horizon;
  double latest = model.job.deadline.value_or(never);
  if (model.job.min_goodput.value_or(0) > 0) {
    latest = std::min(latest, (model.past.work + model.job.plan.work) / *model.job.min_goodput);
  }
  latest = latest * (1 + 2 * slack) - model.past.elapsed;
  return latest > 0 ? std::min(latest, model.horizon) : model.horizon;
}

std::vector<Delay*> delays_of(Model& model) {
  std::vector<Delay*> delays;
  delays.reserve(model.cluster.modes.size());
  for (Mode& mode : model.cluster.modes) delays.push_back(&mode.repair);
  for (StagePlan& stage : model.cluster.stages) delays.push_back(&stage.time);
  for (Delay& delay : model.job.outage_delays) delays.push_back(&delay);
  for (RungPlan& rung : model.job.ladder) delays.push_back(&rung.time);
  for (TierPlan& tier : model.job.tiers) delays.push_back(&tier.load);
  if (model.job.diagnosis.group) delays.push_back(&model.job.diagnosis.group->diagnose);
  delays.insert(delays.end(), {&model.job.diagnosis.isolate, &model.job.pools.cold_delay,
                               &model.job.pools.borrow_delay, &model.job.elastic.stall});
  return delays;
}

Channels::Channels(Model whole) : model(std::move(whole)) {
  if (model.stretch != 1) return;  // such a job never finishes, so its miss is not rare
  model.horizon = last_chance(model);
  warm_up_to_steady_state(model);
  const double repair = typical_repair(model);
  start = -std::min(model.cluster.warmup, 5 * repair);
  const auto is_long = [&](double time) { return repair > 0 && time > repair / 3; };

  for (std::size_t index = 0; index < model.cluster.modes.size(); ++index) {
    const Mode& mode = model.cluster.modes[index];
    if (!can_tilt(model, mode)) continue;
    const bool lasts = is_long(mean_repair(model, mode));
    all.push_back({lasts ? Role::lasting_fault : Role::other_fault, index, lasts ? start : 0, {}});
  }
  const std::vector<Delay*> delays = delays_of(model);
  for (std::size_t index = 0; index < delays.size(); ++index) {
    const Distribution& time = delays[index]->distribution;
    if (!TimeLaw::is_random(time)) continue;
    const bool lasts = index < model.cluster.modes.size() + stage_count && is_long(mean_of(time));
    all.push_back(
        {lasts ? Role::long_repair : Role::other_delay, index, lasts ? start : 0, TimeLaw(time)});
  }
  first_rung = all.size();
  for (const std::size_t rung : uncertain_rungs(model)) {
    all.push_back({Role::rung, rung, 0, {}, 1 - model.job.ladder[rung].success});
  }
  backlog = backlog_of(*this);
}

}  // namespace faultline

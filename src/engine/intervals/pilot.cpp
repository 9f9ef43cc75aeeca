#include "engine/intervals/pilot.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "faultline/engine/closed_form.hpp"
#include "faultline/engine/simulator.hpp"

namespace faultline::intervals {
namespace {

// These limits on effort count fault events.
constexpr double most_in_trajectory = 20'000;
constexpr double least_in_sample = 3'000;
constexpr double most_in_sample = 200'000;
constexpr double most_in_all = 1'500'000;

constexpr double fine_enough = 0.0003;  // a standard error of goodput

/// No scenario has this seed, so a run never meets the faults that its intervals were chosen on.
constexpr std::uint64_t pilot_seed = ~std::uint64_t{0};

/// Routing costs far more than all the rest, and only the faults that cut a node off lose work.
void replace_network_by_crashes(Model& model) {
  if (!model.cluster.fabric) return;
  if (model.cluster.steady_start) {
    std::erase_if(model.cluster.steady_start->sources,
                  [&](const auto& source) { return model.cluster.modes[source.mode].of_network; });
  }
  for (Mode& mode : model.cluster.modes) {
    if (!mode.of_network) continue;
    const double rate = job_fault_rate(model, mode);
    Mode crash;
    crash.name = mode.name;
    crash.unit = Unit::job;
    crash.of_job = true;
    crash.blast_radius = mode.blast_radius;
    crash.effect = rule_of(Effect::crash);
    crash.when_busy = crash.when_idle = Chance(1);
    crash.detect = mode.detect;
    crash.diagnose = mode.diagnose;
    crash.restart = mode.restart;
    crash.first_rung = mode.first_rung;
    if (rate > 0) crash.lifetime = Lifetime(Exponential{1 / rate});
    mode = crash;
  }
  model.cluster.fabric = nullptr;
  model.job.steady_pace *= std::exchange(model.job.healthy_fabric_pace, 1);
}

double events_until(const Model& model, double until) {
  double changes = model.cluster.regime_change_rate();
  if (model.cluster.lemons) changes += model.cluster.lemons->onset_rate * model.cluster.nodes;
  return expected_candidates(model, until) + changes * (model.cluster.warmup + until);
}

double events_of_steady_start(const Model& model) {
  if (!model.cluster.steady_start) return 0;
  double events = model.cluster.steady_start->stated ? model.past.nodes_in_repair : 0;
  for (const SteadyStart::Source& source : model.cluster.steady_start->sources) {
    const Mode& mode = model.cluster.modes[source.mode];
    events += source.rate * source.mean_factor * mode.units() *
              (model.cluster.steady_start->fleet->cluster.warmup / 2 + mean_repair(model, mode));
  }
  return events;
}

Gain mean_of_each(std::size_t count, const auto& value) {
  const auto size = static_cast<double>(count);
  double mean = 0;
  for (std::size_t i = 0; i < count; ++i) mean += value(i) / size;
  double squares = 0;
  for (std::size_t i = 0; i < count; ++i) squares += (value(i) - mean) * (value(i) - mean);
  return {mean, std::sqrt(squares / (size - 1) / size)};
}

}  // namespace

Pilot::Pilot(const Model& model, const GoodputFormula& formula, const Intervals& likely)
    : formula_(formula), model_(model), work_(work_in_sight(model)) {
  replace_network_by_crashes(model_);
  while (events_until(model_, 0) > most_in_trajectory && model_.cluster.warmup > 1e-9)
    model_.cluster.warmup /= 2;
  const double before = events_until(model_, 0);
  effort_to_start_ = 12 + before + events_of_steady_start(model_) + model_.cluster.nodes / 64.0 +
                     static_cast<double>(model_.cluster.modes.size());
  effort_per_hour_ = (events_until(model_, work_) - before) / work_;
  if (effort_per_hour_ * model_.horizon > most_in_trajectory) {
    model_.horizon = most_in_trajectory / effort_per_hour_;
    cut_short_ = model_.horizon < 2 * work_;
  }
  model_.usual_end = std::min(model_.horizon, 2 * work_);
  model_.job.availability_grid = TimeGrid(model_.horizon, model_.horizon);

  // One new start in a hundred jobs outweighs all else, so rare ones take many trajectories to
  // count. The formula does not know how often a job that shrinks will drain in order to grow.
  const bool rare =
      formula.left_by_keep(likely) > 0.98 && model.job.elastic.policy != Elasticity::shrink;
  const double affordable = most_in_sample / (effort_to_start_ + 2 * effort_per_hour_ * work_);
  keep_by_formula_ = formula.keep_matters() && affordable < (rare ? 1000 : 30);
  if (formula.keep_matters() && !keep_by_formula_) allowance_ = 2;
  if (keep_by_formula_) model_.job.checkpoints_kept = WorkPlan::endless;
}

Gain Pilot::gain(const Intervals& choice, const Intervals& other, double threshold,
                 bool long_shot) {
  const double expected = formula_.goodput(choice) - formula_.goodput(other);
  const Gain prior{expected, 0.002 + std::abs(expected)};
  if (!can_tell(choice, other)) return prior;
  const double rare_loss = worst_rare_loss(choice, other);
  for (std::size_t wanted = first_batch(other);; wanted *= 2) {
    const Sample& a = sample(choice, wanted);
    const Sample& b = sample(other, wanted);
    if (a.failed || b.failed) return prior;
    wanted = std::min(a.trials.size(), b.trials.size());
    Gain seen = mean_of_each(
        wanted, [&](std::size_t i) { return a.trials[i].goodput - b.trials[i].goodput; });
    if (long_shot && seen.mean + 2.5 * seen.error < threshold + 2 * fine_enough)
      return {threshold - 1, 0};
    const double unseen = rare_loss / static_cast<double>(wanted);
    const double variance = seen.error * seen.error + unseen * unseen;
    seen.error = std::sqrt(variance);
    const auto is_dear = [&](const Sample& each) {
      return each.trials.size() == wanted && 1.5 * each.effort > allowance_ * most_in_sample;
    };
    if (seen.error > std::max(fine_enough, std::abs(seen.mean - threshold) / 5) && !is_dear(a) &&
        !is_dear(b) && effort_ < allowance_ * most_in_all) {
      continue;
    }
    const double trust = prior.error * prior.error / (prior.error * prior.error + variance);
    return {prior.mean + trust * (seen.mean - prior.mean), seen.error * std::sqrt(trust)};
  }
}

double Pilot::most_from_scaling(const Intervals& choice) {
  const Sample& seen = sample(choice, first_batch(choice));
  if (seen.failed) return 1;
  const auto mean = [&](double Trial::*field) {
    return mean_of_each(seen.trials.size(), [&](std::size_t i) { return seen.trials[i].*field; });
  };
  // A drain saves the work too, so a longer interval would lose less than it seems.
  if (mean(&Trial::drains).mean * choice[0] > 0.2) return 1;
  const double saving = std::sqrt(mean(&Trial::saving).mean);
  const Gain losing = mean(&Trial::losing);
  // Faults that soon follow a restart lose the same at any interval.
  const double least = std::sqrt(0.75 * std::max(0.0, losing.mean - 2 * losing.error));
  const double most = std::sqrt(losing.mean + 2 * losing.error);
  const double imbalance = std::max(saving - least, most - saving);
  return imbalance * imbalance;
}

const Pilot::Sample& Pilot::sample(const Intervals& choice, std::size_t trajectories) {
  Sample& sample = samples_[choice];
  if (sample.failed || sample.trials.size() >= trajectories) return sample;
  lay_out(choice, model_);
  const double left = keep_by_formula_ ? formula_.left_by_keep(choice) : 1;
  // The simulator first looks at this after three times the events that a trajectory should have.
  const std::atomic<bool> give_up = true;
  double effort = model_.cluster.nodes / 16.0;
  try {
    Simulator simulator(model_);
    while (!sample.failed && sample.trials.size() < trajectories) {
      const Outcome* outcome = simulator.run({pilot_seed, sample.trials.size()}, give_up);
      sample.failed = outcome == nullptr;
      if (sample.failed) break;
      const Ledger& ledger = outcome->ledger;
      const double worth_of_hour = outcome->goodput() / outcome->wall_time;
      sample.trials.push_back(
          {left * outcome->goodput(), worth_of_hour * ledger[Account::checkpoint],
           worth_of_hour * (ledger[Account::lost] - (model_.past.elapsed - model_.past.work)),
           outcome->totals.count(EventKind::drain) / std::min(work_, model_.horizon)});
      effort += effort_to_start_ + static_cast<double>(outcome->interruptions) / 2 +
                effort_per_hour_ * (outcome->wall_time - model_.past.elapsed);
    }
  } catch (const std::runtime_error&) {
    sample.failed = true;  // the run itself will say why, if it meets the same
  }
  sample.effort += effort;
  effort_ += effort;
  return sample;
}

std::size_t Pilot::first_batch(const Intervals& choice) {
  constexpr double fewest = 4;
  if (first_batch_ == 0) {
    const Sample& first = sample(choice, static_cast<std::size_t>(fewest));
    const double more = first.failed ? 1 : least_in_sample / first.effort;
    first_batch_ = static_cast<std::size_t>(fewest * std::max(1.0, more));
  }
  return first_batch_;
}

/// Bounds how much one fault of a kind that the sample has not met could change the gain.
double Pilot::worst_rare_loss(const Intervals& choice, const Intervals& other) const {
  double loss = 0;
  for (std::size_t tier = 0; tier < model_.job.tiers.size(); ++tier) {
    const double longer = std::min(choice[tier], work_) - std::min(other[tier], work_);
    loss = std::max(loss, std::abs(longer) / (3 * std::min(work_, model_.horizon)));
  }
  if (formula_.keep_matters() && !keep_by_formula_) loss = std::max(loss, 0.2);
  return effort_per_hour_ > 0 ? loss : 0;
}

/// A trajectory that is cut short must still hold many turns of each tier that differs.
bool Pilot::can_tell(const Intervals& choice, const Intervals& other) const {
  for (std::size_t tier = 0; cut_short_ && tier < model_.job.tiers.size(); ++tier) {
    const auto [shorter, longer] = std::minmax(choice[tier], other[tier]);
    if (longer > 1.01 * shorter && 10 * shorter > model_.horizon) return false;
  }
  return true;
}

}  // namespace faultline::intervals

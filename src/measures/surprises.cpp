#include "faultline/measures/surprises.hpp"

#include <algorithm>
#include <cmath>

#include "faultline/engine/closed_form.hpp"
#include "faultline/measures/bounds.hpp"
#include "faultline/random/portable_math.hpp"

namespace faultline {
namespace {

/// A kind of bad luck, and the time that it takes.
struct Setback {
  double expected = 0;  // in one trajectory
  Ledger hours{};
  std::optional<std::size_t> mode{};
  double nodes = 0;  // that it takes out
};

Outcome usual_outcome(const Model& model) {
  const ClosedForm form = closed_form(model);
  const double needed = form.completion_time.value_or(WorkPlan::endless);
  Outcome outcome;
  outcome.completed = needed <= model.horizon;
  const double span = outcome.completed ? needed : model.horizon;
  const double work = outcome.completed ? model.job.plan.work : form.goodput * span;
  outcome.wall_time = model.past.elapsed + span;
  outcome.ledger[Account::productive] = model.past.work + work;
  outcome.ledger[Account::checkpoint] = work / model.job.plan.interval * model.job.plan.cost;
  outcome.modes.resize(model.cluster.modes.size());
  return outcome;
}

Outcome with_setback(const Model& model, Outcome outcome, const Setback& setback) {
  const double end = model.past.elapsed + model.horizon;
  double time = 0;
  for (std::size_t account = 0; account < account_count; ++account) {
    const double hours = std::min(setback.hours.hours[account], model.horizon);
    outcome.ledger.hours[account] += hours;
    time += hours;
  }
  if (const double over = outcome.wall_time + time - end; over > 0) {
    const double kept = std::max(0.0, 1 - over / outcome.wall_time);
    outcome.ledger[Account::productive] *= kept;
    outcome.ledger[Account::checkpoint] *= kept;
  }
  outcome.wall_time = std::min(outcome.wall_time + time, end);
  outcome.peak_nodes_out = static_cast<std::uint32_t>(setback.nodes);
  if (setback.mode) {
    outcome.interruptions = 1;
    outcome.modes[*setback.mode] = {1, 1, time};
  }
  return outcome;
}

Setback one_fault(const Model& model, std::size_t index, double span) {
  const Mode& mode = model.cluster.modes[index];
  const auto mean = [&](std::uint32_t delay) {
    return mean_of(model.job.outage_delays[delay].distribution);
  };
  Setback fault{rate_in_job(model, mode) * span, {}, index};
  Ledger& hours = fault.hours;
  const double unnoticed = std::min(span, mode.found * mean(mode.detect) + (1 - mode.found) * span);
  if (mode.effect.slows) {
    hours[Account::slowdown] = (mode.slowdown - 1) * unnoticed;
  } else {
    hours[mode.effect.taints ? Account::lost : Account::detect] = unnoticed;
  }
  if (!model.job.plan.continuous && !mode.drains()) {
    hours[Account::lost] += std::min(model.job.plan.interval, span) / 2;
  }
  hours[Account::diagnose] = mean(mode.diagnose);
  hours[Account::restart] = mean(mode.restart) + mode.window;
  if (mode.repaired && !mode.impairs) {
    fault.nodes = mode.burst ? mode.burst->mean : mode.nodes_taken;
  }
  if (fault.nodes > model.cluster.nodes - model.job.nodes) {
    hours[Account::wait] = mean_absence(model, mode);
    // The job may find one still in repair.
    const double before = model.cluster.steady_start ? hours[Account::wait] : model.cluster.warmup;
    fault.expected *= 1 + std::min(before, hours[Account::wait]) / span;
  }
  return fault;
}

/// Faults that the spares could cover singly come together. Their count is taken to be Poisson.
Setback no_spare_left(const Model& model, const std::vector<Setback>& faults, double span) {
  const bool starts_new = model.cluster.warmup == 0 && !model.cluster.steady_start;
  double count = 0;
  double load = 0;
  double repair = 0;
  double nodes = 0;
  for (const Setback& fault : faults) {
    if (fault.nodes == 0 || fault.hours[Account::wait] > 0) continue;
    const double time = mean_absence(model, model.cluster.modes[fault.mode.value()]);
    const double own = fault.expected * (starts_new ? std::min(time / span, 0.5) : time / span);
    count += fault.expected;
    load += own;
    repair += own * time;
    nodes += own * fault.nodes;
  }
  if (load == 0) return {};
  repair /= load;
  const double covered = std::floor((model.cluster.nodes - model.job.nodes) * load / nodes + slack);
  const double full =
      load >= covered
          ? 1
          : portable::exp(covered * portable::log(load) - load - portable::log_gamma(covered + 1));
  Setback shortage{full * (count + (starts_new ? 0 : load / (covered + 1)))};
  shortage.hours[Account::wait] = std::max(repair / (covered + 1), repair - span);
  return shortage;
}

std::vector<Setback> setbacks_of(const Model& model, double span) {
  std::vector<Setback> setbacks;
  std::vector<double> begun(model.job.ladder.size());
  for (std::size_t index = 0; index < model.cluster.modes.size(); ++index) {
    const Mode& mode = model.cluster.modes[index];
    if (!mode.lifetime && mode.logged_rate == 0) continue;
    setbacks.push_back(one_fault(model, index, span));
    if (!begun.empty()) begun[mode.first_rung] += setbacks.back().expected;
  }
  if (setbacks.empty()) return {};
  setbacks.push_back(no_spare_left(model, setbacks, span));
  double climbs = 0;
  for (std::size_t rung = 0; rung < begun.size(); ++rung) {
    climbs += begun[rung];
    setbacks.push_back({climbs});
    setbacks.back().hours[Account::restart] = mean_of(model.job.ladder[rung].time.distribution);
    climbs *= 1 - model.job.ladder[rung].success;
  }
  return setbacks;
}

}  // namespace

Surprises::Surprises(const Model& model, const Measure& measure) {
  const Outcome usual = usual_outcome(model);
  const double value = measure.scale * measure.value(usual);
  const std::vector<Setback> setbacks = setbacks_of(model, usual.wall_time - model.past.elapsed);
  double greatest = 0;
  double expected = 0;
  for (const Setback& setback : setbacks) {
    const double effect =
        std::abs(measure.scale * measure.value(with_setback(model, usual, setback)) - value);
    if (!(effect > slack * std::abs(value))) continue;
    events_.push_back({setback.expected, effect});
    greatest = std::max(greatest, effect);
    expected += setback.expected;
  }
  // Mechanisms and contracts have more ways to move a measure than are listed here.
  const bool all_listed =
      !model.needs_general_loop && !model.has_prior && (setbacks.empty() || !std::isnan(value));
  if (all_listed && events_.empty()) return;
  if (measure.quantity == Quantity::time) {
    constexpr double negligible = 1e-9;
    reach_ = expected < negligible ? usual.wall_time : model.horizon;
  } else {
    reach_ = std::max({1.0, greatest, std::abs(value)});
  }
  const Bounds bounds = bounds_of(measure, model);
  reach_ = std::min(reach_, bounds.most - bounds.least);
}

double Surprises::unseen_shift(std::uint64_t trajectories) const {
  constexpr double surely_seen = 5;  // with so many expected, under 1% of samples have none
  double shift = 0;
  for (const auto& [expected, effect] : events_) {
    if (expected * static_cast<double>(trajectories) < surely_seen) shift += expected * effect;
  }
  return shift;
}

}  // namespace faultline

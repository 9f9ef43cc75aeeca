#include "faultline/measures/unseen_events.hpp"

#include <algorithm>
#include <cmath>

#include "faultline/engine/closed_form.hpp"
#include "faultline/measures/bounds.hpp"
#include "faultline/random/portable_math.hpp"

namespace faultline {
namespace {

/// A kind of event that delays the job, and the time that it takes.
struct Disruption {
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

Outcome with_disruption(const Model& model, Outcome outcome, const Disruption& disruption) {
  const double end = model.past.elapsed + model.horizon;
  double time = 0;
  for (std::size_t account = 0; account < account_count; ++account) {
    const double hours = std::min(disruption.hours.hours[account], model.horizon);
    outcome.ledger.hours[account] += hours;
    time += hours;
  }
  if (const double over = outcome.wall_time + time - end; over > 0) {
    const double kept = std::max(0.0, 1 - over / outcome.wall_time);
    outcome.ledger[Account::productive] *= kept;
    outcome.ledger[Account::checkpoint] *= kept;
  }
  outcome.wall_time = std::min(outcome.wall_time + time, end);
  outcome.peak_nodes_out = static_cast<std::uint32_t>(disruption.nodes);
  if (disruption.mode) {
    outcome.interruptions = 1;
    outcome.modes[*disruption.mode] = {.failures = 1, .interruptions = 1, .cost = time};
  }
  return outcome;
}

Disruption one_fault(const Model& model, std::size_t index, double span) {
  const Mode& mode = model.cluster.modes[index];
  const auto mean = [&](std::uint32_t delay) {
    return mean_of(model.job.outage_delays[delay].distribution);
  };
  Disruption fault{.expected = rate_in_job(model, mode) * span, .mode = index};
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

/// The spares run out when faults overlap that they could cover one at a time. The number of nodes
/// in repair is taken to be Poisson.
Disruption no_spare_left(const Model& model, const std::vector<Disruption>& faults, double span) {
  const bool starts_new = model.cluster.warmup == 0 && !model.cluster.steady_start;
  double count = 0;
  double load = 0;
  double repair = 0;
  double nodes = 0;
  for (const Disruption& fault : faults) {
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
  Disruption shortage{.expected = full * (count + (starts_new ? 0 : load / (covered + 1)))};
  shortage.hours[Account::wait] = std::max(repair / (covered + 1), repair - span);
  return shortage;
}

std::vector<Disruption> disruptions_of(const Model& model, double span) {
  std::vector<Disruption> disruptions;
  std::vector<double> begun(model.job.ladder.size());
  for (std::size_t index = 0; index < model.cluster.modes.size(); ++index) {
    const Mode& mode = model.cluster.modes[index];
    if (!mode.lifetime && mode.logged_rate == 0) continue;
    disruptions.push_back(one_fault(model, index, span));
    if (!begun.empty()) begun[mode.first_rung] += disruptions.back().expected;
  }
  if (disruptions.empty()) return {};
  disruptions.push_back(no_spare_left(model, disruptions, span));
  double escalations = 0;
  for (std::size_t rung = 0; rung < begun.size(); ++rung) {
    escalations += begun[rung];
    disruptions.push_back({.expected = escalations});
    disruptions.back().hours[Account::restart] = mean_of(model.job.ladder[rung].time.distribution);
    escalations *= 1 - model.job.ladder[rung].success;
  }
  return disruptions;
}

}  // namespace

UnseenEvents::UnseenEvents(const Model& model, const Measures& measures, const Measure& measure) {
  // The outcomes that are made up below are those of a single job, and hold nothing else.
  if (model.shared || !find_column(measures, "goodput") || measure.is_ratio() ||
      !(measure.group.empty() || is_by_account_or_mode(measure))) {
    largest_deviation_ = measure.quantity == Quantity::time ? model.horizon : 1;
    return;
  }
  const Outcome usual = usual_outcome(model);
  const double value = measure.scale * measure.value(usual);
  const std::vector<Disruption> disruptions =
      disruptions_of(model, usual.wall_time - model.past.elapsed);
  double greatest = 0;
  double expected = 0;
  for (const Disruption& disruption : disruptions) {
    const double effect =
        std::abs(measure.scale * measure.value(with_disruption(model, usual, disruption)) - value);
    if (!(effect > slack * std::abs(value))) continue;
    events_.push_back({.expected = disruption.expected, .effect = effect});
    greatest = std::max(greatest, effect);
    expected += disruption.expected;
  }
  // Mechanisms and contracts have more ways to move a measure than are listed here.
  const bool all_listed =
      !model.needs_general_loop && !model.has_prior && (disruptions.empty() || !std::isnan(value));
  if (all_listed && events_.empty()) return;
  if (measure.quantity == Quantity::time) {
    constexpr double negligible = 1e-9;
    largest_deviation_ = expected < negligible ? usual.wall_time : model.horizon;
  } else {
    largest_deviation_ = std::max({1.0, greatest, std::abs(value)});
  }
  const Bounds bounds = bounds_of(measure, model);
  largest_deviation_ = std::min(largest_deviation_, bounds.most - bounds.least);
}

double UnseenEvents::shift_of_mean(std::uint64_t trajectories) const {
  constexpr double surely_seen = 5;  // with so many expected, under 1% of samples have none
  double shift = 0;
  for (const auto& [expected, effect] : events_) {
    if (expected * static_cast<double>(trajectories) < surely_seen) shift += expected * effect;
  }
  return shift;
}

}  // namespace faultline

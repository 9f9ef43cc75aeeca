#include "faultline/engine/model.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "faultline/core/limits.hpp"
#include "faultline/engine/closed_form.hpp"
#include "faultline/engine/obstacle.hpp"

namespace faultline {
namespace {

std::uint32_t divide_up(std::uint32_t count, std::uint32_t by) { return (count + by - 1) / by; }

double hours(const std::optional<Duration>& duration) { return duration.value().count(); }

Distribution distribution_of(const DistributionSpec& spec) {
  switch (spec.dist) {
    case Family::exponential:
      return Exponential{hours(spec.mean)};
    case Family::weibull:
      return spec.mean ? Weibull::with_mean(spec.shape.value(), hours(spec.mean))
                       : Weibull{spec.shape.value(), hours(spec.scale)};
    case Family::lognormal:
      return spec.mean ? Lognormal::with_mean(spec.sigma.value(), hours(spec.mean))
                       : Lognormal{spec.sigma.value(), hours(spec.median)};
    case Family::gamma:
      return Gamma{spec.shape.value(), hours(spec.mean)};
    case Family::uniform:
      return Uniform{hours(spec.min), hours(spec.max)};
    case Family::empirical:
      break;
  }
  Empirical empirical;
  for (const Duration value : spec.values.value()) empirical.values.push_back(value.count());
  return empirical;
}

Delay delay_of(const RandomTime& time, const std::string& key) {
  if (const auto* constant = std::get_if<Duration>(&time)) {
    return {Constant{constant->count()}, Purpose(key)};
  }
  return {distribution_of(std::get<DistributionSpec>(time)), Purpose(key)};
}

std::optional<Lifetime> lifetime_of(const FailureSpec& spec) {
  if (spec.lifetime) return Lifetime(distribution_of(*spec.lifetime));
  if (spec.mtbf) return Lifetime(Exponential{spec.mtbf->count()});
  const double per_hour = spec.fit ? *spec.fit / 1e9 : spec.afr.value() / hours_per_year;
  if (per_hour < 1 / WorkPlan::endless) return std::nullopt;
  return Lifetime(Exponential{1 / per_hour});
}

void place(Mode& mode, Unit unit, const ClusterSpec& cluster) {
  std::int64_t span = 1;
  if (unit == Unit::gpu) {
    mode.units_per_site = static_cast<std::uint32_t>(cluster.gpus_per_node);
  } else if (unit == Unit::rack) {
    mode.level = Level::rack;
    span = cluster.nodes_per_rack.value();
  } else if (unit == Unit::pod) {
    mode.level = Level::pod;
    span = cluster.nodes_per_rack.value() * cluster.racks_per_pod.value();
  } else if (unit == Unit::cluster) {
    mode.level = Level::cluster;
    span = cluster.nodes;
  }
  mode.of_job = unit == Unit::job;
  mode.nodes_per_site = static_cast<std::uint32_t>(std::min(span, cluster.nodes));
  mode.sites =
      mode.of_job ? 1 : divide_up(static_cast<std::uint32_t>(cluster.nodes), mode.nodes_per_site);
}

void add_modes(const Scenario& scenario, Model& model) {
  const auto add_delay = [&](const RandomTime& time, const std::string& key) {
    model.outage_delays.push_back(delay_of(time, key));
    return static_cast<std::uint32_t>(model.outage_delays.size() - 1);
  };
  const std::uint32_t detect = add_delay(scenario.recovery.detect, "recovery.detect");
  const std::uint32_t diagnose = add_delay(scenario.recovery.diagnose, "recovery.diagnose");
  const std::uint32_t restart = add_delay(scenario.recovery.restart, "recovery.restart");

  for (const FailureSpec& spec : scenario.failures) {
    Mode& mode = model.modes.emplace_back();
    place(mode, spec.unit, scenario.cluster);
    mode.name = spec.name;
    mode.lifetime = lifetime_of(spec);
    mode.age = spec.age.count();
    mode.idle_factor = spec.idle_factor;
    mode.bound = std::max(1.0, spec.idle_factor);
    mode.when_busy = Chance(1 / mode.bound);
    mode.when_idle = Chance(spec.idle_factor / mode.bound);
    mode.detect = spec.detect ? add_delay(*spec.detect, spec.key() + ".detect") : detect;
    mode.diagnose = spec.diagnose ? add_delay(*spec.diagnose, spec.key() + ".diagnose") : diagnose;
    mode.restart = spec.restart ? add_delay(*spec.restart, spec.key() + ".restart") : restart;
    mode.repaired = spec.repair.has_value();
    if (spec.repair) mode.repair = delay_of(*spec.repair, spec.key() + ".repair");
  }
}

void plan_checkpoints(const CheckpointSpec& checkpoint, double fault_rate, WorkPlan& plan) {
  const double cost = checkpoint.cost.count();
  const auto* rule = std::get_if<CheckpointRule>(&checkpoint.interval);
  const bool optimal = rule != nullptr && *rule == CheckpointRule::optimal;
  if (rule == nullptr || (optimal && cost > 0 && fault_rate > 0)) {
    plan.interval = optimal ? optimal_interval(fault_rate, cost)
                            : std::get<Duration>(checkpoint.interval).count();
    plan.cost = cost;
    plan.pieces = std::max(1.0, std::ceil(plan.work / plan.interval * (1 - slack)));
  } else {
    plan.continuous = *rule == CheckpointRule::continuous || (optimal && cost == 0);
  }
}

void check_event_limit(const Scenario& scenario, const Model& model, double until) {
  const double candidates = expected_candidates(model, until);
  if (candidates <= limits::faults_per_trajectory) return;
  const auto busiest =
      std::max_element(model.modes.begin(), model.modes.end(), [&](const Mode& a, const Mode& b) {
        return expected_candidates(a, model.warmup, until) <
               expected_candidates(b, model.warmup, until);
      });
  throw InputError(scenario.problem(
      scenario.failures[static_cast<std::size_t>(busiest - model.modes.begin())].key(),
      fmt::format("a trajectory of {} would have about {:.2g} fault events, most from this mode, "
                  "which is past the limit of {:g}",
                  hours_text(model.warmup + until), candidates, limits::faults_per_trajectory),
      fmt::format("{}check that its rate is that of one unit, or shorten job.work, run.horizon or "
                  "run.warmup",
                  busiest->bound > 1 ? "lower its idle_factor, " : "")));
}

}  // namespace

double Mode::units_in_job(std::uint32_t job_nodes) const {
  return of_job ? 1 : static_cast<double>(divide_up(job_nodes, nodes_per_site)) * units_per_site;
}

Model resolve(const Scenario& scenario) {
  Model model;
  model.nodes = static_cast<std::uint32_t>(scenario.cluster.nodes);
  model.job_nodes = static_cast<std::uint32_t>(scenario.job.nodes);
  model.crews = scenario.repair.crews;
  if (scenario.job.work) model.plan.work = scenario.job.work->count();
  if (scenario.job.deadline) model.deadline = scenario.job.deadline->count();
  model.min_goodput = scenario.job.min_goodput;
  model.warmup = scenario.run.warmup.count();
  model.horizon = scenario.horizon().count();
  add_modes(scenario, model);
  plan_checkpoints(scenario.checkpoint, job_fault_rate(model), model.plan);
  model.obstacle = obstacle_to_progress(model);
  model.stretch = stretch_for(model);

  const double expected_end = closed_form(model).completion_time.value_or(model.horizon);
  check_event_limit(scenario, model, std::min(expected_end, model.sampled_until()));
  model.availability_grid =
      TimeGrid(std::max(1.25 * expected_end, model.deadline.value_or(0)), model.sampled_until());
  return model;
}

}  // namespace faultline

#include <algorithm>

#include "engine/resolve/parts.hpp"
#include "faultline/random/portable_math.hpp"

namespace faultline {
namespace {

/// How many of the listed inlet temperatures the job's first racks have.
std::size_t inlets_in_job(const Model& model) {
  const DomainPlan& domains = model.job.domains;
  const std::uint32_t last_node =
      (model.job.nodes / domains.job_nodes - 1) * domains.size + domains.job_nodes - 1;
  return std::min<std::size_t>(model.cluster.heat->inlets,
                               last_node / model.cluster.nodes_per_rack + 1);
}

void follow_temperature(Mode& mode, double activation_energy, double reference,
                        const Model& model) {
  std::vector<double> factors;
  for (const OperatingPoint& point : model.cluster.heat->points) {
    for (const double celsius : {point.idle_celsius, point.busy_celsius}) {
      factors.push_back(arrhenius_factor(activation_energy, celsius, reference));
    }
  }
  const double most = *std::max_element(factors.begin(), factors.end());
  for (const double factor : factors) mode.heat_shares.emplace_back(factor / most);
  mode.bound *= most;
  double sum = 0;
  for (std::size_t inlet = 0; inlet < inlets_in_job(model); ++inlet) sum += factors[2 * inlet + 1];
  mode.heat_factor = sum / static_cast<double>(inlets_in_job(model));
}

/// One rack's swing stands for all, as only throttling makes them differ.
void wear_by_cycles(Mode& mode, double cycles, const HeatSpec& heat, const OperatingPoint& point) {
  const double swing = point.busy_celsius - point.idle_celsius;
  mode.fails_per_cycle =
      std::min(1.0, portable::pow(swing / heat.reference_swing, heat.fatigue_exponent) / cycles);
  mode.idle_factor = 0;
  mode.when_busy = Chance(1);
  mode.when_idle = Chance(0);
}

void resolve_heat(const Scenario& scenario, const PowerSpec& power, Model& model) {
  const HeatSpec& heat = *scenario.heat;
  HeatPlan& plan = model.cluster.heat.emplace(HeatPlan{heat.inlet.size(), {}});
  const auto add_points = [&](double heats) {
    for (const double inlet : heat.inlet) {
      plan.points.push_back(operating_point(power, heat, inlet + heats));
    }
  };
  add_points(0);
  for (std::size_t index = 0; index < scenario.failures.size(); ++index) {
    if (const std::optional<double> heats = scenario.failures[index].heats) {
      model.cluster.modes[index].heats = *heats;
      model.cluster.modes[index].first_point = plan.points.size();
      add_points(*heats);
    }
  }
  model.cluster.power->point = *std::max_element(
      plan.points.begin(), plan.points.begin() + static_cast<std::ptrdiff_t>(inlets_in_job(model)),
      [](const OperatingPoint& a, const OperatingPoint& b) {
        return a.busy_celsius + a.pace < b.busy_celsius + b.pace;
      });
  for (std::size_t index = 0; index < scenario.failures.size(); ++index) {
    const FailureSpec& spec = scenario.failures[index];
    Mode& mode = model.cluster.modes[index];
    const double activation_energy =
        spec.activation_energy.value_or(spec.unit == Unit::gpu ? heat.activation_energy : 0);
    if (spec.cycles) {
      wear_by_cycles(mode, *spec.cycles, heat, model.cluster.power->point);
    } else if (activation_energy > 0 && mode.lifetime) {
      follow_temperature(mode, activation_energy, heat.reference, model);
    }
  }
}

}  // namespace

double pace_in_coolest_rack(const Scenario& scenario) {
  if (!scenario.needs_power()) return 1;
  const PowerSpec power = scenario.power.value_or(PowerSpec{});
  if (!scenario.heat) return operating_point(power).pace;
  return operating_point(power, *scenario.heat, std::ranges::min(scenario.heat->inlet)).pace;
}

void resolve_energy(const Scenario& scenario, Model& model) {
  if (!scenario.needs_power()) return;
  const PowerSpec power = scenario.power.value_or(PowerSpec{});
  model.cluster.power = {power, operating_point(power)};
  if (scenario.heat) resolve_heat(scenario, power, model);
  model.job.steady_pace *= model.cluster.power->point.pace;
  model.needs_general_loop |= scenario.heat.has_value();
}

}  // namespace faultline

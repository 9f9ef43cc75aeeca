#include <algorithm>
#include <cmath>

#include "engine/fleet/counted_fleet.hpp"
#include "engine/resolve/parts.hpp"
#include "engine/sla/contract_plan.hpp"
#include "faultline/core/arithmetic.hpp"

namespace faultline {
namespace {

/// Without `sold`, all units are sold, and so is a last rack that is not full.
void count_units(const ClusterSpec& cluster, ContractPlan& plan) {
  const SlaSpec& terms = plan.terms;
  const auto nodes = static_cast<std::uint32_t>(cluster.nodes);
  const auto rack_nodes = static_cast<std::uint32_t>(cluster.nodes_per_rack.value_or(1));
  if (terms.level == ServiceLevel::rack_uptime) plan.unit_nodes = rack_nodes;
  plan.tolerated = static_cast<std::uint32_t>(terms.rack_tolerates.value_or(0));
  plan.units = terms.sold ? nodes / plan.unit_nodes : divide_up(nodes, plan.unit_nodes);
  const auto sold = static_cast<std::uint32_t>(terms.sold.value_or(plan.units));
  if (terms.is_per_rack()) plan.units = sold;
  plan.spare_units = plan.units - sold;
  plan.account_units = terms.is_per_rack() ? rack_nodes / plan.unit_nodes : sold;
  plan.accounts = divide_up(sold, plan.account_units);
}

/// The job's nodes are out for longer than its spares, as it holds them through diagnosis, and may
/// fail at another rate. That matters if it moves the downtime of a node by over 0.1%.
bool place_of_job_matters(const Model& model) {
  constexpr double negligible = 1e-3;
  const double spare_share = 1 - 1.0 * model.job.nodes / model.cluster.nodes;
  const auto mean = [&](std::uint32_t delay) {
    return mean_of(model.job.outage_delays[delay].distribution);
  };
  return std::ranges::any_of(model.cluster.modes, [&](const Mode& mode) {
    if (!mode.repaired) return false;
    const double repair = mean_of(mode.repair.distribution);
    const double excess =
        mean(mode.detect) + mean(mode.diagnose) + std::abs(mode.idle_factor - 1) * repair;
    return spare_share * excess > negligible * repair;
  });
}

}  // namespace

void resolve_contract(const Scenario& scenario, Model& model) {
  if (!scenario.sla) return;
  ContractPlan plan;
  plan.terms = *scenario.sla;
  for (const Mode& mode : model.cluster.modes) {
    plan.excluded.push_back(std::ranges::count(plan.terms.exclude, mode.name) > 0 ? 1 : 0);
  }
  if (const std::optional<std::string>& name = plan.terms.service) {
    plan.service =
        static_cast<std::uint32_t>(std::ranges::find(scenario.services, *name, &ServiceSpec::name) -
                                   scenario.services.begin());
  }
  if (plan.terms.is_of_uptime()) {
    count_units(scenario.cluster, plan);
    // A fleet that only counts nodes knows when a repair ends only if it need not wait for a crew.
    model.needs_named_nodes =
        CountedFleet::suits(model) && (model.cluster.crews < model.cluster.nodes ||
                                       (plan.sees_racks() && place_of_job_matters(model)));
  }
  model.contract = std::make_shared<const ContractPlan>(std::move(plan));
}

}  // namespace faultline

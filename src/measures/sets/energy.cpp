// The energy and the cost of `[job]`, which follow from its ledger. docs/model/energy.md and
// money.md have the formulas.

#include <algorithm>

#include "faultline/engine/shared_outcome.hpp"
#include "measures/bill.hpp"

namespace faultline {
namespace {

double gpus_of_job(const Model& model) {
  return static_cast<double>(model.job.nodes) * model.cluster.gpus_per_node;
}

/// On a shared cluster the job pays only for the nodes that it held.
Usage gpus_held(const Model& model, const Outcome& o) {
  const double per_node = model.cluster.gpus_per_node;
  if (model.shared) {
    const double since_today = o.shared->main_job_node_hours;
    return {.gpu_hours = gpus_of_job(model) * model.past.elapsed + per_node * since_today,
            .reserved_gpus = gpus_of_job(model)};
  }
  const double own = per_node * (model.cluster.nodes - model.job.pools.borrowed);
  return {.gpu_hours = own * o.wall_time,
          .reserved_gpus = own,
          .loan_gpu_hours = per_node * o.totals.borrowed_node_hours};
}

double useful_hours(const PowerPlan& power, const Outcome& o) {
  return o.ledger[Account::productive] * power.point.pace;
}

double kwh_at_the_meter(const PowerPlan& power, double watt_hours) {
  return watt_hours * power.spec.pue / 1000;
}

double kwh_used(const Model& model, const Outcome& o) {
  const PowerPlan& power = model.cluster.power.value();
  const Usage held = gpus_held(model, o);
  const double at_work = useful_hours(power, o) + o.ledger[Account::lost];
  return kwh_at_the_meter(
      power, (held.gpu_hours + held.loan_gpu_hours) * (power.spec.idle + power.spec.host) +
                 gpus_of_job(model) * at_work * (power.point.watts - power.spec.idle));
}

double kwh_wasted(const Model& model, const Outcome& o) {
  const PowerPlan& power = model.cluster.power.value();
  const double useful =
      gpus_of_job(model) * useful_hours(power, o) * (power.point.watts + power.spec.host);
  return std::max(0.0, kwh_used(model, o) - kwh_at_the_meter(power, useful));
}

/// A job that is cut off at the horizon cannot end before it has done the rest of its work.
double hours_late(const Model& model, const Outcome& o) {
  if (!model.job.deadline) return 0;
  const double work_left = model.past.work + model.job.plan.work - o.ledger[Account::productive];
  return o.wall_time + (o.completed ? 0 : work_left) - *model.job.deadline;
}

Usage usage_of_job(const Model& model, const Outcome& o) {
  Usage usage = gpus_held(model, o);
  if (model.cluster.power) usage.kwh = kwh_used(model, o);
  usage.hours_late = hours_late(model, o);
  if (model.shared) return usage;
  usage.crew_hours = model.paid_crews * o.wall_time;
  for (std::size_t mode = 0; mode < model.repair_prices.size(); ++mode) {
    usage.repairs += model.repair_prices[mode] * static_cast<double>(o.modes[mode].failures);
  }
  return usage;
}

}  // namespace

void add_energy_measures(MeasureList& list) {
  const Model& model = list.model;
  if (model.cluster.power || list.catalogue) {
    list.add_if(true, "energy", "energy used, in kWh", Quantity::energy, Better::less,
                list.with_model(kwh_used));
    list.add_if(true, "wasted_energy", "energy not spent on productive work, in kWh",
                Quantity::energy, Better::less, list.with_model(kwh_wasted));
  }
  if (!model.cost) return;
  Measure cost = cost_measure(list, {}, "total cost", usage_of_job);
  cost.in_samples = true;
  list.add(cost);
  if (model.cost->tokens) {
    list.add({{},
              "cost_per_million_tokens",
              "cost per million tokens",
              Quantity::money,
              Better::less,
              Report::distribution,
              per_million_tokens(list, cost.value)});
  }
  add_cost_parts(list, {}, usage_of_job);
}

}  // namespace faultline

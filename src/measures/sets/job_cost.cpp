// The cost of `[job]`. docs/model/money.md has the formulas.

#include "faultline/engine/shared_outcome.hpp"
#include "measures/cost.hpp"

namespace faultline {
namespace {

/// A job that is cut off at the horizon cannot end before it has done the rest of its work.
double hours_late(const Model& model, const Outcome& o) {
  if (!model.job.deadline) return 0;
  const double work_left = model.past.work + model.job.plan.work - o.ledger[Account::productive];
  return o.wall_time + (o.completed ? 0 : work_left) - *model.job.deadline;
}

}  // namespace

Usage usage_of_job(const Model& model, const Outcome& o) {
  Usage usage = gpus_held(model, o);
  if (model.cluster.power) usage.kwh = kwh_used(model, o);
  usage.hours_late = hours_late(model, o);
  if (model.shared) return usage;
  const double crews_before = model.past.paid_crews.value_or(model.paid_crews);
  usage.crew_hours =
      model.paid_crews * o.wall_time + (crews_before - model.paid_crews) * model.past.elapsed;
  usage.repairs = cost_of_repairs(model, [&](std::size_t mode) { return o.modes[mode].failures; });
  return usage;
}

double gpus_of_job(const Model& model) {
  return static_cast<double>(model.job.nodes) * model.cluster.gpus_per_node;
}

Usage gpus_held(const Model& model, const Outcome& o) {
  const double per_node = model.cluster.gpus_per_node;
  const double nodes = model.nodes_paid_for();
  const double own = per_node * nodes;
  const double given_up = per_node * (model.past.paid_nodes.value_or(nodes) - nodes);
  const double own_hours = model.shared
                               ? own * model.past.elapsed + per_node * o.shared->main_job_node_hours
                               : own * o.wall_time;
  return {.gpu_hours = own_hours + given_up * model.past.elapsed,
          .reserved_gpus = own,
          .given_up_gpus = given_up,
          .loan_gpu_hours = model.shared ? 0 : per_node * o.totals.borrowed_node_hours};
}

void add_job_cost_measures(MeasureList& list) {
  if (!list.model.cost) return;
  Measure cost = cost_measure(list, {}, "total cost", usage_of_job);
  cost.in_samples = true;
  list.add(cost);
  if (list.model.cost->tokens) {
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

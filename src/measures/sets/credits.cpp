// The credits of a contract in money. docs/model/money.md has the rules.

#include <algorithm>

#include "faultline/engine/shared_outcome.hpp"
#include "measures/cost.hpp"

namespace faultline {
namespace {

double nodes_under_contract(const SlaSpec& sla, const Model& model) {
  if (sla.sold) {
    const bool in_racks = sla.level == ServiceLevel::rack_uptime;
    return static_cast<double>(*sla.sold) * (in_racks ? model.cluster.nodes_per_rack : 1);
  }
  if (model.shared && sla.level == ServiceLevel::goodput) return model.job.nodes;
  return model.cluster.nodes - model.job.pools.borrowed;
}

/// A contract's windows begin today. They end with `[job]`, or with the measured time if there is
/// no `[job]` or the contract is a service's.
double credits_in_money(const SlaSpec& sla, const Model& model, const Outcome& o) {
  const bool ends_with_job = model.has_job && sla.level != ServiceLevel::service;
  const double hours = ends_with_job ? o.wall_time - model.past.elapsed : o.shared->hours;
  if (hours <= 0) return 0;
  const double gpus = nodes_under_contract(sla, model) * model.cluster.gpus_per_node;
  return o.contract.credit * hours * model.cost->bill_hour.value_or(model.cost->gpu_hour * gpus);
}

Measure* measure_at_path(Measures& measures, std::string_view path) {
  const auto found = std::ranges::find(measures, path, &Measure::path);
  return found == measures.end() ? nullptr : &*found;
}

}  // namespace

void add_credit_measures(MeasureList& list) {
  const Model& model = list.model;
  if (list.scenario == nullptr || !list.scenario->sla || !is_itemised(model)) return;
  const SlaSpec& sla = *list.scenario->sla;
  const Extractor credits = list.with_model(std::bind_front(credits_in_money, sla));
  list.add({{},
            "sla_refund",
            "credits in money",
            Quantity::money,
            Better::less,
            Report::distribution,
            credits});
  if (!model.cost->credits) return;

  const bool is_of_job = !model.shared || sla.level == ServiceLevel::goodput;
  Measure& cost = *measure_at_path(list.measures, is_of_job ? "cost" : "cluster.cost");
  cost.value = [before = cost.value, credits,
                sign = model.cost->credits == CreditSide::paid ? 1 : -1](const Outcome& o) {
    return std::max(before(o) + sign * credits(o), 0.0);
  };
  Measure* per_token = measure_at_path(list.measures, "cost_per_million_tokens");
  if (per_token != nullptr && is_of_job) per_token->value = per_million_tokens(list, cost.value);
}

}  // namespace faultline

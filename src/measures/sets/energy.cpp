// The energy of `[job]`, which follows from its ledger. docs/model/energy.md has the formulas.

#include "measures/cost.hpp"
#include "measures/until_today.hpp"

namespace faultline {
namespace {

double useful_hours(const PowerPlan& power, const Outcome& o) {
  return o.ledger[Account::productive] * power.point.pace;
}

double kwh_at_the_meter(const PowerPlan& power, double watt_hours) {
  return watt_hours * power.spec.pue / 1000;
}

double kwh_wasted(const Model& model, const Outcome& o) {
  const PowerPlan& power = model.cluster.power.value();
  const double useful =
      gpus_of_job(model) * useful_hours(power, o) * (power.point.watts + power.spec.host);
  return kwh_used(model, o) - kwh_at_the_meter(power, useful);
}

}  // namespace

double kwh_used(const Model& model, const Outcome& o) {
  const PowerPlan& power = model.cluster.power.value();
  const Usage held = gpus_held(model, o);
  // Before today, what a slow clock added to the work is booked as lost, and must not count twice.
  const double at_work =
      useful_hours(power, o) + o.ledger[Account::lost] - model.past.work * (power.point.pace - 1);
  return kwh_at_the_meter(
      power, (held.gpu_hours + held.loan_gpu_hours) * (power.spec.idle + power.spec.host) +
                 gpus_of_job(model) * at_work * (power.point.watts - power.spec.idle));
}

void add_energy_measures(MeasureList& list) {
  if (!list.model.cluster.power && !list.catalogue) return;
  list.add_if(true, "energy", "energy used, in kWh", Quantity::energy, Better::less,
              since_start(list, kwh_used));
  list.add_if(true, "wasted_energy", "energy not spent on productive work, in kWh",
              Quantity::energy, Better::less, since_start(list, kwh_wasted));
}

}  // namespace faultline

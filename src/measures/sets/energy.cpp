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

Extractor with_past(MeasureList& list, double (*kwh)(const Model&, const Outcome&),
                    std::optional<double> SpentSpec::*stated) {
  const auto until_today = [kwh](const Model& model) {
    return kwh(model, outcome_until_today(model));
  };
  return since_start(list, {kwh, until_today, stated_past(list.model, stated)});
}

}  // namespace

double kwh_used(const Model& model, const Outcome& o) {
  const PowerPlan& power = model.cluster.power.value();
  const Usage held = gpus_held(model, o);
  // Before today, pauses and what a slow clock added to the work are both booked as lost.
  const double not_lost = model.past.paused + model.past.work * (power.point.pace - 1);
  const double at_work = useful_hours(power, o) + o.ledger[Account::lost] - not_lost;
  return kwh_at_the_meter(
      power, (held.gpu_hours + held.loan_gpu_hours) * (power.spec.idle + power.spec.host) +
                 gpus_of_job(model) * at_work * (power.point.watts - power.spec.idle));
}

double kwh_wasted(const Model& model, const Outcome& o) {
  const PowerPlan& power = model.cluster.power.value();
  const double useful =
      gpus_of_job(model) * useful_hours(power, o) * (power.point.watts + power.spec.host);
  return kwh_used(model, o) - kwh_at_the_meter(power, useful);
}

void add_energy_measures(MeasureList& list) {
  if (!list.model.cluster.power && !list.catalogue) return;
  list.add_if(true, "energy", "energy used, in kWh", Quantity::energy, Better::less,
              with_past(list, kwh_used, &SpentSpec::kwh));
  list.add_if(true, "wasted_energy", "energy not spent on productive work, in kWh",
              Quantity::energy, Better::less, with_past(list, kwh_wasted, &SpentSpec::wasted_kwh));
}

}  // namespace faultline

#include "measures/until_today.hpp"

#include <algorithm>

#include "faultline/engine/shared_outcome.hpp"

namespace faultline {
namespace {

void set_prices(CostSpec& cost, const PastPrices& past) {
  cost.gpu_hour = past.gpu_hour.value_or(cost.gpu_hour);
  cost.kwh = past.kwh.value_or(cost.kwh);
  if (past.reservation) cost.reservation = past.reservation;
  if (past.overrun_gpu_hour) cost.overrun_gpu_hour = past.overrun_gpu_hour;
  if (past.extension) cost.extension = past.extension;
  if (past.gpu_purchase) cost.gpu_purchase = past.gpu_purchase;
  if (past.life) cost.life = past.life;
  if (past.crew_hour) cost.crew_hour = past.crew_hour;
  if (past.day_late) cost.day_late = past.day_late;
}

/// A reservation is billed for its whole term, but only the part before today keeps its price.
Model with_term_cut_off_today(Model model) {
  if (model.cost && model.cost->reservation) {
    model.cost->reservation = std::min(*model.cost->reservation, Duration{model.past.elapsed});
  }
  return model;
}

double correction_for_past(const Model& model, const Consumption& amount) {
  if (!model.past.prices && !model.past.power) return 0;
  const Outcome past = outcome_until_today(model);
  return amount(with_term_cut_off_today(as_until_today(model)), past) -
         amount(with_term_cut_off_today(model), past);
}

}  // namespace

Outcome outcome_until_today(const Model& model) {
  static const SharedOutcome nothing_shared;
  Outcome past;
  past.shared = &nothing_shared;
  past.completed = true;  // or the work that is left would count as late
  past.modes.resize(model.cluster.modes.size());
  past.wall_time = model.past.elapsed;
  past.ledger[Account::productive] = model.past.work;
  past.ledger[Account::lost] = model.past.elapsed - model.past.work;
  return past;
}

Extractor since_start(MeasureList& list, Consumption amount) {
  const double correction = correction_for_past(list.model, amount);
  return list.with_model(
      [correction, whole = std::move(amount)](const Model& drawn, const Outcome& o) {
        return std::max(whole(drawn, o) + correction, 0.0);
      });
}

Model as_until_today(Model model) {
  if (model.cost && model.past.prices) set_prices(*model.cost, *model.past.prices);
  if (const std::optional<PastPower> power = model.past.power) {
    PowerSpec at_the_meter;
    at_the_meter.idle = power->idle;
    at_the_meter.host = 0;
    at_the_meter.pue = 1;
    model.cluster.power = {at_the_meter, {.watts = power->busy, .pace = power->pace}};
  }
  return model;
}

}  // namespace faultline

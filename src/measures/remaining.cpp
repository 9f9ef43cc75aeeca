#include "faultline/measures/remaining.hpp"

#include <algorithm>

#include "measures/cost.hpp"
#include "measures/until_today.hpp"

namespace faultline {
namespace {

/// The same measure from today on: each of its values less what is already spent.
MeasureSummary remainder_of(MeasureSummary whole, double spent, const char* name) {
  whole.name = name;
  const auto deduct = [&](std::initializer_list<double*> values) {
    for (double* value : values) *value = std::max(*value - spent, 0.0);
  };
  deduct({&whole.mean.value, &whole.mean.low, &whole.mean.high});
  if (!whole.spread) return whole;
  deduct({&whole.spread->min, &whole.spread->max});
  for (Estimate& quantile : whole.spread->quantiles) {
    deduct({&quantile.value, &quantile.low, &quantile.high});
  }
  return whole;
}

}  // namespace

Measures measures_of_what_remains() {
  return {{{},
           "remaining_time",
           "time from today until the job finished, where it did",
           Quantity::time,
           Better::less,
           Report::distribution,
           nullptr},
          {{},
           "remaining_cost",
           "cost from today",
           Quantity::money,
           Better::less,
           Report::distribution,
           nullptr},
          {{},
           "unexplained_loss",
           "loss before today that the inputs do not explain",
           Quantity::time,
           Better::less,
           Report::mean,
           nullptr}};
}

SpentSpec spent_until_today(const Scenario& scenario) {
  if (!scenario.cost && !scenario.needs_power()) return {};
  const Model model = resolve_for_billing(scenario);
  if (model.past.elapsed == 0) return {};
  // Without any price the past's bill is unknown, and not 0.
  SpentSpec spent = model.cost && total_owed(model) > 0 ? money_owed(model) : SpentSpec{};
  if (model.cluster.power) {
    const Outcome past = outcome_until_today(model);
    spent.kwh = stated_past(model, &SpentSpec::kwh).value_or(kwh_used(model, past));
    spent.wasted_kwh =
        stated_past(model, &SpentSpec::wasted_kwh).value_or(std::max(kwh_wasted(model, past), 0.0));
  }
  return spent;
}

void add_what_remains(const Scenario& scenario, const Model& model, Summary& summary) {
  const Past& past = model.past;
  if (past.elapsed == 0 || summary.find("completion_time") == nullptr) return;
  summary.measures.push_back(
      remainder_of(summary.at("completion_time"), past.elapsed, "remaining_time"));
  if (model.cost) {
    summary.measures.push_back(
        remainder_of(summary.at("cost"), total_owed(model), "remaining_cost"));
  }
  const std::optional<LessonSpec>& lessons = scenario.today.value().learned;
  if (lessons && lessons->unexplained) {
    const double hours = lessons->unexplained->count();
    summary.measures.push_back(
        {.group = "",
         .name = "unexplained_loss",
         .count = summary.trajectories,
         .mean = {.value = hours, .standard_error = 0, .low = hours, .high = hours}});
  }
}

}  // namespace faultline

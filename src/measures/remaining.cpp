#include "faultline/measures/remaining.hpp"

#include <algorithm>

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

void add_what_remains(const Scenario& scenario, const Model& model, const Measures& measures,
                      Summary& summary) {
  const Past& past = model.past;
  if (past.elapsed == 0 || summary.find("completion_time") == nullptr) return;
  summary.measures.push_back(
      remainder_of(summary.at("completion_time"), past.elapsed, "remaining_time"));
  if (model.cost) {
    const double spent = measures[column_of(measures, "cost")].value(outcome_until_today(model));
    summary.measures.push_back(remainder_of(summary.at("cost"), spent, "remaining_cost"));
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

#include <algorithm>

#include "faultline/engine/sla.hpp"

#include <fmt/format.h>

#include "faultline/engine/closed_form.hpp"
#include "faultline/stats/order_statistics.hpp"
#include "measures/measure_list.hpp"

namespace faultline {

/// A job that can never finish is billed until the horizon, though a run samples only its first
/// part.
static void check_failure_limit(const Scenario& scenario, const Model& model) {
  if (model.stretch == 1) return;
  const double failures = expected_candidates(model, model.horizon);
  if (failures < 0.9 * most_failures_under_contract) return;
  throw InputError(scenario.problem(
      "run.horizon",
      fmt::format("the job can never finish, so [sla] would bill about {:.2g} failures up to the "
                  "horizon, which is past the limit of {}",
                  failures, most_failures_under_contract),
      "set it to the length of the contract"));
}

void add_sla_measures(MeasureList& list) {
  if (list.scenario == nullptr || !list.scenario->sla) return;
  check_failure_limit(*list.scenario, list.model);
  const SlaSpec& sla = *list.scenario->sla;
  const auto worst = [](const Outcome& o) { return o.second_pass.worst_window; };
  Measures measures{
      {{},
       "sla_breach",
       "some billing window fell below the promise",
       Quantity::flag,
       Better::less,
       Report::probability,
       [](const Outcome& o) { return std::min(o.second_pass.breached_windows, 1.0); },
       Prominence::headline},
      {{},
       "sla_breached_windows",
       "billing windows below the promise",
       Quantity::count,
       Better::less,
       Report::distribution,
       [](const Outcome& o) { return o.second_pass.breached_windows; }},
      {{},
       "sla_credit",
       "credits as a share of the whole bill",
       Quantity::fraction,
       Better::less,
       Report::distribution,
       [](const Outcome& o) { return o.second_pass.credit; },
       Prominence::headline},
      {{},
       "sla_worst_window",
       "level of service in the worst billing window",
       Quantity::fraction,
       Better::more,
       Report::distribution,
       worst},
      {{},
       "sla_safe_promise",
       "highest promise that every window keeps, with the chance sla.confidence",
       Quantity::fraction,
       Better::more,
       Report::mean,
       worst},
  };
  measures.back().needs_histogram = true;
  measures.back().estimator = [risk = 1 - sla.confidence](const Column& column) {
    if (column.moments.count() == 0) return Estimate{};
    return OrderStatistics(column.histogram.value()).quantile(risk);
  };
  const auto look = std::make_shared<const SecondPassFactory>(contract_pass);
  for (Measure& measure : measures) {
    measure.look = look;
    list.add(std::move(measure));
  }
}

}  // namespace faultline

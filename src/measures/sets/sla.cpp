#include <algorithm>

#include "faultline/stats/order_statistics.hpp"
#include "measures/measure_list.hpp"

namespace faultline {

void add_sla_measures(MeasureList& list) {
  if (list.scenario == nullptr || !list.scenario->sla) return;
  const SlaSpec& sla = *list.scenario->sla;
  const auto worst = [](const Outcome& o) { return o.contract.worst_window; };
  list.add({{},
            "sla_breach",
            "some billing window fell below the promise",
            Quantity::flag,
            Better::less,
            Report::probability,
            [](const Outcome& o) { return std::min(o.contract.breached_windows, 1.0); },
            Prominence::headline});
  list.add({{},
            "sla_breached_windows",
            sla.is_per_rack() ? "billing windows below the promise, summed over the racks"
                              : "billing windows below the promise",
            Quantity::count,
            Better::less,
            Report::distribution,
            [](const Outcome& o) { return o.contract.breached_windows; }});
  list.add({{},
            "sla_credit",
            "credits as a share of the whole bill",
            Quantity::fraction,
            Better::less,
            Report::distribution,
            [](const Outcome& o) { return o.contract.credit; },
            Prominence::headline});
  list.add({{},
            "sla_worst_window",
            "level of service in the worst billing window",
            Quantity::fraction,
            Better::more,
            Report::distribution,
            worst});
  Measure safe{{},
               "sla_safe_promise",
               "highest promise that every window keeps, with the chance sla.confidence",
               Quantity::fraction,
               Better::more,
               Report::mean,
               worst};
  safe.needs_histogram = true;
  safe.estimator = [risk = 1 - sla.confidence](const Column& column) {
    if (column.moments.count() == 0) return Estimate{};
    return OrderStatistics(column.histogram.value()).quantile(risk);
  };
  list.add(std::move(safe));
  if (!sla.is_per_rack()) return;
  list.add({{},
            "sla_breached_share",
            "share of the racks' billing windows that fell below the promise",
            Quantity::fraction,
            Better::less,
            Report::distribution,
            [](const Outcome& o) { return o.contract.breached_windows / o.contract.windows; },
            Prominence::headline});
}

}  // namespace faultline

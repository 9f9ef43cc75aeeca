#include <algorithm>

#include "faultline/engine/shared_outcome.hpp"
#include "measures/measure_list.hpp"

namespace faultline {

/// On a shared cluster the job pays only for the nodes that it held.
static Measure paid_goodput_when_shared(const Model& model) {
  return {{},
          "paid_goodput",
          "productive GPU-hours over the GPU-hours that the job held",
          Quantity::fraction,
          Better::more,
          Report::distribution,
          [stated_nodes = model.job.nodes, stated_elapsed = model.past.elapsed](const Outcome& o) {
            const double nodes = o.drawn != nullptr ? o.drawn->job.nodes : stated_nodes;
            const double elapsed = o.drawn != nullptr ? o.drawn->past.elapsed : stated_elapsed;
            const double held = elapsed + o.shared->main_job_node_hours / nodes;
            return held > 0 ? std::min(1.0, o.ledger[Account::productive] / held) : undefined;
          }};
}

/// The tallied value is scaled so that it equals the goodput where no node is borrowed. A tally of
/// release 0.1, which lacks this measure, can then be given a copy of the goodput's column.
void add_paid_goodput_measures(MeasureList& list) {
  const Model& model = list.model;
  if (model.shared) return list.add(paid_goodput_when_shared(model));
  const double own_nodes = model.cluster.nodes - model.job.pools.borrowed;
  const double scale = model.job.nodes / own_nodes;
  list.add({{},
            "paid_goodput",
            "productive GPU-hours over all GPU-hours held, spares included",
            Quantity::fraction,
            Better::more,
            Report::distribution,
            [own_nodes, scale](const Outcome& o) {
              const double own = o.drawn != nullptr
                                     ? o.drawn->cluster.nodes - o.drawn->job.pools.borrowed
                                     : own_nodes;
              const double share = o.ledger[Account::productive] /
                                   (o.wall_time + o.totals.borrowed_node_hours / own);
              return o.drawn != nullptr ? share * (o.drawn->job.nodes / own / scale) : share;
            },
            Prominence::normal,
            false,
            scale});
}

}  // namespace faultline

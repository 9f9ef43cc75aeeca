#include "measures/measure_list.hpp"

namespace faultline {

/// Tallied so that it equals the goodput where no node is borrowed. A stored tally that lacks it
/// can then be given it.
void add_paid_goodput_measures(MeasureList& list) {
  const Model& model = list.model;
  const double own_nodes = model.cluster.nodes - model.job.pools.borrowed;
  const double scale = model.job.nodes / own_nodes;
  list.add({"", "paid_goodput", "productive GPU-hours over all GPU-hours held, spares included",
            Quantity::fraction, Report::distribution,
            [own_nodes, scale](const Outcome& o) {
              const double own = o.drawn != nullptr
                                     ? o.drawn->cluster.nodes - o.drawn->job.pools.borrowed
                                     : own_nodes;
              const double share = o.ledger[Account::productive] /
                                   (o.wall_time + o.totals.borrowed_node_hours / own);
              return o.drawn != nullptr ? share * (o.drawn->job.nodes / own / scale) : share;
            },
            false, scale});
}

}  // namespace faultline

#include <algorithm>

#include "faultline/engine/shared_outcome.hpp"
#include "measures/measure_list.hpp"

namespace faultline {

namespace {

/// The nodes of a job with a cluster of its own, without those that it borrows.
struct PaidNodes {
  explicit PaidNodes(const Model& model)
      : of_job(model.job.nodes),
        from_today(model.nodes_paid_for()),
        until_today(from_today),
        elapsed(model.past.elapsed) {
    // The work done counts as that of job.nodes, so fewer nodes would give a share above 1.
    if (const auto paid = model.past.paid_nodes)
      until_today = std::max(*paid, std::min(of_job, from_today));
  }

  double of_job;
  double from_today;
  double until_today;
  double elapsed;
};

/// On a shared cluster the job pays only for the nodes that it held.
Measure paid_goodput_when_shared(const Model& model) {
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

}  // namespace

/// The tallied value is scaled so that it equals the goodput where no node is borrowed. A tally of
/// release 0.1, which lacks this measure, can then be given a copy of the goodput's column.
void add_paid_goodput_measures(MeasureList& list) {
  const Model& model = list.model;
  if (model.shared) return list.add(paid_goodput_when_shared(model));
  const PaidNodes stated(model);
  const double scale = model.job.nodes / std::min(stated.from_today, stated.until_today);
  list.add({{},
            "paid_goodput",
            "productive GPU-hours over all GPU-hours held, spares included",
            Quantity::fraction,
            Better::more,
            Report::distribution,
            [stated, scale](const Outcome& o) {
              const PaidNodes paid = o.drawn != nullptr ? PaidNodes(*o.drawn) : stated;
              const double own = paid.from_today;
              const double other_node_hours =
                  o.totals.borrowed_node_hours + (paid.until_today - own) * paid.elapsed;
              const double share =
                  o.ledger[Account::productive] / (o.wall_time + other_node_hours / own);
              return share * (paid.of_job / own / scale);
            },
            Prominence::normal,
            false,
            scale});
}

}  // namespace faultline

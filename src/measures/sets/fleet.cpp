#include <algorithm>

#include "measures/measure_list.hpp"

namespace faultline {

void add_fleet_measures(MeasureList& list) {
  const Model& model = list.model;
  const bool staged =
      std::ranges::any_of(model.cluster.modes, [](const Mode& mode) { return mode.staged; });
  const auto has_stage = [&](Stage stage) {
    return staged && model.cluster.stages[static_cast<std::size_t>(stage)].chance > 0;
  };
  list.count_if(has_stage(Stage::automatic), "automatic_repairs", "automatic repairs",
                EventKind::automatic_repair);
  list.count_if(has_stage(Stage::manual), "manual_repairs", "manual repairs",
                EventKind::manual_repair);
  list.count_if(has_stage(Stage::burn_in), "burn_ins", "burn-ins", EventKind::burn_in);
  list.count_if(model.cluster.shortages.has_value(), "held_repairs",
                "repairs that waited for parts", EventKind::held);
  list.count_if(staged, "uncured_repairs", "repairs that did not fix the fault",
                EventKind::uncured);
  list.add_if(model.cluster.retirement.has_value(), "retired_nodes", "nodes retired",
              Quantity::count, Better::less,
              [](const Outcome& o) { return static_cast<double>(o.totals.retired); });
  list.add_if(model.cluster.retirement && model.has_job, "depleted",
              "too few nodes were left for the job", Quantity::flag, Better::less,
              [](const Outcome& o) { return o.totals.depleted ? 1 : 0; });
  list.count_if(model.job.pools.cold > 0, "cold_starts", "cold spares that the job waited for",
                EventKind::cold_spare);
  list.count_if(model.job.pools.borrowed > 0, "loans", "nodes borrowed", EventKind::borrowed);
  list.add_if(model.job.pools.borrowed > 0, "loan_time", "time on loan, summed over borrowed nodes",
              Quantity::time, Better::less,
              [](const Outcome& o) { return o.totals.borrowed_node_hours; });
  list.count_if(model.cluster.fabric != nullptr, "cut_off_nodes", "nodes that the network cut off",
                EventKind::cut_off);
  list.count_if(model.job.domains.local, "moves", "moves of the job to another rack or pod",
                EventKind::vacated);
  list.add_if(model.job.domains.local, "stranded_gpus",
              "healthy GPUs that locality leaves unusable", Quantity::number, Better::less,
              [gpus = model.cluster.gpus_per_node](const Outcome& o) {
                return gpus * o.totals.mean_stranded;
              });
}

}  // namespace faultline

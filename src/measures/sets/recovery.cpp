#include <algorithm>

#include "measures/measure_list.hpp"

namespace faultline {

void add_recovery_measures(MeasureList& list) {
  const Model& model = list.model;
  const auto has_rung = [&](Rung rung) {
    return std::ranges::any_of(model.job.ladder,
                               [&](const RungPlan& plan) { return plan.rung == rung; });
  };
  list.count_if(has_rung(Rung::in_process), "in_process_restarts",
                "attempts to restart in the process", EventKind::in_process);
  list.count_if(has_rung(Rung::in_job), "in_job_restarts", "attempts to restart in the job",
                EventKind::in_job);
  list.count_if(has_rung(Rung::requeue), "requeues", "attempts to restart by requeueing",
                EventKind::requeue);
  list.count_if(has_rung(Rung::person), "person_restarts", "attempts to restart by hand",
                EventKind::person);
  const auto has_tier = [&](Tier tier) {
    return model.job.tiers.size() > 1 &&
           std::ranges::any_of(model.job.tiers,
                               [&](const TierPlan& plan) { return plan.tier == tier; });
  };
  list.count_if(has_tier(Tier::memory), "restores_from_memory", "checkpoints restored from memory",
                EventKind::from_memory);
  list.count_if(has_tier(Tier::disk), "restores_from_disk", "checkpoints restored from local disks",
                EventKind::from_disk);
  list.count_if(has_tier(Tier::file_system), "restores_from_file_system",
                "checkpoints restored from the file system", EventKind::from_file_system);
  list.count_if(model.job.elastic.policy != Elasticity::wait, "narrow_restarts",
                "restarts with fewer replicas", EventKind::shrinks);
  list.count_if(model.job.elastic.policy == Elasticity::replica_local, "local_recoveries",
                "recoveries without a full restart", EventKind::stalls);
  list.count_if(std::ranges::any_of(model.cluster.modes, &Mode::drains), "drains",
                "graceful stops, with a checkpoint first", EventKind::drain);
  const bool straggles =
      std::ranges::any_of(model.cluster.modes, &EffectRule::straggles, &Mode::effect);
  const bool taints = std::ranges::any_of(model.cluster.modes, &EffectRule::taints, &Mode::effect);
  list.count_if(straggles, "stragglers_found", "stragglers found", EventKind::straggler_found);
  list.count_if(taints, "corruptions_found", "silent data corruptions found",
                EventKind::corruption_found);
  list.add_if(taints, "undetected_corruption", "the finished model is corrupt", Quantity::flag,
              Better::less, [has_work = model.job.plan.has_work()](const Outcome& o) {
                return has_work && !o.completed ? undefined : o.totals.corrupted ? 1 : 0;
              });
  const auto& c4d = model.job.diagnosis.c4d;
  list.count_if(std::ranges::any_of(c4d, [](const auto& seen) { return seen.has_value(); }),
                "localised", "faults for which C4D named a node", EventKind::localised);
  list.count_if(model.job.diagnosis.can_err(), "misdiagnoses",
                "diagnoses that left the faulty node in the job", EventKind::misdiagnosis);
}

}  // namespace faultline

#include <algorithm>

#include "measures/measure_list.hpp"

namespace faultline {

void add_recovery_measures(MeasureList& list) {
  const Model& model = list.model;
  const auto has_rung = [&](Rung rung) {
    return std::ranges::any_of(model.ladder,
                               [&](const RungPlan& plan) { return plan.rung == rung; });
  };
  list.count_if(has_rung(Rung::in_process), "in_process_restarts", "in-process restarts tried",
                Happening::in_process);
  list.count_if(has_rung(Rung::in_job), "in_job_restarts", "in-job restarts tried",
                Happening::in_job);
  list.count_if(has_rung(Rung::requeue), "requeues", "requeues tried", Happening::requeue);
  list.count_if(has_rung(Rung::person), "person_restarts", "restarts tried by a person",
                Happening::person);
  const auto has_tier = [&](Tier tier) {
    return model.tiers.size() > 1 && std::ranges::any_of(model.tiers, [&](const TierPlan& plan) {
             return plan.tier == tier;
           });
  };
  list.count_if(has_tier(Tier::memory), "restores_from_memory", "restores from memory",
                Happening::from_memory);
  list.count_if(has_tier(Tier::disk), "restores_from_disk", "restores from local disks",
                Happening::from_disk);
  list.count_if(has_tier(Tier::file_system), "restores_from_file_system",
                "restores from the file system", Happening::from_file_system);
  list.count_if(model.elastic.policy != Elasticity::wait, "narrow_restarts",
                "restarts with fewer replicas", Happening::shrinks);
  list.count_if(model.elastic.policy == Elasticity::replica_local, "local_recoveries",
                "stalls in place of restarts", Happening::stalls);
  list.count_if(std::ranges::any_of(model.modes, &Mode::drains), "drains",
                "checkpoints in order to stop", Happening::drain);
  const bool straggles = std::ranges::any_of(model.modes, &EffectRule::straggles, &Mode::effect);
  const bool taints = std::ranges::any_of(model.modes, &EffectRule::taints, &Mode::effect);
  list.count_if(straggles, "stragglers_found", "stragglers found", Happening::straggler_found);
  list.count_if(taints, "corruptions_found", "corruptions found", Happening::corruption_found);
  list.add_if(taints, "undetected_corruption", "a finished job is corrupt", Quantity::flag,
              [has_work = model.plan.has_work()](const Outcome& o) {
                return has_work && !o.completed ? undefined : o.figures.corrupted ? 1 : 0;
              });
  const auto& c4d = model.diagnosis.c4d;
  list.count_if(std::ranges::any_of(c4d, [](const auto& seen) { return seen.has_value(); }),
                "localised", "suspects that C4D named", Happening::localised);
  list.count_if(model.diagnosis.can_err(), "misdiagnoses", "faulty nodes left in the job",
                Happening::misdiagnosis);
}

}  // namespace faultline

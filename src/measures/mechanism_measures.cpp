#include <algorithm>

#include "faultline/measures/measure.hpp"
#include "faultline/stats/estimate.hpp"

namespace faultline {
namespace {

/// Lists the measures of the mechanisms that a model has, or all if there is no model.
class Lister {
 public:
  explicit Lister(const Model* model)
      : model_(model != nullptr ? *model : none_), all_(model == nullptr) {}

  Measures list() {
    add_faults();
    add_fleet();
    add_recovery();
    for (Measure& measure : energy_measures(model_, all_)) measures_.push_back(std::move(measure));
    return std::move(measures_);
  }

 private:
  template <class Holds>
  [[nodiscard]] bool any_mode(Holds holds) const {
    return std::any_of(model_.modes.begin(), model_.modes.end(), holds);
  }

  [[nodiscard]] bool has(Effect effect) const {
    return any_mode([&](const Mode& mode) { return mode.effect.name == rule_of(effect).name; });
  }

  void add(bool wanted, const char* name, const char* long_name, Quantity quantity,
           std::function<double(const Outcome&)> value) {
    if (!wanted && !all_) return;
    const Report report = quantity == Quantity::flag ? Report::probability : Report::distribution;
    measures_.push_back({"", name, long_name, quantity, report, std::move(value)});
  }

  void count(bool wanted, const char* name, const char* long_name, Happening what) {
    add(wanted, name, long_name, Quantity::count,
        [what](const Outcome& o) { return o.figures.count(what); });
  }

  void add_faults() {
    count(model_.lemons.has_value(), "lemon_failures", "failures of lemons",
          Happening::lemon_fails);
    add(model_.weather.has_value(), "bad_week_time", "time in bad spells", Quantity::time,
        [](const Outcome& o) { return o.figures.bad_week_time; });
    count(any_mode([](const Mode& mode) { return mode.burst.has_value(); }), "bursts", "bursts",
          Happening::burst);
    count(any_mode([](const Mode& mode) { return mode.spread > 0; }), "spreads",
          "neighbours that faults spread to", Happening::spreads);
  }

  void add_fleet() {
    const bool staged = any_mode([](const Mode& mode) { return mode.staged; });
    const auto has_stage = [&](Stage stage) {
      return staged && model_.stages[static_cast<std::size_t>(stage)].chance > 0;
    };
    count(has_stage(Stage::automatic), "automatic_repairs", "automatic repairs",
          Happening::automatic_repair);
    count(has_stage(Stage::manual), "manual_repairs", "manual repairs", Happening::manual_repair);
    count(has_stage(Stage::burn_in), "burn_ins", "burn-ins", Happening::burn_in);
    count(model_.shortages.has_value(), "held_repairs", "nodes that a shortage kept away",
          Happening::held);
    count(staged, "uncured_repairs", "units that returned uncured", Happening::uncured);
    add(model_.retirement.has_value(), "retired_nodes", "nodes retired", Quantity::count,
        [](const Outcome& o) { return static_cast<double>(o.figures.retired); });
    add(model_.retirement.has_value(), "depleted", "too few nodes were left for the job",
        Quantity::flag, [](const Outcome& o) { return o.figures.depleted ? 1 : 0; });
    count(model_.pools.cold > 0, "cold_starts", "cold spares waited for", Happening::cold_spare);
    count(model_.pools.borrowed > 0, "loans", "nodes borrowed", Happening::borrowed);
    add(model_.pools.borrowed > 0, "loan_time", "time on loan, over all nodes", Quantity::time,
        [](const Outcome& o) { return o.figures.borrowed_node_hours; });
    count(model_.fabric != nullptr, "cut_off_nodes", "nodes that the network cut off",
          Happening::cut_off);
    count(model_.domains.local, "moves", "racks or pods that the job left", Happening::vacated);
    add(model_.domains.local, "stranded_gpus", "healthy GPUs stranded, on average",
        Quantity::number,
        [gpus = model_.gpus_per_node](const Outcome& o) { return gpus * o.figures.mean_stranded; });
  }

  void add_recovery() {
    const auto has_rung = [&](Rung rung) {
      return std::any_of(model_.ladder.begin(), model_.ladder.end(),
                         [&](const RungPlan& plan) { return plan.rung == rung; });
    };
    count(has_rung(Rung::in_process), "in_process_restarts", "in-process restarts tried",
          Happening::in_process);
    count(has_rung(Rung::in_job), "in_job_restarts", "in-job restarts tried", Happening::in_job);
    count(has_rung(Rung::requeue), "requeues", "requeues tried", Happening::requeue);
    count(has_rung(Rung::person), "person_restarts", "restarts tried by a person",
          Happening::person);
    const auto has_tier = [&](Tier tier) {
      return model_.tiers.size() > 1 &&
             std::any_of(model_.tiers.begin(), model_.tiers.end(),
                         [&](const TierPlan& plan) { return plan.tier == tier; });
    };
    count(has_tier(Tier::memory), "restores_from_memory", "restores from memory",
          Happening::from_memory);
    count(has_tier(Tier::disk), "restores_from_disk", "restores from local disks",
          Happening::from_disk);
    count(has_tier(Tier::file_system), "restores_from_file_system", "restores from the file system",
          Happening::from_file_system);
    count(model_.elastic.policy != Elasticity::wait, "narrow_restarts",
          "restarts with fewer replicas", Happening::shrinks);
    count(model_.elastic.policy == Elasticity::replica_local, "local_recoveries",
          "stalls in place of restarts", Happening::stalls);
    count(any_mode(std::mem_fn(&Mode::drains)), "drains", "checkpoints in order to stop",
          Happening::drain);
    count(has(Effect::slow), "stragglers_found", "stragglers found", Happening::straggler_found);
    count(has(Effect::corrupt), "corruptions_found", "corruptions found",
          Happening::corruption_found);
    add(has(Effect::corrupt), "undetected_corruption", "a finished job is corrupt", Quantity::flag,
        [has_work = model_.plan.has_work()](const Outcome& o) {
          return has_work && !o.completed ? undefined : o.figures.corrupted ? 1 : 0;
        });
    const auto& c4d = model_.diagnosis.c4d;
    count(std::any_of(c4d.begin(), c4d.end(), [](const auto& seen) { return seen.has_value(); }),
          "localised", "suspects that C4D named", Happening::localised);
    count(model_.diagnosis.can_err(), "misdiagnoses", "faulty nodes left in the job",
          Happening::misdiagnosis);
  }

  Model none_;
  const Model& model_;
  bool all_;
  Measures measures_;
};

}  // namespace

Measures mechanism_measures(const Model& model) { return Lister(&model).list(); }

Measures all_mechanism_measures() { return Lister(nullptr).list(); }

}  // namespace faultline

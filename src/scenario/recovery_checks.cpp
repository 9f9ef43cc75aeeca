#include <fmt/format.h>

#include <algorithm>

#include "faultline/core/limits.hpp"
#include "scenario/checker.hpp"

namespace faultline {
namespace {

void check_copy(const ClusterSpec& cluster, Copy copy, const std::string& key, Checker& checker) {
  if (copy == Copy::none || checker.unread("cluster")) return;
  if (copy == Copy::same_pod && !cluster.nodes_per_rack) {
    return checker.report(key, "the copy lies in another rack, but the cluster has no racks",
                          R"(add cluster.nodes_per_rack, or use "same_rack")");
  }
  if (copy == Copy::other_pod && !cluster.racks_per_pod) {
    return checker.report(
        key, "the cluster has no pods",
        cluster.nodes_per_rack
            ? R"(add cluster.racks_per_pod, or use "same_pod")"
            : R"(add cluster.nodes_per_rack and racks_per_pod, or use "same_rack")");
  }
  // With no size given, the whole cluster is one rack or pod.
  const std::int64_t rack = cluster.nodes_per_rack.value_or(cluster.nodes);
  const std::int64_t pod = cluster.racks_per_pod ? rack * *cluster.racks_per_pod : cluster.nodes;
  const std::int64_t apart = copy == Copy::same_rack ? 1 : copy == Copy::same_pod ? rack : pod;
  const std::int64_t within = std::min(cluster.nodes, copy == Copy::same_rack  ? rack
                                                      : copy == Copy::same_pod ? pod
                                                                               : cluster.nodes);
  checker.only_if(
      within > apart, key,
      fmt::format("there is no such place: a copy must lie outside {} nodes and within {}", apart,
                  within),
      "choose another, or check the sizes in [cluster]");
}

void check_tiers(const ClusterSpec& cluster, const CheckpointSpec& checkpoint, Checker& checker) {
  const auto needs_workload = [&](const std::string& key) {
    checker.only_if(checker.given("workload"), key,
                    "only a workload says how large a checkpoint is",
                    "add [workload], or give cost, persist and load as times");
  };
  needs_workload("checkpoint.background");
  const auto* rule = std::get_if<CheckpointRule>(&checkpoint.interval);
  const bool free =
      checkpoint.cost.count() == 0 && checkpoint.persist.value_or(Duration{}).count() == 0;
  const bool continuous = rule != nullptr && (*rule == CheckpointRule::continuous ||
                                              (*rule == CheckpointRule::optimal && free));
  Duration before{};
  const auto check = [&](const std::string& table, Duration interval) {
    checker.only_if(interval >= before, table + ".interval",
                    fmt::format("{} is shorter than the {} of a faster tier", exact_text(interval),
                                exact_text(before)),
                    "lengthen it, or remove the faster tier");
    before = interval;
  };
  for (std::size_t index = 0; index < checkpoint.tiers.size(); ++index) {
    const std::optional<TierSpec>& tier = checkpoint.tiers[index];
    const std::string table = "checkpoint." + name_of(static_cast<Tier>(index));
    needs_workload(table + ".write_gb_s");
    needs_workload(table + ".read_gb_s");
    if (tier) check_copy(cluster, tier->copy, table + ".copy", checker);
    if (const Duration* stated = tier ? std::get_if<Duration>(&tier->interval) : nullptr) {
      check(table, *stated);
    }
    checker.only_if(!continuous, table, "with continuous or free checkpoints nothing is ever lost",
                    "give checkpoint.interval a duration, or remove this tier");
  }
  if (rule == nullptr) check("checkpoint", std::get<Duration>(checkpoint.interval));
}

void check_last_rung(const LadderSpec& ladder, Checker& checker) {
  std::size_t count = rung_count;
  while (count > 0 && !ladder.rungs[count - 1]) --count;
  if (count == 0) {
    checker.report("ladder", "it has no rung", "add one, as in [ladder.in_job]");
  } else if (const double success = ladder.rungs[count - 1]->success;
             success < 1 / limits::attempts) {
    checker.report(fmt::format("ladder.{}.success", name_of(static_cast<Rung>(count - 1))),
                   fmt::format("the last rung is tried until it works, and {} is too small a "
                               "chance for that",
                               success),
                   fmt::format("use at least {:g}", 1 / limits::attempts));
  }
}

void check_first_rung(const Scenario& scenario, const FailureSpec& mode, Checker& checker) {
  if (!mode.rung) return;
  const bool exists =
      scenario.ladder && scenario.ladder->rungs[static_cast<std::size_t>(*mode.rung)];
  checker.only_if(exists, mode.key() + ".rung", "the ladder has no such rung",
                  fmt::format("add a table [ladder.{}]", name_of(*mode.rung)));
}

void check_reserved_name(const Scenario& scenario, const std::string& name, const std::string& use,
                         Checker& checker) {
  for (const FailureSpec& mode : scenario.failures) {
    checker.only_if(mode.name != name, mode.key(), use + " are reported under this name",
                    "rename the mode");
  }
}

void check_elastic(const Scenario& scenario, const ElasticSpec& spec, Checker& checker) {
  const std::int64_t nodes = scenario.job.nodes;
  if (!spec.replica_nodes) {
    checker.report("elastic.replica_nodes", "missing", "add it, as the nodes of one replica");
  } else if (nodes % *spec.replica_nodes != 0) {
    checker.report("elastic.replica_nodes",
                   fmt::format("the job's {} nodes do not divide into replicas of {}", nodes,
                               *spec.replica_nodes),
                   "change it, or job.nodes");
  } else if (spec.min_replicas > nodes / *spec.replica_nodes) {
    checker.report("elastic.min_replicas",
                   fmt::format("the job has {} replicas, not {}", nodes / *spec.replica_nodes,
                               spec.min_replicas),
                   "lower it");
  }
  checker.only_if(spec.policy == Elasticity::shrink || !scenario.locality ||
                      spec.placement == ReplicaPlacement::packed,
                  "elastic.placement", "the job's locality keeps each replica's nodes together",
                  R"(use "packed")");
  if (spec.policy == Elasticity::shrink)
    check_reserved_name(scenario, ElasticSpec::grow_mode, "restarts in order to grow", checker);
}

void check_diagnosis(const Scenario& scenario, const DiagnosisSpec& spec, Checker& checker) {
  if (spec.wrong_node + spec.no_node > 1 + slack) {
    checker.report("diagnosis.no_node",
                   fmt::format("{} and a wrong_node of {} add up to more than 1", spec.no_node,
                               spec.wrong_node),
                   "lower one of them");
  }
  const bool sees_any =
      spec.c4d && std::any_of(spec.c4d->syndromes.begin(), spec.c4d->syndromes.end(),
                              [](const auto& syndrome) { return syndrome.has_value(); });
  checker.only_if(spec.policy == Policy::manual || sees_any, "diagnosis.policy",
                  "nothing says what C4D can find",
                  "include the output of faultline diagnose --calibrate, or add a table such as "
                  "[diagnosis.c4d.communication_hang]");
  if (spec.between_false_alarms())
    check_reserved_name(scenario, DiagnosisSpec::false_alarm_mode, "false alarms", checker);
}

}  // namespace

void check_recovery(const Scenario& scenario, Checker& checker) {
  if (!checker.unread("checkpoint")) check_tiers(scenario.cluster, scenario.checkpoint, checker);
  if (scenario.ladder && !checker.unread("ladder")) check_last_rung(*scenario.ladder, checker);
  for (const FailureSpec& mode : scenario.failures) check_first_rung(scenario, mode, checker);
  if (scenario.elastic && scenario.elastic->policy != Elasticity::wait &&
      !checker.unread("elastic") && scenario.job.nodes > 0) {
    check_elastic(scenario, *scenario.elastic, checker);
  }
  if (scenario.diagnosis) check_diagnosis(scenario, *scenario.diagnosis, checker);
}

}  // namespace faultline

// Elastic jobs: a job that loses nodes goes on with fewer data-parallel replicas.

#include <fmt/format.h>

#include "scenario/job_tables.hpp"

namespace faultline {
namespace {

void declare_elastic(Scenario& scenario, Tables& tables) {
  tables.add_optional({"elastic"}, scenario.elastic, elastic_keys);
}

}  // namespace

Keys elastic_keys(ElasticSpec& spec) {
  return {
      required(key("policy", spec.policy,
                   types::Word<Elasticity>{{"wait", "shrink", "replica_local"}},
                   "What the job does when it loses nodes.")),
      key("replica_nodes", spec.replica_nodes, node_count,
          "Nodes of one data-parallel replica. A workload supplies this."),
      key("min_replicas", spec.min_replicas, node_count,
          "With fewer replicas than this, the job waits."),
      key("grow_after", spec.grow_after, any_time,
          "For shrink: the least time that the job computes before it restarts in order to grow."),
      key("stall", spec.stall, random_time,
          "For replica_local: time after `detect` until the other replicas go on."),
      key("slowdown", spec.slowdown, types::Number{1, 100},
          "For replica_local: the factor by which this fault tolerance slows all work."),
      key("placement", spec.placement, types::Word<ReplicaPlacement>{{"packed", "scattered"}},
          "For replica_local: whether neighbouring nodes are in the same replica or in different "
          "ones."),
  };
}

void check_elastic(const Scenario& scenario, Checker& checker) {
  const std::int64_t nodes = scenario.job.nodes;
  if (!scenario.elastic || checker.invalid("elastic") || nodes == 0) return;
  const ElasticSpec& spec = *scenario.elastic;
  if (spec.policy == Elasticity::wait) return;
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
  checker.refuse_unless(spec.policy == Elasticity::shrink || !scenario.locality ||
                            spec.placement == ReplicaPlacement::packed,
                        "elastic.placement",
                        "the job's locality keeps each replica's nodes together",
                        R"(use "packed")");
  if (spec.policy == Elasticity::shrink)
    checker.reserve_mode_name(ElasticSpec::grow_mode, "restarts in order to grow");
}

Mechanism elastic_mechanism() { return {.tables = declare_elastic, .check = check_elastic}; }

}  // namespace faultline

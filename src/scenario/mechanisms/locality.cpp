// Locality: the job uses a fixed number of nodes in each rack, and spares serve only their own.

#include <fmt/format.h>

#include "faultline/scenario/racks.hpp"
#include "scenario/job_tables.hpp"

namespace faultline {
namespace {

void declare_locality(Scenario& scenario, Tables& tables) {
  tables.add_optional({"locality"}, scenario.locality, locality_keys);
}

}  // namespace

Keys locality_keys(LocalitySpec& locality) {
  return {
      key("unit", locality.unit, units(),
          "Either rack or pod. A spare can replace only a node of its own rack or pod."),
      required(key("nodes", locality.nodes, node_count,
                   "Nodes that the job uses in each of its racks or pods.")),
      key("block", locality.block, node_count,
          "Divides each rack or pod into blocks of this many nodes, to which the rules then "
          "apply."),
  };
}

void check_locality(const Scenario& scenario, Checker& checker) {
  if (!scenario.locality || checker.invalid("locality") || !checker.knows_sizes()) return;
  const LocalitySpec& locality = *scenario.locality;
  if (locality.unit != Unit::rack && locality.unit != Unit::pod) {
    checker.report("locality.unit",
                   fmt::format("spares cannot be tied to a {}", name_of(locality.unit)),
                   R"(use "rack" or "pod", or remove [locality])");
    return;
  }
  const ClusterSpec& cluster = scenario.cluster;
  const bool has_unit = is_divided_into(cluster, locality.unit);
  if (!has_unit && !locality.block) return checker.require_unit(locality.unit, "locality.unit");
  const std::string unit = locality.block ? "block" : name_of(locality.unit);
  const std::int64_t size = domain_nodes(scenario);
  if (has_unit && cluster.nodes_in(locality.unit) % size != 0) {
    return checker.report(
        "locality.block",
        fmt::format("a {} of {} nodes does not divide into blocks of {}", name_of(locality.unit),
                    cluster.nodes_in(locality.unit), size),
        "change it");
  }
  const std::int64_t each = locality.nodes;
  const std::int64_t needed = scenario.job.nodes / each;
  const std::int64_t usable = cluster.nodes / size + (cluster.nodes % size >= each ? 1 : 0);
  if (each > size) {
    checker.report("locality.nodes", fmt::format("a {} has {} nodes, not {}", unit, size, each),
                   "lower it");
  } else if (scenario.job.nodes % each != 0) {
    checker.report("locality.nodes",
                   fmt::format("the job's {} nodes do not divide into {}s of {}",
                               scenario.job.nodes, unit, each),
                   scenario.workload
                       ? "change it, or workload.parallel"
                       : fmt::format("change it, or set job.nodes = {}", (needed + 1) * each));
  } else if (usable < needed) {
    checker.report("locality.nodes",
                   fmt::format("the job needs {} {}s with {} nodes each, but the cluster has {}",
                               needed, unit, each, usable),
                   fmt::format("set cluster.nodes to {} or more", needed * size));
  }
}

Mechanism locality_mechanism() { return {.tables = declare_locality, .check = check_locality}; }

}  // namespace faultline

#include "faultline/scenario/racks.hpp"

#include <fmt/format.h>

#include "faultline/core/arithmetic.hpp"
#include "faultline/core/text.hpp"

namespace faultline {
namespace {

std::int64_t racks_of_job(const Scenario& scenario) {
  std::int64_t span = scenario.job.nodes;
  if (const std::optional<LocalitySpec>& locality = scenario.locality) {
    span = (span / locality->nodes - 1) * domain_nodes(scenario) + locality->nodes;
  }
  return divide_up(span, scenario.cluster.nodes_in(Unit::rack));
}

std::string so_many(std::int64_t count, const std::string& noun) {
  return counted(static_cast<std::uint64_t>(count), noun, noun + "s");
}

}  // namespace

bool is_divided_into(const ClusterSpec& cluster, Unit unit) {
  return cluster.nodes_per_rack &&
         (unit == Unit::rack || (unit == Unit::pod && cluster.racks_per_pod));
}

std::int64_t domain_nodes(const Scenario& scenario) {
  const LocalitySpec& locality = scenario.locality.value();
  return locality.block ? *locality.block : scenario.cluster.nodes_in(locality.unit);
}

std::optional<std::int64_t> spare_racks(const Scenario& scenario) {
  const ClusterSpec& cluster = scenario.cluster;
  if (!cluster.nodes_per_rack) return std::nullopt;
  return std::max<std::int64_t>(0,
                                cluster.nodes / *cluster.nodes_per_rack - racks_of_job(scenario));
}

std::string spares_text(const Scenario& scenario) {
  const std::int64_t spares = scenario.cluster.nodes - scenario.job.nodes;
  const std::optional<std::int64_t> racks = spare_racks(scenario);
  if (!racks || spares == 0) return so_many(spares, "spare");
  const std::int64_t rest = spares - *racks * *scenario.cluster.nodes_per_rack;
  return fmt::format("{} ({}{})", so_many(spares, "spare"), so_many(*racks, "whole rack"),
                     rest > 0 ? " and " + so_many(rest, "node") : "");
}

std::string locality_text(const Scenario& scenario) {
  const LocalitySpec& locality = scenario.locality.value();
  return fmt::format("{} in each of {} of {}", so_many(locality.nodes, "node"),
                     so_many(scenario.job.nodes / locality.nodes,
                             locality.block ? "block" : name_of(locality.unit)),
                     domain_nodes(scenario));
}

WorkloadSite site_of(const Scenario& scenario) {
  const ClusterSpec& cluster = scenario.cluster;
  // A cluster.nodes that could not be read is 0.
  return {.gpus_per_node = cluster.gpus_per_node,
          .nodes = cluster.nodes > 0 ? cluster.nodes : limits::nodes,
          .nvlink_gpus = scenario.nvlink_gpus};
}

}  // namespace faultline

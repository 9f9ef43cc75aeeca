#pragma once

#include <optional>
#include <string>

#include "faultline/scenario/scenario.hpp"
#include "faultline/workload/estimate.hpp"

// Where a valid scenario's job and its spares stand.
namespace faultline {

/// The unit is a rack or a pod, and the cluster has those. It need not be valid yet.
bool is_divided_into(const ClusterSpec& cluster, Unit unit);

/// Of the rack, pod or block within which a spare can step in. The scenario has a locality.
std::int64_t domain_nodes(const Scenario& scenario);

/// Whole racks that the job is not in at first. None if the cluster has no racks.
std::optional<std::int64_t> spare_racks(const Scenario& scenario);

/// "858 spares (5 whole racks and 768 nodes)"
std::string spares_text(const Scenario& scenario);

/// "16 nodes in each of 384 racks of 18". The scenario has a locality.
std::string locality_text(const Scenario& scenario);

/// What the step model is told of the cluster and of the job's placement.
WorkloadSite site_of(const Scenario& scenario);

}  // namespace faultline

#pragma once

#include <optional>
#include <string>

#include "faultline/scenario/scenario.hpp"
#include "faultline/workload/estimate.hpp"

// How the job and the spares of a valid scenario are laid out in racks.
namespace faultline {

/// Whether `unit` is a rack or a pod, and the cluster has those. The cluster need not be valid yet.
bool is_divided_into(const ClusterSpec& cluster, Unit unit);

/// Returns the nodes in the rack, pod or block that a spare can serve. Needs a locality.
std::int64_t domain_nodes(const Scenario& scenario);

/// Returns the number of whole racks that the job does not start in, or nothing without racks.
std::optional<std::int64_t> spare_racks(const Scenario& scenario);

/// Returns text such as "858 spares (5 whole racks and 768 nodes)".
std::string spares_text(const Scenario& scenario);

/// Returns text such as "16 nodes in each of 384 racks of 18". Needs a locality.
std::string locality_text(const Scenario& scenario);

/// Returns what the step model needs to know of the cluster and of the job's placement.
WorkloadSite site_of(const Scenario& scenario);

}  // namespace faultline

#pragma once

#include <algorithm>
#include <memory>
#include <string>

#include "fabric/traffic.hpp"

namespace faultline::fabric {

/// The traffic on one resource, in slices of a flow. Integer sums do not depend on their order.
struct Load {
  std::int32_t all = 0;
  std::int32_t job = 0;

  void add(std::int32_t slices, bool of_job) {
    all += slices;
    job += of_job ? slices : 0;
  }

  /// Returns load over capacity, or 0 if the job does not use this resource. With fair sharing, the
  /// time that the job's flows need here is proportional to that.
  [[nodiscard]] double congestion(double capacity) const { return job > 0 ? all / capacity : 0; }
};

/// The flows of one phase on the healthy fabric. A resource is an arc, or for spraying a
/// direction of a cut. Queue pair q of connection c is flow c * queue_pairs + q.
struct Routes {
  struct Hot {
    Id resource;
    double congestion;
  };

  std::vector<Id> numbers;  // the number of each flow's path
  Lists flows_on;           // the flows on each link
  std::vector<Load> loads;  // the load of each resource
  std::vector<Hot> hottest;
};

/// One routing of all phases on the healthy fabric. Only ECMP has several, one for each hashing.
struct RouteSet {
  std::uint64_t salt = 0;
  double chance = 1;
  double pace = 1;
  std::vector<Routes> routes{};
};

/// The units of a failure mode, and what a fault does to one.
struct UnitRange {
  Unit unit = Unit::node;
  Id first = 0;
  Id count = 0;
  double bandwidth = 0;
  bool flaps = false;
};

/// A spanning tree of the vertices that forward. A vertex whose path up the tree is intact is
/// connected to the root, which saves most searches.
struct Backbone {
  Id root = 0;
  std::vector<Id> arc_to_root;
};

/// The immutable data behind a FabricPlan: the topology, the traffic and its healthy routes.
struct Blueprint {
  Blueprint(const Scenario& scenario, const TrafficLayout& layout);

  [[nodiscard]] const Graph& graph() const { return topology->graph; }
  [[nodiscard]] UnitRange units_of(Unit unit, const NetworkFaultSpec& fault) const;
  [[nodiscard]] Element element(const UnitRange& range, Id unit) const;
  [[nodiscard]] std::string vertex_name(Id vertex) const;
  [[nodiscard]] std::string unit_name(const UnitRange& range, Id unit) const;

  [[nodiscard]] Id resources() const {
    return routing == Routing::spray ? 2 * topology->cuts : graph().arcs();
  }
  /// Returns a resource's capacity without faults, as a number of links.
  [[nodiscard]] double healthy_capacity(Id resource) const {
    return routing == Routing::spray ? cut_links[link_of(resource)] : 1;
  }
  [[nodiscard]] bool of_job(const Phase& phase, Id flow) const {
    return flow < phase.job_connections * queue_pairs;
  }
  /// Returns the congestion on a non-blocking fabric, where only the NICs limit the flows.
  [[nodiscard]] double ideal_congestion(const Phase& phase) const {
    return static_cast<double>(phase.fan * queue_pairs) * slices / graph().nic_ports;
  }
  /// Returns the time that a congested phase adds to a step, as a share of the ideal step.
  [[nodiscard]] double delay(const Phase& phase, double congestion) const {
    return phase.share * std::max(0.0, congestion / ideal_congestion(phase) - 1);
  }

  Routing routing;
  Id queue_pairs;
  Id cluster_nodes;
  std::unique_ptr<const Topology> topology;
  std::int32_t slices = 1;  // the parts into which a queue pair's load can be split
  std::vector<Id> place_of;
  std::vector<Id> node_at;
  std::vector<Id> cut_links;  // the number of links in each cut
  Backbone backbone;
  std::vector<UnitRange> modes;
  std::vector<Phase> phases;
  std::vector<RouteSet> route_sets;
  std::vector<std::vector<double>> sampled_congestions;  // ECMP's, by phase and hashing
};

}  // namespace faultline::fabric

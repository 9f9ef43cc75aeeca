#pragma once

#include <algorithm>
#include <memory>
#include <string>

#include "fabric/traffic.hpp"

namespace faultline::fabric {

/// In slices of a connection. Whole numbers, so that sums do not depend on their order.
struct Load {
  std::int32_t all = 0;
  std::int32_t job = 0;

  void add(std::int32_t slices, bool of_job) {
    all += slices;
    job += of_job ? slices : 0;
  }

  /// The time that the job's flows need here, if each flow gets a fair share.
  [[nodiscard]] double strain(double capacity) const { return job > 0 ? all / capacity : 0; }
};

/// The flows of one phase on the healthy fabric. A resource is an arc, or for spraying a
/// direction of a cut. Queue pair q of connection c is flow c * queue_pairs + q.
struct Routes {
  struct Hot {
    Id resource;
    double strain;
  };

  std::vector<Id> numbers;  // of each flow's path
  Lists flows_on;           // each link
  std::vector<Load> loads;  // of each resource
  std::vector<Hot> hottest;
};

/// One way in which all phases may be routed. Only ECMP has several.
struct Draw {
  std::uint64_t salt = 0;
  double chance = 1;
  double pace = 1;
  std::vector<Routes> routes;
};

/// The units of a failure mode, and what a fault does to one.
struct UnitRange {
  Unit unit = Unit::node;
  Id first = 0;
  Id count = 0;
  double bandwidth = 0;
  bool flaps = false;
};

/// A tree of the vertices that forward. Whoever has an intact way up it is connected to its root.
struct Backbone {
  Id root = 0;
  std::vector<Id> arc_to_root;
};

/// All that a FabricPlan holds.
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
  /// In links.
  [[nodiscard]] double healthy_capacity(Id resource) const {
    return routing == Routing::spray ? cut_links[link_of(resource)] : 1;
  }
  [[nodiscard]] bool of_job(const Phase& phase, Id flow) const {
    return flow < phase.job_connections * queue_pairs;
  }
  /// The strain on a non-blocking fabric, where the NICs are the limit.
  [[nodiscard]] double ideal_strain(const Phase& phase) const {
    return static_cast<double>(phase.fan * queue_pairs) * slices / graph().nic_ports;
  }
  /// What a phase adds to the pace.
  [[nodiscard]] double delay(const Phase& phase, double strain) const {
    return phase.share * std::max(0.0, strain / ideal_strain(phase) - 1);
  }

  Routing routing;
  Id queue_pairs;
  Id cluster_nodes;
  std::unique_ptr<const Topology> topology;
  std::int32_t slices = 1;  // of a queue pair
  std::vector<Id> place_of;
  std::vector<Id> node_at;
  std::vector<Id> cut_links;  // how many each cut has
  Backbone backbone;
  std::vector<UnitRange> modes;
  std::vector<Phase> phases;
  std::vector<Draw> draws;
  std::vector<std::vector<double>> sampled_strains;  // of ECMP: by phase, then by hashing
};

}  // namespace faultline::fabric

#pragma once

#include "fabric/lone_faults.hpp"
#include "fabric/routing/routing.hpp"

namespace faultline::fabric {

/// Finds one phase's highest congestion, without rerouting all open faults at each change.
///
/// Faults whose flows share a zone form a group. Groups cannot affect one another, so each is
/// rerouted alone, and only when it has gained or lost a fault. The result is exactly that of
/// rerouting all faults, the oldest first.
class FaultGroups {
 public:
  explicit FaultGroups(const RoutingContext& fabric);

  /// Forgets what it knows of the open faults, and takes these healthy routes.
  void reset(const Routes& routes, std::uint64_t salt);

  /// These two follow the list of faults in Health.
  void add() { members_.emplace_back(); }
  void remove(std::size_t index) {
    members_.erase(members_.begin() + static_cast<std::ptrdiff_t>(index));
  }

  [[nodiscard]] double congestion();

  /// Returns the flows, rerouted from scratch around all faults.
  const Flows& route_all();

 private:
  struct Member {
    std::vector<Id> zones;    // empty until they are needed
    std::uint64_t group = 0;  // a number for the group that it was last rerouted with
    Id group_size = 0;
    Rerouting rerouting;  // of that group
    Id parent = 0;        // an older member of its group, or itself if it is the oldest
    Id next = none;       // the next younger member
  };

  void list_zones(const Element& element, std::vector<Id>& zones);
  void find_groups();
  Id oldest_of_group(Id member);
  const Rerouting& rerouting_of_group(Id oldest);
  Rerouting reroute(Id oldest);
  Rerouting reroute_alone(Id member);

  RoutingContext context_;
  std::unique_ptr<Flows> flows_;
  const Routes* routes_ = nullptr;
  std::uint64_t salt_ = 0;
  std::vector<Member> members_;  // one for each open fault
  std::uint64_t groups_ = 0;
  LoneFaults lone_faults_;
  std::map<Id, std::vector<Id>> zones_of_vertex_;

  // Scratch space.
  IdSet zones_;
  std::vector<Id> member_in_;  // some member of each of `zones_`
};

}  // namespace faultline::fabric

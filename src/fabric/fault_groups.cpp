#include "fabric/fault_groups.hpp"

#include <utility>

namespace faultline::fabric {

FaultGroups::FaultGroups(const RoutingContext& fabric)
    : context_(fabric),
      flows_(method_of(fabric.blueprint.routing).flows(fabric)),
      lone_faults_(fabric.blueprint.graph()),
      zones_(fabric.blueprint.topology->zones),
      member_in_(fabric.blueprint.topology->zones) {}

void FaultGroups::reset(const Routes& routes, std::uint64_t salt) {
  routes_ = &routes;
  salt_ = salt;
  flows_->reset(routes, salt);
  members_.resize(context_.health.faults().size());
  for (Member& member : members_) {
    member.zones.clear();
    member.group_size = 0;
  }
}

const Flows& FaultGroups::route_all() {
  flows_->reset(*routes_, salt_);
  for (const OpenFault& fault : context_.health.faults()) flows_->avoid(fault.element);
  return *flows_;
}

Id FaultGroups::oldest_of_group(Id member) {
  while (members_[member].parent != member) {
    member = members_[member].parent = members_[members_[member].parent].parent;
  }
  return member;
}

/// Those of a switch take as long to find as it has flows, and so are remembered.
void FaultGroups::list_zones(const Element& element, std::vector<Id>& zones) {
  const bool may_recur = element.links == 0 && context_.blueprint.route_sets.size() == 1;
  if (may_recur && !(zones = zones_of_vertex_[element.vertex]).empty()) return;
  zones_.clear();
  flows_->add_zones(element, zones_);
  zones = zones_.all();
  if (may_recur) zones_of_vertex_[element.vertex] = zones;
}

void FaultGroups::find_groups() {
  const auto count = static_cast<Id>(members_.size());
  for (Id index = 0; index < count; ++index) {
    Member& member = members_[index];
    member.parent = index;
    member.next = none;
    if (count == 1 || !member.zones.empty()) continue;
    list_zones(context_.health.faults()[index].element, member.zones);
  }
  zones_.clear();
  for (Id index = 0; index < count; ++index) {
    for (const Id zone : members_[index].zones) {
      if (zones_.add(zone)) {
        member_in_[zone] = index;
        continue;
      }
      const Id own = oldest_of_group(index);
      const Id other = oldest_of_group(member_in_[zone]);
      members_[std::max(own, other)].parent = std::min(own, other);
    }
  }
  for (Id index = count; index-- > 0;) {
    const Id oldest = oldest_of_group(index);
    if (oldest != index) members_[index].next = std::exchange(members_[oldest].next, index);
  }
}

Rerouting FaultGroups::reroute(Id oldest) {
  flows_->reset(*routes_, salt_);
  for (Id index = oldest; index != none; index = members_[index].next) {
    flows_->avoid(context_.health.faults()[index].element);
  }
  return {.congestion = flows_->congestion(),
          .relieves_hottest = flows_->relieves_hottest(),
          .left_its_zones = flows_->left_its_zones()};
}

Rerouting FaultGroups::reroute_alone(Id member) {
  const OpenFault& fault = context_.health.faults()[member];
  // There are so many links that one seldom fails twice under the same ECMP hashing.
  const bool may_recur = fault.element.links == 0 || context_.blueprint.route_sets.size() == 1;
  if (!may_recur || !context_.connectivity.is_whole()) return reroute(member);
  return lone_faults_.find(fault, salt_, [&] { return reroute(member); });
}

const Rerouting& FaultGroups::rerouting_of_group(Id oldest) {
  const Member& first = members_[oldest];
  Id size = 0;
  bool has_newcomer = false;
  for (Id index = oldest; index != none; index = members_[index].next) {
    ++size;
    has_newcomer = has_newcomer || members_[index].group != first.group;
  }
  if (!has_newcomer && size == first.group_size) return first.rerouting;

  const Rerouting found = size == 1 ? reroute_alone(oldest) : reroute(oldest);
  ++groups_;
  for (Id index = oldest; index != none; index = members_[index].next) {
    Member& member = members_[index];
    member.group = groups_;
    member.group_size = size;
    member.rerouting = found;
  }
  return first.rerouting;
}

double FaultGroups::congestion() {
  const double healthy = routes_->hottest.front().congestion;
  if (members_.empty()) return healthy;
  find_groups();
  double most = 0;
  Id groups = 0;
  bool relieves_hottest = false;
  for (Id index = 0; index < members_.size(); ++index) {
    if (members_[index].parent != index) continue;
    const Rerouting& rerouting = rerouting_of_group(index);
    if (rerouting.left_its_zones) return route_all().congestion();
    most = std::max(most, rerouting.congestion);
    relieves_hottest = relieves_hottest || rerouting.relieves_hottest;
    ++groups;
  }
  // One group may have relieved the very resource that another still takes for the hottest.
  const bool is_certain = groups == 1 || most > healthy || !relieves_hottest;
  return is_certain ? most : route_all().congestion();
}

}  // namespace faultline::fabric

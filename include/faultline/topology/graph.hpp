#pragma once

#include <array>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

namespace faultline::fabric {

using Id = std::uint32_t;
inline constexpr Id none = UINT32_MAX;

/// An arc is one direction of a link.
constexpr Id upward(Id link) { return 2 * link; }
constexpr Id downward(Id link) { return 2 * link + 1; }
constexpr Id link_of(Id arc) { return arc / 2; }

/// A list for each of many keys, in one block of memory.
class Lists {
 public:
  Lists() = default;

  /// `each(add)` calls `add(key, value)` for all entries. It is run twice.
  template <class Each>
  Lists(std::size_t keys, Each each) : starts_(keys + 2) {
    each([&](Id key, Id /*value*/) { ++starts_[key + 2]; });
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    values_.resize(starts_.back());
    each([&](Id key, Id value) { values_[starts_[key + 1]++] = value; });
  }

  std::span<const Id> operator[](Id key) const {
    return {values_.data() + starts_[key], values_.data() + starts_[key + 1]};
  }

  [[nodiscard]] std::size_t bytes() const { return sizeof(Id) * (starts_.size() + values_.size()); }

 private:
  std::vector<Id> starts_;
  std::vector<Id> values_;
};

struct Link {
  Id lower;
  Id upper;
};

/// Vertices are the terminals, where flows begin and end, and then the switches by tier. Links
/// are in order of tier too, and begin with the ports of each NIC of each place.
struct Graph {
  Id places = 0;  // positions at which a node can be cabled
  Id nics = 0;    // NICs at each place
  Id nic_ports = 1;
  bool servers_forward = false;  // if so, a terminal is a server, and otherwise a NIC

  std::array<Id, 4> tier_switches{};  // the first vertex of each tier, and the end
  std::array<Id, 4> tier_links{};
  std::vector<Link> links;
  Lists leaving;  // the arcs that leave each vertex

  [[nodiscard]] Id vertices() const { return tier_switches.back(); }
  [[nodiscard]] Id arcs() const { return 2 * tier_links.back(); }
  [[nodiscard]] Id terminals() const { return tier_switches.front(); }
  [[nodiscard]] Id terminals_per_place() const { return servers_forward ? 1 : nics; }
  [[nodiscard]] Id terminal(Id place, Id nic) const {
    return servers_forward ? place : place * nics + nic;
  }
  [[nodiscard]] bool forwards(Id vertex) const { return servers_forward || vertex >= terminals(); }
  [[nodiscard]] Id head(Id arc) const {
    return arc % 2 == 0 ? links[link_of(arc)].upper : links[link_of(arc)].lower;
  }
  [[nodiscard]] Id tail(Id arc) const { return head(arc ^ 1); }

  /// Ends a tier, whose links have been added.
  void close_tier(std::size_t tier, Id switches) {
    for (std::size_t later = tier + 1; later < tier_links.size(); ++later) {
      tier_switches[later] = tier_switches[tier] + switches;
      tier_links[later] = static_cast<Id>(links.size());
    }
  }

  void index_arcs() {
    leaving = Lists(vertices(), [&](auto add) {
      for (Id arc = 0; arc < arcs(); ++arc) add(tail(arc), arc);
    });
  }
};

/// A part that can fail: a vertex with all its links, or a range of links.
struct Element {
  Id vertex = none;
  Id first_link = 0;
  Id links = 0;

  template <class Visit>
  void each_link(const Graph& graph, Visit visit) const {
    for (Id link = first_link; link < first_link + links; ++link) visit(link);
    if (vertex == none) return;
    for (const Id arc : graph.leaving[vertex]) visit(link_of(arc));
  }

  [[nodiscard]] bool covers(const Graph& graph, Id link) const {
    return link - first_link < links || graph.links[link].lower == vertex ||
           graph.links[link].upper == vertex;
  }
};

}  // namespace faultline::fabric

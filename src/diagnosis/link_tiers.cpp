#include "diagnosis/link_tiers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <map>
#include <set>

#include "faultline/core/text.hpp"
#include "faultline/diagnosis/diagnosis.hpp"

namespace faultline::diagnosis {
namespace {

/// Fewer equally slow links or nodes than this are taken to be faults, and not a tier.
constexpr std::size_t fewest_in_tier = 4;

/// Links that the design treats alike: those between the same nodes, or between the same places
/// within a node.
struct Route {
  std::vector<std::uint32_t> nodes;  // none within a node
  std::vector<const TimedLink*> links;
  float level = 0;
};

/// The level that a link has by design: that of its beginning, if it has slowed since.
float lasting_level(const Series& series, double least) {
  const float whole = series.level();
  const float first = series.first_level();
  return whole - first < least ? whole : first;
}

/// Groups the links into routes, sorted by level.
std::vector<Route> routes_of(const Telemetry& telemetry, const std::vector<TimedLink>& links,
                             double least) {
  std::vector<std::uint32_t> sizes(telemetry.nodes.size());
  std::vector<std::uint32_t> places(telemetry.ranks.size());
  for (RankId rank = 0; rank < places.size(); ++rank) {
    places[rank] = sizes[telemetry.ranks[rank].node]++;
  }
  std::map<std::pair<bool, std::vector<std::uint32_t>>, Route> by_ends;
  for (const TimedLink& link : links) {
    if (link.series->size < Series::fewest) continue;
    std::vector<std::uint32_t> ends = nodes_of(telemetry, link.ranks);
    const bool local = ends.size() == 1;
    if (local) {
      ends = link.ranks;
      for (std::uint32_t& end : ends) end = places[end];
    }
    by_ends[{local, std::move(ends)}].links.push_back(&link);
  }
  std::vector<Route> routes;
  for (auto& [ends, route] : by_ends) {
    std::vector<float> levels;
    levels.reserve(route.links.size());
    for (const TimedLink* link : route.links) levels.push_back(lasting_level(*link->series, least));
    route.level = median_of(levels);
    if (!ends.first) route.nodes = ends.second;
    routes.push_back(std::move(route));
  }
  std::stable_sort(routes.begin(), routes.end(),
                   [](auto& a, auto& b) { return a.level < b.level; });
  return routes;
}

class TierSearch {
 public:
  TierSearch(std::span<const Route> routes, std::size_t nodes, double least)
      : routes_(routes), least_(least), quickest_(nodes), degrees_(nodes) {
    for (const Route& route : routes) {
      for (const std::uint32_t node : route.nodes) {
        if (degrees_[node]++ == 0) quickest_[node] = route.level;
      }
    }
  }

  /// The levels of the tiers, from the quickest. The usual level, 0, is always among them.
  [[nodiscard]] std::set<float> tiers() const {
    std::set<float> found{0};
    for (std::size_t first = 0, end = 1; first < routes_.size(); first = end++) {
      while (end < routes_.size() && routes_[end].level - routes_[end - 1].level < least_ / 2)
        ++end;
      const std::span<const Route> alike = routes_.subspan(first, end - first);
      const float level = alike[alike.size() / 2].level;
      if (std::abs(level) > least_ / 2 && is_widespread(alike)) found.insert(level);
    }
    return found;
  }

 private:
  /// The nodes that could be at fault for these routes: all their others are slow too.
  [[nodiscard]] std::set<std::uint32_t> slow_nodes(std::span<const Route> alike) const {
    std::set<std::uint32_t> slow;
    for (const Route& route : alike) {
      std::optional<std::uint32_t> best;
      for (const std::uint32_t node : route.nodes) {
        if (route.level < 0 || quickest_[node] < least_ / 2) continue;
        if (!best || degrees_[node] > degrees_[*best]) best = node;
      }
      if (best && !touches(route, slow)) slow.insert(*best);
    }
    return slow;
  }

  static bool touches(const Route& route, const std::set<std::uint32_t>& nodes) {
    return std::any_of(route.nodes.begin(), route.nodes.end(),
                       [&](std::uint32_t node) { return nodes.contains(node); });
  }

  [[nodiscard]] bool is_widespread(std::span<const Route> alike) const {
    const std::set<std::uint32_t> slow = slow_nodes(alike);
    if (slow.size() >= fewest_in_tier) return true;
    std::set<RankId> used;
    std::size_t apart = 0;  // links that share no rank
    for (const Route& route : alike) {
      if (touches(route, slow)) continue;
      for (const TimedLink* link : route.links) {
        const auto is_used = [&](RankId rank) { return used.contains(rank); };
        if (std::any_of(link->ranks.begin(), link->ranks.end(), is_used)) continue;
        used.insert(link->ranks.begin(), link->ranks.end());
        if (++apart == fewest_in_tier) return true;
      }
    }
    return false;
  }

  std::span<const Route> routes_;
  double least_;
  std::vector<float> quickest_;  // by node, the level of its quickest route
  std::vector<std::size_t> degrees_;
};

}  // namespace

void allow_for_tiers(const Telemetry& telemetry, const std::vector<TimedLink>& links,
                     double threshold, const char* things, std::vector<std::string>& notes) {
  const double least = std::log1p(threshold);
  const std::vector<Route> routes = routes_of(telemetry, links, least);
  const std::set<float> tiers = TierSearch(routes, telemetry.nodes.size(), least).tiers();
  std::size_t slower = 0;
  for (const Route& route : routes) {
    auto tier = tiers.upper_bound(route.level + static_cast<float>(least / 2));
    if (tier != tiers.begin()) --tier;
    for (const TimedLink* link : route.links) link->series->lower(*tier);
    if (*tier - *tiers.begin() > least) slower += route.links.size();
  }
  if (slower == 0) return;
  notes.push_back(fmt::format(
      "{} {} take up to {:.0f}% longer than others from the start, and no few nodes explain it, so "
      "they are taken to be slower by design",
      with_commas(slower), things, 100 * std::expm1(*tiers.rbegin() - *tiers.begin())));
}

}  // namespace faultline::diagnosis

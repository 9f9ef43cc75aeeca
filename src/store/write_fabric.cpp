#include "store/write_fabric.hpp"

#include <set>

#include "faultline/fabric/survey.hpp"

namespace faultline {

void write_fabric(hdf5::Group group, const FabricPlan& plan) {
  const FabricSurvey seen = survey(plan);
  group.set("routing", name_of(seen.routing));
  std::vector<std::string> collectives;
  std::vector<double> bandwidths;
  std::set<double> loads;
  std::size_t tiers = 0;
  for (const CollectiveSurvey& each : seen.collectives) {
    collectives.push_back(name_of(each.collective));
    bandwidths.push_back(each.bus_bandwidth.mean);
    tiers = std::max(tiers, each.loads_by_tier.size());
    for (const LoadCounts& counts : each.loads_by_tier) {
      for (const auto& [load, links] : counts) loads.insert(load);
    }
  }
  if (loads.empty()) return;

  std::vector<std::string> tier_names;
  tier_names.reserve(tiers);
  for (std::size_t tier = 0; tier < tiers; ++tier) {
    tier_names.push_back(name_of(static_cast<NetworkTier>(tier)));
  }
  std::vector<double> links;
  for (CollectiveSurvey each : seen.collectives) {
    each.loads_by_tier.resize(tiers);
    for (LoadCounts& counts : each.loads_by_tier) {
      for (const double load : loads) links.push_back(static_cast<double>(counts[load]));
    }
  }
  const hdf5::Dataset collective = group.add_axis({"collective", "collective"}, collectives);
  const hdf5::Dataset tier = group.add_axis({"tier", "tier of a link's upper switch"}, tier_names);
  const hdf5::Dataset load =
      group.add_axis({"load", "what is asked of a link, over what it carries"},
                     std::vector<double>(loads.begin(), loads.end()));
  group.add({"bus_bandwidth", "mean share of that on a non-blocking fabric"}, hdf5::Type::real,
            {&collective}, bandwidths);
  group.add({"links", "directions of links with about this load"}, hdf5::Type::integer,
            {&collective, &tier, &load}, links);
}

}  // namespace faultline

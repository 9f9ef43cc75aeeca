// A new topology is one file in topologies/, and one line at the end of the list here.

#include "faultline/topology/topologies.hpp"

#include "faultline/core/extern.hpp"
#include "faultline/core/text.hpp"

namespace faultline::fabric {

const std::vector<TopologyRules>& topologies() {
  using Maker = TopologyRules();
  static const std::vector<TopologyRules> all{
      FAULTLINE_EXTERN(Maker, fat_tree_topology)(),
      FAULTLINE_EXTERN(Maker, rail_topology)(),
      FAULTLINE_EXTERN(Maker, bcube_topology)(),
  };
  return all;
}

std::string size_text(std::int64_t size) { return with_commas(static_cast<std::uint64_t>(size)); }

}  // namespace faultline::fabric

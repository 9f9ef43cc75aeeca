#include "store/stored_scenario.hpp"

#include <boost/algorithm/string/replace.hpp>

namespace faultline {

/// Release 0.3 accepted a copy in another pod or rack where the cluster had none. No such unit
/// could fail then, so the nearest copy that exists gives the same trajectories.
std::string migrated_scenario(std::string toml) {
  if (toml.find("\nracks_per_pod = ") == std::string::npos) {
    boost::replace_all(toml, "\ncopy = \"other_pod\"", "\ncopy = \"same_pod\"");
  }
  if (toml.find("\nnodes_per_rack = ") == std::string::npos) {
    boost::replace_all(toml, "\ncopy = \"same_pod\"", "\ncopy = \"same_rack\"");
  }
  return toml;
}

}  // namespace faultline

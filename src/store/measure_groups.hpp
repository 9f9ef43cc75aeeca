#pragma once

#include <map>
#include <string>
#include <vector>

#include "store/hdf5.hpp"

namespace faultline {

/// The HDF5 groups that mirror the paths of measures. Each is made when it is first asked for, and
/// has its real name in the attribute `name`.
class MeasureGroups {
 public:
  struct Node {
    hdf5::Group group;
    bool holds_modes = false;
    std::size_t members = 0;

    /// The name in the file of the next member. A user's name may be anything, and one in HDF5 or
    /// netCDF may not, so a name that is not plain gives way to the member's index.
    std::string link_for(const std::string& name);
  };

  explicit MeasureGroups(hdf5::Group root);

  Node& at(const std::vector<std::string>& path);

 private:
  std::map<std::vector<std::string>, Node> nodes_;
};

}  // namespace faultline

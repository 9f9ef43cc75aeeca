#include "store/measure_groups.hpp"

#include <fmt/format.h>

#include "faultline/core/text.hpp"

namespace faultline {

std::string MeasureGroups::Node::link_for(const std::string& name) {
  constexpr std::string_view plain = "abcdefghijklmnopqrstuvwxyz0123456789_-";
  const std::size_t index = members++;
  const bool usable = !name.empty() && name.front() != '-' &&
                      lowercase(name).find_first_not_of(plain) == std::string::npos;
  if (holds_modes) return usable ? name : fmt::format("mode.{}", index);
  // A group of /summary has an axis of this name.
  return usable && name != "statistic" ? name : fmt::format("member.{}", index);
}

MeasureGroups::MeasureGroups(hdf5::Group root) {
  nodes_.emplace(std::vector<std::string>{}, Node{.group = std::move(root)});
}

MeasureGroups::Node& MeasureGroups::at(const std::vector<std::string>& path) {
  std::vector<std::string> so_far;
  auto node = nodes_.find(so_far);
  for (const std::string& part : path) {
    Node& parent = node->second;
    so_far.push_back(part);
    node = nodes_.find(so_far);
    if (node != nodes_.end()) continue;
    hdf5::Group group = parent.group.add_group(parent.link_for(part));
    group.set("name", part);
    const bool holds_modes = so_far.size() == 1 && part == "failures";
    node =
        nodes_.emplace(so_far, Node{.group = std::move(group), .holds_modes = holds_modes}).first;
  }
  return node->second;
}

}  // namespace faultline

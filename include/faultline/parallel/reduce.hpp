#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "faultline/parallel/world.hpp"

namespace faultline {

/// Parts that are to be merged, by the key of what they are parts of.
using KeyedParts = std::map<std::uint64_t, std::vector<std::string>>;

/// Brings the parts of each key to the rank `owner_of(key)`, along a binomial tree of that key's
/// own. If the owners differ, so do the trees, and all ranks share the merging.
///
/// `merge` must leave one part for each key. It is called before every hop and at the end. All
/// ranks call this together, and each sends log2(ranks) messages.
void reduce_by_key(World& world, KeyedParts& parts,
                   const std::function<int(std::uint64_t)>& owner_of,
                   const std::function<void(KeyedParts&)>& merge);

}  // namespace faultline

#include "faultline/random/alias_table.hpp"

#include <algorithm>
#include <numeric>

namespace faultline {

AliasTable::AliasTable(std::span<const double> weights) : slots_(weights.size()) {
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  std::vector<double> share(weights.size());
  std::vector<std::uint32_t> light;
  std::vector<std::uint32_t> heavy;
  for (std::uint32_t i = 0; i < weights.size(); ++i) {
    share[i] = weights[i] / total * static_cast<double>(weights.size());
    (share[i] < 1 ? light : heavy).push_back(i);
    slots_[i].alias_and_own = {i, i};
  }
  // Slots that remain when either list runs out are full, up to rounding, and need no alias.
  while (!light.empty() && !heavy.empty()) {
    const std::uint32_t topped_up = light.back();
    const std::uint32_t donor = heavy.back();
    light.pop_back();
    slots_[topped_up] = {Chance(std::max(share[topped_up], 0.0)), {donor, topped_up}};
    share[donor] -= 1 - share[topped_up];
    if (share[donor] < 1) {
      heavy.pop_back();
      light.push_back(donor);
    }
  }
}

}  // namespace faultline

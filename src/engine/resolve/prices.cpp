#include <algorithm>

#include "engine/resolve/parts.hpp"

namespace faultline {

void resolve_prices(const Scenario& scenario, Model& model) {
  if (!scenario.cost) return;
  model.cost = scenario.cost;
  // Time that is paid for acts as a reservation, and no new term can end before it.
  if (const auto paid = model.past.spent.value_or(SpentSpec{}).paid_until;
      paid && (scenario.cost->reservation || paid->count() > model.past.elapsed)) {
    model.cost->reservation = std::max(scenario.cost->reservation.value_or(*paid), *paid);
  }
  model.paid_crews = scenario.repair.limited_crews();
  const std::vector<FailureSpec>& modes = scenario.failures;
  const auto has_price = [](const FailureSpec& mode) { return mode.repair_cost.has_value(); };
  if (!scenario.cost->repair && std::ranges::none_of(modes, has_price)) return;
  for (std::size_t index = 0; index < modes.size(); ++index) {
    const bool is_broken = model.cluster.modes[index].repaired && !modes[index].every;
    model.repair_prices.push_back(
        modes[index].repair_cost.value_or(is_broken ? scenario.cost->repair.value_or(0) : 0));
  }
}

}  // namespace faultline

#include "planning/paid_past.hpp"

#include <algorithm>

#include "faultline/engine/model.hpp"
#include "faultline/scenario/print.hpp"
#include "scenario/toml_text.hpp"

namespace faultline::planning {
namespace {

std::int64_t own_nodes(const Scenario& scenario) {
  const std::int64_t borrowed = scenario.spares ? scenario.spares->borrowed : 0;
  return std::max<std::int64_t>(
      scenario.is_shared() ? scenario.job.nodes : scenario.cluster.nodes - borrowed, 1);
}

std::int64_t own_crews(const Scenario& scenario) {
  return static_cast<std::int64_t>(scenario.repair.limited_crews());
}

/// A price that the scenario lacks is unknown and not 0, so a variant that adds it pays it from the
/// job's start.
std::optional<PastPrices> own_prices(const Scenario& scenario) {
  if (!scenario.cost) return std::nullopt;
  const CostSpec& cost = *scenario.cost;
  PastPrices prices{.reservation = cost.reservation,
                    .extension = cost.extension,
                    .gpu_purchase = cost.gpu_purchase,
                    .life = cost.life,
                    .crew_hour = cost.crew_hour,
                    .day_late = cost.day_late};
  if (cost.gpu_hour > 0) prices.gpu_hour = cost.gpu_hour;
  if (cost.kwh > 0) prices.kwh = cost.kwh;
  if (cost.reservation) prices.overrun_gpu_hour = cost.overrun_gpu_hour.value_or(cost.gpu_hour);
  if (prices == PastPrices{}) return std::nullopt;
  return prices;
}

std::optional<PastPower> own_power(const Scenario& scenario) {
  if (!scenario.needs_power()) return std::nullopt;
  const PowerPlan power = power_of_job(scenario);
  return PastPower{.idle = power.spec.pue * (power.spec.idle + power.spec.host),
                   .busy = power.spec.pue * (power.point.watts + power.spec.host),
                   .pace = power.point.pace};
}

}  // namespace

Scenario with_paid_past(Scenario scenario) {
  if (!scenario.today) return scenario;
  TodaySpec& today = *scenario.today;
  if (!today.paid_nodes) today.paid_nodes = own_nodes(scenario);
  if (!today.paid_crews) today.paid_crews = own_crews(scenario);
  if (!today.power) today.power = own_power(scenario);
  if (const std::optional<PastPrices> own = own_prices(scenario)) {
    today.cost = today.cost.value_or(PastPrices{}).completed_by(*own);
  }
  return scenario;
}

void state_paid_past(Node& document, const Scenario& scenario) {
  if (!scenario.today) return;
  const Node paid = parse_toml(without_traces(to_toml(with_paid_past(scenario))), "");
  for (const char* name : {"paid_nodes", "paid_crews", "cost", "power"}) {
    if (const Node* value = paid.find_path({"today", name})) {
      document.member("today", {}).member(name, {}) = *value;
    }
  }
}

// A key whose default is right stays unset, so that a stored comparison still resumes.
void inherit_paid_past(Scenario& changed, const Scenario& original) {
  const TodaySpec paid = with_paid_past(original).today.value();
  TodaySpec& today = changed.today.value();
  if (!today.paid_nodes && own_nodes(changed) != paid.paid_nodes)
    today.paid_nodes = paid.paid_nodes;
  if (!today.paid_crews && own_crews(changed) != paid.paid_crews)
    today.paid_crews = paid.paid_crews;
  if (!today.power && (changed.needs_power() || changed.cost)) today.power = paid.power;
  if (changed.cost && paid.cost) {
    today.cost = today.cost.value_or(PastPrices{}).completed_by(*paid.cost);
  }
  drop_repeated_past(changed);
}

void drop_repeated_past(Scenario& scenario) {
  if (!scenario.today) return;
  TodaySpec& today = *scenario.today;
  const bool has_begun = today.elapsed > Duration{};
  if (today.power && (!has_begun || today.power == own_power(scenario))) today.power.reset();
  const PastPrices own = own_prices(scenario).value_or(PastPrices{});
  if (today.cost && (!has_begun || today.cost->completed_by(own) == own)) today.cost.reset();
}

}  // namespace faultline::planning

#include "engine/rare/steady_warm_up.hpp"

#include <algorithm>
#include <cmath>

#include "engine/rare/time_law.hpp"
#include "faultline/engine/closed_form.hpp"

namespace faultline {
namespace {

/// After this many mean repair times, the bias of an empty start is under 1e-4.
constexpr double forgotten = 10;

bool has_light_tail(const Distribution& time) {
  if (!TimeLaw::is_random(time)) return true;
  const TimeLaw law(time);
  return law.time_at(law.bounded() ? 40 : 0.95 * forgotten) <= forgotten * law.mean();
}

/// Whether a warm-up gives the source its steady state, though it keeps every unit busy and ageing.
bool warms_up_alike(const Model& model, const SteadyStart::Source& source) {
  const Mode& mode = model.cluster.modes[source.mode];
  return mode.memoryless() && source.rate == 1 / mode.lifetime->mean() && source.own_factor == 1 &&
         source.mean_factor == 1 && !mode.staged && !mode.impairs &&
         has_light_tail(mode.repair.distribution);
}

bool has_memory(const Model& model) {
  return model.cluster.lemons || model.cluster.bad_weeks || model.cluster.shortages ||
         model.cluster.retirement || model.cluster.repair_hours ||
         model.cluster.steady_start->stated || model.job.pools.borrowed > 0 ||
         !model.cluster.replay.entries.empty() ||
         std::ranges::any_of(model.cluster.modes,
                             [](const Mode& mode) { return mode.lifetime && !mode.memoryless(); });
}

}  // namespace

void warm_up_to_steady_state(Model& model) {
  if (!model.cluster.steady_start || has_memory(model)) return;
  double longest = 0;
  double busy_crews = 0;
  for (const SteadyStart::Source& source : model.cluster.steady_start->sources) {
    if (!warms_up_alike(model, source)) return;
    const Mode& mode = model.cluster.modes[source.mode];
    longest = std::max(longest, mean_repair(model, mode));
    busy_crews += source.rate * mode.units() * mean_repair(model, mode);
  }
  const auto crews = static_cast<double>(model.cluster.crews);
  const double margin = 1 - std::sqrt(busy_crews / crews);
  if (margin < 0.05) return;
  // The crews' queue relaxes like that of one fast server.
  const double warmup = forgotten * longest * std::max(1.0, 1 / (crews * margin * margin));
  const double per_hour = expected_candidates(model, model.horizon) / model.horizon;
  if (warmup > 10 * model.horizon && warmup * per_hour > 1000) return;
  model.cluster.warmup = warmup;
  model.cluster.steady_start.reset();
}

}  // namespace faultline

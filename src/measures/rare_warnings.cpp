#include <fmt/format.h>
#include <fmt/ranges.h>

#include "faultline/core/text.hpp"
#include "faultline/engine/rare.hpp"
#include "faultline/measures/results.hpp"
#include "faultline/measures/warnings.hpp"
#include "measures/weighted_miss.hpp"

namespace faultline {

std::vector<std::string> rare_warnings(const Model& model, const Summary& summary) {
  if (!miss_is_only_bounded(summary)) return {};
  const double effective = summary.at("effective_misses").mean.value;
  if (model.has_prior) {
    if (effective >= fewest_effective_misses) return {};
    return {
        "the chance of a miss is only bounded, as --rare does no importance sampling for a "
        "scenario with a prior; go on with --resume and a larger -n, or take the inputs as exact "
        "with --point"};
  }
  std::vector<std::string> reasons;
  if (effective == 0) {
    reasons.emplace_back(
        "no trajectory missed, even with faults made more likely, so perhaps none can");
  } else if (effective < fewest_effective_misses) {
    reasons.push_back(fmt::format("its effective sample size is {:.3g}, below {}", effective,
                                  fewest_effective_misses));
  }
  if (const std::vector<std::string> parts = untilted_chances(model); !parts.empty()) {
    reasons.push_back("--rare does not tilt " + listed(parts));
  }
  if (reasons.empty())
    reasons.emplace_back("plain sampling saw misses that importance sampling overlooks");
  return {fmt::format(
      "the chance of a miss is only bounded, and its estimate may be far too low: {}; to narrow "
      "it, go on with --resume and a larger -n",
      fmt::join(reasons, ", and "))};
}

}  // namespace faultline

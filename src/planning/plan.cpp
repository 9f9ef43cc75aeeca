// `faultline plan`: checks the question, searches, and reports what the search finds.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "faultline/core/text.hpp"
#include "planning/goal.hpp"
#include "planning/plan_report.hpp"

namespace faultline::planning {
namespace {

void check_can_plan(const Base& base, double confidence) {
  const Scenario& scenario = base.scenario;
  if (scenario.is_shared()) {
    throw InputError(scenario.problem(
        "", "plan sizes a cluster for one [job], and this one is shared",
        "use faultline optimize, as in --vary cluster.nodes=FROM:TO:STEP --objective cluster.nodes "
        "--require CONDITION"));
  }
  if (!scenario.job.work && !scenario.job.min_goodput) {
    throw InputError(scenario.problem("job", "has no goal to plan for",
                                      "add job.work and job.deadline, or job.min_goodput"));
  }
  if (const std::uint64_t fewest = fewest_to_show(1 - confidence); base.trajectories() < fewest) {
    throw InputError(
        scenario.problem("run.trajectories",
                         fmt::format("{} cannot show a chance of {}",
                                     with_commas(base.trajectories()), percent_text(confidence)),
                         fmt::format("give -n {} at the very least, or leave -n out", fewest)));
  }
}

}  // namespace

std::uint64_t trajectories_to_plan(double confidence) {
  // With 250 misses, the interval of their chance reaches an eighth of it either way.
  return static_cast<std::uint64_t>(std::max(5000.0, std::round(250 / (1 - confidence))));
}

Question plan(Base base, double confidence) {
  check_can_plan(base, confidence);
  constexpr std::uint64_t usual_multiple = 25;
  const std::uint64_t total = usual_multiple * base.trajectories();
  return {.kind = "plan",
          .bases = {std::move(base)},
          .terms = fmt::format("{}", confidence),
          .answer =
              [confidence](DesignRunner& runner, const std::vector<Base>& bases) {
                const PlanSpace space(bases.front());
                PlanSampler sampler(runner, bases.front(), space, confidence);
                return report_plan(sampler, find_plan(sampler));
              },
          .extends = false,
          .usual_total = total};
}

}  // namespace faultline::planning

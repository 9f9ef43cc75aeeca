#include "planning/plan_sampler.hpp"

#include <algorithm>

#include "faultline/measures/dates.hpp"

namespace faultline::planning {

PlanSampler::PlanSampler(DesignRunner& runner, const Base& base, const PlanSpace& space,
                         double confidence)
    : runner_(runner), base_(base), space_(space), confidence_(confidence), next_(held_out().end) {}

Range PlanSampler::fresh(std::uint64_t divisor) {
  constexpr std::uint64_t fewest = 50;
  const std::uint64_t first = next_;
  next_ += std::max(base_.trajectories() / divisor, fewest);
  return {first, next_};
}

Design PlanSampler::design_of(const Points& points, Range trajectories) const {
  Design design{.bases = {base_.toml},
                .trajectories = trajectories.size(),
                .first = trajectories.first,
                .measures = {"service_reliability", "goodput", "completion_time", "cost"},
                .batches = 50};
  for (const auto& settings : points) design.points.push_back({space_.as_sampled(settings)});
  return design;
}

std::vector<Reading> PlanSampler::search_readings(const Points& points, Range trajectories,
                                                  double level) {
  Design design = design_of(points, trajectories);
  design.measures.insert(design.measures.end(), {std::string(served_at), "peak_nodes_out"});
  design.confidence = level;
  return runner_.sample(design).readings;
}

std::vector<Reading> PlanSampler::full_readings(const Points& points, Range trajectories) {
  Design design = design_of(points, trajectories);
  design.measures.insert(design.measures.end(),
                         {std::string(served_at), "completed", "sla_breach"});
  for (const Measure& measure : base_.simulation->measures) {
    if (measure.is_in(cost_parts_group)) design.measures.push_back(measure.path());
  }
  design.confidence = confidence_;
  design.percentiles = true;
  return runner_.sample(design).readings;
}

std::vector<Reading> PlanSampler::readings_of_draws(const std::vector<std::string>& settings,
                                                    std::uint64_t draws,
                                                    std::uint64_t trajectories_each) {
  Design design = design_of(Points(draws, settings), {0, trajectories_each});
  design.batches = 1;
  design.of_draws = true;
  std::vector<Reading> readings = runner_.sample(design).readings;
  readings.pop_back();  // the pool
  return readings;
}

}  // namespace faultline::planning

#include "faultline/study/assessor.hpp"

#include <algorithm>

namespace faultline {

Assessor::Assessor(const Scenario& scenario, const Model& model, const Measures& measures) {
  for (const Measure& measure : measures) {
    if (measure.look && std::ranges::count(look_makers_, measure.look) == 0) {
      look_makers_.push_back(measure.look);
    }
  }
  if (model.has_prior) {
    draws_.emplace(scenario, model);
  } else {
    simulator_ = &exact_.emplace(model);
    make_looks(scenario, model);
  }
}

void Assessor::make_looks(const Scenario& scenario, const Model& model) {
  looks_.clear();
  for (const auto& maker : look_makers_) looks_.push_back((*maker)(scenario, model));
}

const Outcome* Assessor::run(TrajectoryKey key, const std::atomic<bool>& cancelled,
                             std::optional<std::uint64_t> draw) {
  if (draws_ && draw_ != draw.value_or(key.index)) {
    draw_ = draw.value_or(key.index);
    VariableModel& drawn = draws_->draw({key.seed, *draw_});
    simulator_ = &drawn.simulator();
    make_looks(drawn.scenario(), drawn.model());
  }
  const Outcome* outcome = simulator_->run(key, cancelled);
  if (outcome == nullptr || looks_.empty()) return outcome;
  with_findings_ = *outcome;
  for (SecondPass& look : looks_) {
    if (!look(key, cancelled, with_findings_.second_pass)) return nullptr;
  }
  return &with_findings_;
}

}  // namespace faultline

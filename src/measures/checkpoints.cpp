#include "faultline/measures/checkpoints.hpp"

#include "faultline/core/text.hpp"

namespace faultline {

std::vector<CheckpointSummary> checkpoints_of(const Model& model) {
  std::vector<CheckpointSummary> checkpoints;
  if (!model.has_job) return checkpoints;
  for (const TierPlan& tier : model.job.tiers) {
    const bool optimal = model.job.interval_choice.optimal[checkpoints.size()];
    if (tier.every > 0) {
      checkpoints.push_back({.tier = name_of(tier.tier),
                             .rule = "interval",
                             .interval = tier.every * model.job.piece,
                             .optimal = optimal});
    } else {
      checkpoints.push_back({name_of(tier.tier), model.job.plan.continuous ? "continuous" : "none",
                             undefined, optimal});
    }
  }
  return checkpoints;
}

std::string intervals_text(const std::vector<CheckpointSummary>& checkpoints) {
  std::string text;
  for (const auto& [tier, rule, interval, optimal] : checkpoints) {
    if (!text.empty()) text += ", ";
    text += rule == "interval" ? hours_text(interval) : rule;
    if (checkpoints.size() > 1) {
      text += " to " + (tier == name_of(Tier::file_system) ? "the file system" : tier);
    }
    if (optimal) text += " (optimal)";
  }
  return text;
}

}  // namespace faultline

#pragma once

#include <span>
#include <vector>

#include "diagnosis/activity.hpp"

namespace faultline::diagnosis {

/// Infers each rank's pipeline stage. Stages may have different work, so only the ranks of one
/// stage are sure to be alike. Ranks that send to each other form a pipeline, in the order of their
/// numbers.
class Stages {
 public:
  Stages(const Telemetry& telemetry, std::span<const Activity::Group> groups);

  /// The stage of each participant, or nothing if the group lies within one stage.
  [[nodiscard]] std::vector<std::uint32_t> of(const Activity::Group& group) const;

  /// The first stage also embeds the input, and the last computes the loss.
  [[nodiscard]] bool is_at_end(RankId rank) const {
    return stages_[rank] == 0 || stages_[rank] + 1 == lengths_[pipelines_[rank]];
  }

 private:
  RankId root_of(RankId rank);

  std::vector<RankId> pipelines_;  // by rank, the lowest of its pipeline
  std::vector<std::uint32_t> stages_;
  std::vector<std::uint32_t> lengths_;  // by pipeline
};

}  // namespace faultline::diagnosis

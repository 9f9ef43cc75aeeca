#include "diagnosis/stages.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "diagnosis/dumps/evidence.hpp"

namespace faultline::diagnosis {
namespace {

/// Telemetry does not say which pairs send and receive. Two replicas compute at the same times. Of
/// two stages, one idles at the turn from forward to backward, and the other is ahead at the next.
bool take_turns(const Activity::Group& pair) {
  std::array<double, 2> means{};
  for (const Step& step : pair.steps) {
    means[step.participant] += 2.0 * step.computing / static_cast<double>(pair.steps.size());
  }
  std::array<std::size_t, 2> idles{};
  std::array<std::size_t, 2> lighter{};
  for (std::size_t i = 1; i < pair.steps.size(); ++i) {
    const auto [light, heavy] = std::minmax(pair.steps[i - 1], pair.steps[i], [](auto& a, auto& b) {
      return a.computing < b.computing;
    });
    // With fewer records, one may be lost, and the wait in it would pass for computing.
    if (light.sequence != heavy.sequence || light.records == 0 || heavy.records < light.records ||
        heavy.computing < means[heavy.participant] / 2) {
      continue;
    }
    if (light.computing < 0.1 * heavy.computing) ++idles[light.participant];
    if (light.computing < 0.6 * heavy.computing) ++lighter[light.participant];
  }
  const std::size_t often = std::max<std::size_t>(3, pair.steps.size() / 2'000);
  return (idles[0] >= often && lighter[1] >= often) || (idles[1] >= often && lighter[0] >= often);
}

}  // namespace

Stages::Stages(const Telemetry& telemetry, std::span<const Activity::Group> groups)
    : pipelines_(telemetry.ranks.size()), stages_(pipelines_.size()), lengths_(pipelines_.size()) {
  std::iota(pipelines_.begin(), pipelines_.end(), 0);
  const auto link = [&](RankId one, RankId other) {
    const RankId a = root_of(one);
    const RankId b = root_of(other);
    pipelines_[std::max(a, b)] = std::min(a, b);
  };
  if (telemetry.dumps) {
    for (const auto& [source, destination] : telemetry.dumps->links) link(source, destination);
  } else {
    for (const Activity::Group& group : groups) {
      if (group.participants.size() == 2 && take_turns(group))
        link(group.participants[0].rank, group.participants[1].rank);
    }
  }
  for (RankId rank = 0; rank < pipelines_.size(); ++rank) {
    pipelines_[rank] = root_of(rank);
    stages_[rank] = lengths_[pipelines_[rank]]++;
  }
}

RankId Stages::root_of(RankId rank) {
  while (pipelines_[rank] != rank) {
    pipelines_[rank] = pipelines_[pipelines_[rank]];
    rank = pipelines_[rank];
  }
  return rank;
}

std::vector<std::uint32_t> Stages::of(const Activity::Group& group) const {
  std::vector<RankId> pipelines;
  std::vector<std::uint32_t> stages;
  for (const Participant& participant : group.participants) {
    pipelines.push_back(pipelines_[participant.rank]);
    stages.push_back(stages_[participant.rank]);
  }
  std::sort(pipelines.begin(), pipelines.end());
  if (std::adjacent_find(pipelines.begin(), pipelines.end()) == pipelines.end()) stages.clear();
  return stages;
}

}  // namespace faultline::diagnosis

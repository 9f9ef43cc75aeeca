// Without transfer times, slow communication shows only in the time that a collective takes once
// its last member has come.

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "diagnosis/context.hpp"
#include "diagnosis/grouped.hpp"
#include "diagnosis/link_tiers.hpp"
#include "diagnosis/phrases.hpp"
#include "faultline/core/text.hpp"

namespace faultline::diagnosis {
namespace {

struct TimedGroup {
  std::size_t communicator = 0;
  std::vector<RankId> ranks{};
  Series series;
  Judgement judgement{};
};

Series net_times(const Activity::Group& group) {
  std::vector<float> times;
  for_each_run(
      std::span(group.steps), [](const Step& step) { return step.sequence; },
      [&](std::span<const Step> steps) {
        float least = steps.front().inside;
        for (const Step& step : steps) least = std::min(least, step.inside);
        if (steps.size() == group.participants.size() && least > 0)
          times.push_back(std::log(least));
      });
  return Series::of(times);
}

void subtract_usual(std::vector<TimedGroup>& alike) {
  std::vector<float> levels(alike.size());
  std::transform(alike.begin(), alike.end(), levels.begin(),
                 [](const TimedGroup& group) { return group.series.level(); });
  const float usual = median_of(levels);
  for (TimedGroup& group : alike) group.series.lower(usual);
}

void judge_together(std::vector<TimedGroup>& alike, double threshold) {
  Jitter jitter;
  for (const TimedGroup& group : alike) jitter.add(group.series);
  for (TimedGroup& group : alike) group.judgement = judge(group.series, jitter, threshold);
}

/// The one rank that is in all of them, or else the one node.
std::optional<Suspect> common_part(const Telemetry& telemetry,
                                   const std::vector<TimedGroup>& slow) {
  std::map<RankId, std::size_t> rank_counts;
  std::map<std::uint32_t, std::size_t> node_counts;
  for (const TimedGroup& group : slow) {
    for (const RankId rank : group.ranks) ++rank_counts[rank];
    for (const std::uint32_t node : nodes_of(telemetry, group.ranks)) ++node_counts[node];
  }
  Suspect in_all{Part::rank, {}};
  Suspect on_node{Part::node, {}};
  for (const auto& [rank, count] : rank_counts) {
    if (count == slow.size()) in_all.ranks.push_back(rank);
    if (node_counts[telemetry.ranks[rank].node] == slow.size()) on_node.ranks.push_back(rank);
  }
  if (in_all.ranks.size() == 1) return in_all;
  if (nodes_of(telemetry, on_node.ranks).size() == 1) return on_node;
  return std::nullopt;
}

}  // namespace

std::size_t find_slow_communicators(Context& context) {
  std::map<std::tuple<std::size_t, std::size_t, float>, std::vector<TimedGroup>> classes;
  for (std::size_t i = 0; i < context.activity.groups.size(); ++i) {
    const Activity::Group& group = context.activity.groups[i];
    TimedGroup timed{.communicator = i, .series = net_times(group)};
    if (timed.series.size == 0 || group.bytes == 0) continue;
    for (const Participant& participant : group.participants)
      timed.ranks.push_back(participant.rank);
    const std::size_t nodes = nodes_of(context.telemetry, timed.ranks).size();
    classes[{group.participants.size(), nodes, group.bytes}].push_back(std::move(timed));
  }

  std::erase_if(classes, [](const auto& each) { return each.second.size() < 3; });
  std::vector<TimedLink> links;
  for (auto& [kind, alike] : classes) {
    subtract_usual(alike);
    for (TimedGroup& group : alike) links.push_back({group.ranks, &group.series});
  }
  allow_for_tiers(context.telemetry, links, context.thresholds.slowdown, "communicators",
                  context.notes);

  std::size_t decided = 0;
  std::vector<TimedGroup> slow;
  Finding finding{.syndrome = Syndrome::slow_communication};
  for (auto& [kind, alike] : classes) {
    judge_together(alike, context.thresholds.slowdown);
    for (const TimedGroup& group : alike) {
      if (group.judgement.decided) ++decided;
      if (!group.judgement.slow) continue;
      slow.push_back(group);
      finding.slowdown = std::max(finding.slowdown, group.judgement.slowdown());
      finding.evidence.push_back(
          fmt::format("once {} have all entered, the collectives of {} take {}",
                      ranks_text(context.telemetry, group.ranks),
                      in_quotes(context.telemetry.communicators[group.communicator].name),
                      longer_text(group.judgement, "those of like communicators")));
    }
  }
  if (!slow.empty()) {
    finding.suspect = common_part(context.telemetry, slow);
    context.findings.push_back(std::move(finding));
  }
  return decided;
}

}  // namespace faultline::diagnosis

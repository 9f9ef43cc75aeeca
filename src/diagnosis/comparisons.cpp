#include "diagnosis/comparisons.hpp"

#include <map>

#include "diagnosis/dumps/evidence.hpp"
#include "diagnosis/stages.hpp"

namespace faultline::diagnosis {
namespace {

/// What a rank is compared with, from the best baseline to the worst. A node can be slow as a
/// whole, one peer is a poor standard, and other stages may have other work.
enum Baseline { across_nodes, within_node, one_peer, across_stages };
using ByBaseline = std::array<std::optional<Comparison>, 4>;

/// Ranks a judgement against others of the same rank. Keeping up with any set of peers clears a
/// rank, as it then differs from the others by design. Being slower than one partner counts only
/// once the other partners can be judged too.
int weight(const Judgement& judgement, std::size_t members) {
  if (judgement.decided) return judgement.slow ? 1 : 3;
  return members == 2 ? 2 : 0;
}

std::optional<Comparison> most_informative(const ByBaseline& own) {
  const auto decided = [&](Baseline baseline) {
    return own[baseline] && own[baseline]->judgement.decided;
  };
  const auto slow = [&](Baseline baseline) {
    return own[baseline] && own[baseline]->judgement.slow;
  };
  if (slow(across_nodes) && decided(one_peer) && !slow(one_peer)) return own[one_peer];
  if (decided(across_nodes)) return own[across_nodes];
  if (!slow(within_node) && !own[across_nodes]) {
    if (decided(one_peer)) return own[one_peer];
    if (decided(across_stages)) return own[across_stages];
  }
  return decided(within_node) ? own[within_node] : std::nullopt;
}

/// Judges each member of one communicator against the others.
struct PeerJudgements {
  PeerJudgements(const Activity::Group& group, const PeerTimings::Rules& rules, double threshold)
      : timings(group, rules) {
    for (std::size_t i = 0; i < group.participants.size(); ++i)
      jitter.add(series.emplace_back(timings.series(i)));
    for (const Series& own : series) judgements.push_back(judge(own, jitter, threshold));
  }

  /// A rank that never had as many records as the others has other work.
  [[nodiscard]] bool is_unlike(std::size_t participant) const {
    return series[participant].size == 0 && timings.collectives() >= Series::fewest;
  }

  PeerTimings timings;
  Jitter jitter;
  std::vector<Series> series;
  std::vector<Judgement> judgements;
};

class RankComparer {
 public:
  RankComparer(const Context& context, std::span<const Activity::Group> groups)
      : context_(context),
        groups_(groups),
        stages_(context.telemetry, groups),
        kept_(context.telemetry.ranks.size()) {}

  Comparisons run() {
    Comparisons result{{}, std::vector<Latecomer>(groups_.size())};
    for (std::size_t i = 0; i < groups_.size(); ++i) {
      if (groups_[i].participants.size() > 1) result.latecomers[i] = compare_within_stages(i);
    }
    for (std::size_t i = 0; i < groups_.size(); ++i) {
      const std::vector<Participant>& participants = groups_[i].participants;
      const bool lacks_replica = std::any_of(
          participants.begin(), participants.end(), [&](const Participant& participant) {
            return !kept_[participant.rank][across_nodes] && !kept_[participant.rank][one_peer];
          });
      if (lacks_replica && !stages_.of(groups_[i]).empty()) compare_across_stages(i);
    }
    for (const ByBaseline& own : kept_) result.by_rank.push_back(most_informative(own));
    return result;
  }

 private:
  [[nodiscard]] PeerJudgements judge_members(std::size_t communicator,
                                             PeerTimings::Rules rules) const {
    const double threshold = context_.thresholds.slowdown;
    rules.lossy = context_.activity.lost > 0;
    if (context_.telemetry.dumps) rules.timing_error = context_.telemetry.dumps->timing_error;
    PeerJudgements peers(groups_[communicator], rules, threshold);
    std::vector<bool> slow;
    slow.reserve(peers.judgements.size());
    for (const Judgement& judgement : peers.judgements) slow.push_back(judgement.slow);
    if (!rules.staggered) rules.overlaps = peers.timings.overlaps(slow);
    if (rules.overlaps != PeerTimings::Overlaps{})
      peers = PeerJudgements(groups_[communicator], rules, threshold);
    return peers;
  }

  void keep(RankId rank, Baseline baseline, const Comparison& comparison) {
    const std::size_t members = groups_[comparison.communicator].participants.size();
    std::optional<Comparison>& kept = kept_[rank][baseline];
    if (!kept || weight(comparison.judgement, members) > weight(kept->judgement, members)) {
      kept = comparison;
    }
  }

  Latecomer compare_within_stages(std::size_t communicator) {
    const std::vector<Participant>& participants = groups_[communicator].participants;
    const std::vector<std::uint32_t> stages = stages_.of(groups_[communicator]);
    const auto place_of = [&](std::size_t participant) {
      return std::pair(stages.empty() ? 0 : stages[participant],
                       context_.telemetry.ranks[participants[participant].rank].node);
    };
    std::map<std::uint32_t, std::size_t> in_stage;
    std::map<std::pair<std::uint32_t, std::uint32_t>, std::size_t> on_node;
    for (std::size_t i = 0; i < participants.size(); ++i) {
      ++in_stage[place_of(i).first];
      ++on_node[place_of(i)];
    }
    const PeerJudgements peers = judge_members(communicator, {.stages = stages});
    for (std::size_t i = 0; i < participants.size(); ++i) {
      const std::size_t alike = in_stage[place_of(i).first];
      if (alike == 1 || peers.is_unlike(i)) continue;
      const Baseline spread = alike == 2 ? one_peer : across_nodes;
      keep(participants[i].rank, 2 * on_node[place_of(i)] <= alike ? spread : within_node,
           {communicator, peers.judgements[i]});
    }
    return peers.timings.latecomer();
  }

  /// Compares a rank with other stages. Extra work by design is there from the start, so a change
  /// is a fault. The inner stages mostly have equal work, so any difference of theirs is a finding.
  void compare_across_stages(std::size_t communicator) {
    const std::vector<Participant>& participants = groups_[communicator].participants;
    PeerJudgements peers =
        judge_members(communicator, {.stages = {}, .staggered = participants.size() == 2});
    peers.jitter.widen(1.5);  // the beginning, as a standard, has an error too
    for (std::size_t i = 0; i < participants.size(); ++i) {
      Series change = peers.series[i];
      if (change.size == 0) continue;
      change.lower(change.first_level());
      Comparison own{communicator, judge(change, peers.jitter, context_.thresholds.slowdown)};
      own.heavier_stage = peers.judgements[i].slow && !own.judgement.slow;
      if (own.heavier_stage && !stages_.is_at_end(participants[i].rank))
        own.judgement = peers.judgements[i];
      own.judgement.decided = own.judgement.decided || own.heavier_stage;
      keep(participants[i].rank, across_stages, own);
    }
  }

  const Context& context_;
  std::span<const Activity::Group> groups_;
  Stages stages_;
  std::vector<ByBaseline> kept_;  // by rank
};

}  // namespace

Comparisons compare_ranks(const Context& context, std::span<const Activity::Group> groups) {
  return RankComparer(context, groups).run();
}

}  // namespace faultline::diagnosis

#include "diagnosis/comparisons.hpp"

#include <map>

#include "diagnosis/dumps/evidence.hpp"
#include "diagnosis/stages.hpp"

namespace faultline::diagnosis {
namespace {

/// How well a communicator shows a slow rank. A node can be slow as a whole, one peer is a poor
/// standard, and other stages may have other work.
enum Footing { across_nodes, within_node, one_peer, across_stages };
using ByFooting = std::array<std::optional<Comparison>, 4>;

/// To keep up with one set of peers clears a rank: it differs from the others by design. To be
/// slower than one partner counts only once the others can be judged too.
int weight(const Judgement& judgement, std::size_t members) {
  if (judgement.decided) return judgement.slow ? 1 : 3;
  return members == 2 ? 2 : 0;
}

std::optional<Comparison> telling(const ByFooting& own) {
  const auto decided = [&](Footing footing) {
    return own[footing] && own[footing]->judgement.decided;
  };
  const auto slow = [&](Footing footing) { return own[footing] && own[footing]->judgement.slow; };
  if (slow(across_nodes) && decided(one_peer) && !slow(one_peer)) return own[one_peer];
  if (decided(across_nodes)) return own[across_nodes];
  if (!slow(within_node) && !own[across_nodes]) {
    if (decided(one_peer)) return own[one_peer];
    if (decided(across_stages)) return own[across_stages];
  }
  return decided(within_node) ? own[within_node] : std::nullopt;
}

/// The members of one communicator, each against the others.
struct Standings {
  Standings(const Activity::Group& group, const Race::Rules& rules, double threshold)
      : race(group, rules) {
    for (std::size_t i = 0; i < group.seats.size(); ++i)
      jitter.add(series.emplace_back(race.series(i)));
    for (const Series& own : series) judgements.push_back(judge(own, jitter, threshold));
  }

  /// A rank that never had as many records as the others has other work.
  [[nodiscard]] bool is_unlike(std::size_t seat) const {
    return series[seat].size == 0 && race.collectives() >= Series::fewest;
  }

  Race race;
  Jitter jitter;
  std::vector<Series> series;
  std::vector<Judgement> judgements;
};

class RankComparer {
 public:
  RankComparer(const Case& at, std::span<const Activity::Group> groups)
      : at_(at), groups_(groups), stages_(at.telemetry, groups), kept_(at.telemetry.ranks.size()) {}

  Comparisons run() {
    Comparisons result{{}, std::vector<Latecomer>(groups_.size())};
    for (std::size_t i = 0; i < groups_.size(); ++i) {
      if (groups_[i].seats.size() > 1) result.latecomers[i] = compare_within_stages(i);
    }
    for (std::size_t i = 0; i < groups_.size(); ++i) {
      const std::vector<Seat>& seats = groups_[i].seats;
      const bool lacks_replica = std::any_of(seats.begin(), seats.end(), [&](const Seat& seat) {
        return !kept_[seat.rank][across_nodes] && !kept_[seat.rank][one_peer];
      });
      if (lacks_replica && !stages_.of(groups_[i]).empty()) compare_across_stages(i);
    }
    for (const ByFooting& own : kept_) result.by_rank.push_back(telling(own));
    return result;
  }

 private:
  [[nodiscard]] Standings standings_of(std::size_t communicator, Race::Rules rules) const {
    const double threshold = at_.thresholds.slowdown;
    rules.lossy = at_.activity.lost > 0;
    if (at_.telemetry.dumps) rules.timing_error = at_.telemetry.dumps->timing_error;
    Standings standings(groups_[communicator], rules, threshold);
    std::vector<bool> slow;
    for (const Judgement& judgement : standings.judgements) slow.push_back(judgement.slow);
    if (!rules.staggered) rules.overlaps = standings.race.overlaps(slow);
    if (rules.overlaps != Race::Overlaps{})
      standings = Standings(groups_[communicator], rules, threshold);
    return standings;
  }

  void keep(RankId rank, Footing footing, const Comparison& comparison) {
    const std::size_t members = groups_[comparison.communicator].seats.size();
    std::optional<Comparison>& kept = kept_[rank][footing];
    if (!kept || weight(comparison.judgement, members) > weight(kept->judgement, members)) {
      kept = comparison;
    }
  }

  Latecomer compare_within_stages(std::size_t communicator) {
    const std::vector<Seat>& seats = groups_[communicator].seats;
    const std::vector<std::uint32_t> stages = stages_.of(groups_[communicator]);
    const auto place_of = [&](std::size_t seat) {
      return std::pair(stages.empty() ? 0 : stages[seat],
                       at_.telemetry.ranks[seats[seat].rank].node);
    };
    std::map<std::uint32_t, std::size_t> in_stage;
    std::map<std::pair<std::uint32_t, std::uint32_t>, std::size_t> on_node;
    for (std::size_t i = 0; i < seats.size(); ++i) {
      ++in_stage[place_of(i).first];
      ++on_node[place_of(i)];
    }
    const Standings standings = standings_of(communicator, {.stages = stages});
    for (std::size_t i = 0; i < seats.size(); ++i) {
      const std::size_t alike = in_stage[place_of(i).first];
      if (alike == 1 || standings.is_unlike(i)) continue;
      const Footing spread = alike == 2 ? one_peer : across_nodes;
      keep(seats[i].rank, 2 * on_node[place_of(i)] <= alike ? spread : within_node,
           {communicator, standings.judgements[i]});
    }
    return standings.race.latecomer();
  }

  /// Work by design is there from the start, so a change is a fault. The stages between the first
  /// and the last mostly have equal work, so any difference of theirs is worth a finding.
  void compare_across_stages(std::size_t communicator) {
    const std::vector<Seat>& seats = groups_[communicator].seats;
    Standings standings =
        standings_of(communicator, {.stages = {}, .staggered = seats.size() == 2});
    standings.jitter.widen(1.5);  // the beginning, as a standard, has an error too
    for (std::size_t i = 0; i < seats.size(); ++i) {
      Series change = standings.series[i];
      if (change.size == 0) continue;
      change.lower(change.first_level());
      Comparison own{communicator, judge(change, standings.jitter, at_.thresholds.slowdown)};
      own.heavier_stage = standings.judgements[i].slow && !own.judgement.slow;
      if (own.heavier_stage && !stages_.is_at_end(seats[i].rank))
        own.judgement = standings.judgements[i];
      own.judgement.decided = own.judgement.decided || own.heavier_stage;
      keep(seats[i].rank, across_stages, own);
    }
  }

  const Case& at_;
  std::span<const Activity::Group> groups_;
  Stages stages_;
  std::vector<ByFooting> kept_;  // by rank
};

}  // namespace

Comparisons compare_ranks(const Case& at, std::span<const Activity::Group> groups) {
  return RankComparer(at, groups).run();
}

}  // namespace faultline::diagnosis

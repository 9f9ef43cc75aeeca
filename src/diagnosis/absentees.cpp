// Finds the ranks that others wait for. A victim whose last record or dump is missing looks like a
// rank that never entered, so it is excused if another rank keeps its next collective from ending.

#include <algorithm>

#include "diagnosis/dumps/evidence.hpp"
#include "diagnosis/next_collective.hpp"
#include "diagnosis/stalls.hpp"

namespace faultline::diagnosis {
namespace {

void excuse_lost_records(const Context& context, const Stalls& stalls, Absentees& absentees) {
  std::vector<bool> idle(context.telemetry.ranks.size());
  for (RankId rank = 0; rank < idle.size(); ++rank) idle[rank] = !stalls.waits(rank);
  const auto next = next_communicators(context.telemetry, idle);

  std::map<std::uint32_t, bool> held_up;  // by communicator
  const auto is_held_up = [&](std::uint32_t communicator) {
    const std::vector<Participant>& participants =
        context.activity.groups[communicator].participants;
    return std::any_of(participants.begin(), participants.end(),
                       [&](const Participant& participant) {
                         if (!idle[participant.rank]) return !participant.open;
                         return next[participant.rank] && next[participant.rank] != communicator;
                       });
  };
  for (auto& [rank, absentee] : absentees) {
    const std::optional<std::uint32_t> communicator = next[rank];
    if (!communicator) continue;
    if (!held_up.contains(*communicator)) held_up[*communicator] = is_held_up(*communicator);
    absentee.excused = held_up[*communicator];
  }
}

/// Without a dump, a rank is blamed only for a stall that no rank with a dump accounts for.
void excuse_missing_dumps(const Context& context, const Stalls& stalls, Absentees& absentees) {
  const auto lacks_dump = [&](RankId rank) { return context.telemetry.ranks[rank].lacks_dump; };
  std::set<RankId> needed;
  std::set<RankId> beside_a_culprit;
  for (const Stall& stall : stalls.all()) {
    bool another = false;
    bool culprit = false;
    for (const Participant& participant : stall.absent) {
      another = another || !lacks_dump(participant.rank);
      culprit = culprit || (!lacks_dump(participant.rank) && !stalls.waits(participant.rank));
    }
    for (const Participant& participant : stall.absent) {
      if (!another) needed.insert(participant.rank);
      if (culprit) beside_a_culprit.insert(participant.rank);
    }
  }
  for (auto& [rank, absentee] : absentees) {
    absentee.excused =
        lacks_dump(rank) && (!needed.contains(rank) || beside_a_culprit.contains(rank));
  }
}

/// A victim with no dump looks like a second culprit, and one fault is likelier than two. That does
/// not excuse a node whose several ranks are all silent.
void excuse_beside_culprits(const Context& context, Absentees& absentees) {
  const std::vector<Rank>& ranks = context.telemetry.ranks;
  const bool has_culprit = std::any_of(absentees.begin(), absentees.end(), [&](const auto& each) {
    return !ranks[each.first].lacks_dump;
  });
  if (!has_culprit || context.telemetry.dumps->hides_transfers) return;
  std::vector<std::size_t> dumped(context.telemetry.nodes.size());
  std::vector<std::size_t> silent(dumped.size());
  for (const Rank& rank : ranks) ++(rank.lacks_dump ? silent : dumped)[rank.node];
  for (auto& [rank, absentee] : absentees) {
    const std::uint32_t node = ranks[rank].node;
    if (ranks[rank].lacks_dump && (dumped[node] > 0 || silent[node] == 1)) absentee.excused = true;
  }
}

}  // namespace

Absentees absentees_of(const Context& context, const Stalls& stalls, double least_wait) {
  Absentees absentees;
  for (const Stall& stall : stalls.all()) {
    if (stall.waited < least_wait) continue;
    for (const Participant& participant : stall.absent) {
      if (stalls.waits(participant.rank)) continue;
      const Stall*& shown = absentees[participant.rank].stall;
      if (shown == nullptr || stall.absent.size() < shown->absent.size()) shown = &stall;
    }
  }
  if (const auto& dumps = context.telemetry.dumps) {
    excuse_missing_dumps(context, stalls, absentees);
    for (const auto& [rank, sign] : dumps->stopped) absentees[rank].excused = false;
    for (const RankId rank : dumps->outdated) absentees.erase(rank);
    for (const RankId rank : dumps->in_mismatch) absentees.erase(rank);
    excuse_beside_culprits(context, absentees);
  }
  if (context.activity.lost > 0) excuse_lost_records(context, stalls, absentees);
  return absentees;
}

}  // namespace faultline::diagnosis

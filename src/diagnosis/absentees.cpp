// A victim whose last record or whose dump is missing looks like a rank that never entered. It is
// excused if the collective that it would be in is kept from ending by someone else.

#include <algorithm>

#include "diagnosis/dumps/evidence.hpp"
#include "diagnosis/habits.hpp"
#include "diagnosis/stalls.hpp"

namespace faultline::diagnosis {
namespace {

void excuse_lost_records(const Case& at, const Stalls& stalls, Absentees& absentees) {
  std::vector<bool> idle(at.telemetry.ranks.size());
  for (RankId rank = 0; rank < idle.size(); ++rank) idle[rank] = !stalls.waits(rank);
  const auto next = next_communicators(at.telemetry, idle);

  std::map<std::uint32_t, bool> held_up;  // by communicator
  const auto is_held_up = [&](std::uint32_t communicator) {
    const std::vector<Seat>& seats = at.activity.groups[communicator].seats;
    return std::any_of(seats.begin(), seats.end(), [&](const Seat& seat) {
      if (!idle[seat.rank]) return !seat.open;
      return next[seat.rank] && next[seat.rank] != communicator;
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
void excuse_missing_dumps(const Case& at, const Stalls& stalls, Absentees& absentees) {
  const auto lacks_dump = [&](RankId rank) { return at.telemetry.ranks[rank].lacks_dump; };
  std::set<RankId> needed;
  std::set<RankId> beside_a_culprit;
  for (const Stall& stall : stalls.all()) {
    bool another = false;
    bool culprit = false;
    for (const Seat& seat : stall.absent) {
      another = another || !lacks_dump(seat.rank);
      culprit = culprit || (!lacks_dump(seat.rank) && !stalls.waits(seat.rank));
    }
    for (const Seat& seat : stall.absent) {
      if (!another) needed.insert(seat.rank);
      if (culprit) beside_a_culprit.insert(seat.rank);
    }
  }
  for (auto& [rank, absentee] : absentees) {
    absentee.excused =
        lacks_dump(rank) && (!needed.contains(rank) || beside_a_culprit.contains(rank));
  }
}

/// A victim with no dump looks like a second culprit, and one fault is likelier than two. That does
/// not excuse a node whose several ranks are all silent.
void excuse_beside_culprits(const Case& at, Absentees& absentees) {
  const std::vector<Rank>& ranks = at.telemetry.ranks;
  const bool has_culprit = std::any_of(absentees.begin(), absentees.end(), [&](const auto& each) {
    return !ranks[each.first].lacks_dump;
  });
  if (!has_culprit || at.telemetry.dumps->hides_transfers) return;
  std::vector<std::size_t> dumped(at.telemetry.nodes.size());
  std::vector<std::size_t> silent(dumped.size());
  for (const Rank& rank : ranks) ++(rank.lacks_dump ? silent : dumped)[rank.node];
  for (auto& [rank, absentee] : absentees) {
    const std::uint32_t node = ranks[rank].node;
    if (ranks[rank].lacks_dump && (dumped[node] > 0 || silent[node] == 1)) absentee.excused = true;
  }
}

}  // namespace

Absentees absentees_of(const Case& at, const Stalls& stalls, double least_wait) {
  Absentees absentees;
  for (const Stall& stall : stalls.all()) {
    if (stall.waited < least_wait) continue;
    for (const Seat& seat : stall.absent) {
      if (stalls.waits(seat.rank)) continue;
      const Stall*& shown = absentees[seat.rank].stall;
      if (shown == nullptr || stall.absent.size() < shown->absent.size()) shown = &stall;
    }
  }
  if (const auto& dumps = at.telemetry.dumps) {
    excuse_missing_dumps(at, stalls, absentees);
    for (const auto& [rank, sign] : dumps->stopped) absentees[rank].excused = false;
    for (const RankId rank : dumps->outdated) absentees.erase(rank);
    for (const RankId rank : dumps->in_mismatch) absentees.erase(rank);
    excuse_beside_culprits(at, absentees);
  }
  if (at.activity.lost > 0) excuse_lost_records(at, stalls, absentees);
  return absentees;
}

}  // namespace faultline::diagnosis

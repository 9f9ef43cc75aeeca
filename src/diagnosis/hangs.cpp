#include <fmt/format.h>

#include <algorithm>

#include "diagnosis/dumps/evidence.hpp"
#include "diagnosis/phrases.hpp"
#include "diagnosis/stalls.hpp"

namespace faultline::diagnosis {
namespace {

std::vector<std::string> absence_evidence(const Telemetry& telemetry, const Stalls& stalls,
                                          RankId rank, const Stall* stall) {
  std::vector<std::string> evidence;
  if (telemetry.dumps && telemetry.dumps->stopped.contains(rank)) {
    evidence.push_back(telemetry.dumps->stopped.at(rank));
    if (stall != nullptr) evidence.push_back("it is awaited in " + stalls.text(*stall));
    return evidence;
  }
  const bool lacks_dump = telemetry.ranks[rank].lacks_dump;
  evidence.push_back(fmt::format("{} {} {}", ranks_text(telemetry, {rank}),
                                 lacks_dump ? "left no dump, and is a member of" : "never entered",
                                 stalls.text(*stall)));
  stalls.add_call(*stall, evidence);
  if (!lacks_dump) evidence.emplace_back("it waits in no other collective");
  return evidence;
}

void blame(Context& context, Stalls& stalls, const Absentees& absentees,
           const std::vector<RankId>& ranks) {
  const Telemetry& telemetry = context.telemetry;
  if (ranks.empty()) return;
  const std::size_t nodes = nodes_of(telemetry, ranks).size();
  if (2 * ranks.size() > telemetry.ranks.size() ||
      (nodes > 2 && 4 * nodes > telemetry.nodes.size())) {
    const Stall* stall = absentees.at(ranks.front()).stall;
    std::string why = "too many ranks are awaited to blame them: " + ranks_text(telemetry, ranks);
    if (stall != nullptr) why += ", as in " + stalls.text(*stall);
    if (stall == nullptr || !std::isfinite(stall->waited)) {
      return context.mark_inconclusive(why + "; the job may have been running");
    }
    context.findings.push_back({.syndrome = Syndrome::non_communication_hang, .evidence = {why}});
    return;
  }
  for (const RankId rank : ranks) {
    auto evidence = absence_evidence(telemetry, stalls, rank, absentees.at(rank).stall);
    stalls.add_victims({rank}, evidence);
    context.findings.push_back({.syndrome = Syndrome::non_communication_hang,
                                .suspect = Suspect{Part::rank, {rank}},
                                .evidence = std::move(evidence)});
  }
}

/// The finding when every awaited rank is itself waiting, as when collectives are out of order.
Finding deadlock(const Telemetry& telemetry, const Stalls& stalls) {
  const auto share_elsewhere = [](const Stall& stall) {
    const auto elsewhere = static_cast<double>(stall.absent.size() + stall.queued.size());
    const auto members = static_cast<double>(stall.absent.size() + stall.inside.size());
    return elsewhere == 0 ? 2 : elsewhere / members;
  };
  const Stall& stall = *std::min_element(
      stalls.all().begin(), stalls.all().end(),
      [&](const Stall& a, const Stall& b) { return share_elsewhere(a) < share_elsewhere(b); });
  std::vector<RankId> elsewhere = stall.queued;
  for (const Participant& participant : stall.absent) elsewhere.push_back(participant.rank);
  Finding finding{
      .syndrome = Syndrome::non_communication_hang,
      .evidence = {"ranks wait for each other in a circle, as when collectives are out of order",
                   fmt::format("an earlier collective keeps {} from {}",
                               ranks_text(telemetry, elsewhere), stalls.text(stall))},
      .remedy = Remedy::fix_program};
  stalls.add_call(stall, finding.evidence);
  if (share_elsewhere(stall) < 0.5 && nodes_of(telemetry, elsewhere).size() == 1) {
    finding.suspect = {elsewhere.size() == 1 ? Part::rank : Part::node, elsewhere};
    for (const Stall& other : stalls.all()) {
      const bool is_inside = std::count(other.inside.begin(), other.inside.end(), elsewhere[0]) > 0;
      if (!is_inside || &other == &stall) continue;
      finding.evidence.push_back("it went to " + stalls.text(other));
      stalls.add_call(other, finding.evidence);
      break;
    }
  }
  return finding;
}

Finding first_collective_hang(const Stalls& stalls, const Stall& stall) {
  return {.syndrome = Syndrome::communication_hang,
          .evidence = {
              "no rank has left " + stalls.text(stall),
              "no earlier collective shows who its members are, so one may never have entered"}};
}

/// True if no member holds up the collective by staying away. A rank that stopped after others had
/// left the collective must have entered it.
bool all_entered(const Telemetry& telemetry, const Stall& stall) {
  if (!telemetry.dumps) return stall.absent.empty();
  const DumpEvidence& dumps = *telemetry.dumps;
  const auto may_wait_elsewhere = [&](RankId rank) {
    return dumps.in_mismatch.contains(rank) ||
           (stall.left.empty() && dumps.overwritten.contains(rank));
  };
  return std::none_of(stall.inside.begin(), stall.inside.end(), may_wait_elsewhere) &&
         std::all_of(stall.absent.begin(), stall.absent.end(), [&](const Participant& participant) {
           return !stall.left.empty() && dumps.stopped.contains(participant.rank);
         });
}

void follow_to_origins(Context& context, Stalls& stalls, double long_wait) {
  const std::size_t before = context.findings.size();
  const double least_wait = long_wait / 2;  // before that, absentees may just be computing
  const Absentees absentees = absentees_of(context, stalls, least_wait);
  const DumpEvidence* dumps = context.telemetry.dumps.get();
  std::vector<RankId> culprits;
  std::vector<RankId> doubtful;
  for (const auto& [rank, absentee] : absentees) {
    (absentee.excused ? doubtful : culprits).push_back(rank);
  }
  bool settled = true;
  const Stall* unfamiliar = nullptr;
  for (const Stall& stall : stalls.all()) {
    if (stall.waited < least_wait) settled = false;
    if (stall.waited < least_wait || !all_entered(context.telemetry, stall)) continue;
    if (dumps != nullptr && dumps->uncounted.contains(stall.communicator) && !culprits.empty())
      continue;
    if (!stall.members_known && stall.stuck.empty()) {
      unfamiliar = &stall;
    } else if (stall.queued.empty()) {
      context.findings.push_back(communication_hang(context.telemetry, stalls, stall));
    }
  }
  if (culprits.empty() && context.findings.size() == before) culprits.swap(doubtful);
  if (!doubtful.empty()) {
    context.notes.push_back(fmt::format(
        "nothing shows what {} waited for, but a victim whose record is missing looks like that",
        ranks_text(context.telemetry, doubtful)));
  }
  blame(context, stalls, absentees, culprits);
  if (!culprits.empty() || context.findings.size() > before || stalls.all().empty()) return;
  if (dumps != nullptr && !dumps->may_be_deadlock()) return;
  if (!settled)
    return context.mark_inconclusive(
        "a long wait leads only to short ones; look again a little later");
  context.findings.push_back(unfamiliar != nullptr ? first_collective_hang(stalls, *unfamiliar)
                                                   : deadlock(context.telemetry, stalls));
}

}  // namespace

void find_hangs(Context& context) {
  Stalls stalls(context);
  const double long_wait =
      std::max(context.thresholds.hang_seconds, 2 * context.activity.longest_seconds);
  double longest = 0;
  for (const Stall& stall : stalls.all()) longest = std::max(longest, stall.waited);
  const bool some_stopped = context.telemetry.dumps && !context.telemetry.dumps->stopped.empty();
  if (longest < long_wait && !some_stopped) {
    if (longest < context.thresholds.hang_seconds) return;
    return context.mark_inconclusive(
        fmt::format("a rank has waited for {}, but a collective has finished after {}",
                    seconds_text(longest), seconds_text(context.activity.longest_seconds)));
  }
  if (std::isinf(longest) &&
      (!context.telemetry.dumps || context.telemetry.dumps->in_mismatch.empty())) {
    context.notes.emplace_back(
        "the records do not say how long ranks have waited, so unfinished collectives are taken "
        "to be stuck");
  }
  follow_to_origins(context, stalls, long_wait);
}

}  // namespace faultline::diagnosis

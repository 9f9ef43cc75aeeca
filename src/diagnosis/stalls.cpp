#include "diagnosis/stalls.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "diagnosis/dumps/evidence.hpp"
#include "diagnosis/phrases.hpp"
#include "faultline/core/text.hpp"

namespace faultline::diagnosis {
namespace {

std::optional<Stall> stall_of(std::size_t communicator,
                              const std::vector<Participant>& participants) {
  std::optional<std::int64_t> earliest;
  for (const Participant& participant : participants) {
    if (participant.open)
      earliest = std::min(*participant.open, earliest.value_or(*participant.open));
  }
  if (!earliest) return std::nullopt;
  Stall stall;
  stall.communicator = communicator;
  stall.sequence = *earliest;
  for (const Participant& participant : participants) {
    if (participant.finished >= stall.sequence) {
      stall.left.push_back(participant.rank);
    } else if (participant.open) {
      // A later number counts too, as a ring buffer may have dropped this collective.
      stall.inside.push_back(participant.rank);
      stall.waited = std::max(stall.waited, participant.waited);
      if (participant.queued && participant.open == earliest)
        stall.queued.push_back(participant.rank);
    } else {
      stall.absent.push_back(participant);
    }
  }
  return stall;
}

}  // namespace

Stalls::Stalls(const Context& context)
    : context_(context),
      waits_(context.telemetry.ranks.size()),
      awaited_in_(waits_.size()),
      victims_(waits_.size()) {
  for (std::size_t i = 0; i < context.activity.groups.size(); ++i) {
    const std::vector<Participant>& participants = context.activity.groups[i].participants;
    if (auto stall = stall_of(i, participants)) {
      stall->members_known = !context.activity.groups[i].steps.empty() ||
                             !context.telemetry.communicators[i].members.empty();
      stalls_.push_back(std::move(*stall));
    }
    for (const Participant& participant : participants) {
      if (participant.open) waits_[participant.rank] = true;
    }
  }
  attach_stuck_transfers();
  counted_.resize(stalls_.size());
  for (std::size_t i = 0; i < stalls_.size(); ++i) {
    if (context.activity.lost > 0) restore_lost_entries(stalls_[i]);
    for (const Participant& participant : stalls_[i].absent)
      awaited_in_[participant.rank].push_back(i);
  }
}

void Stalls::attach_stuck_transfers() {
  std::multimap<RankId, const Cell*> by_source;
  for (const Cell& cell : context_.matrix) {
    if (!cell.stuck) continue;
    by_source.emplace(cell.source, &cell);
    stuck_peers_[cell.source].insert(cell.destination);
    stuck_peers_[cell.destination].insert(cell.source);
  }
  if (by_source.empty()) return;
  for (Stall& stall : stalls_) {
    std::set<RankId> members;
    for (const Participant& participant :
         context_.activity.groups[stall.communicator].participants) {
      members.insert(participant.rank);
    }
    for (const RankId member : members) {
      for (auto [each, end] = by_source.equal_range(member); each != end; ++each) {
        if (members.contains(each->second->destination)) stall.stuck.push_back(each->second);
      }
    }
  }
}

/// Where the network is seen to be stuck, an idle absentee more likely lost its record. A transfer
/// to an absentee does not show that: it may wait for a receiver that never came.
void Stalls::restore_lost_entries(Stall& stall) {
  const auto is_inside = [&](RankId rank) {
    return std::find(stall.inside.begin(), stall.inside.end(), rank) != stall.inside.end();
  };
  if (stall.absent.size() > stall.inside.size() ||
      std::none_of(stall.stuck.begin(), stall.stuck.end(), [&](const Cell* cell) {
        return is_inside(cell->destination) || !waits_[cell->source];
      })) {
    return;
  }
  std::erase_if(stall.absent, [&](const Participant& participant) {
    if (waits_[participant.rank]) return false;
    waits_[participant.rank] = true;
    stall.inside.push_back(participant.rank);
    return true;
  });
}

std::size_t Stalls::stuck_peers(RankId rank) const {
  const auto peers = stuck_peers_.find(rank);
  return peers == stuck_peers_.end() ? 0 : peers->second.size();
}

std::string Stalls::text(const Stall& stall) const {
  const Communicator& communicator = context_.telemetry.communicators[stall.communicator];
  return fmt::format(
      "{} of {}, in which {} {} waited{}",
      communicator.numbered ? fmt::format("collective {}", stall.sequence) : "a send and receive",
      in_quotes(communicator.name), ranks_text(context_.telemetry, stall.inside),
      stall.inside.size() == 1 ? "has" : "have",
      std::isfinite(stall.waited) ? " for " + seconds_text(stall.waited) : "");
}

void Stalls::add_call(const Stall& stall, std::vector<std::string>& evidence) const {
  if (!context_.telemetry.dumps) return;
  const auto& calls = context_.telemetry.dumps->awaited_calls;
  if (const auto call = calls.find(stall.communicator); call != calls.end()) {
    evidence.push_back("the call is " + call->second);
  }
}

void Stalls::add_victims(std::vector<RankId> origins, std::vector<std::string>& evidence) {
  std::vector<RankId> chain = std::move(origins);
  const std::size_t first_victim = chain.size();
  for (const RankId rank : chain) victims_[rank] = true;
  std::size_t communicators = 0;
  for (std::size_t i = 0; i < chain.size(); ++i) {
    for (const std::size_t stall : awaited_in_[chain[i]]) {
      if (counted_[stall]) continue;
      counted_[stall] = true;
      ++communicators;
      for (const RankId rank : stalls_[stall].inside) {
        if (!victims_[rank]) chain.push_back(rank);
        victims_[rank] = true;
      }
    }
  }
  if (chain.size() == first_victim) return;
  evidence.push_back(fmt::format("the stall holds up {} through {}",
                                 counted(chain.size() - first_victim, "other rank", "other ranks"),
                                 counted(communicators, "communicator", "communicators")));
}

}  // namespace faultline::diagnosis

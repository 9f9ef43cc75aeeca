#include <fmt/format.h>

#include <algorithm>

#include "diagnosis/phrases.hpp"
#include "diagnosis/stalls.hpp"
#include "faultline/core/text.hpp"

namespace faultline::diagnosis {
namespace {

/// The rank, connection or node that all of a stall's unfinished transfers have in common.
std::optional<Suspect> common_end(const Telemetry& telemetry, const Stalls& stalls,
                                  const std::vector<const Cell*>& stuck) {
  const auto in_all = [&](auto is_part) {
    return std::all_of(stuck.begin(), stuck.end(), [&](const Cell* cell) {
      return is_part(cell->source) || is_part(cell->destination);
    });
  };
  const std::vector<RankId> ends{stuck.front()->source, stuck.front()->destination};
  std::vector<RankId> by_rank;
  std::vector<RankId> by_node;
  for (const RankId end : ends) {
    if (in_all([&](RankId rank) { return rank == end; })) by_rank.push_back(end);
    if (in_all([&](RankId rank) { return telemetry.same_node(rank, end); })) by_node.push_back(end);
  }
  if (by_rank.size() == 2) {
    // Transfers that are stuck elsewhere may tell the two ends apart.
    std::erase_if(by_rank, [&](RankId rank) { return stalls.stuck_peers(rank) == 1; });
    if (by_rank.size() != 1) return Suspect{Part::connection, ends};
  }
  if (by_rank.size() == 1) return Suspect{Part::rank, by_rank};
  if (nodes_of(telemetry, by_node).size() == 1) return Suspect{Part::node, by_node};
  return std::nullopt;
}

/// With no unfinished transfer to go by, looks for anything else that sets some members apart.
std::optional<Suspect> odd_member(const Telemetry& telemetry, const Stalls& stalls,
                                  const Stall& stall) {
  const std::size_t few = telemetry.dumps ? 2 : 1;
  if (stall.inside.size() <= std::min(few, stall.left.size())) {
    return Suspect{Part::rank, stall.inside};
  }
  if (nodes_of(telemetry, stall.inside).size() == 1) return Suspect{Part::node, stall.inside};
  std::vector<RankId> stuck_elsewhere = stall.inside;
  std::erase_if(stuck_elsewhere, [&](RankId rank) { return stalls.stuck_peers(rank) == 0; });
  if (stuck_elsewhere.size() == 1) return Suspect{Part::rank, stuck_elsewhere};
  if (stall.inside.size() == 2 && stall.left.empty())
    return Suspect{Part::connection, stall.inside};
  return std::nullopt;
}

std::string stuck_text(const Telemetry& telemetry, const std::vector<const Cell*>& stuck) {
  constexpr std::size_t most_named = 4;
  std::vector<std::string> names;
  for (const Cell* cell : std::span(stuck).first(std::min(stuck.size(), most_named))) {
    names.push_back(connection_text(telemetry, cell->source, cell->destination));
  }
  if (stuck.size() > most_named) names.push_back(with_commas(stuck.size() - most_named) + " more");
  return "transfers never finished on " + listed(names, "and");
}

}  // namespace

Finding communication_hang(const Telemetry& telemetry, Stalls& stalls, const Stall& stall) {
  Finding finding{.syndrome = Syndrome::communication_hang};
  finding.evidence.push_back(
      fmt::format("every member entered {}, and {} left", stalls.text(stall),
                  stall.left.empty() ? "none" : "only " + ranks_text(telemetry, stall.left)));
  finding.suspect = stall.stuck.empty() ? odd_member(telemetry, stalls, stall)
                                        : common_end(telemetry, stalls, stall.stuck);
  stalls.add_call(stall, finding.evidence);
  if (!telemetry.dumps) {
    finding.evidence.push_back(stall.stuck.empty()
                                   ? "no transfer between its members is recorded as unfinished"
                                   : stuck_text(telemetry, stall.stuck));
  }
  if (finding.suspect && finding.suspect->part == Part::rank) {
    const RankId rank = finding.suspect->ranks.front();
    if (const std::size_t peers = stalls.stuck_peers(rank); peers > 0) {
      finding.evidence.push_back(fmt::format("{} has unfinished transfers with {}",
                                             ranks_text(telemetry, {rank}),
                                             counted(peers, "rank", "ranks")));
    }
  }
  stalls.add_victims(stall.inside, finding.evidence);
  return finding;
}

}  // namespace faultline::diagnosis

#include "diagnosis/telemetry_builder.hpp"

#include <algorithm>
#include <numeric>

namespace faultline::diagnosis {
namespace {

/// Sorts by name, so that the order of the records does not decide which is quoted as evidence.
void sort_communicators(Telemetry& telemetry) {
  std::vector<Communicator> old = std::move(telemetry.communicators);
  std::vector<std::size_t> order(old.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](auto a, auto b) { return old[a].name < old[b].name; });
  std::vector<std::uint32_t> places(old.size());
  telemetry.communicators.clear();
  for (const std::size_t i : order) {
    places[i] = static_cast<std::uint32_t>(telemetry.communicators.size());
    telemetry.communicators.push_back(std::move(old[i]));
  }
  for (Collective& record : telemetry.collectives)
    record.communicator = places[record.communicator];
}

}  // namespace

RankId TelemetryBuilder::rank(std::uint32_t number) {
  const auto [place, is_new] = ranks_.try_emplace(number, static_cast<RankId>(ranks_.size()));
  if (is_new) telemetry.ranks.push_back({.number = number, .node = unplaced});
  return place->second;
}

const std::string& TelemetryBuilder::place(RankId rank, std::string_view node) {
  std::uint32_t& own = telemetry.ranks[rank].node;
  if (own == unplaced) {
    const auto [place, is_new] = nodes_.emplace(node, static_cast<std::uint32_t>(nodes_.size()));
    if (is_new) telemetry.nodes.emplace_back(node);
    own = place->second;
  }
  return telemetry.nodes[own];
}

std::uint32_t TelemetryBuilder::communicator(std::string_view name) {
  if (const auto known = communicators_.find(name); known != communicators_.end()) {
    return known->second;
  }
  telemetry.communicators.push_back({.name = std::string(name)});
  return communicators_.emplace(name, static_cast<std::uint32_t>(communicators_.size()))
      .first->second;
}

Telemetry TelemetryBuilder::finish(const Hosts& hosts) {
  std::vector<Rank>& ranks = telemetry.ranks;
  std::sort(ranks.begin(), ranks.end(), [](auto& a, auto& b) { return a.number < b.number; });
  std::vector<RankId> sorted(ranks.size());
  for (RankId rank = 0; rank < ranks.size(); ++rank) sorted[ranks_.at(ranks[rank].number)] = rank;
  hosts.place(telemetry);
  for (Collective& record : telemetry.collectives) record.rank = sorted[record.rank];
  for (Transfer& record : telemetry.transfers) {
    record.source = sorted[record.source];
    record.destination = sorted[record.destination];
  }
  sort_communicators(telemetry);
  return std::move(telemetry);
}

}  // namespace faultline::diagnosis

#include "diagnosis/hosts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "faultline/core/text.hpp"

namespace faultline::diagnosis {
namespace {

constexpr std::uint32_t usual_ranks_per_node = 8;

}  // namespace

Hosts::Hosts(std::optional<std::uint32_t> ranks_per_node, const std::filesystem::path& path)
    : ranks_per_node_(ranks_per_node),
      origin_(path.string()),
      file_(path.empty() ? HostFile{} : read_host_file(path)) {}

std::size_t Hosts::ranks() const {
  if (!file_.of_rank.empty()) return file_.of_rank.size();
  return file_.names.size() * ranks_per_node_.value_or(0);
}

void Hosts::place(Telemetry& telemetry) const {
  if (telemetry.ranks.empty()) return;
  file_.names.empty() ? place_the_rest(telemetry) : place_by_file(telemetry);
}

std::size_t Hosts::share_of_each_host(std::size_t ranks) const {
  const std::size_t hosts = file_.names.size();
  if (ranks_per_node_) return *ranks_per_node_;
  if (ranks % hosts == 0) return ranks / hosts;
  if ((ranks - 1) / usual_ranks_per_node + 1 == hosts) return usual_ranks_per_node;
  throw InputError({origin_, "",
                    fmt::format("{} cannot be shared evenly among its {}",
                                counted(ranks, "rank", "ranks"), counted(hosts, "host", "hosts")),
                    "list only the job's hosts, or add --ranks-per-node"});
}

void Hosts::place_by_file(Telemetry& telemetry) const {
  const bool is_list = file_.of_rank.empty();
  const std::size_t share =
      is_list ? share_of_each_host(std::size_t{telemetry.ranks.back().number} + 1) : 1;
  telemetry.nodes.clear();
  std::vector<std::uint32_t> nodes(file_.names.size(), unplaced);
  for (Rank& rank : telemetry.ranks) {
    std::size_t host = rank.number / share;
    if (!is_list) host = host < file_.of_rank.size() ? file_.of_rank[host] : unplaced;
    if (host >= nodes.size()) {
      throw InputError({origin_, "", fmt::format("it has no host for rank {}", rank.number),
                        is_list ? "list all the job's hosts, or correct --ranks-per-node"
                                : "list each host once, or give the host of every rank"});
    }
    if (nodes[host] == unplaced) {
      nodes[host] = static_cast<std::uint32_t>(telemetry.nodes.size());
      telemetry.nodes.push_back(file_.names[host]);
    }
    rank.node = nodes[host];
  }
  if (is_list && !ranks_per_node_) {
    telemetry.placement = fmt::format("each host is taken to run {}, in the order of the host file",
                                      counted(share, "rank", "ranks"));
  }
}

/// A rank that left no record is on the node that its neighbours name, if they agree.
void Hosts::place_the_rest(Telemetry& telemetry) const {
  std::vector<std::uint32_t> sizes(telemetry.nodes.size());
  for (const Rank& rank : telemetry.ranks) {
    if (rank.node != unplaced) ++sizes[rank.node];
  }
  const std::uint32_t share = ranks_per_node_.value_or(
      sizes.empty() ? usual_ranks_per_node : *std::max_element(sizes.begin(), sizes.end()));
  std::map<std::uint32_t, std::uint32_t> block_nodes;
  for (const Rank& rank : telemetry.ranks) {
    if (rank.node == unplaced) continue;
    std::uint32_t& node = block_nodes.try_emplace(rank.number / share, rank.node).first->second;
    if (node != rank.node || sizes[node] >= share) node = unplaced;
  }
  for (Rank& rank : telemetry.ranks) {
    if (rank.node != unplaced) continue;
    std::uint32_t& node = block_nodes.try_emplace(rank.number / share, unplaced).first->second;
    if (node == unplaced) {
      node = static_cast<std::uint32_t>(telemetry.nodes.size());
      telemetry.nodes.push_back(fmt::format("node {}", rank.number / share));
      ++telemetry.unnamed_nodes;
    }
    rank.node = node;
    telemetry.placement = fmt::format(
        "where no record names a rank's node, each is taken to run {}{}",
        counted(share, "rank", "ranks"), ranks_per_node_ ? "" : "; see --ranks-per-node");
  }
}

}  // namespace faultline::diagnosis

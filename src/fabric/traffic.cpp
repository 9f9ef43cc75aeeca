#include "fabric/traffic.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "faultline/core/arithmetic.hpp"
#include "faultline/core/text.hpp"
#include "faultline/random/permutation.hpp"
#include "faultline/random/stream.hpp"
#include "faultline/scenario/racks.hpp"

namespace faultline::fabric {
namespace {

constexpr std::uint64_t most_flows = 16'000'000;

/// The shape of a collective's groups: each has `members` nodes, whose numbers are `apart` apart.
struct Groups {
  Id members;
  Id apart;
};

Groups groups_of(Collective collective, const TrafficLayout& layout, const Scenario& scenario) {
  const std::int64_t replica = layout.tensor * layout.context;
  const std::array strides{replica, layout.tensor, replica * layout.data,
                           layout.expert_stride.value_or(replica)};
  const std::array sizes{layout.data, layout.context, layout.pipeline, layout.expert};
  const auto kind = static_cast<std::size_t>(collective);
  const std::int64_t gpus = scenario.cluster.gpus_per_node;
  const std::int64_t span =
      std::min(divide_up(strides[kind] * sizes[kind], gpus), scenario.job.nodes);
  const std::int64_t apart = std::clamp<std::int64_t>(strides[kind] / gpus, 1, span);
  return {static_cast<Id>(std::min(sizes[kind], divide_up(span, apart))), static_cast<Id>(apart)};
}

Id fan_of(Collective collective, Id members) {
  if (collective == Collective::expert) return std::min(members - 1, most_peers);
  return collective == Collective::pipeline ? std::min<Id>(members - 1, 2) : 1;
}

/// Lists a collective's connections. Each NIC talks only to the same NIC of its peers, because
/// NVLink carries the data within a node.
class Wiring {
 public:
  Wiring(const Topology& topology, JobPlacement placement, std::vector<Connection>& connections)
      : topology_(topology), placement_(placement), connections_(connections) {}

  void connect(Collective collective, std::span<const Id> place_of, Groups groups) {
    for (std::size_t block = 0; block < place_of.size();
         block += std::size_t{groups.members} * groups.apart) {
      for (std::size_t first = block; first < block + groups.apart; ++first) {
        group_.clear();
        for (std::size_t node = first; node < place_of.size() && group_.size() < groups.members;
             node += groups.apart) {
          group_.push_back(place_of[node]);
        }
        for (Id nic = 0; nic < topology_.graph.nics && group_.size() > 1; ++nic) {
          connect_group(collective, nic);
        }
      }
    }
  }

 private:
  void connect_group(Collective collective, Id nic) {
    const std::size_t size = group_.size();
    const auto send = [&](std::size_t from, std::size_t to) {
      connections_.push_back({topology_.graph.terminal(group_[from], nic),
                              topology_.graph.terminal(group_[to % size], nic)});
    };
    if (collective == Collective::pipeline) {
      for (std::size_t stage = 1; stage < size; ++stage) {
        send(stage - 1, stage);
        send(stage, stage - 1);
      }
      return;
    }
    if (collective != Collective::expert && placement_ == JobPlacement::packed) {
      std::sort(group_.begin(), group_.end(), [&](Id a, Id b) {
        return topology_.ring_order(a, nic) < topology_.ring_order(b, nic);
      });
    }
    const std::size_t peers = fan_of(collective, static_cast<Id>(size));
    for (std::size_t member = 0; member < size; ++member) {
      for (std::size_t peer = 1; peer <= peers; ++peer) {
        send(member, member + (collective == Collective::expert ? peer * size / (peers + 1) : 1));
      }
    }
  }

  const Topology& topology_;
  JobPlacement placement_;
  std::vector<Connection>& connections_;
  std::vector<Id> group_;  // the places of the current group's nodes
};

/// Returns the places of the nodes that the job starts on. With locality, those are the first nodes
/// of each rack or pod.
std::vector<Id> places_of_job(const Scenario& scenario, std::span<const Id> place_of) {
  const std::optional<LocalitySpec>& locality = scenario.locality;
  const std::int64_t used = locality ? locality->nodes : 1;
  const std::int64_t size = locality ? domain_nodes(scenario) : 1;
  std::vector<Id> places;
  places.reserve(static_cast<std::size_t>(scenario.job.nodes));
  for (std::int64_t node = 0; node < scenario.job.nodes; ++node) {
    places.push_back(place_of[static_cast<std::size_t>(node / used * size + node % used)]);
  }
  return places;
}

}  // namespace

std::vector<Id> place_nodes(Id places, JobPlacement placement) {
  Permutation order(places);
  order.shuffle(Stream({}, Purpose("fabric placement")).next());
  std::vector<Id> place_of(places);
  for (Id node = 0; node < places; ++node) {
    place_of[node] = placement == JobPlacement::packed ? node : order.at(node);
  }
  return place_of;
}

std::vector<Phase> phases_of(const Scenario& scenario, const TrafficLayout& layout,
                             const Topology& topology, std::span<const Id> place_of) {
  const NetworkSpec& network = scenario.network.value();
  const std::vector<Id> job = places_of_job(scenario, place_of);
  const auto tenants = place_of.subspan(static_cast<std::size_t>(scenario.cluster.nodes));
  std::vector<Phase> phases;
  std::uint64_t flows = 0;
  for (std::size_t kind = 0; kind < collective_count; ++kind) {
    const auto collective = static_cast<Collective>(kind);
    const Id members = groups_of(collective, layout, scenario).members;
    if (layout.shares[kind] <= 0 || members < 2) continue;
    phases.push_back({.collective = collective,
                      .share = layout.shares[kind],
                      .fan = fan_of(collective, members)});
    flows += (job.size() * phases.back().fan + tenants.size()) * topology.graph.nics *
             static_cast<std::uint64_t>(network.queue_pairs);
  }
  if (flows > most_flows) {
    throw InputError(scenario.problem("network.queue_pairs",
                                      fmt::format("{} flows are past the limit of {}",
                                                  with_commas(flows), with_commas(most_flows)),
                                      "lower it, or use fewer nodes, tenants or NICs"));
  }
  for (Phase& phase : phases) {
    Wiring wiring(topology, network.placement, phase.connections);
    wiring.connect(phase.collective, job, groups_of(phase.collective, layout, scenario));
    phase.job_connections = static_cast<Id>(phase.connections.size());
    wiring.connect(Collective::data, tenants, {static_cast<Id>(network.tenant_nodes), 1});
  }
  return phases;
}

}  // namespace faultline::fabric

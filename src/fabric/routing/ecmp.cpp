// ECMP hashes each queue pair to one of its shortest paths, and hashes again if that path is down.
// A restart of the job rehashes all flows, which is too slow to simulate. So many hashings are
// sampled beforehand, and a few are kept in full, weighted to give the mean speed of all.

#include "fabric/routing/path_flows.hpp"
#include "faultline/random/stream.hpp"

namespace faultline::fabric {
namespace {

constexpr std::size_t sampling_budget = 1 << 26;  // in flows hashed
constexpr std::size_t enough_samples = 256;
constexpr std::size_t most_samples = 8192;
constexpr std::size_t kept_bytes = 400 << 20;
constexpr std::size_t most_kept = 16;

/// Returns a usable path's number, or `none`. Tries detours only if no shortest path is found.
template <class Usable>
Id hashed_path(const Topology& topology, Connection connection, std::uint64_t hash, Path& path,
               Usable usable) {
  const PathCount count = topology.paths(connection);
  for (const PathCount range : {PathCount{0, count.shortest}, count}) {
    const Id choices = range.all - range.shortest;
    for (Id tries = choices < 2 ? choices : 32; tries > 0; --tries) {
      hash = mix(hash + golden_step);
      const Id number = range.shortest + choose(hash, choices).index;
      if (topology.path(connection, number, path) && usable(path)) return number;
    }
  }
  return none;
}

std::uint64_t hash_of(std::uint64_t salt, const Phase& phase, Id flow) {
  return salt ^ (std::uint64_t{flow} * collective_count + static_cast<Id>(phase.collective));
}

Id healthy_path(const Topology& topology, Connection connection, std::uint64_t hash, Path& path) {
  Id number = hashed_path(topology, connection, hash, path, [](const Path&) { return true; });
  while (number == none) {  // a partly filled BCube lacks many paths
    hash = mix(hash + 1);
    number = hashed_path(topology, connection, hash, path, [](const Path&) { return true; });
  }
  return number;
}

/// Computes the highest congestion of one phase under many hashings.
class CongestionSampler {
 public:
  CongestionSampler(const Blueprint& blueprint, const Phase& phase)
      : blueprint_(blueprint), phase_(phase), fixed_(blueprint.resources()) {
    for (Id connection = 0; connection < phase.connections.size(); ++connection) {
      if (blueprint.topology->paths(phase.connections[connection]).shortest == 1)
        add(connection, 0, fixed_);
      else
        hashed_.push_back(connection);
    }
  }

  [[nodiscard]] std::size_t effort() const {
    return hashed_.size() * blueprint_.queue_pairs + fixed_.size() / 8;
  }

  double congestion(std::uint64_t salt) {
    loads_ = fixed_;
    for (const Id connection : hashed_) add(connection, salt, loads_);
    std::int32_t most = 0;
    for (const Load& load : loads_) most = std::max(most, load.job > 0 ? load.all : 0);
    return most;
  }

 private:
  void add(Id connection, std::uint64_t salt, std::vector<Load>& loads) const {
    Path path;
    const Id first = connection * blueprint_.queue_pairs;
    for (Id flow = first; flow < first + blueprint_.queue_pairs; ++flow) {
      healthy_path(*blueprint_.topology, phase_.connections[connection],
                   hash_of(salt, phase_, flow), path);
      for (const Id arc : path.steps()) loads[arc].add(1, connection < phase_.job_connections);
    }
  }

  const Blueprint& blueprint_;
  const Phase& phase_;
  std::vector<Load> fixed_;  // loads of the connections that have only one path
  std::vector<Load> loads_;
  std::vector<Id> hashed_;
};

struct Hashing {
  std::uint64_t salt;
  double pace;
};

/// Returns the hashings, fastest first. They use no seed, so all runs of a fabric have the same
/// plan.
std::vector<Hashing> sample_hashings(Blueprint& blueprint) {
  std::vector<CongestionSampler> samplers;
  std::size_t effort = 1;
  for (const Phase& phase : blueprint.phases) {
    effort += samplers.emplace_back(blueprint, phase).effort();
  }
  // A large fabric may overrun the budget eightfold to get enough samples.
  const std::size_t fewest = std::min(enough_samples, 8 * sampling_budget / effort + most_kept);
  std::vector<Hashing> hashings(std::clamp(sampling_budget / effort, fewest, most_samples));
  Stream salts({}, Purpose("fabric hashings"));
  for (Hashing& hashing : hashings) hashing = {salts.next(), 1};
  for (std::size_t phase = 0; phase < samplers.size(); ++phase) {
    std::vector<double>& congestions = blueprint.sampled_congestions.emplace_back();
    for (Hashing& hashing : hashings) {
      congestions.push_back(samplers[phase].congestion(hashing.salt));
      hashing.pace += blueprint.delay(blueprint.phases[phase], congestions.back());
    }
  }
  std::stable_sort(hashings.begin(), hashings.end(),
                   [](const Hashing& a, const Hashing& b) { return a.pace < b.pace; });
  return hashings;
}

RouteSet routes_for_salt(const Blueprint& blueprint, std::uint64_t salt) {
  RouteSet route_set{.salt = salt, .chance = 0};
  Path path;
  for (const Phase& phase : blueprint.phases) {
    std::vector<Id> numbers(phase.connections.size() * blueprint.queue_pairs);
    for (Id flow = 0; flow < numbers.size(); ++flow) {
      numbers[flow] =
          healthy_path(*blueprint.topology, phase.connections[flow / blueprint.queue_pairs],
                       hash_of(salt, phase, flow), path);
    }
    route_set.routes.push_back(routes_along(blueprint, phase, std::move(numbers)));
  }
  rank_congestion(blueprint, route_set);
  return route_set;
}

/// Keeps the hashings at evenly spaced quantiles. The weight of each other one is split between the
/// two kept ones on either side.
void plan_ecmp(Blueprint& blueprint) {
  const std::vector<Hashing> hashings = sample_hashings(blueprint);
  std::vector<RouteSet>& route_sets = blueprint.route_sets;
  route_sets.push_back(routes_for_salt(blueprint, hashings.front().salt));
  std::size_t bytes = 1;
  for (const Routes& routes : route_sets.front().routes) {
    bytes += routes.flows_on.bytes() + std::span(routes.numbers).size_bytes() +
             std::span(routes.loads).size_bytes();
  }
  const std::size_t gaps = std::clamp<std::size_t>(kept_bytes / bytes, 2, most_kept) - 1;
  const double each = 1 / static_cast<double>(hashings.size());
  route_sets.front().chance = each;
  for (std::size_t gap = 0; gap < gaps; ++gap) {
    const std::size_t first = gap * (hashings.size() - 1) / gaps;
    const std::size_t last = (gap + 1) * (hashings.size() - 1) / gaps;
    route_sets.push_back(routes_for_salt(blueprint, hashings[last].salt));
    const double fast = 1 / hashings[first].pace;
    const double slow = 1 / hashings[last].pace;
    for (std::size_t i = first + 1; i <= last; ++i) {
      const double part = fast > slow ? (fast - 1 / hashings[i].pace) / (fast - slow) : 0.5;
      route_sets[gap].chance += each * (1 - part);
      route_sets[gap + 1].chance += each * part;
    }
  }
}

class HashedFlows final : public PathFlows {
 public:
  using PathFlows::PathFlows;

 private:
  [[nodiscard]] bool reroutes_around(Id link) const override { return !context.health.works(link); }

  [[gnu::flatten]] void place(std::span<const Id> flows) override {
    Path path;
    for (const Id flow : flows) {
      const Connection connection = connection_of(flow);
      const Id number = hashed_path(
          *context.blueprint.topology, connection, hash_of(salt(), context.phase, flow), path,
          [&](const Path& tried) { return context.health.all_work(tried.steps()); });
      number == none ? put_on_any_path(flow, 1) : put(flow, 1, path.steps());
    }
  }
};

}  // namespace

RoutingMethod ecmp_method() {
  return {plan_ecmp, [](const RoutingContext& fabric) -> std::unique_ptr<Flows> {
            return std::make_unique<HashedFlows>(fabric);
          }};
}

}  // namespace faultline::fabric

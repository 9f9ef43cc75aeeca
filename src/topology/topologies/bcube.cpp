// BCube(n, k): a server's number has k + 1 digits to the base n, and a switch of level l joins the
// servers that differ only in digit l. A path sets one digit at each hop. The places are the first
// servers, and only switches that have one are built.

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "faultline/topology/topologies.hpp"

namespace faultline::fabric {
namespace {

class BCube final : public Topology {
 public:
  explicit BCube(const NetworkSizes& shape)
      : n_(static_cast<Id>(shape.n)), levels_(static_cast<Id>(shape.nics)) {
    graph.places = static_cast<Id>(shape.places);
    graph.nics = levels_;
    graph.servers_forward = true;
    graph.tier_switches[0] = graph.places;
    digits_.resize(graph.places);
    graph.links.resize(std::size_t{graph.places} * levels_);
    Id next_switch = graph.places;
    for (Id level = 0; level < levels_; ++level) {
      // A digit whose place value exceeds all servers is always 0, so capping it avoids overflow.
      place_value_[level] =
          level == 0 ? 1 : std::min<std::int64_t>(place_value_[level - 1] * n_, graph.places);
      for (Id server = 0; server < graph.places; ++server) {
        const auto digit = static_cast<std::uint16_t>(server / place_value_[level] % n_);
        const auto first = static_cast<Id>(server - digit * place_value_[level]);
        digits_[server][level] = digit;
        graph.links[port(server, level)] = {
            server, digit == 0 ? next_switch++ : graph.links[port(first, level)].upper};
      }
    }
    graph.close_tier(0, next_switch - graph.places);
    graph.index_arcs();
    cuts = graph.places + levels_ * n_;
    breadth = 32 * levels_;
  }

  /// A shortest path is an order of the digits that differ. A detour first sets any digit to any
  /// other value, and corrects that digit last.
  [[nodiscard]] PathCount paths(Connection connection) const override {
    Levels levels{};
    const Id orders = factorials[differing(connection, levels)];
    return {orders, orders + levels_ * (n_ - 1)};
  }

  bool path(Connection connection, Id number, Path& arcs) const override {
    Levels levels{};
    const Id count = differing(connection, levels);
    const Digits& goal = digits_[connection.to];
    Id server = connection.from;
    arcs.clear();
    if (number < factorials[count]) {
      for (Id left = count; left > 0; number /= left--) {
        const Id level = std::exchange(levels[number % left], levels[left - 1]);
        if (!hop(server, level, goal[level], arcs)) return false;
      }
      return true;
    }
    number -= factorials[count];
    const Id first = number % levels_;
    if (!hop(server, first, (digits_[server][first] + 1 + number / levels_) % n_, arcs)) {
      return false;
    }
    for (Id step = 1; step <= levels_; ++step) {
      const Id level = first + step - (first + step < levels_ ? 0 : levels_);
      if (!hop(server, level, goal[level], arcs)) return false;
    }
    return true;
  }

  /// The cuts are the links of a server, and those of level l at all servers with the same digit l.
  void cuts_crossed(Connection connection, Path& directed_cuts) const override {
    directed_cuts.clear();
    directed_cuts.add(upward(connection.from));
    directed_cuts.add(downward(connection.to));
    for (Id level = 0; level < levels_; ++level) {
      if (slice(connection.from, level) == slice(connection.to, level)) continue;
      directed_cuts.add(upward(slice(connection.from, level)));
      directed_cuts.add(downward(slice(connection.to, level)));
    }
  }

  [[nodiscard]] std::array<Id, 2> cuts_with(Id link) const override {
    return {link / levels_, slice(link / levels_, link % levels_)};
  }

  /// The ring of NIC l counts with digit l as the lowest, so most of its hops use that NIC.
  [[nodiscard]] std::uint64_t ring_order(Id place, Id nic) const override {
    const auto place_value = static_cast<std::uint64_t>(place_value_[nic]);
    return place % place_value * graph.places + place / place_value;
  }

 private:
  using Digits = std::array<std::uint16_t, 8>;
  using Levels = std::array<Id, 8>;
  static constexpr std::array<Id, 9> factorials{1, 1, 2, 6, 24, 120, 720, 5040, 40320};

  [[nodiscard]] Id port(Id server, Id level) const { return server * levels_ + level; }
  [[nodiscard]] Id slice(Id server, Id level) const {
    return graph.places + level * n_ + digits_[server][level];
  }

  Id differing(Connection connection, Levels& levels) const {
    Id count = 0;
    for (Id level = 0; level < levels_; ++level) {
      if (digits_[connection.from][level] != digits_[connection.to][level]) levels[count++] = level;
    }
    return count;
  }

  /// Moves `server` to its neighbour with that digit. Returns false if there is no such server.
  bool hop(Id& server, Id level, std::int64_t digit, Path& arcs) const {
    const std::int64_t next = server + (digit - digits_[server][level]) * place_value_[level];
    if (next == server) return true;
    if (next >= graph.places) return false;
    arcs.add(upward(port(server, level)));
    server = static_cast<Id>(next);
    arcs.add(downward(port(server, level)));
    return true;
  }

  Id n_;
  Id levels_;
  std::array<std::int64_t, 8> place_value_{};
  std::vector<Digits> digits_;
};

std::int64_t bcube_capacity(std::int64_t n, std::int64_t levels) {
  constexpr std::int64_t plenty = std::int64_t{1} << 48;
  std::int64_t servers = 1;
  for (std::int64_t level = 0; level < levels; ++level) servers = std::min(servers * n, plenty);
  return servers;
}

void size_bcube(const NetworkSpec& network, NetworkSizes& shape) {
  shape.nics = network.bcube_k.value_or(1) + 1;
  shape.n = network.bcube_n.value_or(2);
  while (!network.bcube_n && shape.n < network.ports &&
         bcube_capacity(shape.n, shape.nics) < shape.places) {
    ++shape.n;
  }
  shape.bcube_places = bcube_capacity(shape.n, shape.nics);
}

KeyProblems check_bcube(const NetworkSpec& network, const NetworkSizes& shape) {
  KeyProblems problems;
  for (const char* key : {"network.tiers", "network.oversubscription", "network.nics_per_node"}) {
    problems.push_back({.key = key,
                        .what = "does not apply to a BCube, which bcube_n and bcube_k describe",
                        .remedy = "remove it",
                        .only_if_given = true});
  }
  if (network.dual_port) {
    problems.push_back({"network.dual_port", "a NIC of a BCube has one port",
                        "remove it, or raise network.bcube_k"});
  }
  if (shape.n > network.ports) {
    problems.push_back(
        {"network.bcube_n",
         fmt::format("{} nodes do not fit a switch of {} ports", shape.n, network.ports),
         "lower it, or raise network.ports"});
  } else if (shape.places > shape.bcube_places) {
    problems.push_back({network.bcube_n ? "network.bcube_n" : "network.ports",
                        fmt::format("BCube({}, {}) holds {} nodes, not {}", shape.n, shape.nics - 1,
                                    size_text(shape.bcube_places), size_text(shape.places)),
                        "raise it or network.bcube_k"});
  }
  return problems;
}

std::unique_ptr<Topology> make_bcube(const NetworkSizes& shape) {
  return std::make_unique<BCube>(shape);
}

std::string describe_bcube(const NetworkSizes& shape) {
  return fmt::format("BCube({}, {})", shape.n, shape.nics - 1);
}

}  // namespace

TopologyRules bcube_topology() {
  return {.name = "bcube",
          .noun = "a BCube",
          .own_keys = {"network.bcube_n", "network.bcube_k"},
          .size = size_bcube,
          .check = check_bcube,
          .make = make_bcube,
          .describe = describe_bcube};
}

}  // namespace faultline::fabric

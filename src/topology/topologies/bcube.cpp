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
    list_orders();
  }

  /// A shortest path is an order of the digits that differ. A detour first sets any digit to any
  /// other value, and corrects that digit last.
  [[nodiscard]] PathCount paths(Connection connection) const override {
    const Id orders = order_count(differing(connection));
    return {orders, orders + levels_ * (n_ - 1)};
  }

  bool path(Connection connection, Id number, Path& arcs) const override {
    const Id levels = differing(connection);
    const Id orders = order_count(levels);
    return number < orders ? shortest_path(connection, orders_[first_order_[levels] + number], arcs)
                           : detour(connection, number - orders, arcs);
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
  using Order = std::uint32_t;  // four bits for each hop, from the lowest: its level plus 1

  [[nodiscard]] Id port(Id server, Id level) const { return server * levels_ + level; }
  [[nodiscard]] Id slice(Id server, Id level) const {
    return graph.places + level * n_ + digits_[server][level];
  }

  /// Returns a bit for each level at which the digits of the two ends differ.
  [[nodiscard]] Id differing(Connection connection) const {
    // In this form the compiler compares all digits at once.
    constexpr Digits bits{1, 2, 4, 8, 16, 32, 64, 128};
    const Digits from = digits_[connection.from];
    const Digits to = digits_[connection.to];
    std::uint16_t levels = 0;
#pragma GCC unroll 1
    for (std::size_t level = 0; level < bits.size(); ++level) {
      levels |= static_cast<std::uint16_t>(bits[level] & (from[level] != to[level] ? 0xffff : 0));
    }
    return levels;
  }

  [[nodiscard]] Id order_count(Id levels) const {
    return first_order_[levels + 1] - first_order_[levels];
  }

  /// Lists the orders of each set of levels, as decoding a path's number takes many divisions.
  void list_orders() {
    first_order_.push_back(0);
    for (Id set = 0; set < 1U << levels_; ++set) {
      std::array<Id, 8> members{};
      Id count = 0;
      Id orders = 1;
      for (Id level = 0; level < levels_; ++level) {
        if ((set >> level & 1) == 0) continue;
        members[count++] = level;
        orders *= count;
      }
      for (Id number = 0; number < orders; ++number) {
        std::array<Id, 8> levels = members;
        Order& order = orders_.emplace_back();
        for (Id left = count, rest = number; left > 0; rest /= left--) {
          order |= (std::exchange(levels[rest % left], levels[left - 1]) + 1) << 4 * (count - left);
        }
      }
      first_order_.push_back(static_cast<Id>(orders_.size()));
    }
  }

  bool shortest_path(Connection connection, Order order, Path& arcs) const {
    const Digits& start = digits_[connection.from];
    const Digits& goal = digits_[connection.to];
    arcs.clear();
    for (Id server = connection.from; order != 0; order >>= 4) {
      const Id level = (order & 15) - 1;
      if (!hop(server, level, goal[level] - start[level], arcs)) return false;
    }
    return true;
  }

  [[gnu::noinline]] bool detour(Connection connection, Id number, Path& arcs) const {
    const Digits& goal = digits_[connection.to];
    Digits digits = digits_[connection.from];
    Id server = connection.from;
    arcs.clear();
    const Id first = number % levels_;
    const Id raised = digits[first] + 1 + number / levels_;
    const auto aside = static_cast<std::uint16_t>(raised < n_ ? raised : raised - n_);
    if (!hop(server, first, aside - std::exchange(digits[first], aside), arcs)) return false;
    for (Id step = 1; step <= levels_; ++step) {
      const Id level = first + step - (first + step < levels_ ? 0 : levels_);
      if (!hop(server, level, goal[level] - digits[level], arcs)) return false;
    }
    return true;
  }

  /// Moves `server` to the neighbour whose digit is so much higher. Returns false if there is none.
  bool hop(Id& server, Id level, std::int64_t change, Path& arcs) const {
    const std::int64_t next = server + change * place_value_[level];
    if (next == server) return true;
    if (next >= graph.places) return false;
    const Id out = port(std::exchange(server, static_cast<Id>(next)), level);
    const Id in = port(server, level);
    arcs.add(upward(out));
    arcs.add(downward(in));
    return true;
  }

  Id n_;
  Id levels_;
  std::array<std::int64_t, 8> place_value_{};
  std::vector<Digits> digits_;
  std::vector<Order> orders_;
  std::vector<Id> first_order_;  // of each set of levels, and the end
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

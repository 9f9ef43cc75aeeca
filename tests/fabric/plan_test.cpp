#include <set>

#include "fabrics.hpp"

using namespace faultline;
using namespace faultline::test;
using fabric::Id;

namespace {

/// Counted on the graph alone.
Id shortest_ways(const fabric::Graph& graph, Id from, Id to) {
  std::vector<Id> ways(graph.vertices());
  ways[from] = 1;
  while (ways[to] == 0) {
    std::vector<Id> longer(graph.vertices());
    for (Id arc = 0; arc < graph.arcs(); ++arc) {
      const Id tail = graph.tail(arc);
      if (tail == from || graph.forwards(tail)) longer[graph.head(arc)] += ways[tail];
    }
    ways = longer;
  }
  return ways[to];
}

void check_all_paths(const fabric::Topology& topology, fabric::Connection connection) {
  const fabric::PathCount count = topology.paths(connection);
  std::set<std::vector<Id>> shortest;
  fabric::Path path;
  for (Id number = 0; number < count.all; ++number) {
    if (!topology.path(connection, number, path)) continue;
    Id vertex = connection.from;
    for (const Id arc : path.steps()) {
      vertex = topology.graph.tail(arc) == vertex ? topology.graph.head(arc) : fabric::none;
    }
    REQUIRE(vertex == connection.to);
    if (number < count.shortest) shortest.emplace(path.steps().begin(), path.steps().end());
  }
  REQUIRE(shortest.size() == shortest_ways(topology.graph, connection.from, connection.to));
}

/// The chance that no bin gets more than `most` balls.
double no_bin_above(int most, int balls, int bins) {
  std::vector<double> series{1};  // of (the sum of x^i / i! up to `most`) to the power of `bins`
  series.resize(static_cast<std::size_t>(balls) + 1);
  for (int bin = 0; bin < bins; ++bin) {
    for (std::size_t total = series.size() - 1; total > 0; --total) {
      double term = 1;
      for (std::size_t i = 1; i <= std::min(total, static_cast<std::size_t>(most)); ++i) {
        term /= static_cast<double>(i);
        series[total] += term * series[total - i];
      }
    }
  }
  return series.back() * std::tgamma(balls + 1) / std::pow(bins, balls);
}

std::set<std::pair<Id, Id>> nodes_that_talk(const FabricPlan& plan, std::size_t phase) {
  const Id nics = plan.blueprint().graph().nics;
  std::set<std::pair<Id, Id>> pairs;
  for (const fabric::Connection each : plan.blueprint().phases.at(phase).connections) {
    REQUIRE(each.from % nics == each.to % nics);
    pairs.emplace(each.from / nics, each.to / nics);
  }
  CHECK(plan.blueprint().phases[phase].connections.size() == pairs.size() * nics);
  return pairs;
}

}  // namespace

TEST_CASE("a full fat-tree has the switches, links and paths of the formulas", "[fabric]") {
  const Id k = GENERATE(4U, 6U, 8U);
  const Id hosts = k * k * k / 4;
  const auto plan =
      fabric_plan(static_cast<int>(hosts), 1, {"routing=c4p", fmt::format("ports={}", k)});
  const fabric::Topology& topology = *plan->blueprint().topology;
  CHECK(plan->units(dead_switch) == 5 * k * k / 4);
  CHECK(plan->units(dead_link) == 3 * hosts);
  CHECK(plan->units(dead_nic) == hosts);
  for (Id vertex = hosts; vertex < topology.graph.vertices(); ++vertex) {
    REQUIRE(topology.graph.leaving[vertex].size() == k);
  }
  CHECK(topology.paths({0, 1}).shortest == 1);
  CHECK(topology.paths({0, k / 2}).shortest == k / 2);
  CHECK(topology.paths({0, hosts - 1}).shortest == k * k / 4);
  const auto cores = fabric_plan(
      static_cast<int>(hosts), 1,
      {"routing=c4p", fmt::format("ports={}", k), "failure.e.tier=core", "failure.c.tier=spine"});
  CHECK(cores->units(dead_switch) == k * k / 4);
  CHECK(cores->units(dead_link) == hosts);
  CHECK(cores->unit_name(dead_link, 1) == "leaf 0 - spine 1");
}

TEST_CASE("a full BCube has the switches, links and paths of the formulas", "[fabric]") {
  const auto plan = fabric_plan(81, 8, {"routing=c4p", "topology=bcube", "bcube_k=3"});
  const fabric::Topology& topology = *plan->blueprint().topology;
  CHECK(plan->units(dead_switch) == 4 * 27);
  CHECK(plan->units(dead_link) == 4 * 81);
  CHECK(topology.paths({0, 1 + 3}).shortest == 2);
  CHECK(topology.paths({0, 80}).shortest == 24);
  std::set<Id> arcs;  // of the k + 1 parallel paths
  std::size_t hops = 0;
  fabric::Path path;
  for (Id level = 0; level < 4; ++level) {
    REQUIRE(topology.path({0, 1}, 1 + level, path));
    arcs.insert(path.steps().begin(), path.steps().end());
    hops += path.steps().size();
  }
  CHECK(arcs.size() == hops);
}

TEST_CASE("the numbered paths are the shortest ways through the graph", "[fabric]") {
  using Settings = std::vector<std::string>;
  auto settings = GENERATE(Settings{"ports=6"}, Settings{"ports=8", "dual_port=true"},
                           Settings{"topology=rail", "ports=8", "oversubscription=3"},
                           Settings{"topology=rail", "ports=8", "dual_port=true"},
                           Settings{"topology=bcube", "bcube_k=4"});
  settings.emplace_back("routing=spray");
  CAPTURE(settings);
  const auto plan = fabric_plan(22, 2, settings);
  const fabric::Topology& topology = *plan->blueprint().topology;
  for (Id from = 0; from < topology.graph.terminals(); from += 5) {
    for (Id to = 0; to < topology.graph.terminals(); ++to) {
      if (from != to) check_all_paths(topology, {from, to});
    }
  }
}

TEST_CASE("ECMP's largest load is that of balls in bins", "[fabric]") {
  // Each of two leaves throws 8 x 2 flows on its 8 uplinks.
  const auto plan = fabric_plan(2, 8, {"ports=16", "queue_pairs=2"});
  const std::vector<double>& loads = plan->blueprint().sampled_congestions.at(0);
  const auto samples = static_cast<double>(loads.size());
  double speed = 0;
  double square = 0;
  double below = 0;
  for (int most = 2; most <= 16; ++most) {
    const double chance = std::pow(no_bin_above(most, 16, 8), 2) - below;
    if (chance * samples > 10) {
      check_probability(static_cast<double>(std::count(loads.begin(), loads.end(), most)) / samples,
                        chance, samples);
    }
    below += chance;
    speed += chance * 2 / most;
    square += chance * 4 / most / most;
  }
  const double variance = square - speed * speed;
  check_within_4_se({1 / plan->healthy_pace(), std::sqrt(variance / samples)}, speed);

  SECTION("the few hashings that are kept have the mean speed of all") {
    double sum = 0;
    for (const double load : loads) sum += 2 / load;
    CHECK(1 / plan->healthy_pace() == near(sum / samples, 1e-9));
  }
  SECTION("restarts draw from them") {
    constexpr int restarts = 100'000;
    FabricState state(plan);
    state.restart({1, 0});
    double sum = 0;
    for (int i = 0; i < restarts; ++i) {
      state.restart_job();
      sum += 1 / state.pace();
    }
    check_within_4_se({sum / restarts, std::sqrt(variance / restarts)}, 1 / plan->healthy_pace());
  }
}

TEST_CASE("C4P has no collision on a healthy 1:1 fabric", "[fabric]") {
  const std::string topology = GENERATE("topology=fat_tree", "topology=rail");
  const std::string ports = GENERATE("ports=14", "ports=16", "ports=64");
  const std::string placement = GENERATE("placement=packed", "placement=scattered");
  const bool dual = GENERATE(false, true);
  CAPTURE(topology, ports, placement, dual);
  const auto plan = fabric_plan(
      48, 4,
      {"routing=c4p", topology, ports, placement, fmt::format("dual_port={}", dual),
       dual ? "queue_pairs=2" : "queue_pairs=1", "tenants=2", "tenant_nodes=5", "pipeline_stages=4",
       "pipeline_share=0.3", "expert_nodes=6", "expert_share=0.3"});
  CHECK(plan->blueprint().phases.size() == 3);
  CHECK(plan->healthy_pace() == 1);
}

TEST_CASE("oversubscription slows only what leaves a leaf", "[fabric]") {
  // A leaf has 12 ports down and 4 up, so it holds one node, or one rail of 12 nodes.
  const std::string routing = GENERATE("routing=c4p", "routing=spray");
  std::vector<std::string> settings{routing, "ports=16", "oversubscription=3", "communication=0.2"};
  CHECK(fabric_plan(12, 12, settings)->healthy_pace() == near(0.8 + 0.2 * 3));
  settings.emplace_back("topology=rail");
  CHECK(fabric_plan(12, 12, settings)->healthy_pace() == 1);
}

TEST_CASE("a BCube's rings use all its levels", "[fabric]") {
  // A ring needs another level at each carry, so the slowest link is shared by two.
  const auto pace = [](const char* routing) {
    return fabric_plan(64, 8, {"topology=bcube", "bcube_k=2", routing})->healthy_pace();
  };
  CHECK(pace("routing=spray") > 1);
  CHECK(pace("routing=spray") <= pace("routing=c4p"));
  CHECK(pace("routing=c4p") <= 2);
  CHECK(pace("routing=c4p") < pace("routing=ecmp"));
}

TEST_CASE("a layout gives rings, neighbouring stages and all-to-alls", "[fabric]") {
  using Pairs = std::set<std::pair<Id, Id>>;
  const Scenario scenario = fabric_scenario(24, 4, {"routing=spray"});
  const FabricPlan plan(scenario, {4, 2, 4, 2, 3, {0.1, 0.1, 0.1, 0.1}});
  std::array<Pairs, collective_count> expected;
  for (Id node = 0; node < 24; ++node) {
    expected[0].emplace(node, node / 8 * 8 + (node + 2) % 8);
    expected[1].emplace(node, node ^ 1);
    if (node < 16) expected[2].insert({{node, node + 8}, {node + 8, node}});
    expected[3].emplace(node, node ^ 2);
  }
  for (std::size_t phase = 0; phase < collective_count; ++phase) {
    CHECK(nodes_that_talk(plan, phase) == expected[phase]);
  }
  Pairs over_context;
  for (Id node = 0; node < 24; ++node) over_context.emplace(node, node ^ 1);
  CHECK(nodes_that_talk(FabricPlan(scenario, {4, 2, 4, 2, 3, {0, 0, 0, 0.1}, 4}), 0) ==
        over_context);
  const auto all_to_all = [&](std::int64_t experts) {
    return nodes_that_talk(FabricPlan(scenario, {1, 1, 96, experts, 1, {0, 0, 0, 0.5}}), 0).size();
  };
  CHECK(all_to_all(16) == 24UL * 3);
  CHECK(all_to_all(96) == 24UL * fabric::most_peers);
  CHECK(FabricPlan(scenario, {1, 1, 96, 4, 1, {0, 0, 0, 0.5}}).blueprint().phases.empty());
}

TEST_CASE("rates are max-min fair", "[fabric]") {
  constexpr Id resources = 12;
  Stream stream({1, GENERATE(range<std::uint64_t>(0, 200))}, Purpose("strands"));
  const auto below = [&](Id count) { return choose(stream.next(), count).index; };
  std::vector<double> capacities(resources);
  for (double& capacity : capacities) capacity = 1 + below(4);
  fabric::Subflows subflows;
  for (Id flow = 0, count = 1 + below(30); flow < count; ++flow) {
    const std::set<Id> way{below(resources), below(resources), below(resources)};
    subflows.add(flow, 1 + static_cast<std::int32_t>(below(3)),
                 std::vector(way.begin(), way.end()));
  }
  const std::vector<double> rates = fabric::max_min_rates(subflows, capacities);
  std::vector<double> used(resources);
  std::vector<double> fastest(resources);
  for (const fabric::Subflow& subflow : subflows.all) {
    for (const Id step : subflows.path_of(subflow)) {
      used[step] += rates[subflow.flow] * subflow.weight;
      fastest[step] = std::max(fastest[step], rates[subflow.flow]);
    }
  }
  for (Id step = 0; step < resources; ++step) CHECK(used[step] <= capacities[step] + 1e-12);
  for (const fabric::Subflow& subflow : subflows.all) {
    const auto way = subflows.path_of(subflow);
    CHECK(std::any_of(way.begin(), way.end(), [&](Id step) {
      return used[step] > capacities[step] - 1e-12 && rates[subflow.flow] > fastest[step] - 1e-12;
    }));
  }
}

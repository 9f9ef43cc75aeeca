#include <bit>
#include <numeric>

#include "fabrics.hpp"

using namespace faultline;
using namespace faultline::test;
using fabric::Id;

namespace {

using FabricSettings = std::vector<std::string>;

/// The part of each vertex, by merging the ends of working links until nothing changes.
std::vector<Id> parts_of(const fabric::Graph& graph, const fabric::Health& health) {
  std::vector<Id> parts(graph.vertices());
  std::iota(parts.begin(), parts.end(), 0);
  for (Id link = 0; link < graph.links.size(); ++link) {
    const fabric::Link ends = graph.links[link];
    if (!health.works(link) || !graph.forwards(ends.lower)) continue;
    std::replace(parts.begin(), parts.end(), Id{parts[ends.lower]}, Id{parts[ends.upper]});
  }
  return parts;
}

std::vector<bool> cut_off_by_definition(const fabric::Graph& graph, const fabric::Health& health) {
  const std::vector<Id> parts = parts_of(graph, health);
  const auto leaves = std::span(parts).first(graph.tier_switches[1]).subspan(graph.terminals());
  Id main = fabric::none;
  for (Id leaf = graph.terminals(); leaf < graph.tier_switches[1]; ++leaf) {
    if (health.alive(leaf) && std::count(leaves.begin(), leaves.end(), parts[leaf]) >
                                  std::count(leaves.begin(), leaves.end(), main)) {
      main = parts[leaf];
    }
  }
  std::vector<bool> cut_off(graph.places);
  for (Id terminal = 0; terminal < graph.terminals(); ++terminal) {
    const auto arcs = graph.leaving[terminal];
    if (std::none_of(arcs.begin(), arcs.end(), [&](Id arc) {
          return health.works_but_for(fabric::link_of(arc), terminal) &&
                 parts[graph.head(arc)] == main;
        })) {
      cut_off[terminal / graph.terminals_per_place()] = true;
    }
  }
  return cut_off;
}

/// Every flow between two reachable terminals is whole, and on ways that work and join them.
void check_strands(const fabric::Blueprint& blueprint, fabric::LiveFabric& live) {
  const fabric::Graph& graph = blueprint.graph();
  const fabric::Subflows subflows = live.flows(0).subflows();
  std::vector<std::int32_t> slices(blueprint.phases[0].connections.size() * blueprint.queue_pairs);
  bool sound = true;
  for (const fabric::Subflow& subflow : subflows.all) {
    const auto ends = blueprint.phases[0].connections[subflow.flow / blueprint.queue_pairs];
    slices[subflow.flow] += subflow.weight;
    Id vertex = ends.from;
    for (const Id arc : subflows.path_of(subflow)) {
      sound = sound && graph.tail(arc) == vertex && (vertex == ends.from || graph.forwards(vertex));
      vertex = graph.head(arc);
    }
    const bool stands_in =
        !live.connectivity().reachable(ends.from) || !live.connectivity().reachable(ends.to);
    sound = sound && vertex == ends.to &&
            (stands_in || live.health().all_work(subflows.path_of(subflow)));
  }
  REQUIRE(sound);
  REQUIRE(slices == std::vector(slices.size(), blueprint.slices));
}

/// Fails and mends at random, with a few faults open at a time, and gives the pace after each.
std::vector<double> paces_of_a_history(FabricState& state, const FabricPlan& plan, int events) {
  Stream stream({7, 0}, Purpose("history"));
  const auto below = [&](std::size_t count) {
    return choose(stream.next(), static_cast<Id>(count)).index;
  };
  constexpr Id server = dead_switch + 1;
  std::vector<std::pair<Id, Id>> open;
  std::vector<double> paces;
  state.restart({7, 0});
  for (int event = 0; event < events; ++event) {
    if (below(4) == 0) {
      state.restart_job();
    } else if (const Id which = below(open.size() + 3); which < open.size()) {
      const auto [mode, unit] = open[which];
      mode == server ? state.server_up(unit) : state.mend(mode, unit);
      open.erase(open.begin() + which);
    } else {
      const Id mode = below(server + 1);
      const Id unit = below(mode == server ? plan.blueprint().cluster_nodes : plan.units(mode));
      mode == server ? state.server_down(unit) : state.fail(mode, unit);
      open.emplace_back(mode, unit);
    }
    paces.push_back(state.pace());
  }
  return paces;
}

double mean_speed(const std::vector<double>& paces) {
  double sum = 0;
  for (const double pace : paces) sum += 1 / pace;
  return sum / static_cast<double>(paces.size());
}

}  // namespace

TEST_CASE("nodes are cut off as the definition says, under every set of faults", "[fabric]") {
  struct Small {
    int nodes;
    FabricSettings settings;
  };
  Small small = GENERATE(Small{6, {"ports=4"}}, Small{4, {"ports=4", "dual_port=true"}},
                         Small{5, {"ports=4", "tiers=3"}}, Small{4, {"topology=bcube"}},
                         Small{7, {"topology=bcube"}});
  small.settings.insert(small.settings.end(),
                        {GENERATE("routing=c4p", "routing=ecmp"), "queue_pairs=2"});
  CAPTURE(small.settings);
  const auto plan = fabric_plan(small.nodes, 1, small.settings);
  const fabric::Blueprint& blueprint = plan->blueprint();
  const fabric::Graph& graph = blueprint.graph();
  const bool of_links = GENERATE(false, true);
  std::vector<fabric::Element> elements;
  for (Id vertex = 0; vertex < graph.vertices() && !of_links; ++vertex) {
    if (graph.forwards(vertex)) elements.push_back({vertex});
  }
  // At most the top 16 links. Those below them cut off only their own node.
  for (Id link = graph.tier_links.back(); link > 0 && of_links && elements.size() < 16; --link) {
    elements.push_back({fabric::none, link - 1, 1});
  }

  fabric::LiveFabric live(blueprint, FabricSolver::incremental);
  std::vector<bool> told(graph.places);
  for (Id step = 1; step < 1U << elements.size(); ++step) {  // a Gray code visits every subset
    const auto which = static_cast<Id>(std::countr_zero(step));
    const bool mend = live.health().find(which) != nullptr;
    for (const Id node : mend ? live.close(which) : live.open({which, elements[which]})) {
      told[node] = !told[node];
    }
    if (told != cut_off_by_definition(graph, live.health())) FAIL("wrong at step " << step);
    if (step % 16 == 1) check_strands(blueprint, live);
  }
}

TEST_CASE("with 1 of 8 uplinks down C4P reaches 95% of 7/8", "[fabric]") {
  const std::string pairs = GENERATE("queue_pairs=1", "queue_pairs=2", "queue_pairs=16");
  const auto speed = [&](const char* routing, std::size_t mode, Id unit) {
    FabricState state(fabric_plan(
        16, 8, {"ports=16", routing, pairs, "failure.c.tier=spine", "failure.e.tier=spine"}));
    CHECK(state.fail(mode, unit).empty());
    return 1 / state.pace();
  };
  for (const std::size_t mode : {dead_link, dead_switch}) {
    CHECK(speed("routing=spray", mode, 3) == near(7.0 / 8));
    CHECK(speed("routing=c4p", mode, 3) >= 0.95 * 7 / 8);
    CHECK(speed("routing=c4p", mode, 3) <= 7.0 / 8);
  }
}

TEST_CASE("C4P shifts load off a degraded link, and shuns a switch that flaps", "[fabric]") {
  const auto speed = [](const char* routing, std::size_t mode) {
    FabricState state(
        fabric_plan(16, 8, {"ports=16", routing, "failure.a.tier=spine", "failure.b.tier=spine"}));
    state.fail(mode, 3);
    return 1 / state.pace();
  };
  CHECK(speed("routing=spray", degraded_link) == near(7.25 / 8));
  CHECK(speed("routing=c4p", degraded_link) > 7.0 / 8);
  CHECK(speed("routing=spray", flapping_switch) == near(7.5 / 8));
  CHECK(speed("routing=c4p", flapping_switch) == Approx(7.0 / 8 - 0.02).margin(0.02));
}

TEST_CASE("faults overlap, and only a node's last link cuts it off", "[fabric]") {
  const auto plan = fabric_plan(
      8, 2,
      {"ports=8", "dual_port=true", "communication=0.2", GENERATE("routing=c4p", "routing=spray")});
  const auto listed = [](FabricState::Nodes nodes) {
    return std::vector(nodes.begin(), nodes.end());
  };
  FabricState state(plan);
  CHECK(state.fail(dead_link, 1).empty());  // the second port of node 0's first NIC
  CHECK(state.pace() == near(0.8 + 0.2 * 2));
  CHECK_FALSE(state.in_service(dead_link, 1));
  CHECK(state.in_service(degraded_link, 1));
  CHECK(listed(state.fail(dead_switch, 0)) == std::vector<Id>{0});
  CHECK(listed(state.fail(dead_switch, 1)) == std::vector<Id>{1});
  CHECK(state.pace() == 1);  // spares stand in for both
  CHECK(state.fail(dead_nic, 0).empty());
  CHECK(listed(state.mend(dead_switch, 0)) == std::vector<Id>{1});
  CHECK(state.cut_off(0));
  CHECK(listed(state.mend(dead_nic, 0)) == std::vector<Id>{0});
  CHECK(state.mend(dead_link, 1).empty());
  CHECK(state.pace() == near(0.8 + 0.2 * 2));  // its leaf is still down
  state.mend(dead_switch, 1);
  CHECK(state.pace() == 1);
}

TEST_CASE("a dead server is a dead path only in a BCube", "[fabric]") {
  FabricState cube(fabric_plan(4, 1, {"topology=bcube", "routing=c4p"}));
  cube.fail(dead_nic, 0);  // node 0 is left with its link to node 2
  CHECK(cube.server_down(2).size() == 1);
  CHECK(cube.cut_off(0));
  CHECK(cube.server_up(2).size() == 1);
  CHECK_FALSE(cube.cut_off(0));
  CHECK_FALSE(fabric_plan(4, 1, {"routing=c4p"})->servers_forward());
}

TEST_CASE("the fast path keeps pace with the full solver", "[fabric]") {
  FabricSettings settings =
      GENERATE(FabricSettings{"ports=12", "oversubscription=2"},
               FabricSettings{"ports=12", "topology=rail", "dual_port=true", "queue_pairs=2"},
               FabricSettings{"topology=bcube", "bcube_k=2"});
  const int tenants = GENERATE(0, 4);
  settings.insert(settings.end(), {GENERATE("routing=ecmp", "routing=c4p", "routing=spray"),
                                   GENERATE("placement=packed", "placement=scattered"),
                                   "communication=0.5", "pipeline_stages=4", "pipeline_share=0.1",
                                   fmt::format("tenants={}", tenants), "tenant_nodes=6"});
  CAPTURE(settings);
  const auto plan = fabric_plan(32, 2, settings);
  FabricState fast(plan);
  FabricState full(plan, FabricSolver::full);
  const std::vector<double> paces = paces_of_a_history(fast, *plan, 400);
  const std::vector<double> solved = paces_of_a_history(full, *plan, 400);
  CHECK(mean_speed(paces) == near(mean_speed(solved), tenants == 0 ? 1e-12 : 0.002));
  CHECK(*std::max_element(paces.begin(), paces.end()) > plan->healthy_pace());
  CHECK(paces_of_a_history(fast, *plan, 400) == paces);  // a restart leaves nothing behind
}

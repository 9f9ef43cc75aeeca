#include "engine/fleet/bitset_fleet.hpp"

#include <fmt/format.h>

#include <queue>

#include "engine/fleet/time_heap.hpp"
#include "faultline/scenario/load.hpp"
#include "reference/cluster.hpp"
#include "support/catch.hpp"

namespace faultline::test {
namespace {

/// The fleet and the reference's node-by-node cluster, put through the same events.
class Twins {
 public:
  Twins(const Scenario& scenario, const Model& model, BitsetFleet& fleet)
      : scenario_(scenario), model_(model), fleet_(fleet), plain_(scenario.cluster) {}

  void try_fault(std::uint32_t mode_index, std::uint64_t bits, double now) {
    const Mode& mode = model_.cluster.modes[mode_index];
    const Fault fault{mode_index, 0, choose(bits, mode.sites).index * mode.nodes_per_site};
    REQUIRE(fleet_.in_service(mode, fault, now) ==
            plain_.in_service(unit_of(fault), span_of(fault)));
    if (!fleet_.in_service(mode, fault, now)) return;
    fleet_.take_out(mode, fault, now);
    fleet_.send_to_repair(fault, now);
    plain_.set_out(unit_of(fault), span_of(fault), true, now);
    plain_.release(span_of(fault));
  }

  void finish_repairs(double now) {
    while (fleet_.next_repair() <= now) {
      const Fault fault = fleet_.finish_repair(now);
      plain_.set_out(unit_of(fault), span_of(fault), false, now);
    }
  }

  void fill_job(bool first) {
    if (first) fleet_.start_job();
    plain_.fill_job({0, model_.cluster.nodes}, model_.job.nodes,
                    first ? reference::Order::number : reference::Order::idle_time);
    REQUIRE(fleet_.top_up(0) == (plain_.held() == model_.job.nodes));
    REQUIRE(fleet_.nodes_out() == plain_.nodes_out());
    std::uint32_t node = 0;
    while (node < model_.cluster.nodes &&
           fleet_.touches_job(model_.cluster.modes[0], {0, 0, node}) ==
               plain_.touches_job(Unit::node, {node, node + 1})) {
      ++node;
    }
    REQUIRE(node == model_.cluster.nodes);
  }

 private:
  [[nodiscard]] Unit unit_of(const Fault& fault) const {
    return scenario_.failures[fault.mode].unit;
  }

  [[nodiscard]] reference::Span span_of(const Fault& fault) const {
    return {fault.first_node,
            std::min(fault.first_node + model_.cluster.modes[fault.mode].nodes_per_site,
                     model_.cluster.nodes)};
  }

  const Scenario& scenario_;
  const Model& model_;
  BitsetFleet& fleet_;
  reference::Cluster plain_;
};

std::uint32_t mostly_nodes(std::uint32_t in_200) {
  return in_200 < 170 ? 0 : in_200 < 195 ? 1 : in_200 < 199 ? 2 : 3;
}

TEST_CASE("the job gets the same nodes as from a node-by-node search", "[engine]") {
  const auto seed = GENERATE(range<std::uint64_t>(0, 30));
  Stream random({seed, 0}, Purpose("fleet test"));
  const auto below = [&](std::uint32_t count) { return choose(random.next(), count).index; };
  const std::uint32_t nodes = 2 + below(300);
  // Whole hours throughout, so that many nodes return at the same instant.
  const Scenario scenario =
      parse_scenario(fmt::format(R"(
    cluster = {{ nodes = {}, nodes_per_rack = {}, racks_per_pod = {} }}
    job = {{ nodes = {}, work = "1 h" }}
    failure.a = {{ unit = "node", afr = 1, repair = {{ dist = "empirical", values = ["0 h", "2 h", "9 h"] }} }}
    failure.b = {{ unit = "rack", afr = 1, repair = "3 h" }}
    failure.c = {{ unit = "pod", afr = 1, repair = "2 h" }}
    failure.d = {{ unit = "cluster", afr = 1, repair = "1 h" }}
  )",
                                 nodes, 1 + below(9), 1 + below(20), 1 + below(nodes)));
  const Model model = resolve(scenario);
  BitsetFleet fleet(model);
  for (std::uint64_t trajectory = 0; trajectory < 2; ++trajectory) {
    fleet.restart({seed, trajectory});
    Twins twins(scenario, model, fleet);
    for (int hour = -20; hour < 500; ++hour) {
      for (std::uint32_t faults = below(4); faults > 0; --faults) {
        twins.try_fault(mostly_nodes(below(200)), random.next(), hour);
      }
      twins.finish_repairs(hour);
      if (hour == 0 || (hour > 0 && below(2) == 0)) twins.fill_job(hour == 0);
    }
  }
}

TEST_CASE("the heaps give events in order of time", "[engine]") {
  struct Event {
    double time;
  };
  Stream random({1, 0}, Purpose("heap test"));
  EventHeap<Event> heap;
  TimeHeap times;
  std::priority_queue<double, std::vector<double>, std::greater<>> plain;
  for (std::uint32_t step = 0; step < 20'000; ++step) {
    const bool growing = step / 1000 % 2 == 0;
    if (plain.empty() || choose(random.next(), 10).index < (growing ? 7 : 2)) {
      const double time = choose(random.next(), 500).index - 250.0;
      heap.push({time});
      times.push(time);
      plain.push(time);
    } else {
      REQUIRE(heap.pop().time == plain.top());
      times.pop();
      plain.pop();
    }
    REQUIRE(heap.next_time() == (plain.empty() ? never : plain.top()));
    REQUIRE(times.next_time() == heap.next_time());
  }
}

}  // namespace
}  // namespace faultline::test

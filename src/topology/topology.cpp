#include "faultline/topology/topology.hpp"

#include <algorithm>
#include <limits>

namespace faultline::fabric {
namespace {

/// Returns the cost of one more flow on the path. The eighth power lets the fullest links dominate.
double crowding(const Path& path, const std::vector<std::int32_t>& loads) {
  double sum = 0;
  for (const Id arc : path.steps()) {
    const double square = (loads[arc] + 1.0) * (loads[arc] + 1.0);
    sum += square * square * square * square;
  }
  return sum;
}

Id least_crowded(const Topology& topology, Connection connection, Id first, Id count,
                 const std::vector<std::int32_t>& loads) {
  Path path;
  Id best = none;
  double least = std::numeric_limits<double>::infinity();
  for (Id step = 0; step < count && (step < topology.breadth || best == none); ++step) {
    const Id number = (first + step) % count;
    if (!topology.path(connection, number, path)) continue;
    if (const double cost = crowding(path, loads); cost < least) {
      least = cost;
      best = number;
    }
  }
  return best;
}

}  // namespace

std::vector<Id> Topology::spread(std::span<const Connection> connections, Id queue_pairs) const {
  constexpr int passes = 4;
  std::vector<Id> numbers(connections.size() * queue_pairs);
  std::vector<std::int32_t> loads(graph.arcs());
  Path arcs;
  for (int pass = 0; pass < passes; ++pass) {
    for (Id flow = 0; flow < numbers.size(); ++flow) {
      const Connection connection = connections[flow / queue_pairs];
      const auto load = [&](std::int32_t change) {
        path(connection, numbers[flow], arcs);
        for (const Id arc : arcs.steps()) loads[arc] += change;
      };
      if (pass > 0) load(-1);
      // The first pass uses no detours, because links look free until all flows are placed.
      const PathCount count = paths(connection);
      numbers[flow] = least_crowded(*this, connection, numbers[flow],
                                    pass == 0 ? count.shortest : count.all, loads);
      load(1);
    }
  }
  return numbers;
}

}  // namespace faultline::fabric

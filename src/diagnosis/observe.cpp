#include <algorithm>
#include <limits>

#include "faultline/diagnosis/generator.hpp"

namespace faultline::diagnosis {
namespace {

struct NodeClock {
  double offset = 0;
  double rate = 1;

  [[nodiscard]] double at(double time) const { return offset + rate * time; }
};

std::vector<NodeClock> node_clocks(std::size_t nodes, double most_offset, Stream& stream) {
  constexpr double most_drift = 5e-5;
  std::vector<NodeClock> clocks(nodes);
  for (NodeClock& clock : clocks) {
    clock.offset = 2 * most_offset * open_uniform(stream.next()) - most_offset;
    clock.rate += 2 * most_drift * open_uniform(stream.next()) - most_drift;
  }
  return clocks;
}

}  // namespace

Telemetry observe(Telemetry truth, const Training& training, double from, double now,
                  TrajectoryKey key) {
  Stream stream(key, Purpose("monitor"));
  const std::vector<NodeClock> clocks =
      node_clocks(truth.nodes.size(), training.clock_offset, stream);
  const Chance loss(training.missing);
  // Every record draws, seen or not, so that a lost record stays lost at the next poll.
  const auto unseen = [&](double start, double end) {
    return loss.happens(stream.next()) || start > now || end < from;
  };
  std::erase_if(truth.collectives, [&](const Collective& c) { return unseen(c.start, c.end); });
  std::erase_if(truth.transfers,
                [&](const Transfer& t) { return unseen(t.start, t.start + t.seconds); });

  for (Collective& record : truth.collectives) {
    const NodeClock& clock = clocks[truth.ranks[record.rank].node];
    record.finished = record.end <= now;
    record.start = clock.at(record.start);
    record.end = clock.at(std::min(record.end, now));
  }
  for (Transfer& record : truth.transfers) {
    if (record.start + record.seconds > now) {
      record.seconds = std::numeric_limits<float>::infinity();
    }
    record.start = clocks[truth.ranks[record.source].node].at(record.start);
  }
  return truth;
}

Telemetry generate(const Training& training, const std::vector<Injection>& faults,
                   std::uint32_t iterations, TrajectoryKey key) {
  Telemetry truth = simulate(training, faults, iterations, key);
  double last = 0;
  for (const Collective& record : truth.collectives) {
    last = std::max(last, record.finished ? record.end : record.start);
  }
  return observe(std::move(truth), training, 0, last + 60, key);
}

}  // namespace faultline::diagnosis

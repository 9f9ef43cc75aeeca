#include "diagnosis/delay_matrix.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include "diagnosis/grouped.hpp"
#include "diagnosis/link_tiers.hpp"

namespace faultline::diagnosis {
namespace {

/// Transfers whose sizes share an exponent and two more bits are within 25% of each other.
std::uint32_t class_of(const Transfer& transfer, bool local) {
  return (std::bit_cast<std::uint32_t>(transfer.bytes) >> 21) * 2 + (local ? 1 : 0);
}

float log_pace(const Transfer& transfer) {
  return static_cast<float>(std::log(double{transfer.seconds} / std::max(transfer.bytes, 1.0F)));
}

bool is_timed(const Transfer& transfer) { return transfer.finished() && transfer.seconds > 0; }

std::vector<std::span<Transfer>> by_connection(Grouped<Transfer>& by_source, std::size_t ranks) {
  std::vector<std::span<Transfer>> connections;
  const auto earlier = [](const Transfer& a, const Transfer& b) { return a.start < b.start; };
  for (RankId source = 0; source < ranks; ++source) {
    const std::span<Transfer> row = by_source[source];
    std::stable_sort(row.begin(), row.end(), [](const Transfer& a, const Transfer& b) {
      return a.destination < b.destination;
    });
    for_each_run(
        row, [](const Transfer& transfer) { return transfer.destination; },
        [&](std::span<Transfer> run) {
          if (!std::is_sorted(run.begin(), run.end(), earlier)) {
            std::stable_sort(run.begin(), run.end(), earlier);
          }
          connections.push_back(run);
        });
  }
  return connections;
}

/// The usual pace is the median, unless several are clearly quicker. Then the rest cross a slower
/// tier of the network, and every class must take the same tier as its standard.
float usual_among(std::vector<float>& paces, double least) {
  std::sort(paces.begin(), paces.end());
  const float median = paces[(paces.size() - 1) / 2];
  const std::size_t few = std::max<std::size_t>(4, paces.size() / 50);
  for (std::size_t first = 0, end = 1; paces[first] < median - least; first = end++) {
    while (end < paces.size() && paces[end] - paces[end - 1] < least / 2) ++end;
    if (end == paces.size() || paces[end] > median) break;
    if (end - first >= few) return paces[(first + end - 1) / 2];
  }
  return median;
}

/// The usual pace of each class. Each connection has one vote, however busy it is.
std::map<std::uint32_t, float> usual_paces(const std::vector<std::span<Transfer>>& connections,
                                           const DelayMatrix& matrix, double threshold) {
  std::map<std::uint32_t, std::vector<float>> votes;
  for (std::size_t i = 0; i < connections.size(); ++i) {
    std::map<std::uint32_t, std::vector<float>> paces;
    for (const Transfer& transfer : connections[i]) {
      if (!is_timed(transfer)) continue;
      paces[class_of(transfer, matrix[i].local)].push_back(log_pace(transfer));
    }
    for (auto& [kind, own] : paces) votes[kind].push_back(median_of(own));
  }
  std::map<std::uint32_t, float> usual;
  for (auto& [kind, all] : votes) {
    if (all.size() > 1) usual[kind] = usual_among(all, std::log1p(threshold));
  }
  return usual;
}

}  // namespace

DelayMatrix delay_matrix(const Telemetry& telemetry, double threshold,
                         std::vector<std::string>& notes) {
  Grouped<Transfer> by_source(telemetry.transfers, telemetry.ranks.size(),
                              [](const Transfer& transfer) { return transfer.source; });
  const auto connections = by_connection(by_source, telemetry.ranks.size());
  DelayMatrix matrix;
  matrix.reserve(connections.size());
  for (const std::span<Transfer> transfers : connections) {
    const Transfer& last = transfers.back();
    const bool local = telemetry.same_node(last.source, last.destination);
    matrix.push_back({.source = last.source,
                      .destination = last.destination,
                      .local = local,
                      .stuck = !last.finished()});
  }

  const auto usual = usual_paces(connections, matrix, threshold);
  std::map<std::pair<bool, std::size_t>, Jitter> pools;  // more samples make a steadier series
  std::vector<Jitter*> jitters;
  std::vector<float> excess;
  std::vector<TimedLink> links;
  for (std::size_t i = 0; i < matrix.size(); ++i) {
    excess.clear();
    for (const Transfer& transfer : connections[i]) {
      const auto pace = usual.find(class_of(transfer, matrix[i].local));
      if (!is_timed(transfer) || pace == usual.end()) continue;
      excess.push_back(log_pace(transfer) - pace->second);
    }
    matrix[i].series = Series::of(excess);
    jitters.push_back(&pools[{matrix[i].local, std::bit_width(excess.size() / Series::most)}]);
    jitters.back()->add(matrix[i].series);
    links.push_back({{matrix[i].source, matrix[i].destination}, &matrix[i].series});
  }
  allow_for_tiers(telemetry, links, threshold, "connections", notes);
  for (std::size_t i = 0; i < matrix.size(); ++i) {
    matrix[i].judgement = judge(matrix[i].series, *jitters[i], threshold);
  }
  return matrix;
}

}  // namespace faultline::diagnosis

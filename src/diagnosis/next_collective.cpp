#include "diagnosis/next_collective.hpp"

#include <algorithm>
#include <map>

namespace faultline::diagnosis {
namespace {

/// The communicator that a rank used next after each collective of one communicator, indexed by how
/// many sequence numbers ago that was. A lost record therefore does not shift the pattern.
using Successors = std::vector<std::optional<std::uint32_t>>;

Successors successors_of(const std::vector<Collective>& records) {
  constexpr std::int64_t furthest = 512;
  const Collective& last = records.back();
  Successors successors;
  for (std::size_t i = 0; i + 1 < records.size(); ++i) {
    const std::int64_t ago = last.sequence - records[i].sequence;
    if (records[i].communicator != last.communicator || ago <= 0 || ago > furthest) continue;
    const auto place = static_cast<std::size_t>(ago);
    successors.resize(std::max(successors.size(), place + 1));
    successors[place] = records[i + 1].communicator;
  }
  return successors;
}

/// The shift under which the pattern agrees best with itself.
std::size_t period_of(const Successors& successors) {
  std::size_t period = 1;
  double best = 0;
  for (std::size_t shift = 1; 2 * shift < successors.size(); ++shift) {
    double same = 0;
    double compared = 1;  // so that more agreements beat fewer
    for (std::size_t i = shift; i < successors.size(); ++i) {
      if (!successors[i] || !successors[i - shift]) continue;
      ++compared;
      if (successors[i] == successors[i - shift]) ++same;
    }
    if (same / compared <= best) continue;
    best = same / compared;
    period = shift;
  }
  return period;
}

std::optional<std::uint32_t> likeliest(const Successors& successors) {
  const std::size_t period = period_of(successors);
  std::map<std::uint32_t, int> votes;
  for (std::size_t ago = period; ago < successors.size(); ago += period) {
    if (const auto successor = successors[ago]) ++votes[*successor];
  }
  const auto most = std::max_element(votes.begin(), votes.end(),
                                     [](auto& a, auto& b) { return a.second < b.second; });
  return most == votes.end() ? std::nullopt : std::optional(most->first);
}

}  // namespace

std::vector<std::optional<std::uint32_t>> next_communicators(const Telemetry& telemetry,
                                                             const std::vector<bool>& wanted) {
  std::map<RankId, std::vector<Collective>> histories;
  for (const Collective& record : telemetry.collectives) {
    if (wanted[record.rank]) histories[record.rank].push_back(record);
  }
  std::vector<std::optional<std::uint32_t>> next(wanted.size());
  for (auto& [rank, records] : histories) {
    std::sort(records.begin(), records.end(), [](auto& a, auto& b) { return a.start < b.start; });
    next[rank] = likeliest(successors_of(records));
  }
  return next;
}

}  // namespace faultline::diagnosis

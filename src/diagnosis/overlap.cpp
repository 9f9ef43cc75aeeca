#include "diagnosis/overlap.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <utility>

namespace faultline::diagnosis {
namespace {

/// How many records begin during the first. Those at its very start are one batch with it, and
/// those at its very end show only that the end was logged late.
std::size_t begun_during(std::span<const Collective> records) {
  const Collective& first = records.front();
  if (records.size() == 1 || !first.finished || records[1].start >= first.end) return 0;
  const auto before = [&](double time) {
    const auto end = std::partition_point(records.begin() + 1, records.end(),
                                          [&](auto& record) { return record.start < time; });
    return static_cast<std::size_t>(end - records.begin()) - 1;
  };
  const double edge = 0.05 * (first.end - first.start);
  return before(first.end - edge) > before(first.start + edge) ? before(first.end) : 0;
}

}  // namespace

Overlap::Overlap(std::size_t communicators, std::span<const History> histories)
    : groups_(communicators) {
  for (const History records : histories) learn(records);
  compare_pairs(histories);
}

/// Counts how often a pair's members are out of step. One call apart is mostly a lost record.
void Overlap::compare_pairs(std::span<const History> histories) {
  std::map<std::pair<std::uint32_t, std::int64_t>, std::size_t> first_members;
  for (const History records : histories) {
    std::map<std::uint32_t, std::size_t> previous;
    for (std::size_t i = 0; i < records.size(); ++i) {
      const std::uint32_t communicator = records[i].communicator;
      Group& group = groups_[communicator];
      if (group.members != 2 || group.background.empty()) continue;
      const std::size_t calls =
          i - std::exchange(previous.try_emplace(communicator, i).first->second, i);
      if (calls == 0) continue;
      const std::size_t other =
          first_members.try_emplace({communicator, records[i].sequence}, calls).first->second;
      if (calls > other + 1 || other > calls + 1) ++group.out_of_step;
    }
  }
}

void Overlap::learn(History records) {
  for (std::size_t i = 0; i < records.size(); ++i) {
    const Collective& record = records[i];
    Group& group = groups_[record.communicator];
    if (group.latest_member != record.rank) ++group.members;
    group.latest_member = record.rank;
    const std::size_t begun = begun_during(records.subspan(i));
    if (begun == 0) continue;
    Reach& reach = group.background[record.sequence];
    if (begun > reach.records) reach = {.records = begun};
    if (begun == reach.records &&
        (records[i + begun].end < record.end || begun_during(records.subspan(i + begun)) > 0)) {
      reach.may_wait = true;
    }
  }
}

std::vector<double> Overlap::computing_before(History records) const {
  constexpr double forever = std::numeric_limits<double>::infinity();
  // Until its record is reached, each entry holds the time up to which the rank may have waited.
  std::vector<double> gaps(records.size(), -forever);
  const auto may_wait_until = [&](std::size_t gap, double until) {
    if (gap < gaps.size()) gaps[gap] = std::max(gaps[gap], until);
  };
  double free_since = records.empty() ? 0 : records.front().start;
  for (std::size_t i = 0; i < records.size(); ++i) {
    const Collective& record = records[i];
    gaps[i] = std::max(record.start - std::max(free_since, gaps[i]), 0.0);
    free_since = std::max(free_since, record.start);
    const Group& group = groups_[record.communicator];
    const auto reach = group.background.find(record.sequence);
    if (!record.finished) continue;
    if (reach == group.background.end()) {
      free_since = std::max(free_since, record.end);
    } else if (group.members == 1 || group.out_of_step > 2) {
      // A sender and its receiver run different programs, so each counts for itself.
      const std::size_t begun = begun_during(records.subspan(i));
      if (begun == 0) free_since = std::max(free_since, record.end);
      may_wait_until(i + begun + 1, record.end);
    } else if (reach->second.may_wait) {
      may_wait_until(i + reach->second.records + 1,
                     forever);  // for all members, so that they stay alike
    }
  }
  return gaps;
}

}  // namespace faultline::diagnosis

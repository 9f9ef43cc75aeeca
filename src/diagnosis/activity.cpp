#include "diagnosis/activity.hpp"

#include <algorithm>
#include <limits>
#include <tuple>

#include "diagnosis/grouped.hpp"
#include "diagnosis/overlap.hpp"

namespace faultline::diagnosis {
namespace {

/// Fills an Activity from the records of one rank after another, each in order of time.
class HistoryScanner {
 public:
  HistoryScanner(Activity& activity, const Overlap& overlap)
      : activity_(activity), overlap_(overlap), visits_(activity.groups.size()) {}

  void scan(RankId rank, std::span<const Collective> records) {
    computing_ = 0;
    position_ = 0;
    visited_.clear();
    const std::vector<double> gaps = overlap_.computing_before(records);
    for (std::size_t i = 0; i < records.size(); ++i) {
      computing_ += gaps[i];
      take(rank, records[i]);
    }
    conclude();
  }

 private:
  /// The rank's latest record on a communicator.
  struct Visit {
    std::int64_t sequence = 0;
    std::uint32_t position = 0;
    double opened_at = 0;
    double computing = 0;
  };

  void take(RankId rank, const Collective& record) {
    Activity::Group& group = activity_.groups[record.communicator];
    Visit& visit = visits_[record.communicator];
    const bool first = group.participants.empty() || group.participants.back().rank != rank;
    if (first) {
      group.participants.emplace_back().rank = rank;
      visited_.push_back(record.communicator);
      visit = {};
    } else if (record.sequence == visit.sequence) {
      return;  // a duplicate; the more complete record was sorted first
    } else {
      if (record.sequence < visit.sequence) activity_.restart = record;
      if (record.sequence - 1 > visit.sequence) ++activity_.lost;
    }
    ++position_;

    Participant& participant = group.participants.back();
    const double inside = record.end - record.start;
    if (record.finished) {
      participant.finished = record.sequence;
      participant.open.reset();
      group.steps.push_back(
          {.sequence = record.sequence,
           .participant = static_cast<std::uint32_t>(group.participants.size() - 1),
           .records = first ? 0 : (position_ - visit.position) & 0x7fff'ffffU,
           .background = overlap_.is_background(record),
           .computing = static_cast<float>(computing_ - visit.computing),
           .inside = static_cast<float>(inside)});
      group.bytes = std::max(group.bytes, record.bytes);
      activity_.longest_seconds = std::max(activity_.longest_seconds, inside);
    } else if (!participant.open) {
      participant.open = record.sequence;
      participant.waited = inside;
      visit.opened_at = record.start;  // the parts of a batch share it, and run together
    }
    visit.sequence = record.sequence;
    visit.position = position_;
    visit.computing = computing_;
  }

  void conclude() {
    double oldest = std::numeric_limits<double>::infinity();
    for (const std::uint32_t group : visited_) {
      if (!activity_.groups[group].participants.back().open) continue;
      oldest = std::min(oldest, visits_[group].opened_at);
    }
    for (const std::uint32_t group : visited_) {
      Participant& participant = activity_.groups[group].participants.back();
      const Visit& visit = visits_[group];
      participant.queued = participant.open && visit.opened_at > oldest;
    }
  }

  Activity& activity_;
  const Overlap& overlap_;
  std::vector<Visit> visits_;
  std::vector<std::uint32_t> visited_;
  std::uint32_t position_ = 0;
  double computing_ = 0;
};

bool comes_before(const Collective& a, const Collective& b) {
  return std::tie(a.start, a.sequence, a.communicator, b.finished, b.end) <
         std::tie(b.start, b.sequence, b.communicator, a.finished, a.end);
}

void sort_by_sequence(std::vector<Step>& steps) {
  if (steps.empty()) return;
  const auto lower = [](const Step& a, const Step& b) { return a.sequence < b.sequence; };
  const auto extremes = std::minmax_element(steps.begin(), steps.end(), lower);
  const auto place = [least = extremes.first->sequence](const Step& step) {
    return static_cast<std::size_t>(step.sequence - least);
  };
  const std::size_t last = place(*extremes.second);
  if (last > 4 * steps.size()) return std::stable_sort(steps.begin(), steps.end(), lower);
  const Grouped<Step> sorted(steps, last + 1, place);
  std::copy(sorted.all().begin(), sorted.all().end(), steps.begin());
}

void add_declared_members(const Communicator& communicator,
                          std::vector<Participant>& participants) {
  const auto with_records = static_cast<std::ptrdiff_t>(participants.size());
  for (const RankId member : communicator.members) {
    const auto end = participants.begin() + with_records;
    const auto participant = std::partition_point(
        participants.begin(), end, [&](const Participant& each) { return each.rank < member; });
    if (participant == end || participant->rank != member)
      participants.emplace_back().rank = member;
  }
}

}  // namespace

Activity::Activity(const Telemetry& telemetry) : groups(telemetry.communicators.size()) {
  std::vector<std::size_t> counts(groups.size());
  for (const Collective& record : telemetry.collectives) ++counts[record.communicator];
  for (std::size_t i = 0; i < groups.size(); ++i) groups[i].steps.reserve(counts[i]);

  Grouped<Collective> by_rank(telemetry.collectives, telemetry.ranks.size(),
                              [](const Collective& record) { return record.rank; });
  std::vector<std::span<const Collective>> histories;
  for (RankId rank = 0; rank < telemetry.ranks.size(); ++rank) {
    const std::span<Collective> records = by_rank[rank];
    if (!std::is_sorted(records.begin(), records.end(), comes_before)) {
      std::sort(records.begin(), records.end(), comes_before);
    }
    const auto end = std::unique(records.begin(), records.end(), [](auto& a, auto& b) {
      return a.communicator == b.communicator && a.sequence == b.sequence;
    });
    histories.emplace_back(records.first(static_cast<std::size_t>(end - records.begin())));
  }
  const Overlap overlap(groups.size(), histories);
  HistoryScanner scanner(*this, overlap);
  for (RankId rank = 0; rank < histories.size(); ++rank) scanner.scan(rank, histories[rank]);
  for (std::size_t i = 0; i < groups.size(); ++i) {
    sort_by_sequence(groups[i].steps);
    add_declared_members(telemetry.communicators[i], groups[i].participants);
  }
  if (telemetry.dumps) lost = 0;  // dumps give only each rank's last state, so gaps mean nothing
}

}  // namespace faultline::diagnosis

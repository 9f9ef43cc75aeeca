// Turns where each rank stands into collective records. A rank that has stopped may still have
// unfinished entries. They are left out, so that it is seen as the one that the others wait for.

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "diagnosis/dumps/job.hpp"
#include "diagnosis/phrases.hpp"
#include "faultline/core/text.hpp"

namespace faultline::diagnosis {
namespace {

/// The rank's unfinished entries that needed every member, and that others have finished.
std::vector<std::uint32_t> left_behind(const DumpedJob& job, const Recording& recording) {
  std::vector<std::uint32_t> places;
  for (std::uint32_t i = 0; i < recording.entries.size(); ++i) {
    const Recording::Entry& entry = recording.entries[i];
    const Recording::GroupState& own = recording.groups[entry.group];
    const DumpedJob::Group& group = job.groups[own.joined];
    if (entry.synchronises && own.stuck >= 0 && entry.sequence >= own.stuck &&
        entry.sequence <= std::min(group.proven, group.entered_by_all)) {
      places.push_back(i);
    }
  }
  return places;
}

/// After a GPU error, a rank's events can no longer be read, so its latest calls never finish.
/// One such call might be the last step of a ring that has stalled, but not two.
std::string left_behind_text(const DumpedJob& job, RankId rank,
                             const std::vector<std::uint32_t>& places) {
  const Recording& recording = job.recordings[rank];
  const Recording::Entry& first = recording.entries[places.front()];
  return fmt::format(
      "{} never saw {} collectives end that its peers have finished, from {} of {} on, as after a "
      "GPU error",
      ranks_text(job.telemetry, {rank}), places.size(), first.sequence,
      in_quotes(job.telemetry.communicators[recording.groups[first.group].joined].name));
}

/// Ranks that wait at one place go on enqueuing until their program needs a result, and so all get
/// equally far. The first and the last rank often need one sooner, to log it. If more than a few
/// fall short, the program is not that regular.
void find_stopped_programs(DumpedJob& job) {
  constexpr std::size_t most_stopped = 2;
  std::map<std::string_view, std::vector<RankId>> alike;
  for (RankId rank = 0; rank < job.recordings.size(); ++rank) {
    const std::string& wait = job.recordings[rank].first_wait;
    if (!wait.empty() && !job.evidence.stopped.contains(rank)) alike[wait].push_back(rank);
  }
  std::map<RankId, std::string> stopped;
  for (auto& [wait, ranks] : alike) {
    const auto calls = [&](RankId rank) { return job.recordings[rank].calls_since; };
    std::int64_t most = 0;
    for (const RankId rank : ranks) most = std::max(most, calls(rank));
    const std::size_t peers =
        std::erase_if(ranks, [&](RankId rank) { return calls(rank) == most; });
    std::erase_if(ranks,
                  [&](RankId rank) { return rank == 0 || rank + 1 == job.recordings.size(); });
    if (ranks.size() >= peers || stopped.size() + ranks.size() > most_stopped) return;
    for (const RankId rank : ranks) {
      stopped[rank] = fmt::format(
          "{} stopped {} short of the {} peers that wait at the same place",
          ranks_text(job.telemetry, {rank}),
          counted(static_cast<std::uint64_t>(most - calls(rank)), "call", "calls"), peers);
    }
  }
  job.evidence.stopped.merge(stopped);
}

/// A rank that came too late is at fault, unless an earlier wait kept it.
void find_late_entry(DumpedJob& job, RankId rank) {
  const Recording& recording = job.recordings[rank];
  for (const Recording::Entry& entry : recording.entries) {
    const Recording::GroupState& own = recording.groups[entry.group];
    if (entry.p2p ? entry.progress >= Progress::ended
                  : own.stuck < 0 || entry.sequence < own.stuck) {
      continue;
    }
    if (entry.p2p || !own.late) return;
    job.evidence.stopped[rank] =
        fmt::format("{} entered collective {} of {} only after its peers' timeout",
                    ranks_text(job.telemetry, {rank}), own.shown,
                    in_quotes(job.telemetry.communicators[own.joined].name));
    return;
  }
}

/// The buffer begins with an unfinished call, and pg_status has others that it no longer holds.
bool has_lost_waits(const Recording& recording) {
  if (recording.from_first_call || !recording.without_gaps ||
      !is_open(recording.entries.front().progress)) {
    return false;
  }
  return std::any_of(recording.statuses.begin(), recording.statuses.end(), [&](const auto& each) {
    const auto& [id, status] = each;
    const auto first = std::find_if(
        recording.entries.begin(), recording.entries.end(),
        [&, id = id](const auto& entry) { return recording.groups[entry.group].id == id; });
    if (first == recording.entries.end())
      return status.enqueued > std::max<std::int64_t>(status.completed, 0);
    const Recording::GroupState& own = recording.groups[first->group];
    return !own.has_p2p && !own.gloo && status.completed > 0 &&
           first->sequence > status.completed + 1;
  });
}

class WaitList {
 public:
  explicit WaitList(DumpedJob& job) : job_(job), passed_(job.recordings.size()) {
    job.first_waits.assign(job.recordings.size(), Recording::unjoined);
    for (RankId rank = 0; rank < job.recordings.size(); ++rank) {
      records_starts_ = records_starts_ || job.recordings[rank].records_starts;
      if (job.evidence.outdated.contains(rank)) continue;
      if (has_lost_waits(job.recordings[rank])) job.evidence.overwritten.insert(rank);
      find_late_entry(job, rank);
      const std::vector<std::uint32_t> places = left_behind(job, job.recordings[rank]);
      if (places.size() > 1) job.evidence.stopped[rank] = left_behind_text(job, rank, places);
      if (places.size() == 1) passed_[rank] = places.front();
    }
    for (const DumpedJob::OpenChannel& channel : job.channels) {
      for (const auto& [rank, end] : channel.ends) {
        if (!channel.ahead || channel.ahead == rank) undelivered_.emplace(rank, end->waiting);
      }
    }
    // Where starts are recorded, they show who has stopped. A missing dump is better evidence too.
    const std::vector<Rank>& ranks = job.telemetry.ranks;
    const bool all_dumped =
        std::none_of(ranks.begin(), ranks.end(), std::mem_fn(&Rank::lacks_dump));
    if (!records_starts_ && all_dumped) find_stopped_programs(job);
  }

  void add_collectives(RankId rank) {
    const Recording& recording = job_.recordings[rank];
    std::vector<std::optional<std::uint32_t>> places(recording.groups.size());
    for (std::uint32_t i = 0; i < recording.entries.size(); ++i) {
      const Recording::Entry& entry = recording.entries[i];
      if (entry.p2p || places[entry.group]) continue;
      if (entry.sequence >= recording.groups[entry.group].stuck) places[entry.group] = i;
    }
    for (std::size_t i = 0; i < places.size(); ++i) {
      const Recording::GroupState& own = recording.groups[i];
      if (own.finished >= 0) add_finished(rank, own.joined, own.finished);
      if (own.stuck < 0) continue;
      const auto place = places[i].value_or(static_cast<std::uint32_t>(recording.entries.size()));
      const bool has_entry = places[i] && recording.entries[place].sequence == own.stuck;
      if (add_wait(rank, own.joined, own.stuck, place, has_entry) && own.shown == own.stuck &&
          own.stuck == job_.groups[own.joined].stalled) {
        job_.evidence.awaited_calls.emplace(own.joined, own.call);
      }
    }
  }

  /// A batch ends with its last part, so a part that the other end has finished holds up nothing.
  void add_transfers(const DumpedJob::OpenChannel& channel) {
    if (channel.ahead) add_finished(*channel.ahead, channel.communicator, 0);
    for (const auto& [rank, end] : channel.ends) {
      const bool is_behind = channel.ahead && channel.ahead != rank;
      if (is_behind && undelivered_.contains({rank, end->waiting})) {
        add_finished(rank, channel.communicator, 0);
      } else if (add_wait(rank, channel.communicator, channel.ahead == rank ? 1 : 0,
                          end->waiting.value_or(0), true)) {
        job_.evidence.awaited_calls.emplace(channel.communicator, end->call);
      }
    }
  }

 private:
  void add_finished(RankId rank, std::uint32_t communicator, std::int64_t sequence) {
    job_.telemetry.collectives.push_back(
        {.rank = rank, .communicator = communicator, .sequence = sequence, .start = -1, .end = -1});
  }

  bool add_wait(RankId rank, std::uint32_t communicator, std::int64_t sequence, std::uint32_t place,
                bool has_entry) {
    const DumpEvidence& evidence = job_.evidence;
    if (evidence.stopped.contains(rank) || evidence.outdated.contains(rank) ||
        place < passed_[rank]) {
      return false;
    }
    // Where starts are recorded, a GPU that never reached a scheduled call has not entered it.
    if (records_starts_ && has_entry &&
        job_.recordings[rank].entries[place].progress == Progress::scheduled) {
      return false;
    }
    job_.first_waits[rank] = std::min(job_.first_waits[rank], place);
    job_.telemetry.collectives.push_back({.rank = rank,
                                          .communicator = communicator,
                                          .sequence = sequence,
                                          .start = static_cast<double>(place),
                                          .end = std::numeric_limits<double>::infinity(),
                                          .finished = false});
    return true;
  }

  DumpedJob& job_;
  // By rank, an entry that it has begun, so none before it waits.
  std::vector<std::uint32_t> passed_;
  std::set<std::pair<RankId, std::optional<std::uint32_t>>> undelivered_;  // by rank and index
  bool records_starts_ = false;
};

}  // namespace

void list_waits(DumpedJob& job) {
  WaitList list(job);
  for (RankId rank = 0; rank < job.recordings.size(); ++rank) list.add_collectives(rank);
  for (const DumpedJob::OpenChannel& channel : job.channels) list.add_transfers(channel);
  if (const std::set<RankId>& ranks = job.evidence.overwritten; !ranks.empty()) {
    job.evidence.doubts.push_back(
        fmt::format("the first unfinished calls of {} were overwritten; raise TORCH_FR_BUFFER_SIZE",
                    ranks_text(job.telemetry, std::vector(ranks.begin(), ranks.end()))));
  }
}

}  // namespace faultline::diagnosis

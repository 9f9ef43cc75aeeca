// Works out how far each member of a group has come. One dump may not show it: finished entries may
// be left out or overwritten, and a call that failed can look like one that went well. So this also
// reads pg_status and the other members' dumps.

#include <fmt/format.h>

#include <algorithm>

#include "diagnosis/dumps/job.hpp"
#include "faultline/core/text.hpp"

namespace faultline::diagnosis {
namespace {

/// True if Gloo's calls from `sequence` on could all have failed: the rank would not have begun
/// another round of the same calls, unless a timeout let it.
bool could_have_failed(const Recording& recording, const Recording::GroupState& state,
                       std::int64_t sequence) {
  constexpr std::size_t longest_round = 256;
  std::vector<const Recording::Entry*> own;
  for (const Recording::Entry& entry : recording.entries) {
    if (&recording.groups[entry.group] == &state) own.push_back(&entry);
  }
  const auto surplus = static_cast<std::size_t>(std::count_if(
      own.begin(), own.end(), [&](const auto* entry) { return entry->sequence >= sequence; }));
  if (surplus <= 1) return true;
  const std::size_t first = own.size() - surplus;
  if (state.timeout > 0 && own.back()->clock - own[first]->clock >= state.timeout) return true;
  if (surplus > longest_round) return false;
  const auto recent = std::span(own).last(std::min(own.size(), 4 * surplus));
  for (std::size_t round = 1; round < surplus; ++round) {
    const auto later = recent.subspan(round);
    if (std::equal(later.begin(), later.end(), recent.begin(),
                   [](auto* a, auto* b) { return a->signature == b->signature; })) {
      return false;
    }
  }
  return true;
}

/// Counts of one group that are further apart are not taken to count the same calls.
constexpr std::int64_t most_apart = 64;

class GroupReconciler {
 public:
  GroupReconciler(DumpedJob& job, std::size_t place, bool only_unfinished)
      : job_(job),
        group_(job.groups[place]),
        name_(job.telemetry.communicators[place].name),
        only_unfinished_(only_unfinished) {
    for (const DumpedJob::Member& member : group_.members) {
      if (member.state == nullptr) {
        lacks_member_ = true;
        continue;
      }
      present_.push_back(member);
      group_.gloo = group_.gloo || member.state->gloo;
      group_.latest = std::max(group_.latest, member.state->entered);
      has_p2p_ = has_p2p_ || member.state->has_p2p;
      if (member.state->entered >= 0) id_ = member.state->id;
    }
  }

  void run() {
    const auto counts_batches = [](auto& member) { return member.state->counts_batches; };
    if (std::any_of(present_.begin(), present_.end(), counts_batches)) return forget_numbers();
    if (!has_p2p_) take_statuses();
    std::int64_t synchronised = -1;
    for (const auto& [rank, own] : present_) {
      if (group_.gloo && own->entered < 0 && job_.recordings[rank].from_first_call)
        own->entered = 0;
      group_.latest = std::max(group_.latest, own->entered);
      group_.proven = std::max(group_.proven, own->finished);
      synchronised = std::max(synchronised, own->synchronised);
      if (own->entered >= 0) group_.entered_by_all = std::min(group_.entered_by_all, own->entered);
    }
    job_.evidence.ran = job_.evidence.ran || group_.latest > 0 || has_p2p_;
    check_moments(synchronised);
    std::int64_t barrier = first_not_passed();
    if (mark_late()) barrier = std::min(barrier, present_.front().state->shown);
    for (const DumpedJob::Member& member : present_) reopen(member, barrier);
    for (const auto& [rank, own] : present_) {
      if (own->stuck >= 0 && (group_.stalled < 0 || own->stuck < group_.stalled)) {
        group_.stalled = own->stuck;
      }
    }
    if (group_.gloo && has_p2p_) job_.evidence.hides_transfers = true;
    if (unconfirmed_ && group_.stalled < 0) {
      job_.evidence.doubts.push_back(
          fmt::format("by pg_status, some members of {} are behind, but no entry shows a wait",
                      in_quotes(name_)));
    }
  }

 private:
  /// Members that count their batches of sends give one collective different numbers. All that is
  /// left to know is who is inside one.
  void forget_numbers() {
    job_.evidence.ran = true;
    for (const auto& [rank, own] : present_) {
      if (own->stuck >= 0) group_.stalled = std::max<std::int64_t>(own->stuck, 1);
    }
    for (const auto& [rank, own] : present_) {
      Recording& recording = job_.recordings[rank];
      for (Recording::Entry& entry : recording.entries) {
        if (&recording.groups[entry.group] != own || entry.p2p) continue;
        const bool waits = own->stuck >= 0 && entry.sequence >= own->stuck;
        entry.sequence = waits ? static_cast<std::uint32_t>(group_.stalled) : 0;
        entry.signature = 0;
      }
      own->finished = -1;
      if (own->stuck >= 0) own->stuck = own->shown = group_.stalled;
    }
  }

  /// A member that comes after its peers have given up seems to have entered as they did. Its
  /// distance from its own previous call must show that too, as clocks may disagree.
  bool mark_late() {
    const Recording::GroupState* first = nullptr;
    for (const auto& [rank, own] : present_) {
      const bool alike = first == nullptr || own->shown == first->shown;
      if (!alike || own->shown <= group_.proven || own->shown_after <= 0) return false;
      if (first == nullptr || own->shown_at < first->shown_at) first = own;
    }
    bool any = false;
    for (const auto& [rank, own] : present_) {
      own->late = first->timeout > 0 && own->shown_at - first->shown_at >= first->timeout &&
                  own->shown_after - first->shown_after >= first->timeout;
      any = any || own->late;
    }
    return any;
  }

  /// A rank with no entry of the group may not tell its id. It mostly has that of its peers.
  [[nodiscard]] const Dump::Status* status_of(const DumpedJob::Member& member) const {
    const Recording& recording = job_.recordings[member.rank];
    const bool guessed = member.state->id < 0;
    const auto status = recording.statuses.find(guessed ? id_ : member.state->id);
    if (status == recording.statuses.end() || status->second.enqueued <= 0) return nullptr;
    const bool taken = guessed && std::any_of(recording.groups.begin(), recording.groups.end(),
                                              [&](auto& other) { return other.id == id_; });
    const std::int64_t behind = group_.latest - status->second.completed;
    const bool too_far = guessed && (behind < 0 || behind > most_apart);
    return taken || too_far ? nullptr : &status->second;
  }

  /// With no entry at all, the numbers may be those of sends, which members do not count alike.
  [[nodiscard]] bool statuses_compare() {
    std::int64_t least = std::numeric_limits<std::int64_t>::max();
    std::int64_t most = -1;
    bool pending = false;
    for (const DumpedJob::Member& member : present_) {
      const Dump::Status* status = status_of(member);
      if (status == nullptr) continue;
      least = std::min(least, status->completed);
      most = std::max(most, status->enqueued);
      pending = pending || status->enqueued > status->completed;
    }
    job_.evidence.ran = job_.evidence.ran || most > 0;
    unconfirmed_ = most > 0 && most - least == 1;
    return pending && most - least <= most_apart;
  }

  void take_statuses() {
    if (group_.latest < 0 && !statuses_compare()) return;
    for (const DumpedJob::Member& member : present_) {
      Recording::GroupState& own = *member.state;
      const Dump::Status* status = status_of(member);
      // With no pg_status, what a dump of only unfinished entries leaves out has finished.
      const bool lacks_status = job_.recordings[member.rank].statuses.empty();
      if (lacks_status && only_unfinished_ && !own.gloo) own.finished = own.ended;
      // Gloo's entries say more, and its status also counts sends and what failed.
      if (status == nullptr || own.gloo || own.gave_up) continue;
      if (own.entered < 0) {
        own.entered = own.ended = std::max(status->enqueued, status->completed);
        unconfirmed_ = unconfirmed_ || own.ended > status->completed;
      }
      if (group_.gloo) continue;
      own.finished = std::max(own.finished, std::min(status->completed, own.entered));
      own.ended = std::max(own.ended, own.finished);
      if (own.stuck >= 0 && own.stuck <= own.finished) {
        own.stuck = own.finished < own.entered ? own.finished + 1 : -1;
      }
    }
  }

  /// Nobody finishes a collective that needs all before all have entered it.
  void check_moments(std::int64_t synchronised) {
    constexpr std::int64_t most_ahead = 8;  // as the root of broadcasts may be
    std::int64_t since_restart = -1;
    for (const auto& [rank, own] : present_) {
      if (own->restarted) since_restart = std::max(since_restart, own->entered);
    }
    for (const auto& [rank, own] : present_) {
      if (own->entered >= 0 && own->entered < std::max(synchronised, group_.proven - most_ahead)) {
        job_.evidence.outdated.insert(rank);
      }
      if (since_restart >= 0 && !own->restarted && own->finished > since_restart) {
        job_.evidence.of_one_moment = false;
      }
    }
  }

  /// The first collective that some member is known not to have got through.
  std::int64_t first_not_passed() {
    std::int64_t barrier = group_.latest + 1;
    for (const auto& [rank, own] : present_) {
      if (own->entered < 0) continue;
      own->finished = std::max(own->finished, std::min(own->ended, group_.proven));
      if (own->stuck >= 0 && own->stuck <= own->finished) {
        own->stuck = own->finished < own->entered ? own->finished + 1 : -1;
      }
      barrier = std::min(barrier, own->stuck >= 0 ? own->stuck : own->entered + 1);
      // When a member dies, Gloo fails the others' call at once, and they get no further.
      const Recording& recording = job_.recordings[rank];
      if (own->gloo && lacks_member_ && &recording.groups[recording.entries.back().group] == own) {
        barrier = std::min(barrier, own->entered);
      }
    }
    return barrier;
  }

  void reopen(const DumpedJob::Member& member, std::int64_t barrier) {
    Recording::GroupState& own = *member.state;
    const std::int64_t first = std::max(barrier, own.finished + 1);
    if (first > own.ended) {
      own.finished = own.ended;
    } else if (own.gloo && !could_have_failed(job_.recordings[member.rank], own, first)) {
      own.finished = own.ended;
      if (!ran_on_) mark_outdated(barrier);
    } else {
      own.stuck = first;
      own.finished = first - 1;
    }
  }

  void mark_outdated(std::int64_t barrier) {
    ran_on_ = true;
    for (const auto& [rank, own] : present_) {
      if (own->entered >= 0 && own->entered <= barrier) job_.evidence.outdated.insert(rank);
    }
  }

  DumpedJob& job_;
  DumpedJob::Group& group_;
  const std::string& name_;
  bool only_unfinished_;
  std::vector<DumpedJob::Member> present_;
  std::int64_t id_ = -1;
  bool has_p2p_ = false;
  bool lacks_member_ = false;
  bool unconfirmed_ = false;
  bool ran_on_ = false;
};

}  // namespace

void reconcile_groups(DumpedJob& job) {
  const bool only_unfinished =
      std::any_of(job.recordings.begin(), job.recordings.end(),
                  [](const Recording& each) { return each.skips_finished; });
  for (std::size_t i = 0; i < job.groups.size(); ++i)
    GroupReconciler(job, i, only_unfinished).run();
  DumpEvidence& evidence = job.evidence;
  if (4 * evidence.outdated.size() > job.recordings.size()) evidence.of_one_moment = false;
}

}  // namespace faultline::diagnosis

// The search for stragglers needs each rank's time outside all collectives. NCCL times its calls if
// asked to. Gloo records only when each was made, so a rank is taken to wait until the last has
// come.

#include <algorithm>
#include <utility>

#include "diagnosis/dumps/job.hpp"

namespace faultline::diagnosis {
namespace {

/// One collective of a group.
struct Slot {
  double last_entry = 0;
  std::uint32_t last_node = 0;
  std::uint32_t members = 0;  // the members that have a step for it
  std::uint32_t spans = 0;
  float seconds = 0;  // since the one before, summed over `spans` members
  std::size_t next = 0;
};

class Timing {
 public:
  explicit Timing(DumpedJob& job) : job_(job), windows_(job.windows()) {
    for (const DumpedJob::Window& window : windows_) slots_.emplace_back(window.size);
  }

  void run() {
    DumpEvidence& evidence = job_.evidence;
    std::uint64_t with_duration = 0;
    std::uint64_t with_clock = 0;
    for (const Recording& recording : job_.recordings) {
      for (const Recording::Entry& entry : recording.entries) {
        with_duration += entry.seconds > 0 ? 1 : 0;
        with_clock += entry.clock > 0 ? 1 : 0;
      }
    }
    if (with_clock == 0) {
      evidence.untimed = "the dumps hold no timings; TORCH_NCCL_ENABLE_TIMING=1 adds them";
      return;
    }
    measured_ = 2 * with_duration > with_clock;
    if (!measured_) {
      evidence.timing_error = 0.005;  // allows for clocks that NTP keeps, and a busy scheduler
      if (!infer_waits()) {
        evidence.untimed =
            "the dumps hold no durations, and the clocks of the nodes seem to disagree";
        return;
      }
    }
    make_steps();
  }

 private:
  Slot* slot_of(const Recording& recording, const Recording::Entry& entry) {
    const Recording::GroupState& own = recording.groups[entry.group];
    const auto place = windows_[own.joined].place(entry);
    const bool timed = entry.clock > 0 && (!measured_ || entry.seconds > 0);
    return place && timed && entry.sequence <= own.finished ? &slots_[own.joined][*place] : nullptr;
  }

  /// Estimates Gloo's waits from the times of entry. Returns false if the clocks seem to disagree.
  bool infer_waits() {
    const std::vector<Rank>& ranks = job_.telemetry.ranks;
    for (RankId rank = 0; rank < ranks.size(); ++rank) {
      for (const Recording::Entry& entry : job_.recordings[rank].entries) {
        Slot* slot = slot_of(job_.recordings[rank], entry);
        if (slot == nullptr || entry.clock <= slot->last_entry) continue;
        slot->last_entry = entry.clock;
        slot->last_node = ranks[rank].node;
      }
    }
    bool trusted = true;
    for (RankId rank = 0; rank < ranks.size(); ++rank) trusted = infer_waits_of(rank) && trusted;
    return trusted;
  }

  bool infer_waits_of(RankId rank) {
    Recording& recording = job_.recordings[rank];
    std::size_t contradictions = 0;
    for (std::size_t i = 0; i + 1 < recording.entries.size(); ++i) {
      Recording::Entry& entry = recording.entries[i];
      const Slot* slot = slot_of(recording, entry);
      if (slot == nullptr) continue;
      const double early = slot->last_entry - recording.entries[i + 1].clock;
      if (early <= job_.evidence.timing_error) {  // or else it did not wait for this call
        const double waited = std::max(slot->last_entry - std::max(early, 0.0) - entry.clock, 0.0);
        entry.seconds = static_cast<float>(waited);
        entry.clock += waited;
      } else if (entry.synchronises && slot->last_node != job_.telemetry.ranks[rank].node) {
        ++contradictions;
      }
    }
    if (!recording.entries.empty()) recording.entries.back().clock = 0;
    return 10 * contradictions <= recording.entries.size();
  }

  /// Calls `visit` with each timed collective, its slot, and three figures since the group's
  /// previous one: the rank's records, the seconds that passed, and those that it spent in
  /// collectives.
  template <class Visit>
  void each_step(const Recording& recording, Visit visit) {
    struct Previous {
      const Recording::Entry* entry = nullptr;
      double inside = 0;
    };
    std::vector<Previous> previous(recording.groups.size());
    double inside = 0;
    for (const Recording::Entry& entry : recording.entries) {
      inside += entry.seconds;
      Slot* slot = slot_of(recording, entry);
      if (slot == nullptr) continue;
      Previous& last = previous[entry.group];
      const bool follows = last.entry != nullptr && last.entry->sequence < entry.sequence;
      const auto records = static_cast<std::uint32_t>(follows ? &entry - last.entry : 0);
      visit(entry, *slot, records, follows ? entry.clock - last.entry->clock : 0,
            inside - last.inside);
      last = {&entry, inside};
    }
  }

  void make_steps() {
    for (const Recording& recording : job_.recordings) {
      each_step(recording, [](auto&, Slot& slot, std::uint32_t records, double seconds, double) {
        ++slot.members;
        slot.spans += records > 0 ? 1 : 0;
        slot.seconds += static_cast<float>(seconds);
      });
    }
    std::vector<Activity::Group>& timed = job_.evidence.timed;
    timed.resize(job_.groups.size());
    for (std::size_t i = 0; i < timed.size(); ++i) {
      std::size_t steps = 0;
      for (Slot& slot : slots_[i]) slot.next = std::exchange(steps, steps + slot.members);
      timed[i].steps.resize(steps);
    }
    for (RankId rank = 0; rank < job_.recordings.size(); ++rank) {
      Recording& recording = job_.recordings[rank];
      each_step(recording, [&](const Recording::Entry& entry, Slot& slot, std::uint32_t records,
                               double seconds, double inside) {
        Activity::Group& group = timed[recording.groups[entry.group].joined];
        if (group.participants.empty() || group.participants.back().rank != rank) {
          group.participants.emplace_back().rank = rank;
        }
        // The watchdog looks only ten times a second, but all members leave a collective together.
        if (measured_ && records > 0) seconds = double{slot.seconds} / slot.spans;
        group.steps[slot.next++] = {
            .sequence = entry.sequence,
            .participant = static_cast<std::uint32_t>(group.participants.size() - 1),
            .records = records & 0x7fff'ffffU,
            .computing = static_cast<float>(seconds - inside),
            .inside = entry.seconds};
      });
      recording.entries = std::vector<Recording::Entry>();
    }
  }

  DumpedJob& job_;
  std::vector<DumpedJob::Window> windows_;
  std::vector<std::vector<Slot>> slots_;  // by group, and place in its window
  bool measured_ = false;
};

}  // namespace

void time_collectives(DumpedJob& job) { Timing(job).run(); }

}  // namespace faultline::diagnosis

#pragma once

#include <span>

#include "diagnosis/dumps/evidence.hpp"
#include "diagnosis/dumps/recording.hpp"
#include "diagnosis/hosts.hpp"

namespace faultline::diagnosis {

/// The dumps of all ranks, joined by their process groups.
struct DumpedJob {
  struct Member {
    RankId rank = 0;
    Recording::GroupState* state = nullptr;  // null without a dump
  };

  /// A process group. Its index is that of its communicator.
  struct Group {
    std::vector<Member> members;  // by rank
    std::int64_t proven = -1;     // the last collective that a member has finished for certain
    std::int64_t stalled = -1;    // the first collective that a member has not finished
    std::int64_t latest = -1;     // the last collective that a member has entered
    std::int64_t entered_by_all =
        std::numeric_limits<std::int64_t>::max();  // among members with entries
    bool gloo = false;
  };

  /// The latest sequence numbers of a group, which are all that its members can have in common.
  struct Window {
    std::int64_t first = 0;
    std::size_t size = 0;

    [[nodiscard]] std::optional<std::size_t> place(const Recording::Entry& entry) const {
      const auto offset = static_cast<std::size_t>(entry.sequence - first);
      return !entry.p2p && offset < size ? std::optional(offset) : std::nullopt;
    }
  };

  /// A send and its receive, of which one at least has not finished.
  struct OpenChannel {
    std::uint32_t communicator = 0;
    std::vector<std::pair<RankId, const Recording::Channel*>> ends;  // those that wait
    std::optional<RankId> ahead;  // it has finished the message in which the other end waits
  };

  [[nodiscard]] std::vector<Window> windows() const;

  Telemetry telemetry;
  DumpEvidence evidence;
  std::vector<Recording> recordings;  // by rank; empty for one without a dump
  std::vector<Group> groups;
  std::vector<OpenChannel> channels;
  std::vector<std::uint32_t> first_waits;  // by rank, the index of its oldest unfinished entry
};

/// Reads the dumps on up to `threads` threads. Throws InputError.
Telemetry read_dumps(std::span<const std::filesystem::path> files, TextFile& first,
                     const Hosts& hosts, unsigned threads);

// These are the steps of read_dumps, in order.
void number_ranks(std::vector<Recording>& recordings);
DumpedJob join_dumps(std::vector<Recording> recordings, const Hosts& hosts);
void match_transfers(DumpedJob& job);
void reconcile_groups(DumpedJob& job);
void list_waits(DumpedJob& job);
void find_mismatches(DumpedJob& job);

/// Frees the recordings' entries as it goes, so it must come last.
void time_collectives(DumpedJob& job);

}  // namespace faultline::diagnosis

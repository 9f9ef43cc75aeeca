#pragma once

#include <filesystem>
#include <limits>

#include "diagnosis/dumps/dump.hpp"

namespace faultline::diagnosis {

/// What is kept of a dump: some 24 bytes for each call, as a large job has tens of millions.
struct Recording {
  static constexpr std::uint32_t unjoined = std::numeric_limits<std::uint32_t>::max();

  struct Entry {
    double clock = 0;  // when it ended, or without `seconds` when Gloo was given it; 0 if unknown
    float seconds = 0;
    std::uint32_t sequence = 0;
    std::uint32_t signature = 0;  // 0 if unknown
    std::uint16_t group = 0;
    Progress progress = Progress::scheduled;
    bool p2p : 1 = false;
    bool synchronises : 1 = false;
  };

  /// How far the rank has come in one process group, in sequence numbers; -1 if unknown.
  struct GroupState : Dump::Group {
    std::int64_t entered = -1;
    std::int64_t ended = -1;
    std::int64_t finished = -1;      // the last that has finished for certain
    std::int64_t synchronised = -1;  // the last finished one that every member had to enter
    std::int64_t stuck = -1;         // the first after these that is unfinished, or was aborted
    bool gloo = false;
    bool has_p2p = false;
    std::int64_t p2p_calls = 0;  // the sends and receives that the dump has
    bool has_all_p2p = false;
    bool counts_batches = false;  // up to PyTorch 2.5, batches of sends count as collectives
    bool late = false;            // it entered `shown` only after its peers' timeout
    bool gave_up = false;    // it may have given up on a call, which pg_status counts as completed
    bool restarted = false;  // its numbers went back, and the earlier entries are dropped
    double timeout = 0;
    std::int64_t shown = -1;          // `stuck`, or else `entered`, as the rank's own dump has it
    double shown_at = 0;              // when the rank called `shown`
    double shown_after = 0;           // seconds since it called the one before; 0 if unknown
    std::string call;                 // `shown` in words, unless it has finished
    std::uint32_t joined = unjoined;  // its index among the job's groups
  };

  /// The sends or the receives between this rank and one other.
  struct Channel {
    std::uint16_t group = 0;
    std::uint32_t source = 0;  // both count within the group
    std::uint32_t destination = 0;
    std::optional<std::uint32_t> waiting{};  // the index in `entries` of its oldest unfinished call
    std::uint32_t signature = 0;             // the signature of that call
    std::string call{};
    std::vector<std::uint32_t> places{};  // the index in `entries` of each message
  };

  std::filesystem::path path;
  std::uint32_t rank = 0;
  std::string host;
  std::vector<GroupState> groups;
  std::vector<Channel> channels;
  std::vector<Entry> entries;
  std::map<std::int64_t, Dump::Status> statuses;
  bool from_first_call = false;
  bool without_gaps = false;    // finished entries are not left out
  bool skips_finished = false;  // gaps in the record ids show that finished entries are left out
  bool records_starts = false;  // an entry is "started", as only TORCH_NCCL_ENABLE_TIMING allows

  /// A key that is equal for ranks that wait at the same point of the program; empty if none waits.
  std::string first_wait;
  std::int64_t calls_since = 0;  // the calls that it has enqueued after `first_wait`
};

/// Throws InputError.
Recording record_dump(TextFile& file, PlainData& data, RankLists& lists);

/// The parts of one collective in words, which takes reading the dump again. Empty if that fails.
std::vector<std::string> look_up_call(const Recording& recording, const std::string& group,
                                      std::int64_t sequence);

}  // namespace faultline::diagnosis

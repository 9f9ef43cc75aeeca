#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "diagnosis/dumps/plain_data.hpp"
#include "faultline/core/text_file.hpp"

namespace faultline::diagnosis {

/// The ranks of a process group. Equal lists are one object.
using RankList = std::shared_ptr<const std::vector<std::uint32_t>>;

/// Each dump lists all ranks of the job, so lists are parsed and kept once. Threads may share it.
class RankLists {
 public:
  /// Returns null for an empty list. Throws BadValue if the value is not a list of ranks.
  RankList of(Value list, PlainData& data);

 private:
  std::mutex mutex_;
  std::map<std::string, RankList, std::less<>> by_text_;
  std::map<std::vector<std::uint32_t>, RankList> by_ranks_;
};

/// How far a call has come.
enum class Progress : std::uint8_t {
  scheduled,
  started,
  expired,  // given up at its timeout
  aborted,  // shown as completed, but only after its timeout
  ended,    // over, but nothing says that it went well
  finished,
};

constexpr bool is_open(Progress progress) { return progress <= Progress::expired; }

/// One rank's dump from PyTorch's flight recorder. It points into its file and its PlainData.
struct Dump {
  struct Group {
    std::string name;
    std::string description;
    RankList ranks;
    std::int64_t id = -1;  // pg_id: it counts the groups of this rank, so others may differ
  };

  /// The numbers of a group's latest calls. A send or receive puts its own count here.
  struct Status {
    std::int64_t enqueued = -1;
    std::int64_t completed = -1;
  };

  /// Times are seconds on the rank's clock, and 0 if unknown.
  struct Entry {
    std::uint16_t group = 0;
    std::string_view operation;  // as in "nccl:all_reduce" or "nccl:send 0->1"
    std::int64_t record = -1;    // counts all entries of the rank
    std::int64_t sequence = 0;
    std::int64_t p2p_sequence = 0;
    std::int64_t operations = 0;  // op_id: counts the parts of a batch too
    bool p2p = false;
    bool retired = false;
    Progress progress = Progress::scheduled;
    double created = 0;
    double started = 0;  // `started` and `completed` are when the watchdog saw the change
    double completed = 0;
    double seconds = 0;  // on the GPU, with TORCH_NCCL_ENABLE_TIMING
    double timeout = 0;
    Value sizes;
    Value types;
    Value frames;

    [[nodiscard]] bool is_gloo() const { return operation.starts_with("gloo:"); }
    [[nodiscard]] bool ends_batch() const { return operation.ends_with("coalesced"); }
  };

  std::string host;
  std::vector<Group> groups;
  std::map<std::int64_t, Status> statuses;  // by pg_id
  std::vector<Entry> entries;               // oldest first
};

/// Throws InputError unless the file holds text or a pickle.
void refuse_empty_or_binary(const TextFile& file);

bool looks_like_dump(std::string_view beginning);

InputError mixed_with_dumps(const TextFile& file);

/// Throws InputError, or BadValue at a limit of PlainData.
Dump parse_dump(TextFile& file, PlainData& data, RankLists& lists);

}  // namespace faultline::diagnosis

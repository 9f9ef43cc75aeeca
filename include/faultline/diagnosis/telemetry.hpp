#pragma once

#include <cmath>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace faultline::diagnosis {

/// An index into Telemetry::ranks. It equals the rank's number only if no number is left out.
using RankId = std::uint32_t;

struct Rank {
  std::uint32_t number = 0;
  std::uint32_t node = 0;
  bool lacks_dump = false;
};

struct Communicator {
  std::string name;
  std::vector<RankId> members{};  // those that a dump declares; any rank with a record is one too
  bool numbered = true;  // false if its members do not count alike, as in a send and receive
};

/// One rank's part in one collective. Times are seconds on that rank's own clock.
struct Collective {
  RankId rank = 0;
  std::uint32_t communicator = 0;
  std::int64_t sequence = 0;
  double start = 0;
  double end = 0;  // if unfinished: when the rank was last seen inside, or infinity if unknown
  float bytes = 0;
  bool finished = true;
};

struct Transfer {
  RankId source = 0;
  RankId destination = 0;
  double start = 0;
  float seconds = 0;  // infinity if it has not finished
  float bytes = 0;

  [[nodiscard]] bool finished() const { return std::isfinite(seconds); }
};

struct DumpEvidence;

struct Telemetry {
  std::vector<Rank> ranks;  // by number
  std::vector<std::string> nodes;
  std::vector<Communicator> communicators;
  std::vector<Collective> collectives;
  std::vector<Transfer> transfers;
  std::size_t unnamed_nodes = 0;  // this many at the end of `nodes` have only a number
  std::string placement;          // what was assumed about the nodes of ranks, if anything

  /// Null unless the input was dumps. Then `collectives` has only each rank's last state, and their
  /// times give only the order of a rank's calls.
  std::shared_ptr<const DumpEvidence> dumps;

  [[nodiscard]] bool is_named(std::uint32_t node) const {
    return node + unnamed_nodes < nodes.size();
  }
  [[nodiscard]] bool same_node(RankId one, RankId other) const {
    return ranks[one].node == ranks[other].node;
  }
};

/// The files that read_telemetry reads for these files and folders. That leaves out the host file,
/// our own earlier outputs, and logs that lie beside dumps. Throws InputError.
std::vector<std::filesystem::path> telemetry_files(const std::vector<std::filesystem::path>& paths,
                                                   const std::filesystem::path& host_file = {});

/// Reads CSV, JSON Lines or flight recorder dumps, told apart by content, and folders of them.
/// A rank's node is that of the host file, or of its records, or follows from `ranks_per_node`.
/// Dumps are read on so many threads. Throws InputError.
Telemetry read_telemetry(const std::vector<std::filesystem::path>& paths,
                         std::optional<std::uint32_t> ranks_per_node = {},
                         const std::filesystem::path& host_file = {}, unsigned threads = 1);

enum class Format { csv, json_lines };

/// Receives a file's text piece by piece.
using TextSink = std::function<void(std::string_view)>;

/// These write generated telemetry, whose names need no quoting.
void write_collectives(const Telemetry& telemetry, Format format, const TextSink& sink);
void write_transfers(const Telemetry& telemetry, Format format, const TextSink& sink);

}  // namespace faultline::diagnosis

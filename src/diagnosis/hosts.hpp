#pragma once

#include <limits>

#include "faultline/core/input_error.hpp"
#include "faultline/diagnosis/telemetry.hpp"

namespace faultline::diagnosis {

inline constexpr std::int64_t highest_rank = 99'999'999;

/// The node of a rank that nothing has placed yet.
inline constexpr std::uint32_t unplaced = std::numeric_limits<std::uint32_t>::max();

struct HostFile {
  std::vector<std::string> names;      // each once, in the order of the file
  std::vector<std::uint32_t> of_rank;  // indices into `names`; empty if the file only lists hosts
};

/// Reads the forms of Slurm, PBS, Open MPI and MPICH, and tables of ranks. Throws InputError.
HostFile read_host_file(const std::filesystem::path& path);

/// What the user has said about the nodes on which ranks run.
class Hosts {
 public:
  /// `path` may be empty. Throws InputError.
  Hosts(std::optional<std::uint32_t> ranks_per_node, const std::filesystem::path& path);

  /// The count of ranks that the host file implies, or 0 if it implies none.
  [[nodiscard]] std::size_t ranks() const;

  /// Gives every rank a node. Throws InputError if the host file does not fit the job.
  void place(Telemetry& telemetry) const;

 private:
  void place_by_file(Telemetry& telemetry) const;
  void place_the_rest(Telemetry& telemetry) const;
  [[nodiscard]] std::size_t share_of_each_host(std::size_t ranks) const;

  std::optional<std::uint32_t> ranks_per_node_;
  Origin origin_;
  HostFile file_;
};

}  // namespace faultline::diagnosis

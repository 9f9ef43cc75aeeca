#pragma once

#include <filesystem>
#include <functional>
#include <string_view>
#include <vector>

#include "faultline/core/range.hpp"
#include "faultline/store/result_file.hpp"
#include "faultline/store/workspace.hpp"

namespace faultline {

/// One of `count` nearly equal parts of a run or a study.
struct Shard {
  std::uint64_t index = 0;
  std::uint64_t count = 1;

  [[nodiscard]] Range of(Range all) const;
  bool operator==(const Shard&) const = default;
};

/// Throws InputError if a part of a run or a study is to stop at a precision.
void check_shard_has_no_precision(Shard shard, const Scenario& scenario);

/// The checks and the output of a merge, which are the same for runs and studies.
class ShardMerge {
 public:
  struct Part {
    Range range;  // of trajectories or shards
    std::filesystem::path file;
  };

  struct Contents {
    Range range;
    std::uint64_t whole;  // all parts together reach from 0 to this
    bool complete;
  };

  /// What the ranges count, for messages.
  struct Unit {
    std::string_view one;
    std::string_view many;
  };

  /// Calls `read` for each file. Throws InputError with all that `read` throws, with each shard
  /// that is unfinished, repeated or missing, and with what is wrong with the output.
  ShardMerge(const std::vector<std::filesystem::path>& files, const std::filesystem::path& output,
             bool force, Unit unit,
             const std::function<Contents(const std::filesystem::path&)>& read);

  /// The parts that are not empty, in order.
  [[nodiscard]] const std::vector<Part>& parts() const { return parts_; }

  /// Has `write` fill a draft, and gives that the output's name.
  void publish(const std::function<void(const std::filesystem::path&)>& write) {
    workspace_->publish(write, force_);
  }

 private:
  std::vector<Part> parts_;
  std::optional<Workspace> workspace_;
  bool force_;
};

/// The error for a shard that does not belong with the `first`.
InputError foreign_shard(const std::filesystem::path& first, const std::filesystem::path& file,
                         const std::string& difference);

/// The execution of shards that ran side by side.
Execution side_by_side(const Execution& one, const Execution& other);

}  // namespace faultline

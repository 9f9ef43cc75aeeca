#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "faultline/parallel/world.hpp"
#include "faultline/scenario/load.hpp"
#include "faultline/store/result_file.hpp"

namespace faultline {

/// One of `count` nearly equal parts of a run.
struct Shard {
  std::uint64_t index = 0;
  std::uint64_t count = 1;

  [[nodiscard]] Range of(Range all) const;
};

struct RunRequest {
  std::filesystem::path scenario;
  std::vector<Override> overrides;
  std::filesystem::path output;
  bool force = false;
  bool resume = false;
  Shard shard;
  std::optional<int> threads;  // of each rank; by default its share of the node's cores
  Problems problems;           // found by the caller, to be reported together with the rest
};

struct RunEvents {
  /// Asked on every rank. True on any of them stops the run, resumably.
  std::function<bool()> should_stop;

  // Called on the root only.
  std::function<void(const std::string&)> note = [](const std::string&) {};
  std::function<void(const std::string&)> warning = [](const std::string&) {};
  std::function<void(std::uint64_t done, std::uint64_t total, const Execution&)> progress =
      [](std::uint64_t, std::uint64_t, const Execution&) {};
};

struct RunReport {
  Scenario scenario;
  Summary summary;
  Execution execution;
};

/// A failure that every rank has been told of, so that all can end in good order.
class RunError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Samples a scenario into a result file. All ranks call it together; of the summary, all but the
/// root get only `complete`. InputError and RunError are thrown on all ranks. After any other
/// exception, abort the world.
RunReport run(World& world, const RunRequest& request, const RunEvents& events = {});

}  // namespace faultline

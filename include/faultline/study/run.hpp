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

struct RunRequest {
  std::filesystem::path scenario;
  std::vector<Override> overrides;
  std::filesystem::path output;
  bool force = false;
  std::optional<int> threads;  // of each rank; by default its share of the node's cores
  Problems problems;           // found by the caller, to be reported together with the rest
};

/// Called on the root only. Each is optional.
struct RunEvents {
  std::function<void(const std::string&)> warning;
  std::function<void(std::uint64_t done, std::uint64_t total, const Execution&)> progress;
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

/// Samples a scenario into a result file. All ranks call it together, and the root gets the
/// report. InputError and RunError are thrown on all ranks; after any other, abort the world.
std::optional<RunReport> run(World& world, const RunRequest& request, const RunEvents& events = {});

}  // namespace faultline

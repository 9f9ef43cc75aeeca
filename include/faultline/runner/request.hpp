#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>

#include "faultline/core/input_error.hpp"
#include "faultline/runner/shards.hpp"
#include "faultline/store/result_file.hpp"

// What every command that samples is given, whether it is a run or a study.

namespace faultline {

struct SamplingOptions {
  std::filesystem::path output;
  bool force = false;
  bool resume = false;
  Shard shard;
  std::optional<int> threads;  // of each rank; by default its share of the node's cores
  Problems problems;           // found by the caller, to be reported together with the rest
};

struct RunEvents {
  /// Asked on every rank. True on any of them stops the sampling, resumably.
  std::function<bool()> should_stop;

  // These are called on the root only.
  std::function<void(const std::string&)> note = [](const std::string&) {};
  std::function<void(const std::string&)> warning = [](const std::string&) {};
  std::function<void(std::uint64_t done, std::uint64_t total, const Execution&)> progress =
      [](std::uint64_t, std::uint64_t, const Execution&) {};
};

/// A failure that every rank has been told of, so that all can end in good order.
class RunError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace faultline

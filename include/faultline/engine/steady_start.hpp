#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "faultline/engine/mechanisms.hpp"

namespace faultline {

struct Model;

/// How to draw the work that a cluster usually has in progress. docs/model/start.md has the method.
struct SteadyStart {
  /// A failure mode, with its hazard held at that of time 0.
  struct Source {
    std::uint32_t mode = 0;
    double rate = 0;  // faults per hour of one busy, sound unit in a calm spell

    // These multiply the rate.
    double own_factor = 1;  // for the mix of busy and idle units in the job's own pool
    double lender_factor = 1;
    double mean_factor = 1;  // for bad weeks, bursts, spread and relapses, in the long run
  };

  /// The fleet as it was before time 0. Its `warmup` is the time for which it is simulated, after
  /// a first guess that takes its units to be independent.
  std::shared_ptr<const Model> fleet;

  std::vector<Source> sources;

  /// The nodes that `[today]` has in repair, with no word on their repairs.
  struct Stated {
    Past past;
    std::vector<Source> sources;  // that may have taken them out
    std::vector<LogEntry> log;
  };
  std::optional<Stated> stated;

  /// Of a sound node and of a lemon.
  struct Record {
    double mean_life = 0;  // from a repair to the next fault that counts against it
    double mean_repair = 0;
    double retired_share = 0;  // of those faults
  };
  std::array<Record, 2> records{};
};

}  // namespace faultline

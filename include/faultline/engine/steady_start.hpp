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
    double rate = 0;  // faults per hour of one busy unit, without lemons or bad weeks

    // These multiply the rate.
    double own_factor = 1;  // for the mix of busy and idle units in the job's own pool
    double lender_factor = 1;
    double mean_factor = 1;  // for bad weeks, bursts, spread and relapses, in the long run
  };

  /// The model of the time before 0. Its `warmup` is how long that past is simulated, starting from
  /// a draw that takes the units to be independent.
  std::shared_ptr<const Model> fleet;

  std::vector<Source> sources;

  /// The nodes that `[today]` has in repair, if it does not say how long their repairs take.
  struct Stated {
    Past past;
    std::vector<Source> sources;  // that may have taken them out
    std::vector<LogEntry> log;
  };
  std::optional<Stated> stated;

  /// A typical fault history, for retirement. `records` has a healthy node's and then a lemon's.
  struct Record {
    double mean_life = 0;  // from a repair to the next fault that counts against it
    double mean_repair = 0;
    double retired_share = 0;  // of those faults
  };
  std::array<Record, 2> records{};
};

}  // namespace faultline

#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "faultline/engine/model.hpp"
#include "faultline/engine/outcome.hpp"
#include "faultline/engine/service_outcome.hpp"

namespace faultline {

/// Everything that happened in one trajectory.
struct Trace {
  /// Together these cover the job's time, in order. The account `productive` here stands for
  /// computing that was kept, with its checkpoints and slowdown.
  struct Span {
    double start;
    double end;
    Account account;
    std::optional<std::uint32_t> mode;  // that began the interruption
  };

  /// What is `evicted` has no fault at that instant: it is a unit that diagnosis has blamed.
  enum class Impact { warm_up, spare, interrupts, joins_outage, drains, slows, corrupts, evicted };

  struct Failure {
    double time;
    std::uint32_t mode;
    std::optional<std::uint32_t> unit;  // none where units are interchangeable and only counted
    Impact impact;
    std::optional<double> repaired;  // none if it needs no repair, or that had not ended
    bool taken_out = false;
  };

  /// On a shared cluster: a time in which one job held one set of nodes.
  struct Run {
    enum class End { completed, fault, preempted, limit, nodes_changed, cut_off };
    struct NodeRange {
      std::uint32_t first;
      std::uint32_t count;
    };

    std::uint32_t kind;   // index into SharedModel::kinds
    std::int64_t number;  // of the job in its group; below 0 if it came before time 0
    double submitted;
    double start;
    double end;
    End how;
    std::vector<NodeRange> nodes;
  };

  std::vector<Run> runs;               // in order of their ends; only those that end after time 0
  std::vector<ServiceDay> worst_days;  // by service, unless the trace was cut short
  std::vector<Span> spans;
  std::vector<Failure> failures;
  std::vector<LoggedEvent> notes;
  std::vector<Slowdown> slowdowns;              // beyond what the job has all the time
  std::optional<Outcome> outcome;               // none if the trace was cut short
  std::shared_ptr<const SharedOutcome> shared;  // what Outcome::shared points to
};

std::string_view name_of(Trace::Impact impact);
std::string_view name_of(Trace::Run::End end);

/// Replays a trajectory exactly as a run samples it, up to about `most_failures` and `most_runs`.
/// With a `most_runs` of 0 it keeps no runs, and goes on whatever their number.
Trace trace(const Model& model, TrajectoryKey key, std::size_t most_failures,
            std::size_t most_runs = 2'000'000);

}  // namespace faultline

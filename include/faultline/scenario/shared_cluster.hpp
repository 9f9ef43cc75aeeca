#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "faultline/core/input_error.hpp"
#include "faultline/scenario/random_time.hpp"

// The tables of a cluster that many jobs share. docs/model/scheduling.md says what they do.
namespace faultline {

enum class SchedulingPolicy { backfill, fifo, conservative };

/// Whether a job that a fault has stopped gives its other nodes back, or keeps them.
enum class OnFault { requeue, replace };

struct SchedulerSpec {
  SchedulingPolicy policy = SchedulingPolicy::backfill;
  std::int64_t depth = 500;
  bool preempt = false;
  Duration preempt_after{};
  Duration grace{};
  OnFault on_fault = OnFault::requeue;
  std::int64_t reserve = 0;
  Duration requeue_hold{};
  bool requeue_keeps_place = true;
};

struct TeamSpec {
  std::string name;
  std::optional<std::int64_t> quota;  // in nodes
};

struct WeightedSizes {
  std::vector<std::int64_t> values;
  std::vector<double> weights;  // one for each value
};

using JobSize = std::variant<std::int64_t, WeightedSizes>;

/// Relative rates in equal parts of a day or of a week.
struct RateCycle {
  double hours;
  std::vector<double> rates;
};

/// Multiplies the keys `daily` and `weekly`. Without `weekly` the cycle is a day.
RateCycle weekly_cycle(const std::optional<std::vector<double>>& daily,
                       const std::optional<std::vector<double>>& weekly);

/// How a trace file is read, where the file itself does not say.
struct TraceOptions {
  std::optional<std::map<std::string, std::string>> columns;  // names in the header, by meaning
  std::optional<std::map<std::string, std::string>> units;    // of plain numbers, by meaning
  std::optional<std::string> checksum;                        // of the jobs that were read
};

struct RecordedTrace;

/// The jobs of a trace file, in order of submission. There is at least one.
struct JobTrace {
  struct Row {
    double submit = 0;       // in hours from the first submission, before `load` is applied
    double work = 0;         // in hours; it may be 0
    double limit = 0;        // in hours, or 0 if it is unknown
    std::uint32_t gpus = 0;  // a multiple of a node's GPUs, or fewer than a node has
    std::uint32_t team = 0;  // index into `teams`
  };

  std::vector<Row> rows;
  std::uint32_t most_gpus = 0;         // of any row
  Origin largest;                      // the file and line of that row
  std::vector<std::string> teams{""};  // the first stands for none
  std::vector<std::string> notes;      // whole sentences for the user, such as what was skipped
  std::shared_ptr<const RecordedTrace> recorded;  // the jobs, before they met this cluster's nodes
};

}  // namespace faultline

#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace faultline {

/// These are whole numbers, held as doubles because they go into formulas.
struct PipelineShape {
  double stages = 1;
  double micro_batches = 1;  // per replica and step
  double chunks = 1;
};

/// Seconds of one micro-batch in one stage.
struct StagePasses {
  double forward = 0;
  double backward = 0;
  double weights = 0;  // the part of the backward pass that no other stage waits for
};

/// What a schedule asks of the number of micro-batches.
struct MicroBatchRule {
  std::int64_t least = 1;
  std::int64_t multiple_of = 1;
};

struct Schedule {
  std::string name;
  std::vector<std::string> other_names{};

  /// Seconds of a step in which a stage waits.
  double (*bubble)(const PipelineShape&, const StagePasses&) = nullptr;
  /// The most micro-batches whose activations a stage holds at once. The first stage is 0.
  double (*in_flight)(const PipelineShape&, double stage) = nullptr;
  MicroBatchRule (*micro_batches)(std::int64_t stages, std::int64_t chunks) = nullptr;  // null: any

  bool chunked = false;
  bool two_way = false;          // a GPU holds its stage and the mirrored one
  bool stashes_weights = false;  // one version for each micro-batch in flight
  bool pairs_passes = false;     // one micro-batch computes while another communicates
};

const std::vector<Schedule>& schedules();

/// Throws InputError.
const Schedule& schedule_named(const std::string& name);

}  // namespace faultline

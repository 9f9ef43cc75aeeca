#pragma once

#include <cstdint>

#include "workload/plan.hpp"

namespace faultline::workload {

/// `members` GPUs whose ranks are `stride` apart, and the seconds that their collectives take.
class Group {
 public:
  Group(const Task& task, Traffic traffic, std::int64_t members, std::int64_t stride);

  /// Each member ends with `bytes`. A reduce-scatter takes as long, and an all-reduce twice.
  /// The bytes may come in several `calls`, each of which waits for the ring's latency.
  [[nodiscard]] double all_gather(double bytes, double calls = 1) const;

  /// Each member sends its `bytes` to `copies` members, token by token and evenly.
  [[nodiscard]] double all_to_all(double bytes, double copies) const;

  /// Each member sends `bytes` to the next, and the slowest hop counts.
  [[nodiscard]] double pass_on(double bytes) const;

 private:
  std::int64_t members_;
  std::int64_t near_;     // members in one NVLink domain
  std::int64_t domains_;  // NVLink domains that the group spans
  double nvlink_;         // bytes per second
  double nic_;
};

/// What is left of `communication` when it runs beside `computation`. Overlapped kernels
/// compete for cores and memory bandwidth, so only a `share` of the shorter of the two is saved.
double exposed(double communication, double computation, double share);

}  // namespace faultline::workload

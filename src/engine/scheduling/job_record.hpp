#pragma once

#include <cstdint>
#include <vector>

#include "engine/fault.hpp"

namespace faultline {

/// A place in the table of the jobs that are in the system. A later job reuses it.
using JobId = std::uint32_t;
inline constexpr JobId no_job = UINT32_MAX;

/// Events that are less than this apart (4 microseconds) are of one instant. Without it, rounding
/// would decide the order of a trace's events that its clock gave the same second.
inline constexpr double instant = 1e-9;

/// What the scheduler knows of a job. Times are in hours.
struct JobRecord {
  enum class State : std::uint8_t { gone, on_hold, queued, running };

  std::uint32_t kind = 0;  // index into SharedModel::kinds
  State state = State::gone;
  bool after_fault = false;  // a fault sent it back to the queue
  bool has_notice = false;   // it is being pre-empted, and leaves at `expected_end`
  std::uint64_t place = 0;   // among jobs of one priority, the lowest goes first
  double run_time = 0;       // that the scheduler expects of its next run
  double started = 0;
  double expected_end = 0;
};

using JobRecords = std::vector<JobRecord>;

/// The entry of a job in a table by JobId, which grows as needed.
template <class Entry>
Entry& entry_of(std::vector<Entry>& table, JobId job) {
  if (job >= table.size()) [[unlikely]] {
    table.resize(2 * std::size_t{job} + 16);
  }
  return table[job];
}

}  // namespace faultline

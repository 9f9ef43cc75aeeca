#pragma once

#include <atomic>

#include "engine/cluster/repair_task.hpp"
#include "engine/jobs/job_state.hpp"

namespace faultline {

/// Sees nothing and costs nothing. An observer derives from this, and hides what it wants to see.
struct Observer {
  static void fault(const Fault& /*fault*/, bool /*touches_job*/, double /*now*/) {}

  /// Diagnosis takes a unit out that has no fault at this instant.
  static void blamed(const Fault& /*fault*/, double /*now*/) {}

  static void taken_out(const Fault& /*fault*/, bool /*must_be_found*/, double /*now*/) {}

  /// The task is under way at time 0, for a fault that `struck` before.
  static void found_in_repair(const RepairTask& /*task*/, double /*struck*/) {}
  static void first_wait_blamed(std::uint32_t /*mode*/) {}
  static void sent_to_repair(const Fault& /*fault*/, double /*now*/) {}

  /// Only a fleet that counts nodes says this. It may then never say that the repair has ended.
  static void repair_will_end(const Fault& /*fault*/, double /*time*/) {}

  /// A task of repair ends, and the next task of its unit or its crew is about to begin.
  static void finishing_repair(double /*now*/) {}
  static void repaired(const auto& /*repair_end*/, double /*now*/) {}
  static void phase(Phase /*begun*/, const JobState& /*job*/, double /*now*/) {}

  /// The driver asks this after every `check_every` events or so.
  static bool keep_going(std::uint64_t /*events*/) { return true; }
  static constexpr std::uint64_t check_every = 1 << 16;

  /// Lets the driver pass an isolated fault in one step, and then call only the two below.
  static constexpr bool takes_whole_outages = false;
  static void passed_repair(const Fault& /*fault*/, double /*from*/, double /*until*/) {}
  static void passed_outage(const PlainOutage& /*outage*/, const JobState& /*job*/) {}
};

/// Whether a trajectory may go on after so many events. Throws if they are past the limit.
bool may_go_on(std::uint64_t events, const std::atomic<bool>& cancelled);

/// Calls the trajectory off once another thread sets `cancelled`.
struct CancellableObserver : Observer {
  [[nodiscard]] bool keep_going(std::uint64_t events) const {
    return may_go_on(events, *cancelled);
  }

  const std::atomic<bool>* cancelled = nullptr;
};

}  // namespace faultline

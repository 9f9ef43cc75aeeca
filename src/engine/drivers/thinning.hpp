#pragma once

#include "engine/cluster/reactivated_nodes.hpp"
#include "engine/drivers/concepts.hpp"

// Which candidates become faults. Both drivers decide it here.
namespace faultline {

struct UnitState {
  bool in_service;
  bool busy;
};

inline bool can_fail(const Mode& mode, UnitState unit) {
  return unit.in_service && (unit.busy || mode.idle_factor > 0);
}

/// Tells the source what became of a candidate that is rejected. `units` know their temperature.
bool survives_thinning(FaultSource auto& faults, auto& units, const Mode& mode,
                       const Candidate& candidate, UnitState unit) {
  const Chance& chance = unit.busy ? mode.when_busy : mode.when_idle;
  if (unit.in_service &&
      (faults.imposed() || (chance.happens(candidate.acceptance_draw) &&
                            units.accepts_at_temperature(mode, candidate, unit.busy)))) {
    return true;
  }
  if (can_fail(mode, unit)) {
    faults.pass_over(candidate.fault, candidate.time);
  } else {
    faults.suspend(candidate.fault);
  }
  return false;
}

/// Lets the suspended ageing clocks run again whose units can now fail. `state_of(fault)` gives a
/// UnitState, and `is_held(fault)` whether a job holds a node of the unit.
[[gnu::noinline]] void resume_clocks(SuspendsClocks auto& faults, ReactivatedNodes& reactivated,
                                     const Mode* modes, double now, auto state_of, auto is_held) {
  reactivated.drain_each([&](std::uint32_t node) { faults.suspended().recall(node); });
  faults.resume_suspended(
      now, [&](const Fault& fault) { return can_fail(modes[fault.mode], state_of(fault)); });
  if (!faults.suspended().are_many()) return;

  // A clock that waits for its node to be repaired or taken is set aside under that node until
  // then.
  reactivated.watch();
  faults.suspended().set_aside([&](const Fault& fault) {
    const Mode& mode = modes[fault.mode];
    if (mode.of_job || mode.impairs) return false;
    return !is_held(fault) && (mode.idle_factor == 0 || !state_of(fault).in_service);
  });
}

}  // namespace faultline

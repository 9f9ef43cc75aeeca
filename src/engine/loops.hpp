#pragma once

#include <variant>

#include "engine/counted_fleet.hpp"
#include "engine/fleet.hpp"
#include "engine/mixed_faults.hpp"
#include "engine/trajectory.hpp"

namespace faultline {

template <class Watcher>
using AnyLoop = std::variant<Trajectory<PoissonFaults, CountedFleet, Watcher>,
                             Trajectory<MixedFaults, Fleet, Watcher>>;

/// The fastest loop that can sample the model.
template <class Watcher>
AnyLoop<Watcher> loop_for(const Model& model) {
  if (CountedFleet::suits(model)) return AnyLoop<Watcher>(std::in_place_index<0>, model);
  return AnyLoop<Watcher>(std::in_place_index<1>, model);
}

}  // namespace faultline

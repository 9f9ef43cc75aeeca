#pragma once

#include <variant>

#include "engine/drivers/single_job_loop.hpp"
#include "engine/faults/correlated_faults.hpp"
#include "engine/faults/mixed_faults.hpp"
#include "engine/fleet/basic_fleet.hpp"
#include "engine/fleet/bitset_fleet.hpp"
#include "engine/fleet/counted_fleet.hpp"
#include "engine/fleet/fleet.hpp"
#include "engine/jobs/job.hpp"
#include "engine/jobs/plain_job.hpp"

namespace faultline {

template <class Watcher>
using AnyDriver = std::variant<SingleJobLoop<PoissonFaults, CountedFleet, PlainJob, Watcher>,
                               SingleJobLoop<MixedFaults, BitsetFleet, PlainJob, Watcher>,
                               SingleJobLoop<CorrelatedFaults, BasicFleet, Job, Watcher>,
                               SingleJobLoop<CorrelatedFaults, Fleet, Job, Watcher>>;

/// The fastest loop that can sample the model.
template <class Watcher>
AnyDriver<Watcher> driver_for(const Model& model) {
  if (CountedFleet::suits(model)) return AnyDriver<Watcher>(std::in_place_index<0>, model);
  if (!model.needs_general_loop) return AnyDriver<Watcher>(std::in_place_index<1>, model);
  if (BasicFleet::suits(model)) return AnyDriver<Watcher>(std::in_place_index<2>, model);
  return AnyDriver<Watcher>(std::in_place_index<3>, model);
}

}  // namespace faultline

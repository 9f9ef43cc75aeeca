#pragma once

#include "engine/resolve/delays.hpp"
#include "engine/start/residual_life.hpp"
#include "faultline/engine/model.hpp"

namespace faultline {

/// The model of the same scenario under its stated values. A draw from the prior reuses its
/// decisions and tables. `planned` is null when that model itself is resolved.
struct Baseline {
  const Model* planned = nullptr;
  bool keeps_fabric = false;
  bool has_grow_mode = false;  // some job of a shared cluster shrinks, and all have the same modes
};

/// Like resolve(), with no search and no check of limits.
Model resolve_as_planned(const Scenario& scenario, Baseline baseline, ResidualLives& residuals);

// The steps of both, in their order. `planned` may be null.

void resolve_fleet(const Scenario& scenario, Baseline baseline, Model& model);
void resolve_recovery(const Scenario& scenario, Model& model);
void resolve_modes(const Scenario& scenario, Baseline baseline, Model& model);
void resolve_prices(const Scenario& scenario, Model& model);
void resolve_energy(const Scenario& scenario, Model& model);
void resolve_policies(const Scenario& scenario, const Model* planned, Model& model);
void resolve_start(const Scenario& scenario, ResidualLives& residuals, Model& model);

/// Without `searches`, an "optimal" interval of the file system is that of the closed form.
void resolve_checkpoints(const Scenario& scenario, const Model* planned, Model& model,
                         bool searches = true);

/// It comes last, so that the pilots of the other steps bill nothing.
void resolve_contract(const Scenario& scenario, Model& model);

/// The steps before resolve_start().
Model resolve_cluster_and_job(const Scenario& scenario, Baseline baseline);

/// Resolves a scenario with a scheduler. It checks the limits if there is no planned model.
Model resolve_shared(const Scenario& scenario, Baseline baseline, ResidualLives& residuals);

/// How much a power cap and heat stretch all work, even in the best rack.
double pace_in_coolest_rack(const Scenario& scenario);

/// Sets `usual_end`, and the grid of times that follows it.
void set_usual_end(double expected_end, double until, Model& model);

/// Throws InputError if the time up to `until` has too many events.
void check_event_limit(const Scenario& scenario, const Model& model, double until);

/// False if the keys alone show that the cluster has a steady state, or needs none.
bool may_lack_steady_state(const Scenario& scenario);

}  // namespace faultline

#pragma once

#include "engine/resolve/delays.hpp"
#include "faultline/engine/model.hpp"

// The steps of resolve(), in their order.
namespace faultline {

void resolve_fleet(const Scenario& scenario, Model& model);
void resolve_recovery(const Scenario& scenario, Model& model);
void resolve_modes(const Scenario& scenario, Model& model);
void resolve_energy(const Scenario& scenario, Model& model);
void resolve_policies(const Scenario& scenario, Model& model);
void resolve_start(const Scenario& scenario, Model& model);
void resolve_checkpoints(const Scenario& scenario, Model& model);

/// False if the keys alone show that it has one, or needs none.
bool may_lack_steady_state(const Scenario& scenario);

}  // namespace faultline

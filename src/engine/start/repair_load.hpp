#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "engine/cluster/repair_task.hpp"

// The mean work that faults bring to each station of repair.
namespace faultline {

/// One station on the way of a fault through repair.
struct Visit {
  std::uint8_t station;
  double times;  // on average, for each fault
  const Delay* time;

  [[nodiscard]] double hours() const { return times * mean_of(time->distribution); }
};

/// The stations that a fault of the mode visits, if it retires its node with chance
/// `retired_share`.
std::vector<Visit> visits_of(const Model& model, const Mode& mode, double retired_share);

/// The chance that a unit is still faulty after the automatic and the manual stage.
double uncured_before_burn_in(const Model& model);

/// How a task that is found under way at the station ends.
RepairEnd::State state_after(const Model& model, std::uint8_t station, std::uint64_t draw_bits);

/// Faults for each fault that a mode's rate gives, as uncured units fail again.
double with_relapses(const Model& model, const Mode& mode);

/// The hazard at time 0 of a mode that has a lifetime.
double hazard_at_first(const Model& model, const Mode& mode);

std::int64_t crews_at(const Model& model, std::uint8_t station);

/// Whether the mode's hazard before time 0 depends on how many of the working nodes are busy.
inline bool depends_on_nodes_out(const Mode& mode) {
  return mode.idle_factor != 1 && mode.takes_single_nodes();
}

/// The mean hazard factor of the job's own nodes, if so many are `working`. The job keeps as many
/// busy as it needs, with loans if it must, and the others are idle.
double hazard_of_own_nodes(const Model& model, const Mode& mode, double working);

/// The modes that send units to repair by chance or by a log, at the hazards of time 0.
std::vector<SteadyStart::Source> sources_of_repairs(const Model& model);

/// What one station has to do if all units work. Lenders repair their own nodes.
struct StationLoad {
  double tasks = 0;     // in progress, if none had to wait
  double arrivals = 0;  // per hour
  double units = 0;     // that can bring them
  double largest_batch = 1;
};

std::array<StationLoad, Station::count> station_loads(const Model& model, const SteadyStart& start);

}  // namespace faultline

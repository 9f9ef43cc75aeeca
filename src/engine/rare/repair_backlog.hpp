#pragma once

#include <optional>
#include <vector>

#include "engine/rare/time_law.hpp"
#include "faultline/engine/model.hpp"

namespace faultline {

struct Channels;

/// A part of a repair's time. Whether the repair ends in it is drawn only when it begins, so that
/// the draw can depend on the nodes that are out then.
struct RepairStep {
  double hazard_before;  // the cumulative hazard of the repair time up to this step
  double hazard;         // within it; huge if no repair outlasts it
  double leverage;       // the chance of ending in it over `hazard`: how far a factor moves that
  double load;           // what a repair that outlasts it adds to the backlog
};

/// The plain repairs of one mode, or one stage of repair.
struct SteppedRepair {
  std::size_t delay;  // index into delays_of()
  std::uint32_t nodes;
  TimeLaw law;
  std::vector<RepairStep> steps;
};

/// Modes whose faults add about the same load, and so can share a factor.
struct FaultClass {
  double outlasts;  // the chance that a fault's repair outlasts its first step
  double load;      // if it does
  double faults;    // that a trajectory expects
  double from;      // as Channel::from
  bool ages;
};

/// The backlog sums up the repairs in progress in one number. Each adds a load, which is the
/// discounted node-hours that it is expected still to take, given its age. The unit makes the
/// backlog's variance equal to its mean, so with one exponential repair time it counts the nodes
/// that are out. Otherwise it behaves much as such a count would.
struct RepairBacklog {
  double step = 0;  // hours
  std::vector<SteppedRepair> repairs;
  std::vector<FaultClass> classes;
  std::vector<std::optional<std::size_t>> class_of_mode;

  // These describe the birth-death chain that it resembles.
  double mean = 0;
  double repair_rate = 0;  // of each unit of backlog
  double per_node = 0;     // the mean load of a node that is out
  double per_crew = 0;     // and of a repair in progress
  double idle_factor = 1;  // the mean over the faults
};

/// The mean repair time of the nodes that are out at a given instant. It is 0 if none ever is.
double typical_repair(const Model& model);

/// Returns nothing if no repair can take a node out for long.
std::optional<RepairBacklog> backlog_of(const Channels& channels);

}  // namespace faultline

#pragma once

#include <map>
#include <vector>

#include "engine/faults/lemons.hpp"
#include "engine/start/repair_load.hpp"
#include "engine/start/units_out.hpp"
#include "engine/start/work_in_progress.hpp"
#include "faultline/random/time_in_progress.hpp"

namespace faultline {

/// Draws the steady state of independent units, each an alternating renewal process. A unit with
/// load x, the hours out for each hour of work, is out with the chance x / (1 + x), whatever the
/// distribution of its repair. Geometric gaps skip the working units, so they cost nothing.
class IndependentDraw {
 public:
  IndependentDraw(const SteadyStart& start, const UnitsOut& units);

  /// Draws the units that are out when the simulated past begins. The result is valid until the
  /// next call.
  const std::vector<Absence>& draw(TrajectoryKey key, Lemons& lemons);

 private:
  /// Length-biased repair times. Their stream is restarted only when a draw first needs it, as most
  /// draws find few of many modes out.
  struct Lengths {
    explicit Lengths(const Delay& delay) : times(delay) {}

    TimeInProgress times;
    std::uint64_t last_draw = 0;
  };

  /// One reason for a unit to be out: a mode, and a station of its repair.
  struct Cause {
    std::uint32_t mode;
    std::uint8_t station;
    Lengths* lengths;
  };

  /// The sites of one group that have the same hazards.
  struct Population {
    bool of_nodes = false;
    bool lemons = false;
    bool by_lender = false;
    std::uint32_t sites = 0;
    double mean_gap = 0;  // in sites, from one that is out to the next
    std::vector<Cause> causes{};
    AliasTable by_load{};
  };

  /// `up` is the chance that the units around a site work. Returns that chance for the site too.
  double add(Population population, std::size_t group, double up, const UnitsOut& units);
  void draw_among(const Population& population, Lemons& lemons);
  void take_out(const Cause& cause, std::uint32_t site);

  const SteadyStart& start_;
  const Model& model_;
  std::vector<Population> populations_;
  std::map<const Delay*, Lengths> lengths_;
  TrajectoryKey key_;
  std::uint64_t draws_ = 0;
  Stream stream_;
  std::vector<Absence> absences_;
};

}  // namespace faultline

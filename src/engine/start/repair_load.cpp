#include "engine/start/repair_load.hpp"

#include <algorithm>

#include "faultline/engine/closed_form.hpp"

namespace faultline {
namespace {

const StagePlan& burn_in_of(const Model& model) { return model.cluster.stages[Station::burn_in]; }

/// The chance that burn-in sends a unit back to the first stage.
double sent_back(const Model& model) {
  return uncured_before_burn_in(model) * burn_in_of(model).chance * (1 - burn_in_of(model).miss);
}

/// The nodes that one candidate of the mode takes.
double batch_of(const Model& model, const Mode& mode) {
  if (mode.burst) return std::min<double>(mode.burst->mean, mode.nodes_per_site);
  return 1 + mode.spread * (model.cluster.nodes_per_rack - 1);
}

/// Sets the sources' factors for idle nodes, with as many nodes out as there are on average.
void weigh_idle_nodes(const Model& model, std::vector<SteadyStart::Source>& sources) {
  double out = 0;  // of one busy node, for each hour that it works
  for (const SteadyStart::Source& source : sources) {
    const Mode& mode = model.cluster.modes[source.mode];
    if (!mode.takes_single_nodes()) continue;
    out += source.rate * source.mean_factor * mode.units() / model.cluster.nodes *
           mean_absence(model, mode);
  }
  const double own = model.cluster.nodes - model.job.pools.borrowed;
  const double working = std::max(own - model.job.nodes * out, own / (1 + out));
  for (SteadyStart::Source& source : sources) {
    const Mode& mode = model.cluster.modes[source.mode];
    if (mode.of_network || mode.idle_factor == 1) continue;
    source.lender_factor = mode.idle_factor;
    source.own_factor = hazard_of_own_nodes(model, mode, working);
    if (depends_on_nodes_out(mode)) continue;
    const double in_job = std::min(1.0, mode.units_in_job(model) / mode.units());
    source.lender_factor = source.own_factor = in_job + mode.idle_factor * (1 - in_job);
  }
}

}  // namespace

/// A falling hazard has no bound at age 0, but no more units can be in
/// repair than have failed in their life so far.
double hazard_at_first(const Model& model, const Mode& mode) {
  const Lifetime& lifetime = *mode.lifetime;
  if (lifetime.memoryless()) return 1 / lifetime.mean();
  if (mode.age == 0) {
    // Only an exponential in disguise has a hazard other than 0 or infinity here.
    const double whole = lifetime.cumulative_hazard(lifetime.mean());
    const double early = 1024 * lifetime.cumulative_hazard(lifetime.mean() / 1024);
    return std::abs(whole - 1) < 1e-6 && std::abs(early - 1) < 1e-6 ? 1 / lifetime.mean() : 0;
  }
  const double span = 1e-6 * mode.age;
  const double hazard = lifetime.hazard_over(mode.age, span) / span;
  const double so_far = lifetime.cumulative_hazard(mode.age);
  const bool falling = hazard * mode.age < so_far * (1 - 1e-4);
  return falling ? std::min(hazard, so_far / mean_repair(model, mode)) : hazard;
}

double hazard_of_own_nodes(const Model& model, const Mode& mode, double working) {
  const double busy =
      std::min<double>(model.job.nodes, working + model.job.pools.borrowed) / working;
  return busy + mode.idle_factor * std::max(0.0, 1 - busy);
}

double uncured_before_burn_in(const Model& model) {
  double uncured = 1;
  for (std::size_t stage = 0; stage < Station::burn_in; ++stage) {
    const StagePlan& plan = model.cluster.stages[stage];
    uncured = plan.chance * plan.miss + (1 - plan.chance) * uncured;
  }
  return uncured;
}

RepairEnd::State state_after(const Model& model, std::uint8_t station, std::uint64_t draw_bits) {
  if (station >= stage_count)
    return station == Station::delivery ? RepairEnd::replaced : RepairEnd::cured;
  const double uncured = station == Station::burn_in ? uncured_before_burn_in(model)
                                                     : model.cluster.stages[station].miss;
  return Chance(uncured).happens(draw_bits) ? RepairEnd::uncured : RepairEnd::cured;
}

std::vector<Visit> visits_of(const Model& model, const Mode& mode, double retired_share) {
  std::vector<Visit> visits;
  const double repaired = mode.on_record ? 1 - retired_share : 1;
  if (repaired < 1)
    visits.push_back({Station::delivery, retired_share, &*model.cluster.retirement->replace});
  if (!mode.staged) visits.push_back({Station::plain, repaired, &mode.repair});
  for (std::uint8_t stage = 0; mode.staged && stage < stage_count; ++stage) {
    const StagePlan& plan = model.cluster.stages[stage];
    visits.push_back({stage, repaired * plan.chance / (1 - sent_back(model)), &plan.time});
  }
  std::erase_if(visits, [](const Visit& visit) { return visit.hours() <= 0; });
  return visits;
}

double with_relapses(const Model& model, const Mode& mode) {
  if (!mode.staged || !model.cluster.relapse) return 1;
  constexpr double most = 100;  // a unit that is never cured would fail without end
  const double cured = (1 - uncured_before_burn_in(model)) / (1 - sent_back(model));
  return std::min(most, 1 / cured);
}

std::int64_t crews_at(const Model& model, std::uint8_t station) {
  if (station < stage_count) return model.cluster.stages[station].crews;
  return station == Station::plain ? model.cluster.crews : RepairSpec::unlimited;
}

std::vector<SteadyStart::Source> sources_of_repairs(const Model& model) {
  std::vector<SteadyStart::Source> sources;
  for (std::uint32_t index = 0; index < model.cluster.modes.size(); ++index) {
    const Mode& mode = model.cluster.modes[index];
    if (!mode.repaired || mode.units() == 0) continue;
    SteadyStart::Source source{.mode = index, .rate = mode.logged_rate};
    if (mode.lifetime) source.rate = hazard_at_first(model, mode) * mode.heat_factor * mode.found;
    if (mode.schedule) source.rate = 1 / (mode.schedule->between_turns * mode.units());
    source.mean_factor = batch_of(model, mode) * with_relapses(model, mode);
    if (mode.follows_bad_weeks) {
      source.mean_factor *=
          1 + model.cluster.bad_weeks->bad_share() * (model.cluster.bad_weeks->factor - 1);
    }
    if (source.rate > 0) sources.push_back(source);
  }
  weigh_idle_nodes(model, sources);
  return sources;
}

std::array<StationLoad, Station::count> station_loads(const Model& model,
                                                      const SteadyStart& start) {
  std::array<StationLoad, Station::count> loads{};
  const double lemons = model.cluster.lemons ? model.cluster.lemons->fraction : 0;
  for (const SteadyStart::Source& source : start.sources) {
    const Mode& mode = model.cluster.modes[source.mode];
    const bool of_nodes = mode.takes_single_nodes();
    const double own_share =
        of_nodes ? 1 - static_cast<double>(model.job.pools.borrowed) / model.cluster.nodes : 1;
    const double faults =
        source.rate * source.mean_factor * source.own_factor * mode.units() * own_share;
    for (const bool lemon : {false, true}) {
      const double share = lemon ? lemons * mode.lemon_factor : 1 - lemons;
      for (const Visit& visit :
           visits_of(model, mode, start.records[lemon ? 1 : 0].retired_share)) {
        StationLoad& load = loads[visit.station];
        load.tasks += faults * share * visit.hours();
        load.arrivals += faults * share * visit.times;
        load.units = std::max<double>(load.units, of_nodes ? model.cluster.nodes : mode.units());
        load.largest_batch = std::max(load.largest_batch, batch_of(model, mode));
      }
    }
  }
  return loads;
}

}  // namespace faultline

#include "engine/start/independent_draw.hpp"

#include <cmath>
#include <numeric>
#include <utility>

#include "faultline/random/portable_math.hpp"

namespace faultline {

IndependentDraw::IndependentDraw(const SteadyStart& start, const UnitsOut& units)
    : start_(start), model_(*start.fleet) {
  for (std::size_t group = level_count; group < units.groups(); ++group) {
    add({.sites = units.sites_in(group)}, group, 1, units);
  }
  double up = 1;
  for (std::size_t level = level_count - 1; level > 0; --level) {
    up *= add({.sites = units.sites_in(level)}, level, up, units);
  }
  for (const bool lemons : {false, true}) {
    for (const bool lenders : {false, true}) {
      if ((lemons && !model_.cluster.lemons) || (lenders && model_.job.pools.borrowed == 0))
        continue;
      add({.of_nodes = true, .lemons = lemons, .by_lender = lenders, .sites = model_.cluster.nodes},
          0, up, units);
    }
  }
}

double IndependentDraw::add(Population population, std::size_t group, double up,
                            const UnitsOut& units) {
  std::vector<double> loads;
  for (const SteadyStart::Source& source : start_.sources) {
    const Mode& mode = model_.cluster.modes[source.mode];
    if (units.group_of(source.mode) != group || !mode.lifetime) continue;
    const double rate = up * source.rate * source.mean_factor * mode.units() / population.sites *
                        (population.by_lender ? source.lender_factor : source.own_factor) *
                        (population.lemons ? mode.lemon_factor : 1);
    const double retired = start_.records[population.lemons ? 1 : 0].retired_share;
    for (const Visit& visit : visits_of(model_, mode, retired)) {
      Lengths& lengths = lengths_.try_emplace(visit.time, *visit.time).first->second;
      population.causes.push_back({source.mode, visit.station, &lengths});
      loads.push_back(rate * visit.hours());
    }
  }
  const double load = std::accumulate(loads.begin(), loads.end(), 0.0);
  if (load > 0) {
    population.mean_gap = 1 / portable::log1p(load);
    population.by_load = AliasTable(loads);
    populations_.push_back(std::move(population));
  }
  return 1 / (1 + load);
}

const std::vector<Absence>& IndependentDraw::draw(TrajectoryKey key, Lemons& lemons) {
  static constexpr Purpose purpose("units that are out at first");
  stream_ = Stream(key, purpose);
  key_ = key;
  ++draws_;
  absences_.clear();
  for (const Population& population : populations_) draw_among(population, lemons);
  return absences_;
}

void IndependentDraw::draw_among(const Population& population, Lemons& lemons) {
  const std::uint32_t count = population.lemons ? lemons.first_count() : population.sites;
  const auto gap = [&] {
    return std::floor(-population.mean_gap * portable::log(open_uniform(stream_.next())));
  };
  double place = gap();
  while (place < count) {
    const auto index = static_cast<std::uint32_t>(place);
    const std::uint32_t site = population.lemons ? lemons.first(index) : index;
    const bool lenders = site >= model_.cluster.nodes - model_.job.pools.borrowed;
    if (!population.of_nodes ||
        (lenders == population.by_lender && lemons.is_lemon(site) == population.lemons)) {
      take_out(population.causes[population.by_load.pick(stream_.next())], site);
    }
    place += 1 + gap();
  }
}

void IndependentDraw::take_out(const Cause& cause, std::uint32_t site) {
  const Mode& mode = model_.cluster.modes[cause.mode];
  const auto [unit, draw_bits] = choose(stream_.next(), mode.units_per_site);
  const Fault fault = mode.burst
                          ? fault_of_node(model_, cause.mode, site)
                          : fault_in_past(model_, cause.mode, site * mode.units_per_site + unit);
  const RepairEnd::State state = state_after(model_, cause.station, draw_bits);
  Lengths& lengths = *cause.lengths;
  if (std::exchange(lengths.last_draw, draws_) != draws_) lengths.times.restart(key_);
  const double length = lengths.times.next();
  const double struck = -model_.cluster.warmup - length * open_uniform(stream_.next());
  absences_.push_back(
      {{struck + length, fault, cause.station, state, lies_with_lender(model_, fault)}, struck});
}

}  // namespace faultline

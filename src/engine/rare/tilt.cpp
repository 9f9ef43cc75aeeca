#include "engine/rare/tilt.hpp"

namespace faultline {
namespace {

using Totals = std::array<Exposure, timed_roles>;

double log_ratio_of_spell(const Tilt& tilt, const Record& record, const Totals& totals,
                          std::size_t middle) {
  double sum = 0;
  for (std::size_t role = 0; role < timed_roles; ++role) {
    const auto places = split_by_spell(record.cells[role], totals[role], middle);
    for (std::size_t place = 0; place < places.size(); ++place) {
      sum += tilt.spell[role][place].log_ratio(places[place]);
    }
  }
  return sum;
}

/// The channel that leaps does so in place of its factor.
double log_ratio_of_leap(const Tilt& tilt, const Record& record, std::size_t channel) {
  const Record::OfChannel& seen = record.channels[channel];
  double sum = is_fault(tilt.channels->all[channel].role)
                   ? tilt.leaps[channel].rate.log_ratio(seen.exposure)
                   : portable::log(seen.leap_so_far + seen.no_leap_yet);
  const std::vector<Factor>& factors = tilt.factors[static_cast<std::size_t>(Way::leap)];
  const Range displaced = tilt.channels->displaced_by(channel);
  for (std::size_t each = displaced.first; each < displaced.end; ++each) {
    sum -= factors[each].log_ratio(record.channels[each].exposure);
  }
  return sum;
}

}  // namespace

double Leap::ratio_at(double hazard) const {
  const double per_hazard = shape / mean_hazard;
  double density = per_hazard;
  for (int k = 1; k < shape; ++k) density *= per_hazard * hazard / k;
  return density * portable::exp(std::min(hazard * (1 - per_hazard), 600.0));
}

Exposure total_of(const std::vector<Exposure>& cells) {
  Exposure total;
  for (const Exposure& cell : cells) total.add(cell);
  return total;
}

std::array<Exposure, Tilt::spell_cells + 1> split_by_spell(const std::vector<Exposure>& cells,
                                                           const Exposure& total,
                                                           std::size_t middle) {
  constexpr std::size_t half = Tilt::spell_cells / 2;
  std::array<Exposure, Tilt::spell_cells + 1> places{};
  places[Tilt::outside] = total;
  const std::size_t end = std::min(middle + half, cells.size());
  for (std::size_t cell = middle - std::min(middle, half); cell < end; ++cell) {
    places[Tilt::place_in_spell(middle, cell)] = cells[cell];
    places[Tilt::outside].add(cells[cell], -1);
  }
  return places;
}

Tilt::Tilt(const Channels& tilted) : channels(&tilted), leaps(tilted.all.size()) {
  factors.fill(std::vector<Factor>(tilted.all.size()));
}

double Tilt::factor(Component component, std::size_t channel, std::size_t cell) const {
  const Channel& which = channels->all[channel];
  if (component.way == Way::spell && which.timed()) {
    return spell[which.role_index()][place_in_spell(component.index, cell)].value;
  }
  if (component.way == Way::leap) {
    const Range displaced = channels->displaced_by(component.index);
    if (channel >= displaced.first && channel < displaced.end) return leaps[channel].rate.value;
  }
  return factors[static_cast<std::size_t>(component.way)][channel].value;
}

double Tilt::greatest_factor(std::size_t channel) const {
  double greatest = leaps[channel].rate.value;
  for (const std::vector<Factor>& of_way : factors) {
    greatest = std::max(greatest, of_way[channel].value);
  }
  if (const Channel& which = channels->all[channel]; which.timed()) {
    for (const Factor& each : spell[which.role_index()]) greatest = std::max(greatest, each.value);
  }
  return greatest;
}

double Tilt::log_ratio(const Record& record, std::vector<double>& blame) const {
  std::array<double, way_count> of_way{};
  for (std::size_t way = 0; way < way_count; ++way) {
    for (std::size_t channel = 0; channel < record.channels.size(); ++channel) {
      of_way[way] += factors[way][channel].log_ratio(record.channels[channel].exposure);
    }
  }
  const Totals totals{total_of(record.cells[0]), total_of(record.cells[1])};
  blame.clear();
  for (const auto& [way, index] : components) {
    blame.push_back(of_way[static_cast<std::size_t>(way)]);
    if (way == Way::spell) blame.back() += log_ratio_of_spell(*this, record, totals, index);
    if (way == Way::leap) blame.back() += log_ratio_of_leap(*this, record, index);
  }
  const double greatest = *std::max_element(blame.begin(), blame.end());
  double sum = 0;
  for (std::size_t i = 0; i < blame.size(); ++i) {
    sum += blame[i] = chances[i] * portable::exp(blame[i] - greatest);
  }
  for (double& share : blame) share /= sum;
  return greatest + portable::log(sum);
}

void Tilt::mix(const std::array<double, way_count>& shares) {
  components.clear();
  chances.clear();
  double sum = 0;
  const auto add = [&](Way way, std::size_t index, double part) {
    if (part == 0) return;
    components.push_back({way, index});
    sum += chances.emplace_back(shares[static_cast<std::size_t>(way)] * part);
  };
  add(Way::plain, 0, 1);
  add(Way::steady, 0, 1);
  const std::size_t cells = channels->cells.count;
  for (std::size_t cell = 0; cell < cells && cells > 1; ++cell) {
    add(Way::spell, cell, 1 / static_cast<double>(cells));
  }
  for (std::size_t channel = 0; channel < leaps.size(); ++channel) {
    add(Way::leap, channel, leaps[channel].share);
  }
  for (double& chance : chances) chance /= sum;
}

}  // namespace faultline

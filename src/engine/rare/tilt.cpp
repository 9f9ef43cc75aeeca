#include "engine/rare/tilt.hpp"

namespace faultline {
namespace {

using Totals = std::array<Exposure, timed_roles>;

double log_ratio_of_bad_period(const Tilt& tilt, const TiltRecord& record, const Totals& totals,
                               std::size_t middle) {
  double sum = 0;
  for (std::size_t role = 0; role < timed_roles; ++role) {
    const auto places = split_by_period(record.cells[role], totals[role], middle);
    for (std::size_t place = 0; place < places.size(); ++place) {
      sum += tilt.bad_period[role][place].log_ratio(places[place]);
    }
  }
  return sum;
}

/// The channel's extreme event applies in place of its factor, so that factor is taken out again.
double log_ratio_of_extreme(const Tilt& tilt, const TiltRecord& record, std::size_t channel) {
  const TiltRecord::OfChannel& seen = record.channels[channel];
  double sum = is_fault(tilt.channels->all[channel].role)
                   ? tilt.extremes[channel].rate.log_ratio(seen.exposure)
                   : portable::log(seen.ratio_with_extreme + seen.no_extreme_yet);
  const std::vector<Factor>& factors = tilt.factors[static_cast<std::size_t>(Proposal::extreme)];
  const Range displaced = tilt.channels->displaced_by(channel);
  for (std::size_t each = displaced.first; each < displaced.end; ++each) {
    sum -= factors[each].log_ratio(record.channels[each].exposure);
  }
  return sum;
}

}  // namespace

double ExtremeEvent::ratio_at(double hazard) const {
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

std::array<Exposure, Tilt::bad_period_cells + 1> split_by_period(const std::vector<Exposure>& cells,
                                                                 const Exposure& total,
                                                                 std::size_t middle) {
  constexpr std::size_t half = Tilt::bad_period_cells / 2;
  std::array<Exposure, Tilt::bad_period_cells + 1> places{};
  places[Tilt::outside] = total;
  const std::size_t end = std::min(middle + half, cells.size());
  for (std::size_t cell = middle - std::min(middle, half); cell < end; ++cell) {
    places[Tilt::place_in_period(middle, cell)] = cells[cell];
    places[Tilt::outside].add(cells[cell], -1);
  }
  return places;
}

Tilt::Tilt(const Channels& tilted) : channels(&tilted), extremes(tilted.all.size()) {
  factors.fill(std::vector<Factor>(tilted.all.size()));
}

double Tilt::factor(Component component, std::size_t channel, std::size_t cell) const {
  const Channel& which = channels->all[channel];
  if (component.proposal == Proposal::bad_period && which.timed()) {
    return bad_period[which.role_index()][place_in_period(component.index, cell)].value;
  }
  if (component.proposal == Proposal::extreme) {
    const Range displaced = channels->displaced_by(component.index);
    if (channel >= displaced.first && channel < displaced.end) return extremes[channel].rate.value;
  }
  return factors[static_cast<std::size_t>(component.proposal)][channel].value;
}

double Tilt::greatest_factor(std::size_t channel) const {
  double greatest = extremes[channel].rate.value;
  for (const std::vector<Factor>& of_proposal : factors) {
    greatest = std::max(greatest, of_proposal[channel].value);
  }
  if (const Channel& which = channels->all[channel]; which.timed()) {
    for (const Factor& each : bad_period[which.role_index()])
      greatest = std::max(greatest, each.value);
  }
  return greatest;
}

double Tilt::log_ratio(const TiltRecord& record, std::vector<double>& responsibility) const {
  std::array<double, proposal_count> of_proposal{};
  for (std::size_t proposal = 0; proposal < proposal_count; ++proposal) {
    for (std::size_t channel = 0; channel < record.channels.size(); ++channel) {
      of_proposal[proposal] +=
          factors[proposal][channel].log_ratio(record.channels[channel].exposure);
    }
  }
  const Totals totals{total_of(record.cells[0]), total_of(record.cells[1])};
  responsibility.clear();
  for (const auto& [proposal, index] : components) {
    responsibility.push_back(of_proposal[static_cast<std::size_t>(proposal)]);
    if (proposal == Proposal::bad_period)
      responsibility.back() += log_ratio_of_bad_period(*this, record, totals, index);
    if (proposal == Proposal::extreme)
      responsibility.back() += log_ratio_of_extreme(*this, record, index);
  }
  const double greatest = *std::max_element(responsibility.begin(), responsibility.end());
  double sum = 0;
  for (std::size_t i = 0; i < responsibility.size(); ++i) {
    sum += responsibility[i] = chances[i] * portable::exp(responsibility[i] - greatest);
  }
  for (double& share : responsibility) share /= sum;
  return greatest + portable::log(sum);
}

void Tilt::mix(const std::array<double, proposal_count>& shares) {
  components.clear();
  chances.clear();
  double sum = 0;
  const auto add = [&](Proposal proposal, std::size_t index, double part) {
    if (part == 0) return;
    components.push_back({proposal, index});
    sum += chances.emplace_back(shares[static_cast<std::size_t>(proposal)] * part);
  };
  add(Proposal::plain, 0, 1);
  add(Proposal::whole_run, 0, 1);
  const std::size_t cells = channels->cells.count;
  for (std::size_t cell = 0; cell < cells && cells > 1; ++cell) {
    add(Proposal::bad_period, cell, 1 / static_cast<double>(cells));
  }
  for (std::size_t channel = 0; channel < extremes.size(); ++channel) {
    add(Proposal::extreme, channel, extremes[channel].share);
  }
  for (double& chance : chances) chance /= sum;
}

}  // namespace faultline

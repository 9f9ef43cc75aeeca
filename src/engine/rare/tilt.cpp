#include "engine/rare/tilt.hpp"

namespace faultline {
namespace {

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

Tilt::Tilt(const Channels& tilted) : channels(&tilted), extremes(tilted.all.size()) {
  factors.fill(std::vector<Factor>(tilted.all.size()));
  if (tilted.backlog) outlook.emplace(tilted);
}

double Tilt::factor(Component component, std::size_t channel) const {
  if (component.proposal == Proposal::extreme) {
    const Range displaced = channels->displaced_by(component.channel);
    if (channel >= displaced.first && channel < displaced.end) return extremes[channel].rate.value;
  }
  return factors[static_cast<std::size_t>(component.proposal)][channel].value;
}

double Tilt::greatest_factor(std::size_t channel, double most_steered) const {
  double greatest =
      std::max(extremes[channel].rate.value, most_steered * factor({Proposal::shortage}, channel));
  for (const std::vector<Factor>& of_proposal : factors) {
    greatest = std::max(greatest, of_proposal[channel].value);
  }
  return greatest;
}

double Tilt::log_ratio(const TiltRecord& record, std::vector<double>& responsibility) const {
  std::array<double, proposal_count> of_proposal{};
  double& of_shortage = of_proposal[static_cast<std::size_t>(Proposal::shortage)];
  of_shortage = record.log_steering;
  for (std::size_t channel = 0; channel < record.channels.size(); ++channel) {
    const TiltRecord::OfChannel& seen = record.channels[channel];
    of_shortage -= seen.steered_hazard;
    for (std::size_t proposal = 0; proposal < proposal_count; ++proposal) {
      of_proposal[proposal] +=
          factors[proposal][channel].log_ratio(seen.under(static_cast<Proposal>(proposal)));
    }
  }
  responsibility.clear();
  for (const auto& [proposal, channel] : components) {
    responsibility.push_back(of_proposal[static_cast<std::size_t>(proposal)]);
    if (proposal == Proposal::extreme)
      responsibility.back() += log_ratio_of_extreme(*this, record, channel);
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
  const auto add = [&](Proposal proposal, std::size_t channel, double part) {
    if (part == 0) return;
    components.push_back({proposal, channel});
    sum += chances.emplace_back(shares[static_cast<std::size_t>(proposal)] * part);
  };
  add(Proposal::plain, 0, 1);
  add(Proposal::whole_run, 0, 1);
  add(Proposal::shortage, 0, outlook ? 1 : 0);
  for (std::size_t channel = 0; channel < extremes.size(); ++channel) {
    add(Proposal::extreme, channel, extremes[channel].share);
  }
  for (double& chance : chances) chance /= sum;
}

}  // namespace faultline

#include "engine/prior/prior_draws.hpp"

#include <map>

#include "faultline/random/scalar_variates.hpp"

namespace faultline {

PriorDraws::Line PriorDraws::line_of(const PriorSpec& prior, const Variable& variable) {
  Line line{Purpose("prior " + prior.key)};
  if (prior.events) {
    // After k events, with nothing else known, the rate is gamma of shape k about its estimate.
    return {line.purpose, Law::gamma, variable.value(), variable.power_of_rate(), *prior.events};
  }
  const double low = prior.low.value().value;
  const double high = prior.high.value().value;
  if (low == 0) return {line.purpose, Law::half_normal, 0, high / half_normal_range_end};
  if (low < 0) return {line.purpose, Law::normal, (low + high) / 2, (high - low) / (2 * range_end)};
  return {line.purpose, Law::lognormal, low * std::sqrt(high / low),
          portable::log(high / low) / (2 * range_end)};
}

PriorDraws::PriorDraws(const std::vector<PriorSpec>& priors, std::span<const Variable> variables) {
  std::map<std::string, std::size_t> causes;
  for (std::size_t index = 0; index < priors.size(); ++index) {
    Line& line = lines_.emplace_back(line_of(priors[index], variables[index]));
    double squares = 0;
    for (const auto& [name, weight] : priors[index].shared) {
      const auto [cause, is_new] = causes.emplace(name, causes.size());
      if (is_new) causes_.emplace_back("shared error " + name);
      line.shared.push_back({cause->second, weight});
      squares += weight * weight;
    }
    line.own_weight = std::sqrt(std::max(0.0, 1 - squares));
  }
  errors_.resize(causes_.size());
}

double PriorDraws::at(std::size_t index, double deviations) const {
  const Line& line = lines_[index];
  switch (line.law) {
    case Law::gamma:
      return line.centre * portable::exp(line.spread * deviations / std::sqrt(line.events));
    case Law::lognormal:
      return line.centre * portable::exp(line.spread * deviations);
    case Law::half_normal:
      return line.spread * std::abs(deviations);
    case Law::normal:
      break;
  }
  return line.centre + line.spread * deviations;
}

void PriorDraws::draw(TrajectoryKey key, std::uint64_t attempt, std::span<double> values) {
  const std::uint64_t origin = mix(mix(mix(key.seed + golden_step) ^ key.index) + attempt);
  const auto stream_of = [&](Purpose purpose) { return SmallStream(mix(origin ^ purpose.hash())); };
  for (std::size_t cause = 0; cause < causes_.size(); ++cause) {
    SmallStream stream = stream_of(causes_[cause]);
    errors_[cause] = standard_normal(stream);
  }
  for (std::size_t index = 0; index < lines_.size(); ++index) {
    const Line& line = lines_[index];
    SmallStream stream = stream_of(line.purpose);
    if (line.law == Law::gamma) {
      const double rate = unit_gamma(line.events, stream);
      values[index] = line.spread == -1
                          ? line.centre / rate
                          : line.centre * portable::exp(line.spread * portable::log(rate));
      continue;
    }
    double deviations = line.own_weight > 0 ? line.own_weight * standard_normal(stream) : 0;
    for (const auto& [cause, weight] : line.shared) deviations += weight * errors_[cause];
    values[index] = at(index, deviations);
  }
}

}  // namespace faultline

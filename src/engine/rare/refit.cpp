#include "engine/rare/refit.hpp"

#include <cmath>

#include "faultline/engine/rare.hpp"

namespace faultline {
namespace {

/// A proposal that does not matter for small losses may yet cause large ones, so none is dropped.
constexpr double least_proposal_share = 0.08;
constexpr double even_part_of_extremes = 0.3;

/// A restart that is tilted to fail must still work in the end.
constexpr double least_part_of_success = 0.02;

/// The exposures of the trials, each weighted by its importance weight and by one proposal's
/// responsibility for it.
struct Evidence {
  double weight = 0;
  double squares = 0;
  std::vector<Exposure> channels;

  /// The effective sample size.
  [[nodiscard]] double effective_trials() const {
    return squares > 0 ? weight * weight / squares : 0;
  }

  /// The maximum-likelihood factor, shrunk towards `prior`, and equal to it unless the squared
  /// excess is over `doubt` variances. A factor that is only noise would add variance to the
  /// weights.
  [[nodiscard]] double fit(const Exposure& seen, double prior, double doubt) const {
    const double excess = seen.count - prior * seen.hazard;
    const double variance = std::max(seen.count, prior * seen.hazard) * squares / weight;
    if (seen.hazard <= 1e-30 * weight || excess * excess <= doubt * variance) return prior;
    return prior + (1 - doubt * variance / (excess * excess)) * excess / seen.hazard;
  }

  /// Faults only come sooner, but not by the million, and delays only grow.
  [[nodiscard]] Factor bounded(double factor, Role role, const Exposure& seen) const {
    if (!is_fault(role)) return Factor(std::clamp(factor, 0.03, 1.0));
    const double most = std::clamp(100 * weight / std::max(seen.hazard, 1e-30), 10.0, 1e15);
    return Factor(std::clamp(factor, 1.0, most));
  }
};

/// The trials' evidence, split among the proposals as in the E step of fitting a mixture.
struct Attribution {
  std::array<Evidence, proposal_count> proposals;
  std::vector<double> extremes;  // by channel
};

void add_trial(const Tilt& tilt, const TiltRecord& record, double weight,
               Attribution& attribution) {
  std::vector<double> responsibility;
  tilt.log_ratio(record, responsibility);
  std::array<double, proposal_count> of_proposal{};
  for (std::size_t i = 0; i < responsibility.size(); ++i) {
    const auto [proposal, index] = tilt.components[i];
    const double part = weight * responsibility[i];
    of_proposal[static_cast<std::size_t>(proposal)] += part;
    if (proposal != Proposal::extreme) continue;
    attribution.extremes[index] += part;
    // The factor of a channel does not hold during its own extreme event.
    const Range displaced = tilt.channels->displaced_by(index);
    for (std::size_t each = displaced.first; each < displaced.end; ++each) {
      attribution.proposals[static_cast<std::size_t>(proposal)].channels[each].add(
          record.channels[each].exposure, -part);
    }
  }
  for (std::size_t proposal = 0; proposal < proposal_count; ++proposal) {
    Evidence& evidence = attribution.proposals[proposal];
    evidence.weight += of_proposal[proposal];
    evidence.squares += of_proposal[proposal] * of_proposal[proposal];
    for (std::size_t channel = 0; channel < record.channels.size(); ++channel) {
      evidence.channels[channel].add(
          record.channels[channel].under(static_cast<Proposal>(proposal)), of_proposal[proposal]);
    }
  }
}

Attribution apportion(const Tilt& tilt, std::span<const Trial> trials) {
  Attribution attribution;
  attribution.extremes.resize(tilt.extremes.size());
  for (Evidence& evidence : attribution.proposals) evidence.channels.resize(tilt.extremes.size());
  double sum = 0;
  for (const Trial& trial : trials) sum += trial.weight;
  // Weights are cut off here, and only here, so that no single trial sets the tilt.
  const double most = 1 / std::sqrt(static_cast<double>(trials.size()));
  for (const Trial& trial : trials) {
    if (sum > 0) add_trial(tilt, trial.record, std::min(trial.weight / sum, most), attribution);
  }
  return attribution;
}

Factor factor_of_rung(double factor, double fails) {
  return {std::clamp(factor, 1.0, 1 + (1 - least_part_of_success) * (1 - fails) / fails), fails};
}

/// A channel has the factor of its role, unless it clearly calls for another.
void fit_factors(Tilt& tilt, Proposal proposal, const Evidence& evidence) {
  const std::vector<Channel>& channels = tilt.channels->all;
  std::array<Exposure, role_count> roles{};
  for (std::size_t i = 0; i < channels.size(); ++i) {
    roles[channels[i].role_index()].add(evidence.channels[i]);
  }
  for (std::size_t i = 0; i < channels.size(); ++i) {
    if (channels[i].role == Role::rung) {  // their chances differ too much to share a factor
      tilt.factors[static_cast<std::size_t>(proposal)][i] =
          factor_of_rung(evidence.fit(evidence.channels[i], 1, 1), channels[i].fails);
      continue;
    }
    const double of_role = evidence.fit(roles[channels[i].role_index()], 1, 1);
    tilt.factors[static_cast<std::size_t>(proposal)][i] = evidence.bounded(
        evidence.fit(evidence.channels[i], of_role, 4), channels[i].role, evidence.channels[i]);
  }
}

/// Shares the extreme events among the channels that can have one: a part evenly, and the rest by
/// their responsibility for the trials.
void share_extremes(Tilt& tilt, const std::vector<double>& responsibility) {
  double count = 0;
  double sum = 0;
  for (std::size_t i = 0; i < responsibility.size(); ++i) {
    count += tilt.extremes[i].share > 0 ? 1 : 0;
    sum += responsibility[i];
  }
  for (std::size_t i = 0; i < responsibility.size(); ++i) {
    if (tilt.extremes[i].share == 0) continue;
    const double earned = sum > 0 ? responsibility[i] / sum : 1 / count;
    tilt.extremes[i].share = even_part_of_extremes / count + (1 - even_part_of_extremes) * earned;
  }
}

/// Aims at as many failures in a row as fill the `room`, or lead to a rung that always works.
ExtremeEvent extreme_event_from_rung(const std::vector<RungPlan>& ladder, const Channel& channel,
                                     const Exposure& mean, double room) {
  constexpr int most_failures = 100;
  int failures = 0;
  for (std::size_t rung = channel.source;
       room > 0 && ladder[rung].success < 1 && failures < most_failures; ++failures) {
    room -= mean_of(ladder[rung].time.distribution);
    rung = std::min(rung + 1, ladder.size() - 1);
  }
  const double attempts = mean.hazard / channel.fails;
  const double climbs = channel.source + 1 == ladder.size() ? attempts - mean.count : attempts;
  return {.share = 1,
          .rate = Factor(),
          .chance = 1.5 / (climbs + 2),
          .fails = 1 - 1.0 / std::max(failures + 1, 5)};
}

/// The extreme event of a mode or a delay. Its share is 0 if the channel cannot have a useful one.
ExtremeEvent extreme_event_for(const Channel& channel, const Exposure& mean, double room) {
  if (!channel.law) {
    if (mean.hazard < 1e-15 || mean.hazard > 1) return {};
    return {.share = 1, .rate = Factor(1 + 1.5 / mean.hazard)};
  }
  const double hazard = channel.law->bounded() ? 8 : channel.law->hazard_at(room);
  if (hazard > 60) return {};  // one draw will never fill the room
  return {.share = 1,
          .rate = Factor(),
          .chance = 1.5 / (mean.count + 2),
          .mean_hazard = std::max(3.0, 0.9 * hazard + 1)};
}

}  // namespace

Tilt first_tilt(const Channels& channels, std::span<const Trial> plain, double room) {
  Tilt tilt(channels);
  for (std::size_t i = 0; i < channels.all.size(); ++i) {
    Exposure mean;
    for (const Trial& trial : plain) {
      mean.add(trial.record.channels[i].exposure, 1 / static_cast<double>(plain.size()));
    }
    const Channel& channel = channels.all[i];
    tilt.extremes[i] = channel.role == Role::rung
                           ? extreme_event_from_rung(channels.model.job.ladder, channel, mean, room)
                           : extreme_event_for(channel, mean, room);
  }
  share_extremes(tilt, std::vector<double>(channels.all.size()));
  tilt.mix({plain_share, 0.35, 0.35, 0.25});
  return tilt;
}

void refit(Tilt& tilt, std::span<const Trial> worst) {
  const Attribution attribution = apportion(tilt, worst);
  constexpr std::array proposals{Proposal::whole_run, Proposal::shortage, Proposal::extreme};
  double sum = 0;
  for (const Proposal proposal : proposals)
    sum += attribution.proposals[static_cast<std::size_t>(proposal)].weight;
  if (sum == 0) return;

  std::array<double, proposal_count> shares{plain_share};
  const double free_share = 1 - plain_share - proposals.size() * least_proposal_share;
  for (const Proposal proposal : proposals) {
    const Evidence& evidence = attribution.proposals[static_cast<std::size_t>(proposal)];
    shares[static_cast<std::size_t>(proposal)] =
        least_proposal_share + free_share * evidence.weight / sum;
    if (evidence.effective_trials() >= 4) fit_factors(tilt, proposal, evidence);
  }
  share_extremes(tilt, attribution.extremes);
  tilt.mix(shares);
}

}  // namespace faultline

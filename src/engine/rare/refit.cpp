#include "engine/rare/refit.hpp"

#include <cmath>

#include "faultline/engine/rare.hpp"

namespace faultline {
namespace {

/// A way that does not matter for small losses may yet cause the large ones, so none is dropped.
constexpr double least_way_share = 0.08;
constexpr double even_part_of_leaps = 0.3;

/// Candidates come this much faster throughout the run, and each takes time.
constexpr double strongest_spell = 10;

/// A restart that is tilted to fail must still work in the end.
constexpr double least_part_of_success = 0.02;

/// What the trials have in common, as far as one way is to blame for them.
struct Evidence {
  double weight = 0;
  double squares = 0;
  std::vector<Exposure> channels;

  [[nodiscard]] double effective_trials() const {
    return squares > 0 ? weight * weight / squares : 0;
  }

  /// The likeliest factor, drawn back to `prior` unless it lies over `doubt` variances from it.
  /// Every factor that is only noise would add to the variance of the weights.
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

struct Blamed {
  std::array<Evidence, way_count> ways;
  std::array<std::array<Exposure, Tilt::spell_cells + 1>, timed_roles> spell{};
  std::vector<double> leaps;  // by channel
};

void blame_on_spell(const Record& record, std::size_t middle, double weight, Blamed& blamed) {
  for (std::size_t role = 0; role < timed_roles; ++role) {
    const auto places = split_by_spell(record.cells[role], total_of(record.cells[role]), middle);
    for (std::size_t place = 0; place < places.size(); ++place) {
      blamed.spell[role][place].add(places[place], weight);
    }
  }
}

void add_trial(const Tilt& tilt, const Record& record, double weight, Blamed& blamed) {
  std::vector<double> blame;
  tilt.log_ratio(record, blame);
  std::array<double, way_count> of_way{};
  for (std::size_t i = 0; i < blame.size(); ++i) {
    const auto [way, index] = tilt.components[i];
    const double part = weight * blame[i];
    of_way[static_cast<std::size_t>(way)] += part;
    if (way == Way::spell) blame_on_spell(record, index, part, blamed);
    if (way != Way::leap) continue;
    blamed.leaps[index] += part;
    // The factor of a channel does not hold while it leaps.
    const Range displaced = tilt.channels->displaced_by(index);
    for (std::size_t each = displaced.first; each < displaced.end; ++each) {
      blamed.ways[static_cast<std::size_t>(way)].channels[each].add(record.channels[each].exposure,
                                                                    -part);
    }
  }
  for (std::size_t way = 0; way < way_count; ++way) {
    Evidence& evidence = blamed.ways[way];
    evidence.weight += of_way[way];
    evidence.squares += of_way[way] * of_way[way];
    for (std::size_t channel = 0; channel < record.channels.size(); ++channel) {
      evidence.channels[channel].add(record.channels[channel].exposure, of_way[way]);
    }
  }
}

Blamed apportion(const Tilt& tilt, std::span<const Trial> trials) {
  Blamed blamed;
  blamed.leaps.resize(tilt.leaps.size());
  for (Evidence& evidence : blamed.ways) evidence.channels.resize(tilt.leaps.size());
  double sum = 0;
  for (const Trial& trial : trials) sum += trial.weight;
  // Weights are cut off here, and only here, so that no single trial sets the tilt.
  const double most = 1 / std::sqrt(static_cast<double>(trials.size()));
  for (const Trial& trial : trials) {
    if (sum > 0) add_trial(tilt, trial.record, std::min(trial.weight / sum, most), blamed);
  }
  return blamed;
}

Factor factor_of_rung(double factor, double fails) {
  return {std::clamp(factor, 1.0, 1 + (1 - least_part_of_success) * (1 - fails) / fails), fails};
}

/// A channel has the factor of its role, unless it clearly calls for another.
void fit_factors(Tilt& tilt, Way way, const Evidence& evidence) {
  const std::vector<Channel>& channels = tilt.channels->all;
  std::array<Exposure, role_count> roles{};
  for (std::size_t i = 0; i < channels.size(); ++i) {
    roles[channels[i].role_index()].add(evidence.channels[i]);
  }
  for (std::size_t i = 0; i < channels.size(); ++i) {
    if (way == Way::spell && channels[i].timed()) continue;
    if (channels[i].role == Role::rung) {  // their chances differ too much to share a factor
      tilt.factors[static_cast<std::size_t>(way)][i] =
          factor_of_rung(evidence.fit(evidence.channels[i], 1, 1), channels[i].fails);
      continue;
    }
    const double of_role = evidence.fit(roles[channels[i].role_index()], 1, 1);
    tilt.factors[static_cast<std::size_t>(way)][i] = evidence.bounded(
        evidence.fit(evidence.channels[i], of_role, 4), channels[i].role, evidence.channels[i]);
  }
}

/// In a birth-death chain the best tilt slows repairs just as much as it hastens faults. This is
/// the likeliest such factor in a place and those beside it.
double balanced_factor(const Blamed& blamed, std::size_t place) {
  Exposure faults;
  Exposure repairs;
  for (std::size_t near = place - std::min<std::size_t>(place, 1);
       near < std::min(place + 2, Tilt::outside); ++near) {
    faults.add(blamed.spell[static_cast<std::size_t>(Role::lasting_fault)][near]);
    repairs.add(blamed.spell[static_cast<std::size_t>(Role::long_repair)][near]);
  }
  const double net = faults.count - repairs.count;
  const double root = std::sqrt(net * net + 4 * faults.hazard * repairs.hazard);
  const double factor =
      net > 0 ? (root + net) / (2 * faults.hazard) : 2 * repairs.hazard / (root - net);
  return factor > 1 ? std::min(factor, strongest_spell) : 1;
}

void fit_spell(Tilt& tilt, const Blamed& blamed) {
  const Evidence& evidence = blamed.ways[static_cast<std::size_t>(Way::spell)];
  for (std::size_t place = 0; place <= Tilt::outside; ++place) {
    const double balanced = place == Tilt::outside ? 1 : balanced_factor(blamed, place);
    for (const Role role : {Role::lasting_fault, Role::long_repair}) {
      const auto index = static_cast<std::size_t>(role);
      const double factor =
          evidence.fit(blamed.spell[index][place], is_fault(role) ? balanced : 1 / balanced, 2);
      tilt.spell[index][place] = evidence.bounded(std::min(factor, strongest_spell), role, {});
    }
  }
}

/// Those with a share so far split a part evenly, and the rest as they are to blame.
void share_leaps(Tilt& tilt, const std::vector<double>& blame) {
  double count = 0;
  double sum = 0;
  for (std::size_t i = 0; i < blame.size(); ++i) {
    count += tilt.leaps[i].share > 0 ? 1 : 0;
    sum += blame[i];
  }
  for (std::size_t i = 0; i < blame.size(); ++i) {
    if (tilt.leaps[i].share == 0) continue;
    const double earned = sum > 0 ? blame[i] / sum : 1 / count;
    tilt.leaps[i].share = even_part_of_leaps / count + (1 - even_part_of_leaps) * earned;
  }
}

/// Aims at as many failures in a row as fill the `room`, or lead to a rung that always works.
Leap leap_from_rung(const std::vector<RungPlan>& ladder, const Channel& channel,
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
  return {1, Factor(), 1.5 / (climbs + 2), 1, 1 - 1.0 / std::max(failures + 1, 5)};
}

Leap leap_for(const Channel& channel, const Exposure& mean, double room) {
  if (!channel.law) {
    if (mean.hazard < 1e-15 || mean.hazard > 1) return {};
    return {1, Factor(1 + 1.5 / mean.hazard)};
  }
  const double hazard = channel.law->bounded() ? 8 : channel.law->hazard_at(room);
  if (hazard > 60) return {};  // one draw will never fill the room
  return {1, Factor(), 1.5 / (mean.count + 2), std::max(3.0, 0.9 * hazard + 1)};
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
    tilt.leaps[i] = channel.role == Role::rung
                        ? leap_from_rung(channels.model.job.ladder, channel, mean, room)
                        : leap_for(channel, mean, room);
  }
  share_leaps(tilt, std::vector<double>(channels.all.size()));
  for (std::size_t place = 12; place < 20 && channels.cells.count > 1; ++place) {
    tilt.spell[static_cast<std::size_t>(Role::lasting_fault)][place] = Factor(1.25);
    tilt.spell[static_cast<std::size_t>(Role::long_repair)][place] = Factor(0.8);
  }
  tilt.mix({plain_share, 0.35, 0.35, 0.25});
  return tilt;
}

void refit(Tilt& tilt, std::span<const Trial> worst, std::span<const Trial> shortest) {
  Blamed blamed = apportion(tilt, worst);
  const Blamed of_shortage = apportion(tilt, shortest);
  constexpr auto spell = static_cast<std::size_t>(Way::spell);
  blamed.ways[spell] = of_shortage.ways[spell];
  blamed.spell = of_shortage.spell;
  constexpr std::array ways{Way::steady, Way::spell, Way::leap};
  double sum = 0;
  for (const Way way : ways) sum += blamed.ways[static_cast<std::size_t>(way)].weight;
  if (sum == 0) return;

  std::array<double, way_count> shares{plain_share};
  const double free_share = 1 - plain_share - ways.size() * least_way_share;
  for (const Way way : ways) {
    const Evidence& evidence = blamed.ways[static_cast<std::size_t>(way)];
    shares[static_cast<std::size_t>(way)] = least_way_share + free_share * evidence.weight / sum;
    if (evidence.effective_trials() < 4) continue;
    fit_factors(tilt, way, evidence);
    if (way == Way::spell) fit_spell(tilt, blamed);
  }
  share_leaps(tilt, blamed.leaps);
  tilt.mix(shares);
}

}  // namespace faultline

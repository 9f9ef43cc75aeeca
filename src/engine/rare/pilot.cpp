#include "engine/rare/pilot.hpp"

#include "engine/fault.hpp"
#include "engine/rare/refit.hpp"
#include "engine/rare/tilted_simulator.hpp"

namespace faultline {
namespace {

constexpr std::size_t plain_trials = 400;
constexpr std::size_t trials_per_step = 2000;
constexpr std::size_t fewest_to_fit = 40;
constexpr double not_rare = 0.1;
constexpr double step = 0.1;
constexpr double rarest = 1e-15;
constexpr int steps_on_misses = 4;

/// Samples the trials that a tilt is fitted to. Their seed is not the run's, so the estimate is
/// independent of them.
class Pilot {
 public:
  Pilot(const MissTest& missed, std::uint64_t seed, const std::atomic<bool>& cancelled)
      : missed_(missed), next_{mix(seed ^ Purpose("the pilot").hash()), 0}, cancelled_(cancelled) {}

  /// Returns no trials if it is cancelled.
  std::vector<Trial> sample(const Tilt& tilt, std::size_t count) {
    TiltedSimulator simulator(tilt);
    std::vector<Trial> trials;
    std::vector<double> responsibility;
    for (; trials.size() < count; ++next_.index) {
      const auto [outcome, record] = simulator.run(next_, cancelled_);
      if (outcome == nullptr || cancelled_) return {};
      const double loss = std::max(0.0, outcome->wall_time - outcome->ledger[Account::productive]);
      const double weight = portable::exp(-tilt.log_ratio(*record, responsibility));
      const double wait = outcome->ledger[Account::wait];
      const double shortage =
          wait > 0 ? tilt.channels->model.cluster.nodes + wait : outcome->peak_nodes_out;
      trials.push_back({missed_(*outcome) ? never : loss, shortage,
                        weight / static_cast<double>(count), *record});
    }
    return trials;
  }

 private:
  const MissTest& missed_;
  TrajectoryKey next_;
  const std::atomic<bool>& cancelled_;
};

double chance_of_miss(const std::vector<Trial>& trials) {
  double chance = 0;
  for (const Trial& trial : trials) chance += trial.loss == never ? trial.weight : 0;
  return chance;
}

void sort_by(double Trial::*score, std::vector<Trial>& trials) {
  std::stable_sort(trials.begin(), trials.end(),
                   [&](const Trial& a, const Trial& b) { return a.*score > b.*score; });
}

/// The elite sample: the trials with the greatest scores, up to a total weight of about `chance`.
/// Equal scores stay together.
std::vector<Trial> worst_by(double Trial::*score, std::vector<Trial> trials, double chance) {
  sort_by(score, trials);
  std::size_t taken = 0;
  double sum = 0;
  while (taken < trials.size()) {
    const double level = trials[taken].*score * (1 - slack) - slack;
    std::size_t end = taken;
    for (; end < trials.size() && trials[end].*score >= level; ++end) sum += trials[end].weight;
    if (sum > chance && taken >= fewest_to_fit) break;
    taken = end;
  }
  trials.resize(taken);
  return trials;
}

/// The most that a trajectory can lose and not miss.
double bearable_loss(const Model& model) {
  const double wall_time = model.past.elapsed + model.horizon;
  return model.job.plan.has_work() ? wall_time - model.past.work - model.job.plan.work
                                   : wall_time * (1 - model.job.min_goodput.value_or(0));
}

}  // namespace

std::optional<Tilt> choose_tilt(const Channels& channels, const MissTest& missed,
                                std::uint64_t seed, const std::atomic<bool>& cancelled) {
  Pilot pilot(missed, seed, cancelled);
  Tilt tilt(channels);
  std::vector<Trial> trials = pilot.sample(tilt, plain_trials);
  if (trials.empty()) return std::nullopt;
  if (channels.all.empty() || chance_of_miss(trials) >= not_rare) return tilt;

  sort_by(&Trial::loss, trials);
  const double room = bearable_loss(channels.model) - trials[trials.size() / 2].loss;
  tilt = first_tilt(channels, trials, room);
  // Each step aims at losses ten times as rare as the last did, until those are the misses.
  double aim = step;
  std::vector<Trial> misses;
  for (int on_misses = 0; on_misses < steps_on_misses && aim > rarest;) {
    trials = pilot.sample(tilt, trials_per_step);
    if (trials.empty()) return std::nullopt;
    const std::vector<Trial> worst = worst_by(&Trial::loss, trials, aim);
    if (chance_of_miss(trials) >= aim) {
      misses.insert(misses.end(), worst.begin(), worst.end());
      refit(tilt, misses, misses);
      ++on_misses;
    } else {
      // Spares run low long before that costs any time, so the loss could not lead the way there.
      refit(tilt, worst, worst_by(&Trial::shortage, trials, aim));
      aim *= step;
    }
  }
  return tilt;
}

}  // namespace faultline

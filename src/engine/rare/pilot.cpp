#include "engine/rare/pilot.hpp"

#include <cmath>

#include "engine/fault.hpp"
#include "engine/rare/refit.hpp"
#include "engine/rare/tilted_simulator.hpp"

namespace faultline {
namespace {

constexpr std::size_t plain_trials = 400;
constexpr std::size_t trials_per_step = 2000;
constexpr std::size_t fewest_to_fit = 40;
constexpr double enough_to_fit = 500;  // effective misses in one step
constexpr double not_rare = 0.1;
constexpr double rarer_by = 0.1;
constexpr double rarest = 1e-15;
constexpr double negligible_share = 1e-4;
constexpr int steps_on_misses = 4;

TimeSpent time_spent(const Model& model, const Outcome& outcome,
                     std::span<const HoursAtLevel> levels) {
  const Past& past = model.past;
  double short_of_nodes = 0;
  for (const HoursAtLevel& level : levels) short_of_nodes += level.short_of_nodes;
  return {.short_of_nodes = short_of_nodes,
          .running = outcome.wall_time - past.elapsed - short_of_nodes,
          .productive = outcome.ledger[Account::productive] - past.work,
          .outages = outage_hours(outcome.ledger) - (past.elapsed - past.work)};
}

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
      const auto [outcome, record, hours] = simulator.run(next_, cancelled_);
      if (outcome == nullptr || cancelled_) return {};
      const double loss = std::max(0.0, outcome->wall_time - outcome->ledger[Account::productive]);
      const double weight = portable::exp(-tilt.log_ratio(*record, responsibility));
      trials.push_back({missed_(*outcome) ? never : loss, weight / static_cast<double>(count),
                        *record, time_spent(tilt.channels->model, *outcome, hours)});
      by_level_.resize(hours.size());
      for (std::size_t level = 0; level < hours.size(); ++level) {
        by_level_[level].all += hours[level].all;
        by_level_[level].short_of_nodes += hours[level].short_of_nodes;
      }
    }
    return trials;
  }

  /// The sums over all trials so far.
  [[nodiscard]] const std::vector<HoursAtLevel>& hours_by_level() const { return by_level_; }

 private:
  const MissTest& missed_;
  TrajectoryKey next_;
  const std::atomic<bool>& cancelled_;
  std::vector<HoursAtLevel> by_level_;
};

double chance_of_miss(const std::vector<Trial>& trials) {
  double chance = 0;
  for (const Trial& trial : trials) chance += trial.loss == never ? trial.weight : 0;
  return chance;
}

double effective_sample_size(const std::vector<Trial>& trials) {
  double sum = 0;
  double squares = 0;
  for (const Trial& trial : trials) {
    sum += trial.weight;
    squares += trial.weight * trial.weight;
  }
  return squares > 0 ? sum * sum / squares : 0;
}

void sort_by_loss(std::vector<Trial>& trials) {
  std::ranges::stable_sort(trials, std::greater(), &Trial::loss);
}

/// The elite sample: the trials with the greatest losses, up to a total weight of about `chance`.
/// Equal losses stay together.
std::vector<Trial> worst_of(std::vector<Trial> trials, double chance) {
  sort_by_loss(trials);
  std::size_t taken = 0;
  double sum = 0;
  while (taken < trials.size()) {
    const double level = trials[taken].loss * (1 - slack) - slack;
    std::size_t end = taken;
    for (; end < trials.size() && trials[end].loss >= level; ++end) sum += trials[end].weight;
    if (sum > chance && taken >= fewest_to_fit) break;
    taken = end;
  }
  trials.resize(taken);
  return trials;
}

/// Whether the job was short of nodes in next to none of the misses, by their weights.
bool has_nodes_enough(const std::vector<Trial>& misses) {
  double with_shortage = 0;
  for (const Trial& miss : misses) with_shortage += miss.spent.short_of_nodes > 0 ? miss.weight : 0;
  return with_shortage < negligible_share * chance_of_miss(misses);
}

/// The most that a trajectory can lose and not miss.
double bearable_loss(const Model& model) {
  const double wall_time = model.past.elapsed + model.horizon;
  return model.job.plan.has_work() ? wall_time - model.past.work - model.job.plan.work
                                   : wall_time * (1 - model.job.min_goodput.value_or(0));
}

/// Works out, from trials that were not tilted, how long the job must run to meet its targets.
Allowance allowance_of(const Model& model, const std::vector<Trial>& plain) {
  TimeSpent sum;
  for (const Trial& trial : plain) {
    sum.running += trial.spent.running;
    sum.productive += trial.spent.productive;
    sum.outages += trial.spent.outages;
  }
  if (!(sum.productive > 0 && sum.running > 0)) return {};
  const double pace = sum.running / sum.productive;
  double squares = 0;
  for (const Trial& trial : plain) {
    const double excess = trial.spent.running - pace * trial.spent.productive;
    squares += excess * excess;
  }
  const double work = model.past.elapsed + model.horizon - bearable_loss(model) - model.past.work;
  return {.hours = model.horizon - pace * work,
          .deviation = std::sqrt(squares / static_cast<double>(plain.size())),
          .outage_rate = sum.outages / sum.running};
}

}  // namespace

std::optional<Tilt> choose_tilt(const Channels& channels, const MissTest& missed,
                                std::uint64_t seed, const std::atomic<bool>& cancelled) {
  Pilot pilot(missed, seed, cancelled);
  Tilt tilt(channels);
  std::vector<Trial> trials = pilot.sample(tilt, plain_trials);
  if (trials.empty()) return std::nullopt;
  if (channels.all.empty() || chance_of_miss(trials) >= not_rare) {
    tilt.outlook.reset();
    return tilt;
  }

  sort_by_loss(trials);
  const double room = bearable_loss(channels.model) - trials[trials.size() / 2].loss;
  tilt = first_tilt(channels, trials, room);
  if (tilt.outlook) tilt.outlook->allowance = allowance_of(channels.model, trials);
  // Each step aims at losses ten times as rare as the last did, until those are the misses.
  double aim = rarer_by;
  std::vector<Trial> misses;
  for (int on_misses = 0; on_misses < steps_on_misses && aim > rarest;) {
    if (tilt.outlook) tilt.outlook->solve(pilot.hours_by_level());
    trials = pilot.sample(tilt, trials_per_step);
    if (trials.empty()) return std::nullopt;
    const std::vector<Trial> worst = worst_of(trials, aim);
    if (chance_of_miss(trials) < aim) {
      refit(tilt, worst);
      aim *= rarer_by;
      continue;
    }
    misses.insert(misses.end(), worst.begin(), worst.end());
    if (tilt.outlook && has_nodes_enough(misses)) {
      // Steering takes over half the time of a trajectory. The next steps share out its part.
      tilt.outlook.reset();
    } else {
      on_misses = effective_sample_size(worst) < enough_to_fit ? on_misses + 1 : steps_on_misses;
    }
    refit(tilt, misses);
  }
  return tilt;
}

}  // namespace faultline

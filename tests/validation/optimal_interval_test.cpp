// "optimal" against a grid of fixed intervals. OPTIMAL_SEEDS=0-299 tries more scenarios than CI
// does, and prints the gap of each.

#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <numeric>

#include "faultline/engine/closed_form.hpp"
#include "faultline/engine/simulator.hpp"
#include "faultline/scenario/load.hpp"
#include "faultline/scenario/print.hpp"
#include "support/catch.hpp"
#include "support/dice.hpp"
#include "support/random_scenario.hpp"

namespace faultline::test {
namespace {

/// Jobs of days or weeks, with the rates and costs of a real cluster.
class LongJobWriter : Dice {
 public:
  explicit LongJobWriter(std::uint64_t seed) : Dice({seed, 0}, Purpose("long job")) {}

  std::string scenario() {
    const double work = spread(20, 1500);
    mtbf_ = work / spread(3, 600);
    add("cluster = {{ nodes = {}, nodes_per_rack = 8, racks_per_pod = 4 }}", 128 + whole(0, 24));
    add("job.nodes = 128");
    add("{} = {}", chance(0.85) ? "job.work" : "run.horizon", time(work, work));
    add("recovery = {{ detect = {}, restart = {} }}", time(0.01, 0.1), time(0.03, 0.3));
    add_checkpoints();
    add_faults();
    add_mechanisms();
    return text_;
  }

 private:
  double spread(double low, double high) { return low * std::pow(high / low, between(0, 1)); }
  std::string time(double low, double high) { return fmt::format("'{:.4g} h'", spread(low, high)); }
  std::string life(int units, double low, double high) {
    return time(units * mtbf_ * low, units * mtbf_ * high);
  }

  template <class... Values>
  void add(fmt::format_string<Values...> line, Values&&... values) {
    text_ += fmt::format(line, std::forward<Values>(values)...) + '\n';
  }

  void add_checkpoints() {
    add("checkpoint.interval = 'optimal'\ncheckpoint.cost = {}", time(0.001, 0.15));
    if (chance(0.35)) add("checkpoint.persist = {}", time(0.02, 1));
    if (chance(0.6)) add("checkpoint.keep = {}", whole(1, 6));
    const std::array copies{"none", "same_rack", "same_pod", "other_pod"};
    double shortest = 0.01;
    for (const char* tier : {"memory", "disk"}) {
      shortest *= 3;
      if (chance(0.7)) continue;
      add("checkpoint.{} = {{ interval = {}, cost = {}, persist = {}, copy = '{}' }}", tier,
          chance(0.6) ? "'optimal'" : time(shortest, 3 * shortest), time(1e-4, 5e-3),
          time(1e-3, 0.1), copies.at(static_cast<std::size_t>(whole(0, 3))));
    }
  }

  void add_faults() {
    add("failure.node = {{ unit = 'node', lifetime = {}, repair = {} }}",
        distribution(128 * mtbf_ * spread(1, 3), chance(0.6) ? 0 : 3), life(1, 0.2, 6));
    if (chance(0.6)) add("failure.software = {{ unit = 'job', mtbf = {} }}", life(1, 2, 30));
    if (chance(0.4)) {
      add("failure.rack = {{ unit = 'rack', mtbf = {}, repair = {}{} }}", life(16, 5, 200),
          life(1, 0.1, 2), chance(0.4) ? ", burst = [2, 5]" : "");
    }
    if (chance(0.45)) {
      add("failure.sdc = {{ unit = 'job', effect = 'corrupt', mtbf = {}, detect = {} }}",
          life(1, 10, 300), distribution(mtbf_ * spread(0.05, 2), 7));
    }
    if (chance(0.3)) {
      add("failure.slow = {{ unit = 'node', effect = 'slow', slowdown = {:.2f}, mtbf = {}, "
          "detect = {} }}",
          between(1.1, 2), life(128, 0.5, 10), life(1, 0.05, 1));
    }
    if (chance(0.25)) {
      add("failure.planned = {{ unit = 'job', effect = 'drain', every = {} }}", life(1, 0.3, 10));
    }
  }

  void add_mechanisms() {
    if (chance(0.4)) {
      add("elastic = {{ policy = '{}', replica_nodes = 8, min_replicas = {} }}",
          chance(0.5) ? "shrink" : "replica_local", chance(0.5) ? 1 : whole(13, 16));
    }
    if (chance(0.2)) add("diagnosis = {{ wrong_node = {:.2f} }}", between(0.1, 0.5));
    if (chance(0.2)) add("lemons = {{ fraction = 0.1, factor = {} }}", whole(3, 20));
    if (chance(0.2)) {
      add("bad_weeks = {{ factor = 5, every = {}, lasts = {} }}", life(1, 30, 60), life(1, 3, 10));
    }
  }

  std::string text_;
  double mtbf_ = 0;
};

/// Every second scenario is a short job with frequent faults and any mix of mechanisms.
Scenario scenario_to_optimise(std::uint64_t seed) {
  if (seed % 2 == 0) return parse_scenario(LongJobWriter(seed).scenario());
  Scenario scenario =
      parse_scenario(seed % 8 == 1 ? random_scenario(seed) : random_managed_scenario(seed));
  scenario.checkpoint.interval = CheckpointRule::optimal;
  if (scenario.checkpoint.cost.count() == 0) scenario.checkpoint.cost = Duration{0.02};
  for (std::optional<TierSpec>& tier : scenario.checkpoint.tiers) {
    if (tier && seed % 4 == 3) tier->interval = Optimal{};
  }
  return scenario;
}

std::vector<double> intervals_in(const Model& model) {
  std::vector<double> intervals;
  intervals.reserve(model.job.tiers.size());
  for (const TierPlan& tier : model.job.tiers) {
    intervals.push_back(tier.every > 0 ? tier.every * model.job.piece : 2 * model.horizon);
  }
  return intervals;
}

Model with_fixed(Scenario scenario, const std::vector<double>& intervals) {
  auto interval = intervals.begin();
  for (std::optional<TierSpec>& tier : scenario.checkpoint.tiers) {
    if (tier) tier->interval = Duration{*interval++};
  }
  scenario.checkpoint.interval = Duration{*interval};
  return resolve(scenario);
}

/// Multiples and fractions of `interval`, and the intervals that divide the work evenly.
std::vector<double> grid_around(double interval, double work) {
  std::vector<double> grid;
  for (const double factor : {1.07, 1.15, 1.3, 1.5, 2.0, 3.0, 5.0, 10.0, 30.0, 100.0}) {
    grid.insert(grid.end(), {interval * factor, interval / factor});
  }
  for (int pieces = 1; pieces <= 8; ++pieces) grid.push_back(work / pieces);
  return grid;
}

/// A rival is unfair if rounding has moved an interval that the scenario states.
bool is_fair(const std::vector<double>& rival, const Model& chosen) {
  const std::vector<double> own = intervals_in(chosen);
  bool fair = rival != own;
  for (std::size_t tier = 0; tier < own.size(); ++tier) {
    fair &=
        chosen.job.interval_choice.optimal[tier] || std::abs(rival[tier] / own[tier] - 1) < 0.05;
  }
  return fair;
}

/// Each rival has another interval in one of the tiers that are "optimal".
std::vector<Model> rivals_of(const Scenario& scenario, const Model& chosen) {
  const std::vector<double> own = intervals_in(chosen);
  const auto& optimal = chosen.job.interval_choice.optimal;
  const double work = std::min(chosen.job.plan.work, chosen.horizon);
  std::vector<Model> rivals;
  for (std::size_t tier = 0; tier < own.size(); ++tier) {
    if (!optimal[tier]) continue;
    for (const double interval : grid_around(std::min(own[tier], work), work)) {
      std::vector<double> intervals = own;
      intervals[tier] = interval;
      for (std::size_t faster = 0; faster < tier; ++faster) {
        if (optimal[faster]) intervals[faster] = std::min(intervals[faster], interval);
      }
      if (interval > work || !std::ranges::is_sorted(intervals)) continue;
      // A job of over a week gets a durable checkpoint at any price.
      if (work > 168 && intervals.back() >= work && own.back() < work) continue;
      Model rival = with_fixed(scenario, intervals);
      if (is_fair(intervals_in(rival), chosen)) rivals.push_back(std::move(rival));
    }
  }
  return rivals;
}

std::vector<double> goodputs(const Model& model, std::uint64_t seed, double trajectories) {
  Simulator simulator(model);
  std::vector<double> values(static_cast<std::size_t>(std::max(2.0, trajectories)));
  for (std::size_t index = 0; index < values.size(); ++index) {
    values[index] = simulator.run({seed, index}).goodput();
  }
  return values;
}

double average(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

/// Finds the best by successive halving: the better rivals go on to twice the trajectories.
Model best_among(std::vector<Model> rivals, double trajectories) {
  for (; rivals.size() > 1; trajectories *= 2) {
    std::vector<std::pair<double, std::size_t>> ranked;
    ranked.reserve(rivals.size());
    for (const Model& rival : rivals) {
      ranked.emplace_back(-average(goodputs(rival, 1, trajectories)), ranked.size());
    }
    std::ranges::sort(ranked);
    ranked.resize(ranked.size() > 8 ? ranked.size() / 3 : ranked.size() / 2);
    std::vector<Model> better;
    better.reserve(ranked.size());
    for (const auto& each : ranked) better.push_back(std::move(rivals[each.second]));
    rivals = std::move(better);
  }
  return rivals.front();
}

Estimate lead_of(const Model& rival, const Model& chosen, double trajectories) {
  std::vector<double> leads = goodputs(rival, 2, trajectories);
  const std::vector<double> own = goodputs(chosen, 2, trajectories);
  std::ranges::transform(leads, own, leads.begin(), std::minus{});
  const double mean = average(leads);
  for (double& lead : leads) lead = (lead - mean) * (lead - mean);
  return {mean, std::sqrt(average(leads) / static_cast<double>(leads.size() - 1))};
}

TEST_CASE("optimal intervals are within 0.2 points of the best fixed ones", "[optimal]") {
  const char* asked = std::getenv("OPTIMAL_SEEDS");
  const std::string seeds = asked != nullptr ? asked : "0-23";
  const std::uint64_t last = std::stoull(seeds.substr(seeds.find('-') + 1));
  const std::uint64_t first = std::stoull(seeds);
  std::uint64_t compared = 0;
  for (std::uint64_t seed = first; seed <= last; ++seed) {
    const Scenario scenario = scenario_to_optimise(seed);
    CAPTURE(seed, to_toml(scenario));
    const auto began = std::chrono::steady_clock::now();
    const Model chosen = resolve(scenario);
    const std::chrono::duration<double> took = std::chrono::steady_clock::now() - began;
    const double events =
        20 + expected_candidates(chosen, std::min(2 * chosen.job.plan.work, chosen.horizon));
    const std::vector<Model> rivals = rivals_of(scenario, chosen);
    if (rivals.empty()) continue;
    const Model rival = best_among(rivals, 15'000 / events);
    const Estimate lead = lead_of(rival, chosen, 400'000 / events);
    if (asked != nullptr) {
      fmt::print(
          "seed {}: gap {:.3f} +- {:.3f} points, {:.4g} h against {:.4g} h, {} in {:.3f} s\n", seed,
          100 * lead.value, 100 * lead.standard_error, fmt::join(intervals_in(chosen), "/"),
          fmt::join(intervals_in(rival), "/"),
          chosen.job.interval_choice.departs_from_closed_form ? "departs" : "stays", took.count());
    }
    CHECK(lead.value <= 0.002 + 2 * lead.standard_error);
    compared += lead.standard_error < 0.002 ? 1 : 0;
  }
  // A scenario without rivals, or with too much noise to see the gap, has shown nothing.
  CHECK(4 * compared >= 3 * (last - first));
}

}  // namespace
}  // namespace faultline::test

// Replays trajectories of a scenario's first service with single requests, and prints the shares
// that miss the objective by the engine and by that replay, and the standard error of their
// difference. A month has billions of requests, so only a sample of short windows is replayed.
// Those in which the engine misses many are likelier, and count for less.
//
// Usage: faultline-bench-requests SCENARIO TRAJECTORIES WINDOWS SECONDS [KEY=VALUE]...

#include <fmt/format.h>

#include <deque>
#include <span>

#include "faultline/scenario/load.hpp"
#include "support/service_history.hpp"

int main(int count, char** words) {
  using namespace faultline;
  const std::vector<std::string> arguments(words, words + count);
  std::vector<Override> overrides;
  for (const std::string& setting : std::span(arguments).subspan(5)) overrides.push_back({setting});
  const Scenario scenario = load_scenario(arguments[1], overrides);
  const Model model = resolve(scenario);
  const double windows = std::stod(arguments[3]);
  const double length = std::stod(arguments[4]);
  const double warm_up = length / 2;

  struct Window {
    const test::ServiceHistory* history;
    double from;
    double nearby_misses;
  };
  std::deque<test::ServiceHistory> histories;
  std::vector<Window> all;
  double requests = 0;
  double missed = 0;
  const auto misses = [](const reference::RequestCounts& of) { return of.requests - of.on_time; };
  for (std::uint64_t index = 0; index < std::stoull(arguments[2]); ++index) {
    const test::ServiceHistory& history = histories.emplace_back(model, TrajectoryKey{1, index});
    for (int i = 0; (i + 1) * length <= model.horizon * seconds_per_hour; ++i) {
      const double from = i * length;
      requests += history.by_engine(from, from + length).requests;
      missed += misses(history.by_engine(from, from + length));
      all.push_back(
          {&history, from,
           misses(history.by_engine(std::max(0.0, from - warm_up), from + length + warm_up))});
    }
  }

  // A fifth of the sample is spread evenly, to find what the engine overlooks.
  double nearby = 0;
  for (const Window& window : all) nearby += window.nearby_misses;
  reference::Random random(1);
  double difference = 0;
  double variance = 0;
  double cut_off = 0;
  for (const auto& [history, from, nearby_misses] : all) {
    const double chance = std::min(
        1.0, windows * (0.2 / static_cast<double>(all.size()) + 0.8 * nearby_misses / nearby));
    if (!std::bernoulli_distribution(chance)(random)) continue;
    const reference::RequestCounts replay =
        reference::simulate_requests(scenario.services.front(), history->demand, history->replicas,
                                     {from - warm_up, from, from + length}, random);
    const double excess =
        (misses(replay) - misses(history->by_engine(from, from + length))) / chance;
    difference += excess;
    variance += excess * excess;
    cut_off += replay.cut_off / chance;
  }
  fmt::print("{} {} {} {}\n", missed / requests, (missed + difference) / requests,
             std::sqrt(variance) / requests, cut_off / requests);
}

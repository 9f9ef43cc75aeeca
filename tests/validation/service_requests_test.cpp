// The engine's steady queue against a simulation of single requests.

#include "support/catch.hpp"
#include "support/service_history.hpp"
#include "validation/shared_history.hpp"

namespace faultline::test {
namespace {

const std::string busy_service = R"(
  cluster.nodes = 4
  run.horizon = "2 h"
  [services.s]
  replicas = 4
  slots = 4
  request = { dist = "exponential", mean = "2 s" }
  demand = 6.4
  max_wait = "0.5 s"
  patience = "1 h"
)";

/// The shares that miss the objective, by the engine and by independent replays.
std::pair<double, Estimate> late_by_both(const std::string& toml,
                                         const std::vector<std::string>& keys) {
  const Scenario scenario = parse_scenario(toml, {keys.begin(), keys.end()});
  const Model model = resolve(scenario);
  const ServiceHistory history(model, {1, 0});
  const double end = model.horizon * seconds_per_hour;
  reference::Random random(1);
  Moments late;
  for (int replay = 0; replay < 20; ++replay) {
    const reference::RequestCounts counts = reference::simulate_requests(
        scenario.services.front(), history.demand, history.replicas, {-300, 0, end}, random);
    late.add(1 - counts.on_time / counts.requests);
  }
  const reference::RequestCounts engine = history.by_engine(0, end);
  return {1 - engine.on_time / engine.requests, estimate_mean(late)};
}

TEST_CASE("single requests wait as the steady queue says, where that is exact", "[services]") {
  const auto [engine, replayed] = late_by_both(busy_service, {});
  check_within_4_se(replayed, engine);
  CHECK(replayed.standard_error < 0.025 * engine);
}

TEST_CASE("where the steady queue is an approximation, it is within a tenth", "[services]") {
  const auto keys = GENERATE(
      std::vector<std::string>{"services.s.arrival_cv=1.5"},
      std::vector<std::string>{
          R"(failure.m={ unit = "node", every = "8 h", first = "30 min", repair = "20 min", detect = "5 min" })",
          "services.s.patience=2min"});
  const auto [engine, replayed] = late_by_both(busy_service, keys);
  CAPTURE(keys, engine, replayed.value, replayed.standard_error);
  CHECK(std::abs(engine - replayed.value) < 0.1 * replayed.value + 2 * replayed.standard_error);
  CHECK(engine > 1.5 * late_by_both(busy_service, {"run.horizon=1min"}).first);
}

}  // namespace
}  // namespace faultline::test

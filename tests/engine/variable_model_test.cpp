#include "faultline/engine/variable_model.hpp"

#include "faultline/scenario/load.hpp"
#include "faultline/scenario/print.hpp"
#include "scenario/toml_text.hpp"
#include "support/catch.hpp"
#include "support/dice.hpp"
#include "support/random_scenario.hpp"

namespace faultline::test {
namespace {

void list_numeric_keys(const Node& table, const std::string& path, std::vector<std::string>& keys) {
  for (const Node& value : table.children) {
    const std::string key = dotted(path, value.name);
    if (value.is_table()) list_numeric_keys(value, key, keys);
    if (amount_of(value).value_or(Amount{}).value > 0 && path != "run") keys.push_back(key);
  }
}

/// A draw keeps the plan's decisions and its lead time in proportion, which text would not.
bool is_planned_alike(const Model& drawn, const Model& parsed) {
  const auto plan_of = [](const Model& model) {
    return std::tuple(model.job.piece, model.job.plan.interval, model.cluster.crews_triage(),
                      model.job.pools.takes_returns, model.job.pools.borrows_while_cold,
                      model.job.elastic.fault_rate, model.job.elastic.restart, model.stretch,
                      model.cluster.steady_start
                          ? static_cast<float>(model.cluster.steady_start->fleet->cluster.warmup)
                          : 0);
  };
  return plan_of(drawn) == plan_of(parsed);
}

TEST_CASE("a number that is set gives the trajectories of the same number in the text",
          "[engine]") {
  int compared = 0;
  for (std::uint64_t seed = 0; seed < 600; ++seed) {
    const std::string toml = to_toml(parse_scenario(any_random_scenario(seed)));
    const Scenario scenario = parse_scenario(toml);
    std::vector<std::string> keys;
    list_numeric_keys(parse_toml(toml, ""), "", keys);
    Dice dice({seed, 0}, Purpose("a key and its value"));
    const std::string key = keys[dice.whole(0, static_cast<int>(keys.size()) - 1)];
    CAPTURE(seed, key);

    const Model planned = resolve(scenario);
    VariableModel varied(scenario, planned, {key});
    const Variable& variable = varied.variables().front();
    double value = variable.value() * dice.between(0.6, 1.5);
    if (variable.is_whole()) value = std::round(value);
    std::optional<Model> parsed;
    Problems refused;
    collect(refused, [&] {
      const std::string setting =
          fmt::format("{}={}{}", key, value, variable.is_time() ? " h" : "");
      parsed = resolve(parse_scenario(toml, {{setting}}));
    });
    REQUIRE(varied.set({&value, 1}) == refused.empty());
    if (!parsed || !is_planned_alike(varied.model(), *parsed)) continue;

    Simulator from_text(*parsed);
    for (std::uint64_t index = 0; index < 3; ++index) {
      const Outcome& expected = from_text.run({seed, index});
      const Outcome& found = varied.simulator().run({seed, index});
      REQUIRE(found.interruptions == expected.interruptions);
      REQUIRE(std::abs(found.goodput() - expected.goodput()) < 1e-4);
    }
    ++compared;
  }
  CHECK(compared > 350);
}

TEST_CASE("a lifetime that borrows another's table inverts its own hazard", "[engine]") {
  const std::vector<std::pair<Distribution, Distribution>> pairs{
      {Lognormal{1, 100}, Lognormal{2.5, 7}},
      {Gamma{0.5, 100}, Gamma{0.5, 3000}},
      {Gamma{0.5, 100}, Gamma{4, 20}}};
  for (const auto& [first, second] : pairs) {
    const Lifetime lifetime = Lifetime(first).varied(second);
    for (const double hazard : {1e-20, 1e-9, 0.01, 1.0, 30.0, 200.0}) {
      CHECK(std::abs(lifetime.cumulative_hazard(lifetime.age_at(hazard)) / hazard - 1) < 1e-5);
    }
  }
}

}  // namespace
}  // namespace faultline::test

#include "scenario/prior.hpp"

#include <fmt/format.h>

#include <set>
#include <span>

#include "faultline/scenario/variable_scenario.hpp"
#include "scenario/toml_text.hpp"
#include "scenario/value_types.hpp"

namespace faultline {
namespace {

std::map<std::string, double> read_shared(const Node& table) {
  constexpr double rounding = 0.01;
  std::map<std::string, double> shared;
  double squares = table.is_table() ? 0 : 2;
  for (const Node& cause : table.children) {
    const Amount correlation = amount_of(cause).value_or(Amount{0, true});
    shared[cause.name] = correlation.value;
    squares += correlation.is_time ? 2 : correlation.value * correlation.value;
  }
  if (squares <= 1 + rounding) return shared;
  throw BadValue("its shared table is not valid",
                 "write shared = { level = 0.9 }, with numbers whose squares add up to at most 1");
}

std::string exact_toml(Amount amount) {
  return amount.is_time ? types::Time::write(Duration{amount.value})
                        : types::Number::write(amount.value);
}

/// Results are kept by the size of a job, so with a scheduler every draw must have the same sizes.
bool decides_size_or_count(std::vector<std::string> path) {
  if (path.size() > 2 && path[0] == "jobs") path.erase(path.begin(), path.begin() + 2);
  if (path.size() > 1 && path[0] == "job") path.erase(path.begin());
  const std::set<std::string> names{"nodes", "gpus", "count", "processors_per_node", "locality"};
  return names.contains(path[0]) || path.back() == "gpus_per_node" ||
         path.back() == "replica_nodes" ||
         (path[0] == "services" && path.size() > 3 && path[path.size() - 2] == "locality") ||
         (path.size() > 1 && path[0] == "workload" && path[1] == "parallel");
}

/// Returns why the prior does not suit its key, without regard to the other keys.
std::optional<Problem> problem_with(const PriorSpec& prior,
                                    const std::optional<Variable>& variable) {
  const auto problem = [&](std::string what, std::string remedy) {
    return Problem{prior.origin, prior.key, std::move(what), std::move(remedy)};
  };
  if (prior.key.starts_with("run.") && prior.key != "run.warmup") {
    return problem("cannot be uncertain", "give it one value");
  }
  if (prior.events && (!variable || variable->value() <= 0)) {
    return problem("has no value that the events could have given",
                   "name the key by which the scenario gives the rate, or write low and high");
  }
  if (!variable) {
    return problem("is a table or a distribution, and not one value",
                   "name one of its keys, such as mean, scale or median");
  }
  if (prior.events) return std::nullopt;
  if (prior.low->is_time != variable->is_time()) {
    return variable->is_time()
               ? problem("is a duration", R"(give low and high a unit, as in "2 y")")
               : problem("is not a duration", "give low and high as plain numbers");
  }
  // A lower end of 0 is always allowed, because a draw is never exactly 0.
  const bool too_low = prior.low->value < variable->least && prior.low->value != 0;
  if (too_low || prior.high->value > variable->most || prior.high->value < variable->least) {
    return problem(fmt::format("takes values from {:g} to {:g}", variable->least, variable->most),
                   "keep low and high within that");
  }
  return std::nullopt;
}

struct RangeOfKey {
  const PriorSpec* prior;
  Variable variable;
  double stated;
};

/// Returns the scenario's problems when every key in `ranges` is set to that end of its range.
Problems problems_at(std::optional<Amount> PriorSpec::*end, std::span<const RangeOfKey> ranges,
                     VariableScenario& scenario) {
  for (const RangeOfKey& range : ranges) {
    if (const double value = (range.prior->*end)->value; value != 0) range.variable.set(value);
  }
  Problems problems = scenario.update(true);
  for (const RangeOfKey& range : ranges) range.variable.set(range.stated);
  return problems;
}

}  // namespace

PriorSpec read_prior(const std::string& key, const Node& table) {
  const auto part = [&](const char* name) {
    return table.find(name) == nullptr ? std::nullopt : amount_of(*table.find(name));
  };
  PriorSpec prior{canonical_key(key, table.origin), {}, part("low"), part("high"), table.origin};
  const Node* shared = table.find("shared");
  const Amount events = part("events").value_or(Amount{});
  if (table.children.size() == 1 && !events.is_time && events.value >= 1 && events.value <= 1e12) {
    prior.events = events.value;
  } else if (table.children.size() != (shared == nullptr ? 2 : 3) || !prior.low || !prior.high ||
             prior.low->is_time != prior.high->is_time || prior.low->value > prior.high->value) {
    throw BadValue("is not a prior", R"(write { events = 148 }, with 1 or more, or a 95% range )"
                                     R"(as in { low = "2 y", high = "6 y" })");
  }
  if (shared != nullptr) prior.shared = read_shared(*shared);
  return prior;
}

std::string toml_of(const PriorSpec& prior) {
  if (prior.events) return fmt::format("{{ events = {} }}", types::Number::write(*prior.events));
  std::string shared;
  for (const auto& [cause, correlation] : prior.shared) {
    shared += fmt::format("{} {} = {}", shared.empty() ? ", shared = {" : ",", dotted("", cause),
                          types::Number::write(correlation));
  }
  return fmt::format("{{ low = {}, high = {}{}{} }}", exact_toml(prior.low.value()),
                     exact_toml(prior.high.value()), shared, shared.empty() ? "" : " }");
}

void check_priors(const Scenario& scenario, Problems& problems) {
  if (scenario.planning.priors.empty()) return;
  VariableScenario varied(scenario);
  std::vector<RangeOfKey> ranges;
  std::set<std::string> keys;
  for (const PriorSpec& prior : scenario.planning.priors) {
    const std::optional<Variable> variable = varied.variable(prior.key);
    if (!keys.insert(prior.key).second) {
      problems.push_back({prior.origin, prior.key, "has two priors", "keep one of them"});
    } else if (scenario.is_shared() && decides_size_or_count(parse_key(prior.key, {}))) {
      problems.push_back({prior.origin, prior.key, "the size or count of jobs cannot be uncertain",
                          "give a mix of sizes, or sweep over the key"});
    } else if (std::optional<Problem> problem = problem_with(prior, variable)) {
      problems.push_back(std::move(*problem));
    } else if (!prior.events) {
      ranges.push_back({&prior, *variable, variable->value()});
    }
  }
  for (const auto end : {&PriorSpec::low, &PriorSpec::high}) {
    // Usually all ranges are valid together, which saves checking them one by one.
    if (problems_at(end, ranges, varied).empty()) continue;
    for (const RangeOfKey& range : ranges) {
      for (Problem& problem : problems_at(end, {&range, 1}, varied)) {
        problem.origin = range.prior->origin;
        problems.push_back(std::move(problem));
      }
    }
  }
}

}  // namespace faultline

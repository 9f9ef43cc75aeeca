#include <fmt/format.h>

#include <algorithm>

#include "faultline/core/text.hpp"
#include "scenario/keys.hpp"
#include "scenario/value_types.hpp"

namespace faultline::types {
namespace {

using Names = std::vector<std::string>;

/// Returns a family's parameters in groups. The user must give exactly one key of each group.
std::vector<Names> parameters_of(Family family) {
  switch (family) {
    case Family::exponential:
      return {{"mean"}};
    case Family::weibull:
      return {{"shape"}, {"scale", "mean"}};
    case Family::lognormal:
      return {{"sigma"}, {"median", "mean"}};
    case Family::gamma:
      return {{"shape"}, {"mean"}};
    case Family::uniform:
      return {{"min"}, {"max"}};
    case Family::empirical:
      return {{"values"}};
  }
  return {};
}

void check_parameters(const Node& table, const Keys& keys, Family family, Problems& problems) {
  Names allowed{"dist"};
  Names needs;
  for (const Names& group : parameters_of(family)) {
    allowed.insert(allowed.end(), group.begin(), group.end());
    needs.push_back(listed(group));
    check_exactly_one(table, group, "", problems);
  }
  for (const Key& key : keys) {
    const Node* given = table.find(key.name);
    if (given == nullptr || std::count(allowed.begin(), allowed.end(), key.name) > 0) continue;
    const std::string name = families().name(family);
    problems.push_back({given->origin, key.name, "not a parameter of " + name,
                        fmt::format("{} takes {}", name, listed(needs, "and"))});
  }
}

DistributionSpec read_distribution(const Node& table, bool lifetime) {
  DistributionSpec spec;
  const Keys keys = distribution_keys(spec, lifetime);
  Problems problems;
  read_keys(table, keys, "", problems);
  const bool family_known = std::none_of(problems.begin(), problems.end(),
                                         [](const Problem& found) { return found.key == "dist"; });
  if (family_known) check_parameters(table, keys, spec.dist, problems);
  if (lifetime && (spec.dist == Family::uniform || spec.dist == Family::empirical)) {
    problems.push_back({table.find("dist")->origin, "dist",
                        "a lifetime cannot be " + families().name(spec.dist),
                        "use " + LifetimeDistribution::description()});
  }
  if (spec.min && spec.max && *spec.min > *spec.max) {
    problems.push_back(
        {table.find("min")->origin, "min",
         fmt::format("{} is above max, {}", exact_text(*spec.min), exact_text(*spec.max)),
         "swap them"});
  }
  throw_if_any(std::move(problems));
  return spec;
}

}  // namespace

RandomTime TimeOrDistribution::read(const Node& node) {
  if (node.is_table()) return read_distribution(node, false);
  return any_time.read(node);
}

std::string TimeOrDistribution::write(const RandomTime& time) {
  const auto* constant = std::get_if<Duration>(&time);
  return constant != nullptr ? Time::write(*constant)
                             : LifetimeDistribution::write(std::get<DistributionSpec>(time));
}

DistributionSpec LifetimeDistribution::read(const Node& node) {
  if (!node.is_table()) {
    throw BadValue(node.shown() + " is not a distribution",
                   R"(write { dist = "weibull", shape = 0.8, scale = "30 y" }, or use mtbf)");
  }
  return read_distribution(node, true);
}

std::string LifetimeDistribution::write(const DistributionSpec& distribution) {
  DistributionSpec copy = distribution;
  return inline_table(distribution_keys(copy, false));
}

}  // namespace faultline::types

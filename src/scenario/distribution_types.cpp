#include <fmt/format.h>

#include <algorithm>

#include "faultline/core/text.hpp"
#include "scenario/keys.hpp"
#include "scenario/value_types.hpp"

namespace faultline {
namespace {

/// `size` is the type of a mean, scale or median, `end` that of a bound, and `list` of `values`.
template <class Value, class Type, class List>
Keys keys_of_distribution(DistributionOf<Value>& spec, const Type& size, const Type& end,
                          const List& list, double least_sigma) {
  return {
      required(key("dist", spec.dist, families(), "The family of the distribution.")),
      key("shape", spec.shape, types::Number{0.05, 1000}, "Shape of a weibull or gamma."),
      key("sigma", spec.sigma, types::Number{least_sigma, 10},
          "Standard deviation of the logarithm of a lognormal. At least 0.001 in a lifetime."),
      key("mean", spec.mean, size,
          "Mean of an exponential or gamma. It can also replace a weibull's scale or a "
          "lognormal's median."),
      key("scale", spec.scale, size, "Scale of a weibull."),
      key("median", spec.median, size, "Median of a lognormal."),
      key("min", spec.min, end, "Lower end of a uniform."),
      key("max", spec.max, end, "Upper end of a uniform."),
      key("values", spec.values, list, "Equally likely values of an empirical."),
  };
}

}  // namespace

Keys distribution_keys(DistributionSpec& spec, bool lifetime) {
  return keys_of_distribution(spec, types::Time{.may_be_zero = !lifetime}, any_time, types::Times{},
                              lifetime ? 1e-3 : 0);
}

}  // namespace faultline

namespace faultline::types {
namespace {

using Names = std::vector<std::string>;

Keys token_distribution_keys(DistributionOf<double>& spec) {
  constexpr Number count{Tokens::least, Tokens::most};
  return keys_of_distribution(spec, count, count, Numbers{count, 100'000}, 1e-3);
}

std::string bound_text(Duration time) { return exact_text(time); }
std::string bound_text(double count) { return Number::write(count); }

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

/// Reads the table into `spec`, to which `keys` are bound.
template <class Value>
Problems read_parameters(const Node& table, const Keys& keys, const DistributionOf<Value>& spec) {
  Problems problems;
  read_keys(table, keys, "", problems);
  const bool family_known = std::none_of(problems.begin(), problems.end(),
                                         [](const Problem& found) { return found.key == "dist"; });
  if (family_known) check_parameters(table, keys, spec.dist, problems);
  if (spec.min && spec.max && *spec.min > *spec.max) {
    problems.push_back(
        {table.find("min")->origin, "min",
         fmt::format("{} is above max, {}", bound_text(*spec.min), bound_text(*spec.max)),
         "swap them"});
  }
  return problems;
}

DistributionSpec read_distribution(const Node& table, bool lifetime) {
  DistributionSpec spec;
  Problems problems = read_parameters(table, distribution_keys(spec, lifetime), spec);
  if (lifetime && (spec.dist == Family::uniform || spec.dist == Family::empirical)) {
    problems.push_back({table.find("dist")->origin, "dist",
                        "a lifetime cannot be " + families().name(spec.dist),
                        "use " + LifetimeDistribution::description()});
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

TokenCount Tokens::read(const Node& node) {
  if (!node.is_table()) return Number{least, most}.read(node);
  DistributionOf<double> spec;
  throw_if_any(read_parameters(node, token_distribution_keys(spec), spec));
  return spec;
}

std::string Tokens::write(TokenCount count) {
  auto* spec = std::get_if<DistributionOf<double>>(&count);
  return spec != nullptr ? inline_table(token_distribution_keys(*spec))
                         : Number::write(std::get<double>(count));
}

}  // namespace faultline::types

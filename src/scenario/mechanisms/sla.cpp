// A service-level agreement: a promise for each billing window, and credits if it is broken.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "faultline/core/text.hpp"
#include "scenario/mechanism.hpp"

namespace faultline {
namespace {

/// A list of values of one type. A single value needs no brackets.
template <class Type>
struct ListOf {
  using Value = decltype(Type::read(Node{}));

  std::string text;

  [[nodiscard]] std::vector<Value> read(const Node& node) const {
    if (!node.is_array()) return {Type::read(node)};
    if (node.children.size() > limits::modes) {
      throw BadValue(fmt::format("the list has {} values", node.children.size()),
                     fmt::format("use at most {}", limits::modes));
    }
    std::vector<Value> values;
    values.reserve(node.children.size());
    for (const Node& element : node.children) values.push_back(Type::read(element));
    return values;
  }

  static std::string write(const std::vector<Value>& values) {
    std::vector<std::string> written(values.size());
    std::transform(values.begin(), values.end(), written.begin(), Type::write);
    return fmt::format("[{}]", fmt::join(written, ", "));
  }

  [[nodiscard]] std::string description() const { return text; }
};

struct CreditTierType {
  static Keys keys_of(CreditTier& tier) {
    return {required(key("below", tier.below, probability, "The level that earns the credit.")),
            required(key("credit", tier.credit, probability, "A share of the window's bill."))};
  }

  static CreditTier read(const Node& node) {
    if (!node.is_table()) {
      throw BadValue(node.shown() + " is not a tier", "write { below = 0.99, credit = 0.1 }");
    }
    CreditTier tier;
    read_inline_table(node, keys_of(tier));
    return tier;
  }

  static std::string write(CreditTier tier) { return inline_table(keys_of(tier)); }
};

Keys sla_keys(SlaSpec& sla) {
  return {
      required(key("window", sla.window, positive_time, "Length of a billing window.")),
      required(key("level", sla.level,
                   types::Word<ServiceLevel>{{"node_uptime", "rack_uptime", "goodput"}},
                   "What is measured in each window.")),
      required(key("promise", sla.promise, probability,
                   "A window whose level is below this is a breach.")),
      key("rack_tolerates", sla.rack_tolerates, types::Whole{0, limits::nodes},
          "Nodes that may be out while their rack still counts as up. By default none."),
      key("exclude", sla.exclude, ListOf<types::Text>{"a list of names"},
          "Failure modes whose downtime does not count."),
      key("credits", sla.credits,
          ListOf<CreditTierType>{"a list of { below = 0.99, credit = 0.1 }"},
          "The share of a window's bill that is paid back below each level."),
      key("confidence", sla.confidence, types::Number{0.5, 0.999999},
          "sla_safe_promise is the highest promise that is kept with this chance."),
  };
}

void declare_sla(Scenario& scenario, Tables& tables) {
  tables.add_optional({"sla"}, scenario.sla, sla_keys);
}

void check_exclusions(const Scenario& scenario, Checker& checker) {
  std::vector<std::string> names;
  names.reserve(scenario.failures.size());
  for (const FailureSpec& mode : scenario.failures) names.push_back(mode.name);
  for (const std::string& name : scenario.sla->exclude) {
    if (std::count(names.begin(), names.end(), name) > 0) continue;
    const auto meant = nearest(name, names);
    checker.report("sla.exclude", in_quotes(name) + " is not a failure mode",
                   meant ? fmt::format("did you mean {}?", in_quotes(*meant))
                         : "use the NAME of a [failure.NAME]");
    return;
  }
}

void check_credits(const SlaSpec& sla, Checker& checker) {
  for (const CreditTier& tier : sla.credits) {
    const bool outdone = std::any_of(
        sla.credits.begin(), sla.credits.end(),
        [&](const auto& other) { return other.below >= tier.below && other.credit > tier.credit; });
    if (tier.below > sla.promise) {
      return checker.report("sla.credits",
                            fmt::format("the tier below {} pays while the promise of {} is kept",
                                        tier.below, sla.promise),
                            "lower the tier or raise sla.promise");
    }
    if (outdone) {
      return checker.report(
          "sla.credits",
          fmt::format("the tier below {} pays less than a tier for a smaller breach", tier.below),
          "give each tier its whole credit, as tiers do not add up");
    }
  }
}

void check_racks_of_sla(const Scenario& scenario, Checker& checker) {
  const bool of_racks = scenario.sla->level == ServiceLevel::rack_uptime;
  checker.refuse_unless(of_racks, "sla.rack_tolerates", "applies only to the uptime of racks",
                        R"(remove it, or set level = "rack_uptime")");
  if (!of_racks) return;
  checker.require_unit(Unit::rack, "sla.level");
  const std::optional<std::int64_t> nodes = scenario.cluster.nodes_per_rack;
  checker.refuse_unless(!nodes || scenario.sla->rack_tolerates < nodes, "sla.rack_tolerates",
                        "a rack would be up with all its nodes out",
                        "make it less than cluster.nodes_per_rack");
}

void check_window_count(const Scenario& scenario, Checker& checker) {
  constexpr double most_windows = 1e6;
  if (!scenario.job.work && !scenario.run.horizon) return;
  const double windows = scenario.horizon() / scenario.sla->window;
  checker.refuse_unless(
      windows <= most_windows, "sla.window",
      fmt::format("the horizon has {:.2g} windows, which is past the limit of {:g}", windows,
                  most_windows),
      "lengthen it, or shorten run.horizon");
}

void check_sla(const Scenario& scenario, Checker& checker) {
  if (!scenario.sla || checker.invalid("sla")) return;
  check_exclusions(scenario, checker);
  check_credits(*scenario.sla, checker);
  check_racks_of_sla(scenario, checker);
  check_window_count(scenario, checker);
}

}  // namespace

Mechanism sla_mechanism() { return {.tables = declare_sla, .check = check_sla}; }

}  // namespace faultline

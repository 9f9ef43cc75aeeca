// A service-level agreement: a promise for each billing window, and credits if it is broken.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "faultline/core/arithmetic.hpp"
#include "faultline/core/text.hpp"
#include "scenario/keys.hpp"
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
                   types::Word<ServiceLevel>{{"node_uptime", "rack_uptime", "goodput", "service"}},
                   "What is measured in each window.")),
      key("service", sla.service, types::Text{},
          "For the level service: the service whose reliability is promised. By default the only "
          "one."),
      required(key("promise", sla.promise, probability,
                   "A window whose level is below this is a breach.")),
      key("sold", sla.sold, types::Whole{1, limits::nodes},
          "The nodes or racks that were sold, whichever the level counts. The others are spares. "
          "By default all are sold."),
      key("per", sla.per, types::Word<JudgedPer>{{"cluster", "rack"}},
          "With \"rack\", each sold rack is judged and credited on its own, and no other stands in "
          "for it. By default all are judged together."),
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

void check_service_of_sla(const Scenario& scenario, Checker& checker) {
  const SlaSpec& sla = *scenario.sla;
  if (sla.level != ServiceLevel::service) {
    return checker.refuse("sla.service", "applies only to the level of a service",
                          R"(remove it, or set level = "service")");
  }
  std::vector<std::string> names;
  names.reserve(scenario.services.size());
  for (const ServiceSpec& service : scenario.services) names.push_back(service.name);
  if (names.empty()) {
    checker.report("sla.level", "there is no service", "add [services.NAME], or use another level");
  } else if (sla.service ? std::ranges::count(names, *sla.service) == 0 : names.size() > 1) {
    checker.report("sla.service",
                   sla.service ? in_quotes(*sla.service) + " is not a service" : "missing",
                   "use " + types::describe_words(names));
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

void check_sold(const Scenario& scenario, Checker& checker) {
  const SlaSpec& sla = *scenario.sla;
  if (!sla.is_of_uptime()) {
    for (const char* key : {"sla.sold", "sla.per"}) {
      checker.refuse(key, "applies only to uptime",
                     R"(remove it, or set level = "node_uptime" or "rack_uptime")");
    }
    return;
  }
  const bool of_racks = sla.level == ServiceLevel::rack_uptime;
  if (sla.is_per_rack() && !of_racks) checker.require_unit(Unit::rack, "sla.per");
  if (!sla.sold || checker.invalid("cluster")) return;
  const std::int64_t rack = scenario.cluster.nodes_per_rack.value_or(1);
  const std::int64_t units = scenario.cluster.nodes / (of_racks ? rack : 1);
  if (*sla.sold > units) {
    checker.report(
        "sla.sold",
        fmt::format("the cluster has only {}",
                    of_racks ? counted(static_cast<std::uint64_t>(units), "full rack", "full racks")
                             : counted(static_cast<std::uint64_t>(units), "node", "nodes")),
        of_racks ? "sell fewer racks, or enlarge the cluster"
                 : "sell fewer nodes, or enlarge the cluster");
  } else if (sla.is_per_rack() && !of_racks && *sla.sold % rack != 0) {
    checker.report("sla.sold",
                   fmt::format("counts nodes under node_uptime, and {} do not fill racks of {}",
                               *sla.sold, rack),
                   "give a multiple of cluster.nodes_per_rack");
  }
}

/// The number of racks that are judged on their own, or else 1.
std::int64_t accounts_of(const Scenario& scenario) {
  const SlaSpec& sla = *scenario.sla;
  if (!sla.is_per_rack()) return 1;
  if (sla.sold && sla.level == ServiceLevel::rack_uptime) return *sla.sold;
  return divide_up(sla.sold.value_or(scenario.cluster.nodes),
                   scenario.cluster.nodes_per_rack.value_or(1));
}

void check_window_count(const Scenario& scenario, Checker& checker) {
  constexpr double most_windows = 1e6;
  constexpr double most_rack_windows = 3e7;
  if (!scenario.job.work && !scenario.run.horizon) return;
  const double windows = scenario.horizon() / scenario.sla->window;
  const auto limit = [&](double count, const char* what, double most) {
    checker.refuse_unless(count <= most, "sla.window",
                          fmt::format("the horizon has {:.2g} {}, which is past the limit of {:g}",
                                      count, what, most),
                          "lengthen it, or shorten run.horizon");
  };
  limit(windows, "windows", most_windows);
  if (windows > most_windows || checker.invalid("cluster")) return;
  limit(windows * static_cast<double>(accounts_of(scenario)), "windows of single racks",
        most_rack_windows);
}

void check_contract_alone(const Scenario& scenario, Checker& checker) {
  if (!scenario.is_contract_alone()) return;
  if (!checker.given("run.horizon") && !scenario.run.horizon) {
    checker.report("sla", "the contract would never end", "give its length as run.horizon");
  }
  for (const char* key : {"network", "spares", "scheduler", "teams", "jobs"}) {
    checker.refuse(key, "has no effect, as no job runs", "remove it, or add [job]");
  }
  checker.refuse_unless(!scenario.run.rare.value_or(false), "run.rare",
                        "importance sampling is for the deadline of a job, and there is none",
                        "leave out run.rare and --rare, and raise run.trajectories");
}

void check_sla(const Scenario& scenario, Checker& checker) {
  check_contract_alone(scenario, checker);
  if (!scenario.sla || checker.invalid("sla")) return;
  if (scenario.sla->level == ServiceLevel::goodput && !expects_job(scenario)) {
    checker.report("sla.level", "goodput is that of [job], and there is none",
                   R"(add [job], or use "node_uptime" or "rack_uptime")");
  }
  check_service_of_sla(scenario, checker);
  check_exclusions(scenario, checker);
  check_credits(*scenario.sla, checker);
  check_racks_of_sla(scenario, checker);
  check_sold(scenario, checker);
  check_window_count(scenario, checker);
}

}  // namespace

Mechanism sla_mechanism() { return {.tables = declare_sla, .check = check_sla}; }

}  // namespace faultline

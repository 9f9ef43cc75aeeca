#include <fmt/format.h>

#include <algorithm>

#include "faultline/core/limits.hpp"
#include "faultline/core/text.hpp"
#include "faultline/scenario/racks.hpp"
#include "scenario/checker.hpp"
#include "scenario/today.hpp"

namespace faultline {
namespace {

void check_stages(const RepairSpec& repair, Checker& checker) {
  if (repair.mean_rounds() <= limits::attempts) return;
  checker.report("repair.burn_in.miss",
                 fmt::format("repairs cure so seldom that burn-in would send a unit back over {:g} "
                             "times on average",
                             limits::attempts),
                 "raise it, or lower the miss of the other stages");
}

void check_retirement(const RetirementSpec& rule, Checker& checker) {
  if (!rule.faults && !rule.score) {
    checker.report("retirement", "there is no rule", "add faults, score or both");
  }
  checker.only_if(rule.faults.has_value(), "retirement.window", "no faults are counted in it",
                  "add retirement.faults");
  checker.only_if(rule.score.has_value(), "retirement.forgive", "there is no score",
                  "add retirement.score");
}

void check_pools(const Scenario& scenario, const SpareSpec& pools, Checker& checker) {
  const std::int64_t spares = scenario.cluster.nodes - scenario.job.nodes;
  const std::int64_t sum = pools.warm.value_or(0) + pools.cold + pools.borrowed;
  if (spares < 0 || (pools.warm ? sum == spares : sum <= spares)) return;
  checker.report(
      pools.warm ? "spares.warm" : "spares",
      fmt::format("{} warm, {} cold and {} borrowed nodes make {}, but {} nodes less the job's {} "
                  "leave {} spares",
                  pools.warm.value_or(0), pools.cold, pools.borrowed, sum, scenario.cluster.nodes,
                  scenario.job.nodes, spares),
      fmt::format("set cluster.nodes = {}, which includes all pools, or change a pool",
                  scenario.job.nodes + sum));
}

void check_locality(const Scenario& scenario, const LocalitySpec& locality, Checker& checker) {
  if (locality.unit != Unit::rack && locality.unit != Unit::pod) {
    checker.report("locality.unit",
                   fmt::format("a {} holds no spares of its own", name_of(locality.unit)),
                   R"(use "rack" or "pod", or remove [locality])");
    return;
  }
  const ClusterSpec& cluster = scenario.cluster;
  const bool has_unit = is_divided_into(cluster, locality.unit);
  if (!has_unit && !locality.block) return checker.require_unit(locality.unit, "locality.unit");
  const std::string unit = locality.block ? "block" : name_of(locality.unit);
  const std::int64_t size = domain_nodes(scenario);
  if (has_unit && cluster.nodes_in(locality.unit) % size != 0) {
    return checker.report(
        "locality.block",
        fmt::format("a {} of {} nodes does not divide into blocks of {}", name_of(locality.unit),
                    cluster.nodes_in(locality.unit), size),
        "change it");
  }
  const std::int64_t each = locality.nodes;
  const std::int64_t needed = scenario.job.nodes / each;
  const std::int64_t usable = cluster.nodes / size + (cluster.nodes % size >= each ? 1 : 0);
  if (each > size) {
    checker.report("locality.nodes", fmt::format("a {} has {} nodes, not {}", unit, size, each),
                   "lower it");
  } else if (scenario.job.nodes % each != 0) {
    checker.report("locality.nodes",
                   fmt::format("the job's {} nodes do not divide into {}s of {}",
                               scenario.job.nodes, unit, each),
                   scenario.workload
                       ? "change it, or workload.parallel"
                       : fmt::format("change it, or set job.nodes = {}", (needed + 1) * each));
  } else if (usable < needed) {
    checker.report("locality.nodes",
                   fmt::format("the job needs {} {}s with {} nodes each, but the cluster has {}",
                               needed, unit, each, usable),
                   fmt::format("set cluster.nodes to {} or more", needed * size));
  }
}

bool warms_up(const Scenario& scenario) { return scenario.run.warmup > Duration{}; }

void check_nodes_in_repair(const Scenario& scenario, const TodaySpec& today, Checker& checker) {
  const std::string key = "today.in_repair";
  const std::int64_t nodes = scenario.cluster.nodes;
  if (today.nodes_in_repair() == 0) return;
  if (const auto* list = std::get_if<std::vector<std::int64_t>>(&*today.in_repair)) {
    std::vector<std::int64_t> sorted = *list;
    std::sort(sorted.begin(), sorted.end());
    if (sorted.back() >= nodes) {
      checker.report(key, fmt::format("there is no node {}", sorted.back()),
                     fmt::format("use numbers from 0 to {}", nodes - 1));
    }
    if (const auto twice = std::adjacent_find(sorted.begin(), sorted.end());
        twice != sorted.end()) {
      checker.report(key, fmt::format("node {} is listed twice", *twice), "list it once");
    }
  } else if (today.nodes_in_repair() > nodes) {
    checker.report(key,
                   fmt::format("{} nodes are in repair, but the cluster has {}",
                               today.nodes_in_repair(), nodes),
                   "lower it, or raise cluster.nodes, which includes them");
  }
  const bool modes_tell = std::ranges::any_of(scenario.failures, [](const FailureSpec& mode) {
    return (mode.repair || mode.staged || mode.log) && !in_network(mode.unit) &&
           rule_of(mode.effect).reaction != Reaction::runs_hot;
  });
  checker.only_if(today.repair || modes_tell || checker.unread("failure"), key,
                  "nothing says when they come back",
                  "add today.repair, or give a failure mode a repair");
  checker.only_if(!warms_up(scenario), key, "the warm-up would put more nodes into repair",
                  "remove run.warmup");
}

}  // namespace

void check_fleet(const Scenario& scenario, Checker& checker) {
  if (!checker.unread("repair")) check_stages(scenario.repair, checker);
  checker.only_if(checker.given("repair.hours"), "repair.time_zero",
                  "nothing depends on the time of the week", "add repair.hours");
  checker.only_if(checker.given("drift.reverts"), "drift.toward",
                  "a random walk reverts to nothing", "add drift.reverts");
  if (scenario.retirement && !checker.unread("retirement")) {
    check_retirement(*scenario.retirement, checker);
  }
  if (checker.unread("cluster") || checker.unread("job") || scenario.job.nodes == 0) return;
  if (scenario.spares && !checker.unread("spares")) {
    check_pools(scenario, *scenario.spares, checker);
  }
  if (scenario.locality && !checker.unread("locality")) {
    check_locality(scenario, *scenario.locality, checker);
  }
  if (scenario.today && !checker.unread("today")) {
    check_past(scenario, *scenario.today, checker);
    check_nodes_in_repair(scenario, *scenario.today, checker);
    checker.only_if(scenario.bad_weeks.has_value(), "today.bad_week", "there are no bad weeks",
                    "add a table [bad_weeks]");
    checker.only_if(!warms_up(scenario), "today.bad_week",
                    "a bad spell may begin or end in the warm-up", "remove run.warmup");
  }
}

}  // namespace faultline

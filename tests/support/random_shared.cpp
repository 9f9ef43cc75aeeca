#include <fmt/format.h>

#include <sstream>
#include <vector>

#include "faultline/scenario/load.hpp"
#include "support/dice.hpp"
#include "support/random_scenario.hpp"

namespace faultline::test {
namespace {

/// Adds a scheduler, teams and jobs to a scenario with a random mix of the other mechanisms.
class SharedWriter : Dice {
 public:
  explicit SharedWriter(std::uint64_t seed)
      : Dice({seed, 0}, Purpose("random shared cluster")), single_(random_managed_scenario(seed)) {}

  std::string scenario(bool has_services) {
    const Scenario single = parse_scenario(single_);
    nodes_ = static_cast<int>(single.cluster.nodes);
    rack_ = static_cast<int>(single.cluster.nodes_in(Unit::rack));
    const bool has_job = chance(0.35);
    has_streams_ = has_job || chance(0.7) || has_services;
    std::vector<std::string> dropped{"spares."};
    if (!has_job) dropped.insert(dropped.end(), {"job.", "locality.", "elastic.", "today."});
    if (!has_streams_) dropped.emplace_back("run.horizon");
    copy_lines_except(dropped);

    add_scheduler();
    if (!has_job || single.job.nodes < nodes_) maybe(0.25, "scheduler.reserve", 1);
    if (has_job) maybe(0.7, "job.priority", whole(0, 3));
    if (has_job && has_teams_) maybe(0.5, "job.team", "'x'");
    const int groups = whole(1, 4);
    for (int group = 0; group < groups; ++group) {
      add_group(fmt::format("jobs.g{}.", group), between(0.15, 0.5) / groups);
    }
    for (int left = has_services ? whole(1, 2) : 0; left > 0; --left) {
      add_service(fmt::format("services.s{}.", left));
    }
    return text_;
  }

 private:
  std::string time(double low, double high) {
    return fmt::format("'{:.4g} h'", between(low, high));
  }

  template <class Value>
  void set(const std::string& key, const Value& value) {
    text_ += fmt::format("{} = {}\n", key, value);
  }

  template <class Value>
  void maybe(double probability, const std::string& key, const Value& value) {
    if (chance(probability)) set(key, value);
  }

  void copy_lines_except(const std::vector<std::string>& prefixes) {
    std::istringstream lines(single_);
    for (std::string line; std::getline(lines, line);) {
      const auto begins = [&](const std::string& prefix) { return line.starts_with(prefix); };
      if (std::ranges::none_of(prefixes, begins)) text_ += line + '\n';
    }
  }

  void add_scheduler() {
    set("scheduler.policy", chance(0.5) ? "'backfill'" : chance(0.5) ? "'fifo'" : "'conservative'");
    maybe(0.3, "scheduler.depth", whole(1, 4));
    maybe(0.6, "scheduler.preempt", true);
    maybe(0.3, "scheduler.preempt_after", time(0.1, 2));
    maybe(0.4, "scheduler.grace", time(0.05, 1));
    maybe(0.3, "scheduler.on_fault", "'replace'");
    maybe(0.3, "scheduler.requeue_hold", time(0.03, 0.5));
    maybe(0.3, "scheduler.requeue_keeps_place", false);
    if (!(has_teams_ = chance(0.4))) return;
    set("teams.x.quota", whole(1, nodes_));
    set("teams.y.quota", whole(1, nodes_ / 2));
  }

  void add_group(const std::string& key, double load) {
    const double size = add_size(key);
    const bool is_limited = chance(0.2);
    const double work = is_limited ? between(8, 14) : between(0.5, 4);
    set(key + "work", distribution(work, 6));
    if (is_limited) {
      set(key + "limit", time(12, 14));
      set(key + "checkpoint.interval", "'2 h'");
    }
    if (has_streams_ && chance(0.85)) {
      const double gap = size * work / (load * nodes_);
      set(key + "every", time(gap, gap));
      maybe(0.1, key + "daily", "[1, 0, 3]");
    } else {
      set(key + "submit", time(0, 10));
      set(key + "count", whole(1, 8));
    }
    maybe(0.7, key + "priority", whole(0, 3));
    maybe(0.3, key + "deadline", time(2, 20));
    if (text_.find(key + "elastic") == std::string::npos) {
      maybe(0.3, key + "on_fault", chance(0.5) ? "'replace'" : "'requeue'");
    }
    if (has_teams_) maybe(0.8, key + "team", chance(0.5) ? "'x'" : "'y'");
  }

  void add_service(const std::string& key) {
    set(key + "demand", chance(0.3) ? "3" : "{ peak = 6, daily = [1, 0, 3, 2, 6] }");
    maybe(0.7, key + "priority", whole(0, 4));
    maybe(0.5, key + "patience", time(0.01, 3));
    maybe(0.3, key + "arrival_cv", 2);
    set(key + "max_wait", "'1 s'");
    if (chance(0.7)) return add_stage(key);
    add_stage(key + "stages.a.");
    add_stage(key + "stages.b.");
  }

  void add_stage(const std::string& key) {
    set(key + "request", "{ dist = 'exponential', mean = '1 s' }");
    set(key + "slots", whole(3, 8));
    maybe(0.7, key + "start", distribution(0.3, 6));
    const int nodes = whole(1, 2);
    set(key + "replica_nodes", nodes);
    if (chance(0.3)) {
      set(key + "placement", "'spread'");
    } else {
      maybe(0.3, key + "locality.nodes", nodes);
    }
    if (chance(0.4)) return set(key + "replicas", whole(1, 2));
    set(key + "autoscale", fmt::format("{{ min = {}, max = 3, delay = {}, cooldown = {} }}",
                                       whole(0, 1), time(0, 1), time(0, 6)));
  }

  /// Returns the mean size in nodes.
  double add_size(const std::string& key) {
    const int kind = whole(0, 5);
    if (kind == 0) {
      set(key + "gpus", "{ values = [1, 2], weights = [3, 1] }");
      return 0.625;
    }
    if (kind < 3) {
      const int large = whole(2, nodes_ - 2);
      set(key + "nodes", fmt::format("{{ values = [1, {}], weights = [1, 1] }}", large));
      return (1 + large) / 2.0;
    }
    const int segment = whole(1, rack_ - 1);
    const int nodes = segment * whole(1, 2);
    set(key + "nodes", nodes);
    if (kind != 3) set(key + "locality.nodes", segment);
    if (kind != 4) {
      set(key + "elastic.policy", chance(0.5) ? "'shrink'" : "'replica_local'");
      set(key + "elastic.replica_nodes", chance(0.5) ? 1 : segment);
    }
    return nodes;
  }

  std::string single_;
  std::string text_;
  int nodes_ = 0;
  int rack_ = 0;
  bool has_streams_ = false;
  bool has_teams_ = false;
};

}  // namespace

std::string random_shared_scenario(std::uint64_t seed) {
  return SharedWriter(seed).scenario(/*has_services=*/false);
}

std::string random_service_scenario(std::uint64_t seed) {
  return SharedWriter(seed).scenario(/*has_services=*/true);
}

}  // namespace faultline::test

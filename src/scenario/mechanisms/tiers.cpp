// Checkpoint tiers: memory and local disk, which are faster than the file system but less safe.

#include <fmt/format.h>

#include <algorithm>

#include "scenario/core_tables.hpp"
#include "scenario/job_tables.hpp"

namespace faultline {
namespace {

struct TierInterval {
  static std::variant<Duration, Optimal> read(const Node& node) {
    const std::string word = types::word_in(node);
    if (word.empty() || word.front() < 'a' || word.front() > 'z') return positive_time.read(node);
    if (word == "optimal") return Optimal{};
    throw BadValue(node.shown() + " is not allowed", "use " + description());
  }

  static std::string write(const std::variant<Duration, Optimal>& interval) {
    const auto* stated = std::get_if<Duration>(&interval);
    return stated != nullptr ? types::Time::write(*stated) : toml_string("optimal");
  }

  static std::string description() { return positive_time.description() + R"( or "optimal")"; }
};

Keys tier_keys(TierSpec& tier) {
  const Keys own{
      required(key("interval", tier.interval, TierInterval{},
                   "Work between two checkpoints in this tier.")),
      key("cost", tier.cost, any_time, "How long a checkpoint blocks the job."),
      key("write_gb_s", tier.write_gb_s, types::Number{1e-6, 1e6},
          "Write bandwidth of each GPU, in GB/s. A workload derives `cost` from it, or `persist` "
          "if "
          "you give `cost`."),
      key("read_gb_s", tier.read_gb_s, types::Number{1e-6, 1e6},
          "Read bandwidth of each GPU, in GB/s. A workload derives `load` from it."),
      key("copy", tier.copy, types::Word<Copy>{{"none", "same_rack", "same_pod", "other_pod"}},
          "Where a peer keeps a copy of each node's part. A fault that takes both the node and "
          "the peer destroys the tier."),
  };
  return joined({own, save_and_load_keys(tier)});
}

void declare_tiers(Scenario& scenario, Tables& tables) {
  add_tier_tables({"checkpoint"}, scenario.checkpoint, tables);
}

void check_copy(const ClusterSpec& cluster, Copy copy, const std::string& key, Checker& checker) {
  if (copy == Copy::none || checker.invalid("cluster")) return;
  if (copy == Copy::same_pod && !cluster.nodes_per_rack) {
    return checker.report(key, "the copy lies in another rack, but the cluster has no racks",
                          R"(add cluster.nodes_per_rack, or use "same_rack")");
  }
  if (copy == Copy::other_pod && !cluster.racks_per_pod) {
    return checker.report(
        key, "the cluster has no pods",
        cluster.nodes_per_rack
            ? R"(add cluster.racks_per_pod, or use "same_pod")"
            : R"(add cluster.nodes_per_rack and racks_per_pod, or use "same_rack")");
  }
  // With no size given, the whole cluster is one rack or pod.
  const std::int64_t rack = cluster.nodes_per_rack.value_or(cluster.nodes);
  const std::int64_t pod = cluster.racks_per_pod ? rack * *cluster.racks_per_pod : cluster.nodes;
  const std::int64_t apart = copy == Copy::same_rack ? 1 : copy == Copy::same_pod ? rack : pod;
  const std::int64_t within = std::min(cluster.nodes, copy == Copy::same_rack  ? rack
                                                      : copy == Copy::same_pod ? pod
                                                                               : cluster.nodes);
  checker.refuse_unless(within > apart, key,
                        fmt::format("there is no such place: the copy must lie in the same group "
                                    "of {1} nodes, but not in the same group of {0}",
                                    apart, within),
                        "choose another, or check the sizes in [cluster]");
}

}  // namespace

void add_tier_tables(const TablePath& path, CheckpointSpec& checkpoint, Tables& tables) {
  for (std::size_t tier = 0; tier < checkpoint.tiers.size(); ++tier) {
    tables.add_optional(path / name_of(static_cast<Tier>(tier)), checkpoint.tiers[tier], tier_keys);
  }
}

void check_tiers(const Scenario& scenario, Checker& checker) {
  if (checker.invalid("checkpoint")) return;
  const CheckpointSpec& checkpoint = scenario.checkpoint;
  const bool is_for_others = some_job_has_workload(scenario);
  const auto needs_workload = [&](const std::string& key, const std::string& instead) {
    const bool is_not_needed = !scenario.has_job() || instead.empty() || checker.given(instead);
    checker.refuse_unless(checker.given("workload") || (is_for_others && is_not_needed), key,
                          "needs the size of a checkpoint, which only a workload gives",
                          "add [workload], or give cost, persist and load as times");
  };
  needs_workload("checkpoint.background", "");
  const auto* rule = std::get_if<CheckpointRule>(&checkpoint.interval);
  const bool free =
      checkpoint.cost.count() == 0 && checkpoint.persist.value_or(Duration{}).count() == 0;
  const bool continuous = rule != nullptr && (*rule == CheckpointRule::continuous ||
                                              (*rule == CheckpointRule::optimal && free));
  Duration before{};
  const auto check = [&](const std::string& table, Duration interval) {
    checker.refuse_unless(interval >= before, table + ".interval",
                          fmt::format("{} is shorter than the {} of a faster tier",
                                      exact_text(interval), exact_text(before)),
                          "lengthen it, or remove the faster tier");
    before = interval;
  };
  for (std::size_t index = 0; index < checkpoint.tiers.size(); ++index) {
    const std::optional<TierSpec>& tier = checkpoint.tiers[index];
    const std::string table = "checkpoint." + name_of(static_cast<Tier>(index));
    needs_workload(table + ".write_gb_s", table + ".cost");
    needs_workload(table + ".read_gb_s", table + ".load");
    if (tier) check_copy(scenario.cluster, tier->copy, table + ".copy", checker);
    if (const Duration* stated = tier ? std::get_if<Duration>(&tier->interval) : nullptr) {
      check(table, *stated);
    }
    checker.refuse_unless(
        !continuous, table,
        "has no use, because continuous or free checkpoints on the file system lose no work",
        "give checkpoint.interval a duration, or remove this tier");
  }
  if (rule == nullptr) check("checkpoint", std::get<Duration>(checkpoint.interval));
}

Mechanism tiers_mechanism() { return {.tables = declare_tiers, .check = check_tiers}; }

}  // namespace faultline

#include "scenario/optional_tables.hpp"

namespace faultline {
namespace {

struct TierInterval {
  static std::variant<Duration, Optimal> read(const Node& node) {
    const std::string word = types::word_in(node);
    if (word.empty() || word.front() < 'a' || word.front() > 'z') return positive_time.read(node);
    if (word == "optimal") return Optimal{};
    throw BadValue{node.shown() + " is not allowed", "use " + description()};
  }

  static std::string write(const std::variant<Duration, Optimal>& interval) {
    const auto* stated = std::get_if<Duration>(&interval);
    return stated != nullptr ? types::Time::write(*stated) : toml_string("optimal");
  }

  static std::string description() { return positive_time.description() + R"( or "optimal")"; }
};

Keys tier_keys(TierSpec& tier) {
  return joined(
      {{
           required(
               key("interval", tier.interval, TierInterval{}, "Work between two checkpoints.")),
           key("cost", tier.cost, any_time, "How long one blocks the job."),
           key("write_gb_s", tier.write_gb_s, types::Number{1e-6, 1e6},
               "With a workload: GB/s for each GPU, which gives `cost`, or `persist` if `cost` is "
               "given."),
           key("read_gb_s", tier.read_gb_s, types::Number{1e-6, 1e6},
               "With a workload: the same for `load`."),
           key("copy", tier.copy, types::Word<Copy>{{"none", "same_rack", "same_pod", "other_pod"}},
               "Where a peer holds a copy of each node's part. A fault that takes both destroys "
               "the tier."),
       },
       storage_keys(tier)});
}

Keys rung_keys(RungSpec& rung) {
  return {
      required(key("time", rung.time, random_time, "Of one attempt, whether or not it works.")),
      key("success", rung.success, probability,
          "Chance that it works. Otherwise the next rung is tried, or the last one again."),
  };
}

Keys elastic_keys(ElasticSpec& spec) {
  return {
      required(key("policy", spec.policy,
                   types::Word<Elasticity>{{"wait", "shrink", "replica_local"}},
                   "What the job does when it loses nodes.")),
      key("replica_nodes", spec.replica_nodes, node_count,
          "Nodes of one data-parallel replica. A workload gives its own."),
      key("min_replicas", spec.min_replicas, node_count, "With fewer the job waits."),
      key("grow_after", spec.grow_after, any_time,
          "Of shrink: the least time that the job computes before it restarts in order to grow."),
      key("stall", spec.stall, random_time,
          "Of replica_local: after `detect`, time until the other replicas go on."),
      key("slowdown", spec.slowdown, types::Number{1, 100},
          "Of replica_local: work takes this many times as long, all the time."),
      key("placement", spec.placement, types::Word<ReplicaPlacement>{{"packed", "scattered"}},
          "Of replica_local: neighbouring nodes are in one replica, or each in another."),
  };
}

Key false_alarm_key(std::optional<Duration>& field, const std::string& policy) {
  return key("false_alarm_every", field, positive_time,
             "Mean computing time between false alarms, under the policy " + policy + ".");
}

Keys diagnosis_keys(DiagnosisSpec& spec) {
  return {
      key("policy", spec.policy, types::Word<Policy>{{"manual", "c4d"}},
          "Who finds the faulty node. What C4D does not find is left to people."),
      key("timeout", spec.timeout, random_time,
          "The collective timeout: `detect` of a hang whose mode gives none."),
      key("wrong_node", spec.wrong_node, probability, "Chance that people blame an innocent node."),
      key("no_node", spec.no_node, probability, "Chance that people blame no node at all."),
      key("relapse", spec.relapse, random_time,
          "Computing time until a crash or hang that was left in the job strikes again."),
      false_alarm_key(spec.false_alarm_every, "manual"),
  };
}

Keys group_keys(GroupSpec& group) {
  return {
      required(key("nodes", group.nodes, node_count,
                   "People evict the suspect's whole group, of so many neighbouring nodes.")),
      required(key("diagnose", group.diagnose, random_time,
                   "Time to find the group, in place of a mode's `diagnose`.")),
      required(key("hold", group.hold, random_time,
                   "Time that a crew needs to clear each of its other nodes.")),
  };
}

Keys c4d_keys(C4dSpec& c4d) {
  return {
      key("isolate", c4d.isolate, random_time, "In place of `diagnose`, once C4D has a suspect."),
      false_alarm_key(c4d.false_alarm_every, "c4d"),
  };
}

Keys syndrome_keys(SyndromeSpec& syndrome) {
  return {
      required(key("detect", syndrome.detect, random_time, "From the fault until C4D sees it.")),
      key("localise", syndrome.localise, probability, "Chance that C4D names a suspect."),
      key("wrong_node", syndrome.wrong_node, probability, "Chance that its suspect is innocent."),
  };
}

void declare_diagnosis_tables(DiagnosisSpec& spec, OptionalTables& tables) {
  tables.declare({"diagnosis", "group"}, spec.group, group_keys);
  tables.declare({"diagnosis", "c4d"}, spec.c4d, c4d_keys);
  for (std::size_t index = 0; spec.c4d && index < syndrome_count; ++index) {
    tables.declare({"diagnosis", "c4d", name_of(static_cast<Syndrome>(index))},
                   spec.c4d->syndromes[index], syndrome_keys);
  }
}

}  // namespace

void declare_recovery_tables(Scenario& scenario, OptionalTables& tables) {
  for (std::size_t tier = 0; tier < scenario.checkpoint.tiers.size(); ++tier) {
    tables.declare({"checkpoint", name_of(static_cast<Tier>(tier))},
                   scenario.checkpoint.tiers[tier], tier_keys);
  }
  tables.declare({"ladder"}, scenario.ladder, [](LadderSpec& /*only tables*/) { return Keys{}; });
  for (std::size_t rung = 0; scenario.ladder && rung < rung_count; ++rung) {
    tables.declare({"ladder", name_of(static_cast<Rung>(rung))}, scenario.ladder->rungs[rung],
                   rung_keys);
  }
  tables.declare({"elastic"}, scenario.elastic, elastic_keys);
  tables.declare({"diagnosis"}, scenario.diagnosis, diagnosis_keys);
  if (scenario.diagnosis) declare_diagnosis_tables(*scenario.diagnosis, tables);
}

}  // namespace faultline

// Diagnosis: how operators or the C4D monitor find the faulty node, and how they can be wrong.

#include <fmt/format.h>

#include <algorithm>

#include "scenario/mechanism.hpp"

namespace faultline {
namespace {

types::Word<Syndrome> syndromes() {
  return {{"communication_hang", "non_communication_hang", "slow_communication", "slow_computation",
           "none"}};
}

Key false_alarm_key(std::optional<Duration>& field, const std::string& policy) {
  return key("false_alarm_every", field, positive_time,
             "Mean computing time between false alarms, under the policy " + policy + ".");
}

Keys diagnosis_keys(DiagnosisSpec& spec) {
  return {
      key("policy", spec.policy, types::Word<Policy>{{"manual", "c4d"}},
          "Who finds the faulty node: operators, or the automatic monitor C4D. Operators still "
          "handle what C4D does not find."),
      key("timeout", spec.timeout, random_time,
          "The collective (NCCL) timeout. It is the `detect` time of a hang whose mode gives "
          "none."),
      key("wrong_node", spec.wrong_node, probability,
          "Chance that operators blame a healthy node."),
      key("no_node", spec.no_node, probability, "Chance that operators blame no node at all."),
      key("relapse", spec.relapse, random_time,
          "Computing time until a misdiagnosed crash or hang strikes again."),
      false_alarm_key(spec.false_alarm_every, "manual"),
  };
}

Keys group_keys(GroupSpec& group) {
  return {
      required(key("nodes", group.nodes, node_count,
                   "Operators evict the suspect's whole group of this many neighbouring nodes.")),
      required(key("diagnose", group.diagnose, random_time,
                   "Time to find the group. Replaces a mode's `diagnose`.")),
      required(key("hold", group.hold, random_time,
                   "Time that a crew needs to clear each healthy node of the group.")),
  };
}

Keys c4d_keys(C4dSpec& c4d) {
  return {
      key("isolate", c4d.isolate, random_time,
          "Time to isolate the suspect that C4D names. Replaces `diagnose`."),
      false_alarm_key(c4d.false_alarm_every, "c4d"),
  };
}

Keys syndrome_keys(SyndromeSpec& syndrome) {
  return {
      required(
          key("detect", syndrome.detect, random_time, "Time from the fault until C4D notices it.")),
      key("localise", syndrome.localise, probability, "Chance that C4D names a suspect."),
      key("wrong_node", syndrome.wrong_node, probability,
          "Chance that C4D's suspect is a healthy node."),
  };
}

void declare_diagnosis(Scenario& scenario, Tables& tables) {
  tables.add_optional({"diagnosis"}, scenario.diagnosis, diagnosis_keys);
  if (!scenario.diagnosis) return;
  DiagnosisSpec& spec = *scenario.diagnosis;
  tables.add_optional({"diagnosis", "group"}, spec.group, group_keys);
  tables.add_optional({"diagnosis", "c4d"}, spec.c4d, c4d_keys);
  for (std::size_t index = 0; spec.c4d && index < syndrome_count; ++index) {
    tables.add_optional({"diagnosis", "c4d", name_of(static_cast<Syndrome>(index))},
                        spec.c4d->syndromes[index], syndrome_keys);
  }
}

Keys diagnosis_mode_keys(FailureSpec& mode) {
  return {key("syndrome", mode.syndrome, syndromes(),
              "How the fault looks to C4D. By default non_communication_hang for a crash, "
              "communication_hang for a hang and slow_computation for a straggler.")};
}

void check_diagnosis(const Scenario& scenario, Checker& checker) {
  if (!scenario.diagnosis) return;
  const DiagnosisSpec& spec = *scenario.diagnosis;
  if (spec.wrong_node + spec.no_node > 1 + slack) {
    checker.report("diagnosis.no_node",
                   fmt::format("{} and a wrong_node of {} add up to more than 1", spec.no_node,
                               spec.wrong_node),
                   "lower one of them");
  }
  const bool sees_any =
      spec.c4d && std::any_of(spec.c4d->syndromes.begin(), spec.c4d->syndromes.end(),
                              [](const auto& syndrome) { return syndrome.has_value(); });
  checker.refuse_unless(
      spec.policy == Policy::manual || sees_any, "diagnosis.policy",
      "nothing says what C4D can find",
      "include the output of faultline diagnose --calibrate, or add a table such as "
      "[diagnosis.c4d.communication_hang]");
  if (spec.between_false_alarms())
    checker.reserve_mode_name(DiagnosisSpec::false_alarm_mode, "false alarms");
}

}  // namespace

std::string name_of(Syndrome syndrome) { return syndromes().name(syndrome); }

Mechanism diagnosis_mechanism() {
  return {.tables = declare_diagnosis, .check = check_diagnosis, .mode_keys = diagnosis_mode_keys};
}

}  // namespace faultline

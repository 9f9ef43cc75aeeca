#include <algorithm>

#include "engine/resolve/parts.hpp"

namespace faultline {
namespace {

void resolve_c4d(const C4dSpec& c4d, DiagnosisPlan& plan) {
  plan.isolate = delay_of(c4d.isolate, "diagnosis.c4d.isolate");
  for (std::size_t index = 0; index < syndrome_count; ++index) {
    if (const std::optional<SyndromeSpec>& spec = c4d.syndromes[index]) {
      const std::string key = "diagnosis.c4d." + name_of(static_cast<Syndrome>(index));
      plan.c4d[index] = {delay_of(spec->detect, key), spec->localise, spec->wrong_node};
    }
  }
}

void resolve_diagnosis(const DiagnosisSpec& spec, DiagnosisPlan& plan) {
  plan.wrong_node = spec.wrong_node;
  plan.no_node = spec.no_node;
  plan.relapse = delay_of(spec.relapse, "diagnosis.relapse");
  if (spec.policy == Policy::c4d) resolve_c4d(spec.c4d.value(), plan);
  if (spec.group) {
    plan.group = {static_cast<std::uint32_t>(spec.group->nodes), 0,
                  delay_of(spec.group->diagnose, "diagnosis.group.diagnose")};
  }
}

void resolve_elastic(const ElasticSpec& spec, Model& model) {
  const auto replica_nodes = static_cast<std::uint32_t>(spec.replica_nodes.value());
  model.job.elastic = {.policy = spec.policy,
                       .replicas = model.job.nodes / replica_nodes,
                       .replica_nodes = replica_nodes,
                       .min_replicas = static_cast<std::uint32_t>(spec.min_replicas),
                       .scattered = spec.placement == ReplicaPlacement::scattered,
                       .grow_after = spec.grow_after.count(),
                       .stall = delay_of(spec.stall, "elastic.stall")};
  if (spec.policy == Elasticity::replica_local) model.job.steady_pace *= spec.slowdown;
  model.needs_general_loop = true;
}

}  // namespace

bool DiagnosisPlan::can_err() const {
  return wrong_node + no_node > 0 || std::any_of(c4d.begin(), c4d.end(), [](const auto& syndrome) {
           return syndrome && syndrome->wrong_node > 0;
         });
}

void resolve_recovery(const Scenario& scenario, Model& model) {
  for (std::size_t index = 0; scenario.ladder && index < rung_count; ++index) {
    if (const std::optional<RungSpec>& spec = scenario.ladder->rungs[index]) {
      const auto rung = static_cast<Rung>(index);
      model.job.ladder.push_back(
          {rung, delay_of(spec->time, "ladder." + name_of(rung)), spec->success});
    }
  }
  if (scenario.diagnosis) resolve_diagnosis(*scenario.diagnosis, model.job.diagnosis);
  model.job.elastic.replica_nodes = model.job.nodes;
  if (scenario.elastic && scenario.elastic->policy != Elasticity::wait)
    resolve_elastic(*scenario.elastic, model);
  model.needs_general_loop |= scenario.ladder || scenario.diagnosis;
}

}  // namespace faultline

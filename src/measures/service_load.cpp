#include "faultline/measures/service_load.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "faultline/core/text.hpp"
#include "measures/crowding.hpp"

namespace faultline {
namespace {

using ServiceWarnings = std::vector<std::string>;

std::string whole_text(double count) { return with_commas(static_cast<std::uint64_t>(count)); }

/// Returns whether even an empty replica misses the objective for most requests.
bool warn_of_objective(const std::string& key, const StageModel& stage, ServiceWarnings& warnings) {
  constexpr double noticeable = 1e-3;
  const bool is_too_slow = stage.token_alone > stage.per_token * (1 + slack);
  if (is_too_slow) {
    warnings.push_back(
        fmt::format("{}: even an empty replica misses the objective, as a token takes {} alone and "
                    "objective.per_token is {}; raise that, or lower token_time.alone",
                    key, hours_text(stage.token_alone), hours_text(stage.per_token)));
  }
  const double hopeless =
      stage.wait_and_prefill < HUGE_VAL ? stage.prefill.chance_above(stage.wait_and_prefill) : 0;
  if (hopeless >= noticeable) {
    warnings.push_back(fmt::format(
        "{}: even an empty replica misses the objective for {:.3g}% of requests, whose prefill "
        "takes longer than objective.first_token; raise that or prefill, or lower tokens.input",
        key, 100 * hopeless));
  }
  return is_too_slow || hopeless >= 0.5;
}

void warn_of_peak(const std::string& key, const StageModel& stage, const StagePeak& peak,
                  bool can_meet_objective, ServiceWarnings& warnings) {
  const char* count_key = stage.autoscale ? "autoscale.max" : "replicas";
  const std::string replicas = counted(peak.replicas, "replica", "replicas");
  const bool is_at_most = !stage.autoscale || peak.replicas == stage.autoscale->max;
  if (peak.demand >= peak.capacity * (1 - slack)) {
    const double needed = std::min(1e15, peak.demand * seconds_per_hour / stage.replica_capacity());
    warnings.push_back(fmt::format(
        "{}: the replicas cannot carry the demand, as its peak is {:.4g} requests a second, and "
        "the capacity of {} is {:.4g}; {}",
        key, peak.demand, replicas, peak.capacity,
        is_at_most ? fmt::format("raise {} to above {}", count_key, whole_text(needed))
                   : "lower autoscale.target"));
  } else if (can_meet_objective && peak.late >= 0.5) {
    warnings.push_back(fmt::format(
        "{}: the replicas cannot carry the demand within the objective, as at its peak {:.3g}% of "
        "requests are late even on {} with no fault; {}",
        key, 100 * peak.late, replicas,
        is_at_most ? std::string("raise ") + count_key : "lower autoscale.target"));
  }
}

/// Services may peak at different times, so together only their means are sure to clash.
void warn_of_nodes(const Scenario& scenario, const Model& model, ServiceWarnings& warnings) {
  const SharedModel& shared = *model.shared;
  const double usable = model.cluster.nodes - static_cast<double>(shared.scheduler.reserve);
  const auto lacks_nodes = [&](const std::string& who, const char* when, double nodes) {
    if (nodes <= usable * (1 + slack)) return false;
    warnings.push_back(
        fmt::format("the cluster cannot carry all replicas of {}, as they need {} nodes {}, and it "
                    "has {}{}; raise "
                    "cluster.nodes, or want fewer replicas",
                    who, whole_text(std::ceil(nodes)), when, whole_text(usable),
                    shared.scheduler.reserve > 0 ? " beside its reserve" : ""));
    return true;
  };
  double fixed = 0;  // of the services that do not scale
  for (const ServiceModel& service : shared.services) {
    const double most = shared.nodes_of(service, &Steps::most);
    if (most == shared.nodes_of(service, &Steps::least)) fixed += most;
  }
  for (std::size_t index = 0; index < shared.services.size(); ++index) {
    const ServiceModel& service = shared.services[index];
    const double most = shared.nodes_of(service, &Steps::most);
    const bool scales = most > shared.nodes_of(service, &Steps::least);
    const std::string who =
        shared.services.size() == 1 ? scenario.services[index].key() : "its services";
    if (lacks_nodes(who, "at the peak", fixed + (scales ? most : 0))) return;
  }
  lacks_nodes("its services", "on average", shared.nodes_of_services(&Steps::mean));
}

/// The most nodes that the services ever leave to a group of jobs.
double nodes_left_to(const Model& model, const JobGroup& group) {
  const SharedModel& shared = *model.shared;
  double left = model.cluster.nodes - static_cast<double>(shared.scheduler.reserve);
  for (const ServiceModel& service : shared.services) {
    const JobGroup& replicas = shared.groups[shared.kinds[service.stages.front().kind].group];
    if (shared.scheduler.preempt && replicas.priority < group.priority) continue;
    left -= shared.nodes_of(service, &Steps::least);
  }
  return left;
}

/// The nodes that the largest job of a group needs to start.
std::uint32_t nodes_to_start(const SharedModel& shared, const JobGroup& group) {
  std::uint32_t needed = 0;
  for (const std::uint32_t kind : group.kinds) {
    const ElasticPlan& elastic = shared.kinds[kind].model.elastic;
    needed = std::max(needed, elastic.policy == Elasticity::wait
                                  ? std::max(1U, shared.kinds[kind].nodes)
                                  : elastic.min_replicas * elastic.replica_nodes);
  }
  return needed;
}

void warn_of_crowded_out_jobs(const Model& model, ServiceWarnings& warnings) {
  for (const JobGroup& group : model.shared->groups) {
    if (group.arrival == JobGroup::Arrival::replicas) continue;
    const double left = nodes_left_to(model, group);
    const std::uint32_t needed = nodes_to_start(*model.shared, group);
    if (needed <= left) continue;
    warnings.push_back(fmt::format(
        "{}: a job of {} can never start, as the services leave at most {}; raise cluster.nodes, "
        "or make the job smaller",
        group.is_main_job ? "job" : "jobs." + group.name, counted(needed, "node", "nodes"),
        whole_text(std::max(0.0, left))));
  }
}

}  // namespace

bool main_job_is_crowded_out(const Model& model) {
  return model.shared && !model.shared->services.empty() &&
         std::ranges::any_of(model.shared->groups, [&](const JobGroup& group) {
           return group.is_main_job &&
                  nodes_to_start(*model.shared, group) > nodes_left_to(model, group);
         });
}

StagePeak peak_of(const SharedModel& shared, const ServiceModel& service, const StageModel& stage) {
  const auto replicas = static_cast<std::uint32_t>(stage.wanted.most());
  return {.demand = service.demand.most() / seconds_per_hour,
          .capacity = replicas * stage.replica_capacity() / seconds_per_hour,
          .replicas = replicas,
          .nodes = std::uint64_t{replicas} * shared.kinds[stage.kind].nodes,
          .late = steady_late_share(stage, service.demand.most(), replicas)};
}

std::vector<std::string> service_warnings(const Scenario& scenario, const Model& model) {
  ServiceWarnings warnings;
  if (scenario.services.empty()) return warnings;
  const SharedModel& shared = *model.shared;
  for (std::size_t index = 0; index < shared.services.size(); ++index) {
    const ServiceSpec& spec = scenario.services[index];
    const std::vector<ServiceStageSpec> stages = spec.pipeline();
    const ServiceModel& service = shared.services[index];
    for (std::size_t stage = 0; stage < stages.size(); ++stage) {
      const std::string key = spec.key_of(stages[stage]);
      const StageModel& of = service.stages[stage];
      const bool is_hopeless = warn_of_objective(key, of, warnings);
      warn_of_peak(key, of, peak_of(shared, service, of), !is_hopeless, warnings);
    }
  }
  warn_of_nodes(scenario, model, warnings);
  warn_of_crowded_out_jobs(model, warnings);
  return warnings;
}

}  // namespace faultline

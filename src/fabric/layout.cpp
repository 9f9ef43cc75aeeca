#include "faultline/fabric/layout.hpp"

#include <algorithm>

#include "faultline/scenario/racks.hpp"

namespace faultline {
namespace {

/// A collective's share is how much the step grows when its bandwidth between nodes is halved. That
/// leaves out latency, and the traffic that computation hides even then.
TrafficLayout layout_of_workload(const WorkloadSpec& workload, WorkloadSite site) {
  const ParallelSpec& parallel = workload.parallel;
  TrafficLayout layout{parallel.tensor, parallel.context, parallel.data, parallel.expert,
                       parallel.pipeline};
  const WorkloadEstimate ideal = estimate_workload(workload, site);
  layout.expert_stride = ideal.expert_tensor;
  WorkloadSpec settled = workload;
  settled.micro_batch = ideal.micro_batch;
  settled.parallel.chunks = ideal.chunks;
  constexpr std::array kinds{Traffic::data, Traffic::context, Traffic::pipeline, Traffic::expert};
  for (std::size_t index = 0; index < collective_count; ++index) {
    site.nic_share = [&](Traffic traffic) { return traffic == kinds[index] ? 0.5 : 1; };
    const double step = estimate_workload(settled, site).step.total();
    layout.shares[index] = std::max(0.0, step / ideal.step.total() - 1);
  }
  return layout;
}

}  // namespace

std::string name_of(Collective collective) {
  constexpr std::array names{"data", "context", "pipeline", "expert"};
  return names.at(static_cast<std::size_t>(collective));
}

TrafficLayout traffic_layout(const Scenario& scenario) {
  const NetworkSpec& network = scenario.network.value();
  if (!network.communication)
    return layout_of_workload(scenario.workload.value(), site_of(scenario));
  TrafficLayout layout;
  layout.tensor = scenario.cluster.gpus_per_node;
  layout.pipeline = network.pipeline_stages.value_or(1);
  layout.data = scenario.job.nodes / layout.pipeline;
  layout.expert = network.expert_nodes.value_or(1);
  const double pipeline = network.pipeline_share.value_or(0);
  const double expert = network.expert_share.value_or(0);
  const double rest = network.communication.value_or(0) - pipeline - expert;
  layout.share(Collective::pipeline) = pipeline;
  layout.share(Collective::expert) = expert;
  layout.share(Collective::data) = rest > slack ? rest : 0;
  return layout;
}

}  // namespace faultline

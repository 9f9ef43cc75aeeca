#include "scenario/workload.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "faultline/core/limits.hpp"
#include "faultline/scenario/racks.hpp"
#include "scenario/placement.hpp"

namespace faultline {
namespace {

/// Returns how long a background save blocks the job, while each GPU copies its share to the host.
Duration copy_to_host(const WorkloadEstimate& estimate) {
  constexpr double seconds_to_plan = 0.5;  // assumed time for the ranks to synchronise
  const double bytes = estimate.checkpoint_bytes / static_cast<double>(estimate.gpus);
  return std::chrono::duration<double>(seconds_to_plan + bytes / (1e9 * estimate.gpu.host_gb_s));
}

class WorkloadFiller {
 public:
  WorkloadFiller(Scenario& scenario, Problems& problems)
      : scenario_(scenario), spec_(*scenario.workload), problems_(problems) {}

  void fill() {
    // This comes first, so that job.work is not also reported as missing if the workload is
    // invalid.
    if (given("workload.tokens") && !given("job.work")) scenario_.derived.insert("job.work");
    if (!inputs_were_read()) return;
    if (given("workload.tokens") && given("job.work")) {
      report("job.work", "job.work and workload.tokens contradict each other", "keep one of them");
    }
    if (given("workload.step_time") && given("workload.step_factor")) {
      report("workload.step_factor", "a measured step time needs no factor", "keep one of them");
    }
    fill_data_ranks();
    if (spec_.parallel.chunks > 1 && !given("workload.parallel.schedule")) {
      spec_.parallel.schedule = "interleaved";
    }
    take_bandwidth_from_network();
    try {
      place_workload(scenario_);
      const WorkloadEstimate estimate = estimate_workload(spec_, site_of(scenario_));
      fill_job(estimate);
      fill_recovery(estimate);
      fill_tiers(estimate);
      fill_replicas_and_power(estimate);
      if (has_network() && !network_sets_bandwidth())
        set_default("network.link_gbps", scenario_.network->link_gbps,
                    estimate.gpu.nic_gb_s / gb_s_per_gbps());
    } catch (const InputError& error) {
      for (const Problem& problem : error.problems()) {
        report(problem.key, problem.what, problem.remedy);
      }
    }
  }

 private:
  [[nodiscard]] bool given(const std::string& key) const { return scenario_.origins.contains(key); }

  void report(const std::string& key, std::string what, std::string remedy) {
    problems_.push_back(scenario_.problem(key, std::move(what), std::move(remedy)));
  }

  [[nodiscard]] bool inputs_were_read() const {
    return std::none_of(problems_.begin(), problems_.end(), [](const Problem& problem) {
      return problem.key.starts_with("workload") || problem.key == "cluster.gpus_per_node" ||
             problem.key == "job.nodes";
    });
  }

  [[nodiscard]] bool has_network() const {
    return scenario_.network &&
           std::none_of(problems_.begin(), problems_.end(), [](const Problem& problem) {
             return problem.key.starts_with("network") || problem.key.starts_with("cluster");
           });
  }

  [[nodiscard]] bool network_sets_bandwidth() const {
    return given("network.link_gbps") || given("network.nics_per_node");
  }

  /// Returns the GB/s that one GPU gets for each Gb/s of a link's speed.
  [[nodiscard]] double gb_s_per_gbps() const {
    const NetworkShape shape(*scenario_.network, scenario_.cluster);
    return static_cast<double>(shape.nics * shape.nic_ports) /
           static_cast<double>(8 * scenario_.cluster.gpus_per_node);
  }

  void take_bandwidth_from_network() {
    if (!has_network() || !network_sets_bandwidth()) return;
    const std::string key = "workload.hardware.nic_gb_s";
    const double gb_s = scenario_.network->link_gbps * gb_s_per_gbps();
    std::optional<double>& own = spec_.hardware.nic_gb_s;
    if (own && given(key) && std::abs(*own / gb_s - 1) > 0.01) {
      report(key,
             fmt::format("{:g} GB/s contradicts the network, which gives a GPU {:g}", *own, gb_s),
             "remove it, or change network.link_gbps");
    }
    set_default(key, own, gb_s);
  }

  void fill_data_ranks() {
    if (given("workload.parallel.data") || !given("job.nodes")) return;
    ParallelSpec& parallel = spec_.parallel;
    const std::int64_t gpus = scenario_.job.nodes * scenario_.cluster.gpus_per_node;
    parallel.data =
        std::max<std::int64_t>(1, gpus / parallel.tensor / parallel.context / parallel.pipeline);
  }

  /// Sets `key` to `value`, unless the user gave it. A value past the limit is blamed on `source`.
  template <class Field>
  void derive(const std::string& key, Field& field, Duration value, const std::string& source) {
    if (given(key)) return;
    scenario_.derived.insert(key);
    if (value.count() <= limits::longest_hours) {
      field = value;
    } else {
      report(source,
             fmt::format("{} would be {:.3g} h, which is past the limit of {:g} h", key,
                         value.count(), limits::longest_hours),
             "check its figures");
    }
  }

  void fill_job(const WorkloadEstimate& estimate) {
    JobSpec& job = scenario_.job;
    if (!given("job.nodes")) {
      job.nodes = estimate.nodes;
      scenario_.derived.insert("job.nodes");
    } else if (job.nodes != estimate.nodes) {
      const ParallelSpec& parallel = spec_.parallel;
      report("job.nodes",
             fmt::format("{} contradicts the workload, whose tensor {} x context {} x pipeline {} "
                         "x data {} = {} GPUs fill {} nodes",
                         job.nodes, parallel.tensor, parallel.context, parallel.pipeline,
                         parallel.data, estimate.gpus, estimate.nodes),
             "remove job.nodes, or change workload.parallel");
    }
    if (estimate.work) derive("job.work", job.work, *estimate.work, "workload.tokens");
  }

  template <class Field, class Value>
  void set_default(const std::string& key, Field& field, Value value) {
    if (given(key)) return;
    scenario_.derived.insert(key);
    field = value;
  }

  void fill_recovery(const WorkloadEstimate& estimate) {
    CheckpointSpec& checkpoint = scenario_.checkpoint;
    if (checkpoint.background.value_or(false)) {
      derive("checkpoint.persist", checkpoint.persist, estimate.save, "workload.storage");
      derive("checkpoint.cost", checkpoint.cost, copy_to_host(estimate), "workload.hardware");
    } else {
      derive("checkpoint.cost", checkpoint.cost, estimate.save, "workload.storage");
    }
    // With several tiers the load time depends on the tier, so it is kept apart from the restart.
    const bool separate_load = checkpoint.load || checkpoint.tiers[0] || checkpoint.tiers[1];
    if (separate_load && spec_.storage.read_gb_s)
      derive("checkpoint.load", checkpoint.load, estimate.load, "workload.storage");
    if (spec_.storage.read_gb_s || spec_.startup.fixed || spec_.startup.per_node) {
      derive("recovery.restart", scenario_.recovery.restart,
             estimate.startup + (separate_load ? Duration{} : estimate.load), "workload.startup");
    }
  }

  void fill_tiers(const WorkloadEstimate& estimate) {
    const auto time_at = [&](double gb_s) {
      return Duration{estimate.state_bytes_per_gpu / (1e9 * gb_s) / 3600};
    };
    for (std::size_t index = 0; index < scenario_.checkpoint.tiers.size(); ++index) {
      std::optional<TierSpec>& tier = scenario_.checkpoint.tiers[index];
      const std::string key = "checkpoint." + name_of(static_cast<Tier>(index)) + ".";
      if (tier && tier->read_gb_s) set_default(key + "load", tier->load, time_at(*tier->read_gb_s));
      if (!tier || !tier->write_gb_s) continue;
      if (given(key + "cost")) {
        set_default(key + "persist", tier->persist, time_at(*tier->write_gb_s));
      } else {
        set_default(key + "cost", tier->cost, time_at(*tier->write_gb_s));
      }
    }
  }

  void fill_replicas_and_power(const WorkloadEstimate& estimate) {
    if (scenario_.elastic) {
      // Replicas that share a node stop together.
      set_default("elastic.replica_nodes", scenario_.elastic->replica_nodes,
                  estimate.nodes / std::gcd(estimate.nodes, estimate.replicas));
    }
    if (scenario_.cost && spec_.tokens)
      set_default("cost.tokens", scenario_.cost->tokens, *spec_.tokens);
    if (!scenario_.needs_power()) return;
    PowerSpec& power = scenario_.power ? *scenario_.power : scenario_.power.emplace();
    set_default("power.peak", power.peak, estimate.gpu.watts);
    set_default("power.idle", power.idle, estimate.gpu.idle_watts);
    set_default("power.utilisation", power.utilisation, estimate.busy_share);
    set_default("power.compute_share", power.compute_share, estimate.compute_share);
  }

  Scenario& scenario_;
  WorkloadSpec& spec_;
  Problems& problems_;
};

}  // namespace

void apply_workload(Scenario& scenario, Problems& problems) {
  WorkloadFiller(scenario, problems).fill();
}

}  // namespace faultline

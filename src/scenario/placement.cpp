#include "scenario/placement.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "faultline/core/arithmetic.hpp"
#include "faultline/core/text.hpp"
#include "faultline/scenario/racks.hpp"
#include "scenario/checker.hpp"
#include "scenario/repair_share.hpp"

namespace faultline {
namespace {

// These two constants are assumed, and serve only to rank placements.
constexpr double margin_for_repairs = 1.2;  // failure rates are uncertain, and vary over time
constexpr double tie_share = 0.99;          // this share of the best throughput counts as a tie

std::int64_t nodes_of(const Scenario& scenario, std::int64_t gpus) {
  return std::max<std::int64_t>(1, gpus / scenario.cluster.gpus_per_node);
}

/// Returns the nodes in one NVLink domain of the GPU's preset.
std::int64_t nodes_of_preset(const Scenario& scenario) {
  if (!scenario.workload) return 1;
  const auto preset = std::ranges::find(gpu_presets(), scenario.workload->gpu, &Gpu::name);
  return preset == gpu_presets().end() ? 1 : nodes_of(scenario, preset->nvlink_gpus);
}

std::int64_t nodes_on_one_nvlink(const Scenario& scenario) {
  const auto stated = scenario.workload ? scenario.workload->hardware.nvlink_gpus : std::nullopt;
  return stated ? nodes_of(scenario, *stated) : nodes_of_preset(scenario);
}

/// Returns the chance that at least `needed` of `units` independent units work: a binomial tail.
double chance_of_enough(std::int64_t units, std::int64_t needed, double share_down) {
  double weight = 1;  // P(`down` units are down), rescaled each round against overflow
  double enough = 0;
  double all = 0;
  for (std::int64_t down = 0; down <= units && weight > 1e-17 * all; ++down) {
    enough += down <= units - needed ? weight : 0;
    all += weight;
    weight *= real(units - down) / real(down + 1) * share_down / (1 - share_down) / all;
    enough /= std::exchange(all, 1);
  }
  return enough;
}

/// The job uses `used` nodes in each block of `size` neighbours.
struct Blocks {
  std::int64_t size;
  std::int64_t used;
  double step_seconds = 0;
  double availability = 1;  // the chance that the job has its nodes, while some are in repair

  /// The 0.01 lets speed decide among placements that all have an availability near 0.
  [[nodiscard]] double throughput() const { return (availability + 0.01) / step_seconds; }
};

class RackPlanner {
 public:
  explicit RackPlanner(Scenario& scenario)
      : scenario_(scenario),
        cluster_(scenario.cluster),
        nvlink_nodes_(nodes_on_one_nvlink(scenario)),
        ideal_(estimate_with(std::nullopt)) {}

  void follow_locality() {
    const LocalitySpec& locality = *scenario_.locality;
    // A spare from anywhere in a pod of many racks is not on its group's NVLink.
    const bool on_one_nvlink =
        domain_nodes(scenario_) <= std::max(nvlink_nodes_, cluster_.nodes_per_rack.value_or(0));
    scenario_.nvlink_gpus = nvlink_gpus(on_one_nvlink ? locality.nodes : 1);
  }

  void choose_locality() {
    const Blocks best = best_of(those_that_fit(whole_groups()));
    scenario_.nvlink_gpus = nvlink_gpus(best.used);
    if (best.used == 1) return;
    scenario_.locality = {Unit::rack, best.used, {}};
    if (best.size != cluster_.nodes_per_rack) scenario_.locality->block = best.size;
    scenario_.derived.insert({"locality.unit", "locality.nodes", "locality.block"});
  }

 private:
  [[nodiscard]] WorkloadEstimate estimate_with(std::optional<std::int64_t> nvlink_gpus) const {
    WorkloadSite site = site_of(scenario_);
    site.nvlink_gpus = nvlink_gpus;
    return estimate_workload(*scenario_.workload, site);
  }

  /// Returns the fewest nodes that whole tensor, context and expert groups fill exactly.
  [[nodiscard]] std::int64_t group_nodes() const {
    const std::int64_t gpus = ideal_.nvlink_group_gpus;
    return gpus <= cluster_.gpus_per_node ? 1 : gpus / std::gcd(gpus, cluster_.gpus_per_node);
  }

  /// Returns the GPUs that share NVLink. A group that straddles two racks counts as its smaller
  /// part.
  [[nodiscard]] std::int64_t nvlink_gpus(std::int64_t nodes_in_rack) const {
    const std::int64_t used = std::min(nodes_in_rack, nvlink_nodes_);
    const std::int64_t group = group_nodes();
    const bool aligned = used == ideal_.nodes || used % group == 0 || group % used == 0;
    return (aligned ? used : std::gcd(used, group)) * cluster_.gpus_per_node;
  }

  /// Whether using `used` nodes of each rack splits no group. Groups larger than a rack are exempt.
  [[nodiscard]] bool keeps_groups_whole(std::int64_t used) const {
    const bool fits = group_nodes() <= cluster_.nodes_per_rack.value_or(nvlink_nodes_);
    return ideal_.nodes % used == 0 && (!fits || used % group_nodes() == 0 || used == ideal_.nodes);
  }

  [[nodiscard]] std::int64_t nodes_needed(Blocks blocks) const {
    return (ideal_.nodes / blocks.used - 1) * blocks.size + blocks.used;
  }

  /// Returns the nodes in a rack. If the job does not fit into full racks, and the cluster is not a
  /// whole number of them, it is taken to be an allocation that holds part of each rack.
  [[nodiscard]] std::int64_t rack_nodes() const {
    if (cluster_.nodes_per_rack) return *cluster_.nodes_per_rack;
    if (cluster_.nodes > ideal_.nodes && cluster_.nodes % nvlink_nodes_ == 0) return nvlink_nodes_;
    std::int64_t used = nvlink_nodes_;
    while (used > 1 && !keeps_groups_whole(used)) --used;
    if (nodes_needed({nvlink_nodes_, used}) <= cluster_.nodes) return nvlink_nodes_;
    return cluster_.nodes / (ideal_.nodes / used);
  }

  [[nodiscard]] std::vector<Blocks> whole_groups() const {
    const std::int64_t rack = rack_nodes();
    std::vector<std::int64_t> sizes;
    for (std::int64_t size = 1; size <= std::min(rack, nvlink_nodes_); ++size) {
      if (rack % size == 0) sizes.push_back(size);
    }
    if (rack > nvlink_nodes_ && rack % nvlink_nodes_ != 0) sizes.push_back(rack);
    std::vector<Blocks> all;
    for (const std::int64_t size : sizes) {
      for (std::int64_t used = 1; used <= std::min(size, nvlink_nodes_); ++used) {
        if (keeps_groups_whole(used) && (used > 1 || size == 1)) all.push_back({size, used});
      }
    }
    if (all.empty()) all.push_back({1, 1});
    return all;
  }

  [[nodiscard]] std::vector<Blocks> those_that_fit(std::vector<Blocks> all) const {
    const Blocks tightest =
        std::ranges::min(all, {}, [&](Blocks blocks) { return nodes_needed(blocks); });
    std::erase_if(all, [&](Blocks blocks) { return nodes_needed(blocks) > cluster_.nodes; });
    if (!all.empty()) return all;
    const std::int64_t rack = rack_nodes();
    const std::int64_t racks = divide_up(nodes_needed(tightest), rack);
    throw InputError(Problem{
        {},
        cluster_.racks ? "cluster.racks" : "cluster.nodes",
        fmt::format("the job's {} groups of {} GPUs run on NVLink, so each lies in one rack; they "
                    "need {} racks of {} nodes, but the cluster has {}",
                    ideal_.gpus / ideal_.nvlink_group_gpus, ideal_.nvlink_group_gpus, racks, rack,
                    cluster_.nodes / rack),
        fmt::format("set cluster.racks to {} or more, use smaller groups, or give them only the "
                    "network with workload.hardware.nvlink_gpus = {}",
                    racks, cluster_.gpus_per_node)});
  }

  [[nodiscard]] double availability(Blocks blocks, double share_down) const {
    const std::int64_t count = (cluster_.nodes - blocks.used) / blocks.size + 1;
    const double usable = chance_of_enough(blocks.size, blocks.used, share_down);
    return chance_of_enough(count, ideal_.nodes / blocks.used, std::clamp(1 - usable, 0.0, 0.999));
  }

  [[nodiscard]] Blocks best_of(std::vector<Blocks> all) const {
    const double share_down = std::min(margin_for_repairs * rough_share_in_repair(scenario_), 0.5);
    for (Blocks& blocks : all) {
      blocks.step_seconds = estimate_with(nvlink_gpus(blocks.used)).step.total();
      blocks.availability = availability(blocks, share_down);
    }
    const double best = std::ranges::max(all, {}, &Blocks::throughput).throughput();
    std::erase_if(all, [&](Blocks each) { return each.throughput() < tie_share * best; });
    // Among the ties, take the placement that leaves the most nodes free.
    return std::ranges::min(all, {},
                            [&](Blocks each) { return std::pair(nodes_needed(each), each.used); });
  }

  Scenario& scenario_;
  const ClusterSpec& cluster_;
  std::int64_t nvlink_nodes_;
  WorkloadEstimate ideal_;  // the estimate if the job had whole NVLink domains
};

bool needs_racks(const Scenario& scenario) {
  return scenario.cluster.racks || scenario.cluster.racks_per_pod ||
         (scenario.locality && !scenario.locality->block) ||
         std::ranges::count(scenario.failures, Unit::rack, &FailureSpec::unit) > 0;
}

bool has_domains(const Scenario& scenario) {
  const LocalitySpec& locality = *scenario.locality;
  return locality.nodes > 0 && (locality.block || is_divided_into(scenario.cluster, locality.unit));
}

}  // namespace

void size_cluster(Scenario& scenario, Problems& problems) {
  ClusterSpec& cluster = scenario.cluster;
  const std::int64_t rack = std::max(nodes_of_preset(scenario), nodes_on_one_nvlink(scenario));
  if (!cluster.nodes_per_rack && rack > 1 && needs_racks(scenario)) {
    cluster.nodes_per_rack = rack;
    scenario.derived.insert("cluster.nodes_per_rack");
  }
  if (!cluster.racks) return;
  Checker checker(scenario, problems);
  checker.require_unit(Unit::rack, "cluster.racks");
  const std::int64_t nodes = *cluster.racks * cluster.nodes_per_rack.value_or(0);
  const auto refuse = [&](const std::string& why, const char* remedy) {
    checker.report("cluster.racks",
                   fmt::format("{} racks of {} have {} nodes, {}", *cluster.racks,
                               *cluster.nodes_per_rack, nodes, why),
                   remedy);
  };
  if (nodes > limits::nodes) {
    return refuse("which is past the limit of " + with_commas(limits::nodes), "lower it");
  }
  if (nodes > 0 && scenario.origins.contains("cluster.nodes") && cluster.nodes != nodes) {
    return refuse(fmt::format("but cluster.nodes is {}", cluster.nodes), "keep one of the two");
  }
  cluster.nodes = nodes;
  scenario.derived.insert("cluster.nodes");
}

void place_workload(Scenario& scenario) {
  if (nodes_on_one_nvlink(scenario) == 1 || scenario.cluster.nodes == 0) return;
  if (scenario.origins.contains("locality")) {
    if (has_domains(scenario)) RackPlanner(scenario).follow_locality();
  } else if (!scenario.nvlink_gpus) {  // a draw from the prior keeps the planned placement
    RackPlanner(scenario).choose_locality();
  }
}

}  // namespace faultline

#include "cli/check_shared.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <sstream>

#include "cli/check_services.hpp"
#include "cli/terminal.hpp"
#include "faultline/core/text.hpp"
#include "faultline/measures/load.hpp"

namespace faultline::cli {
namespace {

const char* kind_of(const JobGroup& group) {
  constexpr std::array kinds{"stream", "at once", "trace", "folded trace"};
  return kinds.at(static_cast<std::size_t>(group.arrival));
}

/// It is NaN if the measured time ends with the last job.
double share_of_node_hours(const Model& model, const GroupDemand& demand) {
  return demand.node_hours /
         (model.shared->measured_until.value_or(undefined) * model.cluster.nodes);
}

std::string table_as_comment(const char* heading,
                             const std::vector<std::vector<std::string>>& rows) {
  if (rows.size() == 1) return "";
  std::istringstream lines(table(rows));
  std::string text = fmt::format("#\n# {}, with no fault:\n", heading);
  for (std::string line; std::getline(lines, line);) text += "# " + line + '\n';
  return text;
}

std::string groups_text(const Model& model) {
  std::vector<std::vector<std::string>> rows{
      {"", "kind", "jobs", "GPUs", "mean work", "node-hours", "load"}};
  for (const JobGroup& group : model.shared->groups) {
    if (group.arrival == JobGroup::Arrival::replicas) continue;
    const GroupDemand demand = demand_of(model, group);
    const double load = share_of_node_hours(model, demand);
    std::string gpus = with_commas(demand.most_gpus);
    if (demand.fewest_gpus < demand.most_gpus) {
      gpus.insert(0, with_commas(demand.fewest_gpus) + " to ");
    }
    rows.push_back({label_of(group), kind_of(group), count_text(demand.jobs), gpus,
                    hours_text(demand.mean_work), count_text(demand.node_hours),
                    std::isnan(load) ? "-" : fmt::format("{:.1f}%", 100 * load)});
  }
  return table_as_comment("What is submitted in the measured time", rows);
}

std::string start_text(const Model& model) {
  if (model.shared->lead > 0) {
    return fmt::format("{} before time 0, for the queue to reach its steady state",
                       hours_text(model.shared->lead));
  }
  if (model.cluster.warmup == 0) return "none; the cluster starts empty";
  return fmt::format("{} before time 0, as run.warmup says", hours_text(model.cluster.warmup));
}

}  // namespace

nlohmann::ordered_json shared_json(const Model& model) {
  const SharedModel& shared = *model.shared;
  auto groups = nlohmann::ordered_json::object();
  for (const JobGroup& group : shared.job_groups()) {
    const GroupDemand demand = demand_of(model, group);
    groups[group.name] = {{"kind", kind_of(group)},
                          {"jobs", demand.jobs},
                          {"fewest_gpus", demand.fewest_gpus},
                          {"most_gpus", demand.most_gpus},
                          {"mean_work", demand.mean_work},
                          {"node_hours", demand.node_hours},
                          {"load", share_of_node_hours(model, demand)}};
  }
  return {{"offered_load", shared.offered_load},
          {"lead", shared.lead},
          {"measured_time", shared.measured_until.value_or(undefined)},
          {"expected_jobs", shared.expected_jobs},
          {"jobs", groups},
          {"services", services_json(shared)}};
}

std::string shared_text(const Scenario& scenario, const Model& model) {
  const SharedModel& shared = *model.shared;
  std::string text = fmt::format(
      "\n# Cluster:             {}, {}\n", counted(model.cluster.nodes, "node", "nodes"),
      counted(std::uint64_t{model.cluster.nodes} * model.cluster.gpus_per_node, "GPU", "GPUs"));
  if (scenario.is_contract_alone()) {
    return text + fmt::format("# Contract:            {}, with no job; all nodes count as busy\n",
                              hours_text(model.horizon));
  }
  if (shared.offered_load > 0) {
    text += fmt::format(
        "# Offered load:        {:.1f}% of the node-hours, from streams and folded traces{}\n",
        100 * shared.offered_load, shared.services.empty() ? "" : ", and services");
  }
  text += fmt::format("# Measured time:       {}\n", shared.measured_until
                                                         ? hours_text(*shared.measured_until)
                                                         : "until the last job ends");
  if (shared.job_group_count > 0 || shared.services.empty()) {
    text +=
        fmt::format("# Lead:                {}\n# Jobs to simulate:    about {} in each of {}\n",
                    start_text(model), count_text(std::round(shared.expected_jobs)),
                    counted(static_cast<std::uint64_t>(scenario.run.trajectories), "trajectory",
                            "trajectories"));
  }
  return text + groups_text(model) +
         table_as_comment("The services at the peak of their demand", services_table(shared));
}

}  // namespace faultline::cli

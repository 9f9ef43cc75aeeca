#include "cli/check_services.hpp"

#include "cli/terminal.hpp"
#include "faultline/core/text.hpp"
#include "faultline/measures/service_load.hpp"

namespace faultline::cli {

nlohmann::ordered_json services_json(const SharedModel& shared) {
  auto services = nlohmann::ordered_json::object();
  for (const ServiceModel& service : shared.services) {
    nlohmann::ordered_json& json = services[service.name];
    json = {{"mean_demand", service.demand.mean() / seconds_per_hour},
            {"peak_demand", service.demand.most() / seconds_per_hour},
            {"mean_nodes", shared.nodes_of(service, &Steps::mean)},
            {"peak_nodes", shared.nodes_of(service, &Steps::most)}};
    for (const StageModel& stage : service.stages) {
      const StagePeak peak = peak_of(shared, service, stage);
      (stage.name.empty() ? json : json["stages"][stage.name])
          .update({{"peak_replicas", peak.replicas},
                   {"peak_capacity", peak.capacity},
                   {"late_at_peak", peak.late}});
    }
  }
  return services;
}

std::vector<std::vector<std::string>> services_table(const SharedModel& shared) {
  std::vector<std::vector<std::string>> rows{
      {"", "requests/s", "replicas", "nodes", "capacity", "load", "within objective"}};
  for (const ServiceModel& service : shared.services) {
    for (const StageModel& stage : service.stages) {
      const StagePeak peak = peak_of(shared, service, stage);
      rows.push_back({shared.groups[shared.kinds[stage.kind].group].name, count_text(peak.demand),
                      with_commas(peak.replicas), with_commas(peak.nodes),
                      count_text(peak.capacity), percent(peak.demand / peak.capacity, 1),
                      percent(1 - peak.late)});
    }
  }
  return rows;
}

}  // namespace faultline::cli

#include "cli/summary_services.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "cli/terminal.hpp"
#include "faultline/core/text.hpp"

namespace faultline::cli {
namespace {

constexpr std::size_t most_services_in_detail = 5;

/// Each service's reliability, the worst first.
std::vector<const MeasureSummary*> reliabilities_of_services(const Summary& summary) {
  std::vector<const MeasureSummary*> all;
  for (const MeasureSummary& measure : summary.measures) {
    const std::vector<std::string>& path = measure.group_parts;
    if (measure.name == "service_reliability" && path.size() == 2 && path[0] == "services") {
      all.push_back(&measure);
    }
  }
  std::ranges::stable_sort(all, {}, [](const MeasureSummary* of) { return of->mean.value; });
  return all;
}

std::string share_of_all_requests(double share) { return fmt::format("{:.3g}%", 100 * share); }

std::string error_budget(const Summary& summary, const MeasureSummary& reliability) {
  constexpr std::size_t most_causes = 8;
  constexpr double rounding = 1e-12;
  const double missed = 1 - reliability.mean.value;
  if (missed < rounding) return "";
  using Parts = std::vector<std::pair<std::string, double>>;
  const auto part = [&](const char* group, const char* name, const char* label) {
    return Parts::value_type(label, summary.at(reliability.group + group, name).mean.value);
  };
  Parts causes{part(".missed_by_cause", "demand", "demand, with all replicas healthy"),
               part(".missed_by_cause", "scaling", "the autoscaler's delay and cold starts"),
               part(".missed_by_cause", "no_nodes", "replicas that had no nodes")};
  for (const MeasureSummary& mode : summary.group(reliability.group + ".missed_by_mode")) {
    causes.emplace_back("the mode " + mode.name, mode.mean.value);
  }
  std::ranges::stable_sort(causes, std::greater(), &Parts::value_type::second);
  causes.resize(std::min(causes.size(), most_causes));
  const Parts symptoms{part(".missed", "failed", "failed on a replica that had stopped"),
                       part(".missed", "shed", "shed above the capacity"),
                       part(".missed", "late", "answered late"),
                       part(".missed", "backlog", "late behind a backlog"),
                       part(".missed", "corrupt", "answered wrongly")};
  std::vector<std::vector<std::string>> rows;
  for (const auto& [heading, parts] : {std::pair("why", causes), std::pair("how", symptoms)}) {
    rows.push_back({heading, "of all requests", "of the missed"});
    for (const auto& [label, share] : parts) {
      if (share < 5e-4 * missed) continue;
      rows.push_back({"  " + label, share_of_all_requests(share),
                      fmt::format("{:.1f}%", 100 * share / missed)});
    }
  }
  return fmt::format("\nThe error budget of {}: {} of requests miss the objective\n",
                     printable(reliability.group_parts[1]), share_of_all_requests(missed)) +
         table(rows);
}

}  // namespace

std::string services_answer(const Summary& summary) {
  std::vector<const MeasureSummary*> services = reliabilities_of_services(summary);
  const bool are_many = services.size() > most_services_in_detail;
  if (are_many) services = {&summary.at("cluster.requests.service_reliability")};
  std::string text;
  for (const MeasureSummary* service : services) {
    const Estimate& mean = service->mean;
    text += fmt::format("{}: {} of requests are answered within the objective",
                        are_many ? "All services" : "Service " + printable(service->group_parts[1]),
                        percent(mean.value));
    if (mean.low < mean.high) {
      text += fmt::format(" (95% interval {} to {})", percent(mean.low), percent(mean.high));
    }
    text += '\n';
  }
  return text;
}

std::string services_sections(const Summary& summary) {
  const std::vector<const MeasureSummary*> services = reliabilities_of_services(summary);
  if (services.empty()) return "";
  std::vector<std::vector<std::string>> rows{
      {"", "requests", "within objective", "at p01", "answered", "availability", "replicas up"}};
  for (const MeasureSummary* service : services) {
    const auto mean = [&](const char* name) { return summary.at(service->group, name).mean.value; };
    rows.push_back({service->group_parts[1], count_text(mean("requests")),
                    percent(service->mean.value),
                    percent(service->spread.value().quantile("p01").value), percent(mean("served")),
                    percent(mean("availability")), count_text(mean("replicas_up"))});
  }
  std::string text = "\nServices\n" + table(rows) +
                     "  One trajectory in 100 is below p01. Availability is the share of time in "
                     "which capacity is at least\n  the demand.\n";
  for (std::size_t i = 0; i < std::min(services.size(), most_services_in_detail); ++i) {
    text += error_budget(summary, *services[i]);
  }
  return text;
}

}  // namespace faultline::cli

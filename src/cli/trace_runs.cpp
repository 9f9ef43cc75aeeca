#include "cli/trace_runs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "cli/terminal.hpp"
#include "faultline/core/text.hpp"
#include "faultline/engine/shared_outcome.hpp"
#include "faultline/measures/load.hpp"

namespace faultline::cli {
namespace {

const JobKind& kind_of(const TraceView& view, const Trace::Run& run) {
  return view.model.shared->kinds[run.kind];
}

const JobGroup& group_of(const TraceView& view, const Trace::Run& run) {
  return view.model.shared->groups[kind_of(view, run).group];
}

std::string requests_text(const TraceView& view) {
  std::vector<std::vector<std::string>> rows{{"", "requests", "missed", "failed", "shed"}};
  for (const ServiceOutcome& service : view.trace.shared->services) {
    rows.push_back({view.model.shared->services[rows.size() - 1].name, count_text(service.requests),
                    count_text(service.missed), count_text(service.failed),
                    count_text(service.shed)});
  }
  return rows.size() > 1 ? table(rows) : "";
}

}  // namespace

std::string owner_noun(const TraceView& view) {
  const SharedModel& shared = *view.model.shared;
  if (shared.services.empty()) return "job";
  const bool has_jobs = std::ranges::any_of(shared.groups, [](const JobGroup& group) {
    return group.arrival != JobGroup::Arrival::replicas;
  });
  return has_jobs ? "job or replica" : "replica";
}

std::string job_text(const TraceView& view, const Trace::Run& run) {
  const JobGroup& group = group_of(view, run);
  if (group.is_main_job) return label_of(group);
  return fmt::format("{} {}", printable(group.name), run.number);
}

std::string nodes_text(const Trace::Run& run) {
  std::string text;
  for (const auto& [first, count] : run.nodes) {
    if (!text.empty()) text += ", ";
    text += count == 1 ? std::to_string(first) : fmt::format("{}-{}", first, first + count - 1);
  }
  return text;
}

std::string run_start_text(const TraceView& view, const Trace::Run& run) {
  const bool has_one_node = run.nodes.size() == 1 && run.nodes.front().count == 1;
  const std::string place = run.nodes.empty() ? "no node"
                            : has_one_node    ? "node " + nodes_text(run)
                                              : "nodes " + nodes_text(run);
  const double since = run.start - run.submitted;
  const char* after =
      kind_of(view, run).is_replica ? " after it was first wanted," : " after its submission,";
  return fmt::format("starts     {} ({}){} on {}", job_text(view, run),
                     counted(kind_of(view, run).gpus, "GPU", "GPUs"),
                     since > 1e-9 ? ", " + hours_text(since) + after : "", place);
}

std::string run_end_text(const TraceView& view, const Trace::Run& run) {
  constexpr std::array endings{"completed",    "stopped by a fault", "pre-empted",
                               "at its limit", "its nodes change",   "still running"};
  const bool is_given_up = kind_of(view, run).is_replica && run.how == Trace::Run::End::completed;
  return fmt::format("ends       {}, {}, after {}", job_text(view, run),
                     is_given_up ? "given up" : endings.at(static_cast<std::size_t>(run.how)),
                     hours_text(run.end - run.start));
}

nlohmann::ordered_json run_json(const TraceView& view, const Trace::Run& run) {
  using Json = nlohmann::ordered_json;
  const JobKind& kind = kind_of(view, run);
  Json nodes = Json::array();
  for (const auto& [first, count] : run.nodes) nodes.push_back(Json::array({first, count}));
  return {{"group", label_of(group_of(view, run))},
          {"job", run.number},
          {"team", kind.team == no_team ? Json() : Json(view.model.shared->teams[kind.team].name)},
          {"gpus", kind.gpus},
          {"submitted", run.submitted},
          {"start", run.start},
          {"end", run.end},
          {"ended", name_of(run.how)},
          {"nodes", std::move(nodes)}};
}

std::string cluster_text(const TraceView& view) {
  const SharedOutcome& outcome = *view.trace.shared;
  std::vector<std::vector<std::string>> rows{
      {"", "submitted", "completed", "mean wait", "faults", "pre-emptions"}};
  const SharedModel& shared = *view.model.shared;
  for (std::size_t index = 0; index < shared.groups.size(); ++index) {
    const JobGroup& group = shared.groups[index];
    if (group.arrival == JobGroup::Arrival::replicas) continue;
    const JobTotals& totals = outcome.groups[index].all;
    const PooledValues::Totals& waits = totals.queue_time.totals();
    rows.push_back(
        {label_of(group), with_commas(totals.submitted), with_commas(totals.completed),
         waits.weight == 0 ? "-" : hours_text(waits.sum / static_cast<double>(waits.weight)),
         with_commas(totals.interruptions), with_commas(totals.preemptions)});
  }
  const std::string text =
      fmt::format("\n{} and node-hours of the measured {}\n{}\n",
                  owner_noun(view) == "replica" ? "Requests" : "Jobs", hours_text(outcome.hours),
                  (rows.size() > 1 ? table(rows) : "") + requests_text(view));
  rows.clear();
  for (const std::string& account : node_account_names()) {
    rows.push_back({account, count_text(outcome.node_hours[rows.size()])});
  }
  return text + table(rows);
}

nlohmann::ordered_json cluster_json(const TraceView& view) {
  const SharedOutcome& outcome = *view.trace.shared;
  nlohmann::ordered_json json{{"measured_time", outcome.hours}, {"unfinished", outcome.unfinished}};
  const std::vector<std::string> names = node_account_names();
  for (std::size_t i = 0; i < names.size(); ++i) {
    json["node_hours"][names[i]] = outcome.node_hours[i];
  }
  for (std::size_t i = 0; i < outcome.services.size(); ++i) {
    const ServiceOutcome& service = outcome.services[i];
    json["services"][view.model.shared->services[i].name] = {{"requests", service.requests},
                                                             {"missed", service.missed},
                                                             {"failed", service.failed},
                                                             {"shed", service.shed}};
  }
  return json;
}

}  // namespace faultline::cli

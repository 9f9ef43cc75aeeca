#include "cli/summary_shared.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "cli/summary_services.hpp"
#include "cli/terminal.hpp"
#include "faultline/core/text.hpp"
#include "faultline/measures/load.hpp"

namespace faultline::cli {
namespace {

using Cells = std::vector<std::string>;
using Path = std::vector<std::string>;

constexpr std::size_t most_sets_shown = 20;

Path operator/(Path path, std::string_view part) {
  path.emplace_back(part);
  return path;
}

/// The names of the sets of jobs directly under a path.
std::vector<std::string> sets_in(const Summary& summary, const Path& path) {
  std::vector<std::string> names;
  for (const MeasureSummary& measure : summary.measures) {
    const Path& parts = measure.group_parts;
    if (measure.name == "submitted" && parts.size() == path.size() + 1 &&
        std::equal(path.begin(), path.end(), parts.begin())) {
      names.push_back(parts.back());
    }
  }
  return names;
}

const MeasureSummary& measure_at(const Summary& summary, const Path& path, std::string_view name) {
  return summary.at(fmt::to_string(fmt::join(path, ".")), name);
}

std::string share_cell(double share) { return fmt::format("{:.2f}%", 100 * share); }

std::string mean_cell(const MeasureSummary& measure, std::string (*format)(double)) {
  return measure.count == 0 ? "-" : format(measure.mean.value);
}

std::string short_count(double count) {
  return count >= 1000 ? count_text(std::round(count)) : fmt::format("{:.3g}", count);
}

bool has_deadlines(const Summary& summary) {
  return std::ranges::any_of(summary.measures, [](const MeasureSummary& measure) {
    return measure.group == "cluster.jobs" && measure.name == "service_reliability" &&
           measure.count > 0;
  });
}

Cells job_header(const Summary& summary) {
  Cells row{"",           "jobs",    "mean wait", "margin",    "p95 wait",
            "turnaround", "goodput", "faults",    "pre-empted"};
  if (has_deadlines(summary)) row.emplace_back("on time");
  return row;
}

Cells job_row(const Summary& summary, std::string label, const Path& path) {
  const auto mean = [&](std::string_view name, std::string (*format)(double)) {
    return mean_cell(measure_at(summary, path, name), format);
  };
  const MeasureSummary& wait = measure_at(summary, path, "queue_time");
  const double margin = wait.mean.margin();
  Cells row{std::move(label),
            mean("submitted", short_count),
            mean("queue_time", hours_text),
            std::isnan(margin) ? "" : "+-" + hours_text(margin < 1e-9 ? 0 : margin),
            wait.spread ? hours_text(wait.spread->quantile("p95").value) : "-",
            mean("turnaround", hours_text),
            mean("goodput", share_cell),
            mean("interruptions", short_count),
            mean("preempted_share", share_cell)};
  if (has_deadlines(summary)) {
    row.push_back(mean("service_reliability", [](double share) { return percent(share); }));
  }
  return row;
}

void add_size_rows(const Summary& summary, const Path& path, std::vector<Cells>& rows) {
  const std::vector<std::string> sizes = sets_in(summary, path / size_group);
  if (sizes.size() < 2) return;
  for (const std::string& size : sizes) {
    const std::uint64_t most = std::stoull(size);
    const std::string from = most > 2 ? with_commas(most / 2 + 1) + " to " : "";
    rows.push_back(
        job_row(summary, "  " + from + counted(most, "GPU", "GPUs"), path / size_group / size));
  }
}

/// Of many sets only the largest by `measure` are kept. Returns a line that says so.
std::string keep_largest(const Summary& summary, const std::string& top, std::string_view measure,
                         std::vector<std::string>& names) {
  if (names.size() <= most_sets_shown) return "";
  std::vector<std::pair<double, std::string>> ranked;
  for (std::string& name : names) {
    const MeasureSummary& found = measure_at(summary, {top, name}, measure);
    ranked.emplace_back(found.count == 0 ? 0 : found.mean.value, std::move(name));
  }
  std::stable_sort(ranked.begin(), ranked.end(),
                   [](const auto& a, const auto& b) { return a.first > b.first; });
  names.resize(most_sets_shown);
  for (std::size_t i = 0; i < names.size(); ++i) names[i] = ranked[i].second;
  return fmt::format("  These are the {} of {} with the highest {}; --json has all.\n",
                     most_sets_shown, with_commas(ranked.size()), measure);
}

std::string jobs_section(const Summary& summary) {
  std::vector<std::string> names = sets_in(summary, {"jobs"});
  if (names.empty()) return "";
  const std::string left_out = keep_largest(summary, "jobs", "queue_time", names);
  std::vector<Cells> rows{job_header(summary)};
  for (const std::string& name : names) {
    rows.push_back(job_row(summary, name, {"jobs", name}));
    if (left_out.empty()) add_size_rows(summary, {"jobs", name}, rows);
  }
  if (names.size() > 1) rows.push_back(job_row(summary, "all together", {"cluster", "jobs"}));
  if (!left_out.empty()) add_size_rows(summary, {"cluster", "jobs"}, rows);
  return "\nJobs, by group and size\n" + table(rows) + left_out +
         "  Jobs are counted per trajectory, and faults per job. The margin is the sampling error "
         "of the mean\n  wait. Goodput is work over turnaround, each weighted by GPUs (ETTR).\n";
}

std::string teams_section(const Summary& summary) {
  std::vector<std::string> names = sets_in(summary, {"teams"});
  if (names.empty()) return "";
  const std::string left_out = keep_largest(summary, "teams", "node_hours", names);
  std::vector<Cells> rows{job_header(summary)};
  for (const std::string& name : names) rows.push_back(job_row(summary, name, {"teams", name}));
  // The columns from the turnaround to the faults make room for what a team used.
  const bool has_prices = summary.find("cluster.cost") != nullptr;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    Cells& row = rows[i];
    row.erase(row.begin() + 7);
    row.erase(row.begin() + 5);
    const auto mean = [&](std::string_view name) {
      return measure_at(summary, {"teams", names[i - 1]}, name).mean.value;
    };
    row.push_back(i == 0 ? "node-hours" : short_count(mean("node_hours")));
    if (has_prices) row.push_back(i == 0 ? "cost" : money_text(mean("cost"), summary.currency));
  }
  return "\nTeams\n" + table(rows) + left_out;
}

std::string node_notes(const Summary& summary) {
  const auto mean = [&](std::string_view name) { return summary.at("cluster", name).mean.value; };
  std::string text;
  if (mean("second_order_preemption") > 0) {
    text += fmt::format(
        "  Jobs that a fault had stopped pre-empted others, which lost {} of the node-hours.\n"
        "  That second-order pre-emption is {} of all that faults cost.\n",
        percent(mean("second_order_preemption")), percent(mean("second_order_share"), 1));
  }
  if (mean("stranded_nodes") > 0) {
    text += fmt::format("  Locality leaves {} of the idle nodes unusable, on average.\n",
                        short_count(mean("stranded_nodes")));
  }
  if (const MeasureSummary& peak = summary.at("cluster.peak_nodes_out"); peak.mean.value > 0) {
    text += fmt::format("  The most nodes down at once are {} on average, and {} at p99.\n",
                        short_count(peak.mean.value),
                        short_count(peak.spread.value().quantile("p99").value));
  }
  if (summary.find("cluster.energy") != nullptr) {
    text += fmt::format("  All nodes use {} kWh in that time.\n", short_count(mean("energy")));
  }
  return text;
}

std::string node_hours_section(const Summary& summary) {
  constexpr std::array<std::array<const char*, 2>, 12> labels{{
      {"productive", "productive work"},
      {"slowdown", "slowdown"},
      {"checkpoint", "writing checkpoints"},
      {"lost", "work lost to faults"},
      {"preempted", "work lost to pre-emption or limits"},
      {"detect", "detecting faults"},
      {"diagnose", "diagnosing faults"},
      {"wait", "waiting for replacements"},
      {"restart", "restarting"},
      {"serving", "serving"},
      {"idle", "idle"},
      {"repair", "in repair"},
  }};
  const double nodes = summary.at("cluster.nodes").mean.value;
  std::vector<Cells> rows{{"", "share", "as nodes"}};
  for (const auto& [account, label] : labels) {
    const double share = summary.at("cluster.time", account).mean.value;
    if (share > 1e-12) rows.push_back({label, share_cell(share), short_count(share * nodes)});
  }
  return fmt::format("\nWhere the node-hours of {} nodes go, over {}\n", short_count(nodes),
                     hours_text(summary.at("cluster.measured_time").mean.value)) +
         table(rows) + node_notes(summary);
}

std::string cluster_modes_section(const Summary& summary) {
  constexpr std::size_t most_shown = 8;
  const bool stops_jobs = summary.at("cluster.utilisation").mean.value > 0;
  std::vector<MeasureSummary> modes =
      summary.group(stops_jobs ? "cluster.interruptions" : "cluster.failures");
  if (modes.empty()) return "";
  std::stable_sort(modes.begin(), modes.end(),
                   [](const auto& a, const auto& b) { return a.mean.value > b.mean.value; });
  std::vector<Cells> rows{{"", "failures", "interruptions"}};
  for (std::size_t i = 0; i < std::min(modes.size(), most_shown); ++i) {
    rows.push_back({modes[i].name,
                    short_count(summary.at("cluster.failures", modes[i].name).mean.value),
                    short_count(modes[i].mean.value)});
  }
  if (modes.size() > most_shown) {
    rows.push_back({fmt::format("and {} more", modes.size() - most_shown)});
  }
  if (stops_jobs) {
    return "\nThe failure modes that interrupt the most, on average in that time\n" + table(rows);
  }
  for (Cells& row : rows) row.resize(2);
  return "\nThe most frequent failure modes, on average in that time\n" + table(rows);
}

}  // namespace

std::string shared_answer(const Summary& summary) {
  const MeasureSummary* used = summary.find("cluster.utilisation");
  if (used == nullptr) return "";
  std::string text = services_answer(summary);
  if (std::ranges::any_of(summary.warnings, [](const std::string& warning) {
        return warning.starts_with(overload_warning);
      })) {
    text += "The cluster cannot carry this load. The waits below grow with run.horizon.\n";
  }
  if (summary.at("cluster.unfinished").mean.value > 0) {
    text += "Some jobs never ended, so the waits and turnarounds below are too low.\n";
  }
  const MeasureSummary* wait = summary.find("cluster.jobs.queue_time");
  if (wait != nullptr && wait->spread) {
    text +=
        fmt::format("{} wait {} on average, and 95% of them at most {}.\n",
                    summary.find("goodput") != nullptr ? "The other jobs" : "Jobs",
                    hours_text(wait->mean.value), hours_text(wait->spread->quantile("p95").value));
  }
  if (!(used->mean.value > 0)) return text;
  const double serving = summary.at("cluster.time.serving").mean.value;
  if (serving > 0)
    text += fmt::format("Replicas hold {} of the node-hours.\n", share_cell(serving));
  if (used->mean.value - serving < 1e-12) return text;
  return text + fmt::format("Jobs hold {} of the node-hours, and {} go into work that is kept.\n",
                            share_cell(used->mean.value - serving),
                            share_cell(summary.at("cluster.time.productive").mean.value));
}

std::string shared_sections(const Summary& summary) {
  if (summary.find("cluster.utilisation") == nullptr) return "";
  return services_sections(summary) + jobs_section(summary) + teams_section(summary) +
         node_hours_section(summary) + cluster_modes_section(summary);
}

}  // namespace faultline::cli

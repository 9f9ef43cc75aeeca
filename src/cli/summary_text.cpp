#include "cli/summary_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "cli/summary_money.hpp"
#include "cli/summary_shared.hpp"
#include "cli/terminal.hpp"
#include "faultline/core/text.hpp"
#include "faultline/measures/checkpoints.hpp"
#include "faultline/measures/dates.hpp"
#include "faultline/measures/measure.hpp"
#include "faultline/measures/results.hpp"
#include "faultline/scenario/racks.hpp"

namespace faultline::cli {
namespace {

using Row = std::vector<std::string>;

std::string goodput_text(double goodput) { return fmt::format("{:.2f}%", 100 * goodput); }

std::string margin_text(const Estimate& mean, std::string (*format)(double)) {
  if (std::isnan(mean.high)) return "";
  const std::string above = format(mean.high - mean.value);
  return mean.is_lopsided() ? "+" + above + " -" + format(mean.value - mean.low) : "+-" + above;
}

std::string deadline_text(const JobSpec& job) {
  if (!job.deadline_date) return "within " + exact_text(job.deadline.value());
  return fmt::format("by {}{}", job.deadline_date->has_time ? "" : "the end of ",
                     readable_text(*job.deadline_date));
}

std::string answer(const Scenario& scenario, const Summary& summary) {
  const JobSpec& job = scenario.job;
  const MeasureSummary& reliability = summary.at("service_reliability");
  if (reliability.count == 0) {
    const MeasureSummary& completion = summary.at("completion_time");
    const std::string finding =
        !job.work ? "Mean goodput is " + goodput_text(summary.at("goodput").mean.value)
        : completion.count == 0 ? "The job never finished"
        : summary.censored > 0
            ? "When the job finishes, it takes " + hours_text(completion.mean.value) + " on average"
            : "The job takes " + hours_text(completion.mean.value) + " on average";
    return finding + ". For service reliability, set job.deadline or job.min_goodput.\n";
  }
  std::vector<std::string> conditions;
  if (job.deadline) conditions.push_back("finishes " + deadline_text(job));
  if (job.min_goodput) {
    conditions.push_back(fmt::format("has a goodput of at least {:.6g}%", 100 * *job.min_goodput));
  }
  const Estimate& chance = reliability.mean;
  return fmt::format(
      "Service reliability: {} (95% interval {} to {})\n  the chance that the job {}\n",
      percent(chance.value), percent(chance.low), percent(chance.high), listed(conditions, "and"));
}

std::string dates(const Scenario& scenario, const Summary& summary) {
  if (summary.dates.empty() || !summary.start) return "";
  const std::string gap = why_no_date(summary.dates, scenario.job);
  return fmt::format("\nThe dates that hold, from a start on {}\n{}{}",
                     readable_text(*summary.start), table(date_rows(summary.dates, summary.start)),
                     gap.empty() ? "" : "  " + gap + "\n");
}

std::string rare_miss(const Scenario& scenario, const Summary& summary) {
  const MeasureSummary* effective = summary.find("effective_misses");
  if (effective == nullptr) return "";
  const Estimate& miss = summary.at("miss_probability").mean;
  const double seen =
      summary.at("plain_miss_probability").mean.value * static_cast<double>(summary.trajectories);
  if (!scenario.planning.priors.empty()) {
    return fmt::format(
        "Chance of a miss: {:.3g} (95% interval {:.3g} to {:.3g}), without importance sampling\n",
        miss.value, miss.low, miss.high);
  }
  const bool bounded = miss_is_only_bounded(summary);
  return fmt::format(
      "Chance of a miss: {}{:.3g} (95% interval {:.3g} to {:.3g})\n"
      "  Importance sampling gives {:.3g}, from an effective sample of {} misses. Plain sampling "
      "saw {}.\n{}",
      bounded ? "at most " : "", bounded ? miss.high : miss.value, miss.low, miss.high, miss.value,
      count_text(std::round(effective->mean.value)),
      with_commas(static_cast<std::uint64_t>(std::llround(seen))),
      bounded ? "  The upper end also covers any misses that importance sampling overlooks.\n"
              : "");
}

std::string uncertain_inputs(const Scenario& scenario) {
  constexpr std::size_t most_shown = 10;
  const std::size_t uncertain = scenario.planning.priors.size();
  if (uncertain == 0) return "";
  const bool of_step = std::ranges::any_of(scenario.planning.priors, &PriorSpec::derived);
  std::vector<std::string> subjects;
  if (of_step) subjects.emplace_back("the modelled step time");
  if (const std::size_t stated = uncertain - (of_step ? 1 : 0); stated > 0) {
    subjects.push_back(counted(stated, "input", "inputs"));
  }
  std::string text =
      fmt::format("\nThese figures allow for doubt about {}. To leave that out, add --point.\n",
                  listed(subjects, "and"));
  if (!scenario.today || !scenario.today->learned) return text;
  const std::vector<std::string>& changes = scenario.today->learned->changes;
  if (!changes.empty())
    text += "Inputs that the job's history has changed, with their 95% ranges\n";
  for (std::size_t i = 0; i < std::min(changes.size(), most_shown); ++i) {
    text += "  " + printable(changes[i]) + "\n";
  }
  if (changes.size() <= most_shown) return text;
  return text + fmt::format("  and {} more; see faultline check\n", changes.size() - most_shown);
}

std::string what_was_sold(const Scenario& scenario) {
  const SlaSpec& sla = scenario.sla.value();
  std::string each = sla.is_per_rack() ? ", for each rack on its own" : "";
  if (!sla.sold) return each;
  const Unit unit = sla.level == ServiceLevel::rack_uptime ? Unit::rack : Unit::node;
  const std::int64_t all = scenario.cluster.nodes / scenario.cluster.nodes_in(unit);
  return fmt::format("{}, with {} of {} sold", each,
                     with_commas(static_cast<std::uint64_t>(*sla.sold)),
                     counted(static_cast<std::uint64_t>(all), name_of(unit), name_of(unit) + "s"));
}

std::string contract(const Scenario& scenario, const Summary& summary) {
  if (summary.find("sla_breach") == nullptr) return "";
  const SlaSpec& sla = scenario.sla.value();
  constexpr std::array levels{"node uptime", "rack uptime", "goodput", "service reliability"};
  const auto shown = [](double share) {
    return std::isnan(share) ? "?" : percent(std::clamp(share, 0.0, 1.0), 3);
  };
  const auto row = [&](std::string label, const Estimate& share) {
    return Row{std::move(label), shown(share.value), shown(share.low) + " to " + shown(share.high)};
  };
  const MeasureSummary& credit = summary.at("sla_credit");
  std::vector<Row> rows{
      {"", "", "95% interval"},
      row("chance that some window breaks the promise", summary.at("sla_breach").mean),
      row("share of the bill refunded, on average", credit.mean),
      row("share of the bill refunded, at p99", credit.spread.value().quantile("p99")),
      row(fmt::format("highest promise kept with a chance of {:.6g}%", 100 * sla.confidence),
          summary.at("sla_safe_promise").mean)};
  if (const MeasureSummary* share = summary.find("sla_breached_share")) {
    rows.insert(rows.begin() + 2, row("share of the racks' windows that break it", share->mean));
  }
  return fmt::format("\nContract: {} of {:.6g}% in each window of {}{}\n",
                     levels.at(static_cast<std::size_t>(sla.level)), 100 * sla.promise,
                     exact_text(sla.window), what_was_sold(scenario)) +
         table(rows);
}

/// Names the quantiles that have a value. A result of release 0.3 lacks p05 and p95.
std::vector<std::string> quantile_names(const Spread& spread) {
  std::vector<std::string> names;
  for (const auto& [name, level] : ascending_quantiles) {
    if (!std::isnan(spread.quantile(name).value)) names.emplace_back(name);
  }
  return names;
}

std::string distributions(const Summary& summary) {
  std::vector<Row> rows{{"", "mean", "95% margin"}};
  const std::vector<std::string> levels = quantile_names(summary.at("goodput").spread.value());
  rows[0].insert(rows[0].end(), levels.begin(), levels.end());
  const auto add = [&](const char* name, const char* label, std::string (*format)(double),
                       std::string (*format_margin)(double)) {
    if (summary.find(name) == nullptr || !summary.at(name).spread) return;
    const MeasureSummary& measure = summary.at(name);
    Row& row = rows.emplace_back(
        Row{label, format(measure.mean.value), margin_text(measure.mean, format_margin)});
    for (const std::string& level : levels)
      row.push_back(format(measure.spread->quantile(level).value));
  };
  const auto rough = [](double margin) { return fmt::format("{:.2g}", margin); };
  const auto hours = [](double margin) {
    return margin < 99 ? fmt::format("{:.2g} h", margin) : fmt::format("{:.0f} h", margin);
  };
  add("completion_time", summary.censored > 0 ? "completion time*" : "completion time", hours_text,
      hours);
  add("remaining_time", summary.censored > 0 ? "time from today*" : "time from today", hours_text,
      hours);
  const auto points = [](double margin) { return fmt::format("{:.2g}%", 100 * margin); };
  add("goodput", "goodput", goodput_text, points);
  add("paid_goodput", "paid goodput", goodput_text, points);
  add("interruptions", "interruptions", count_text, rough);
  add("peak_nodes_out", "most nodes down", count_text, rough);
  std::string text = table(rows) +
                     "  The margin is the sampling error of the mean. In 90% of trajectories a "
                     "value is at most its p90.\n";
  if (summary.censored > 0) {
    text += fmt::format(
        "  * This leaves out {} of {} trajectories, in which the job had not finished by the "
        "horizon.\n",
        with_commas(summary.censored), with_commas(summary.trajectories));
  }
  return text;
}

/// The hours before today, which a forecast's tables leave out as nothing can change them.
struct SpentTime {
  double elapsed = 0;
  double work = 0;

  SpentTime(const Scenario& scenario, const Summary& summary) {
    if (!scenario.today || summary.find("remaining_time") == nullptr) return;
    elapsed = scenario.today->elapsed.count();
    work = scenario.today->work_done.count();
    // An uncertain step time gives each trajectory its own amount of work.
    if (scenario.derived.contains("today.work_done") && scenario.job.work &&
        summary.censored == 0) {
      work *= summary.at(ledger_group, "productive").mean.value /
              (work + (*scenario.job.work - scenario.work_behind()).count());
    }
    work = std::min(work, elapsed);
  }

  [[nodiscard]] double in(const std::string& account) const {
    return account == "productive" ? work : account == "lost" ? elapsed - work : 0;
  }
  [[nodiscard]] std::string from_today() const { return elapsed > 0 ? " from today" : ""; }
  [[nodiscard]] std::string share_heading() const {
    return elapsed > 0 ? "of time from today" : "of wall time";
  }
  [[nodiscard]] std::string share_text(double time, const Summary& summary) const {
    return goodput_text(time / (summary.at("wall_time").mean.value - elapsed));
  }
};

/// The intervals are shown only if the engine chose or rounded them.
std::string checkpoint_intervals(const Summary& summary) {
  const std::vector<CheckpointSummary>& tiers = summary.checkpoints;
  if (tiers.empty() || (tiers.size() == 1 && !tiers[0].optimal)) return "";
  return "  Checkpoint interval: " + printable(intervals_text(tiers)) + ".\n";
}

std::string unexplained_loss(const Summary& summary) {
  const MeasureSummary* loss = summary.find("unexplained_loss");
  if (loss == nullptr) return "";
  return fmt::format(
      "  Of the time lost before today, {} is unexplained. The job is taken to go on that "
      "slowly.\n",
      hours_text(loss->mean.value));
}

std::string account_label(const std::string& account) {
  static const std::map<std::string, std::string> labels{
      {"productive", "productive work"},     {"slowdown", "slowdown"},
      {"checkpoint", "writing checkpoints"}, {"lost", "lost work"},
      {"detect", "detecting faults"},        {"diagnose", "diagnosing faults"},
      {"wait", "waiting for nodes"},         {"restart", "restarting"}};
  const auto found = labels.find(account);
  return found == labels.end() ? account : found->second;
}

std::string ledger(const Scenario& scenario, const Summary& summary) {
  const SpentTime spent(scenario, summary);
  std::vector<Row> rows{{"", "mean", spent.share_heading()}};
  for (const MeasureSummary& account : summary.group(ledger_group)) {
    const double time = std::max(0.0, account.mean.value - spent.in(account.name));
    rows.push_back(
        {account_label(account.name), hours_text(time), spent.share_text(time, summary)});
  }
  const std::string waited = percent(summary.at("waited").mean.value);
  return (scenario.scheduler ? "Where the job's time goes" : "Where the time goes") +
         spent.from_today() + "\n" + table(rows) +
         (spent.elapsed > 0 ? fmt::format("  Of the {} before today, {} gave no work.\n",
                                          hours_text(spent.elapsed), hours_text(spent.in("lost")))
                            : "") +
         (scenario.scheduler
              ? fmt::format(
                    "  The job waited in the queue or for replacements in {} of trajectories.\n",
                    waited)
              : fmt::format("  With {}, the job waited for nodes in {} of trajectories.\n",
                            spares_text(scenario), waited)) +
         unexplained_loss(summary) + checkpoint_intervals(summary);
}

std::string costliest_modes(const Scenario& scenario, const Summary& summary) {
  const SpentTime spent(scenario, summary);
  constexpr std::size_t most_shown = 8;
  const std::vector<MeasureSummary> modes = summary.group("time_by_mode");
  if (modes.empty()) return "";
  const bool slows = !summary.group("slowdown_by_mode").empty();
  const auto slowdown = [&](const MeasureSummary& mode) {
    return slows ? summary.at("slowdown_by_mode", mode.name).mean.value : 0;
  };
  std::vector<std::pair<double, const MeasureSummary*>> costs;
  costs.reserve(modes.size());
  for (const MeasureSummary& mode : modes)
    costs.emplace_back(mode.mean.value + slowdown(mode), &mode);
  std::stable_sort(costs.begin(), costs.end(),
                   [](const auto& a, const auto& b) { return a.first > b.first; });
  std::vector<Row> rows{{"", "failures", "interruptions", "time lost"}};
  if (slows) rows[0].emplace_back("slowdown");
  rows[0].push_back(spent.share_heading());
  for (std::size_t i = 0; i < std::min(modes.size(), most_shown); ++i) {
    const MeasureSummary& mode = *costs[i].second;
    Row& row =
        rows.emplace_back(Row{mode.name, count_text(summary.at("failures", mode.name).mean.value),
                              count_text(summary.at("interruptions_by_mode", mode.name).mean.value),
                              hours_text(mode.mean.value)});
    if (slows) row.push_back(hours_text(slowdown(mode)));
    row.push_back(spent.share_text(costs[i].first, summary));
  }
  if (modes.size() > most_shown)
    rows.push_back({fmt::format("and {} more", modes.size() - most_shown)});
  return "\nThe failure modes that cost most, on average over a run of the job\n" + table(rows) +
         "  The time lost is the work that was rolled back, plus the outages.\n";
}

Row mechanism_row(const std::string& label, Quantity quantity, const MeasureSummary& found) {
  const auto format = quantity == Quantity::time ? hours_text : count_text;
  if (found.spread) {
    return {label, format(found.mean.value), format(found.spread->quantile("p99").value)};
  }
  if (quantity == Quantity::flag) return {"chance that " + label, percent(found.mean.value)};
  return {label, format(found.mean.value)};
}

std::string mechanisms(const Summary& summary) {
  std::vector<Row> rows{{"", "mean", "p99"}};
  std::set<std::string> groups_shown;
  for (const Measure& measure : all_mechanism_measures()) {
    const bool grouped = !measure.group.empty();
    const std::string group = fmt::to_string(fmt::join(measure.group, "."));
    if (grouped && !groups_shown.insert(group).second) continue;
    for (const MeasureSummary& found : summary.group(group)) {
      if (found.count == 0 || (!grouped && found.name != measure.name)) continue;
      const std::string label = measure.long_name + (grouped ? ": " + found.name : "");
      rows.push_back(mechanism_row(label, measure.quantity, found));
    }
  }
  return rows.size() == 1 ? "" : "\nWhat else happens in one trajectory\n" + table(rows);
}

std::string summary_text(const Scenario& scenario, const Summary& summary,
                         const Execution& execution) {
  std::string text;
  if (summary.trajectories > 0) {
    // A scenario of many jobs need have no [job], and then has none of its measures.
    const bool has_job = summary.find("goodput") != nullptr;
    if (has_job)
      text += answer(scenario, summary) + rare_miss(scenario, summary) + dates(scenario, summary);
    text += shared_answer(summary) + uncertain_inputs(scenario) + contract(scenario, summary);
    if (has_job)
      text += "\n" + distributions(summary) + "\n" + ledger(scenario, summary) +
              costliest_modes(scenario, summary);
    text +=
        mechanisms(summary) + shared_sections(summary) + money_section(scenario, summary) + "\n";
  }
  if (text.starts_with('\n')) text.erase(0, 1);  // the gap before a section that comes first
  if (!summary.title.empty()) text.insert(0, printable(summary.title) + "\n\n");
  if (!summary.complete) text += "Stopped early, after ";
  return text + fmt::format("{}, seed {}, {:.1f} s on {}\n",
                            counted(summary.trajectories, "trajectory", "trajectories"),
                            summary.seed, execution.wall_seconds, describe(execution));
}

}  // namespace

Reply summary_reply(const RunReport& report) {
  return {.text = [&] { return summary_text(report.scenario, report.summary, report.execution); },
          .json = [&] { return to_json(report.summary) + '\n'; },
          .unsaved = report.unsaved};
}

}  // namespace faultline::cli

#include "store/write_summary.hpp"

#include <algorithm>
#include <map>

#include "faultline/measures/remaining.hpp"
#include "store/measure_groups.hpp"

namespace faultline {
namespace {

using hdf5::Dataset;
using hdf5::Group;
using hdf5::Label;
using hdf5::Type;

Dataset add_statistic_axis(Group& group) {
  std::vector<std::string> names{"mean", "stderr", "ci95_low", "ci95_high", "sd", "min", "max"};
  for (const SummaryQuantile& quantile : ascending_quantiles) names.emplace_back(quantile.name);
  return group.add_axis({"statistic", "statistic"}, names);
}

void append_statistics(const MeasureSummary& measure, std::vector<double>& values) {
  const Spread spread = measure.spread.value_or(Spread{});
  values.insert(values.end(), {measure.mean.value, measure.mean.standard_error, measure.mean.low,
                               measure.mean.high, spread.sd, spread.min, spread.max});
  for (const SummaryQuantile& each : ascending_quantiles)
    values.push_back(spread.quantile(each.name).value);
}

/// With these a reader can draw a deadline without parsing the scenario.
void write_settings(Group& group, const Model& model) {
  const auto write = [&](const Label& label, Type type, std::optional<double> value) {
    if (value) group.add(label, type, {}, std::vector{*value});
  };
  write({"work", "job.work", "h"}, Type::real,
        model.job.plan.has_work() ? std::optional(model.past.work + model.job.plan.work)
                                  : std::nullopt);
  write({"deadline", "job.deadline", "h"}, Type::real, model.job.deadline);
  write({"min_goodput", "job.min_goodput"}, Type::real, model.job.min_goodput);
  if (model.shared) return;
  write({"spares", "nodes beyond those of the job"}, Type::integer,
        model.cluster.nodes - model.job.nodes);
}

std::vector<std::string> reported_modes(const Model& model) {
  std::vector<std::string> names;
  for (const Mode& mode : model.cluster.modes) {
    if (mode.reported) names.push_back(mode.name);
  }
  return names;
}

/// A measure's description, with what the summary says of it.
struct Reported {
  const Measure* measure;
  const MeasureSummary* summary;
};

std::vector<Reported> reported_measures(const Summary& summary, const Measures& tallied,
                                        const Measures& derived) {
  std::map<std::pair<std::vector<std::string>, std::string>, const Measure*> described;
  for (const Measures* measures : {&tallied, &derived}) {
    for (const Measure& measure : *measures) described[{measure.group, measure.name}] = &measure;
  }
  std::vector<Reported> reported;
  reported.reserve(summary.measures.size());
  for (const MeasureSummary& each : summary.measures) {
    reported.push_back({.measure = described.at({each.group_parts, each.name}), .summary = &each});
  }
  return reported;
}

/// Writes a dataset for each top-level measure, and one table for each group by account or mode.
void write_tables(Group& group, const Model& model, const std::vector<Reported>& reported) {
  const Dataset statistic = add_statistic_axis(group);
  const Dataset account = group.add_axis({"account", "account of the ledger"}, account_names());
  const std::vector<std::string> mode_names = reported_modes(model);
  std::optional<Dataset> mode;
  if (!mode_names.empty()) mode.emplace(group.add_axis({"mode", "failure mode"}, mode_names));

  for (const auto& [measure, summary] : reported) {
    std::vector<double> values;
    if (measure->group.empty()) {
      append_statistics(*summary, values);
      group.add({measure->name, measure->long_name, measure->units()}, Type::real, {&statistic},
                values);
    } else if (is_by_account_or_mode(*measure) && !group.has(summary->group)) {
      for (const Reported& member : reported) {
        if (member.measure->group == measure->group) append_statistics(*member.summary, values);
      }
      const bool ledger = measure->is_in(ledger_group);
      group.add({summary->group, ledger ? "time by account" : measure->long_name, measure->units()},
                Type::real, {ledger ? &account : &mode.value(), &statistic}, values);
    }
  }
}

/// Writes each measure of any other group as a dataset at its path. An HDF5 group that holds some
/// has its own axis of statistics, so that xarray can open it alone.
void write_nested(Group root, const std::vector<Reported>& reported) {
  MeasureGroups groups(std::move(root));
  std::map<std::vector<std::string>, Dataset> axes;
  for (const auto& [measure, summary] : reported) {
    if (measure->group.empty() || is_by_account_or_mode(*measure)) continue;
    MeasureGroups::Node& parent = groups.at(measure->group);
    if (!axes.contains(measure->group))
      axes.emplace(measure->group, add_statistic_axis(parent.group));
    std::vector<double> values;
    append_statistics(*summary, values);
    const Label label{.name = parent.link_for(measure->name),
                      .long_name = measure->long_name,
                      .units = measure->units(),
                      .real_name = measure->name};
    parent.group.add(label, Type::real, {&axes.at(measure->group)}, values);
  }
}

}  // namespace

void write_summary(Group group, const ResultContent& content) {
  const Summary& summary = content.summary;
  group.add_text({"json", "the summary as faultline summary --json prints it"}, to_json(summary));
  group.add({"trajectories", "trajectories sampled"}, Type::integer, {},
            std::vector{static_cast<double>(summary.trajectories)});
  group.add({"censored", "trajectories that reached the horizon with work left"}, Type::integer, {},
            std::vector{static_cast<double>(summary.censored)});
  if (summary.find("goodput") != nullptr) write_settings(group, content.model);

  const Measures derived = measures_of_what_remains();
  const std::vector<Reported> reported = reported_measures(summary, content.measures, derived);
  write_tables(group, content.model, reported);
  write_nested(std::move(group), reported);
}

}  // namespace faultline

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "faultline/core/text.hpp"
#include "faultline/core/version.hpp"
#include "faultline/measures/remaining.hpp"
#include "faultline/measures/results.hpp"
#include "faultline/store/result_file.hpp"
#include "store/hdf5.hpp"
#include "store/write_fabric.hpp"
#include "store/write_traces.hpp"

namespace faultline {
namespace {

using hdf5::Dataset;
using hdf5::Group;
using hdf5::Label;
using hdf5::Type;

Label label_of(const Measure& measure) {
  return {measure.name, measure.long_name, measure.units()};
}

void write_attributes(Group& file, const ResultContent& content) {
  const Summary& summary = content.summary;
  file.set("format", "faultline");
  file.set("format_version", format_version);
  file.set("program_version", std::string(version()));
  file.set("sampler_version", content.run.sampler);
  file.set("title", summary.title);
  file.set("seed", static_cast<std::int64_t>(summary.seed));
  file.set("trajectories", static_cast<std::int64_t>(summary.trajectories));
  file.set("first_trajectory", static_cast<std::int64_t>(content.run.first));
  file.set("complete", summary.complete ? 1 : 0, Type::flag);
  file.set("ranks", content.execution.ranks);
  file.set("threads", content.execution.threads);
  file.set_real("wall_time", content.execution.wall_seconds);
}

std::vector<std::string> statistic_names() {
  std::vector<std::string> names{"mean", "stderr", "ci95_low", "ci95_high", "sd", "min", "max"};
  for (const SummaryQuantile& quantile : summary_quantiles) names.emplace_back(quantile.name);
  return names;
}

void append_statistics(const MeasureSummary& measure, std::vector<double>& values) {
  const Spread spread = measure.spread.value_or(Spread{});
  values.insert(values.end(), {measure.mean.value, measure.mean.standard_error, measure.mean.low,
                               measure.mean.high, spread.sd, spread.min, spread.max});
  for (const Estimate& quantile : spread.quantiles) values.push_back(quantile.value);
}

/// So that a reader needs no parser of scenarios to draw a deadline.
void write_settings(Group& group, const Model& model) {
  const auto write = [&](const Label& label, Type type, std::optional<double> value) {
    if (value) group.add(label, type, {}, std::vector{*value});
  };
  write({"work", "job.work", "h"}, Type::real,
        model.job.plan.has_work() ? std::optional(model.past.work + model.job.plan.work)
                                  : std::nullopt);
  write({"deadline", "job.deadline", "h"}, Type::real, model.job.deadline);
  write({"min_goodput", "job.min_goodput"}, Type::real, model.job.min_goodput);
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

Measures summarised_measures(const ResultContent& content) {
  Measures measures = content.measures;
  for (const Measure& measure : measures_of_what_remains()) {
    if (content.summary.find(measure.name) != nullptr) measures.push_back(measure);
  }
  return measures;
}

void write_summary(Group group, const ResultContent& content) {
  const Summary& summary = content.summary;
  group.add_text({"json", "the summary as faultline summary --json prints it"}, to_json(summary));
  group.add({"trajectories", "trajectories sampled"}, Type::integer, {},
            std::vector{static_cast<double>(summary.trajectories)});
  group.add({"censored", "trajectories that reached the horizon with work left"}, Type::integer, {},
            std::vector{static_cast<double>(summary.censored)});

  write_settings(group, content.model);

  const Dataset statistic = group.add_axis({"statistic", "statistic"}, statistic_names());
  const Dataset account = group.add_axis({"account", "account of the ledger"}, account_names());
  const std::vector<std::string> mode_names = reported_modes(content.model);
  std::optional<Dataset> mode;
  if (!mode_names.empty()) mode.emplace(group.add_axis({"mode", "failure mode"}, mode_names));

  for (const Measure& measure : summarised_measures(content)) {
    std::vector<double> values;
    if (measure.group.empty() && measure.report != Report::curve_only) {
      append_statistics(summary.at(measure.name), values);
      group.add(label_of(measure), Type::real, {&statistic}, values);
    } else if (!measure.group.empty() && !group.has(measure.group)) {
      std::vector<std::string> names;
      for (const MeasureSummary& member : summary.group(measure.group)) {
        append_statistics(member, values);
        names.push_back(member.name);
      }
      const bool ledger = measure.group == ledger_group;
      std::optional<Dataset> own;
      if (!ledger && names != mode_names) {
        own.emplace(group.add_axis({measure.group + "_member", "member of the group"}, names));
      }
      const Dataset& members = ledger ? account : own ? *own : mode.value();
      group.add({measure.group, ledger ? "time by account" : measure.long_name, measure.units()},
                Type::real, {&members, &statistic}, values);
    }
  }
}

/// As `label.name`, and with _stderr, _low and _high after that.
void write_estimates(Group& group, const Label& label, const Dataset& axis,
                     const std::vector<Estimate>& estimates) {
  const auto write = [&](const char* suffix, const char* prefix, double Estimate::*field) {
    std::vector<double> values(estimates.size());
    std::transform(estimates.begin(), estimates.end(), values.begin(), std::mem_fn(field));
    group.add({label.name + suffix, prefix + label.long_name, label.units}, Type::real, {&axis},
              values);
  };
  write("", "", &Estimate::value);
  write("_stderr", "standard error of ", &Estimate::standard_error);
  write("_low", "lower end of the 95% interval of ", &Estimate::low);
  write("_high", "upper end of the 95% interval of ", &Estimate::high);
}

void write_distribution(Group group, const Measure& measure, const Column& column) {
  const DistributionTable table = tabulate(measure, column);
  const std::span<const double> edges = table.edges;
  const std::string units = measure.units();
  group.set("name", measure.name);
  group.set("long_name", measure.long_name);
  const Dataset bin =
      group.add_axis({"bin_high", "upper edge, in the bin", units}, edges.subspan(1));
  group.add({"bin_low", "lower edge, not in the bin unless it is 0", units}, Type::real, {&bin},
            edges.first(edges.size() - 1));
  group.add({"count", "trajectories in the bin"}, Type::integer, {&bin},
            std::vector<double>(table.counts.begin(), table.counts.end()));
  const Dataset level = group.add_axis({"level", "probability level"}, table.levels);
  write_estimates(group, {"quantile", "quantile of " + measure.long_name, units}, level,
                  table.quantiles);
  group.add({"example", "a trajectory at about this quantile"}, Type::integer, {&level},
            std::vector<double>(table.examples.begin(), table.examples.end()));
}

/// A mode may be called anything, and an HDF5 or netCDF group may not.
std::string group_name(const std::string& name, std::size_t index) {
  constexpr std::string_view plain = "abcdefghijklmnopqrstuvwxyz0123456789_-";
  const bool usable = lowercase(name).find_first_not_of(plain) == std::string::npos;
  return usable && name.front() != '-' ? name : fmt::format("mode.{}", index);
}

void write_distributions(Group group, const ResultContent& content) {
  std::map<std::string, Group> subgroups;
  std::map<std::string, std::size_t> members;
  for (std::size_t i = 0; i < content.measures.size(); ++i) {
    const Measure& measure = content.measures[i];
    const Column& column = content.run.tally.columns[i];
    if (measure.report != Report::distribution || column.moments.count() == 0) continue;
    if (!measure.group.empty() && !subgroups.contains(measure.group)) {
      subgroups.emplace(measure.group, group.add_group(measure.group));
    }
    Group& parent = measure.group.empty() ? group : subgroups.at(measure.group);
    write_distribution(parent.add_group(group_name(measure.name, members[measure.group]++)),
                       measure, column);
  }
}

void write_curves(Group group, const ResultContent& content) {
  if (content.run.tally.trajectories == 0) return;
  for (const Curve& curve : curves_of(content.model, content.measures, content.run.tally)) {
    const Dataset axis = group.add_axis({curve.axis, curve.axis_long_name, "h"}, curve.times);
    write_estimates(group, {curve.name, curve.long_name}, axis, curve.probabilities);
  }
}

Type type_of(Quantity quantity) {
  if (quantity == Quantity::flag) return Type::flag;
  return quantity == Quantity::count ? Type::integer : Type::real;
}

SampleLayout reserve_samples(Group group, const ResultContent& content) {
  using Number = SampleLayout::Number;
  SampleLayout layout{.trajectories = content.run.done()};
  Dataset trajectory = group.add_axis({"trajectory", "number of the trajectory"}, Type::integer,
                                      layout.trajectories.size());
  layout.datasets.push_back({trajectory.reserve(), Number::int64});
  for (std::size_t column = 0; column < sample_columns(content.measures); ++column) {
    const Measure& measure = content.measures[column];
    const Type type = type_of(measure.quantity);
    Dataset dataset = group.add_empty(label_of(measure), type, {&trajectory});
    layout.datasets.push_back({dataset.reserve(), type == Type::flag      ? Number::int8
                                                  : type == Type::integer ? Number::int64
                                                                          : Number::float64});
    dataset.close();
  }
  trajectory.close();
  return layout;
}

}  // namespace

SampleLayout write_result(const std::filesystem::path& path, const ResultContent& content) {
  Group file = Group::create_file(path);
  write_attributes(file, content);
  file.add_text({"scenario", "the fully resolved scenario, as TOML"}, content.run.scenario);
  write_summary(file.add_group("summary"), content);
  write_distributions(file.add_group("distributions"), content);
  write_curves(file.add_group("curves"), content);
  write_traces(file.add_group("traces"), content);
  if (content.model.cluster.fabric)
    write_fabric(file.add_group("fabric"), *content.model.cluster.fabric);
  file.add_group("state").add_bytes({"run", "what --resume and merge go on from"},
                                    content.run.to_bytes());
  SampleLayout layout;
  if (content.has_samples && !content.run.done().empty()) {
    layout = reserve_samples(file.add_group("samples"), content);
  }
  file.close();
  return layout;
}

}  // namespace faultline

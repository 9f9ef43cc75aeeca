#include <algorithm>

#include "faultline/core/version.hpp"
#include "faultline/measures/results.hpp"
#include "faultline/scenario/print.hpp"
#include "faultline/store/result_file.hpp"
#include "store/hdf5.hpp"
#include "store/measure_groups.hpp"
#include "store/write_bad_days.hpp"
#include "store/write_fabric.hpp"
#include "store/write_history.hpp"
#include "store/write_samplers.hpp"
#include "store/write_summary.hpp"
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

/// Writes `label.name`, and three more datasets whose names end in _stderr, _low and _high.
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
  group.add(
      {"count", measure.pooled ? "weight of the values in the bin" : "trajectories in the bin"},
      Type::integer, {&bin}, std::vector<double>(table.counts.begin(), table.counts.end()));
  const Dataset level = group.add_axis({"level", "probability level"}, table.levels);
  write_estimates(group, {"quantile", "quantile of " + measure.long_name, units}, level,
                  table.quantiles);
  if (table.examples.empty()) return;
  group.add({"example", "a trajectory at about this quantile"}, Type::integer, {&level},
            std::vector<double>(table.examples.begin(), table.examples.end()));
}

void write_distributions(Group group, const ResultContent& content) {
  // Hundreds of groups of jobs would take tens of megabytes, and /summary has their quantiles.
  constexpr std::ptrdiff_t most_pooled = 256;
  const auto is_pooled = [](const Measure& measure) { return bool(measure.pooled); };
  const bool has_many = std::ranges::count_if(content.measures, is_pooled) > most_pooled;
  MeasureGroups groups(std::move(group));
  for (std::size_t i = 0; i < content.measures.size(); ++i) {
    const Measure& measure = content.measures[i];
    const Column& column = content.run.tally.columns[i];
    if (measure.report != Report::distribution || column.moments.count() == 0) continue;
    if (has_many && measure.pooled && measure.prominence == Prominence::detail) continue;
    MeasureGroups::Node& parent = groups.at(measure.group);
    write_distribution(parent.group.add_group(parent.link_for(measure.name)), measure, column);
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
  for (const std::size_t column : sample_columns(content.measures)) {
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
  file.add_text({"scenario", "the fully resolved scenario, as TOML"},
                std::string(without_traces(content.run.scenario)));
  write_summary(file.add_group("summary"), content);
  write_distributions(file.add_group("distributions"), content);
  write_curves(file.add_group("curves"), content);
  write_traces(file.add_group("traces"), content);
  if (content.model.shared) {
    write_history(file, content);
    write_bad_days(file, content);
  }
  write_earlier_samplers(file, content.run.earlier_samplers);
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

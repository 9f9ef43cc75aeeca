#include "planning/point_tally.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "faultline/measures/bounds.hpp"
#include "faultline/measures/dates.hpp"
#include "faultline/measures/results.hpp"
#include "planning/variants.hpp"

namespace faultline::planning {
namespace {

bool is_named(const Design& design, const std::string& name) {
  return std::ranges::count(design.measures, name) > 0;
}

bool names_quantile_of(const Design& design, const Measure& measure) {
  return std::ranges::any_of(summary_quantiles, [&](const SummaryQuantile& each) {
    return is_named(design, fmt::format("{}.{}", measure.path(), each.name));
  });
}

/// Histograms are large, so a design keeps them only for headline measures, and where it names a
/// quantile.
bool keeps_quantiles(const Measure& measure, const Design& design) {
  if (measure.report != Report::distribution) return measure.path() == served_at;
  return measure.prominence == Prominence::headline ||
         (!design.measures.empty() && names_quantile_of(design, measure));
}

bool is_wanted(const Measure& measure, const Design& design) {
  if (tells_of_overload(measure)) return true;
  if (design.measures.empty()) {
    return measure.report != Report::curve_only &&
           (design.by_mode || measure.prominence != Prominence::detail);
  }
  return is_named(design, measure.path()) || names_quantile_of(design, measure);
}

std::vector<double> levels_of(const Design& design) {
  if (design.percentiles) return every_percent();
  std::vector<double> levels(summary_quantiles.size());
  std::ranges::transform(summary_quantiles, levels.begin(), &SummaryQuantile::level);
  return levels;
}

}  // namespace

void PointTally::merge(const PointTally& other) {
  if (reason.empty() && other.reason.empty()) {
    tally.merge(other.tally);
  } else if (!other.reason.empty() && (reason.empty() || other.failed_at < failed_at)) {
    *this = other;
  }
}

std::string PointTally::to_bytes() const {
  ByteWriter out;
  out.put_text(tally.to_bytes());
  out.put_text(reason);
  out.put(failed_at);
  return out.take();
}

PointTally PointTally::from_bytes(std::string_view bytes) {
  ByteReader in(bytes);
  return {.tally = Tally::from_bytes(in.get_text()),
          .reason = std::string(in.get_text()),
          .failed_at = in.get<std::uint64_t>()};
}

std::string merged_tallies(std::vector<std::string> parts) {
  if (parts.size() == 1) return std::move(parts.front());
  PointTally all = PointTally::from_bytes(parts.front());
  for (std::size_t i = 1; i < parts.size(); ++i) all.merge(PointTally::from_bytes(parts[i]));
  return all.to_bytes();
}

void FinishedPoint::write(ByteWriter& out) const {
  reading.write(out);
  out.put_text(reading.no_steady_state);
  out.put_text(reading.overload);
  out.put_text(tally);
  out.put_text(precision_met);
}

FinishedPoint FinishedPoint::read(ByteReader& in) {
  FinishedPoint point{.reading = Reading::read(in)};
  point.reading.no_steady_state = in.get_text();
  point.reading.overload = in.get_text();
  point.tally = in.get_text();
  point.precision_met = in.get_text();
  return point;
}

std::string precision_text(const PrecisionSpec& precision) {
  return fmt::format("{} {}", precision.measure, half_width_of(precision));
}

PointMeasures::PointMeasures(const Design& design, const Scenario& scenario, const Model& model)
    : PointMeasures(design, scenario, model, measures_of(scenario, model)) {}

PointMeasures::PointMeasures(const Design& design, const Scenario& scenario, const Model& model,
                             Measures all)
    : measures_(std::move(all)), levels_(levels_of(design)), confidence_(design.confidence) {
  // No trajectory is then replayed for a measure that the design leaves out.
  std::erase_if(measures_, [&](const Measure& measure) { return !is_wanted(measure, design); });
  empty_ = empty_tally(model, measures_);
  for (std::size_t i = 0; i < measures_.size(); ++i) {
    const Measure& measure = measures_[i];
    const std::size_t quantiles = keeps_quantiles(measure, design) ? levels_.size() : 0;
    if (quantiles == 0 && !measure.needs_histogram) {
      empty_.columns[i].histogram.reset();
      empty_.columns[i].pooled.reset();
    }
    blank_.figures.push_back({.name = measure.path(),
                              .long_name = measure.long_name,
                              .quantity = measure.quantity,
                              .scale = measure.scale,
                              .quantiles = std::vector<Estimate>(quantiles),
                              .bounds = bounds_of(measure, model),
                              .has_estimator = bool(measure.estimator)});
  }
  // For draws of the prior, the scenario as written has the warning.
  if (!design.of_draws) blank_.no_steady_state = model.cluster.no_steady_state;
  if (model.shared) load_.emplace(model);
  if (!design.precision) return;
  Scenario goal;
  goal.job = scenario.job;
  goal.run.precision = design.precision;
  precision_text_ = precision_text(*design.precision);
  Problems lacks_the_measure;
  collect(lacks_the_measure, [&] { precision_.emplace(goal, model, measures_); });
}

PointMeasures PointMeasures::at(const Design& design, std::uint64_t point) {
  Variants variants(design.bases.at(design.points.at(point).base));
  const Scenario& scenario = variants.learned_with(design.points[point].settings);
  return {design, scenario, resolve(scenario)};
}

bool PointMeasures::fits(const Tally& tally) const { return tally.has_shape_of(empty_); }

void PointMeasures::add_to_batch(std::span<const double> row, const RowDetails& details,
                                 std::span<Batch> sums) const {
  for (std::size_t i = 0; i < sums.size(); ++i) {
    const double count = measures_[i].is_ratio() ? details.denominator(i) : 1;
    if (std::isnan(row[i]) || std::isnan(count)) continue;
    sums[i] = {.sum = sums[i].sum + row[i], .count = sums[i].count + count};
  }
}

FinishedPoint PointMeasures::finish(const Tally& tally) const {
  if (!fits(tally)) throw std::runtime_error("a stored tally does not fit its point");
  FinishedPoint point{.reading = blank_};
  for (std::size_t i = 0; i < measures_.size(); ++i) {
    Figure& figure = point.reading.figures[i];
    const Column& column = tally.columns[i];
    if (column.moments.count() == 0) continue;
    figure.mean = within(figure.bounds, figure.quantity, estimate_of(measures_[i], tally, i));
    const auto count = static_cast<double>(column.moments.count());
    figure.variance = figure.mean.standard_error * figure.mean.standard_error * count;
    figure.trajectories = count;
    // The standard error of a probability is that of n values, and not of n - 1.
    if (measures_[i].report == Report::probability && !column.denominators)
      figure.variance *= count / (count - 1);
    if (figure.quantiles.empty()) continue;
    if (figure.name != served_at) {
      figure.quantiles = quantiles_of(measures_[i], column, levels_);
      continue;
    }
    figure.quantiles = times_that_hold(column, tally.trajectories, levels_);
    figure.mean = times_that_hold(column, tally.trajectories, {&confidence_, 1}).front();
    figure.has_estimator = true;
  }
  if (load_) point.reading.overload = load_->overload(measures_, tally);
  if (precision_ && precision_->shortfall(tally).empty()) point.precision_met = precision_text_;
  return point;
}

FinishedPoint finish_point(const Tasks& tasks, std::uint64_t point, const std::string& tally,
                           const PointMeasures* known) {
  const PointTally whole = PointTally::from_bytes(tally);
  FinishedPoint finished{.reading = {.reason = whole.reason}};
  if (whole.reason.empty()) {
    finished = known != nullptr ? known->finish(whole.tally)
                                : PointMeasures::at(tasks.design(), point).finish(whole.tally);
  }
  if (tasks.design().keeps_tallies(tasks.pass().end)) finished.tally = tally;
  return finished;
}

FinishedPoint finish_pool(Design design, const std::string& tally) {
  if (tally.empty()) return {};  // no draw was valid
  design.percentiles = true;
  return PointMeasures::at(design, 0).finish(PointTally::from_bytes(tally).tally);
}

}  // namespace faultline::planning

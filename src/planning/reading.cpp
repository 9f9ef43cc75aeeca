#include "planning/reading.hpp"

#include <algorithm>
#include <cmath>

#include "faultline/measures/bounds.hpp"
#include "faultline/measures/summary.hpp"
#include "faultline/stats/intervals.hpp"

namespace faultline::planning {
namespace {

// The stored count of a reading's figures has these marks for fields that release 0.3 lacks.
constexpr std::uint64_t with_bounds = std::uint64_t{1} << 63;
constexpr std::uint64_t with_kind = std::uint64_t{1} << 62;

double count_of(const Figure& figure) {
  double count = 0;
  for (const Batch& batch : figure.batches) count += batch.count;
  return count;
}

}  // namespace

std::vector<double> every_percent() {
  std::vector<double> levels(99);
  for (std::size_t i = 0; i < levels.size(); ++i) levels[i] = static_cast<double>(i + 1) / 100;
  return levels;
}

std::string Figure::units() const { return units_of(quantity); }

std::span<const SummaryQuantile> Figure::levels() const {
  if (quantiles.empty()) return {};
  return ascending_quantiles;
}

Estimate Figure::statistic(std::string_view which) const {
  if (which == "mean") return mean;
  const auto* found = std::ranges::find(summary_quantiles, which, &SummaryQuantile::name);
  if (quantiles.empty() || found == summary_quantiles.end()) return {};
  return quantiles.at(static_cast<std::size_t>(quantiles.size() == summary_quantiles.size()
                                                   ? found - summary_quantiles.begin()
                                                   : std::lround(100 * found->level) - 1));
}

const Figure& Reading::operator[](std::string_view name) const {
  static const Figure absent{};
  const auto found = std::find_if(figures.begin(), figures.end(),
                                  [&](const Figure& figure) { return figure.name == name; });
  return found == figures.end() ? absent : *found;
}

void Reading::write(ByteWriter& out) const {
  out.put_text(reason);
  out.put<std::uint64_t>(figures.size() | with_bounds | with_kind);
  for (const Figure& figure : figures) {
    out.put_text(figure.name);
    out.put_text(figure.long_name);
    out.put(figure.quantity);
    out.put(figure.scale);
    out.put_all<Batch>(figure.batches);
    out.put(figure.mean);
    out.put(figure.variance);
    out.put_all<Estimate>(figure.quantiles);
    out.put(figure.bounds);
    out.put(figure.trajectories);
    out.put<std::uint8_t>(figure.has_estimator ? 1 : 0);
  }
}

Reading Reading::read(ByteReader& in) {
  Reading reading{.reason = std::string(in.get_text())};
  const auto count = in.get<std::uint64_t>();
  for (auto left = count & ~(with_bounds | with_kind); left > 0; --left) {
    reading.figures.push_back({.name = std::string(in.get_text()),
                               .long_name = std::string(in.get_text()),
                               .quantity = in.get<Quantity>(),
                               .scale = in.get<double>(),
                               .batches = in.get_all<Batch>(),
                               .mean = in.get<Estimate>(),
                               .variance = in.get<double>(),
                               .quantiles = in.get_all<Estimate>()});
    Figure& figure = reading.figures.back();
    // Release 0.3 stored five quantiles, without p05 and p95.
    if (figure.quantiles.size() == 5) figure.quantiles.resize(summary_quantiles.size());
    figure.bounds = (count & with_bounds) != 0 ? in.get<Bounds>() : bounds_of(figure.quantity);
    figure.mean = figure.bounds.cut(figure.mean);
    figure.trajectories = (count & with_kind) != 0 ? in.get<double>() : count_of(figure);
    figure.has_estimator = (count & with_kind) != 0 && in.get<std::uint8_t>() != 0;
  }
  return reading;
}

Estimate unpaired_difference(const Estimate& a, const Estimate& b) {
  const double difference = b.value - a.value;
  return {.value = difference,
          .standard_error = std::hypot(a.standard_error, b.standard_error),
          .low = difference - std::hypot(b.value - b.low, a.high - a.value),
          .high = difference + std::hypot(b.high - b.value, a.value - a.low)};
}

Estimate paired_difference(const Figure& a, const Figure& b) {
  const double difference = b.mean.value - a.mean.value;
  if (std::isnan(difference)) return {};
  const Bounds possible{.least = b.bounds.least - a.bounds.most,
                        .most = b.bounds.most - a.bounds.least};
  if (a.has_estimator) return possible.cut(unpaired_difference(a.mean, b.mean));
  // Each mean is a ratio of sums over the batches. By the delta method, its error is the sum of
  // these terms.
  const auto residual = [](const Figure& figure, std::size_t i, double count) {
    const Batch& batch = figure.batches.at(i);
    return (figure.scale * batch.sum - figure.mean.value * batch.count) / count;
  };
  const double count_a = count_of(a);
  const double count_b = count_of(b);
  Moments moments;
  for (std::size_t i = 0; i < a.batches.size(); ++i) {
    moments.add(static_cast<double>(a.batches.size()) *
                (residual(b, i, count_b) - residual(a, i, count_a)));
  }
  const Estimate noise = estimate_mean(moments);
  double half_width = noise.high - noise.value;
  // Even if none of n pairs was seen to differ, the 95% interval allows that 3.7 / n of all do.
  if (a.quantity == Quantity::flag) half_width = std::max(half_width, 3.7 / count_a);
  return possible.cut({.value = difference,
                       .standard_error = noise.standard_error,
                       .low = difference - half_width,
                       .high = difference + half_width});
}

Reading not_comparable(const Reading& reading) {
  return {
      (reading.no_steady_state.empty()
           ? "it has a steady state to start in, and the scenario has none"
           : "it has no steady state to start in, unlike the others: " + reading.no_steady_state) +
      "; to rank all alike, set run.warmup"};
}

StartBias start_bias(const Reading& variant, const Reading& base) {
  if (!variant.valid() || variant.no_steady_state.empty() == base.no_steady_state.empty()) {
    return StartBias::none;
  }
  return base.no_steady_state.empty() ? StartBias::at_best : StartBias::at_worst;
}

std::string bias_text(StartBias bias) {
  return bias == StartBias::at_best ? "at best" : bias == StartBias::at_worst ? "at worst" : "";
}

Reading left_unfinished() {
  return {.reason = "work left at run.horizon in some trajectories; raise that"};
}

std::string reason_of(const InputError& error) {
  constexpr std::size_t most_shown = 3;
  std::string reason;
  for (std::size_t i = 0; i < std::min(error.problems().size(), most_shown); ++i) {
    Problem problem = error.problems()[i];
    problem.origin = {};
    reason += (i == 0 ? "" : ". ") + describe(problem);
  }
  return reason;
}

}  // namespace faultline::planning

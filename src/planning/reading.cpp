#include "planning/reading.hpp"

#include <algorithm>
#include <cmath>

#include "faultline/measures/bounds.hpp"
#include "faultline/measures/summary.hpp"
#include "faultline/stats/intervals.hpp"

namespace faultline::planning {
namespace {

/// Marks the count of a reading's figures if they have bounds, which those of release 0.3 lack.
constexpr std::uint64_t with_bounds = std::uint64_t{1} << 63;

double count_of(const Figure& figure) {
  double count = 0;
  for (const Batch& batch : figure.batches) count += batch.count;
  return count;
}

}  // namespace

std::string Figure::units() const { return units_of(quantity); }

Estimate Figure::statistic(std::string_view which) const {
  for (std::size_t i = 0; i < summary_quantiles.size(); ++i) {
    if (summary_quantiles[i].name == which) return quantiles.empty() ? Estimate{} : quantiles[i];
  }
  return mean;
}

const Figure& Reading::operator[](std::string_view name) const {
  static const Figure absent{};
  const auto found = std::find_if(figures.begin(), figures.end(),
                                  [&](const Figure& figure) { return figure.name == name; });
  return found == figures.end() ? absent : *found;
}

void Reading::write(ByteWriter& out) const {
  out.put_text(reason);
  out.put<std::uint64_t>(figures.size() | with_bounds);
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
  }
}

Reading Reading::read(ByteReader& in) {
  Reading reading{std::string(in.get_text())};
  const auto count = in.get<std::uint64_t>();
  for (auto left = count & ~with_bounds; left > 0; --left) {
    reading.figures.push_back({std::string(in.get_text()), std::string(in.get_text()),
                               in.get<Quantity>(), in.get<double>(), in.get_all<Batch>(),
                               in.get<Estimate>(), in.get<double>(), in.get_all<Estimate>()});
    Figure& figure = reading.figures.back();
    figure.bounds = (count & with_bounds) != 0 ? in.get<Bounds>() : bounds_of(figure.quantity);
    figure.mean = figure.bounds.cut(figure.mean);
  }
  return reading;
}

bool has_quantiles(std::string_view name) {
  return name == "completion_time" || name == "goodput" || name == "cost" || name == "sla_credit";
}

Estimate paired_difference(const Figure& a, const Figure& b) {
  const double difference = b.mean.value - a.mean.value;
  if (std::isnan(difference)) return {};
  // A mean is a ratio of sums, as batches differ in their counts. These are its linear terms.
  const auto pull = [](const Figure& figure, std::size_t i, double count) {
    const Batch& batch = figure.batches.at(i);
    return (figure.scale * batch.sum - figure.mean.value * batch.count) / count;
  };
  const double count_a = count_of(a);
  const double count_b = count_of(b);
  Moments moments;
  for (std::size_t i = 0; i < a.batches.size(); ++i) {
    moments.add(static_cast<double>(a.batches.size()) *
                (pull(b, i, count_b) - pull(a, i, count_a)));
  }
  const Estimate noise = estimate_mean(moments);
  double half_width = noise.high - noise.value;
  // Where no pair was seen to differ, up to 3.7 in so many still may.
  if (a.quantity == Quantity::flag) half_width = std::max(half_width, 3.7 / count_a);
  const Bounds possible{b.bounds.least - a.bounds.most, b.bounds.most - a.bounds.least};
  return possible.cut(
      {difference, noise.standard_error, difference - half_width, difference + half_width});
}

Reading not_comparable(const Reading& reading) {
  return {
      (reading.no_steady_state.empty()
           ? "it has a steady state to start in, and the scenario has none"
           : "it has no steady state to start in, unlike the others: " + reading.no_steady_state) +
      "; to rank all alike, set run.warmup"};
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

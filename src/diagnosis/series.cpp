#include "diagnosis/series.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace faultline::diagnosis {
namespace {

// A large job has some 1e5 series, and should raise under one false alarm in a thousand windows.
constexpr double standard_errors = 6;

// These are for normal values with a standard deviation of 1.
constexpr double median_step = 0.954;
constexpr double error_of_median = 1.253;

}  // namespace

Series Series::of(std::span<const float> samples) {
  Series series;
  const std::size_t parts = std::min(samples.size(), most);
  for (std::size_t part = 0; part < parts; ++part) {
    const std::size_t first = part * samples.size() / parts;
    const auto own = samples.subspan(first, (part + 1) * samples.size() / parts - first);
    series.add(std::accumulate(own.begin(), own.end(), 0.0) / static_cast<double>(own.size()));
  }
  return series;
}

std::span<const float> Series::tail(unsigned halvings) const {
  return std::span(values).first(size).last(std::min(size, std::max(size >> halvings, fewest)));
}

float Series::level() const {
  Series copy = *this;
  return median_of(std::span(copy.values).first(size));
}

float Series::first_level() const {
  Series copy = *this;
  return median_of(std::span(copy.values).first(std::min(size, std::max(size / 4, fewest))));
}

void Series::lower(float by) {
  for (float& value : values) value -= by;
}

float median_of(std::span<float> values) {
  const auto middle = values.begin() + static_cast<std::ptrdiff_t>((values.size() - 1) / 2);
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

void Jitter::add(const Series& series) {
  for (std::size_t i = 1; i < series.size; ++i) {
    steps_.push_back(std::abs(series.values[i] - series.values[i - 1]));
  }
}

double Jitter::margin() {
  if (margin_ < 0) {
    // Few steps estimate it poorly.
    const double inflation = 1 + 8 / static_cast<double>(steps_.size());
    margin_ = standard_errors * error_of_median * inflation * median_of(steps_) / median_step;
  }
  return width_ * margin_;
}

double Judgement::slowdown() const { return std::expm1(level); }

Judgement judge(const Series& series, Jitter& jitter, double threshold) {
  Judgement judgement;
  const double least = std::log1p(threshold);
  double strongest = 0;
  for (unsigned halvings = 0; halvings <= 2 && series.size > 0; ++halvings) {
    const std::span<const float> tail = series.tail(halvings);
    std::array<float, Series::most> sorted{};
    std::sort(sorted.begin(), std::copy(tail.begin(), tail.end(), sorted.begin()));
    const double level = (sorted[(tail.size() - 1) / 2] + sorted[tail.size() / 2]) / 2;
    if (halvings == 0) judgement.level = level;
    if (tail.size() < Series::fewest) break;

    const double root = std::sqrt(static_cast<double>(tail.size()));
    const double margin = jitter.margin() / root;
    judgement.decided = judgement.decided || margin <= 2 * least;
    const bool lasts = sorted[tail.size() / 4] > level / 2;  // a few hiccups are no fault
    if (lasts && level > std::max(least, margin) && level * root > strongest) {
      strongest = level * root;
      judgement = {.decided = true, .slow = true, .level = level, .halvings = halvings};
    }
  }
  return judgement;
}

}  // namespace faultline::diagnosis

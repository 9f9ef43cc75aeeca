#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

namespace faultline::diagnosis {

/// The log ratio of a time to that of its peers, in successive parts of the telemetry.
struct Series {
  static constexpr std::size_t fewest = 5;
  static constexpr std::size_t most = 24;

  std::array<float, most> values{};
  std::size_t size = 0;

  void add(double value) { values[size++] = static_cast<float>(value); }

  /// Averages samples, given in order of time, within each part.
  static Series of(std::span<const float> samples);

  /// The latest values: all of them, halved `halvings` times.
  [[nodiscard]] std::span<const float> tail(unsigned halvings) const;

  /// The median of all values, and of the first quarter. There must be some.
  [[nodiscard]] float level() const;
  [[nodiscard]] float first_level() const;

  void lower(float by);
};

/// The lower median. It reorders the values.
float median_of(std::span<float> values);

/// Pools the jitter of like series. It is taken from the steps between neighbouring values, so
/// that neither a fault nor its onset adds to it.
class Jitter {
 public:
  void add(const Series& series);

  /// How far one value must stand out to be significant. Call it once all series are added.
  double margin();

  void widen(double factor) { width_ = factor; }

 private:
  std::vector<float> steps_;
  double margin_ = -1;
  double width_ = 1;
};

struct Judgement {
  bool decided = false;  // it is slow, or twice the threshold would have been seen
  bool slow = false;
  double level = 0;       // the median of the tail that was judged
  unsigned halvings = 0;  // which tail that is

  [[nodiscard]] double slowdown() const;
};

/// A series is slow if all of it, its last half or its last quarter exceeds threshold and jitter.
Judgement judge(const Series& series, Jitter& jitter, double threshold);

}  // namespace faultline::diagnosis

#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

namespace faultline::diagnosis {

/// The logarithm of how much longer something took than its like, in successive parts of the
/// telemetry.
struct Series {
  static constexpr std::size_t fewest = 5;
  static constexpr std::size_t most = 24;

  std::array<float, most> values{};
  std::size_t size = 0;

  void add(double value) { values[size++] = static_cast<float>(value); }

  /// Of samples in order of time. Each part is the mean of its samples.
  static Series of(std::span<const float> samples);

  /// The last of the values, after so many halvings.
  [[nodiscard]] std::span<const float> tail(unsigned halvings) const;

  /// The median of all values, and of the first quarter. There must be some.
  [[nodiscard]] float level() const;
  [[nodiscard]] float first_level() const;

  void lower(float by);
};

/// Reorders the values.
float median_of(std::span<float> values);

/// Pools the jitter of like series. It is taken from the steps between neighbouring values, so
/// that neither a fault nor its onset adds to it.
class Jitter {
 public:
  void add(const Series& series);

  /// How far one value must stand out to be no accident. Call it once all series are added.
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

/// Slow if the whole, the last half or the last quarter lies above both threshold and jitter.
Judgement judge(const Series& series, Jitter& jitter, double threshold);

}  // namespace faultline::diagnosis

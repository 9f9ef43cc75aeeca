#pragma once

#include <vector>

#include "engine/intervals/layout.hpp"

namespace faultline::intervals {

/// An analytic estimate of goodput as a function of the checkpoint intervals. It leaves out
/// outages. It finds the region of the best intervals, and counts losses that are too rare for a
/// pilot run to meet.
class GoodputFormula {
 public:
  explicit GoodputFormula(const Model& model);

  [[nodiscard]] double goodput(const Intervals& choice) const;

  /// The share of the goodput that is left, after the new starts that `keep` forces.
  [[nodiscard]] double left_by_keep(const Intervals& choice) const;

  /// Whether corruption may be found after its last clean checkpoint was dropped.
  [[nodiscard]] bool keep_matters() const { return !latencies_.empty(); }

 private:
  /// One class of corruptions: their rate, the hours to find one, and the drains in that time.
  struct Latency {
    double rate;
    double hours;
    double drains;
    bool single;  // and not a unit that goes on corrupting
  };

  struct Run {
    double time;       // computing and saving, with what is lost
    double file_turn;  // from one checkpoint on the file system to the next
  };

  void add_latencies(const Mode& mode);
  [[nodiscard]] Run run_with(const Intervals& choice) const;
  [[nodiscard]] double left_after(const Run& run, const Intervals& choice) const;

  const Model& model_;
  double work_;
  double drain_rate_;
  std::array<double, tier_count> rates_{};  // of lost work, by the fastest tier that survives

  std::vector<Latency> latencies_;
};

}  // namespace faultline::intervals

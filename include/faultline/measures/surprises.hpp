#pragma once

#include <cstdint>
#include <vector>

#include "faultline/measures/measure.hpp"

namespace faultline {

/// What a sample cannot tell of itself: how far events that it has not met may move the mean of a
/// measure. It is a rough estimate from the model.
class Surprises {
 public:
  Surprises(const Model& model, const Measure& measure);

  /// By the events that so many trajectories may well have missed.
  [[nodiscard]] double unseen_shift(std::uint64_t trajectories) const;

  /// How far one trajectory may lie from the others. It is 0 if the measure cannot vary.
  [[nodiscard]] double reach() const { return reach_; }

 private:
  struct Event {
    double expected;  // in one trajectory
    double effect;    // on the measure
  };

  std::vector<Event> events_;
  double reach_ = 0;
};

}  // namespace faultline

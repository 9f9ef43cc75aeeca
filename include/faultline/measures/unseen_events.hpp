#pragma once

#include <cstdint>
#include <vector>

#include "faultline/measures/measure.hpp"

namespace faultline {

/// A sample says nothing of events that are too rare to be in it. This estimates from the model,
/// roughly, how far such events may move the mean of a measure.
class UnseenEvents {
 public:
  UnseenEvents(const Model& model, const Measures& measures, const Measure& measure);

  /// The shift by the events that so many trajectories may well have missed.
  [[nodiscard]] double shift_of_mean(std::uint64_t trajectories) const;

  /// How far one trajectory may lie from the others. It is 0 if the measure cannot vary.
  [[nodiscard]] double largest_deviation() const { return largest_deviation_; }

 private:
  struct Event {
    double expected;  // in one trajectory
    double effect;    // on the measure
  };

  std::vector<Event> events_;
  double largest_deviation_ = 0;
};

}  // namespace faultline

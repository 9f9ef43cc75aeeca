#pragma once

#include "faultline/random/alias_table.hpp"
#include "faultline/random/variate_stream.hpp"

namespace faultline {

/// Draws the total length of a task that is in progress at a random instant. A long task is
/// likelier to be caught, so the density is length-biased: x f(x) / mean.
class TimeInProgress {
 public:
  /// `delay` must not be Supplied, and must outlive this object.
  explicit TimeInProgress(const Delay& delay);
  TimeInProgress(const TimeInProgress&) = delete;
  TimeInProgress& operator=(const TimeInProgress&) = delete;

  void restart(TrajectoryKey key) { bases_.restart(key); }
  double next();

 private:
  const Distribution& distribution_;
  Distribution base_;  // next() transforms a draw from this
  VariateStream bases_;
  AliasTable by_length_;  // picks an empirical value in proportion to its size
};

}  // namespace faultline

#pragma once

#include "faultline/random/alias_table.hpp"
#include "faultline/random/variate_stream.hpp"

namespace faultline {

/// The length of a task that is found under way at a random instant. A long task is likelier to be
/// found, so the density is x f(x) / mean. The instant is uniform within that length.
class TimeInProgress {
 public:
  /// `delay` is not Supplied, and must outlive this.
  explicit TimeInProgress(const Delay& delay);
  TimeInProgress(const TimeInProgress&) = delete;
  TimeInProgress& operator=(const TimeInProgress&) = delete;

  void restart(TrajectoryKey key) { bases_.restart(key); }
  double next();

 private:
  const Distribution& distribution_;
  Distribution base_;  // of what next() transforms
  VariateStream bases_;
  AliasTable by_length_;  // of empirical values
};

}  // namespace faultline

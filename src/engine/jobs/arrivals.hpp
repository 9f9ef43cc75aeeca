#pragma once

#include <vector>

#include "engine/fault.hpp"
#include "faultline/engine/shared_model.hpp"
#include "faultline/random/variate_stream.hpp"

namespace faultline {

struct Arrival {
  std::uint32_t kind = 0;
  std::int64_t number = 0;  // in its group; below 0 before time 0
  double work = 0;
  double stated_limit = 0;  // of a trace's row, or 0
};

/// The submissions of all groups, in order of time. At one instant `[job]` comes first, and then
/// the groups in their order. A stream draws anew from time 0, so its later jobs do not depend on
/// how long the warm-up was.
class Arrivals {
 public:
  explicit Arrivals(const SharedModel& model);

  /// Streams and folded traces begin at `start`. `monday` begins the week that holds time 0.
  void restart(TrajectoryKey key, double start, double monday);

  [[nodiscard]] double next_time() const { return order_.empty() ? never : order_.front().time; }
  Arrival pop();

 private:
  struct Source {
    explicit Source(const JobGroup& of);

    const JobGroup* group;
    Purpose sizes_purpose;
    VariateStream gaps;
    VariateStream works;
    Stream sizes;
    double exposure = 0;  // of a stream: its time, stretched so that its rate is constant
    double origin = 0;    // of a trace: the time of the present round's first submission
    std::size_t row = 0;
    std::int64_t number = 0;
  };

  struct Turn {
    double time;
    std::uint32_t source;
  };

  // These return the time of the source's next job.
  double begin(Source& source, double start);
  double advance(Source& source);
  double begin_stream(Source& source, TrajectoryKey key, double start);
  double advance_stream(Source& source);
  static double time_of_row(Source& source);

  static bool is_later(const Turn& a, const Turn& b) {
    return a.time > b.time || (a.time == b.time && a.source > b.source);
  }

  std::vector<Source> sources_;
  std::vector<Turn> order_;  // a heap
  TrajectoryKey key_;
  double monday_ = 0;
};

}  // namespace faultline

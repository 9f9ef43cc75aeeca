#pragma once

#include "engine/fault.hpp"
#include "faultline/engine/service_model.hpp"

namespace faultline {

/// The slots in use of the mean replica, as a fluid. Where tokens slow down as a replica fills, the
/// others take minutes to fill after one is lost, and are on time until they have.
class SlotFill {
 public:
  /// With more slots in use than `most_on_time`, requests are late.
  SlotFill(const StageModel& stage, double most_on_time)
      : stage_(stage), most_on_time_(most_on_time) {}

  void restart() { since_ = never; }

  /// Each healthy replica now gets requests at this rate. Only a change of the replicas is sudden,
  /// as the steps of a demand stand for a smooth curve.
  void set_rate(double now, double rate, bool is_sudden);

  /// If the rate will fill the replicas past `most_on_time`: when it does.
  [[nodiscard]] double on_time_until() const { return on_time_until_; }

  /// The rate, below the capacity, whose steady state has the slots in use of the last change.
  [[nodiscard]] double former_rate() const {
    return stage_.throughput(std::min(in_use_, stage_.slots - 1.0));
  }

 private:
  struct Filled {
    double in_use;
    double hours;
  };

  /// From `in_use_` up to `goal`, or as far as it gets in `most_hours`.
  [[nodiscard]] Filled fill(double goal, double most_hours) const;

  const StageModel& stage_;
  double most_on_time_;
  double since_ = never;
  double rate_ = 0;
  double in_use_ = 0;  // at `since_`
  double steady_ = 0;
  double on_time_until_ = -never;
};

}  // namespace faultline

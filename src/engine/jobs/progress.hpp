#pragma once

#include <algorithm>
#include <cstdint>

#include "faultline/engine/model.hpp"
#include "faultline/engine/outcome.hpp"

namespace faultline {

/// How much of the work is safe. A segment of computing is arithmetic: checkpoints are not events,
/// and nothing is booked until the segment ends.
class Progress {
 public:
  explicit Progress(const WorkPlan& plan)
      : plan_(plan),
        all_checkpoints_(plan.pieces - 1),
        cycle_(plan.interval + plan.cost),
        cycles_per_hour_(1 / cycle_) {}

  void restart() { saved_work_ = checkpoints_ = 0; }

  /// Begins a segment, and returns when the work will be done if nothing interrupts it.
  double begin_segment(double now) {
    segment_start_ = now;
    return now + std::max(0.0, plan_.work - saved_work_) + checkpoints_left() * plan_.cost;
  }

  /// Ends the segment, and returns the time since its last complete checkpoint.
  double end_segment(double now) {
    const double elapsed = now - segment_start_;
    if (plan_.continuous) {
      saved_work_ += elapsed;
      return 0;
    }
    const double written = std::min(whole_part(elapsed * cycles_per_hour_), checkpoints_left());
    checkpoints_ += written;
    saved_work_ = checkpoints_ * plan_.interval;
    return std::max(0.0, elapsed - written * cycle_);
  }

  void book_completed(Ledger& ledger) const {
    ledger[Account::productive] = plan_.work;
    ledger[Account::checkpoint] = all_checkpoints_ * plan_.cost;
  }

  /// At the horizon, `unsaved` time counts as kept: as work, then as part of a checkpoint.
  void book_unfinished(double unsaved, Ledger& ledger) const {
    const double work = checkpoints_left() > 0 ? std::min(unsaved, plan_.interval) : unsaved;
    ledger[Account::productive] = saved_work_ + work;
    ledger[Account::checkpoint] = checkpoints_ * plan_.cost + (unsaved - work);
  }

 private:
  [[nodiscard]] double checkpoints_left() const { return all_checkpoints_ - checkpoints_; }

  /// As std::floor, which is a library call on baseline x86-64, but a whole x may give x - 1. The
  /// checkpoint that ends at that very instant then counts as not quite written.
  static double whole_part(double x) { return (x - 0.5 + 0x1.8p52) - 0x1.8p52; }

  WorkPlan plan_;
  double all_checkpoints_;
  double cycle_;
  double cycles_per_hour_;
  double segment_start_ = 0;
  double saved_work_ = 0;
  double checkpoints_ = 0;
};

}  // namespace faultline

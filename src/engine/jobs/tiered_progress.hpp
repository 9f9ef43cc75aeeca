#pragma once

#include <array>

#include "faultline/engine/model.hpp"
#include "faultline/engine/outcome.hpp"

namespace faultline {

/// A point in the job's progress, with the time that it took to get there and was not lost.
struct ProgressPoint {
  double work = 0;
  double slowdown = 0;
  double stalled = 0;
  double pieces = 0;   // whose checkpoints are written
  double in_turn = 0;  // the stalls that the plan has for those pieces
  double serial = 0;   // checkpoints so far on the file system

  /// The hours of kept computing. They only rise along the work, so they order the points.
  [[nodiscard]] double total() const { return work + slowdown + stalled; }
};

/// Progress at a pace that may change, with checkpoints in tiers. Checkpoints are computed, and are
/// not events. The ledger is read off the current point, so a roll-back only has to restore an
/// earlier one.
class TieredProgress {
 public:
  explicit TieredProgress(const JobModel& job);

  void restart();
  void set_work(double work);
  [[nodiscard]] double work() const { return work_; }

  /// `pace` is the time that an hour of work takes.
  void advance(double hours, double pace);
  [[nodiscard]] double time_to_finish(double pace) const;

  /// The time until the next planned checkpoint begins. It is infinite in the last piece.
  [[nodiscard]] double time_to_checkpoint(double pace) const;

  // These two write an unplanned checkpoint to the file system, as a drain does.
  void stall(double hours) { now_.stalled += hours; }

  /// With `in_turn` the work has reached a checkpoint of the plan, and this one stands in for it.
  void complete_save(bool in_turn = false);

  /// Goes back to the latest checkpoint that survives. These return the time that is lost.
  double roll_back(BlastRadius blast_radius);

  /// Goes back to `clean`, from last_written(), or to the start if that is no longer kept.
  double roll_back_to(const ProgressPoint& clean);

  [[nodiscard]] const ProgressPoint& now() const { return now_; }
  [[nodiscard]] const ProgressPoint& last_written() const {
    return continuous_ ? now_ : stored_[last_].latest;
  }

  /// Index into JobModel::tiers of where the last roll-back came from.
  [[nodiscard]] std::size_t source() const { return source_; }

  void book(bool completed, Ledger& ledger) const;

 private:
  struct Stored {
    ProgressPoint latest;    // may not be persisted yet
    ProgressPoint previous;  // is persisted
  };

  [[nodiscard]] double stalls_within(double pieces) const;
  [[nodiscard]] ProgressPoint mark_after(double pieces, double pace) const;
  [[nodiscard]] double pieces_within(double hours, double pace) const;
  void write_checkpoints(const ProgressPoint& reached, double since, double pace);
  void drop_unpersisted();
  double go_back(std::size_t tier, const ProgressPoint& mark);

  // These handle saves that outlast their interval.
  [[nodiscard]] bool can_wait() const;
  void advance_with_waits(double hours, double pace);
  [[nodiscard]] double time_to_finish_with_waits(double pace) const;
  [[nodiscard]] double time_to_end_of_piece(double pace) const;
  double write_in_line(double hours, double pace);

  const TierPlan* tiers_;
  std::size_t last_;     // the file system
  std::size_t written_;  // tiers that are written in turn: all, or all but the last
  double work_ = 0;
  double piece_;
  double last_piece_ = 0;
  double all_stalls_ = 0;
  std::array<double, tier_count> stalls_of_turn_{};
  double keep_;
  bool continuous_;
  bool has_one_checkpoint_;  // there is one tier, and its saves are safe at once
  bool waits_ = can_wait();

  ProgressPoint now_;
  double in_stall_ = 0;  // of the checkpoint that is being written
  std::array<Stored, tier_count> stored_;
  double oldest_kept_ = 0;  // a serial
  std::size_t source_ = 0;
};

}  // namespace faultline

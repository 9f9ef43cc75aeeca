#pragma once

#include <algorithm>
#include <vector>

#include "engine/job/diagnosis.hpp"
#include "engine/job/tiered_progress.hpp"

namespace faultline {

/// A fault that the job runs with: a straggler, a corruption, or a crash or hang whose node was
/// not found. Its times are on the clock of computing time, which stands still in an outage.
struct Ailment {
  Fault fault;
  bool corrupts;
  bool in_unit;  // it lasts for as long as the job holds the unit
  double due;    // to be found, or to strike again
  double clears = never;
  double slowdown = 1;
  Verdict verdict{};
  double since = 0;  // of a corruption: the Mark::total() from which all is tainted
  Mark clean{};      // and the last checkpoint on the file system before that

  void corrupt_from(const TieredProgress& progress) {
    since = progress.now().total();
    clean = progress.last_written();
  }
};

class Ailments {
 public:
  void clear() {
    list_.clear();
    take_stock();
  }

  void add(const Ailment& ailment) {
    // Of corruptions that nobody will find, the first is the last to be rolled back.
    if (is_hopeless(ailment) && std::any_of(list_.begin(), list_.end(), is_hopeless)) return;
    list_.push_back(ailment);
    weigh(list_.size() - 1);
  }

  /// The slowest straggler sets it.
  [[nodiscard]] double pace() const { return pace_; }

  [[nodiscard]] double next_time() const { return next_time_; }

  Ailment pop() {
    const Ailment next = list_[next_];
    list_.erase(list_.begin() + static_cast<std::ptrdiff_t>(next_));
    take_stock();
    return next;
  }

  /// The job has stopped, and gone back to a checkpoint.
  void survive_restart(const TieredProgress& progress) {
    remove_if([&](Ailment& ailment) {
      if (!ailment.corrupts) return !ailment.in_unit;
      if (!taints(ailment, progress.now())) {
        ailment.corrupt_from(progress);
        return !ailment.in_unit;
      }
      // The clean one may not have been persisted.
      if (progress.last_written().total() < ailment.clean.total())
        ailment.clean = progress.last_written();
      return false;
    });
  }

  /// What a unit has done to the work stays when the unit goes.
  template <class StillHeld>
  void review_units(const Mark& now, StillHeld still_held) {
    remove_if([&](Ailment& ailment) {
      if (!ailment.in_unit || still_held(ailment.fault)) return false;
      ailment.in_unit = false;
      return !taints(ailment, now);
    });
  }

  [[nodiscard]] bool taint(const Mark& mark) const {
    return std::any_of(list_.begin(), list_.end(),
                       [&](const Ailment& ailment) { return taints(ailment, mark); });
  }

 private:
  static bool taints(const Ailment& ailment, const Mark& mark) {
    return ailment.corrupts && mark.total() > ailment.since;
  }

  static bool is_hopeless(const Ailment& ailment) {
    return ailment.corrupts && !ailment.in_unit && ailment.due == never;
  }

  template <class Gone>
  void remove_if(Gone gone) {
    if (list_.empty()) return;
    std::size_t kept = 0;
    for (Ailment& ailment : list_) {
      if (gone(ailment)) continue;
      if (&ailment != &list_[kept]) list_[kept] = ailment;
      ++kept;
    }
    if (kept == list_.size()) return;
    list_.resize(kept, list_.front());
    take_stock();
  }

  void take_stock() {
    pace_ = 1;
    next_time_ = never;
    for (std::size_t index = 0; index < list_.size(); ++index) weigh(index);
  }

  void weigh(std::size_t index) {
    const Ailment& ailment = list_[index];
    pace_ = std::max(pace_, ailment.slowdown);
    if (const double time = std::min(ailment.due, ailment.clears); time < next_time_) {
      next_time_ = time;
      next_ = index;
    }
  }

  std::vector<Ailment> list_;
  double pace_ = 1;
  double next_time_ = never;
  std::size_t next_ = 0;
};

}  // namespace faultline

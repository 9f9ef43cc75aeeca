#pragma once

#include "engine/event_heap.hpp"
#include "engine/event_log.hpp"
#include "engine/livelock_guard.hpp"
#include "faultline/engine/model.hpp"
#include "faultline/random/variate_stream.hpp"

namespace faultline {

/// Faults whose time is settled beforehand: planned events, and the relapses of uncured units.
class Calendar {
 public:
  Calendar(const Model& model, EventLog& log) : model_(model), log_(log) {
    if (model.cluster.relapse) relapses_.emplace(*model.cluster.relapse);
    for (std::uint32_t mode = 0; mode < model.cluster.modes.size(); ++mode) {
      if (model.cluster.modes[mode].schedule) planned_modes_.push_back(mode);
    }
  }

  void restart(TrajectoryKey key) {
    entries_.clear();
    livelock_guard_.restart();
    if (relapses_) relapses_->restart(key);
    if (planned_modes_.empty()) return;
    static constexpr Purpose purpose("hours of planned events");
    hours_seed_ = Stream(key, purpose).next();
    for (const std::uint32_t mode : planned_modes_) plan(mode, 0);
  }

  [[nodiscard]] double next_time() const { return entries_.next_time(); }

  Fault pop() {
    const Entry entry = entries_.pop();
    if (entry.turn == unplanned) {
      livelock_guard_.check(entry.time, "lengthen repair.relapse, or lower the miss of a stage");
      log_.note(entry.time, EventKind::relapse, entry.fault.first_node);
    } else {
      plan(entry.fault.mode, entry.turn + 1);
    }
    return entry.fault;
  }

  void add_relapse(const Fault& uncured, double now) {
    if (relapses_) expect_relapse(uncured, now + relapses_->next());
  }

  void expect_relapse(const Fault& uncured, double time) {
    entries_.push({time, uncured.without_clock(), unplanned});
  }

  void take_over_relapses(const Calendar& past) {
    past.entries_.for_each([&](const Entry& entry) {
      if (entry.turn == unplanned) entries_.push(entry);
    });
  }

 private:
  static constexpr std::uint64_t unplanned = UINT64_MAX;

  struct Entry {
    double time;
    Fault fault;
    std::uint64_t turn;
  };

  void plan(std::uint32_t mode_index, std::uint64_t turn) {
    const Mode& mode = model_.cluster.modes[mode_index];
    const auto unit = static_cast<std::uint32_t>(turn % mode.units());
    double time = mode.schedule->first + static_cast<double>(turn) * mode.schedule->between_turns;
    if (mode.schedule->at_any_hour) time -= hours_early(mode_index, turn);
    entries_.push({time, {mode_index, unit, mode.first_node_of(unit)}, turn});
  }

  /// Turns that are close move together, so that they overlap no more than they would have.
  [[nodiscard]] double hours_early(std::uint32_t mode, std::uint64_t turn) const {
    const double between = model_.cluster.modes[mode].schedule->between_turns;
    const std::uint64_t draw = between >= 2 * hours_per_day ? turn : 0;
    return std::min(between, hours_per_day) * open_uniform(mix(mix(hours_seed_ + mode) + draw));
  }

  const Model& model_;
  EventLog& log_;
  std::vector<std::uint32_t> planned_modes_;
  std::uint64_t hours_seed_ = 0;
  std::optional<VariateStream> relapses_;
  EventHeap<Entry> entries_;
  LivelockGuard livelock_guard_;
};

}  // namespace faultline

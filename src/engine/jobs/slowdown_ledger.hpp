#pragma once

#include <span>
#include <vector>

#include "engine/event_log.hpp"
#include "engine/slowdown_cause.hpp"

namespace faultline {

/// When the job was slowed, and by what. Entries lie along ProgressPoint::slowdown, so a roll-back
/// cuts off just those whose work it loses.
class SlowdownLedger {
 public:
  struct Interval {
    double from;
    double to;
  };

  void restart() { entries_.clear(); }

  /// The pace during `time` was the product of `steady`, `blameless` and the factors of `causes`,
  /// which has added `slowdown`. The part of `steady` never changes, and so gets no entry.
  [[gnu::noinline]] void add(Interval time, Interval slowdown, double steady, double blameless,
                             std::span<const SlowdownCause> causes) {
    cut_at(slowdown.from);
    double product = 1;
    double excess = 0;
    for (const SlowdownCause& cause : causes) {
      product *= cause.factor;
      excess += cause.factor - 1;
    }
    if (slowdown.to <= slowdown.from || time.to <= time.from) return;
    const double fault_free = steady * blameless;
    const double all = fault_free * product - 1;
    if (blameless > 1)
      entries_.push_back({time, slowdown, (fault_free - steady) / all, std::nullopt});
    for (const auto& [factor, mode] : causes) {
      if (factor <= 1) continue;
      entries_.push_back(
          {time, slowdown, fault_free * (product - 1) / all * (factor - 1) / excess, mode});
    }
  }

  /// `kept` is the slowdown of all the work that was kept.
  void close(double kept, Outcome& outcome, EventLog& log) {
    cut_at(kept);
    for (const auto& [time, slowdown, share, mode] : entries_) {
      const double hours = share * (slowdown.to - slowdown.from);
      if (mode) outcome.modes[*mode].slowdown += hours;
      if (log.keeps_slowdowns() && time.to > time.from) {
        log.slowdowns.push_back({time.from, time.to, hours, mode});
      }
    }
  }

 private:
  struct Entry {
    Interval time;
    Interval slowdown;
    double share;
    std::optional<std::uint32_t> mode;
  };

  void cut_at(double kept) {
    while (!entries_.empty() && entries_.back().slowdown.from >= kept) entries_.pop_back();
    for (auto entry = entries_.rbegin(); entry != entries_.rend() && entry->slowdown.to > kept;
         ++entry) {
      const double part =
          (kept - entry->slowdown.from) / (entry->slowdown.to - entry->slowdown.from);
      entry->time.to = entry->time.from + part * (entry->time.to - entry->time.from);
      entry->slowdown.to = kept;
    }
  }

  std::vector<Entry> entries_;
};

}  // namespace faultline

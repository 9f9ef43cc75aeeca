#pragma once

#include <vector>

#include "faultline/engine/outcome.hpp"

namespace faultline {

/// Counts the events of one trajectory's mechanisms and, for a trace, lists them.
class EventLog {
 public:
  void restart() {
    totals = {};
    slowdowns.clear();
  }

  /// Lists all events in `notes`, which must outlive the log.
  void keep_notes_in(std::vector<LoggedEvent>& notes) { notes_ = &notes; }

  void keep_slowdowns() { keeps_slowdowns_ = true; }
  [[nodiscard]] bool keeps_slowdowns() const { return keeps_slowdowns_; }

  /// The warm-up is traced, but not counted.
  void note(double now, EventKind what, std::optional<std::uint32_t> subject = {}) {
    totals.counts[static_cast<std::size_t>(what)] += now >= 0 ? 1 : 0;
    if (notes_ != nullptr) [[unlikely]] {
      keep({now, what, subject});
    }
  }

  MechanismTotals totals;
  std::vector<Slowdown> slowdowns;  // once the job has ended, and only if they are kept

 private:
  [[gnu::noinline]] void keep(const LoggedEvent& note) { notes_->push_back(note); }

  std::vector<LoggedEvent>* notes_ = nullptr;
  bool keeps_slowdowns_ = false;
};

}  // namespace faultline

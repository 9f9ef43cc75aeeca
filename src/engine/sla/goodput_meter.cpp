#include "engine/sla/goodput_meter.hpp"

#include <numeric>

#include "engine/sla/bill.hpp"

namespace faultline {

void GoodputMeter::restart() {
  kept_.restart();
  excused_.restart();
  phase_ = Phase::waiting;
  reached_ = lost_ = 0;
  is_excused_ = false;
}

void GoodputMeter::begin_phase(Phase begun, const JobState& job, double now) {
  if (begun == Phase::warming_up) return;
  end_phase(job.so_far(), now,
            begun == Phase::diagnosing ? std::optional(job.cause()) : std::nullopt);
  phase_ = begun;
}

/// A roll-back takes the latest work first, and may reach into earlier windows.
void GoodputMeter::end_phase(const Outcome& so_far, double now,
                             std::optional<std::uint32_t> cause) {
  if (phase_ == Phase::computing) {
    kept_.add(reached_, now);
    is_excused_ = false;
  } else if (is_excused_) {
    excused_.add(reached_, now);
  }
  reached_ = std::max(reached_, now);
  if (cause) blame(*cause);
  kept_.take_back(newly_lost(so_far), 1e-13 * reached_, is_excused_ ? &excused_ : nullptr);
}

/// Checkpoints and constant slowdown are spread evenly over the work that was kept.
ContractOutcome GoodputMeter::close(const Outcome& outcome, std::span<const Slowdown> slowdowns) {
  end_phase(outcome, outcome.wall_time, outcome.totals.spoilt_by);
  for (const auto& [start, end, hours, mode] : slowdowns) {
    const double rate = hours / (end - start);
    kept_.add(start, end, -rate);
    if (mode && plan_.excluded[*mode] != 0) excused_.add(start, end, rate);
  }
  const Windows windows(plan_.window(), outcome.wall_time);
  const std::vector<double>& kept = kept_.close(windows);
  const std::vector<double>& excused = excused_.close(windows);
  const double all_kept = std::accumulate(kept.begin(), kept.end(), 0.0);
  const double pace = all_kept > 0 ? outcome.ledger[Account::productive] / all_kept : 0;
  Bill bill(plan_.terms);
  for (std::size_t i = 0; i < windows.count(); ++i) {
    const double owed = windows.length(i) - excused[i];
    bill.add(owed > slack * windows.length(i) ? pace * kept[i] / owed : 1, windows.length(i));
  }
  return bill.outcome();
}

}  // namespace faultline

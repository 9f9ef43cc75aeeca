// Progress when a save can outlast its interval. The wait for it is part of the next one's stall.

#include <cmath>

#include "engine/jobs/tiered_progress.hpp"
#include "engine/jobs/turns.hpp"

namespace faultline {

/// Whether a save can ever wait for the one before. A pace of 1 is the worst case, as none is less.
bool TieredProgress::can_wait() const {
  const auto turns = turns_of({tiers_, written_}, piece_);
  return std::ranges::any_of(turns, [](const Turn& turn) { return turn.wait > 0; });
}

[[gnu::noinline]] void TieredProgress::advance_with_waits(double hours, double pace) {
  hours = write_in_line(hours, pace);
  const double stall =
      now_.pieces < last_piece_ ? std::max(0.0, hours - time_to_end_of_piece(pace)) : 0;
  const double done = (hours - stall) / pace;
  now_.work += done;
  now_.slowdown += done * (pace - 1);
  now_.stalled += stall;
  in_stall_ += stall;
}

[[gnu::noinline]] double TieredProgress::time_to_finish_with_waits(double pace) const {
  if (work_ >= WorkPlan::endless) return work_;
  TieredProgress ahead = *this;
  ahead.write_in_line(HUGE_VAL, pace);
  return std::max(0.0, ahead.now_.total() - now_.total() + (work_ - ahead.now_.work) * pace);
}

double TieredProgress::time_to_end_of_piece(double pace) const {
  return std::max(0.0, (now_.pieces + 1) * piece_ - now_.work) * pace;
}

/// Writes the checkpoints that `hours` are enough for, and returns what is left of them. Only a
/// tier's first turn is irregular, so it passes the others in one step.
double TieredProgress::write_in_line(double hours, double pace) {
  const auto turns = turns_of({tiers_, written_}, piece_ * pace);
  const auto reach = [&](double pieces, double wait) {
    now_.stalled -= in_stall_;
    in_stall_ = 0;
    now_ = mark_after(pieces, pace);
    now_.stalled += wait;
  };
  // Past 2^53 pieces a count no longer moves.
  while (now_.pieces < std::min(last_piece_, 0x1p52)) {
    const double to_go = time_to_end_of_piece(pace) - in_stall_;
    std::size_t due = 0;
    double wait = 0;
    double cost = 0;
    for (; due < written_ && std::fmod(now_.pieces + 1, tiers_[due].every) == 0; ++due) {
      cost += tiers_[due].cost;
      const auto& [latest, previous] = stored_[due];
      if (previous.total() >= latest.total()) continue;  // no save is under way
      wait = std::max(wait, tiers_[due].persist - (now_.total() + to_go - latest.total()));
    }
    if (hours < to_go + wait + cost) break;
    hours -= to_go + wait + cost;
    reach(now_.pieces + 1, wait);
    for (std::size_t tier = 0; tier < due; ++tier) {
      stored_[tier] = {now_, tiers_[tier].persist > 0 ? stored_[tier].latest : now_};
    }

    // The last turn that fits is left to the steps above, which keep the save before it too.
    for (std::size_t tier = due; tier-- > 0;) {
      const double every = tiers_[tier].every;
      const double slower = tier + 1 < written_ ? tiers_[tier + 1].every : WorkPlan::endless;
      const double room =
          std::min(last_piece_ - now_.pieces, slower - std::fmod(now_.pieces, slower));
      const double passed = std::floor(std::min(hours / turns[tier].time, room / every)) - 1;
      if (passed < 1) continue;
      hours -= passed * turns[tier].time;
      const double without_waits = every * piece_ * pace + stalls_of_turn_[tier];
      reach(now_.pieces + passed * every, passed * (turns[tier].time - without_waits));
      for (std::size_t faster = 0; faster <= tier; ++faster) stored_[faster].latest = now_;
    }
  }
  return hours;
}

}  // namespace faultline

#include "engine/jobs/tiered_progress.hpp"

#include <algorithm>
#include <cmath>

namespace faultline {
namespace {

constexpr ProgressPoint nothing_stored{-1};

/// As std::floor for x >= 0, which is a library call on baseline x86-64.
double whole(double x) {
  return x < 0x1p52 ? static_cast<double>(static_cast<std::int64_t>(x)) : x;
}

/// An assignment would load pairs of fields, and so wait until the stores of each had finished.
void copy_fresh(const ProgressPoint& from, ProgressPoint& to) {
  const auto& [work, slowdown, stalled, pieces, in_turn, serial] = from;
  to.work = work;
  to.slowdown = slowdown;
  to.stalled = stalled;
  to.pieces = pieces;
  to.in_turn = in_turn;
  to.serial = serial;
}

}  // namespace

TieredProgress::TieredProgress(const JobModel& job)
    : tiers_(job.tiers.data()),
      last_(job.tiers.size() - 1),
      written_(last_ + (job.tiers.back().every > 0 ? 1 : 0)),
      piece_(job.piece),
      keep_(job.checkpoints_kept),
      continuous_(job.plan.continuous),
      has_one_checkpoint_(last_ == 0 && tiers_[0].persist == 0) {
  set_work(job.plan.work);
  for (std::size_t tier = 0; tier < written_; ++tier) {
    stalls_of_turn_[tier] = stalls_within(tiers_[tier].every);
  }
}

void TieredProgress::set_work(double work) {
  work_ = work;
  last_piece_ = work <= piece_ ? 0 : pieces_of(work, piece_) - 1;
  all_stalls_ = stalls_within(last_piece_);
}

void TieredProgress::restart() {
  now_ = {};
  in_stall_ = oldest_kept_ = 0;
  stored_.fill({nothing_stored, nothing_stored});
  stored_[last_] = {};
  source_ = last_;
}

void TieredProgress::advance(double hours, double pace) {
  if (waits_) return advance_with_waits(hours, pace);
  // The time since the last piece's checkpoint, had it all gone at this pace.
  double elapsed = (now_.work - now_.pieces * piece_) * pace + in_stall_ + hours;
  now_.stalled -= in_stall_;
  if (elapsed >= piece_ * pace) {
    const double pieces = std::min(last_piece_, pieces_within(elapsed, pace));
    if (pieces > now_.pieces) {
      const ProgressPoint reached = mark_after(pieces, pace);
      elapsed -= (pieces - now_.pieces) * piece_ * pace + reached.stalled - now_.stalled;
      if (has_one_checkpoint_ && written_ == 1) {
        copy_fresh(reached, stored_[0].latest);
      } else {
        write_checkpoints(reached, elapsed, pace);
      }
      copy_fresh(reached, now_);
    }
  }
  in_stall_ = now_.pieces < last_piece_ ? std::max(0.0, elapsed - piece_ * pace) : 0;
  const double in_piece = pace == 1 ? elapsed - in_stall_ : (elapsed - in_stall_) / pace;
  const double done = std::max(0.0, now_.pieces * piece_ + in_piece - now_.work);
  now_.work += done;
  now_.slowdown += done * (pace - 1);
  now_.stalled += in_stall_;
}

double TieredProgress::time_to_finish(double pace) const {
  if (waits_) return time_to_finish_with_waits(pace);
  return std::max(0.0, (work_ - now_.work) * pace + (all_stalls_ - now_.in_turn - in_stall_));
}

double TieredProgress::time_to_checkpoint(double pace) const {
  return now_.pieces < last_piece_ ? time_to_end_of_piece(pace) : HUGE_VAL;
}

void TieredProgress::complete_save(bool in_turn) {
  // It stands in for a checkpoint that was under way. One that costs nothing may be done already.
  const bool due = in_turn && time_to_checkpoint(1) < piece_ / 2;
  if (in_stall_ > 0 || due) now_.in_turn = stalls_within(++now_.pieces);
  in_stall_ = 0;
  ++now_.serial;
  stored_[last_] = {now_, now_};
}

double TieredProgress::roll_back(BlastRadius blast_radius) {
  if (continuous_) return 0;
  drop_unpersisted();
  if (has_one_checkpoint_) return go_back(0, stored_[0].latest);
  std::size_t best = last_;
  for (std::size_t tier = last_; tier-- > 0;) {
    if (blast_radius > tiers_[tier].survives) stored_[tier] = {nothing_stored, nothing_stored};
    if (stored_[tier].latest.total() >= stored_[best].latest.total()) best = tier;
  }
  return go_back(best, stored_[best].latest);
}

double TieredProgress::roll_back_to(const ProgressPoint& clean) {
  ProgressPoint target = clean;
  if (!continuous_) {
    drop_unpersisted();
    if (stored_[last_].latest.total() < target.total()) target = stored_[last_].latest;
    if (target.serial < oldest_kept_) {
      target = {};
      oldest_kept_ = 0;
    }
  }
  stored_.fill({nothing_stored, nothing_stored});
  stored_[last_] = {target, target};
  return go_back(last_, target);
}

void TieredProgress::book(bool completed, Ledger& ledger) const {
  ledger[Account::productive] = completed ? work_ : now_.work;
  ledger[Account::slowdown] = std::max(0.0, now_.slowdown);
  ledger[Account::checkpoint] = std::max(0.0, now_.stalled);
}

double TieredProgress::stalls_within(double pieces) const {
  if (written_ == 0) return 0;
  double stalls = tiers_[0].cost * pieces;
  for (std::size_t tier = 1; tier < written_; ++tier) {
    stalls += tiers_[tier].cost * whole(pieces / tiers_[tier].every);
  }
  return stalls;
}

/// Where the checkpoints after so many pieces are written. The time of a stall under way is not
/// in now_.
ProgressPoint TieredProgress::mark_after(double pieces, double pace) const {
  const double work = pieces * piece_;
  const double every = tiers_[last_].every;
  const double more = every == 1  ? pieces - now_.pieces
                      : every > 0 ? whole(pieces / every) - whole(now_.pieces / every)
                                  : 0;
  const double in_turn = stalls_within(pieces);
  return {work,
          now_.slowdown + (work - now_.work) * (pace - 1),
          now_.stalled + (in_turn - now_.in_turn),
          pieces,
          in_turn,
          now_.serial + more};
}

/// The pieces that are written `hours` after the last one was. Each tier's turn is a whole number
/// of turns of the one before, so this is reading off the digits of a mixed radix.
double TieredProgress::pieces_within(double hours, double pace) const {
  if (written_ <= 1) return now_.pieces + whole(hours / (piece_ * pace + tiers_[0].cost));
  const double longest = tiers_[written_ - 1].every;
  double pieces = whole(now_.pieces / longest) * longest;
  hours += (now_.pieces - pieces) * piece_ * pace + stalls_within(now_.pieces - pieces);
  for (std::size_t tier = written_; tier-- > 0;) {
    const double every = tiers_[tier].every;
    const double turn = every * piece_ * pace + stalls_of_turn_[tier];
    double turns = whole(std::max(0.0, hours / turn));
    if (tier + 1 < written_) turns = std::min(turns, tiers_[tier + 1].every / every - 1);
    pieces += turns * every;
    hours -= turns * turn;
  }
  return pieces;
}

/// Stores each tier's checkpoints up to `reached`, which was written `since` hours ago.
void TieredProgress::write_checkpoints(const ProgressPoint& reached, double since, double pace) {
  for (std::size_t tier = 0; tier < written_; ++tier) {
    const double every = tiers_[tier].every;
    const double last = tier == 0 ? reached.pieces : whole(reached.pieces / every) * every;
    if (last <= now_.pieces) return;
    const ProgressPoint latest = last == reached.pieces ? reached : mark_after(last, pace);
    Stored& stored = stored_[tier];
    if (tiers_[tier].persist == 0 ||
        reached.total() - latest.total() + since >= tiers_[tier].persist) {
      copy_fresh(latest, stored.previous);
    } else {
      copy_fresh(last - every > now_.pieces ? mark_after(last - every, pace) : stored.latest,
                 stored.previous);
    }
    copy_fresh(latest, stored.latest);
  }
}

void TieredProgress::drop_unpersisted() {
  for (std::size_t tier = 0; !has_one_checkpoint_ && tier <= last_; ++tier) {
    if (tiers_[tier].persist == 0) continue;
    Stored& stored = stored_[tier];
    if (now_.total() - stored.latest.total() < tiers_[tier].persist) {
      copy_fresh(stored.previous, stored.latest);
    }
    copy_fresh(stored.latest, stored.previous);
  }
  oldest_kept_ = std::max(oldest_kept_, stored_[last_].latest.serial - keep_ + 1);
}

double TieredProgress::go_back(std::size_t tier, const ProgressPoint& mark) {
  const double lost = std::max(0.0, now_.total() - mark.total());
  copy_fresh(mark, now_);
  in_stall_ = 0;
  source_ = tier;
  return lost;
}

}  // namespace faultline

// EASY backfill: only the head of the queue has a reservation.

#include "engine/scheduling/scheduler.hpp"

namespace faultline {

void Scheduler::reserve_for_head(double now) {
  const bool still_holds =
      std::exchange(reserved_for_, head_) == head_ && head_reservation_.last_end() > now + instant;
  if (!still_holds) head_reservation_.make(request_of(jobs_[head_].kind), now);
}

/// Starts, in the order of the queue, each job that fits and delays no reservation.
void Scheduler::backfill(Round round, double now) {
  while (true) {
    JobId first = no_job;
    for (const JobQueue::Line& line : queue_.lines()) {
      const Kind& kind = kinds_[line.kind];
      if (!pool_.fits(kind.request) || !takes_part(kind, round)) continue;
      double longest = longest_run(kind, now);
      if (has_profile_) longest = std::min(longest, profile_.longest_run(kind.request.gpus));
      const JobId job = queue_.first_within(line, longest);
      if (job != no_job && goes_before(job, first)) first = job;
    }
    if (first == no_job) return;
    if (try_start(first, now) && has_profile_) {
      profile_.reserve(request_of(jobs_[first].kind).gpus, jobs_[first].run_time, now);
    }
  }
}

}  // namespace faultline

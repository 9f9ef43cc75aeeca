// Slurm's backfill: the first `depth` jobs that must wait each have a reservation. That of the head
// knows racks and shared nodes, and the others are by the count of GPUs.

#include "engine/scheduling/scheduler.hpp"

namespace faultline {

void Scheduler::draw_up_profile(double now) {
  const std::int64_t free_nodes = pool_.free_nodes() - spec_.reserve;
  profile_.restart(now, free_nodes * pool_.gpus_per_node() + pool_.idle_shared_gpus());
  for (const ExpectedEnds::End& end : ends_.in_order()) {
    profile_.add_release(end.time, pool_.gpus_of(end.job));
  }
  for (const JobQueue::Line& line : queue_.lines()) kinds_[line.kind].next_place = 0;
  reservations_in_profile_ = 0;
  has_profile_ = true;
}

JobId Scheduler::next_to_reserve(Round round) const {
  JobId next = no_job;
  for (const JobQueue::Line& line : queue_.lines()) {
    const Kind& kind = kinds_[line.kind];
    const JobId job = takes_part(kind, round) ? queue_.first_from(line, kind.next_place) : no_job;
    if (job != no_job && goes_before(job, next)) next = job;
  }
  return next;
}

void Scheduler::backfill_conservatively(Round round, double now) {
  if (!has_profile_) draw_up_profile(now);
  while (reservations_in_profile_ < spec_.depth) {
    const JobId job = next_to_reserve(round);
    if (job == no_job) return;
    const JobRecord& record = jobs_[job];
    Kind& kind = kinds_[record.kind];
    kind.next_place = record.place + 1;
    const std::int64_t gpus = kind.request.gpus;
    const bool starts = pool_.fits(kind.request) && record.run_time <= longest_run(kind, now) &&
                        record.run_time <= profile_.longest_run(gpus) && try_start(job, now);
    const double earliest = job == head_ ? head_reservation_.last_end() - 2 * instant
                            : starts     ? now
                                         : now + instant;
    profile_.reserve(gpus, record.run_time, earliest);
    if (starts && !any_queued_job_fits()) return;
    reservations_in_profile_ += starts ? 0 : 1;
  }
  backfill(round, now);
}

}  // namespace faultline

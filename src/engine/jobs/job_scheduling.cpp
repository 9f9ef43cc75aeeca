// What happens to a job only on a shared cluster: it queues, is evicted, and inherits faults.

#include "engine/jobs/job.hpp"

namespace faultline {

void Job::submit(TrajectoryKey key, double work, double now) {
  restart(key);
  progress_.set_work(work);
  wait_in_queue(now);
}

double Job::on_evicted(double now, bool may_save) {
  if (may_save && phase() == Phase::computing) {
    // The job has had notice, and has timed its checkpoint to end now.
    catch_up(std::max(caught_up_, now - job_.drain_cost));
    progress_.stall(now - std::exchange(caught_up_, now));
    progress_.complete_save();
  }
  catch_up(now);
  ladder_.step_off(now);
  const double lost = progress_.roll_back(BlastRadius::cluster);
  saved_at_ = never;
  grows_at_checkpoint_ = saves_in_turn_ = false;
  restart_ = delay(JobModel::restart_delay).next();
  first_rung_ = 0;
  leave_nodes();
  wait_in_queue(now);
  return lost;
}

/// Checkpoints in memory and on local disks go with the nodes.
void Job::on_requeued() {
  lose_more(progress_.roll_back(BlastRadius::cluster));
  leave_nodes();
}

void Job::leave_nodes() {
  latent_.survive_restart(progress_);
  latent_.leave_all_units(progress_.now());
  replicas_.restart();
  local_ = must_reseat_ = false;
  while (can_restart_in_place() && first_rung_ + 1 < job_.ladder.size()) ++first_rung_;
}

void Job::on_unit_withdrawn(const Fault& fault, double now) {
  catch_up(now);
  if (phase() == Phase::computing) {
    begin_saving(fault.mode, {}, now);
    plan(now);
  } else if (phase() == Phase::restarting) {
    interrupt(fault.mode, now, progress_.roll_back(modes_[fault.mode].blast_radius), {});
  }
}

SlowdownCause Job::slowdown() const {
  const SlowdownCause straggler = latent_.slowest();
  const SlowdownCause& heat = allocation_pace_.cooling;
  return {straggler.factor * heat.factor, (heat.factor > straggler.factor ? heat : straggler).mode};
}

double Job::time_left(double now) {
  catch_up(now);
  return progress_.time_to_finish(phase() == Phase::computing ? pace() : job_.steady_pace);
}

Ledger Job::progress_at(double now) {
  catch_up(now);
  Ledger accounts = so_far().ledger;
  progress_.book(false, accounts);
  return accounts;
}

void Job::list_latent_faults(double now, std::vector<LatentFault>& faults) {
  catch_up(std::max(now, caught_up_));
  latent_.list_in_units(uptime_, faults);
}

void Job::inherit(LatentFault latent, double now) {
  if (latent_.has_in_unit(latent.fault)) return;
  catch_up(now);
  latent.due += uptime_;
  latent.clears += uptime_;
  latent_.add(latent, progress_);
  if (phase() == Phase::computing) plan(now);
}

}  // namespace faultline

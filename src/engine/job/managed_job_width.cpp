#include "engine/job/managed_job.hpp"

namespace faultline {

bool ManagedJob::gather(ManagedFleet& /*own*/, double now) {
  const bool complete = take_nodes(now);
  if (elastic_.policy == Elasticity::wait) return complete;
  if (local_ && replicas_.live() >= elastic_.min_replicas) return true;
  if (local_) join_outage(Extent::none);
  if (!choose_width(now)) return false;
  if (width_ < elastic_.replicas) log_.note(now, Happening::shrinks, width_);
  return true;
}

/// False if the job waits.
bool ManagedJob::choose_width(double now) {
  if (by_replica()) {
    replicas_.revive_whole();
    width_ = replicas_.live();
    return width_ >= elastic_.min_replicas && fleet_.ready_at() <= now;
  }
  width_ = fleet_.ready_nodes(now) / elastic_.replica_nodes;
  if (width_ < elastic_.min_replicas) return false;
  if (width_ < widest()) {
    // It waits for slow spares only if that costs less than starting without them.
    const double wait = fleet_.ready_at() - now;
    const double gain = 1 - static_cast<double>(width_) / widest();
    if (wait < std::min(gain * time_unrestarted(width_), gain * wait + growth_cost())) return false;
  }
  if (width_ < elastic_.replicas) fleet_.confine_job(width_ * elastic_.replica_nodes);
  return true;
}

double ManagedJob::fault_rate(std::uint32_t width) const {
  return elastic_.fault_rate * width / elastic_.replicas;
}

/// Until a fault restarts the job, when it can grow for nothing, or until it ends.
double ManagedJob::time_unrestarted(std::uint32_t width) const {
  return std::min(1 / fault_rate(width),
                  progress_.time_to_finish(static_cast<double>(elastic_.replicas) / width));
}

bool ManagedJob::can_stop_locally(const Mode& mode) const {
  return by_replica() && !mode.of_job && !saving() && (local_ || phase() == Phase::computing);
}

/// The whole job stalls until the fault is noticed, and goes on without the replicas that it hit.
Response ManagedJob::stop_locally(const Fault& fault, Extent lost, double now) {
  const bool computing = phase() == Phase::computing;
  local_extent_ = computing ? lost : std::max(local_extent_, lost);
  const double reload = streams_of(fault.mode).restart->next();
  if (phase() == Phase::finding) {
    replicas_.hit(fault, now, reload);
    return {};
  }
  const std::uint32_t live = replicas_.live();
  const Verdict verdict = judge(fault.mode);
  replicas_.hit(fault, now + verdict.detect + verdict.diagnose, reload);
  if (replicas_.live() == live) {
    must_reseat_ = true;
    return {false, {}, true};
  }
  if (replicas_.live() < elastic_.min_replicas) {
    interrupt(fault.mode, now, progress_.roll_back(local_extent_), verdict);
  } else {
    pause(fault.mode, now, 0, {verdict.detect, 0, {}});
    log_.note(now, Happening::stalls);
    restart_ = reload;  // of the whole job, should further faults leave too few replicas
    local_ = true;
  }
  return blame(verdict, fault, now);
}

/// True if the job then has all its nodes, and all are ready.
bool ManagedJob::take_nodes(double now) {
  ailments_.review_units(progress_.now(), fleet_);
  const bool complete = fleet_.top_up(now);
  if (by_replica()) replicas_.reseat(now);
  if (!fleet_.released().empty()) ailments_.review_units(progress_.now(), fleet_);
  must_reseat_ = false;
  return complete;
}

/// In a drain the job holds faulty nodes, and is about to stop anyway.
void ManagedJob::follow_fleet(double now) {
  if (saving()) return;
  catch_up(now);
  take_nodes(now);
  read_fleet(now);
  plan(now);
}

void ManagedJob::read_fleet(double now) {
  fleet_pace_ = fleet_.pace();
  outer_pace_ = model_.steady_pace * fleet_pace_.product;
  if (elastic_.policy == Elasticity::wait) return;
  if (by_replica()) {
    width_ = replicas_.live();
    wider_at_ = replicas_.next_return();
    narrowness_.mode = replicas_.blame();
  } else {
    const bool spares_are_up = fleet_.ready_nodes(now) / elastic_.replica_nodes == widest();
    wider_at_ = std::max(may_grow_at_, spares_are_up ? 0 : fleet_.ready_at());
    if (widest() <= width_) wider_at_ = never;
    grows_at_checkpoint_ &= widest() > width_;
    // Once its nodes are back, the mode that took them stays to blame until the job has grown.
    if (!fleet_.job_is_whole() || !narrowness_.mode)
      narrowness_.mode = fleet_.blame_for_nodes_out();
  }
  narrowness_.factor = static_cast<double>(elastic_.replicas) / width_;
  outer_pace_ *= narrowness_.factor;
}

void ManagedJob::widen(double now) {
  if (by_replica()) {
    replicas_.welcome_back(now);
    return read_fleet(now);
  }
  const double gain = 1 - static_cast<double>(width_) / widest();
  if (gain * time_unrestarted(width_) < growth_cost()) {
    wider_at_ = never;
    grows_at_checkpoint_ = false;
    return;
  }
  // Where a fault may well restart the job first, it stops no sooner than it would have anyway.
  const bool has_plan = model_.piece < WorkPlan::endless;
  const double between_checkpoints = std::min(model_.piece, model_.plan.work) * pace();
  if (has_plan && !grows_at_checkpoint_ && fault_rate(width_) * between_checkpoints > gain) {
    grows_at_checkpoint_ = true;
    return;
  }
  saves_in_turn_ = grows_at_checkpoint_;
  begin_saving(elastic_.grow_mode, {}, now);
}

}  // namespace faultline

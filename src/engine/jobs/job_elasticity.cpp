#include "engine/jobs/job.hpp"

namespace faultline {

/// Takes nodes, and decides whether they are enough to restart. False if the job goes on waiting.
bool Job::acquire_nodes(double now) {
  const bool complete = take_nodes(now);
  if (elastic_.policy == Elasticity::wait) return complete;
  if (local_ && replicas_.live() >= elastic_.min_replicas) return true;
  if (local_) join_outage(BlastRadius::none);
  if (!choose_width(now)) return false;
  if (width_ < elastic_.replicas) log_.note(now, EventKind::shrinks, width_);
  return true;
}

/// Sets the number of replicas to restart with. False if the job should wait for more nodes.
bool Job::choose_width(double now) {
  if (by_replica()) {
    replicas_.revive_whole();
    width_ = replicas_.live();
    return width_ >= elastic_.min_replicas && nodes_.ready_at() <= now;
  }
  width_ = nodes_.ready_nodes(now) / elastic_.replica_nodes;
  if (width_ < elastic_.min_replicas) return false;
  if (width_ < widest()) {
    // It waits for slow spares only if that costs less than starting without them.
    const double wait = nodes_.ready_at() - now;
    const double gain = 1 - static_cast<double>(width_) / widest();
    if (wait < std::min(gain * time_unrestarted(width_), gain * wait + growth_cost())) return false;
  }
  if (width_ < elastic_.replicas) nodes_.confine(width_ * elastic_.replica_nodes);
  return true;
}

double Job::fault_rate(std::uint32_t width) const {
  return elastic_.fault_rate * width / elastic_.replicas;
}

/// The expected time until the job ends or a fault restarts it, when growing costs nothing.
double Job::time_unrestarted(std::uint32_t width) const {
  return std::min(1 / fault_rate(width),
                  progress_.time_to_finish(static_cast<double>(elastic_.replicas) / width));
}

bool Job::can_stop_locally(const Mode& mode) const {
  return by_replica() && !mode.of_job && !saving() && (local_ || phase() == Phase::computing);
}

/// The whole job stalls until the fault is noticed, and goes on without the replicas that it hit.
Response Job::stop_locally(const Fault& fault, BlastRadius lost, double now) {
  const bool computing = phase() == Phase::computing;
  local_blast_radius_ = computing ? lost : std::max(local_blast_radius_, lost);
  const double reload = streams_of(fault.mode).restart->next();
  if (phase() == Phase::diagnosing) {
    replicas_.hit(fault, now, reload);
    return {};
  }
  const std::uint32_t live = replicas_.live();
  const Verdict verdict = judge(fault.mode);
  replicas_.hit(fault, now + verdict.detect + verdict.diagnose, reload);
  if (replicas_.live() == live) {
    must_reseat_ = true;
    return {.skips_diagnosis = true};
  }
  if (replicas_.live() < elastic_.min_replicas) {
    interrupt(fault.mode, now, progress_.roll_back(local_blast_radius_), verdict);
  } else {
    pause(fault.mode, now, 0, {verdict.detect, 0, {}});
    log_.note(now, EventKind::stalls);
    restart_ = reload;  // of the whole job, should further faults leave too few replicas
    local_ = true;
  }
  return blame(verdict, fault, now);
}

/// True if the job then has all its nodes, and all are ready.
bool Job::take_nodes(double now) {
  review_released();
  const bool complete = nodes_.top_up(now);
  if (by_replica()) replicas_.reseat(now);
  review_released();
  must_reseat_ = false;
  return complete;
}

void Job::review_released() {
  latent_.review_units(progress_.now(), nodes_);
  released_.clear();
}

/// In a drain the job holds faulty nodes, and is about to stop anyway.
void Job::follow_allocation(double now) {
  if (saving()) return;
  catch_up(now);
  take_nodes(now);
  read_allocation(now);
  plan(now);
}

void Job::read_allocation(double now) {
  allocation_pace_ = nodes_.pace();
  outer_pace_ = job_.steady_pace * allocation_pace_.product;
  if (elastic_.policy == Elasticity::wait) return;
  if (by_replica()) {
    width_ = replicas_.live();
    wider_at_ = replicas_.next_return();
    narrowness_.mode = replicas_.blame();
  } else {
    const bool spares_are_up = nodes_.ready_nodes(now) / elastic_.replica_nodes == widest();
    wider_at_ = std::max(may_grow_at_, spares_are_up ? -never : nodes_.ready_at());
    if (widest() <= width_) wider_at_ = never;
    grows_at_checkpoint_ &= widest() > width_;
    // Once its nodes are back, the mode that took them stays to blame until the job has grown.
    if (!nodes_.is_whole() || !narrowness_.mode)
      narrowness_.mode = nodes_.draw_blame_for_nodes_out();
  }
  narrowness_.factor = static_cast<double>(elastic_.replicas) / width_;
  outer_pace_ *= narrowness_.factor;
}

void Job::widen(double now) {
  if (by_replica()) {
    replicas_.welcome_back(now);
    return read_allocation(now);
  }
  const double gain = 1 - static_cast<double>(width_) / widest();
  if (gain * time_unrestarted(width_) < growth_cost()) {
    wider_at_ = never;
    grows_at_checkpoint_ = false;
    return;
  }
  // Where a fault may well restart the job first, it stops no sooner than it would have anyway.
  const bool has_plan = job_.piece < WorkPlan::endless;
  const double between_checkpoints = std::min(job_.piece, progress_.work()) * pace();
  if (has_plan && !grows_at_checkpoint_ && fault_rate(width_) * between_checkpoints > gain) {
    grows_at_checkpoint_ = true;
    return;
  }
  saves_in_turn_ = grows_at_checkpoint_;
  begin_saving(elastic_.grow_mode, {}, now);
}

}  // namespace faultline

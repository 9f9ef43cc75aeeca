#include "engine/jobs/job.hpp"

namespace faultline {

Job::Job(const Model& model, const JobModel& job, Allocation& nodes, EventLog& log)
    : JobState(job, model.cluster.modes),
      job_(job),
      modes_(model.cluster.modes),
      horizon_(model.shared ? never : model.horizon),
      elastic_(job.elastic),
      adapts_(elastic_.policy != Elasticity::wait || model.cluster.heat || model.cluster.fabric),
      nodes_(nodes),
      released_(nodes.released()),
      log_(log),
      progress_(job),
      latent_(modes_),
      diagnosis_(job, modes_),
      ladder_(job, log),
      replicas_(elastic_, modes_.size(), nodes, log),
      stalls_(elastic_.stall) {
  for (const TierPlan& tier : job.tiers) loads_.emplace_back(tier.load);
}

void Job::restart(TrajectoryKey key) {
  open(key);
  progress_.restart();
  slowdowns_.restart();
  latent_.clear();
  diagnosis_.restart(key);
  ladder_.restart(key);
  replicas_.restart();
  stalls_.restart(key);
  livelock_guard_.restart();
  for (VariateStream& stream : loads_) stream.restart(key);
  uptime_ = 0;
  window_ends_ = -never;
  outer_pace_ = job_.steady_pace;
  saved_at_ = wider_at_ = never;
  allocation_pace_ = {};
  narrowness_ = {};
  local_ = must_reseat_ = grows_at_checkpoint_ = saves_in_turn_ = false;
}

bool Job::on_nodes_offered(double now) {
  if (!acquire_nodes(now)) return false;
  if (end_waiting(now)) {
    on_restarted(now);
  } else {
    begin_restart(now);
  }
  return true;
}

void Job::begin_restart(double now) {
  if (local_) {
    enter(Phase::restarting, now, now + stalls_.next());
    return;
  }
  const std::size_t tier = progress_.source();
  if (job_.tiers.size() > 1) {
    log_.note(now, after(EventKind::from_memory, static_cast<std::size_t>(job_.tiers[tier].tier)));
  }
  const double up = ladder_.climb(first_rung_, std::max(now, window_ends_));
  enter(Phase::restarting, now, up + restart_ + loads_[tier].next());
}

void Job::on_restarted(double now) {
  ladder_.step_off(now);
  end_outage(now);
  caught_up_ = now;
  if (adapts_) {
    may_grow_at_ = now + elastic_.grow_after;
    if (has_cooled()) nodes_.reconnect();
    if (!nodes_.is_whole()) take_nodes(now);
    read_allocation(now);
  }
  plan(now);
}

TimerResult Job::on_timer(double now) {
  catch_up(now);
  livelock_guard_.check(
      now, "give detect or diagnosis.relapse a time, or lower the chance of a wrong diagnosis");
  TimerResult result;
  if (next_ == Next::saved) {
    progress_.complete_save(saves_in_turn_);
    const double lost = progress_.roll_back(modes_[drain_mode_].blast_radius);
    interrupt(drain_mode_, now, lost, drain_verdict_);
    result.response.interrupts = true;
  } else if (next_ == Next::done_but_corrupt) {
    const double detect = std::max(0.0, latent_.next_discovery() - uptime_);
    latent_.search_on(detect);
    result = handle_latent_fault(latent_.pop_corruption(), now, detect);
  } else if (next_ == Next::may_grow) {
    widen(now);
  } else {
    result = handle_latent_fault(latent_.pop(), now);
  }
  if (!result.response.interrupts) plan(now);
  return result;
}

Outcome& Job::finish(double horizon) {
  Outcome& outcome = close(horizon, ends_with_the_work());
  catch_up(outcome.wall_time);
  ladder_.step_off(outcome.wall_time);
  log_.totals.corrupted = latent_.taint(progress_.now());
  if (log_.totals.corrupted) lose_corrupt_work();
  log_.totals.never_found = latent_.taint_for_good(progress_.now());
  progress_.book(outcome.completed, ledger());
  slowdowns_.close(progress_.now().slowdown, outcome, log_);
  return outcome;
}

/// At the horizon, work that a later discovery would roll back does not count as kept.
void Job::lose_corrupt_work() {
  if (const std::optional<LatentFault> first = latent_.first_findable(progress_.now())) {
    log_.totals.spoilt_by = first->fault.mode;
    lose(first->fault.mode, progress_.roll_back_to(first->clean));
  }
}

/// Books the computing since the last call, at the pace that has held since then.
void Job::catch_up(double now) {
  if (phase() != Phase::computing) return;
  const double hours = now - std::exchange(caught_up_, now);
  uptime_ += hours;
  if (saving()) return progress_.stall(hours);
  const double before = progress_.now().slowdown;
  progress_.advance(hours, pace());
  if (!job_.pace_varies) return;
  const std::array causes{latent_.slowest(), narrowness_, allocation_pace_.cooling,
                          allocation_pace_.network_faults};
  slowdowns_.add({now - hours, now}, {before, progress_.now().slowdown}, job_.steady_pace,
                 allocation_pace_.healthy_network, causes);
}

/// Finds the earliest timer or the end of the work, and makes that the end of the phase.
double Job::plan(double now) {
  next_ = saving()                           ? Next::saved
          : latent_.next_discovery() < never ? Next::done_but_corrupt
                                             : Next::done;
  double until = saving() ? saved_at_ : now + progress_.time_to_finish(pace());
  if (const double due = now + std::max(0.0, latent_.next_time() - uptime_); due < until) {
    next_ = Next::latent_fault_due;
    until = due;
  }
  const double wider_at =
      grows_at_checkpoint_ ? now + progress_.time_to_checkpoint(pace()) : wider_at_;
  if (const double due = std::max(now, wider_at); due < until && !saving()) {
    next_ = Next::may_grow;
    until = due;
  }
  return enter(Phase::computing, now, until);
}

void Job::begin_saving(std::uint32_t mode, const Verdict& verdict, double now) {
  if (saving()) return;
  log_.note(now, EventKind::drain);
  saved_at_ = now + job_.drain_cost;
  drain_mode_ = mode;
  drain_verdict_ = verdict;
}

void Job::pause(std::uint32_t mode, double now, double lost, const Verdict& verdict) {
  if (phase() == Phase::computing) {
    stop_computing(now, lost);
  } else {
    ladder_.step_off(now);
    end_restart(now);
    ledger()[Account::lost] += lost;
  }
  saved_at_ = never;
  grows_at_checkpoint_ = saves_in_turn_ = false;
  if (adapts_) nodes_.lift_confinement();
  first_rung_ = modes_[mode].first_rung;
  begin_outage(mode, now, lost, verdict.detect, verdict.diagnose);
}

void Job::interrupt(std::uint32_t mode, double now, double lost, const Verdict& verdict) {
  pause(mode, now, lost, verdict);
  latent_.survive_restart(progress_);
  restart_ = streams_of(mode).restart->next();
  local_ = false;
}

}  // namespace faultline

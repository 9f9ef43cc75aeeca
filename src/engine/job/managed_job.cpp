#include "engine/job/managed_job.hpp"

namespace faultline {

ManagedJob::ManagedJob(const Model& model, ManagedFleet& fleet, Logbook& log)
    : JobBooks(model),
      model_(model),
      elastic_(model.elastic),
      adapts_(elastic_.policy != Elasticity::wait || fleet.sets_pace()),
      fleet_(fleet),
      log_(log),
      progress_(model),
      diagnosis_(model),
      ladder_(model, log),
      replicas_(model, fleet, log),
      stalls_(elastic_.stall) {
  for (const TierPlan& tier : model.tiers) {
    loads_.emplace_back(tier.load);
  }
}

void ManagedJob::restart(TrajectoryKey key) {
  open(key);
  progress_.restart();
  ailments_.clear();
  diagnosis_.restart(key);
  ladder_.restart(key);
  replicas_.restart();
  stalls_.restart(key);
  standstill_.restart();
  for (VariateStream& stream : loads_) stream.restart(key);
  uptime_ = window_ends_ = 0;
  outer_pace_ = model_.steady_pace;
  saved_at_ = wider_at_ = never;
  local_ = must_reseat_ = false;
}

double ManagedJob::begin_restart(double now) {
  if (local_) return enter(Phase::restarting, now, now + stalls_.next());
  const std::size_t tier = progress_.source();
  if (model_.tiers.size() > 1) {
    log_.note(now,
              after(Happening::from_memory, static_cast<std::size_t>(model_.tiers[tier].tier)));
  }
  const double up = ladder_.climb(model_.modes[cause()].first_rung, std::max(now, window_ends_));
  return enter(Phase::restarting, now, up + restart_ + loads_[tier].next());
}

double ManagedJob::begin_computing(double now) {
  ladder_.step_off(now);
  end_outage(now);
  caught_up_ = now;
  if (adapts_) {
    may_grow_at_ = now + elastic_.grow_after;
    if (has_cooled()) fleet_.reconnect_job();
    if (!fleet_.job_is_whole()) take_nodes(now);
    read_fleet();
  }
  return plan(now);
}

Alarm ManagedJob::wake(double now) {
  catch_up(now);
  standstill_.check(
      now, "give detect or diagnosis.relapse a time, or lower the chance of a wrong diagnosis");
  Alarm alarm;
  if (next_ == Next::saved) {
    progress_.complete_save();
    const double lost = progress_.roll_back(model_.modes[drain_mode_].extent);
    interrupt(drain_mode_, now, lost, drain_verdict_);
    alarm.response.interrupts = true;
  } else if (next_ == Next::wider) {
    widen(now);
  } else {
    alarm = attend_to(ailments_.pop(), now);
  }
  if (!alarm.response.interrupts) plan(now);
  return alarm;
}

Outcome& ManagedJob::finish(double horizon) {
  Outcome& outcome = close(horizon, ends_with_the_work());
  catch_up(outcome.wall_time);
  ladder_.step_off(outcome.wall_time);
  progress_.book(outcome.completed, ledger());
  log_.figures.corrupted = ailments_.taint(progress_.now());
  return outcome;
}

void ManagedJob::catch_up(double now) {
  if (phase() != Phase::computing) return;
  const double hours = now - std::exchange(caught_up_, now);
  uptime_ += hours;
  if (saving()) {
    progress_.stall(hours);
  } else {
    progress_.advance(hours, pace());
  }
}

double ManagedJob::plan(double now) {
  next_ = saving() ? Next::saved : Next::done;
  double until = saving() ? saved_at_ : now + progress_.time_to_finish(pace());
  if (const double due = now + std::max(0.0, ailments_.next_time() - uptime_); due < until) {
    next_ = Next::ailment;
    until = due;
  }
  if (const double due = std::max(now, wider_at_); due < until && !saving()) {
    next_ = Next::wider;
    until = due;
  }
  return enter(Phase::computing, now, until);
}

void ManagedJob::begin_saving(std::uint32_t mode, const Verdict& verdict, double now) {
  if (saving()) return;
  log_.note(now, Happening::drain);
  saved_at_ = now + model_.drain_cost;
  drain_mode_ = mode;
  drain_verdict_ = verdict;
}

void ManagedJob::pause(std::uint32_t mode, double now, double lost, const Verdict& verdict) {
  if (phase() == Phase::computing) {
    stop_computing(now, lost);
  } else {
    ladder_.step_off(now);
    end_restart(now);
    ledger()[Account::lost] += lost;
  }
  saved_at_ = never;
  begin_outage(mode, now, lost, verdict.detect, verdict.diagnose);
}

void ManagedJob::interrupt(std::uint32_t mode, double now, double lost, const Verdict& verdict) {
  pause(mode, now, lost, verdict);
  ailments_.survive_restart(progress_);
  restart_ = streams_of(mode).restart->next();
  local_ = false;
}

}  // namespace faultline

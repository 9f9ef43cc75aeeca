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
      ailments_(model),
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
  slowdowns_.restart();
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
  fleet_pace_ = {};
  narrowness_ = {};
  local_ = must_reseat_ = grows_at_checkpoint_ = saves_in_turn_ = false;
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
    read_fleet(now);
  }
  return plan(now);
}

Alarm ManagedJob::wake(double now) {
  catch_up(now);
  standstill_.check(
      now, "give detect or diagnosis.relapse a time, or lower the chance of a wrong diagnosis");
  Alarm alarm;
  if (next_ == Next::saved) {
    progress_.complete_save(saves_in_turn_);
    const double lost = progress_.roll_back(model_.modes[drain_mode_].extent);
    interrupt(drain_mode_, now, lost, drain_verdict_);
    alarm.response.interrupts = true;
  } else if (next_ == Next::done_but_corrupt) {
    const double detect = std::max(0.0, ailments_.next_discovery() - uptime_);
    ailments_.search_on(detect);
    alarm = attend_to(ailments_.pop_corruption(), now, detect);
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
  log_.figures.corrupted = ailments_.taint(progress_.now());
  if (log_.figures.corrupted) lose_corrupt_work();
  log_.figures.never_found = ailments_.taint_for_good(progress_.now());
  progress_.book(outcome.completed, ledger());
  slowdowns_.close(progress_.now().slowdown, outcome, log_);
  return outcome;
}

/// At the horizon. The work that a later discovery would roll back does not count as kept.
void ManagedJob::lose_corrupt_work() {
  if (const std::optional<Ailment> first = ailments_.first_findable(progress_.now())) {
    log_.figures.spoilt_by = first->fault.mode;
    lose(first->fault.mode, progress_.roll_back_to(first->clean));
  }
}

void ManagedJob::catch_up(double now) {
  if (phase() != Phase::computing) return;
  const double hours = now - std::exchange(caught_up_, now);
  uptime_ += hours;
  if (saving()) return progress_.stall(hours);
  const double before = progress_.now().slowdown;
  progress_.advance(hours, pace());
  if (!model_.pace_varies) return;
  const std::array causes{ailments_.slowest(), narrowness_, fleet_pace_.cooling,
                          fleet_pace_.network_faults};
  slowdowns_.add({now - hours, now}, {before, progress_.now().slowdown}, model_.steady_pace,
                 fleet_pace_.sound_network, causes);
}

double ManagedJob::plan(double now) {
  next_ = saving()                             ? Next::saved
          : ailments_.next_discovery() < never ? Next::done_but_corrupt
                                               : Next::done;
  double until = saving() ? saved_at_ : now + progress_.time_to_finish(pace());
  if (const double due = now + std::max(0.0, ailments_.next_time() - uptime_); due < until) {
    next_ = Next::ailment;
    until = due;
  }
  const double wider_at =
      grows_at_checkpoint_ ? now + progress_.time_to_checkpoint(pace()) : wider_at_;
  if (const double due = std::max(now, wider_at); due < until && !saving()) {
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
  grows_at_checkpoint_ = saves_in_turn_ = false;
  fleet_.lift_confinement();
  begin_outage(mode, now, lost, verdict.detect, verdict.diagnose);
}

void ManagedJob::interrupt(std::uint32_t mode, double now, double lost, const Verdict& verdict) {
  pause(mode, now, lost, verdict);
  ailments_.survive_restart(progress_);
  restart_ = streams_of(mode).restart->next();
  local_ = false;
}

}  // namespace faultline

#include "engine/job/managed_job.hpp"

namespace faultline {

Response ManagedJob::respond(const Fault& fault, Extent lost, double now) {
  const Mode& mode = model_.modes[fault.mode];
  catch_up(now);
  switch (mode.impairs ? Reaction::runs_hot : mode.effect.reaction) {
    case Reaction::stops:
      return can_stop_locally(mode) ? stop_locally(fault, lost, now) : stop(fault, lost, now);
    case Reaction::saves_and_stops:
      return drain(fault, lost, now);
    case Reaction::runs_hot:  // or on a thinner network
      return {false, {}, true};
    case Reaction::runs_on:
      break;
  }
  fall_ill(fault);
  if (phase() == Phase::computing) plan(now);
  return {false, {Blame::nobody, false}};
}

Response ManagedJob::stop(const Fault& fault, Extent lost, double now, bool knock_on) {
  if (phase() == Phase::finding || phase() == Phase::waiting) {
    join_outage(lost);
    return {};
  }
  Verdict verdict = judge(fault.mode);
  if (knock_on) verdict.blame = {};  // the nodes that were cut off are gone already
  const bool stalled = local_ && phase() != Phase::computing;
  interrupt(fault.mode, now, progress_.roll_back(stalled ? std::max(lost, local_extent_) : lost),
            verdict);
  return blame(verdict, fault, now);
}

/// It may cost a tier of checkpoints, and it turns a stall into a restart.
void ManagedJob::join_outage(Extent extent) {
  if (std::exchange(local_, false)) extent = std::max(extent, local_extent_);
  lose_more(progress_.roll_back(extent));
  ailments_.survive_restart(progress_);
}

Response ManagedJob::drain(const Fault& fault, Extent lost, double now) {
  window_ends_ = std::max(window_ends_, now + model_.modes[fault.mode].window);
  if (local_ &&
      phase() != Phase::computing) {  // the job is only stalled, so it can still save its work
    progress_.complete_save();
    window_ends_ += model_.drain_cost;
  }
  if (phase() != Phase::computing) return stop(fault, lost, now);
  begin_saving(fault.mode, judge(fault.mode), now);
  plan(now);
  return {};
}

void ManagedJob::fall_ill(const Fault& fault) {
  const Mode& mode = model_.modes[fault.mode];
  if (!mode.repaired && phase() != Phase::computing) return;
  Ailment ailment{fault.without_clock(), mode.effect.taints, mode.repaired, never};
  if (mode.duration) ailment.clears = uptime_ + delay(*mode.duration).next();
  ailment.slowdown = mode.slowdown;
  await_discovery(ailment);
}

/// A straggler is diagnosed while the job goes on. For corruption the job stops first.
void ManagedJob::await_discovery(Ailment ailment) {
  ailment.verdict = judge(ailment.fault.mode);
  ailment.due =
      uptime_ + ailment.verdict.detect + (ailment.corrupts ? 0 : ailment.verdict.diagnose);
  ailments_.add(ailment, progress_);
}

Alarm ManagedJob::attend_to(Ailment ailment, double now, double detect) {
  const Fault& fault = ailment.fault;
  if (!ailment.corrupts && ailment.clears <= ailment.due) {
    log_.note(now, Happening::straggler_clears);
    return {};
  }
  if (model_.modes[fault.mode].effect.reaction == Reaction::stops) return {fault, true};
  Verdict verdict = ailment.verdict;
  const bool corrupt = ailment.corrupts;
  log_.note(now + detect, corrupt ? Happening::corruption_found : Happening::straggler_found);
  if (corrupt) {
    interrupt(fault.mode, now, progress_.roll_back_to(ailment.clean),
              {detect, verdict.diagnose, {}});
  } else {
    begin_saving(fault.mode, {}, now);
  }
  if (!ailment.in_unit) verdict.blame = {};
  note(verdict, fault, now);
  if (verdict.blame.on != Blame::culprit) await_discovery(ailment);
  if (!ailment.in_unit) verdict.blame.on = Blame::nobody;
  return {fault, false, {corrupt, verdict.blame}};
}

Verdict ManagedJob::judge(std::uint32_t mode) {
  const OutageStreams& streams = streams_of(mode);
  const double detect = streams.detect->next();
  return diagnosis_.judge(model_.modes[mode], detect, streams.diagnose->next());
}

void ManagedJob::note(const Verdict& verdict, const Fault& fault, double now) {
  if (verdict.by_c4d) log_.note(now, Happening::localised);
  if (verdict.blame.on != Blame::culprit) log_.note(now, Happening::misdiagnosis, fault.first_node);
}

/// For a fault that has stopped the job.
Response ManagedJob::blame(const Verdict& verdict, const Fault& fault, double now) {
  note(verdict, fault, now);
  if (verdict.blame.on != Blame::culprit) {
    const double due = uptime_ + diagnosis_.until_relapse();
    if (due < model_.horizon) ailments_.add({fault.without_clock(), false, true, due}, progress_);
  }
  return {true, verdict.blame};
}

}  // namespace faultline

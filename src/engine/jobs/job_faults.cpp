#include "engine/jobs/job.hpp"

namespace faultline {

Response Job::on_fault(const Fault& fault, BlastRadius lost, double now) {
  const Mode& mode = modes_[fault.mode];
  catch_up(now);
  switch (mode.impairs ? Reaction::runs_hot : mode.effect.reaction) {
    case Reaction::stops:
      return can_stop_locally(mode) ? stop_locally(fault, lost, now) : stop(fault, lost, now);
    case Reaction::saves_and_stops:
      return drain(fault, lost, now);
    case Reaction::runs_hot:  // or on a thinner network
      return {.skips_diagnosis = true};
    case Reaction::runs_on:
      break;
  }
  add_latent_fault(fault);
  if (phase() == Phase::computing) plan(now);
  return {.blame = {.on = Blame::nobody}};
}

Response Job::stop(const Fault& fault, BlastRadius lost, double now, bool cut_off) {
  if (phase() == Phase::diagnosing || phase() == Phase::waiting) {
    join_outage(lost);
    return {};
  }
  Verdict verdict = judge(fault.mode);
  if (cut_off) verdict.blame = {};  // the nodes that were cut off are gone already
  const bool stalled = local_ && phase() != Phase::computing;
  interrupt(fault.mode, now,
            progress_.roll_back(stalled ? std::max(lost, local_blast_radius_) : lost), verdict);
  return blame(verdict, fault, now);
}

/// A fault during an outage may destroy a tier of checkpoints, and turns a stall into a restart.
void Job::join_outage(BlastRadius blast_radius) {
  if (std::exchange(local_, false)) blast_radius = std::max(blast_radius, local_blast_radius_);
  lose_more(progress_.roll_back(blast_radius));
  latent_.survive_restart(progress_);
}

Response Job::drain(const Fault& fault, BlastRadius lost, double now) {
  window_ends_ = std::max(window_ends_, now + modes_[fault.mode].window);
  if (local_ &&
      phase() != Phase::computing) {  // the job is only stalled, so it can still save its work
    progress_.complete_save();
    window_ends_ += job_.drain_cost;
  }
  if (phase() != Phase::computing) return stop(fault, lost, now);
  begin_saving(fault.mode, judge(fault.mode), now);
  plan(now);
  return {};
}

void Job::add_latent_fault(const Fault& fault) {
  const Mode& mode = modes_[fault.mode];
  if (!mode.repaired && phase() != Phase::computing) return;
  LatentFault latent{.fault = fault.without_clock(),
                     .corrupts = mode.effect.taints,
                     .in_unit = mode.repaired,
                     .due = never};
  if (mode.duration) latent.clears = uptime_ + delay(*mode.duration).next();
  latent.slowdown = mode.slowdown;
  await_discovery(latent);
}

/// A straggler is diagnosed while the job goes on. For corruption the job stops first.
void Job::await_discovery(LatentFault latent) {
  latent.verdict = judge(latent.fault.mode);
  latent.due = uptime_ + latent.verdict.detect + (latent.corrupts ? 0 : latent.verdict.diagnose);
  latent_.add(latent, progress_);
}

TimerResult Job::handle_latent_fault(LatentFault latent, double now, double detect) {
  const Fault& fault = latent.fault;
  if (!latent.corrupts && latent.clears <= latent.due) {
    log_.note(now, EventKind::straggler_clears);
    return {.fault = fault};
  }
  if (modes_[fault.mode].effect.reaction == Reaction::stops)
    return {.fault = fault, .strikes_again = true};
  Verdict verdict = latent.verdict;
  const bool corrupt = latent.corrupts;
  log_.note(now + detect, corrupt ? EventKind::corruption_found : EventKind::straggler_found);
  if (corrupt) {
    interrupt(fault.mode, now, progress_.roll_back_to(latent.clean),
              {detect, verdict.diagnose, {}});
  } else {
    begin_saving(fault.mode, {}, now);
  }
  if (!latent.in_unit) verdict.blame = {};
  note(verdict, fault, now);
  if (verdict.blame.on != Blame::culprit) await_discovery(latent);
  if (!latent.in_unit) verdict.blame.on = Blame::nobody;
  return {.fault = fault, .response = {.interrupts = corrupt, .blame = verdict.blame}};
}

Verdict Job::judge(std::uint32_t mode) {
  const OutageStreams& streams = streams_of(mode);
  const double detect = streams.detect->next();
  return diagnosis_.judge(modes_[mode], detect, streams.diagnose->next());
}

void Job::note(const Verdict& verdict, const Fault& fault, double now) {
  if (verdict.by_c4d) log_.note(now, EventKind::localised);
  if (verdict.blame.on != Blame::culprit) log_.note(now, EventKind::misdiagnosis, fault.first_node);
}

/// Acts on the verdict for a fault that has stopped the job. A missed node will strike again.
Response Job::blame(const Verdict& verdict, const Fault& fault, double now) {
  note(verdict, fault, now);
  if (verdict.blame.on != Blame::culprit) {
    const double due = uptime_ + diagnosis_.until_relapse();
    if (due < horizon_) {
      latent_.add({.fault = fault.without_clock(), .corrupts = false, .in_unit = true, .due = due},
                  progress_);
    }
  }
  return {.interrupts = true, .blame = verdict.blame};
}

}  // namespace faultline

#pragma once

#include <algorithm>
#include <vector>

#include "engine/fleet.hpp"
#include "engine/job.hpp"

namespace faultline {

/// Sees nothing and costs nothing. An observer derives from it and hides what it wants to see.
struct Observer {
  static void fault(const Fault& /*fault*/, bool /*touches_job*/, double /*now*/) {}
  static void repaired(const Fault& /*fault*/, double /*now*/) {}
  static void phase(const Job& /*job*/, double /*now*/) {}

  /// Asked at every `check_every`th candidate.
  static bool keep_going(std::uint64_t /*candidates*/) { return true; }
  static constexpr std::uint64_t check_every = 1 << 16;
};

/// The event loop, between a source of faults, the fleet and the job.
template <class Faults, class Watcher>
class Trajectory {
 public:
  explicit Trajectory(const Model& model)
      : model_(model), faults_(model), fleet_(model), job_(model) {}

  Faults& faults() { return faults_; }
  Watcher& observer() { return observer_; }

  /// Null if the observer called it off.
  Outcome* run(TrajectoryKey key) {
    restart(key);
    if (!warm_up()) return nullptr;
    const double horizon = model_.sampled_until();
    while (true) {
      const double repair = fleet_.next_repair();
      const double change = job_.next_change();
      const double now = std::min({repair, change, faults_.next_time()});
      if (now > horizon) break;
      if (now == repair) {
        end_repair(now);
      } else if (now == change) {
        if (job_.phase() == Phase::computing) break;
        end_phase(now);
      } else {
        if (called_off()) return nullptr;
        try_candidate(faults_.pop());
      }
    }
    return &job_.finish(horizon);
  }

 private:
  void restart(TrajectoryKey key) {
    faults_.restart(key);
    fleet_.restart(key);
    job_.restart(key);
    suspects_.clear();
    candidates_ = 0;
  }

  bool called_off() {
    return ++candidates_ % Observer::check_every == 0 && !observer_.keep_going(candidates_);
  }

  /// Before time 0 there is no job: every unit is at full hazard and nothing is counted.
  bool warm_up() {
    while (true) {
      const double now = std::min(fleet_.next_repair(), faults_.next_time());
      if (now >= 0) break;
      if (now == fleet_.next_repair()) {
        return_to_service(now);
        continue;
      }
      if (called_off()) return false;
      const Candidate candidate = faults_.pop();
      const Mode& mode = model_.modes[candidate.fault.mode];
      if (!mode.of_job && survives_thinning(mode, candidate, true)) {
        observer_.fault(candidate.fault, false, now);
        if (take_out(mode, candidate.fault, now)) fleet_.send_to_repair(candidate.fault, now);
      }
    }
    fleet_.hand_over_lowest();
    job_.note_nodes_out(fleet_.nodes_out());
    return true;
  }

  void try_candidate(const Candidate& candidate) {
    const auto& [now, fault, luck] = candidate;
    const Mode& mode = model_.modes[fault.mode];
    const bool touches_job = fleet_.touches_job(mode, fault) || mode.of_job;
    const Phase phase = job_.phase();
    if (!survives_thinning(mode, candidate, touches_job && phase == Phase::computing)) return;

    observer_.fault(fault, touches_job, now);
    job_.count_failure(fault);
    if (touches_job && (phase == Phase::computing || phase == Phase::restarting)) {
      job_.interrupt(mode, fault, now);
      observer_.phase(job_, now);
    }
    if (!take_out(mode, fault, now)) return;
    job_.note_nodes_out(fleet_.nodes_out());
    if (touches_job && phase != Phase::waiting) {
      suspects_.push_back(fault);
    } else {
      fleet_.send_to_repair(fault, now);
    }
  }

  bool survives_thinning(const Mode& mode, const Candidate& candidate, bool busy) {
    const bool in_service = fleet_.in_service(mode, candidate.fault) || mode.of_job;
    if (in_service && (busy ? mode.when_busy : mode.when_idle).happens(candidate.luck)) return true;
    if (in_service && (busy || mode.idle_factor > 0)) {
      faults_.pass_over(candidate.fault, candidate.time);
    } else {
      faults_.suspend(candidate.fault);
    }
    return false;
  }

  /// False for a transient fault, whose unit stays in service and is renewed at once.
  bool take_out(const Mode& mode, const Fault& fault, double now) {
    if (mode.repaired) {
      fleet_.take_out(mode, fault);
    } else {
      faults_.renew(fault, now);
    }
    return mode.repaired;
  }

  void return_to_service(double now) {
    const Fault fault = fleet_.finish_repair(now);
    observer_.repaired(fault, now);
    faults_.renew(fault, now);
    faults_.resume_suspended(now);
  }

  void end_repair(double now) {
    return_to_service(now);
    if (job_.phase() == Phase::waiting) job_.look_for_spares_at(now);
  }

  void end_phase(double now) {
    if (job_.phase() == Phase::restarting) {
      job_.begin_computing(now);
      faults_.resume_suspended(now);
    } else {
      if (job_.phase() == Phase::finding) end_diagnosis(now);
      if (fleet_.top_up()) {
        job_.begin_restart(now);
      } else {
        job_.look_for_spares_at(never);
      }
    }
    observer_.phase(job_, now);
  }

  void end_diagnosis(double now) {
    for (const Fault& fault : suspects_) fleet_.send_to_repair(fault, now);
    suspects_.clear();
    job_.begin_waiting(now);
  }

  const Model& model_;
  Faults faults_;
  Fleet fleet_;
  Job job_;
  std::vector<Fault> suspects_;  // out of service, and held by the job until diagnosis ends
  std::uint64_t candidates_ = 0;
  Watcher observer_;
};

}  // namespace faultline

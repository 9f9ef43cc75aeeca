#pragma once

#include <algorithm>
#include <vector>

#include "engine/job.hpp"

namespace faultline {

/// Sees nothing and costs nothing. An observer derives from it and hides what it wants to see.
struct Observer {
  static void fault(const Fault& /*fault*/, bool /*touches_job*/, double /*now*/) {}
  static void sent_to_repair(const Fault& /*fault*/, double /*now*/) {}
  static void phase(Phase /*begun*/, const Job& /*job*/, double /*now*/) {}

  /// Asked at every `check_every`th candidate.
  static bool keep_going(std::uint64_t /*candidates*/) { return true; }
  static constexpr std::uint64_t check_every = 1 << 16;
};

/// One history of the job, between a source of faults and a fleet.
template <class Faults, class AnyFleet, class Watcher>
class Trajectory {
 public:
  explicit Trajectory(const Model& model)
      : modes_(model.modes.data()),
        horizon_(model.sampled_until()),
        faults_(model),
        fleet_(model),
        job_(model) {}

  Faults& faults() { return faults_; }
  Watcher& observer() { return observer_; }

  /// Null if the observer called it off.
  [[gnu::flatten]] Outcome* run(TrajectoryKey key) {
    restart(key);
    End end = warm_up();
    if (end == End::on_time) end = wait_for_nodes();
    while (end == End::on_time && (end = compute()) == End::interrupted) {
      while (end == End::interrupted) {
        end = find_faulty_units();
        if (end == End::on_time) end = wait_for_nodes();
        if (end == End::on_time) end = restart_job();
      }
    }
    if (end == End::called_off) return nullptr;
    Outcome& outcome = job_.finish(horizon_);
    outcome.peak_nodes_out = fleet_.peak_nodes_out();
    return &outcome;
  }

 private:
  /// How a phase ended.
  enum class End { on_time, interrupted, finished, at_horizon, called_off };

  void restart(TrajectoryKey key) {
    faults_.restart(key);
    fleet_.restart(key);
    job_.restart(key);
    suspects_.clear();
    candidates_ = 0;
  }

  End warm_up() {
    const End end = live_through<Phase::warming_up>(0);
    fleet_.start_job();
    return end;
  }

  End compute() {
    const double done = job_.begin_computing(now_);
    resume_suspended<Phase::computing>(now_);
    const End end = live_through<Phase::computing>(done);
    return end == End::on_time ? End::finished : end;
  }

  End find_faulty_units() {
    const End end = live_through<Phase::finding>(job_.phase_end());
    if (end != End::on_time) return end;
    for (const Fault& fault : suspects_) send_to_repair(fault, now_);
    suspects_.clear();
    job_.begin_waiting(now_);
    return end;
  }

  End wait_for_nodes() {
    while (!fleet_.top_up(now_)) {
      if (const End end = live_through<Phase::waiting>(never); end != End::on_time) return end;
    }
    job_.end_waiting(now_);
    return End::on_time;
  }

  End restart_job() { return live_through<Phase::restarting>(job_.begin_restart(now_)); }

  /// The event loop. It is compiled once for each phase, which removes the tests for the phase
  /// and lets the CPU predict each loop's branches on their own.
  template <Phase During>
  End live_through(double until) {
    observer_.phase(During, job_, now_);
    while (true) {
      const double next_fault = faults_.next_time();
      const double next = std::min({until, next_fault, horizon_});
      if (const double repaired = fleet_.next_repair(); repaired <= next) {
        faults_.renew(fleet_.finish_repair(repaired), repaired);
        resume_suspended<During>(repaired);
        // A wait may be over, but only once all repairs of this instant have ended.
        if constexpr (During == Phase::waiting) until = repaired;
        continue;
      }
      now_ = next;
      if (until <= next) return End::on_time;
      if (next_fault > next) return End::at_horizon;
      if (called_off()) return End::called_off;
      if (try_candidate<During>(faults_.pop())) return End::interrupted;
    }
  }

  template <Phase During>
  void resume_suspended(double now) {
    faults_.resume_suspended(now, [&](const Fault& fault) {
      const Mode& mode = modes_[fault.mode];
      if (!fleet_.in_service(mode, fault, now) && !mode.of_job) return false;
      return mode.idle_factor > 0 || During == Phase::warming_up ||
             (During == Phase::computing && (mode.of_job || fleet_.touches_job(mode, fault)));
    });
  }

  bool called_off() {
    return ++candidates_ % Observer::check_every == 0 && !observer_.keep_going(candidates_);
  }

  /// True if it interrupts the job.
  template <Phase During>
  bool try_candidate(const Candidate& candidate) {
    constexpr bool started = During != Phase::warming_up;
    const auto& [now, fault, luck] = candidate;
    const Mode& mode = modes_[fault.mode];
    if (!started && mode.of_job) return false;
    const bool touches_job = started && (fleet_.touches_job(mode, fault) || mode.of_job);
    const bool busy = !started || (touches_job && During == Phase::computing);
    if (!survives_thinning(mode, candidate, busy)) return false;

    observer_.fault(fault, touches_job, now);
    take_out(mode, fault, touches_job && During != Phase::waiting, now);
    if constexpr (started) job_.count_failure(fault);
    if constexpr (During == Phase::computing || During == Phase::restarting) {
      if (touches_job) job_.template interrupt<During>(fault, now);
      return touches_job;
    }
    return false;
  }

  bool survives_thinning(const Mode& mode, const Candidate& candidate, bool busy) {
    const bool in_service = fleet_.in_service(mode, candidate.fault, candidate.time) || mode.of_job;
    if (in_service && (busy ? mode.when_busy : mode.when_idle).happens(candidate.luck)) return true;
    if (in_service && (busy || mode.idle_factor > 0)) {
      faults_.pass_over(candidate.fault, candidate.time);
    } else {
      faults_.suspend(candidate.fault);
    }
    return false;
  }

  void take_out(const Mode& mode, const Fault& fault, bool must_be_found, double now) {
    if (!mode.repaired) {
      faults_.renew(fault, now);
      return;
    }
    fleet_.take_out(mode, fault, now);
    if (must_be_found) {
      suspects_.push_back(fault);
    } else {
      send_to_repair(fault, now);
    }
  }

  void send_to_repair(const Fault& fault, double now) {
    observer_.sent_to_repair(fault, now);
    fleet_.send_to_repair(fault, now);
  }

  const Mode* modes_;
  double horizon_;
  double now_ = 0;
  Faults faults_;
  AnyFleet fleet_;
  Job job_;
  std::vector<Fault> suspects_;  // out of service, and held by the job until diagnosis ends
  std::uint64_t candidates_ = 0;
  Watcher observer_;
};

}  // namespace faultline

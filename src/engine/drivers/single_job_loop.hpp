#pragma once

#include <algorithm>
#include <optional>
#include <type_traits>
#include <vector>

#include "engine/drivers/observer.hpp"
#include "engine/drivers/thinning.hpp"
#include "engine/event_log.hpp"
#include "engine/start/steady_state_sampler.hpp"

namespace faultline {

/// The driver for a cluster with one job. The next event is a fault, the end of a repair or the end
/// of the job's phase, so three comparisons stand in for an event queue.
template <FaultSource Faults, JobFleet AnyFleet, JobMachine<AnyFleet> AnyJob, class Watcher>
class SingleJobLoop {
 public:
  explicit SingleJobLoop(const Model& model)
      : modes_(model.cluster.modes.data()),
        horizon_(model.sampled_until()),
        faults_(make<Faults>(model)),
        fleet_(make<AnyFleet>(model)),
        job_(make<AnyJob>(model)) {
    if (model.cluster.steady_start) steady_state_.emplace(*model.cluster.steady_start);
  }

  Faults& faults() { return faults_; }
  AnyFleet& fleet() { return fleet_; }
  Watcher& observer() { return observer_; }
  EventLog& event_log() { return log_; }

  /// Samples one trajectory. Returns null if the observer called it off.
  [[gnu::flatten]] Outcome* run(TrajectoryKey key) {
    restart(key);
    End end = process_events<Phase::warming_up>(0);
    fleet_.start_job();
    while (end == End::on_time || end == End::interrupted) {
      if (end == End::interrupted) end = diagnose();
      if (end == End::on_time) end = wait_for_nodes();
      if (end == End::on_time && job_.phase() == Phase::restarting) end = restart_job();
      if (end == End::on_time) end = compute();
    }
    return end == End::called_off ? nullptr : &finish();
  }

 private:
  /// How a phase ended.
  enum class End { on_time, interrupted, finished, at_horizon, called_off };

  template <class Part>
  Part make(const Model& model) {
    if constexpr (std::is_constructible_v<Part, const Model&, EventLog&>) {
      return Part(model, log_);
    } else if constexpr (std::is_constructible_v<Part, const Model&, AnyFleet&, EventLog&>) {
      return Part(model, fleet_, log_);
    } else {
      return Part(model);
    }
  }

  void restart(TrajectoryKey key) {
    log_.restart();
    faults_.restart(key);
    fleet_.restart(key);
    job_.restart(key);
    suspects_.clear();
    events_ = 0;
    next_check_ = Observer::check_every;
    if (steady_state_) take_over(steady_state_->draw(key));
  }

  [[gnu::noinline]] void take_over(WorkInProgress& work) {
    faults_.take_over(work);
    if (work.to_blame) {
      job_.blame_first_wait(*work.to_blame);
      observer_.first_wait_blamed(*work.to_blame);
    }
    for (std::size_t i = 0; i < work.tasks.size(); ++i) {
      const RepairTask& task = work.tasks[i];
      observer_.found_in_repair(task, work.struck[i]);
      fleet_.take_over(modes_[task.fault.mode], task);
    }
    fleet_.take_over_history(work);
  }

  Outcome& finish() {
    Outcome& outcome = job_.finish(horizon_);
    outcome.peak_nodes_out = fleet_.peak_nodes_out();
    faults_.report(outcome);
    fleet_.report(outcome);
    outcome.totals = log_.totals;
    return outcome;
  }

  End compute() {
    double until = job_.phase_end();
    if (job_.has_cooled()) faults_.heat_up(now_);
    resume_suspended<Phase::computing>(now_);
    if constexpr (Watcher::takes_whole_outages && CountsSparesAndCrews<AnyFleet>) {
      observer_.phase(Phase::computing, job_, now_);
      until = pass_isolated_faults(until);
    }
    while (true) {
      const End end = process_events<Phase::computing>(until);
      if (end != End::on_time) return end;
      if constexpr (HasTimers<AnyJob>) {
        if (job_.ends_with_the_work()) return End::finished;
        if (called_off()) return End::called_off;
        if (act_on_timer(job_.on_timer(now_))) return End::interrupted;
        until = job_.on_cluster_event(now_, until);
      } else {
        return End::finished;
      }
    }
  }

  /// A short cut that gives the same bits. Most faults find a spare and a crew, and the job is back
  /// before anything else happens. The short cut ends at the first event of another kind.
  [[gnu::noinline, gnu::flatten]] double pass_isolated_faults(double until) {
    const double quiet_until = std::min(horizon_, fleet_.next_repair());
    while (faults_.next_time() < until && fleet_.has_spare_and_crew()) {
      const auto& [time, acceptance_draw, fault] = faults_.peek();
      const Mode& mode = modes_[fault.mode];
      if (!touches_job(mode, fault) || !mode.when_busy.happens(acceptance_draw)) break;
      const PlainOutage outage = job_.foresee(fault, time);
      if (outage.ends >= std::min(quiet_until, faults_.alone_until())) break;
      until = job_.ride_out(outage);
      const double repaired = fleet_.swap_for_spare(mode, fault, time, outage.found);
      if (mode.repaired) observer_.passed_repair(fault, time, repaired);
      observer_.passed_outage(outage, job_);
      faults_.skip();
      ++events_;
    }
    return until;
  }

  End diagnose() {
    const End end = process_events<Phase::diagnosing>(job_.phase_end());
    if (end != End::on_time) return end;
    for (const Fault& fault : suspects_) send_to_repair(fault, now_);
    suspects_.clear();
    job_.on_diagnosed(now_);
    while (fleet_.must_finish_repair(now_)) finish_repair<Phase::waiting>(now_);
    return end;
  }

  End wait_for_nodes() {
    while (!job_.on_nodes_offered(fleet_, now_)) {
      if (fleet_.depleted()) {  // the rest is one wait, whatever else happens in it
        observer_.phase(Phase::waiting, job_, now_);
        return End::at_horizon;
      }
      const End end = process_events<Phase::waiting>(fleet_.next_top_up(now_, never));
      if (end != End::on_time) return end;
    }
    return End::on_time;
  }

  End restart_job() {
    const End end = process_events<Phase::restarting>(job_.phase_end());
    if (end == End::on_time) job_.on_restarted(now_);
    return end;
  }

  /// Handles faults and repairs until the job's phase ends. It is compiled once for each phase,
  /// which removes the tests for the phase and lets the CPU predict each loop's branches alone.
  template <Phase During>
  End process_events(double until) {
    observer_.phase(During, job_, now_);
    while (true) {
      // With plain comparisons, and no minimum, the CPU finds a mispredicted branch sooner.
      const double next = faults_.next_time();
      const double repaired = fleet_.next_repair();
      if (repaired <= until && repaired <= next && repaired <= horizon_) {
        finish_repair<During>(repaired);
        // A wait may be over, but only once all repairs of this instant have ended.
        if constexpr (During == Phase::waiting) until = repaired;
        if constexpr (During == Phase::computing) until = job_.on_cluster_event(repaired, until);
        continue;
      }
      if (until <= next && until <= horizon_ && !faults_.mid_event()) {
        now_ = until;
        return End::on_time;
      }
      if (next > horizon_) [[unlikely]] {
        now_ = horizon_;
        return End::at_horizon;
      }
      now_ = next;
      if (called_off()) return End::called_off;
      if (faults_.prepare(next) && try_candidate<During>(faults_.pop())) return End::interrupted;
      if constexpr (During == Phase::computing) until = job_.on_cluster_event(next, until);
      if constexpr (During == Phase::waiting) until = fleet_.next_top_up(next, until);
    }
  }

  template <Phase During>
  void finish_repair(double now) {
    observer_.finishing_repair(now);
    const auto repair_end = fleet_.finish_repair(now);
    observer_.repaired(repair_end, now);
    faults_.renew(repair_end, now);
    resume_suspended<During>(now);
  }

  bool called_off() {
    if (++events_ < next_check_) return false;
    next_check_ += Observer::check_every;
    return !observer_.keep_going(events_);
  }

  bool in_service(const Mode& mode, const Fault& fault, double now) {
    return fleet_.in_service(mode, fault, now) || mode.of_job;
  }

  bool touches_job(const Mode& mode, const Fault& fault) {
    return fleet_.touches_job(mode, fault) || mode.of_job;
  }

  template <Phase During>
  static bool is_busy(bool in_job) {
    return During == Phase::warming_up || (During == Phase::computing && in_job);
  }

  template <Phase During>
  void resume_suspended(double now) {
    if constexpr (SuspendsClocks<Faults>) {
      if (!faults_.suspended().any()) return;
      const auto state_of = [&](const Fault& fault) {
        const Mode& mode = modes_[fault.mode];
        return UnitState{in_service(mode, fault, now), is_busy<During>(touches_job(mode, fault))};
      };
      const auto resumes = [&](const Fault& fault) {
        return can_fail(modes_[fault.mode], state_of(fault));
      };
      if (!faults_.suspended().need_review(resumes)) return;
      resume_clocks(faults_, fleet_.reactivated(), modes_, now, state_of,
                    [&](const Fault& fault) { return fleet_.holds(fault); });
    }
  }

  // The next three return true if the job is interrupted.

  template <Phase During>
  bool try_candidate(const Candidate& candidate) {
    const Fault& fault = candidate.fault;
    const Mode& mode = modes_[fault.mode];
    if (During == Phase::warming_up && mode.of_job) return false;
    const bool in_job = During != Phase::warming_up && touches_job(mode, fault);
    const UnitState unit{in_service(mode, fault, candidate.time), is_busy<During>(in_job)};
    if (!survives_thinning(faults_, fleet_, mode, candidate, unit)) return false;
    faults_.accept(candidate);
    return strike<During>(mode, fault, in_job, candidate.time);
  }

  template <Phase During>
  bool strike(const Mode& mode, const Fault& fault, bool in_job, double now) {
    observer_.fault(fault, in_job, now);
    if constexpr (During != Phase::warming_up) job_.count_failure(fault);
    const Response response =
        in_job ? job_.template on_fault<During>(fault, faults_.blast_radius_of(mode), now)
               : Response{};
    if (mode.repaired && response.blame.on == Blame::culprit) {
      take_out(fault, in_job && During != Phase::waiting && !response.skips_diagnosis, now);
    } else {
      faults_.renew(fault, now);
    }
    take_out_innocents(fault, response.blame, now);
    return (During != Phase::warming_up && job_.on_unit_out(fault, now)) || response.interrupts;
  }

  bool act_on_timer(const auto& timer_result) {
    const auto& [latent, strikes_again, response] = timer_result;
    if (!latent) return response.interrupts;
    const Fault& fault = *latent;
    // The unit may be on its way out already, in a drain.
    if ((strikes_again || response.blame.on != Blame::nobody) &&
        in_service(modes_[fault.mode], fault, now_)) {
      if (strikes_again) {
        log_.note(now_, EventKind::relapse, fault.first_node);
        return strike<Phase::computing>(modes_[fault.mode], fault, true, now_);
      }
      if (response.blame.on == Blame::culprit) take_out_blamed(fault, now_);
      take_out_innocents(fault, response.blame, now_);
      if (job_.on_unit_out(fault, now_)) return true;
    }
    return response.interrupts;
  }

  void take_out_innocents(const Fault& fault, Blame blame, double now) {
    if constexpr (NamesInnocents<AnyFleet>) {
      if (!blame.takes_innocents()) return;
      for (const Fault& innocent : fleet_.innocents(fault, blame)) take_out_blamed(innocent, now);
    }
  }

  void take_out_blamed(const Fault& fault, double now) {
    observer_.blamed(fault, now);
    take_out(fault, true, now);
  }

  void take_out(const Fault& fault, bool must_be_found, double now) {
    observer_.taken_out(fault, must_be_found, now);
    fleet_.take_out(modes_[fault.mode], fault, now);
    if (must_be_found) {
      suspects_.push_back(fault);
    } else {
      send_to_repair(fault, now);
    }
  }

  void send_to_repair(const Fault& fault, double now) {
    observer_.sent_to_repair(fault, now);
    if constexpr (CountsSparesAndCrews<AnyFleet>) {
      observer_.repair_will_end(fault, fleet_.send_to_repair(fault, now));
    } else {
      fleet_.send_to_repair(fault, now);
    }
  }

  const Mode* modes_;
  double horizon_;
  double now_ = 0;
  EventLog log_;
  Faults faults_;
  AnyFleet fleet_;
  AnyJob job_;
  std::vector<Fault> suspects_;  // out of service, and held by the job until diagnosis ends
  std::uint64_t events_ = 0;
  std::uint64_t next_check_ = 0;
  Watcher observer_;
  std::optional<SteadyStateSampler> steady_state_;
};

}  // namespace faultline

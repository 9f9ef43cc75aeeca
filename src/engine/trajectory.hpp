#pragma once

#include <algorithm>
#include <optional>
#include <type_traits>
#include <vector>

#include "engine/job/job_books.hpp"
#include "engine/logbook.hpp"
#include "engine/start/prehistory.hpp"

namespace faultline {

/// Sees nothing and costs nothing. An observer derives from it and hides what it wants to see.
struct Observer {
  static void fault(const Fault& /*fault*/, bool /*touches_job*/, double /*now*/) {}

  /// A unit is taken out, with no fault at this instant.
  static void blamed(const Fault& /*fault*/, double /*now*/) {}

  static void taken_out(const Fault& /*fault*/, bool /*must_be_found*/) {}

  /// Time 0 finds the task under way, for a fault that `struck` before.
  static void found_in_repair(const RepairTask& /*task*/, double /*struck*/) {}
  static void first_wait_blamed(std::uint32_t /*mode*/) {}
  static void sent_to_repair(const Fault& /*fault*/, double /*now*/) {}
  static void repaired(const auto& /*mended*/, double /*now*/) {}
  static void phase(Phase /*begun*/, const JobBooks& /*job*/, double /*now*/) {}

  /// Asked after every `check_every` candidates or so.
  static bool keep_going(std::uint64_t /*candidates*/) { return true; }
  static constexpr std::uint64_t check_every = 1 << 16;

  /// Faults may be passed in one step, unseen.
  static constexpr bool is_blind = false;
};

/// One history of a job, between a source of faults and a fleet.
template <class Faults, class AnyFleet, class AnyJob, class Watcher>
class Trajectory {
 public:
  explicit Trajectory(const Model& model)
      : modes_(model.modes.data()),
        horizon_(model.sampled_until()),
        faults_(make<Faults>(model)),
        fleet_(make<AnyFleet>(model)),
        job_(make<AnyJob>(model)) {
    if (model.steady_start) prehistory_.emplace(*model.steady_start);
  }

  Faults& faults() { return faults_; }
  Watcher& observer() { return observer_; }
  Logbook& logbook() { return log_; }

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
    return end == End::called_off ? nullptr : &finish();
  }

 private:
  /// How a phase ended.
  enum class End { on_time, interrupted, finished, at_horizon, called_off };

  template <class Part>
  Part make(const Model& model) {
    if constexpr (std::is_constructible_v<Part, const Model&, Logbook&>) {
      return Part(model, log_);
    } else if constexpr (std::is_constructible_v<Part, const Model&, AnyFleet&, Logbook&>) {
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
    candidates_ = 0;
    next_check_ = Observer::check_every;
    if (prehistory_) take_over(prehistory_->draw(key));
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
    if constexpr (requires { fleet_.follow(work.records, *work.shortages); }) {
      fleet_.follow(work.records, *work.shortages);
    }
  }

  Outcome& finish() {
    Outcome& outcome = job_.finish(horizon_);
    outcome.peak_nodes_out = fleet_.peak_nodes_out();
    faults_.report(outcome);
    fleet_.report(outcome);
    outcome.figures = log_.figures;
    return outcome;
  }

  End warm_up() {
    const End end = live_through<Phase::warming_up>(0);
    fleet_.start_job();
    return end;
  }

  End compute() {
    double until = job_.begin_computing(now_);
    if (job_.has_cooled()) faults_.heat_up(now_);
    resume_suspended<Phase::computing>(now_);
    if constexpr (Watcher::is_blind && requires { fleet_.has_spare_and_crew(); }) {
      until = pass_lone_faults(until);
    }
    while (true) {
      const End end = live_through<Phase::computing>(until);
      if (end != End::on_time) return end;
      if constexpr (requires { job_.wake(now_); }) {
        if (job_.ends_with_the_work()) return End::finished;
        if (called_off()) return End::called_off;
        if (follow_up(job_.wake(now_))) return End::interrupted;
        until = job_.adapt(now_, until);
      } else {
        return End::finished;
      }
    }
  }

  /// A short cut, with the same bits. Most faults find a spare and a crew, and the job is back
  /// before anything else happens. It stops at the first event that is not of that kind.
  double pass_lone_faults(double until) {
    const double quiet_until = std::min(horizon_, fleet_.next_repair());
    while (faults_.next_time() < until && fleet_.has_spare_and_crew()) {
      const auto& [time, luck, fault] = faults_.peek();
      const Mode& mode = modes_[fault.mode];
      if (!touches_job(mode, fault) || !mode.when_busy.happens(luck)) break;
      const PlainOutage outage = job_.foresee(fault, time);
      if (outage.ends >= std::min(quiet_until, faults_.alone_until())) break;
      if (mode.repaired) {
        fleet_.take_out(mode, fault, time);
        fleet_.send_to_repair(fault, outage.found);
        fleet_.top_up(outage.found);
      }
      until = job_.ride_out(outage);
      faults_.skip();
      ++candidates_;
    }
    return until;
  }

  End find_faulty_units() {
    const End end = live_through<Phase::finding>(job_.phase_end());
    if (end != End::on_time) return end;
    for (const Fault& fault : suspects_) send_to_repair(fault, now_);
    suspects_.clear();
    job_.begin_waiting(now_);
    while (fleet_.must_finish_repair(now_)) finish_repair<Phase::waiting>(now_);
    return end;
  }

  End wait_for_nodes() {
    while (!job_.gather(fleet_, now_)) {
      if (fleet_.depleted()) return give_up();
      const End end = live_through<Phase::waiting>(fleet_.next_top_up(now_, never));
      if (end != End::on_time) return end;
    }
    job_.end_waiting(now_);
    return End::on_time;
  }

  End restart_job() { return live_through<Phase::restarting>(job_.begin_restart(now_)); }

  /// The rest is one wait, whatever else happens in it.
  End give_up() {
    observer_.phase(Phase::waiting, job_, now_);
    return End::at_horizon;
  }

  /// The event loop. It is compiled once for each phase, which removes the tests for the phase
  /// and lets the CPU predict each loop's branches on their own.
  template <Phase During>
  End live_through(double until) {
    observer_.phase(During, job_, now_);
    while (true) {
      // Plain comparisons, and no minimum: a wrong guess of the CPU is then found out sooner.
      const double next = faults_.next_time();
      const double repaired = fleet_.next_repair();
      if (repaired <= until && repaired <= next && repaired <= horizon_) {
        finish_repair<During>(repaired);
        // A wait may be over, but only once all repairs of this instant have ended.
        if constexpr (During == Phase::waiting) until = repaired;
        if constexpr (During == Phase::computing) until = job_.adapt(repaired, until);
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
      if constexpr (During == Phase::computing) until = job_.adapt(next, until);
      if constexpr (During == Phase::waiting) until = fleet_.next_top_up(next, until);
    }
  }

  template <Phase During>
  void finish_repair(double now) {
    const auto mended = fleet_.finish_repair(now);
    observer_.repaired(mended, now);
    faults_.renew(mended, now);
    resume_suspended<During>(now);
  }

  bool called_off() {
    if (++candidates_ < next_check_) return false;
    next_check_ += Observer::check_every;
    return !observer_.keep_going(candidates_);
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

  static bool can_fail(const Mode& mode, bool in_service, bool busy) {
    return in_service && (busy || mode.idle_factor > 0);
  }

  template <Phase During>
  void resume_suspended(double now) {
    if constexpr (requires { faults_.suspended(); }) {
      if (faults_.suspended().any()) review_suspended<During>(now);
    }
  }

  template <Phase During>
  [[gnu::noinline]] void review_suspended(double now) {
    fleet_.revivals().hand_in([&](std::uint32_t node) { faults_.suspended().recall(node); });
    faults_.resume_suspended(now, [&](const Fault& fault) {
      const Mode& mode = modes_[fault.mode];
      return can_fail(mode, in_service(mode, fault, now),
                      is_busy<During>(touches_job(mode, fault)));
    });
    if (faults_.suspended().are_many()) file_suspended(now);
  }

  void file_suspended(double now) {
    fleet_.revivals().watch();
    faults_.suspended().file([&](const Fault& fault) {
      const Mode& mode = modes_[fault.mode];
      if (mode.of_job || mode.impairs) return false;
      return !fleet_.holds(mode, fault) && (mode.idle_factor == 0 || !in_service(mode, fault, now));
    });
  }

  /// These are true if the job is interrupted.
  template <Phase During>
  bool try_candidate(const Candidate& candidate) {
    const Fault& fault = candidate.fault;
    const Mode& mode = modes_[fault.mode];
    if (During == Phase::warming_up && mode.of_job) return false;
    const bool in_job = During != Phase::warming_up && touches_job(mode, fault);
    if (!survives_thinning(mode, candidate, is_busy<During>(in_job))) return false;
    faults_.accept(candidate);
    return strike<During>(mode, fault, in_job, candidate.time);
  }

  template <Phase During>
  bool strike(const Mode& mode, const Fault& fault, bool in_job, double now) {
    observer_.fault(fault, in_job, now);
    if constexpr (During != Phase::warming_up) job_.count_failure(fault);
    const Response response =
        in_job ? job_.template respond<During>(fault, faults_.extent_of(mode), now) : Response{};
    if (mode.repaired && response.blame.on == Blame::culprit) {
      take_out(mode, fault, in_job && During != Phase::waiting && !response.at_once, now);
    } else {
      faults_.renew(fault, now);
    }
    take_out_innocents(fault, response.blame, now);
    return (During != Phase::warming_up && job_.suffer_knock_on(fault, now)) || response.interrupts;
  }

  bool follow_up(const auto& alarm) {
    const auto& [fault, strikes_again, response] = alarm;
    // Its unit may be on its way out already, in a drain.
    if ((strikes_again || response.blame.on != Blame::nobody) &&
        in_service(modes_[fault.mode], fault, now_)) {
      if (strikes_again) {
        log_.note(now_, Happening::relapse, fault.first_node);
        return strike<Phase::computing>(modes_[fault.mode], fault, true, now_);
      }
      if (response.blame.on == Blame::culprit) take_out_blamed(fault, now_);
      take_out_innocents(fault, response.blame, now_);
      if (job_.suffer_knock_on(fault, now_)) return true;
    }
    return response.interrupts;
  }

  bool survives_thinning(const Mode& mode, const Candidate& candidate, bool busy) {
    const bool serving = in_service(mode, candidate.fault, candidate.time);
    const Chance& chance = busy ? mode.when_busy : mode.when_idle;
    if (serving && (faults_.imposed() ||
                    (chance.happens(candidate.luck) && fleet_.bears(mode, candidate, busy))))
      return true;
    if (can_fail(mode, serving, busy)) {
      faults_.pass_over(candidate.fault, candidate.time);
    } else {
      faults_.suspend(candidate.fault);
    }
    return false;
  }

  void take_out_innocents(const Fault& fault, Blame blame, double now) {
    if constexpr (requires { fleet_.innocents(fault, blame); }) {
      if (blame.on != Blame::bystander && !blame.with_group) return;
      for (const Fault& innocent : fleet_.innocents(fault, blame)) take_out_blamed(innocent, now);
    }
  }

  void take_out_blamed(const Fault& fault, double now) {
    observer_.blamed(fault, now);
    take_out(modes_[fault.mode], fault, true, now);
  }

  void take_out(const Mode& mode, const Fault& fault, bool must_be_found, double now) {
    observer_.taken_out(fault, must_be_found);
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
  Logbook log_;
  Faults faults_;
  AnyFleet fleet_;
  AnyJob job_;
  std::vector<Fault> suspects_;  // out of service, and held by the job until diagnosis ends
  std::uint64_t candidates_ = 0;
  std::uint64_t next_check_ = 0;
  Watcher observer_;
  std::optional<Prehistory> prehistory_;
};

}  // namespace faultline

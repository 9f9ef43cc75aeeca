#pragma once

#include "engine/jobs/allocation.hpp"
#include "engine/jobs/job_state.hpp"
#include "engine/jobs/ladder.hpp"
#include "engine/jobs/latent_faults.hpp"
#include "engine/jobs/replicas.hpp"
#include "engine/jobs/slowdown_ledger.hpp"
#include "engine/livelock_guard.hpp"

namespace faultline {

/// What a job asks of its driver when a timer has gone off while it computes.
struct TimerResult {
  std::optional<Fault> fault{};  // the latent fault that the timer was for
  bool strikes_again = false;    // the fault is to strike as a new one, and `response` is unused
  Response response{.blame = {.on = Blame::nobody}};
};

/// A job with every effect of a fault, diagnosis that can err, tiers of checkpoints, a ladder of
/// restarts and an elastic width. job.cpp has its phases, job_faults.cpp its responses to faults,
/// job_elasticity.cpp its changes of width, and job_scheduling.cpp what a scheduler does to it.
class Job : public JobState {
 public:
  /// All four arguments must outlive the job.
  Job(const Model& model, const JobModel& job, Allocation& nodes, EventLog& log);
  Job(const Model& model, Allocation& nodes, EventLog& log) : Job(model, model.job, nodes, log) {}

  void restart(TrajectoryKey key);

  // The handlers; see JobMachine.

  template <Phase During>
  Response on_fault(const Fault& fault, BlastRadius lost, double now) {
    return on_fault(fault, lost, now);
  }
  [[gnu::flatten]] Response on_fault(const Fault& fault, BlastRadius lost, double now);

  bool on_unit_out(const Fault& fault, double now) {
    if (!adapts_ || !nodes_.was_cut_off()) return false;
    catch_up(now);
    return stop(fault, modes_[fault.mode].blast_radius, now, true).interrupts;
  }

  [[gnu::flatten]] bool on_nodes_offered(double now);
  bool on_nodes_offered(Allocation& /*own*/, double now) { return on_nodes_offered(now); }
  [[gnu::flatten]] void on_restarted(double now);

  double on_cluster_event(double now, double /*planned*/) {
    if (adapts_ && (must_reseat_ || nodes_.has_news())) follow_allocation(now);
    return phase_end();
  }

  /// Computing ends at phase_end() because the work is done. Otherwise that is a timer.
  [[nodiscard]] bool ends_with_the_work() const { return next_ == Next::done; }
  TimerResult on_timer(double now);

  /// Whether the last outage idled the GPUs, which a stall of a few replicas does not.
  [[nodiscard]] bool has_cooled() const { return so_far().interruptions > 0 && !local_; }

  Outcome& finish(double horizon);

  // What only a scheduler does to a job, or asks of it; see job_scheduling.cpp.

  /// Takes the place of restart().
  void submit(TrajectoryKey key, double work, double now);

  /// A replica that has just got its nodes is still loading its model, until then.
  void start_until(double now, double until) { enter(Phase::restarting, now, until); }

  /// In any phase, the job must give up its nodes. Returns the time that it loses.
  double on_evicted(double now, bool may_save);

  /// After on_diagnosed(), the job gives up its nodes in place of replacing the faulty ones.
  void on_requeued();

  /// Another job has found a unit faulty that this one uses too.
  void on_unit_withdrawn(const Fault& fault, double now);

  /// The ladder has a rung for this outage that needs no new allocation.
  [[nodiscard]] bool can_restart_in_place() const {
    return !job_.ladder.empty() && job_.ladder[first_rung_].rung < Rung::requeue;
  }
  [[nodiscard]] bool takes_nodes() const {
    return phase() == Phase::waiting || (phase() == Phase::computing && !saving());
  }
  [[nodiscard]] bool is_stalled() const { return local_; }
  [[nodiscard]] bool is_corrupt_for_good() const { return latent_.taint_for_good(progress_.now()); }

  /// How much slower than usual the job computes, and the mode that adds the most to that.
  [[nodiscard]] SlowdownCause slowdown() const;

  /// The mode of a unit that now corrupts what the job computes.
  [[nodiscard]] std::optional<std::uint32_t> corrupting_mode() const {
    return latent_.corrupting_mode();
  }

  /// The job computes as one that has met no fault does.
  [[nodiscard]] bool is_undisturbed() const {
    return phase() == Phase::computing && !saving() && latent_.empty() && slowdown().factor == 1;
  }

  /// The job has all its nodes, and none of them has a fault.
  [[nodiscard]] bool can_move() const {
    return (phase() == Phase::restarting || phase() == Phase::computing) && !saving() &&
           latent_.empty();
  }

  /// The computing that is left if no further fault comes.
  double time_left(double now);

  /// The accounts of computing so far. Unsaved work counts as kept.
  Ledger progress_at(double now);

  // The latent faults that stay with their units. Their times count from `now`.
  void list_latent_faults(double now, std::vector<LatentFault>& faults);
  void inherit(LatentFault latent, double now);

 private:
  /// What happens at phase_end() while the job computes.
  enum class Next { done, done_but_corrupt, saved, latent_fault_due, may_grow };

  // Phases.
  [[nodiscard]] double pace() const { return outer_pace_ * latent_.slowest().factor; }
  [[nodiscard]] bool saving() const { return saved_at_ < never; }
  void begin_restart(double now);
  void catch_up(double now);
  void lose_corrupt_work();
  double plan(double now);
  void begin_saving(std::uint32_t mode, const Verdict& verdict, double now);
  void pause(std::uint32_t mode, double now, double lost, const Verdict& verdict);
  void interrupt(std::uint32_t mode, double now, double lost, const Verdict& verdict);

  void leave_nodes();

  // Responses to faults.
  Response stop(const Fault& fault, BlastRadius lost, double now, bool cut_off = false);
  void join_outage(BlastRadius blast_radius);
  Response drain(const Fault& fault, BlastRadius lost, double now);
  void add_latent_fault(const Fault& fault);

  /// `detect` is how long the search for a corruption went on after the work was done.
  TimerResult handle_latent_fault(LatentFault latent, double now, double detect = 0);
  void await_discovery(LatentFault latent);
  Verdict judge(std::uint32_t mode);
  void note(const Verdict& verdict, const Fault& fault, double now);
  Response blame(const Verdict& verdict, const Fault& fault, double now);

  // Width.
  [[nodiscard]] bool by_replica() const { return elastic_.policy == Elasticity::replica_local; }
  [[nodiscard]] bool can_stop_locally(const Mode& mode) const;
  Response stop_locally(const Fault& fault, BlastRadius lost, double now);
  bool acquire_nodes(double now);
  [[gnu::noinline]] bool choose_width(double now);
  bool take_nodes(double now);
  void review_released();
  void follow_allocation(double now);
  [[gnu::noinline]] void read_allocation(double now);

  // What a job that shrinks expects.
  [[nodiscard]] double growth_cost() const { return job_.drain_cost + elastic_.restart; }
  [[nodiscard]] double fault_rate(std::uint32_t width) const;
  [[nodiscard]] double time_unrestarted(std::uint32_t width) const;
  [[nodiscard]] std::uint32_t widest() const {
    return nodes_.usable_nodes() / elastic_.replica_nodes;
  }
  void widen(double now);

  const JobModel& job_;
  const std::vector<Mode>& modes_;
  double horizon_;
  const ElasticPlan& elastic_;
  bool adapts_;  // the state of its nodes can change the job's pace
  Allocation& nodes_;
  std::vector<std::uint32_t>& released_;  // of nodes_, which would be a virtual call each time
  EventLog& log_;
  TieredProgress progress_;
  SlowdownLedger slowdowns_;
  LatentFaults latent_;
  Diagnosis diagnosis_;
  Ladder ladder_;
  Replicas replicas_;
  std::vector<VariateStream> loads_;  // by tier
  VariateStream stalls_;
  LivelockGuard livelock_guard_;

  Next next_ = Next::done;
  double caught_up_ = 0;
  double uptime_ = 0;  // computing time, which is the clock of latent faults
  double outer_pace_ = 1;
  AllocationPace allocation_pace_;
  SlowdownCause narrowness_;
  double window_ends_ = 0;
  double restart_ = 0;
  std::uint32_t first_rung_ = 0;

  // The drain in progress.
  double saved_at_ = never;
  std::uint32_t drain_mode_ = 0;
  Verdict drain_verdict_;

  std::uint32_t width_ = 0;  // in replicas
  double may_grow_at_ = 0;
  double wider_at_ = never;
  bool grows_at_checkpoint_ = false;
  bool saves_in_turn_ = false;  // the drain stands in for a planned checkpoint
  bool must_reseat_ = false;
  bool local_ = false;  // the outage is only a stall, while some replicas stop
  BlastRadius local_blast_radius_ = BlastRadius::none;
};

}  // namespace faultline

#pragma once

#include "engine/job/ailments.hpp"
#include "engine/job/job_books.hpp"
#include "engine/job/ladder.hpp"
#include "engine/job/replicas.hpp"
#include "engine/job/slowdown_books.hpp"
#include "engine/standstill.hpp"

namespace faultline {

/// What is to be done when computing has come to an end by itself, with work left.
struct Alarm {
  Fault fault{};
  bool strikes_again = false;  // as a new fault; or else the job has made this of it:
  Response response{false, {Blame::nobody, false}};
};

/// A job with every effect, diagnosis that can err, tiers of checkpoints, a ladder of restarts and
/// a width that can change. Its methods are in three files: the phases, its answers to faults, and
/// its width.
class ManagedJob : public JobBooks {
 public:
  ManagedJob(const Model& model, ManagedFleet& fleet, Logbook& log);

  void restart(TrajectoryKey key);

  template <Phase During>
  Response respond(const Fault& fault, Extent lost, double now) {
    return respond(fault, lost, now);
  }

  bool suffer_knock_on(const Fault& fault, double now) {
    if (!fleet_.job_was_cut()) return false;
    catch_up(now);
    return stop(fault, model_.modes[fault.mode].extent, now, true).interrupts;
  }

  [[gnu::flatten]] bool gather(ManagedFleet& fleet, double now);

  double adapt(double now, double /*planned*/) {
    if (adapts_ && (fleet_.concerns_job() || must_reseat_)) follow_fleet(now);
    return phase_end();
  }

  [[gnu::flatten]] double begin_restart(double now);
  [[gnu::flatten]] double begin_computing(double now);

  /// The GPUs have been idle for a whole outage.
  [[nodiscard]] bool has_cooled() const { return so_far().interruptions > 0 && !local_; }

  /// Computing ends at phase_end() because the work is done. Otherwise it is time to wake().
  [[nodiscard]] bool ends_with_the_work() const { return next_ == Next::done; }
  Alarm wake(double now);

  Outcome& finish(double horizon);

 private:
  enum class Next { done, done_but_corrupt, saved, ailment, wider };

  // Phases.
  [[nodiscard]] double pace() const { return outer_pace_ * ailments_.slowest().factor; }
  [[nodiscard]] bool saving() const { return saved_at_ < never; }
  void catch_up(double now);
  void lose_corrupt_work();
  double plan(double now);
  void begin_saving(std::uint32_t mode, const Verdict& verdict, double now);
  void pause(std::uint32_t mode, double now, double lost, const Verdict& verdict);
  void interrupt(std::uint32_t mode, double now, double lost, const Verdict& verdict);

  // Answers to faults.
  [[gnu::flatten]] Response respond(const Fault& fault, Extent lost, double now);
  Response stop(const Fault& fault, Extent lost, double now, bool knock_on = false);
  void join_outage(Extent extent);
  Response drain(const Fault& fault, Extent lost, double now);
  void fall_ill(const Fault& fault);

  /// A corruption may have taken so long to `detect` since the work was done.
  Alarm attend_to(Ailment ailment, double now, double detect = 0);
  void await_discovery(Ailment ailment);
  Verdict judge(std::uint32_t mode);
  void note(const Verdict& verdict, const Fault& fault, double now);
  Response blame(const Verdict& verdict, const Fault& fault, double now);

  // Width.
  [[nodiscard]] bool by_replica() const { return elastic_.policy == Elasticity::replica_local; }
  [[nodiscard]] bool can_stop_locally(const Mode& mode) const;
  Response stop_locally(const Fault& fault, Extent lost, double now);
  [[gnu::noinline]] bool choose_width(double now);
  bool take_nodes(double now);
  void follow_fleet(double now);
  [[gnu::noinline]] void read_fleet(double now);

  // What a job that shrinks expects.
  [[nodiscard]] double growth_cost() const { return model_.drain_cost + elastic_.restart; }
  [[nodiscard]] double fault_rate(std::uint32_t width) const;
  [[nodiscard]] double time_unrestarted(std::uint32_t width) const;
  [[nodiscard]] std::uint32_t widest() const {
    return fleet_.usable_nodes() / elastic_.replica_nodes;
  }
  void widen(double now);

  const Model& model_;
  const ElasticPlan& elastic_;
  bool adapts_;  // the fleet can change the job's pace
  ManagedFleet& fleet_;
  Logbook& log_;
  TieredProgress progress_;
  SlowdownBooks slowdowns_;
  Ailments ailments_;
  Diagnosis diagnosis_;
  Ladder ladder_;
  Replicas replicas_;
  std::vector<VariateStream> loads_;  // by tier
  VariateStream stalls_;
  Standstill standstill_;

  Next next_ = Next::done;
  double caught_up_ = 0;
  double uptime_ = 0;  // the clock of ailments
  double outer_pace_ = 1;
  FleetPace fleet_pace_;
  SlowdownCause narrowness_;
  double window_ends_ = 0;
  double restart_ = 0;

  // The drain in progress.
  double saved_at_ = never;
  std::uint32_t drain_mode_ = 0;
  Verdict drain_verdict_;

  std::uint32_t width_ = 0;  // in replicas
  double may_grow_at_ = 0;
  double wider_at_ = never;
  bool grows_at_checkpoint_ = false;
  bool saves_in_turn_ = false;  // the drain in progress
  bool must_reseat_ = false;
  bool local_ = false;  // the outage is only a stall, while some replicas stop
  Extent local_extent_ = Extent::none;
};

}  // namespace faultline

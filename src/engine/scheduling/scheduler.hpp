#pragma once

#include <optional>
#include <vector>

#include "engine/scheduling/capacity_profile.hpp"
#include "engine/scheduling/job_queue.hpp"
#include "engine/scheduling/preemption.hpp"
#include "engine/scheduling/reservation.hpp"

namespace faultline {

/// What the scheduler needs of whoever runs the jobs.
class JobRunner {
 public:
  /// The job has its nodes.
  virtual void on_start(JobId job) = 0;

  /// The job must leave, through Scheduler::stop(): now, or at its `expected_end` if it has notice.
  /// With `for_fault`, its nodes go to a job that a fault has stopped.
  virtual void on_preempted(JobId job, bool for_fault) = 0;

 protected:
  ~JobRunner() = default;
};

/// Decides which jobs start, and where. It knows a job only by its JobRecord and its kind.
/// scheduler.cpp has the order of the queue, which is all of FIFO, and each policy of backfill has
/// a file of its own.
class Scheduler {
 public:
  Scheduler(const Model& model, JobRecords& jobs, NodePool& pool, JobRunner& runner);

  void restart();

  [[nodiscard]] const Request& request_of(std::uint32_t kind) const { return kinds_[kind].request; }
  [[nodiscard]] bool has_queue() const { return !queue_.empty(); }

  void enqueue(JobId job);
  void dequeue(JobId job) { queue_.erase(job, jobs_[job].kind); }

  /// Starts a job that is not in the queue, if it fits. Only for when no job waits.
  bool start_at_once(JobId job, double now);

  /// Takes back all that a running job holds.
  void stop(JobId job);

  /// A running job's nodes or its `expected_end` have changed. `shared_node` is the one that it
  /// had.
  void update(JobId job, std::uint32_t shared_node);

  /// A node has gone down or come back.
  void on_nodes_changed() {
    forget_reservation();
    preemption_.forget_failed_claim();
  }

  // One pass is begin_pass(), then the claims of jobs that lack nodes, and then run_pass().

  void begin_pass() {
    has_replacement_reservation_ = false;
    preemption_.next_chance = never;
  }

  /// Pre-empts for a running job that lacks nodes, if it may. True if they are now free.
  bool claim_replacement(JobId job, const Request& request, double now);

  /// Keeps the queue from taking the racks that a running job waits for.
  void reserve_replacement(const Request& request, double now);

  /// True if it stopped early, so that the claims and another pass are needed.
  bool run_pass(double now);

  /// The job is about to end. On a large cluster its entries are seldom in the cache.
  void prefetch(JobId job) const {
    __builtin_prefetch(&jobs_[job]);
    pool_.prefetch(job);
    ends_.prefetch(job);
  }

  /// When a pass is due even if nothing happens.
  [[nodiscard]] double next_review() const { return preemption_.next_chance; }

 private:
  /// Jobs that would take their team beyond its quota come after all others.
  enum class Round { within_quota, any };

  struct Kind {
    Request request;
    std::int64_t priority;
    std::uint32_t team;
    bool can_be_preempted;
    bool is_elastic;
    std::uint32_t fewest_nodes;  // on which an elastic job can compute
    bool is_replica;
    std::uint32_t running = 0;      // counted only for replicas
    std::uint64_t next_place = 0;   // conservative backfill has been through those before it
    bool must_end_in_time = false;  // in this pass, as its nodes would break up a reserved rack
  };

  [[nodiscard]] bool goes_before(JobId job, JobId other) const {
    if (other == no_job) return true;
    const std::int64_t lead = kinds_[jobs_[job].kind].priority - kinds_[jobs_[other].kind].priority;
    return lead > 0 || (lead == 0 && jobs_[job].place < jobs_[other].place);
  }
  [[nodiscard]] bool is_beyond_quota(const Kind& kind) const {
    return quotas_.is_beyond(kind.team, kind.request.gpus);
  }
  [[nodiscard]] bool takes_part(const Kind& kind, Round round) const {
    return round == Round::any || !is_beyond_quota(kind);
  }

  /// The job cannot start however long it waits for others to end, which replicas never do.
  [[nodiscard]] bool is_too_large(const Kind& kind) const {
    std::uint64_t needed = kind.request.nodes + kind.request.keep_free;
    for (const std::uint32_t index : replica_kinds_) {
      const Kind& replicas = kinds_[index];
      if (spec_.preempt && replicas.priority < kind.priority) continue;
      needed += std::uint64_t{replicas.running} * replicas.request.nodes;
    }
    return needed > pool_.working_nodes();
  }

  /// An elastic job that waits only for repairs or replicas starts with what there is, and grows
  /// later.
  [[nodiscard]] bool starts_narrow(const Kind& kind) const {
    return kind.is_elastic && pool_.free_nodes() >= kind.fewest_nodes &&
           (is_too_large(kind) || pool_.free_nodes() == pool_.working_nodes());
  }

  /// After a start `with_claims`, jobs that lack nodes must be served before any other starts.
  enum class HeadFate { started, started_with_claims, blocked };

  void forget_reservation() { reserved_for_ = no_job; }
  bool run_round(Round round, double now);  // returns as run_pass() does
  [[nodiscard]] JobId find_head(Round round) const;
  HeadFate serve_head(JobId head, double now);
  [[nodiscard]] bool any_queued_job_fits() const;
  bool preempt(const Preemption::Claim& claim, bool for_fault, double now);

  /// The longest run with which a job of the kind, started now, would delay no reservation.
  [[nodiscard]] double longest_run(const Kind& kind, double now) const;

  /// For a queued job that fits, and is no longer than that. False if its place is the obstacle.
  bool try_start(JobId job, double now);
  void begin_run(JobId job, double now);
  void note_end_of(JobId job);
  void note_ends_on(std::uint32_t shared_node);

  // easy_backfill.cpp
  void reserve_for_head(double now);
  void backfill(Round round, double now);

  // conservative_backfill.cpp
  void draw_up_profile(double now);
  void backfill_conservatively(Round round, double now);
  [[nodiscard]] JobId next_to_reserve(Round round) const;

  const SchedulerSpec& spec_;
  bool backfills_;
  JobRecords& jobs_;
  NodePool& pool_;
  JobRunner& runner_;
  std::vector<Kind> kinds_;
  std::vector<std::uint32_t> replica_kinds_;
  JobQueue queue_;
  Quotas quotas_;
  Preemption preemption_;
  std::vector<JobId> victims_;

  ExpectedEnds ends_;
  Reservation head_reservation_;
  JobId reserved_for_ = no_job;  // the reservation is kept for as long as nothing can have moved it
  bool head_is_blocked_ = false;  // in this pass
  JobId head_ = no_job;           // that is blocked
  Reservation replacement_reservation_;
  bool has_replacement_reservation_ = false;

  CapacityProfile profile_;
  bool has_profile_ = false;  // in this pass
  std::int64_t reservations_in_profile_ = 0;
};

}  // namespace faultline

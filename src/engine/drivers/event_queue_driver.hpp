#pragma once

#include <memory>

#include "engine/drivers/job_timers.hpp"
#include "engine/drivers/shared_cluster.hpp"
#include "engine/drivers/thinning.hpp"
#include "engine/faults/correlated_faults.hpp"
#include "engine/jobs/arrivals.hpp"
#include "engine/jobs/job_clocks.hpp"
#include "engine/scheduling/dormant_faults.hpp"
#include "engine/scheduling/job_statistics.hpp"
#include "engine/scheduling/node_hour_ledger.hpp"
#include "engine/scheduling/replica_homes.hpp"
#include "engine/scheduling/scheduler.hpp"
#include "engine/scheduling/shared_allocation.hpp"
#include "engine/services/service.hpp"
#include "engine/start/steady_state_sampler.hpp"

namespace faultline {

/// The driver for a cluster with many jobs. It merges the repairs, the jobs' timers, the arrivals
/// and the faults in order of time, and calls the same handlers of Job as SingleJobLoop does.
///
/// Most jobs meet no fault and are never pre-empted. Such a job is only a record and a timer, and
/// gets its state machine when something first disturbs it.
///
/// event_queue_driver.cpp has the loop and the measured time, event_queue_jobs.cpp the life of a
/// job, event_queue_faults.cpp the faults and repairs, and event_queue_services.cpp the replicas of
/// services, which are jobs that never end.
class EventQueueDriver final : NodeOwners, JobRunner {
 public:
  EventQueueDriver(const Model& model, SharedObserver* observer);

  EventLog& event_log() { return log_; }
  Outcome* run(TrajectoryKey key, const SharedClusterSampler::KeepGoing& keep_going);

 private:
  /// The state machine of a job that has been disturbed, with all that goes with it.
  struct Instance {
    Instance(SharedNodes& shared, std::uint32_t kind, EventLog& log)
        : nodes(shared, kind),
          job(shared.model, shared.model.shared->kinds[kind].model, nodes, log),
          clocks(shared.model.cluster) {}

    SharedAllocation nodes;
    Job job;
    JobClocks clocks;
    NodeHourLedger::Entry node_hours;
    std::vector<std::uint32_t> suspects;  // indexes into suspects_

    // How follow() last saw the job.
    Phase phase = Phase::waiting;
    std::uint64_t interruptions = 0;
    std::uint32_t shared_node = no_node;
    bool lacks_nodes = false;
    bool yields_to_fault = false;  // it is pre-empted for a job that a fault has stopped
  };

  static constexpr double at_once = -never;

  enum class Timer : std::uint8_t {
    phase_ends,
    must_leave,
    overruns,
    own_fault,
    hold_ends,
    detected
  };

  /// What the driver knows of a job, beside its JobRecord.
  struct Details {
    std::int64_t number = 0;
    double submitted = 0;
    double work = 0;
    double undisturbed_time = 0;
    double stated_limit = 0;  // what the scheduler is told of each run, or 0
    double queued_at = 0;
    double queue_time = 0;
    double must_leave_at = never;  // at its limit, or when its notice is over
    Instance* instance = nullptr;
    std::uint32_t preemptions = 0;
    std::uint32_t running_index = 0;
    Timer timer = Timer::phase_ends;
    bool is_measured = false;
    bool is_replica = false;
  };

  /// What the driver knows of a replica, beside its Details.
  struct Replica {
    std::uint32_t set = 0;                    // index into replica_sets_
    std::uint32_t cause = missed_by_scaling;  // of its latest time out of service
    double serves_at = 0;                     // while it has no Instance
    double detected_at = -never;              // until then it gets requests, though it has stopped
    ReplicaCondition condition{};             // as its service last saw it
    std::uint32_t nodes = 0;                  // that its service last saw it hold
  };

  /// The replicas of one stage of a service.
  struct ReplicaSet {
    std::uint32_t service;
    std::size_t stage;
    const StageModel* model;
    StepCursor wanted;
    VariateStream starts;
    std::vector<JobId> replicas{};  // the oldest first
    std::uint32_t not_serving = 0;
    std::int64_t numbers_used = 0;

    [[nodiscard]] double share_of_wanted() const {
      return wanted.value() > 0 ? static_cast<double>(replicas.size()) / wanted.value() : never;
    }
  };

  /// A faulty unit that is out of service. It goes to repair once no job holds it for diagnosis.
  struct Suspect {
    Fault fault;
    std::uint32_t holders;
  };

  // event_queue_driver.cpp
  void restart(TrajectoryKey key);
  void advance_to(double time);
  void handle_next_event(double time);
  void plan_milestone();
  void pass_milestone();
  void begin_measuring();
  void end_measuring();
  NodeHourLedger::Reading read_ledger();
  double backlog();
  [[nodiscard]] bool is_over() const;
  [[nodiscard]] double cut_off_time() const;
  void close_main_job();
  void close_without_job();
  Outcome& finish();

  // event_queue_jobs.cpp
  [[nodiscard]] const JobKind& kind_of(JobId job) const { return shared_.kinds[jobs_[job].kind]; }
  [[nodiscard]] const JobGroup& group_of(JobId job) const {
    return shared_.groups[kind_of(job).group];
  }
  JobId add_job(const Arrival& arrival);
  void on_arrival();
  void schedule();
  void serve_replacements();
  void offer_nodes(JobId job);
  void on_start(JobId job) override;
  void on_preempted(JobId job, bool for_fault) override;
  void on_timer(JobId job);
  void on_phase_end(JobId job);
  void on_diagnosed(JobId job);
  void on_overrun(JobId job);
  void evict(JobId job, Trace::Run::End why);
  void withdraw(JobId job);
  void complete(JobId job);
  void leave_nodes(JobId job, Trace::Run::End how);
  void requeue(JobId job);
  void record_result(JobId job, bool completed);
  void remove_job(JobId job);
  void set_timer(JobId job, double phase_end, double own_fault);
  void trace_run(JobId job);

  Instance& make_instance(JobId job, double submitted);

  /// Every event of a running job begins with touch(), which gives its state machine with the
  /// node-hours booked, and ends with follow(), which acts on what the handlers have changed.
  Instance& touch(JobId job);
  void follow(JobId job);
  void follow_nodes(JobId job);

  // event_queue_faults.cpp
  void on_node_down(std::uint32_t node, Level level) override;
  void on_node_up(std::uint32_t node, double now) override;
  void on_conditions_change() override {}
  void take_over(WorkInProgress& work);
  void vacate(const Fault& fault, std::vector<JobId>& struck_replicas);
  void find_in_repair_today(const Fault& fault);
  void look_for_faults() { next_fault_ = faults_->mid_event() ? at_once : faults_->next_time(); }
  void on_fault_event();
  void try_fault_of_job(const Mode& mode, const Candidate& candidate);
  [[nodiscard]] bool is_computing(JobId job) const;

  /// For a running job with no Instance. Only a replica has a time before it computes.
  [[nodiscard]] bool is_computing_without_instance(JobId job) const {
    return !details_[job].is_replica || replicas_[job].serves_at <= now_;
  }
  std::vector<JobId> users_of(const Fault& fault);
  UnitState state_of(const Fault& fault);
  void count_failure(const Fault& fault, std::span<const JobId> struck);
  void strike(const Fault& fault, std::span<const JobId> struck);
  [[nodiscard]] bool sends_to_repair(const Mode& mode) const;
  void fail_cooling(const Fault& fault);
  void tell_holders_of_cooling(const Fault& fault);
  void act_on_timer(JobId job, const TimerResult& result);
  void take_out(const Fault& fault, std::span<const JobId> without_diagnosis = {});
  void take_out_blamed(const Fault& fault);
  void take_out_innocents(JobId job, const Fault& fault, Blame blame);
  void let_go_of_suspects(Instance& instance);
  void send_to_repair(const Fault& fault);
  void count_nodes_out(const Fault& fault, std::int64_t step);
  void on_repair_end();
  void on_computing_begins(JobId job, bool has_cooled);
  void resume_suspended_clocks();
  void keep_latent_faults(Instance& instance, double time);
  void inherit_latent_faults(JobId job);

  // event_queue_services.cpp
  void open_services();
  void start_services();
  void on_scaling();
  void add_replicas(std::span<ReplicaSet> stages);
  void give_up_replicas(ReplicaSet& set);
  void start_replica(JobId job);
  void on_replica_ready(JobId job);
  void on_replica_interrupted(JobId job);
  void on_replica_evicted(JobId job, bool had_notice);
  void cut_off_answers(JobId job);
  void recycle_instance(JobId job);
  void bring_replicas_home(NodeSet repaired);
  std::optional<std::uint32_t> bring_replica_home(std::uint32_t node);
  void refit_warm_replicas(std::span<const JobId> struck);
  [[nodiscard]] ReplicaCondition condition_of(JobId job) const;
  void tell_service(JobId job);

  const Model& model_;
  const SharedModel& shared_;
  const std::vector<Mode>& modes_;
  SharedObserver* observer_;
  bool lists_running_jobs_ = false;  // for a mode of the job that strikes all sizes alike
  bool arrivals_go_on_;              // there is a stream, a folded trace or a service
  bool has_job_clocks_ = false;
  bool has_fatigue_ = false;

  EventLog log_;         // of the cluster and of `[job]`
  EventLog others_log_;  // of the other jobs, whose events no measure counts
  Cluster cluster_;
  NodePool pool_;
  SharedNodes shared_nodes_;
  CorrelatedFaults present_faults_;
  std::optional<CorrelatedFaults> faults_in_lead_;
  CorrelatedFaults* faults_ = nullptr;
  double next_fault_ = never;  // or `at_once`, while faults of this instant are left
  std::optional<SteadyStateSampler> steady_state_;
  WorkInProgress* work_at_zero_ = nullptr;
  DormantFaults dormant_;
  std::vector<Suspect> suspects_;
  std::vector<std::uint32_t> unused_suspects_;
  std::vector<LatentFault> latent_scratch_;
  Stream bystanders_;
  std::int64_t failed_coolers_ = 0;
  bool racks_differ_in_pace_ = false;

  Arrivals arrivals_;
  JobRecords jobs_;
  std::vector<Details> details_;
  std::vector<JobId> unused_ids_;
  std::vector<std::unique_ptr<Instance>> instances_;
  std::vector<std::vector<Instance*>> unused_instances_;  // by kind
  std::vector<JobId> running_;                            // only with lists_running_jobs_
  std::vector<JobId> lacking_nodes_;                      // in the order of the queue
  JobTimers timers_;
  Scheduler scheduler_;
  std::uint64_t next_place_ = 0;
  bool needs_pass_ = false;

  std::vector<Service> services_;
  std::vector<ReplicaSet> replica_sets_;  // by the priority of their services, the highest first
  std::vector<Replica> replicas_;         // by job
  ReplicaHomes homes_;
  double next_scaling_ = never;
  bool starts_are_warm_ = false;  // replicas serve at once when a trajectory begins

  TrajectoryKey key_;
  double now_ = 0;
  double milestone_ =
      0;  // time 0, the end of the measured time, the horizon of `[job]` or the cut-off
  enum class Period { warm_up, measured, after, cut_off } period_ = Period::warm_up;
  std::uint64_t open_jobs_ = 0;    // measured, and not ended
  std::uint64_t turned_away_ = 0;  // measured jobs that found the system full
  double longest_job_ = 0;         // of the measured ones, undisturbed
  double sum_of_jobs_ = 0;
  double last_submission_ = 0;

  NodeHourLedger ledger_;
  NodeHourLedger::Reading at_zero_;
  std::vector<double> held_by_kind_;
  JobStatistics statistics_;
  SharedOutcome shared_outcome_;

  // `[job]`, and what only its measures need.
  JobId main_job_ = no_job;
  JobId placeholder_ = no_job;     // in a forecast, it holds the nodes of `[job]` until time 0
  bool main_job_is_open_ = false;  // its outcome is not yet settled
  std::optional<DomainCounts> working_by_domain_;
  std::uint32_t peak_nodes_out_ = 0;
  std::uint32_t scrapped_nodes_ = 0;
  Outcome outcome_;
};

}  // namespace faultline

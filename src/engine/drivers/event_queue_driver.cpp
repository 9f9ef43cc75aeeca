#include "engine/drivers/event_queue_driver.hpp"

#include "engine/drivers/observer.hpp"

namespace faultline {
namespace {

bool places_of_replicas_matter(const Model& model) {
  const auto strikes_neighbours = [](const Mode& mode) {
    return mode.nodes_taken > 1 || mode.spreads_at_all > 0 || mode.burst;
  };
  return std::ranges::any_of(model.shared->kinds, &JobKind::goes_home) &&
         (model.cluster.heat || std::ranges::any_of(model.cluster.modes, strikes_neighbours));
}

}  // namespace

SharedClusterSampler::SharedClusterSampler(const Model& model, SharedObserver* observer)
    : driver_(std::make_unique<EventQueueDriver>(model, observer)) {}

SharedClusterSampler::~SharedClusterSampler() = default;

EventLog& SharedClusterSampler::event_log() { return driver_->event_log(); }

Outcome* SharedClusterSampler::run(TrajectoryKey key, const KeepGoing& keep_going) {
  return driver_->run(key, keep_going);
}

EventQueueDriver::EventQueueDriver(const Model& model, SharedObserver* observer)
    : model_(model),
      shared_(*model.shared),
      modes_(shared_.faults->cluster.modes),
      observer_(observer),
      arrivals_go_on_(std::ranges::any_of(shared_.groups, &JobGroup::never_ends) ||
                      !shared_.services.empty()),
      cluster_(model.cluster, *this, log_),
      pool_(model.cluster, shared_.shares_nodes(), cluster_.reactivated()),
      shared_nodes_(model, cluster_, pool_),
      present_faults_(*shared_.faults, log_),
      dormant_(model.cluster),
      arrivals_(shared_),
      unused_instances_(shared_.kinds.size()),
      scheduler_(model, jobs_, pool_, *this),
      homes_(pool_, places_of_replicas_matter(model) ? model.cluster.nodes : 0),
      ledger_(model, pool_),
      statistics_(shared_) {
  for (const Mode& mode : model.cluster.modes) {
    lists_running_jobs_ |=
        mode.of_job && mode.per == Unit::job && (mode.memoryless() || mode.schedule);
    has_job_clocks_ |= JobClocks::is_needed_for(mode);
    has_fatigue_ |= mode.fails_per_cycle > 0;
  }
  const std::optional<HeatPlan>& heat = model.cluster.heat;
  for (std::size_t inlet = 0; heat && inlet < heat->inlets; ++inlet) {
    racks_differ_in_pace_ |= heat->points[inlet].pace > shared_.coolest_pace;
  }
  if (shared_.faults_in_lead) faults_in_lead_.emplace(*shared_.faults_in_lead, log_);
  if (model.cluster.steady_start) steady_state_.emplace(*model.cluster.steady_start);
  if (const DomainPlan& domains = model.job.domains; model.has_job && domains.local) {
    working_by_domain_.emplace(model.cluster.nodes, domains.size, domains.job_nodes);
  }
  open_services();
}

void EventQueueDriver::restart(TrajectoryKey key) {
  static constexpr std::array purposes{Purpose("nodes that are blamed wrongly"),
                                       Purpose("blame for slowdown"),
                                       Purpose("faults in the lead")};
  key_ = key;
  now_ = 0 - (model_.cluster.warmup + shared_.lead);  // a plain minus would make 0 print as -0
  period_ = Period::warm_up;
  milestone_ = 0;

  for (JobId job = 0; job < jobs_.size(); ++job) {
    if (Instance* instance = details_[job].instance) {
      unused_instances_[jobs_[job].kind].push_back(instance);
    }
  }
  jobs_.clear();
  details_.clear();
  for (auto* list : {&unused_ids_, &running_, &lacking_nodes_, &unused_suspects_}) list->clear();
  suspects_.clear();
  timers_.clear();
  next_place_ = open_jobs_ = turned_away_ = 0;
  longest_job_ = sum_of_jobs_ = last_submission_ = 0;
  main_job_ = placeholder_ = no_job;
  main_job_is_open_ = model_.has_job;
  needs_pass_ = false;

  log_.restart();
  cluster_.restart(key);
  pool_.restart();
  scheduler_.restart();
  homes_.restart();
  dormant_.restart();
  ledger_.restart();
  statistics_.restart();
  if (working_by_domain_) working_by_domain_->restart();
  failed_coolers_ = 0;
  scrapped_nodes_ = 0;
  bystanders_ = Stream(key, purposes[0]);
  shared_nodes_.blame = Stream(key, purposes[1]);
  shared_nodes_.nodes_out_by_mode.restart();

  present_faults_.restart(key);
  faults_ = faults_in_lead_ ? &*faults_in_lead_ : &present_faults_;
  if (faults_in_lead_) faults_->restart({mix(key.seed ^ purposes[2].hash()), key.index}, key);
  work_at_zero_ = steady_state_ ? &steady_state_->draw(key) : nullptr;
  arrivals_.restart(key, now_, cluster_.monday());

  // Replicas start before the repairs that are under way, which are then blamed for any that lack
  // nodes. But a `[job]` that is running already has the first choice of the working nodes.
  const std::optional<std::uint32_t> running_kind = shared_.kind_before_today;
  if (!running_kind) start_services();
  if (work_at_zero_ != nullptr && !shared_.repairs_are_stated) {
    take_over(*std::exchange(work_at_zero_, nullptr));
  }
  look_for_faults();
  if (!running_kind) return;
  placeholder_ = add_job({.kind = *running_kind, .number = -1, .work = WorkPlan::endless});
  if (!scheduler_.start_at_once(placeholder_, now_)) scheduler_.enqueue(placeholder_);
  start_services();
}

/// At one instant the repairs, the ends and the arrivals come first, and then one pass of the
/// scheduler. Faults come after that, unless they belong to one that has just struck.
Outcome* EventQueueDriver::run(TrajectoryKey key,
                               const SharedClusterSampler::KeepGoing& keep_going) {
  restart(key);
  for (std::uint64_t events = 1; !is_over(); ++events) {
    if (events % Observer::check_every == 0 && !keep_going(events)) return nullptr;
    const double next = std::min(
        {cluster_.next_repair(), timers_.next_time(), arrivals_.next_time(), next_scaling_});
    if (next_fault_ == at_once) {
      on_fault_event();
    } else if (needs_pass_ && next > now_ + instant) {
      schedule();
    } else if (const double first = std::min({next, next_fault_, scheduler_.next_review()});
               first < milestone_) {
      handle_next_event(first);
    } else {
      pass_milestone();
    }
  }
  return &finish();
}

void EventQueueDriver::advance_to(double time) {
  if (time <= now_) return;
  ledger_.pass(time - now_);
  if (working_by_domain_ && period_ != Period::warm_up) {
    log_.totals.mean_stranded += (time - now_) * working_by_domain_->stranded();
  }
  now_ = time;
}

void EventQueueDriver::handle_next_event(double time) {
  advance_to(time);
  if (cluster_.next_repair() <= time) {
    on_repair_end();
  } else if (timers_.next_time() <= time) {
    const JobId job = timers_.pop();
    if (const JobId next = timers_.peek(); next != no_job) {
      __builtin_prefetch(&details_[next].submitted);
      __builtin_prefetch(&details_[next].timer);
      scheduler_.prefetch(next);
    }
    if (job != no_job) on_timer(job);
  } else if (next_scaling_ <= time) {
    on_scaling();
  } else if (arrivals_.next_time() <= time) {
    on_arrival();
  } else if (scheduler_.next_review() <= time) {
    schedule();
  } else {
    on_fault_event();
  }
}

bool EventQueueDriver::is_over() const {
  if (open_jobs_ > 0 || main_job_is_open_) return period_ == Period::cut_off;
  if (period_ == Period::measured) return !shared_.measured_until && arrivals_.next_time() == never;
  return period_ != Period::warm_up;
}

/// Measured jobs are followed to their ends, but a load that is too great, or a job that can never
/// finish, must not keep a trajectory going for ever. Endless arrivals make each further hour dear.
double EventQueueDriver::cut_off_time() const {
  const double measured = shared_.measured_until.value_or(last_submission_);
  if (!arrivals_go_on_) return measured + 100 * longest_job_ + 4 * sum_of_jobs_ + hours_per_week;
  return measured + 4 * (measured + model_.cluster.warmup + shared_.lead) + 20 * longest_job_;
}

void EventQueueDriver::plan_milestone() {
  if (period_ == Period::measured && shared_.measured_until) {
    milestone_ = *shared_.measured_until;
  } else {
    const bool more_are_measured = period_ == Period::measured && arrivals_.next_time() < never;
    milestone_ = more_are_measured || main_job_is_open_ ? never : std::max(now_, cut_off_time());
  }
  if (main_job_is_open_) milestone_ = std::min(milestone_, model_.horizon);
}

void EventQueueDriver::pass_milestone() {
  advance_to(milestone_);
  if (period_ == Period::warm_up) {
    begin_measuring();
  } else if (main_job_is_open_ && now_ >= model_.horizon) {
    close_main_job();
  } else if (period_ == Period::measured && shared_.measured_until) {
    end_measuring();
  } else {
    if (period_ == Period::measured) end_measuring();
    period_ = Period::cut_off;
  }
  plan_milestone();
}

void EventQueueDriver::begin_measuring() {
  if (faults_in_lead_) present_faults_.take_over_relapses(*faults_in_lead_);
  faults_ = &present_faults_;
  if (work_at_zero_ != nullptr) take_over(*work_at_zero_);
  for (look_for_faults(); next_fault_ == at_once;) on_fault_event();  // the nodes in repair today
  period_ = Period::measured;
  at_zero_ = read_ledger();
  for (Service& service : services_) service.begin_measuring(cluster_.monday());
  shared_outcome_.backlog_growth = -backlog();
  shared_outcome_.failures.assign(modes_.size(), 0);
  shared_outcome_.interruptions.assign(modes_.size(), 0);
  shared_outcome_.peak_nodes_out = peak_nodes_out_ = cluster_.health().nodes_out();
}

void EventQueueDriver::end_measuring() {
  period_ = Period::after;
  NodeHourLedger::Reading reading = read_ledger();
  SharedOutcome& outcome = shared_outcome_;
  outcome.hours = now_;
  for (std::size_t account = 0; account < node_account_count; ++account) {
    outcome.node_hours[account] = reading.accounts[account] - at_zero_.accounts[account];
  }
  outcome.services.clear();
  for (Service& service : services_) {
    outcome.node_hours[static_cast<std::size_t>(NodeAccount::serving)] +=
        outcome.services.emplace_back(service.end_measuring(now_)).node_hours;
  }
  outcome.second_order_node_hours = reading.second_order - at_zero_.second_order;
  outcome.fault_restart_node_hours = reading.fault_restarts - at_zero_.fault_restarts;
  outcome.stranded_node_hours = reading.stranded - at_zero_.stranded;
  outcome.backlog_growth += backlog();
  outcome.peak_nodes_out = peak_nodes_out_;
  if (!model_.has_job) close_without_job();
  if (observer_ != nullptr) observer_->measuring_ends(now_);
  held_by_kind_ = std::move(reading.held_by_kind);
  for (std::size_t kind = 0; kind < held_by_kind_.size(); ++kind) {
    held_by_kind_[kind] -= at_zero_.held_by_kind[kind];
  }
}

NodeHourLedger::Reading EventQueueDriver::read_ledger() {
  const auto is_running = [&](JobId job) { return jobs_[job].state == JobRecord::State::running; };
  for (JobId job = 0; job < jobs_.size(); ++job) {
    if (!is_running(job) || details_[job].instance == nullptr) continue;
    Instance& instance = touch(job);
    ledger_.reconcile(instance.node_hours, instance.job, jobs_[job].kind, now_);
  }
  NodeHourLedger::Reading reading = ledger_.read();
  for (JobId job = 0; job < jobs_.size(); ++job) {
    if (!is_running(job) || details_[job].instance != nullptr) continue;
    ledger_.add_run_so_far(reading, jobs_[job].kind, details_[job].work, now_ - jobs_[job].started);
  }
  return reading;
}

/// The node-hours that the jobs in the queue still need.
double EventQueueDriver::backlog() {
  double gpu_hours = 0;
  for (JobId job = 0; job < jobs_.size(); ++job) {
    const JobRecord::State state = jobs_[job].state;
    if (state == JobRecord::State::gone || state == JobRecord::State::running) continue;
    if (group_of(job).is_main_job || details_[job].is_replica) continue;
    const Details& details = details_[job];
    gpu_hours +=
        kind_of(job).gpus * (details.instance != nullptr ? details.instance->job.time_left(now_)
                                                         : details.undisturbed_time);
  }
  return gpu_hours / model_.cluster.gpus_per_node;
}

/// A job that is not done by its horizon runs on afterwards, as the others still wait for it.
void EventQueueDriver::close_main_job() {
  const bool is_running = jobs_[main_job_].state == JobRecord::State::running;
  Instance& instance = is_running ? touch(main_job_) : *details_[main_job_].instance;
  if (period_ == Period::measured && shared_.measured_until && now_ >= *shared_.measured_until) {
    end_measuring();  // while its progress is as it was
  }
  shared_outcome_.main_job_node_hours = ledger_.held_by(jobs_[main_job_].kind);
  outcome_ = instance.job.finish(model_.horizon);
  outcome_.peak_nodes_out = peak_nodes_out_;
  present_faults_.report(outcome_);
  outcome_.totals = log_.totals;
  outcome_.totals.mean_stranded /= outcome_.wall_time;
  const ElasticPlan& elastic = model_.job.elastic;
  outcome_.totals.depleted =
      model_.cluster.nodes - scrapped_nodes_ < elastic.min_replicas * elastic.replica_nodes;
  if (observer_ != nullptr) observer_->main_job_ends(outcome_);
  record_result(main_job_, outcome_.completed);
  main_job_is_open_ = false;
  plan_milestone();
}

/// With no `[job]`, the events of the cluster's mechanisms are counted over the measured time.
void EventQueueDriver::close_without_job() {
  outcome_ = {};
  outcome_.wall_time = now_;
  outcome_.modes.resize(modes_.size());
  outcome_.outage_steps.resize(model_.job.availability_grid.times().size() + 1);
  present_faults_.report(outcome_);
  outcome_.totals = log_.totals;
}

Outcome& EventQueueDriver::finish() {
  if (period_ == Period::measured) end_measuring();
  shared_outcome_.unfinished = open_jobs_ + turned_away_;
  for (JobId job = 0; job < jobs_.size(); ++job) {
    const JobRecord::State state = jobs_[job].state;
    if (state != JobRecord::State::gone && details_[job].is_measured) record_result(job, false);
    if (state == JobRecord::State::running && observer_ != nullptr) {
      observer_->run_ends(job, Trace::Run::End::cut_off, now_);
    }
  }
  statistics_.report(held_by_kind_, shared_outcome_);
  outcome_.shared = &shared_outcome_;
  return outcome_;
}

}  // namespace faultline

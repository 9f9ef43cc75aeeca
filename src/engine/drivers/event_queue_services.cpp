// The replicas of services. Each is a job that never ends, and that has no work to lose. This file
// adds and gives them up as the autoscaler wants, and tells their services how they fare.

#include "engine/drivers/event_queue_driver.hpp"

namespace faultline {

void EventQueueDriver::open_services() {
  services_.reserve(shared_.services.size());
  for (const ServiceModel& service : shared_.services) {
    const auto index = static_cast<std::uint32_t>(services_.size());
    for (const StageModel& stage : service.stages) {
      replica_sets_.push_back({.service = index,
                               .stage = static_cast<std::size_t>(&stage - service.stages.data()),
                               .model = &stage,
                               .wanted = StepCursor(stage.wanted),
                               .starts = VariateStream(stage.start)});
    }
    services_.emplace_back(model_, index, observer_);
  }
  std::ranges::stable_sort(replica_sets_, std::greater(), [&](const ReplicaSet& set) {
    return shared_.groups[shared_.kinds[set.model->kind].group].priority;
  });
}

void EventQueueDriver::start_services() {
  for (Service& service : services_) service.restart();
  for (ReplicaSet& set : replica_sets_) {
    set.wanted.seek(now_, cluster_.monday());
    set.starts.restart(key_);
    set.replicas.clear();
    set.not_serving = 0;
    set.numbers_used = 0;
  }
  starts_are_warm_ = true;
  on_scaling();
  starts_are_warm_ = false;
}

void EventQueueDriver::on_scaling() {
  next_scaling_ = never;
  for (ReplicaSet& set : replica_sets_) {
    set.wanted.advance_to(now_);
    next_scaling_ = std::min(next_scaling_, set.wanted.end());
    if (static_cast<double>(set.replicas.size()) > set.wanted.value()) give_up_replicas(set);
  }
  for (std::span sets(replica_sets_); !sets.empty();) {
    const std::size_t stages = shared_.services[sets.front().service].stages.size();
    add_replicas(sets.first(stages));
    sets = sets.subspan(stages);
  }
}

/// The stages grow in step, so that one of them does not take all nodes if there are too few.
void EventQueueDriver::add_replicas(std::span<ReplicaSet> stages) {
  while (true) {
    ReplicaSet& set = *std::ranges::min_element(stages, {}, &ReplicaSet::share_of_wanted);
    if (set.share_of_wanted() >= 1) return;
    const JobId job = add_job({.kind = set.model->kind,
                               .number = set.numbers_used++,
                               .work = WorkPlan::endless,
                               .stated_limit = never});
    entry_of(replicas_, job) = {.set = static_cast<std::uint32_t>(&set - replica_sets_.data())};
    set.replicas.push_back(job);
    const bool has_its_turn =
        starts_are_warm_ || (!scheduler_.has_queue() && lacking_nodes_.empty());
    if (has_its_turn && scheduler_.start_at_once(job, now_)) continue;
    scheduler_.enqueue(job);
    needs_pass_ = true;
    tell_service(job);
  }
}

/// Those that do not serve go first, and then the newest. The autoscaler cannot tell a replica
/// whose fault is not yet detected from a healthy one.
void EventQueueDriver::give_up_replicas(ReplicaSet& set) {
  if (set.not_serving > 0) {
    std::ranges::stable_partition(set.replicas, [&](JobId job) {
      return replicas_[job].condition.state != ReplicaCondition::State::down;
    });
  }
  while (static_cast<double>(set.replicas.size()) > set.wanted.value()) {
    const JobId job = set.replicas.back();
    set.replicas.pop_back();
    homes_.forget(job);
    withdraw(job);
    tell_service(job);
  }
}

/// The replica has got its first nodes, and has no Instance.
void EventQueueDriver::start_replica(JobId job) {
  Replica& replica = replicas_[job];
  if (details_[job].queue_time > 0) replica.cause = missed_by_no_nodes;
  replica.serves_at = now_ + (starts_are_warm_ ? 0 : replica_sets_[replica.set].starts.next());
  if (replica.serves_at == now_) return on_replica_ready(job);
  set_timer(job, replica.serves_at, never);
  tell_service(job);
}

void EventQueueDriver::on_replica_ready(JobId job) {
  on_computing_begins(job, true);
  tell_service(job);
}

/// Requests go on failing only after a fault that stops a replica which was getting some.
void EventQueueDriver::on_replica_interrupted(JobId job) {
  Replica& replica = replicas_[job];
  const Job& machine = details_[job].instance->job;
  replica.cause = missed_by_first_mode + machine.cause();
  const bool is_silent = replica.condition.answers() && modes_[machine.cause()].loses_work();
  replica.detected_at = is_silent ? machine.detected_at() : -never;
  if (is_silent) cut_off_answers(job);
}

void EventQueueDriver::on_replica_evicted(JobId job, bool had_notice) {
  replicas_[job].cause = missed_by_no_nodes;
  if (replicas_[job].condition.answers() && !had_notice) cut_off_answers(job);
  tell_service(job);
}

void EventQueueDriver::cut_off_answers(JobId job) {
  const Replica& replica = replicas_[job];
  const ReplicaSet& set = replica_sets_[replica.set];
  services_[set.service].cut_off_answers(set.stage, replica.condition.slowdown, replica.cause,
                                         now_);
}

/// A replica that is healthy again needs no state machine, so memory does not grow with them.
void EventQueueDriver::recycle_instance(JobId job) {
  Instance*& instance = details_[job].instance;
  if (has_job_clocks_ || jobs_[job].has_notice || !instance->job.is_undisturbed()) return;
  unused_instances_[jobs_[job].kind].push_back(std::exchange(instance, nullptr));
  replicas_[job].serves_at = now_;
  timers_.cancel(job);
}

/// The node that a replica leaves may be the home of another.
void EventQueueDriver::bring_replicas_home(NodeSet repaired) {
  for (std::uint32_t node = repaired.first; node < repaired.end; ++node) {
    for (std::optional<std::uint32_t> free = node; free;) free = bring_replica_home(*free);
  }
}

/// Returns the node that it has left. The move costs nothing, so it must not cure a latent fault.
std::optional<std::uint32_t> EventQueueDriver::bring_replica_home(std::uint32_t node) {
  const JobId job = pool_.is_free(node) ? homes_.owner_of(node) : no_job;
  if (job == no_job || jobs_[job].state != JobRecord::State::running) return std::nullopt;
  const Instance* instance = details_[job].instance;
  if (instance != nullptr && !instance->job.can_move()) return std::nullopt;
  const std::optional<std::uint32_t> stand_in = homes_.stand_in_of(job);
  if (!stand_in) return std::nullopt;
  if (model_.cluster.heat) touch(job).nodes.note_news();  // while it still has its old pace
  pool_.exchange(job, *stand_in, node);
  if (observer_ != nullptr) {
    observer_->run_ends(job, Trace::Run::End::nodes_changed, now_);
    trace_run(job);
  }
  if (model_.cluster.heat) follow(job);
  return stand_in;
}

/// These have lost nodes to repairs that began in the past. So they got their replacements long
/// ago, if there were any.
void EventQueueDriver::refit_warm_replicas(std::span<const JobId> struck) {
  for (const JobId job : struck) {
    Instance& instance = touch(job);
    if (instance.job.phase() != Phase::computing) continue;  // it is listed twice
    if (!instance.nodes.top_up(now_)) instance.job.on_evicted(now_, false);
    follow(job);
  }
}

ReplicaCondition EventQueueDriver::condition_of(JobId job) const {
  using enum ReplicaCondition::State;
  const Replica& replica = replicas_[job];
  if (jobs_[job].state == JobRecord::State::gone) return {};
  if (jobs_[job].state != JobRecord::State::running) {
    return {.state = down, .cause = missed_by_no_nodes};
  }
  const Instance* instance = details_[job].instance;
  if (!is_computing(job)) {
    const bool gets_requests = instance != nullptr && instance->job.phase() == Phase::diagnosing &&
                               now_ < replica.detected_at;
    return {.state = gets_requests ? undetected : down, .cause = replica.cause};
  }
  if (instance == nullptr) return {.state = serving};
  const SlowdownCause slowdown = instance->job.slowdown();
  const std::optional<std::uint32_t> corruption = instance->job.corrupting_mode();
  const std::optional<std::uint32_t> mode = corruption ? corruption : slowdown.mode;
  return {.state = corruption ? corrupting : serving,
          .cause = mode ? missed_by_first_mode + *mode : missed_by_demand,
          .slowdown = slowdown.factor};
}

void EventQueueDriver::tell_service(JobId job) {
  Replica& replica = replicas_[job];
  ReplicaSet& set = replica_sets_[replica.set];
  Service& service = services_[set.service];
  const bool is_running = jobs_[job].state == JobRecord::State::running;
  const std::uint32_t nodes = is_running ? pool_.whole_nodes_of(job) : 0;
  if (nodes != replica.nodes) {
    service.add_nodes(std::int64_t{nodes} - std::exchange(replica.nodes, nodes), now_);
  }
  const ReplicaCondition condition = condition_of(job);
  if (condition == replica.condition) return;
  set.not_serving += condition.state == ReplicaCondition::State::down ? 1 : 0;
  set.not_serving -= replica.condition.state == ReplicaCondition::State::down ? 1 : 0;
  service.change_replica(set.stage, std::exchange(replica.condition, condition), condition, now_);
  if (observer_ != nullptr) observer_->replica(set.service, set.stage, job, condition, now_);
}

}  // namespace faultline

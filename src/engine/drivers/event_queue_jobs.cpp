// The life of a job on a shared cluster: from its arrival through the queue and its runs to its
// end.

#include "engine/drivers/event_queue_driver.hpp"
#include "faultline/core/limits.hpp"

namespace faultline {

JobId EventQueueDriver::add_job(const Arrival& arrival) {
  auto job = static_cast<JobId>(jobs_.size());
  if (unused_ids_.empty()) {
    jobs_.emplace_back();
    details_.emplace_back();
  } else {
    job = unused_ids_.back();
    unused_ids_.pop_back();
  }
  const JobGroup& group = shared_.groups[shared_.kinds[arrival.kind].group];
  const double time = ledger_.undisturbed_time(arrival.kind, arrival.work);
  const double limit = arrival.stated_limit > 0 ? arrival.stated_limit : group.limit.value_or(0);
  jobs_[job] = {.kind = arrival.kind, .place = next_place_++, .run_time = limit > 0 ? limit : time};
  details_[job] = {.number = arrival.number,
                   .submitted = now_,
                   .work = arrival.work,
                   .undisturbed_time = time,
                   .stated_limit = limit,
                   .queued_at = now_,
                   .is_replica = shared_.kinds[arrival.kind].is_replica};
  return job;
}

void EventQueueDriver::on_arrival() {
  const Arrival arrival = arrivals_.pop();
  const bool is_main = shared_.groups[shared_.kinds[arrival.kind].group].is_main_job;
  if (jobs_.size() - unused_ids_.size() >= limits::jobs_in_system && !is_main) [[unlikely]] {
    // The load is far too great. The job is turned away, so that memory stays bounded.
    if (period_ != Period::measured) return;
    statistics_.add(arrival.kind, {.completed = false});
    ++turned_away_;
    return plan_milestone();
  }
  const JobId job = add_job(arrival);
  bool goes_first = false;
  if (is_main) {
    main_job_ = job;
    const Instance& instance = make_instance(job, now_);
    if (observer_ != nullptr) observer_->phase(instance.job, now_);
    goes_first = placeholder_ != no_job;
    if (goes_first) withdraw(std::exchange(placeholder_, no_job));
  } else if (period_ == Period::measured) {
    details_[job].is_measured = true;
    ++open_jobs_;
    longest_job_ = std::max(longest_job_, details_[job].undisturbed_time);
    sum_of_jobs_ += details_[job].undisturbed_time;
    last_submission_ = now_;
    if (arrivals_.next_time() == never) plan_milestone();
  }

  // A job that finds no queue, and nothing else at its instant, needs no pass of the scheduler.
  const bool is_alone = !needs_pass_ && !scheduler_.has_queue() && lacking_nodes_.empty() &&
                        std::min({cluster_.next_repair(), timers_.next_time(),
                                  arrivals_.next_time(), next_scaling_}) > now_ + instant;
  if ((is_alone || goes_first) && scheduler_.start_at_once(job, now_)) return;
  scheduler_.enqueue(job);
  needs_pass_ = true;
}

/// Ends a job that has no end of its own.
void EventQueueDriver::withdraw(JobId job) {
  if (jobs_[job].state == JobRecord::State::running) {
    if (!details_[job].is_replica) {
      touch(job);  // which books its node-hours
    } else if (Instance* instance = details_[job].instance) {
      keep_latent_faults(*instance, now_);
    }
    leave_nodes(job, Trace::Run::End::completed);
  } else if (jobs_[job].state == JobRecord::State::queued) {
    scheduler_.dequeue(job);
  }
  timers_.cancel(job);
  remove_job(job);
}

void EventQueueDriver::schedule() {
  do {
    scheduler_.begin_pass();
    if (!lacking_nodes_.empty()) serve_replacements();
    needs_pass_ = false;
  } while (scheduler_.run_pass(now_));
}

/// Jobs that lack nodes are served ahead of the queue.
void EventQueueDriver::serve_replacements() {
  const auto wants_nodes = [&](JobId job) {
    const Instance* instance = details_[job].instance;
    return instance->lacks_nodes && instance->job.takes_nodes() && !jobs_[job].has_notice;
  };
  for (const JobId job : std::vector(lacking_nodes_)) {
    if (!wants_nodes(job)) continue;
    const SharedAllocation& nodes = details_[job].instance->nodes;
    do {
      offer_nodes(job);
    } while (wants_nodes(job) && scheduler_.claim_replacement(job, nodes.replacement(), now_));
    if (wants_nodes(job) && kind_of(job).model.domains.local) {
      scheduler_.reserve_replacement(nodes.replacement(), now_);
    }
  }
}

void EventQueueDriver::offer_nodes(JobId job) {
  if (pool_.free_nodes() == 0 && kind_of(job).nodes > 0) return;
  Instance& instance = touch(job);
  if (instance.job.phase() == Phase::waiting) {
    instance.job.on_nodes_offered(now_);
  } else {
    instance.nodes.note_news();
  }
  follow(job);
}

void EventQueueDriver::on_start(JobId job) {
  Details& details = details_[job];
  const JobGroup& group = group_of(job);
  const double waited = now_ - details.queued_at;
  details.queue_time += waited > instant ? waited : 0;
  details.must_leave_at = group.limit && !group.trace ? now_ + *group.limit : never;
  if (lists_running_jobs_) {
    details.running_index = static_cast<std::uint32_t>(running_.size());
    running_.push_back(job);
  }
  if (observer_ != nullptr) trace_run(job);
  if (details.is_replica && kind_of(job).goes_home) homes_.settle(job);

  if (details.instance == nullptr && pool_.gpus_of(job) == 0) make_instance(job, now_);
  if (Instance* instance = details.instance) {
    instance->nodes.adopt(job);
    instance->shared_node = pool_.shared_node_of(job);
    instance->node_hours.settled_at = now_;
    instance->job.on_nodes_offered(now_);
  } else {
    if (details.is_replica) {
      start_replica(job);
    } else {
      set_timer(job, now_ + details.undisturbed_time, never);
      on_computing_begins(job, true);
    }
    const bool may_be_hot = racks_differ_in_pace_ || failed_coolers_ > 0;
    if (has_job_clocks_ || (may_be_hot && shared_nodes_.throttling_of(job).factor > 1)) touch(job);
  }
  if (!dormant_.empty()) inherit_latent_faults(job);
  if (details.instance != nullptr) follow(job);
}

EventQueueDriver::Instance& EventQueueDriver::make_instance(JobId job, double submitted) {
  const std::uint32_t kind = jobs_[job].kind;
  Details& details = details_[job];
  std::vector<Instance*>& unused = unused_instances_[kind];
  if (unused.empty()) {
    EventLog& log = job == main_job_ ? log_ : others_log_;
    unused.push_back(
        instances_.emplace_back(std::make_unique<Instance>(shared_nodes_, kind, log)).get());
  }
  Instance& instance = *(details.instance = unused.back());
  unused.pop_back();

  // `[job]` draws from the streams that it would have alone, and each other job from its own.
  const std::uint64_t name = group_of(job).work.purpose.hash();
  // A replica may get a state machine many times, and each needs new ones.
  const std::int64_t number =
      details.is_replica ? replica_sets_[replicas_[job].set].numbers_used++ : details.number;
  const TrajectoryKey key{job == main_job_
                              ? key_.seed
                              : mix(mix(key_.seed ^ name) + static_cast<std::uint64_t>(number)),
                          key_.index};
  instance.job.submit(key, details.work, submitted);
  instance.clocks.restart(key, submitted);
  instance.node_hours = {.settled_at = submitted};
  instance.suspects.clear();
  instance.phase = Phase::waiting;
  instance.interruptions = 0;
  instance.lacks_nodes = instance.yields_to_fault = false;
  return instance;
}

EventQueueDriver::Instance& EventQueueDriver::touch(JobId job) {
  if (details_[job].instance == nullptr) {
    // The state machine is made as if it had been there from the start of the run.
    Instance& instance = make_instance(job, jobs_[job].started);
    instance.nodes.adopt(job);
    instance.shared_node = pool_.shared_node_of(job);
    instance.job.on_nodes_offered(jobs_[job].started);
    if (!is_computing_without_instance(job))
      instance.job.start_until(now_, replicas_[job].serves_at);
    instance.phase = instance.job.phase();
  }
  Instance& instance = *details_[job].instance;
  ledger_.settle(instance.node_hours, instance.job, jobs_[job].kind, pool_.gpus_of(job), now_);
  return instance;
}

void EventQueueDriver::follow(JobId job) {
  Instance& instance = *details_[job].instance;
  Job& machine = instance.job;
  if (machine.phase() == Phase::computing) machine.on_cluster_event(now_, 0);
  if (instance.nodes.has_changed()) follow_nodes(job);

  const std::uint64_t interruptions = machine.so_far().interruptions;
  const bool interrupted = std::exchange(instance.interruptions, interruptions) < interruptions;
  if (interrupted && period_ == Period::measured) ++shared_outcome_.interruptions[machine.cause()];
  if (std::exchange(instance.phase, machine.phase()) != machine.phase() || interrupted) {
    if (job == main_job_ && main_job_is_open_ && observer_ != nullptr)
      observer_->phase(machine, now_);
    if (machine.phase() == Phase::computing) on_computing_begins(job, !machine.is_stalled());
    needs_pass_ |= instance.lacks_nodes;
  }
  if (details_[job].is_replica) {
    if (interrupted) on_replica_interrupted(job);
    tell_service(job);
  }
  set_timer(job, machine.phase_end(),
            instance.clocks.draw_next(now_, machine.phase() == Phase::computing));
}

/// The job has lost or gained nodes.
void EventQueueDriver::follow_nodes(JobId job) {
  Instance& instance = *details_[job].instance;
  scheduler_.update(job, std::exchange(instance.shared_node, pool_.shared_node_of(job)));
  needs_pass_ = true;
  for (const std::uint32_t domain : std::exchange(instance.nodes.vacated(), {})) {
    if (job == main_job_) log_.note(now_, EventKind::vacated, domain);
  }
  if (observer_ != nullptr) {
    observer_->run_ends(job, Trace::Run::End::nodes_changed, now_);
    trace_run(job);
  }
  if (!dormant_.empty()) inherit_latent_faults(job);
  const bool lacks_nodes = !instance.nodes.is_whole();
  if (std::exchange(instance.lacks_nodes, lacks_nodes) == lacks_nodes) return;
  if (!lacks_nodes) {
    std::erase(lacking_nodes_, job);
    return;
  }
  const auto behind = std::ranges::find_if(lacking_nodes_, [&](JobId other) {
    return group_of(other).priority < group_of(job).priority;
  });
  lacking_nodes_.insert(behind, job);
}

/// The end of the phase wins a tie, so that a job that is done at its limit is not stopped.
void EventQueueDriver::set_timer(JobId job, double phase_end, double own_fault) {
  Details& details = details_[job];
  double time = phase_end;
  details.timer = Timer::phase_ends;
  const auto consider = [&](double other, Timer timer) {
    if (other + instant >= time) return;
    time = other;
    details.timer = timer;
  };
  consider(details.must_leave_at, Timer::must_leave);
  consider(own_fault, Timer::own_fault);
  if (details.is_replica && replicas_[job].detected_at > now_) {
    consider(replicas_[job].detected_at, Timer::detected);
  }
  if (shared_.scheduler.policy != SchedulingPolicy::fifo) {
    consider(jobs_[job].expected_end, Timer::overruns);
  }
  timers_.set(job, time);
}

void EventQueueDriver::on_timer(JobId job) {
  switch (details_[job].timer) {
    case Timer::phase_ends:
      if (details_[job].instance != nullptr) return on_phase_end(job);
      return details_[job].is_replica ? on_replica_ready(job) : complete(job);
    case Timer::detected:
      return follow(job);
    case Timer::must_leave:
      return evict(job,
                   jobs_[job].has_notice ? Trace::Run::End::preempted : Trace::Run::End::limit);
    case Timer::overruns:
      return on_overrun(job);
    case Timer::own_fault:
      if (const auto fault = touch(job).clocks.fire(now_, faults_->drift_factor())) {
        strike(*fault, std::array{job});
      }
      return follow(job);
    case Timer::hold_ends:
      scheduler_.enqueue(job);
      needs_pass_ = true;
  }
}

/// The job has outlasted what the scheduler was told, which now expects what is left.
void EventQueueDriver::on_overrun(JobId job) {
  JobRecord& record = jobs_[job];
  if (details_[job].instance == nullptr) {
    record.expected_end = record.started + details_[job].undisturbed_time;
    set_timer(job, record.expected_end, never);
  } else {
    constexpr double least_while_down =
        1.0 / 60;  // or a job that is nearly done would ask without end
    Job& machine = touch(job).job;
    const double down = machine.phase() == Phase::computing ? 0 : kind_of(job).mean_restart;
    const double left = down + machine.time_left(now_);
    const bool ends_as_planned =
        machine.phase() == Phase::computing && machine.ends_with_the_work();
    record.expected_end =
        ends_as_planned ? machine.phase_end() : now_ + std::max(left, least_while_down);
    follow(job);
  }
  scheduler_.update(job, no_node);
}

void EventQueueDriver::on_phase_end(JobId job) {
  Job& machine = touch(job).job;
  if (machine.phase() == Phase::diagnosing) return on_diagnosed(job);
  if (machine.phase() == Phase::restarting) {
    machine.on_restarted(now_);
  } else if (machine.ends_with_the_work()) {
    return complete(job);
  } else {
    act_on_timer(job, machine.on_timer(now_));
  }
  follow(job);
  if (details_[job].is_replica) recycle_instance(job);
}

void EventQueueDriver::on_diagnosed(JobId job) {
  Instance& instance = *details_[job].instance;
  const bool loses_nodes = !instance.suspects.empty();
  instance.job.on_diagnosed(now_);
  if (group_of(job).on_fault == OnFault::requeue &&
      (loses_nodes || !instance.job.can_restart_in_place())) {
    keep_latent_faults(instance, now_);
    instance.job.on_requeued();
    leave_nodes(job, Trace::Run::End::fault);
    jobs_[job].after_fault = true;
    return requeue(job);
  }
  let_go_of_suspects(instance);
  instance.job.on_nodes_offered(now_);
  follow(job);
}

void EventQueueDriver::on_preempted(JobId job, bool for_fault) {
  ++details_[job].preemptions;
  touch(job).yields_to_fault = for_fault;
  if (!jobs_[job].has_notice) return evict(job, Trace::Run::End::preempted);
  details_[job].must_leave_at = std::min(details_[job].must_leave_at, jobs_[job].expected_end);
  follow(job);
}

void EventQueueDriver::evict(JobId job, Trace::Run::End why) {
  Instance& instance = touch(job);
  const JobModel& model = kind_of(job).model;
  const bool had_notice = jobs_[job].has_notice;
  const bool may_save = model.can_save() && had_notice &&
                        now_ + instant >= jobs_[job].expected_end &&
                        model.drain_cost <= shared_.scheduler.grace.count() + instant;
  // The last moments of a job that saves are not computing, so they must not be booked as such.
  keep_latent_faults(instance, may_save ? now_ - model.drain_cost : now_);
  const double lost = instance.job.on_evicted(now_, may_save);
  ledger_.add_eviction(instance.node_hours, jobs_[job].kind, lost,
                       std::exchange(instance.yields_to_fault, false));
  leave_nodes(job, why);
  requeue(job);
  if (details_[job].is_replica) on_replica_evicted(job, had_notice);
}

void EventQueueDriver::leave_nodes(JobId job, Trace::Run::End how) {
  Details& details = details_[job];
  if (observer_ != nullptr) observer_->run_ends(job, how, now_);
  scheduler_.stop(job);
  if (Instance* instance = details.instance) {
    ledger_.reconcile(instance->node_hours, instance->job, jobs_[job].kind, now_);
    if (std::exchange(instance->lacks_nodes, false)) std::erase(lacking_nodes_, job);
    instance->phase = Phase::waiting;
    timers_.cancel(job);
    let_go_of_suspects(*instance);
  }
  if (lists_running_jobs_) {
    details_[running_.back()].running_index = details.running_index;
    running_[details.running_index] = running_.back();
    running_.pop_back();
  }
  needs_pass_ |= scheduler_.has_queue() || !lacking_nodes_.empty();
}

void EventQueueDriver::requeue(JobId job) {
  JobRecord& record = jobs_[job];
  Details& details = details_[job];
  details.queued_at = now_;
  if (details.stated_limit == 0) {
    record.run_time = kind_of(job).mean_restart + details.instance->job.time_left(now_);
  }
  if (!shared_.scheduler.requeue_keeps_place) record.place = next_place_++;
  if (const double hold = shared_.scheduler.requeue_hold.count(); hold > 0) {
    record.state = JobRecord::State::on_hold;
    details.timer = Timer::hold_ends;
    return timers_.set(job, now_ + hold);
  }
  scheduler_.enqueue(job);
  needs_pass_ = true;
}

void EventQueueDriver::complete(JobId job) {
  Details& details = details_[job];
  if (details.instance == nullptr) {
    ledger_.add_undisturbed(jobs_[job].kind, details.work, details.undisturbed_time);
  } else {
    keep_latent_faults(*details.instance, now_);
  }
  if (job == main_job_ && main_job_is_open_) close_main_job();
  if (details.is_measured) {
    record_result(job, true);
    --open_jobs_;
  }
  leave_nodes(job, Trace::Run::End::completed);
  remove_job(job);
}

void EventQueueDriver::record_result(JobId job, bool completed) {
  const Details& details = details_[job];
  const bool is_running = jobs_[job].state == JobRecord::State::running;
  JobResult result{.completed = completed,
                   .work = details.work,
                   .queue_time = details.queue_time + (is_running ? 0 : now_ - details.queued_at),
                   .turnaround = now_ - details.submitted,
                   .preemptions = details.preemptions};
  if (details.instance != nullptr) {
    Job& machine = details.instance->job;
    if (!completed) result.work = machine.progress_at(now_)[Account::productive];
    result.corrupt = machine.is_corrupt_for_good();
    result.interruptions = machine.so_far().interruptions;
  } else if (!completed) {
    result.work *= is_running ? (now_ - jobs_[job].started) / details.undisturbed_time : 0;
  }
  statistics_.add(jobs_[job].kind, result);
}

void EventQueueDriver::remove_job(JobId job) {
  if (Instance* instance = std::exchange(details_[job].instance, nullptr)) {
    unused_instances_[jobs_[job].kind].push_back(instance);
  }
  if (job == main_job_) main_job_ = no_job;
  jobs_[job].state = JobRecord::State::gone;
  unused_ids_.push_back(job);
}

void EventQueueDriver::trace_run(JobId job) {
  if (!observer_->sees_runs()) return;
  Trace::Run run{.kind = jobs_[job].kind,
                 .number = details_[job].number,
                 .submitted = details_[job].submitted,
                 .start = now_,
                 .end = never,
                 .how = Trace::Run::End::cut_off,
                 .nodes = {}};
  std::vector<std::uint32_t> nodes;
  pool_.list_nodes(job, nodes);
  for (const std::uint32_t node : nodes) {
    if (run.nodes.empty() || run.nodes.back().first + run.nodes.back().count < node) {
      run.nodes.push_back({node, 0});
    }
    ++run.nodes.back().count;
  }
  observer_->run_begins(job, std::move(run));
}

}  // namespace faultline

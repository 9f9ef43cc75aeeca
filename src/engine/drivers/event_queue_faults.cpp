// Faults and repairs on a shared cluster, where one fault can strike several jobs.

#include "engine/drivers/event_queue_driver.hpp"

namespace faultline {

void EventQueueDriver::on_node_down(std::uint32_t node, Level /*level*/) {
  pool_.on_node_down(node);
  scheduler_.on_nodes_changed();
  needs_pass_ |= scheduler_.has_queue();  // the head may now be too large to hold up others
  if (working_by_domain_) working_by_domain_->remove(NodePool::bits_of(node));
  peak_nodes_out_ = std::max(peak_nodes_out_, cluster_.health().nodes_out());
}

void EventQueueDriver::on_node_up(std::uint32_t node, double /*now*/) {
  pool_.on_node_up(node);
  scheduler_.on_nodes_changed();
  needs_pass_ |= scheduler_.has_queue() || !lacking_nodes_.empty();
  if (working_by_domain_) working_by_domain_->add(NodePool::bits_of(node));
}

/// The repairs of the steady state are under way from now on.
void EventQueueDriver::take_over(WorkInProgress& work) {
  for (RepairTask& task : work.tasks) {
    task.time += now_;
    if (now_ < 0) task.fault = task.fault.without_clock();  // nothing ages during the lead
  }
  for (WorkInProgress::Relapse& relapse : work.relapses) relapse.time += now_;
  faults_->take_over(work);
  std::vector<JobId> struck_replicas;
  for (std::size_t i = 0; i < work.tasks.size(); ++i) {
    const RepairTask& task = work.tasks[i];
    if (observer_ != nullptr) observer_->found_in_repair(task, now_ + work.struck[i]);
    vacate(task.fault, struck_replicas);
    cluster_.disable(task.fault, now_);
    count_nodes_out(task.fault, 1);
    cluster_.resume_repair(task);
    if (modes_[task.fault.mode].impairs) tell_holders_of_cooling(task.fault);
  }
  refit_warm_replicas(struck_replicas);
  cluster_.resume_history(work.records, *work.shortages, now_);
}

/// The unit failed in the past, so no job is struck now. Its holders are replicas, or jobs too if
/// `[today]` states the repairs. The replicas are appended, for refit_warm_replicas().
void EventQueueDriver::vacate(const Fault& fault, std::vector<JobId>& struck_replicas) {
  std::vector<JobId> holders;
  pool_.list_holders(cluster_.nodes_of(fault), holders);
  for (const JobId job : holders) {
    Instance& instance = touch(job);
    if (modes_[fault.mode].impairs) continue;
    if (details_[job].is_replica && is_computing(job)) {
      instance.nodes.lose(cluster_.nodes_of(fault));
      replicas_[struck_replicas.emplace_back(job)].cause = missed_by_first_mode + fault.mode;
    } else {
      evict(job, Trace::Run::End::fault);
    }
  }
}

void EventQueueDriver::find_in_repair_today(const Fault& fault) {
  std::vector<JobId> struck_replicas;
  vacate(fault, struck_replicas);
  strike(fault, {});
  refit_warm_replicas(struck_replicas);
}

void EventQueueDriver::count_nodes_out(const Fault& fault, std::int64_t step) {
  const Mode& mode = modes_[fault.mode];
  if (mode.impairs) {
    failed_coolers_ += step;
  } else {
    shared_nodes_.nodes_out_by_mode.add(fault.mode, step * mode.nodes_taken);
  }
}

bool EventQueueDriver::is_computing(JobId job) const {
  const Instance* instance = details_[job].instance;
  return instance == nullptr ? is_computing_without_instance(job)
                             : instance->job.phase() == Phase::computing;
}

/// The jobs that the fault would strike. A GPU fault that leaves its node in service strikes only
/// the job on that GPU.
std::vector<JobId> EventQueueDriver::users_of(const Fault& fault) {
  const Mode& mode = modes_[fault.mode];
  const NodeSet unit = cluster_.nodes_of(fault);
  std::vector<JobId> jobs;
  if (mode.unit == Unit::gpu && !mode.repaired) {
    const JobId job = pool_.job_on(fault.first_node, fault.unit % mode.units_per_site);
    if (job != no_job) jobs.push_back(job);
  } else {
    pool_.list_holders(unit, jobs);
  }
  std::erase_if(jobs, [&](JobId job) {
    return details_[job].instance != nullptr && !details_[job].instance->nodes.uses(unit);
  });
  return jobs;
}

UnitState EventQueueDriver::state_of(const Fault& fault) {
  const Mode& mode = modes_[fault.mode];
  UnitState unit{.in_service = cluster_.in_service(mode, fault), .busy = true};
  if (mode.idle_factor == 1 && mode.heat_shares.empty()) return unit;  // it makes no difference
  if (now_ < 0 && !arrivals_go_on_) return unit;  // a warm-up with no jobs stands for a busy one
  if (shared_.groups.empty()) return unit;        // and so does a cluster that was only sold
  const JobId on_gpu = mode.unit == Unit::gpu
                           ? pool_.job_on(fault.first_node, fault.unit % mode.units_per_site)
                           : no_job;
  unit.busy = std::ranges::any_of(users_of(fault), [&](JobId job) {
    return is_computing(job) &&
           (mode.unit != Unit::gpu || mode.fails_per_cycle > 0 || job == on_gpu);
  });
  return unit;
}

void EventQueueDriver::on_fault_event() {
  if (faults_->prepare(now_)) {
    const Candidate candidate = faults_->pop();
    const Fault& fault = candidate.fault;
    const Mode& mode = modes_[fault.mode];
    if (mode.of_job) {
      try_fault_of_job(mode, candidate);
    } else if (survives_thinning(*faults_, cluster_, mode, candidate, state_of(fault))) {
      faults_->accept(candidate);
      if (model_.past.nodes_in_repair > 0 && fault.mode == model_.past.mode) {
        find_in_repair_today(fault);
      } else {
        mode.impairs ? fail_cooling(fault) : strike(fault, users_of(fault));
      }
    }
  }
  look_for_faults();
}

/// A planned event strikes every running job. Any other candidate picks a GPU, or an index into the
/// running jobs, and is rejected if no job is there.
void EventQueueDriver::try_fault_of_job(const Mode& mode, const Candidate& candidate) {
  const Fault& fault = candidate.fault;
  if (mode.schedule) return strike(fault, std::vector(running_));
  const JobId job = mode.per != Unit::job
                        ? pool_.job_on(fault.first_node, fault.unit % mode.units_per_site)
                    : fault.unit < running_.size() ? running_[fault.unit]
                                                   : no_job;
  if (job == no_job) return;
  const UnitState unit{.in_service = true, .busy = is_computing(job)};
  if (survives_thinning(*faults_, cluster_, mode, candidate, unit)) strike(fault, std::array{job});
}

void EventQueueDriver::count_failure(const Fault& fault, std::span<const JobId> struck) {
  if (period_ == Period::measured) ++shared_outcome_.failures[fault.mode];
  if (main_job_ != no_job && main_job_is_open_ &&
      (!modes_[fault.mode].of_job || std::ranges::count(struck, main_job_) > 0)) {
    details_[main_job_].instance->job.count_failure(fault);
  }
  if (observer_ == nullptr) return;
  std::optional<Phase> phase;
  if (!struck.empty()) {
    const Instance* instance = details_[struck.front()].instance;
    phase = instance != nullptr ? instance->job.phase() : Phase::computing;
  }
  observer_->fault(fault, phase, now_);
}

/// Each job responds on its own. The unit goes out if any of them finds it, or if it has no job.
void EventQueueDriver::strike(const Fault& fault, std::span<const JobId> struck) {
  const Mode& mode = modes_[fault.mode];
  count_failure(fault, struck);
  bool is_found = struck.empty();
  std::vector<JobId> without_diagnosis;
  std::vector<std::pair<JobId, Blame>> blames;
  for (const JobId job : struck) {
    Instance& instance = touch(job);
    const Response response = instance.job.on_fault(fault, faults_->blast_radius_of(mode), now_);
    is_found |= response.blame.on == Blame::culprit;
    if (response.blame.on != Blame::culprit) keep_latent_faults(instance, now_);
    if (response.skips_diagnosis) without_diagnosis.push_back(job);
    if (response.blame.takes_innocents()) blames.emplace_back(job, response.blame);
  }
  if (is_found && sends_to_repair(mode)) {
    take_out(fault, without_diagnosis);
  } else {
    faults_->renew(fault, now_);
  }
  for (const auto& [job, blame] : blames) take_out_innocents(job, fault, blame);
  for (const JobId job : struck) follow(job);
  look_for_faults();
}

/// Before today nothing stays out, if `[today]` says what is in repair.
bool EventQueueDriver::sends_to_repair(const Mode& mode) const {
  return mode.repaired && (now_ >= 0 || !shared_.repairs_are_stated);
}

void EventQueueDriver::fail_cooling(const Fault& fault) {
  std::vector<JobId> holders;
  pool_.list_holders(cluster_.nodes_of(fault), holders);
  count_failure(fault, holders);
  if (!sends_to_repair(modes_[fault.mode])) return;
  for (const JobId job : holders) touch(job);  // while it still has its old pace
  if (observer_ != nullptr) observer_->taken_out(fault, now_);
  cluster_.take_out(fault, now_);
  count_nodes_out(fault, 1);
  cluster_.send_to_repair(fault, false, now_);
  tell_holders_of_cooling(fault);
}

void EventQueueDriver::tell_holders_of_cooling(const Fault& fault) {
  std::vector<JobId> holders;
  pool_.list_holders(cluster_.nodes_of(fault), holders);
  for (const JobId job : holders) {
    if (details_[job].instance == nullptr) continue;  // the fault never slowed it
    touch(job).nodes.note_news();
    follow(job);
  }
}

void EventQueueDriver::act_on_timer(JobId job, const TimerResult& result) {
  if (!result.fault) return;
  const Fault& fault = *result.fault;
  const Mode& mode = modes_[fault.mode];
  dormant_.drop(fault);
  keep_latent_faults(*details_[job].instance, now_);

  // The unit may be on its way out already, in a drain.
  if (mode.of_job || !cluster_.in_service(mode, fault)) return;
  if (result.strikes_again) {
    if (job == main_job_) log_.note(now_, EventKind::relapse, fault.first_node);
    return strike(fault, users_of(fault));
  }
  if (result.response.blame.on == Blame::culprit) take_out_blamed(fault);
  if (result.response.blame.takes_innocents())
    take_out_innocents(job, fault, result.response.blame);
}

/// A job that uses the unit holds it until its diagnosis ends. Other holders lose it at once.
void EventQueueDriver::take_out(const Fault& fault, std::span<const JobId> without_diagnosis) {
  const NodeSet unit = cluster_.nodes_of(fault);
  std::vector<JobId> holders;
  pool_.list_holders(unit, holders);
  for (const JobId job : holders) touch(job);
  if (observer_ != nullptr) observer_->taken_out(fault, now_);
  cluster_.take_out(fault, now_);
  count_nodes_out(fault, 1);

  if (unused_suspects_.empty()) {
    unused_suspects_.push_back(static_cast<std::uint32_t>(suspects_.size()));
    suspects_.emplace_back();
  }
  const std::uint32_t index = unused_suspects_.back();
  suspects_[index] = {.fault = fault, .holders = 0};
  for (const JobId job : holders) {
    Instance& instance = *details_[job].instance;
    if (instance.job.phase() == Phase::waiting || !instance.nodes.uses(unit) ||
        std::ranges::count(without_diagnosis, job) > 0) {
      instance.nodes.lose(unit);
      continue;
    }
    instance.job.on_unit_withdrawn(fault, now_);
    instance.suspects.push_back(index);
    ++suspects_[index].holders;
  }
  suspects_[index].holders > 0 ? unused_suspects_.pop_back() : send_to_repair(fault);
  for (const JobId job : holders) follow(job);
}

void EventQueueDriver::take_out_blamed(const Fault& fault) {
  if (!sends_to_repair(modes_[fault.mode])) return;
  if (observer_ != nullptr) observer_->blamed(fault, now_);
  take_out(fault);
}

/// A wrong diagnosis takes out healthy nodes of the job that made it.
void EventQueueDriver::take_out_innocents(JobId job, const Fault& fault, Blame blame) {
  std::vector<std::uint32_t> nodes;
  pool_.list_nodes(job, nodes);
  std::erase_if(nodes, [&](std::uint32_t node) {
    return node == fault.first_node || !cluster_.health().works(node);
  });
  std::uint32_t suspect = fault.first_node;
  if (blame.on == Blame::bystander) {
    if (nodes.empty()) return;
    suspect = nodes[choose(bystanders_.next(), static_cast<std::uint32_t>(nodes.size())).index];
    Fault innocent = fault_of_node(model_, fault.mode, suspect);
    innocent.origin = fault.without_clock().origin;
    take_out_blamed(innocent);
  }
  if (!blame.with_group) return;
  const GroupPlan& group = *model_.job.diagnosis.group;
  for (const std::uint32_t node : nodes) {
    if (node == suspect || node / group.nodes != suspect / group.nodes) continue;
    take_out_blamed(fault_of_node(model_, group.mode, node));
  }
}

void EventQueueDriver::let_go_of_suspects(Instance& instance) {
  for (const std::uint32_t index : instance.suspects) {
    Suspect& suspect = suspects_[index];
    instance.nodes.lose(cluster_.nodes_of(suspect.fault));
    if (--suspect.holders > 0) continue;
    send_to_repair(suspect.fault);
    unused_suspects_.push_back(index);
  }
  instance.suspects.clear();
}

void EventQueueDriver::send_to_repair(const Fault& fault) {
  if (!dormant_.empty()) dormant_.drop_within(cluster_.nodes_of(fault));
  // A fleet that only shrinks has no steady state, so the lead must not wear it down.
  const std::optional<RetirementPlan>& retirement = model_.cluster.retirement;
  if (now_ < 0 && shared_.lead > 0 && retirement && !retirement->replace) {
    return cluster_.send_to_repair_unrecorded(fault, now_);
  }
  if (cluster_.send_to_repair(fault, false, now_) == Cluster::Disposal::scrapped) ++scrapped_nodes_;
}

void EventQueueDriver::on_repair_end() {
  const RepairEnd end = cluster_.finish_task(now_);
  if (end.state == RepairEnd::under_way) return;
  count_nodes_out(end.fault, -1);
  cluster_.put_back(end.fault, now_);
  if (observer_ != nullptr) observer_->repaired(end.fault, now_);
  if (modes_[end.fault.mode].impairs) tell_holders_of_cooling(end.fault);
  if (homes_.in_use()) bring_replicas_home(cluster_.nodes_of(end.fault));
  faults_->renew(end, now_);
  resume_suspended_clocks();
  look_for_faults();
}

/// A job that starts at time 0 finds its GPUs warm, as a job alone on a cluster does.
void EventQueueDriver::on_computing_begins(JobId job, bool has_cooled) {
  if (has_fatigue_ && has_cooled && now_ != 0) {
    faults_->heat_up(now_, pool_.gpus_of(job), [&](std::uint32_t gpu) {
      std::vector<std::uint32_t> nodes;
      pool_.list_nodes(job, nodes);
      return nodes[gpu / pool_.gpus_per_node()];
    });
    look_for_faults();
  }
  resume_suspended_clocks();
}

void EventQueueDriver::resume_suspended_clocks() {
  if (!faults_->suspended().any()) return;
  const auto is_held = [&](const Fault& fault) {
    std::vector<JobId> holders;
    pool_.list_holders(cluster_.nodes_of(fault), holders);
    return !holders.empty();
  };
  resume_clocks(
      *faults_, cluster_.reactivated(), modes_.data(), now_,
      [&](const Fault& fault) { return state_of(fault); }, is_held);
  look_for_faults();
}

void EventQueueDriver::keep_latent_faults(Instance& instance, double time) {
  latent_scratch_.clear();
  instance.job.list_latent_faults(time, latent_scratch_);
  for (const LatentFault& latent : latent_scratch_) {
    const Fault& fault = latent.fault;
    if (instance.nodes.holds(fault) && cluster_.in_service(modes_[fault.mode], fault)) {
      dormant_.keep(latent);
    }
  }
}

void EventQueueDriver::inherit_latent_faults(JobId job) {
  latent_scratch_.clear();
  dormant_.list_for(job, pool_, latent_scratch_);
  for (const LatentFault& latent : latent_scratch_) touch(job).job.inherit(latent, now_);
}

}  // namespace faultline

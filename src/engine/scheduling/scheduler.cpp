#include "engine/scheduling/scheduler.hpp"

namespace faultline {
namespace {

std::uint32_t nodes_that_can_be_shared(const Model& model) {
  return model.shared->shares_nodes() ? model.cluster.nodes : 0;
}

}  // namespace

Scheduler::Scheduler(const Model& model, JobRecords& jobs, NodePool& pool, JobRunner& runner)
    : spec_(model.shared->scheduler),
      backfills_(spec_.policy != SchedulingPolicy::fifo),
      jobs_(jobs),
      pool_(pool),
      runner_(runner),
      queue_(model.shared->kinds.size()),
      quotas_(*model.shared, model.cluster.gpus_per_node),
      preemption_(*model.shared, jobs, pool, quotas_, nodes_that_can_be_shared(model)),
      head_reservation_(pool, ends_, nodes_that_can_be_shared(model)),
      replacement_reservation_(pool, ends_, nodes_that_can_be_shared(model)) {
  for (const JobKind& kind : model.shared->kinds) {
    Request request{.nodes = kind.nodes,
                    .gpus = kind.gpus,
                    .keep_free = static_cast<std::uint32_t>(spec_.reserve)};
    if (const DomainPlan& domains = kind.model.domains; domains.local) {
      request.locality = pool.locality_for(domains.size, domains.job_nodes);
      request.segments = divide_up(kind.nodes, domains.job_nodes);
    }
    const auto index = static_cast<std::uint32_t>(kinds_.size());
    if (kind.is_replica) replica_kinds_.push_back(index);
    if (kind.spreads_over_racks) request.spread = pool.spread_for(index);
    const JobGroup& group = model.shared->groups[kind.group];
    const ElasticPlan& elastic = kind.model.elastic;
    kinds_.push_back({.request = request,
                      .priority = group.priority,
                      .team = kind.team,
                      .can_be_preempted = spec_.preempt && !group.is_main_job,
                      .is_elastic = elastic.policy != Elasticity::wait,
                      .fewest_nodes = elastic.min_replicas * elastic.replica_nodes,
                      .is_replica = kind.is_replica});
  }
}

void Scheduler::restart() {
  queue_.clear();
  quotas_.restart();
  preemption_.restart();
  ends_.clear();
  for (const std::uint32_t kind : replica_kinds_) kinds_[kind].running = 0;
  forget_reservation();
}

void Scheduler::enqueue(JobId job) {
  jobs_[job].state = JobRecord::State::queued;
  queue_.insert(job, jobs_[job]);
}

bool Scheduler::start_at_once(JobId job, double now) {
  const Request& request = request_of(jobs_[job].kind);
  if (!pool_.fits(request)) return false;
  pool_.place(job, request);
  begin_run(job, now);
  return true;
}

void Scheduler::begin_run(JobId job, double now) {
  JobRecord& record = jobs_[job];
  const Kind& kind = kinds_[record.kind];
  record.state = JobRecord::State::running;
  record.after_fault = false;
  record.started = now;
  record.expected_end = now + record.run_time;
  if (!head_is_blocked_) forget_reservation();
  quotas_.add(kind.team, kind.request.gpus);
  if (kind.is_replica) ++kinds_[record.kind].running;
  if (kind.can_be_preempted) preemption_.add(job);
  if (backfills_) note_end_of(job);
  runner_.on_start(job);
}

void Scheduler::stop(JobId job) {
  JobRecord& record = jobs_[job];
  const Kind& kind = kinds_[record.kind];
  const std::uint32_t shared_node = pool_.shared_node_of(job);
  quotas_.add(kind.team, -std::int64_t{kind.request.gpus});
  kind.can_be_preempted ? preemption_.remove(job) : preemption_.forget_failed_claim();
  if (kind.is_replica) --kinds_[record.kind].running;
  record.has_notice = false;
  pool_.release(job);
  if (!backfills_) return;
  ends_.erase(job);
  if (shared_node != no_node) note_ends_on(shared_node);

  // The reservation has counted on the nodes of a job that was to end before it.
  if (record.expected_end + 2 * instant >= head_reservation_.last_end()) forget_reservation();
}

void Scheduler::update(JobId job, std::uint32_t shared_node) {
  on_nodes_changed();
  if (!backfills_) return;
  ends_.erase(job);
  note_end_of(job);
  if (shared_node != no_node) note_ends_on(shared_node);
}

void Scheduler::note_end_of(JobId job) {
  ends_.insert({.time = jobs_[job].expected_end, .job = job, .nodes = pool_.whole_nodes_of(job)});
  if (const std::uint32_t node = pool_.shared_node_of(job); node != no_node) note_ends_on(node);
}

/// A shared node is freed by the job on it that ends last.
void Scheduler::note_ends_on(std::uint32_t shared_node) {
  JobId last = no_job;
  JobId counted = no_job;
  pool_.for_each_job_on(shared_node, [&](JobId job) {
    if (last == no_job || ends_.of(last) < ends_.of(job)) last = job;
    if (ends_.of(job).nodes > 0) counted = job;
  });
  if (counted == last) return;
  for (const JobId job : {counted, last}) {
    if (job == no_job) continue;
    const double time = ends_.of(job).time;
    ends_.erase(job);
    ends_.insert({.time = time, .job = job, .nodes = job == last ? 1U : 0U});
  }
}

bool Scheduler::preempt(const Preemption::Claim& claim, bool for_fault, double now) {
  victims_ = preemption_.victims_for(claim, now);
  for (const JobId victim : victims_) {
    if (spec_.grace.count() > 0) {
      preemption_.give_notice(victim);
      JobRecord& record = jobs_[victim];
      record.has_notice = true;
      record.expected_end = now + spec_.grace.count();
      update(victim, no_node);
    }
    runner_.on_preempted(victim, for_fault);
  }
  return !victims_.empty() && spec_.grace.count() == 0;
}

bool Scheduler::claim_replacement(JobId job, const Request& request, double now) {
  const Kind& kind = kinds_[jobs_[job].kind];
  return spec_.preempt && preempt({.request = request,
                                   .priority = kind.priority,
                                   .team = kind.team,
                                   .is_beyond_quota = quotas_.is_beyond(kind.team, 0)},
                                  true, now);
}

void Scheduler::reserve_replacement(const Request& request, double now) {
  if (std::exchange(has_replacement_reservation_, true) || !backfills_) return;
  replacement_reservation_.make(request, now);
}

/// With backfill, a job that is too large for the nodes that it can expect holds up no other.
JobId Scheduler::find_head(Round round) const {
  JobId head = no_job;
  for (const JobQueue::Line& line : queue_.lines()) {
    const Kind& kind = kinds_[line.kind];
    const bool is_passed_over = backfills_ && is_too_large(kind) && !kind.is_elastic;
    if (takes_part(kind, round) && !is_passed_over && goes_before(line.first, head)) {
      head = line.first;
    }
  }
  return head;
}

bool Scheduler::any_queued_job_fits() const {
  return std::ranges::any_of(queue_.lines(), [&](const JobQueue::Line& line) {
    return pool_.fits(request_of(line.kind)) || starts_narrow(kinds_[line.kind]);
  });
}

double Scheduler::longest_run(const Kind& kind, double now) const {
  double longest = never;
  const auto keep_clear_of = [&](const Reservation& reservation) {
    if (kind.must_end_in_time || !reservation.can_spare(kind.request)) {
      longest = std::min(longest, reservation.last_end() - now);
    }
  };
  if (has_replacement_reservation_) keep_clear_of(replacement_reservation_);
  if (head_is_blocked_) keep_clear_of(head_reservation_);
  return longest;
}

bool Scheduler::try_start(JobId job, double now) {
  const JobRecord& record = jobs_[job];
  Kind& kind = kinds_[record.kind];
  pool_.place(job, kind.request);
  const auto outlasts = [&](const Reservation& reservation) {
    return record.run_time > reservation.last_end() - now;
  };
  const bool takes_from_replacement =
      has_replacement_reservation_ && outlasts(replacement_reservation_);
  bool allowed = !takes_from_replacement || replacement_reservation_.give_up(job);
  if (allowed && head_is_blocked_ && outlasts(head_reservation_) &&
      !head_reservation_.give_up(job)) {
    if (takes_from_replacement) replacement_reservation_.take_back(job);
    allowed = false;
  }
  if (!allowed) {
    pool_.release(job);
    kind.must_end_in_time = true;
    return false;
  }
  dequeue(job);
  begin_run(job, now);
  return true;
}

Scheduler::HeadFate Scheduler::serve_head(JobId head, double now) {
  const Kind& kind = kinds_[jobs_[head].kind];
  if (pool_.fits(kind.request)) {
    const bool starts = jobs_[head].run_time <= longest_run(kind, now) && try_start(head, now);
    return starts ? HeadFate::started : HeadFate::blocked;
  }
  if (starts_narrow(kind)) {
    pool_.admit(head);
  } else if (spec_.preempt && preempt({.request = kind.request,
                                       .priority = kind.priority,
                                       .team = kind.team,
                                       .is_beyond_quota = is_beyond_quota(kind)},
                                      jobs_[head].after_fault, now)) {
    pool_.place(head, kind.request);
  } else {
    return HeadFate::blocked;
  }
  dequeue(head);
  begin_run(head, now);
  return HeadFate::started_with_claims;
}

bool Scheduler::run_pass(double now) {
  // Under FIFO nothing passes a job that waits for a rack.
  if (queue_.empty() || (has_replacement_reservation_ && !backfills_)) return false;
  if (!spec_.preempt && !any_queued_job_fits()) return false;
  for (const JobQueue::Line& line : queue_.lines()) kinds_[line.kind].must_end_in_time = false;
  has_profile_ = false;
  const bool is_cut_short =
      run_round(Round::within_quota, now) || (quotas_.any() && run_round(Round::any, now));
  head_is_blocked_ = false;
  return is_cut_short;
}

bool Scheduler::run_round(Round round, double now) {
  while (!head_is_blocked_) {
    const JobId head = find_head(round);
    if (head == no_job) return false;
    const HeadFate fate = serve_head(head, now);
    if (fate == HeadFate::started_with_claims) return true;
    if (fate == HeadFate::blocked) {
      head_is_blocked_ = true;
      head_ = head;
    }
  }
  if (!backfills_ || !any_queued_job_fits()) return false;
  reserve_for_head(now);
  spec_.policy == SchedulingPolicy::conservative ? backfill_conservatively(round, now)
                                                 : backfill(round, now);
  return false;
}

}  // namespace faultline

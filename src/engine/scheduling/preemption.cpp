#include "engine/scheduling/preemption.hpp"

#include <map>

namespace faultline {

Preemption::Preemption(const SharedModel& model, const JobRecords& jobs, const NodePool& pool,
                       Quotas& quotas, std::uint32_t shared_nodes)
    : model_(model), jobs_(jobs), pool_(pool), quotas_(quotas), projection_(pool, shared_nodes) {
  const auto key_of = [&](const JobKind& kind) {
    return std::pair(model.groups[kind.group].priority, kind.team);
  };
  std::map<std::pair<std::int64_t, std::uint32_t>, std::uint32_t> indexes;
  for (const JobKind& kind : model.kinds) indexes[key_of(kind)];
  for (auto& [key, index] : indexes) {
    index = static_cast<std::uint32_t>(cohorts_.size());
    cohorts_.push_back({.priority = key.first, .team = key.second});
  }
  for (const JobKind& kind : model.kinds) cohort_of_.push_back(indexes[key_of(kind)]);
}

void Preemption::restart() {
  for (Cohort& cohort : cohorts_) cohort = {.priority = cohort.priority, .team = cohort.team};
  leaving_.clear();
  next_chance = never;
  forget_failed_claim();
}

void Preemption::add(JobId job) {
  Cohort& cohort = cohorts_[cohort_of_[jobs_[job].kind]];
  entry_of(links_, job) = {.previous = cohort.last};
  if (cohort.last != no_job) links_[cohort.last].next = job;
  cohort.last = job;
  if (cohort.first_young == no_job) cohort.first_young = job;
  cohort.gpus += gpus_of(job);
}

void Preemption::remove(JobId job) {
  if (jobs_[job].has_notice) {
    std::erase(leaving_, job);
    return;
  }
  Cohort& cohort = cohorts_[cohort_of_[jobs_[job].kind]];
  const Link link = links_[job];
  if (link.previous != no_job) links_[link.previous].next = link.next;
  (link.next != no_job ? links_[link.next].previous : cohort.last) = link.previous;
  if (cohort.first_young == job) cohort.first_young = link.next;
  cohort.gpus -= gpus_of(job);
  if (link.is_old) cohort.old_gpus -= gpus_of(job);
  if (!link.is_old || cohort.priority >= failed_.priority) failed_.lacking -= most_freed_by(job);
}

void Preemption::give_notice(JobId job) {
  remove(job);
  leaving_.push_back(job);
}

bool Preemption::yields(const Cohort& cohort, const Claim& claim, Ground ground) const {
  if (ground == Ground::quota) {
    return quotas_.has_quota(claim.team) && !claim.is_beyond_quota && cohort.team != claim.team &&
           quotas_.is_beyond(cohort.team, 0);
  }
  return cohort.priority < claim.priority && (!claim.is_beyond_quota || cohort.team == claim.team);
}

void Preemption::age(Cohort& cohort, double now) {
  const double safe_time = model_.scheduler.preempt_after.count();
  JobId& young = cohort.first_young;
  for (; young != no_job && jobs_[young].started + safe_time <= now + instant;
       young = links_[young].next) {
    links_[young].is_old = true;
    cohort.old_gpus += gpus_of(young);
    failed_.lacking -= most_freed_by(young);
  }
  cohort.cursor = young != no_job ? links_[young].previous : cohort.last;
}

/// A quick test by counts, as a head that cannot pre-empt enough asks again at every event.
bool Preemption::has_enough_gpus(const Claim& claim, double now) {
  const Request& request = claim.request;
  const std::int64_t per_node = pool_.gpus_per_node();
  std::int64_t lacking = request.gpus - pool_.idle_shared_gpus();
  if (request.nodes > 0)
    lacking += per_node * (std::int64_t{request.keep_free} - pool_.free_nodes());
  for (const JobId job : leaving_) lacking -= gpus_of(job);
  std::int64_t all = 0;
  std::int64_t old = 0;
  double first_to_age = never;
  for (Cohort& cohort : cohorts_) {
    cohort.cursor = no_job;
    if (!yields(cohort, claim, Ground::priority) && !yields(cohort, claim, Ground::quota)) continue;
    age(cohort, now);
    all += cohort.gpus;
    old += cohort.old_gpus;
    if (cohort.first_young == no_job) continue;
    first_to_age = std::min(first_to_age, jobs_[cohort.first_young].started);
  }
  if (all >= lacking) {
    next_chance = std::min(next_chance, first_to_age + model_.scheduler.preempt_after.count());
  }
  return old > 0 && old >= lacking;
}

/// Of the lowest priority, the one that started last.
JobId Preemption::next_victim(const Claim& claim, Ground ground) {
  Cohort* best = nullptr;
  for (Cohort& cohort : cohorts_) {
    if (best != nullptr && cohort.priority > best->priority) break;
    if (cohort.cursor == no_job || !yields(cohort, claim, ground)) continue;
    if (best == nullptr || jobs_[cohort.cursor].started > jobs_[best->cursor].started)
      best = &cohort;
  }
  return best == nullptr ? no_job : std::exchange(best->cursor, links_[best->cursor].previous);
}

bool Preemption::is_bound_to_fail(const Claim& claim) const {
  return failed_.lacking > 0 && claim.priority <= failed_.priority &&
         claim.request.nodes >= failed_.nodes && claim.request.keep_free >= failed_.keep_free;
}

/// With quotas, any start or end can change who may be a victim, so nothing is remembered.
void Preemption::note_failure(const Claim& claim) {
  if (quotas_.any() || claim.request.nodes == 0) return;
  failed_ = {.priority = claim.priority,
             .nodes = claim.request.nodes,
             .keep_free = claim.request.keep_free,
             .lacking = -projection_.spare_nodes()};
}

const std::vector<JobId>& Preemption::victims_for(const Claim& claim, double now) {
  victims_.clear();
  if (!has_enough_gpus(claim, now) || is_bound_to_fail(claim)) return victims_;
  const auto count_against_quota = [&](JobId job, std::int64_t sign) {
    quotas_.add(model_.kinds[jobs_[job].kind].team, sign * gpus_of(job));
  };
  projection_.reset(claim.request);
  for (const JobId job : leaving_) {
    projection_.add(job);
    count_against_quota(job, -1);
  }
  for (const Ground ground : {Ground::quota, Ground::priority}) {
    while (!projection_.suffices()) {
      const JobId victim = next_victim(claim, ground);
      if (victim == no_job) break;
      victims_.push_back(victim);
      projection_.add(victim);
      count_against_quota(victim, -1);
    }
  }
  for (const JobId job : leaving_) count_against_quota(job, 1);
  for (const JobId job : victims_) count_against_quota(job, 1);
  if (!projection_.suffices()) {
    victims_.clear();
    note_failure(claim);
  }

  // A large victim can make earlier ones needless. The most valuable are spared first.
  for (std::size_t i = victims_.size(); i-- > 0;) {
    projection_.remove(victims_[i]);
    if (projection_.suffices()) {
      victims_[i] = no_job;
    } else {
      projection_.add(victims_[i]);
    }
  }
  std::erase(victims_, no_job);
  return victims_;
}

}  // namespace faultline

#include "engine/scheduling/job_statistics.hpp"

namespace faultline {
namespace {

/// The pooled values keep their memory.
void clear_totals(JobTotals& totals) {
  totals.queue_time.clear();
  totals.turnaround.clear();
  totals = {.queue_time = std::move(totals.queue_time), .turnaround = std::move(totals.turnaround)};
}

void add_totals(const JobTotals& part, JobTotals& sum) {
  sum.submitted += part.submitted;
  sum.completed += part.completed;
  sum.with_deadline += part.with_deadline;
  sum.met_deadline += part.met_deadline;
  sum.interruptions += part.interruptions;
  sum.preemptions += part.preemptions;
  sum.preempted_jobs += part.preempted_jobs;
  sum.gpu_work += part.gpu_work;
  sum.gpu_turnaround += part.gpu_turnaround;
  sum.queue_time.add(part.queue_time);
  sum.turnaround.add(part.turnaround);
}

void clear_set(std::size_t size_classes, JobSetOutcome& set) {
  set.by_size.resize(size_classes);
  clear_totals(set.all);
  for (JobTotals& totals : set.by_size) clear_totals(totals);
  set.node_hours = 0;
}

template <class Sets>
void clear_sets(const Sets& models, std::vector<JobSetOutcome>& sets) {
  sets.resize(models.size());
  for (std::size_t index = 0; index < sets.size(); ++index) {
    const std::vector<std::uint32_t>& classes = models[index].size_classes;
    clear_set(classes.empty() ? 0 : classes.back() + 1, sets[index]);
  }
}

}  // namespace

void JobStatistics::restart() {
  for (JobTotals& totals : by_kind_) clear_totals(totals);
}

void JobStatistics::add(std::uint32_t kind, const JobResult& job) {
  const JobKind& of = model_.kinds[kind];
  JobTotals& totals = by_kind_[kind];
  ++totals.submitted;
  totals.completed += job.completed ? 1 : 0;
  if (const std::optional<double>& deadline = model_.groups[of.group].deadline) {
    ++totals.with_deadline;
    const bool met = job.completed && !job.corrupt && job.turnaround <= *deadline * (1 + slack);
    totals.met_deadline += met ? 1 : 0;
  }
  totals.interruptions += job.interruptions;
  totals.preemptions += job.preemptions;
  totals.preempted_jobs += job.preemptions > 0 ? 1 : 0;
  totals.gpu_work += of.gpus * job.work;
  totals.gpu_turnaround += of.gpus * job.turnaround;
  totals.queue_time.add(job.queue_time);
  totals.turnaround.add(job.turnaround);
}

void JobStatistics::report(const std::vector<double>& held_by_kind, SharedOutcome& outcome) const {
  clear_sets(model_.groups, outcome.groups);
  clear_sets(model_.teams, outcome.teams);
  std::size_t size_classes = 0;
  for (const JobSetOutcome& group : outcome.groups) {
    size_classes = std::max(size_classes, group.by_size.size());
  }
  clear_set(size_classes, outcome.all_groups);
  for (std::size_t index = 0; index < by_kind_.size(); ++index) {
    const JobKind& kind = model_.kinds[index];
    const auto add_to = [&](JobSetOutcome& set) {
      add_totals(by_kind_[index], set.all);
      add_totals(by_kind_[index], set.by_size[size_class_of(kind.gpus)]);
      set.node_hours += held_by_kind[index];
    };
    add_to(outcome.groups[kind.group]);
    if (!model_.groups[kind.group].is_main_job) add_to(outcome.all_groups);
    if (kind.team != no_team) add_to(outcome.teams[kind.team]);
  }
}

}  // namespace faultline

// How long streams must run before time 0 for the queue to forget that it began empty.
// docs/model/scheduling.md has the method.

#include <cmath>

#include "engine/resolve/shared_parts.hpp"
#include "engine/start/repair_load.hpp"

namespace faultline {
namespace {

/// The jobs of endless groups, with sizes as shares of the nodes and times with their faults.
struct EndlessJob {
  double rate;
  double share;
  double time;
};

/// The time after which the jobs that an empty start lacks would hold less than `missing` of the
/// cluster, if no job had to wait.
double time_to_fill(const std::vector<EndlessJob>& jobs, double missing) {
  double low = 0;
  double high = 0;
  for (const EndlessJob& job : jobs) high = std::max(high, job.time);
  for (int halving = 0; halving < 12; ++halving) {
    const double middle = (low + high) / 2;
    double older = 0;
    for (const EndlessJob& job : jobs)
      older += job.rate * job.share * std::max(0.0, job.time - middle);
    (older > missing ? low : high) = middle;
  }
  return high;
}

double nodes_that_work(const Model& model) {
  SteadyStart start;
  start.sources = sources_of_repairs(model);
  double in_repair = 0;
  for (const StationLoad& load : station_loads(model, start)) in_repair += load.tasks;
  return model.cluster.nodes / (1 + in_repair / model.cluster.nodes);
}

}  // namespace

void resolve_lead(const Model& model, const std::vector<JobSample>& sample,
                  const std::vector<double>& goodputs, bool has_warmup, SharedModel& shared) {
  const double gpus_per_node = model.cluster.gpus_per_node;
  double usable = nodes_that_work(model) - static_cast<double>(shared.scheduler.reserve);
  if (shared.kind_before_today) usable -= model.job.nodes;
  const double serving = shared.nodes_of_services(&Steps::mean);
  usable = std::max(1.0, usable - serving);
  std::vector<EndlessJob> jobs;
  double rate = 0;
  double load = 0;
  double variance = 0;  // that an hour's arrivals add to the time that the queue needs to clear
  for (const auto& [index, count, work] : sample) {
    const JobKind& kind = shared.kinds[index];
    if (!shared.groups[kind.group].never_ends()) continue;
    const double nodes = kind.gpus / gpus_per_node;
    const JobGroup& group = shared.groups[kind.group];
    const double exact_work = group.trace ? work : mean_of(group.work.distribution);
    shared.offered_load +=
        count * nodes * exact_work * kind.model.steady_pace / model.cluster.nodes;
    const EndlessJob& job =
        jobs.emplace_back(count, std::min(1.0, nodes / usable), work / goodputs[index]);
    rate += count;
    load += count * job.share * job.time;
    // Jobs of one size leave the rest of the cluster idle, if it is too small for one more.
    const double blocked = job.time / std::floor(1 / job.share);
    variance += count * blocked * blocked;
  }
  if (!jobs.empty()) shared.offered_load += serving / model.cluster.nodes;
  if (std::abs(shared.offered_load - 1) < slack) shared.offered_load = 1;
  if (has_warmup || jobs.empty()) return;

  double cycle = 0;
  for (const JobGroup& group : shared.groups) {
    if (group.arrival == JobGroup::Arrival::folded_trace) cycle = std::max(cycle, group.period);
    if (group.profile) cycle = std::max(cycle, group.profile->period);
  }
  for (const ServiceModel& service : shared.services) {
    // A long trace of demand has its cycles within a week.
    const bool scales =
        shared.nodes_of(service, &Steps::most) > shared.nodes_of(service, &Steps::least);
    if (scales) cycle = std::max(cycle, std::min(service.demand.period(), hours_per_week));
  }
  constexpr double least_margin = 0.01;
  const double margin = std::max(least_margin, 1 - load);
  const double fill = time_to_fill(jobs, 0.01 * margin * std::min(1.0, load));

  // The relaxation time is that of a reflected Brownian motion. The scheduler cannot use every
  // node, so only part of the margin is counted on. With no margin there is no steady state.
  const double relaxation = 2 * variance / (0.5 * margin * margin);
  const double wanted = shared.offered_load >= 1 ? fill : fill + cycle + 2 * relaxation;
  // Where faults seem to leave no margin, a long lead would only pile up a backlog.
  const double affordable_jobs = load < 1 ? 1e6 : 0;
  const double affordable = std::max(10 * shared.measured_until.value(), affordable_jobs / rate);
  shared.lead = std::min(wanted, shared.offered_load >= 1 ? *shared.measured_until : affordable);
  shared.lead_is_cut_short = shared.lead < wanted / 2;
}

}  // namespace faultline

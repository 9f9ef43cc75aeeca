#include "faultline/measures/load.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "faultline/core/text.hpp"
#include "faultline/measures/results.hpp"
#include "faultline/measures/service_load.hpp"

namespace faultline {
namespace {

std::string rough_count(double count) {
  return count >= 100 ? with_commas(static_cast<std::uint64_t>(std::round(count)))
                      : fmt::format("{:.2g}", count);
}

/// The rate of a stream may be high at the horizon and low at time 0. This is the most that the
/// queue can grow by that, as a share of the node-hours.
double growth_by_cycles(const Model& model) {
  const double hours = model.shared->measured_until.value();
  double node_hours = 0;
  for (const JobGroup& group : model.shared->groups) {
    if (!group.profile || std::fmod(hours, group.profile->period) == 0) continue;
    std::vector<double> ahead = group.profile->exposure;
    const double part = group.profile->period / static_cast<double>(ahead.size() - 1);
    for (std::size_t i = 0; i < ahead.size(); ++i) ahead[i] -= part * static_cast<double>(i);
    const auto [least, most] = std::ranges::minmax(ahead);
    node_hours += (most - least) * demand_of(model, group).node_hours / hours;
  }
  // Jobs make up at night for what an autoscaler takes by day.
  for (const ServiceModel& service : model.shared->services) {
    const double swing = model.shared->nodes_of(service, &Steps::most) -
                         model.shared->nodes_of(service, &Steps::mean);
    if (swing > 0 && std::fmod(hours, service.demand.period()) != 0) {
      node_hours += swing * std::min(hours, service.demand.period() / 2);
    }
  }
  return node_hours / (hours * model.cluster.nodes);
}

/// The same for the jobs that come only once, after which the queue can recover.
double growth_by_single_jobs(const Model& model) {
  const double hours = model.shared->measured_until.value();
  double node_hours = 0;
  for (const JobGroup& group : model.shared->groups) {
    if (group.is_main_job) {
      node_hours += model.job.nodes * std::min(hours, model.usual_end);
    } else if (!group.never_ends() && group.arrival != JobGroup::Arrival::replicas) {
      node_hours += demand_of(model, group).node_hours;
    }
  }
  return node_hours / (hours * model.cluster.nodes);
}

}  // namespace

GroupDemand demand_of(const Model& model, const JobGroup& group) {
  const SharedModel& shared = *model.shared;
  const double until = shared.measured_until.value_or(HUGE_VAL);
  GroupDemand demand{.fewest_gpus = UINT32_MAX};
  for (const std::uint32_t kind : group.kinds) {
    demand.fewest_gpus = std::min(demand.fewest_gpus, shared.kinds[kind].gpus);
    demand.most_gpus = std::max(demand.most_gpus, shared.kinds[kind].gpus);
  }
  double gpu_hours = 0;
  if (group.trace) {
    double work = 0;
    for (const JobTrace::Row& row : group.trace->rows) {
      if (!group.never_ends() && row.submit * group.time_scale >= until) break;
      demand.jobs += 1;
      work += row.work;
      gpu_hours += row.gpus * row.work;
    }
    demand.mean_work = work / std::max(1.0, demand.jobs);
    const double rounds = group.never_ends() ? until / group.period : 1;
    demand.jobs *= rounds;
    gpu_hours *= rounds;
  } else {
    const double at_once = group.submit < until ? static_cast<double>(group.count) : 0;
    demand.jobs = group.never_ends() ? until / group.mean_gap : at_once;
    demand.mean_work = mean_of(group.work.distribution);
    if (group.is_main_job) demand.mean_work = std::min(demand.mean_work, model.horizon);
    for (std::size_t i = 0; i < group.weights.size(); ++i) {
      gpu_hours +=
          demand.jobs * demand.mean_work * group.weights[i] * shared.kinds[group.kinds[i]].gpus;
    }
  }
  demand.node_hours = gpu_hours / model.cluster.gpus_per_node;
  return demand;
}

std::string label_of(const JobGroup& group) { return group.is_main_job ? "[job]" : group.name; }

bool tells_of_overload(const Measure& measure) {
  return measure.is_in("cluster") &&
         (measure.name == "offered_load" || measure.name == "backlog_growth" ||
          measure.name == "unfinished");
}

LoadTest::LoadTest(const Model& model)
    : has_lead_(model.shared->lead > 0),
      is_near_capacity_(model.shared->lead_is_cut_short && model.shared->offered_load > 0.9),
      usual_growth_(HUGE_VAL) {
  if (std::ranges::none_of(model.shared->groups, &JobGroup::never_ends)) return;
  usual_growth_ = negligible_backlog_growth + growth_by_cycles(model);
  growth_that_passes_ = growth_by_single_jobs(model);
}

LoadTest::Findings LoadTest::operator()(const Measures& measures, const Tally& tally) const {
  Findings load;
  for (std::size_t column = 0; column < measures.size(); ++column) {
    const Measure& measure = measures[column];
    if (!tells_of_overload(measure) || tally.columns[column].moments.count() == 0) continue;
    const Estimate estimate = estimate_of(measure, tally, column);
    if (measure.name == "offered_load") load.offered_load = estimate.value;
    if (measure.name == "unfinished") load.unfinished = estimate.value;
    if (measure.name == "backlog_growth") load.growth = estimate;
  }
  // A 95% interval stretched so far errs on one side once in 2,000 times.
  const double at_least = load.growth.value - 1.7 * (load.growth.value - load.growth.low);
  load.grows = at_least > usual_growth_;
  load.grows_without_end = at_least > usual_growth_ + growth_that_passes_;
  return load;
}

std::string LoadTest::overload(const Measures& measures, const Tally& tally) const {
  const Findings load = (*this)(measures, tally);
  if (load.offered_load >= 1) {
    return fmt::format("the jobs ask for {:.1f}% of the node-hours", 100 * load.offered_load);
  }
  if (load.grows_without_end) {
    return fmt::format("the queue grows by {:.2g}% of the node-hours{}", 100 * load.growth.value,
                       has_lead_ ? "" : ", perhaps as run.warmup is too short");
  }
  if (is_near_capacity_) return "the load is so near the capacity that the queue is not yet steady";
  return load.unfinished > 0 ? "some jobs never ended" : "";
}

std::vector<std::string> load_warnings_before(const Scenario& scenario, const Model& model) {
  if (!model.shared) return {};
  const SharedModel& shared = *model.shared;
  std::vector<std::string> warnings = service_warnings(scenario, model);
  if (shared.offered_load >= 1) {
    warnings.push_back(fmt::format(
        "{}: the jobs ask for {:.1f}% of the node-hours even with no fault, so the queue grows "
        "without end, and the waits depend on run.horizon; submit less work, or raise "
        "cluster.nodes to well above {}",
        overload_warning, 100 * shared.offered_load,
        with_commas(static_cast<std::uint64_t>(
            std::min(1e15, std::round(shared.offered_load * model.cluster.nodes))))));
  } else if (shared.lead_is_cut_short) {
    warnings.push_back(fmt::format(
        "the queue needs longer to reach its steady state than the {} that are simulated before "
        "time 0, so the waits may be too low; set a longer run.warmup",
        hours_text(shared.lead)));
  }
  const SchedulerSpec& scheduler = shared.scheduler;
  if (!scheduler.preempt && (scheduler.grace.count() > 0 || scheduler.preempt_after.count() > 0)) {
    warnings.emplace_back(
        "no job is pre-empted, so scheduler.grace and preempt_after have no effect; set "
        "scheduler.preempt = true");
  }
  for (const JobGroupSpec& group : scenario.jobs) {
    if (!group.traced) continue;
    for (const std::string& note : group.traced->notes) {
      // Whoever shows a warning ends its sentence.
      warnings.push_back(group.key() + ": " + note.substr(0, note.find_last_not_of('.') + 1));
    }
  }
  return warnings;
}

std::vector<std::string> load_warnings_after(const Model& model, const Measures& measures,
                                             const Tally& tally) {
  if (!model.shared) return {};
  const LoadTest::Findings load = LoadTest(model)(measures, tally);
  std::vector<std::string> warnings;
  const bool is_news = model.shared->offered_load < 1;
  if (is_news && load.offered_load >= 1) {
    warnings.push_back(
        fmt::format("{}: over the draws of [prior], the jobs ask for {:.1f}% of the node-hours",
                    overload_warning, 100 * load.offered_load));
  } else if (is_news && load.grows_without_end) {
    warnings.push_back(fmt::format(
        "{}: the jobs ask for only {:.1f}% of the node-hours, but the work in the queue grows by "
        "{:.2g}% of them, so the waits depend on run.horizon; cluster.time shows where the rest "
        "goes; add nodes or submit less work{}",
        overload_warning, 100 * load.offered_load, 100 * load.growth.value,
        model.shared->lead == 0 ? ", or remove run.warmup if the queue was still filling"
                                : ", or set a longer run.warmup to see if it was still filling"));
  } else if (is_news && load.grows) {
    warnings.push_back(fmt::format(
        "the work in the queue grows by {:.2g}% of the node-hours, which the jobs that come only "
        "once may explain; the waits hold for the measured time, and for no other",
        100 * load.growth.value));
  }
  if (load.unfinished > 0) {
    warnings.push_back(fmt::format(
        "on average {} of a trajectory's jobs had not ended when it was cut off; they count as "
        "late, and with their times so far, so queue_time and turnaround are too low; compare "
        "submitted with completed to find their group",
        rough_count(load.unfinished)));
  }
  return warnings;
}

std::string advice_on_long_run(const Scenario& scenario, const Model& model) {
  constexpr double many_jobs = 1e9;
  constexpr std::int64_t few_trajectories = 1000;
  if (!model.shared || scenario.run.precision) return "";
  const double jobs = model.shared->expected_jobs * static_cast<double>(scenario.run.trajectories);
  if (jobs < many_jobs || scenario.run.trajectories <= few_trajectories) return "";
  return fmt::format(
      "this run has about {:.2g} jobs, {} in each trajectory; a few hundred trajectories are often "
      "enough, so try -n 200 first, and add more with --resume",
      jobs, rough_count(model.shared->expected_jobs));
}

}  // namespace faultline

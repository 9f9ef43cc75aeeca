#include "engine/resolve/shared_parts.hpp"

#include <bit>
#include <map>
#include <numeric>

#include "faultline/random/batch.hpp"

namespace faultline {
namespace {

std::uint32_t team_named(const std::optional<std::string>& name, const SharedModel& shared) {
  const auto team = std::ranges::find(shared.teams, name.value_or(""), &TeamModel::name);
  return team == shared.teams.end() ? no_team
                                    : static_cast<std::uint32_t>(team - shared.teams.begin());
}

/// For the group that was added last.
std::uint32_t add_kind(std::uint32_t gpus, std::uint32_t team, const Scenario& scenario,
                       SharedModel& shared) {
  const auto index = static_cast<std::uint32_t>(shared.kinds.size());
  JobKind& kind = shared.kinds.emplace_back();
  kind.group = static_cast<std::uint32_t>(shared.groups.size() - 1);
  kind.team = team;
  const auto per_node = static_cast<std::uint32_t>(scenario.cluster.gpus_per_node);
  kind.nodes = gpus < per_node ? 0 : (gpus + per_node - 1) / per_node;
  kind.gpus = gpus < per_node ? gpus : kind.nodes * per_node;
  shared.groups.back().kinds.push_back(index);
  return index;
}

/// In GPUs, with weights that add up to 1.
WeightedSizes sizes_of(const JobGroupSpec& spec, const Scenario& view) {
  const JobSize size = spec.gpus ? *spec.gpus : spec.nodes.value_or(view.job.nodes);
  const auto* only = std::get_if<std::int64_t>(&size);
  WeightedSizes sizes =
      only != nullptr ? WeightedSizes{{*only}, {1}} : std::get<WeightedSizes>(size);
  const double total = std::accumulate(sizes.weights.begin(), sizes.weights.end(), 0.0);
  for (double& weight : sizes.weights) weight /= total;
  for (std::int64_t& value : sizes.values) value *= spec.gpus ? 1 : view.cluster.gpus_per_node;
  return sizes;
}

std::optional<RateProfile> profile_of(const JobGroupSpec& spec) {
  if (!spec.daily && !spec.weekly) return std::nullopt;
  const RateCycle cycle = weekly_cycle(spec.daily, spec.weekly);
  RateProfile profile{.period = cycle.hours, .exposure = {0}};
  for (const double rate : cycle.rates) profile.exposure.push_back(profile.exposure.back() + rate);
  const double total = profile.exposure.back();
  for (double& exposure : profile.exposure) exposure = exposure / total * profile.period;
  return profile;
}

void add_trace(const JobGroupSpec& spec, const Scenario& scenario, SharedModel& shared) {
  JobGroup& group = shared.groups.back();
  const std::vector<JobTrace::Row>& rows = spec.traced->rows;
  group.trace = spec.traced;
  group.arrival =
      spec.fold.value_or(false) ? JobGroup::Arrival::folded_trace : JobGroup::Arrival::trace;
  group.time_scale = 1 / spec.load.value_or(1);
  // One mean gap lies between the last job of a round and the first of the next.
  const auto count = static_cast<double>(rows.size());
  group.period = rows.back().submit * group.time_scale * count / std::max(1.0, count - 1);

  std::vector<std::uint32_t> teams;
  for (const std::string& name : spec.traced->teams) {
    teams.push_back(team_named(spec.team.value_or(name), shared));
  }
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> kinds;  // by GPUs and team
  for (const JobTrace::Row& row : rows) kinds[{row.gpus, teams[row.team]}];
  for (auto& [key, kind] : kinds) kind = add_kind(key.first, key.second, scenario, shared);
  auto kind_of_row = std::make_shared<std::vector<std::uint32_t>>();
  kind_of_row->reserve(rows.size());
  for (const JobTrace::Row& row : rows) kind_of_row->push_back(kinds[{row.gpus, teams[row.team]}]);
  group.kind_of_row = kind_of_row;
}

/// The sample is scaled to the true mean, so that only its spread is an estimate.
std::vector<double> sample_works(const JobGroup& group) {
  constexpr std::size_t draws = 8192;
  const Distribution& distribution = group.work.distribution;
  const double mean = mean_of(distribution);
  if (std::holds_alternative<Constant>(distribution) || !group.never_ends()) return {mean};
  std::vector<double> works(draws);
  Stream stream({}, group.work.purpose);
  for (std::size_t first = 0; first < draws; first += batch::largest) {
    draw(distribution, stream, {&works[first], batch::largest});
  }
  const double sum = std::accumulate(works.begin(), works.end(), 0.0);
  for (double& work : works) work *= sum > 0 ? mean * draws / sum : 0;
  return works;
}

}  // namespace

std::uint32_t size_class_of(std::uint32_t gpus) {
  return static_cast<std::uint32_t>(std::bit_width(gpus - 1));
}

void resolve_job_groups(const Scenario& scenario, const std::vector<Scenario>& views,
                        SharedModel& shared) {
  for (const TeamSpec& spec : scenario.teams) {
    TeamModel& team = shared.teams.emplace_back();
    team.name = spec.name;
    if (spec.quota) team.quota = static_cast<std::uint32_t>(*spec.quota);
  }
  shared.job_group_count = scenario.jobs.size();
  for (std::size_t index = 0; index < scenario.jobs.size(); ++index) {
    const JobGroupSpec& spec = scenario.jobs[index];
    const Scenario& view = views[index];
    JobGroup& group = shared.groups.emplace_back();
    group.name = spec.name;
    group.priority = spec.priority;
    const bool is_elastic = view.elastic && view.elastic->policy != Elasticity::wait;
    group.on_fault =
        is_elastic ? OnFault::replace : spec.on_fault.value_or(shared.scheduler.on_fault);
    if (spec.limit) group.limit = spec.limit->count();
    if (spec.deadline) group.deadline = spec.deadline->count();
    group.work = delay_of(spec.work.value_or(view.job.work.value_or(Duration{})),
                          "jobs." + spec.name + ".work");
    if (spec.traced) {
      add_trace(spec, scenario, shared);
      continue;
    }
    const WeightedSizes sizes = sizes_of(spec, view);
    for (const std::int64_t gpus : sizes.values) {
      add_kind(static_cast<std::uint32_t>(gpus), team_named(spec.team, shared), scenario, shared);
    }
    group.weights = sizes.weights;
    group.kind_by_weight = AliasTable(sizes.weights);
    if (spec.every) {
      group.arrival = JobGroup::Arrival::stream;
      group.mean_gap = spec.every->count();
      group.profile = profile_of(spec);
    }
    group.submit = spec.submit.value_or(Duration{}).count();
    group.count = static_cast<std::uint64_t>(spec.count.value_or(1));
  }
}

void add_main_job(const Scenario& scenario, const Model& model, SharedModel& shared) {
  JobGroup& group = shared.groups.emplace_back();
  group.is_main_job = true;
  group.priority = scenario.job.priority.value_or(0);
  group.on_fault = OnFault::replace;
  group.work.distribution = Constant{model.job.plan.work};
  if (model.job.deadline) group.deadline = *model.job.deadline - model.past.elapsed;
  group.weights = {1};
  group.kind_by_weight = AliasTable(group.weights);
  const std::uint32_t gpus = model.job.nodes * model.cluster.gpus_per_node;
  const std::uint32_t team = team_named(scenario.job.team, shared);
  add_kind(gpus, team, scenario, shared);
  if (model.past.elapsed > 0) shared.kind_before_today = add_kind(gpus, team, scenario, shared);
}

void list_size_classes(SharedModel& shared) {
  const auto add = [](std::vector<std::uint32_t>& classes, std::uint32_t size_class) {
    const auto place = std::ranges::lower_bound(classes, size_class);
    if (place == classes.end() || *place != size_class) classes.insert(place, size_class);
  };
  for (const JobKind& kind : shared.kinds) {
    add(shared.groups[kind.group].size_classes, size_class_of(kind.gpus));
    if (kind.team != no_team) add(shared.teams[kind.team].size_classes, size_class_of(kind.gpus));
  }
}

std::vector<JobSample> sample_jobs(const SharedModel& shared) {
  std::vector<JobSample> jobs;
  for (const JobGroup& group : shared.job_groups()) {
    if (group.trace) {
      const double count = group.never_ends() ? 1 / group.period : 1;
      for (std::size_t row = 0; row < group.trace->rows.size(); ++row) {
        jobs.push_back({(*group.kind_of_row)[row], count, group.trace->rows[row].work});
      }
      continue;
    }
    const std::vector<double> works = sample_works(group);
    const double count = group.never_ends() ? 1 / group.mean_gap : static_cast<double>(group.count);
    for (std::size_t size = 0; size < group.weights.size(); ++size) {
      for (const double work : works) {
        jobs.push_back({group.kinds[size],
                        count * group.weights[size] / static_cast<double>(works.size()), work});
      }
    }
  }
  return jobs;
}

}  // namespace faultline

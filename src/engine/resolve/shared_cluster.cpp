// Resolves a scenario with many jobs. Each kind of job is resolved as if it had the cluster to
// itself, which gives its checkpoints and its recovery by the same rules as for `[job]`.

#include <fmt/format.h>

#include <map>

#include "engine/jobs/job_clocks.hpp"
#include "engine/resolve/shared_parts.hpp"
#include "engine/start/repair_load.hpp"
#include "faultline/core/arithmetic.hpp"
#include "faultline/core/limits.hpp"
#include "faultline/engine/closed_form.hpp"
#include "faultline/engine/obstacle.hpp"

namespace faultline {
namespace {

bool leaves_fast_tier_to_engine(const CheckpointSpec& checkpoint) {
  return std::ranges::any_of(checkpoint.tiers, [](const std::optional<TierSpec>& tier) {
    return tier && std::holds_alternative<Optimal>(tier->interval);
  });
}

class SharedResolver {
 public:
  SharedResolver(const Scenario& scenario, Baseline baseline, ResidualLives& residuals)
      : scenario_(scenario), baseline_(baseline), residuals_(residuals) {}

  Model resolve() {
    shared_.scheduler = scenario_.scheduler.value_or(SchedulerSpec{});
    views_ = as_single_jobs(scenario_);
    const auto shrinks = [](const Scenario& of) {
      return of.elastic && of.elastic->policy == Elasticity::shrink;
    };
    baseline_.has_grow_mode = shrinks(scenario_) || std::ranges::any_of(views_, shrinks);
    resolve_job_groups(scenario_, views_, shared_);
    resolve_services(scenario_, baseline_.planned, views_, shared_);
    sample_ = sample_jobs(shared_);
    add_up_sample();

    resolve_cluster();
    if (model_.has_job) add_main_job(scenario_, model_, shared_);
    list_size_classes(shared_);
    for (std::uint32_t kind = 0; kind < shared_.kinds.size(); ++kind) resolve_kind(kind);
    shared_.measured_until = measured_until();
    resolve_lead(model_, sample_, goodputs_, scenario_.run.warmup.has_value(), shared_);
    const bool starts_empty = shared_.lead + model_.cluster.warmup == 0 && shared_.services.empty();
    if (starts_empty) shared_.kind_before_today.reset();
    resolve_steady_start();
    resolve_fault_sources();
    count_jobs();
    resolve_contract(scenario_, model_);
    model_.shared = std::make_shared<const SharedModel>(std::move(shared_));
    return std::move(model_);
  }

 private:
  void add_up_sample() {
    counts_.resize(shared_.kinds.size());
    works_.resize(shared_.kinds.size());
    double node_hours = 0;
    double last_end = 0;
    for (const auto& [kind, count, work] : sample_) {
      const JobGroup& group = shared_.groups[shared_.kinds[kind].group];
      const double nodes = shared_.kinds[kind].gpus / real(scenario_.cluster.gpus_per_node);
      counts_[kind] += count;
      works_[kind] += count * work;
      if (group.never_ends()) {
        busy_nodes_ += count * nodes * work;
        continue;
      }
      node_hours += count * nodes * work;
      last_end = std::max(last_end, (group.trace ? group.period : group.submit) + work);
    }
    const double makespan = std::max(last_end, node_hours / real(scenario_.cluster.nodes));
    if (makespan > 0) busy_nodes_ += node_hours / makespan;
    busy_nodes_ += shared_.nodes_of_services(&Steps::mean);
    for (const JobGroup& group : shared_.groups) span_ = std::max(span_, group.period);
    usual_end_ = std::max({1.0, 1.25 * makespan, span_});
  }

  /// Without `[job]`, a job of one node with no end stands in for it.
  void resolve_cluster() {
    base_ = scenario_;
    if (!scenario_.has_job()) {
      base_.job.nodes = 1;
      if (!base_.run.horizon) base_.run.horizon = Duration{usual_end_};
    }
    model_ = resolve_cluster_and_job(base_, baseline_);
    resolve_checkpoints(base_, baseline_.planned, model_, scenario_.has_job());
    model_.has_job = scenario_.has_job();
    model_.needs_general_loop = true;
    model_.sizes_are_drawn = model_.has_prior;
    model_.usual_end = model_.horizon;
    if (model_.cluster.heat) shared_.coolest_pace = pace_in_coolest_rack(scenario_);
    if (!model_.has_job) return;
    model_.job.obstacle = obstacle_to_progress(model_);
    if (baseline_.planned != nullptr) {
      model_.usual_end = baseline_.planned->usual_end;
      model_.job.availability_grid = baseline_.planned->job.availability_grid;
      return;
    }
    const double expected_end = closed_form(model_).completion_time.value_or(model_.horizon);
    set_usual_end(expected_end, model_.horizon, model_);
  }

  /// The group's scenario, with a job of the kind's size and mean work alone on the cluster.
  Scenario& view_of(std::uint32_t index) {
    const JobKind& kind = shared_.kinds[index];
    Scenario& view = views_[kind.group];
    view.job.nodes = std::max(1U, kind.nodes);
    const double work = counts_[index] > 0 ? works_[index] / counts_[index] : 1;
    view.job.work = Duration{std::max(work, 1e-3)};
    view.job.deadline.reset();
    view.run.horizon.reset();
    view.run.warmup = Duration{};
    view.today.reset();
    view.planning = {};
    view.locality = localities_.try_emplace(kind.group, view.locality).first->second;
    if (view.locality)
      view.locality->nodes = std::min<std::int64_t>(view.locality->nodes, kind.nodes);
    if (kind.nodes == 0) view.locality.reset();
    return view;
  }

  Model model_of_kind(std::uint32_t index) {
    const JobKind& kind = shared_.kinds[index];
    const JobGroup& group = shared_.groups[kind.group];
    if (group.is_main_job) return model_;
    const Scenario& view = view_of(index);

    // A draw keeps the plans of the stated values. A search is made once for each size class.
    std::optional<Model> planned;
    const auto searched = searched_.find({kind.group, size_class_of(kind.gpus)});
    if (baseline_.planned != nullptr) {
      planned = *baseline_.planned;
      planned->job = baseline_.planned->shared->kinds.at(index).model;
    }
    Model model = resolve_cluster_and_job(
        view, {.planned = planned ? &*planned : nullptr, .has_grow_mode = baseline_.has_grow_mode});
    const bool jobs_are_alike = !group.trace && group.kinds.size() == 1 &&
                                std::holds_alternative<Constant>(group.work.distribution);
    const bool searches = jobs_are_alike || leaves_fast_tier_to_engine(view.checkpoint);
    if (searched != searched_.end()) planned = searched->second;
    resolve_checkpoints(view, planned ? &*planned : nullptr, model, searches);
    if (searches && !planned)
      searched_.emplace(std::pair(kind.group, size_class_of(kind.gpus)), model);
    return model;
  }

  void resolve_kind(std::uint32_t index) {
    Model model = model_of_kind(index);
    constexpr double least_goodput = 0.1;  // below it the estimate says little
    const double goodput = closed_form(model).goodput;
    goodputs_.push_back(goodput > least_goodput ? goodput : least_goodput);
    model_.cluster.triage_group = std::max(model_.cluster.triage_group, model.cluster.triage_group);

    JobKind& kind = shared_.kinds[index];
    kind.model = std::move(model.job);
    JobModel& job = kind.model;
    kind.mean_restart = mean_of(job.outage_delays[JobModel::restart_delay].distribution) +
                        mean_of(job.tiers.back().load.distribution);
    if (model.cluster.heat)
      job.steady_pace *= shared_.coolest_pace / model.cluster.power->point.pace;
    if (index == shared_.kind_before_today) job.availability_grid = {};
  }

  [[nodiscard]] std::optional<double> measured_until() const {
    if (scenario_.run.horizon) return model_.horizon;
    if (shared_.services.empty() && std::ranges::none_of(shared_.groups, &JobGroup::never_ends)) {
      return std::nullopt;
    }
    if (!model_.has_job) return span_;
    return std::max(model_.job.plan.work, model_.job.deadline.value_or(0) - model_.past.elapsed);
  }

  /// The past of the repairs is that of one job on as many nodes as are busy on average.
  void resolve_steady_start() {
    Model busy = model_;
    const double main_nodes = model_.has_job ? model_.job.nodes : 0;
    if (scenario_.is_contract_alone()) busy_nodes_ = model_.cluster.nodes;
    busy.job.nodes = static_cast<std::uint32_t>(
        std::clamp<double>(std::round(busy_nodes_ + main_nodes), 1, model_.cluster.nodes));
    busy.job.domains = {.size = model_.cluster.nodes, .job_nodes = busy.job.nodes};
    resolve_start(base_, residuals_, busy);
    model_.cluster.steady_start = std::move(busy.cluster.steady_start);
    model_.cluster.no_steady_state = std::move(busy.cluster.no_steady_state);
    shared_.repairs_are_stated = scenario_.today && scenario_.today->in_repair;
  }

  [[nodiscard]] std::uint32_t most_running_jobs() const {
    const double gpus = 1.0 * model_.cluster.nodes * model_.cluster.gpus_per_node;
    double by_group = 0;
    double smallest = gpus;
    for (const JobGroup& group : shared_.groups) {
      double own_smallest = gpus;
      for (const std::uint32_t kind : group.kinds) {
        own_smallest = std::min<double>(own_smallest, shared_.kinds[kind].gpus);
      }
      const double count = group.trace ? real(group.trace->rows.size()) : real(group.count);
      by_group += group.never_ends() ? gpus / own_smallest : std::min(count, gpus / own_smallest);
      smallest = std::min(smallest, own_smallest);
    }
    // A job that waits for a replacement may hold no node, so there can be a few more.
    return static_cast<std::uint32_t>(std::ceil(1.05 * std::min(by_group, gpus / smallest)));
  }

  void give_units_to_job_mode(Mode& mode) const {
    const ClusterModel& cluster = model_.cluster;
    if (JobClocks::is_needed_for(mode) || shared_.groups.empty()) mode.lifetime.reset();
    if (!mode.lifetime) return;
    if (mode.per == Unit::job) {
      mode.sites = std::min(most_running_jobs(), cluster.nodes);
      mode.units_per_site = divide_up(most_running_jobs(), mode.sites);
      return;
    }
    // The model's lifetime is that of a job with the nodes of `[job]`, whichever `per` is.
    mode.sites = cluster.nodes;
    mode.units_per_site = cluster.gpus_per_node;
    mode.lifetime =
        Lifetime(Exponential{mode.lifetime->mean() * model_.job.nodes * cluster.gpus_per_node});
  }

  void resolve_fault_sources() {
    constexpr double beyond_any_cut_off = 1e9;
    const auto faults = std::make_shared<Model>(model_);
    faults->horizon = beyond_any_cut_off;
    faults->usual_end = 1.25 * shared_.measured_until.value_or(usual_end_);
    for (Mode& mode : faults->cluster.modes) {
      if (mode.of_job) give_units_to_job_mode(mode);
    }
    // With a demand that varies, an hour that nobody chose must not decide what a drain costs.
    const auto varies = [](const ServiceModel& service) {
      return service.demand.values.size() > 1;
    };
    for (std::size_t index = 0; index < scenario_.failures.size(); ++index) {
      auto& schedule = faults->cluster.modes[index].schedule;
      if (!schedule || scenario_.failures[index].first) continue;
      schedule->at_any_hour = std::ranges::any_of(shared_.services, varies);
    }
    shared_.faults = faults;
    if (shared_.lead == 0) return;

    const auto lead = std::make_shared<Model>(*faults);
    ClusterModel& cluster = lead->cluster;
    cluster.warmup = shared_.lead;
    cluster.drift.reset();
    lead->past = {};
    if (cluster.lemons) cluster.lemons->onset_rate = cluster.lemons->cure = 0;
    if (cluster.bad_weeks) cluster.bad_weeks->bad_at_first = cluster.bad_weeks->bad_share();
    for (Mode& mode : cluster.modes) {
      mode.drifts = false;
      if (!mode.lifetime || mode.memoryless()) continue;
      const double hazard = hazard_at_first(model_, mode);
      mode.bound /= mode.lemon_factor * (mode.follows_bad_weeks ? cluster.bad_weeks->factor : 1);
      mode.lifetime.reset();
      if (hazard > 0 && hazard < never) mode.lifetime = Lifetime(Exponential{1 / hazard});
    }
    shared_.faults_in_lead = lead;
  }

  void count_jobs() {
    const double hours =
        shared_.lead + model_.cluster.warmup + shared_.measured_until.value_or(usual_end_);
    std::vector<double> by_group(shared_.groups.size());
    for (std::size_t kind = 0; kind < counts_.size(); ++kind) {
      const std::uint32_t group = shared_.kinds[kind].group;
      by_group[group] += counts_[kind] * (shared_.groups[group].never_ends() ? hours : 1);
    }
    for (const double jobs : by_group) shared_.expected_jobs += jobs;
    if (baseline_.planned != nullptr) return;
    check_event_limit(scenario_, *shared_.faults, hours - model_.cluster.warmup);
    count_service_events(scenario_, hours, shared_);
    if (shared_.expected_jobs <= limits::jobs_per_trajectory) return;
    const auto busiest =
        static_cast<std::size_t>(std::ranges::max_element(by_group) - by_group.begin());
    throw InputError(scenario_.problem(
        "jobs." + shared_.groups[busiest].name,
        fmt::format("a trajectory would have about {:.2g} jobs, most from here, which is past the "
                    "limit of {:g}",
                    shared_.expected_jobs, limits::jobs_per_trajectory),
        "check its rate, or shorten run.horizon or run.warmup"));
  }

  const Scenario& scenario_;
  Baseline baseline_;
  ResidualLives& residuals_;
  std::vector<Scenario> views_;                                        // by group
  std::map<std::uint32_t, std::optional<LocalitySpec>> localities_;    // as stated, by group
  std::map<std::pair<std::uint32_t, std::uint32_t>, Model> searched_;  // by group and size class
  Scenario base_;
  Model model_;
  SharedModel shared_;

  std::vector<JobSample> sample_;
  std::vector<double> counts_;  // by kind, as JobSample::count
  std::vector<double> works_;   // the same, times the work
  std::vector<double> goodputs_;
  double busy_nodes_ = 0;  // on average, without `[job]`
  double span_ = 0;        // of the longest trace
  double usual_end_ = 0;   // of the jobs that do not come without end
};

}  // namespace

Model resolve_shared(const Scenario& scenario, Baseline baseline, ResidualLives& residuals) {
  return SharedResolver(scenario, baseline, residuals).resolve();
}

}  // namespace faultline

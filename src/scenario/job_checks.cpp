// The checks of each [jobs.NAME]: that its keys suit its kind, and that its jobs can start and end.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "faultline/core/arithmetic.hpp"
#include "faultline/core/text.hpp"
#include "faultline/scenario/racks.hpp"
#include "scenario/job_tables.hpp"

namespace faultline {
namespace {

/// Returns the chance that `time` is above `bound`. For a gamma it is exact only in the far tail.
double chance_above(const RandomTime& time, Duration bound) {
  if (const auto* fixed = std::get_if<Duration>(&time)) return *fixed > bound ? 1 : 0;
  const auto& spec = std::get<DistributionSpec>(time);
  const double shape = spec.shape.value_or(1);
  switch (spec.dist) {
    case Family::exponential:
      return std::exp(-(bound / *spec.mean));
    case Family::weibull:
      return std::exp(-std::pow(
          bound / (spec.scale ? *spec.scale : *spec.mean / std::tgamma(1 + 1 / shape)), shape));
    case Family::lognormal: {
      const double sigma = *spec.sigma;
      const Duration median =
          spec.median ? *spec.median : *spec.mean * std::exp(-sigma * sigma / 2);
      return std::erfc(std::log(bound / median) / sigma / std::numbers::sqrt2) / 2;
    }
    case Family::gamma: {
      const double z = shape * (bound / *spec.mean);
      if (z <= shape + 1) return 1;
      // Stirling's formula stands in for lgamma, which is not safe in threads.
      const double log_gamma =
          (shape - 0.5) * std::log(shape) - shape + std::log(2 * std::numbers::pi) / 2;
      return std::exp(shape * std::log(z) - z - log_gamma) / (z - shape + 1);
    }
    case Family::uniform:
      return *spec.max > bound ? 1 : 0;
    case Family::empirical:
      return std::ranges::max(*spec.values) > bound ? 1 : 0;
  }
  return 0;
}

Duration shortest_of(const RandomTime& time) {
  if (const auto* fixed = std::get_if<Duration>(&time)) return *fixed;
  const auto& spec = std::get<DistributionSpec>(time);
  return spec.values ? std::ranges::min(*spec.values) : spec.min.value_or(Duration{});
}

class GroupChecks {
 public:
  GroupChecks(const Scenario& scenario, const JobGroupSpec& group, Scenario& view, Checker& checker)
      : scenario_(scenario),
        group_(group),
        view_(view),
        checker_(checker),
        key_(group.key() + ".") {}

  void run() {
    checker_.require_usable_name(group_.name, group_.key());
    const std::size_t before = checker_.problems().size();
    check_kind();
    if (checker_.invalid(group_.key()) || checker_.problems().size() > before) return;
    check_arrivals();
    if (checker_.invalid("cluster") || view_.job.nodes == 0) return;
    check_sizes();
    if (checker_.invalid("checkpoint") || checker_.invalid("recovery")) return;
    check_checkpoints();
    check_limit();
  }

 private:
  [[nodiscard]] bool given(const char* name) const { return checker_.given(key_ + name); }

  void only_if(bool allowed, std::initializer_list<const char*> names, const std::string& what,
               const std::string& remedy) {
    for (const char* name : names) checker_.refuse_unless(allowed, key_ + name, what, remedy);
  }

  void check_kind() {
    const bool is_trace = given("trace");
    const bool is_stream = given("every") && !is_trace;
    only_if(!is_trace, {"every", "nodes", "gpus", "work", "workload"},
            "does not apply to a trace, whose rows give the jobs", "remove it");
    only_if(!is_trace, {"elastic"}, "a trace's jobs cannot be elastic", "remove it");
    only_if(is_trace, {"processors_per_node", "fold", "load", "columns", "units", "checksum"},
            "applies only to a trace", is_stream ? "remove it, or change every" : "remove it");
    only_if(is_stream, {"daily", "weekly"}, "applies only to a stream of jobs",
            is_trace ? "remove it" : "remove it, or add every");
    only_if(!is_stream && !is_trace, {"submit", "count"},
            is_trace ? "does not apply to a trace" : "does not apply to a stream of jobs",
            is_trace ? "remove it" : "remove it, or remove every");
    if (is_trace) return;
    only_if(!given("workload"), {"gpus"}, "a workload takes whole nodes",
            "remove it, or give nodes");
    only_if(!given("nodes") || given("workload"), {"gpus"}, "nodes and gpus contradict each other",
            "keep one of them");
    if (!given("nodes") && !given("gpus") && !given("workload")) {
      checker_.report(group_.key(), "the jobs have no size",
                      "add nodes, gpus, a workload or a trace");
    }
    if (!given("work") && !given("workload.tokens")) {
      checker_.report(key_ + "work", "missing",
                      given("workload") ? "add it, or the workload's tokens"
                                        : "add it, as a duration or a distribution");
    }
    only_if(
        !group_.workload || !group_.nodes || std::holds_alternative<std::int64_t>(*group_.nodes),
        {"nodes"}, "a workload has one size", "give one number, or remove it");
  }

  /// Returns the time from which no job is measured. Without endless jobs there may be none.
  [[nodiscard]] std::optional<Duration> end_of_measuring() const {
    if (scenario_.run.horizon || !group_.submit) return scenario_.run.horizon;
    std::optional<Duration> end;
    for (const JobGroupSpec& other : scenario_.jobs) {
      const bool is_folded = other.traced && other.fold.value_or(false);
      if (scenario_.job.work && (other.every || is_folded || !scenario_.services.empty())) {
        return std::max(*scenario_.job.work, scenario_.job.deadline.value_or(Duration{}));
      }
      if (!is_folded) continue;
      end = std::max(end.value_or(Duration{}),
                     Duration{other.traced->rows.back().submit / other.load.value_or(1)});
    }
    return end;
  }

  void check_arrivals() {
    check_daily_and_weekly(group_.daily, group_.weekly, key_, checker_);
    if (group_.every && !checker_.given("run.horizon") && !checker_.given("job.work") &&
        !expects_job(scenario_)) {
      checker_.report(key_ + "every", "a stream of jobs never ends",
                      "add run.horizon, the time in which jobs are measured");
    }
    if (const auto end = end_of_measuring(); group_.submit && end && *group_.submit >= *end) {
      checker_.report(key_ + "submit",
                      fmt::format("{} is not before the horizon, {}", exact_text(*group_.submit),
                                  rounded_text(*end)),
                      "lower it, or raise run.horizon");
    }
    if (group_.fold.value_or(false) && group_.traced && group_.traced->rows.back().submit == 0) {
      checker_.report(key_ + "fold", "all the trace's jobs are submitted at one time", "remove it");
    }
  }

  /// Runs a check for [job] on the group's job, and reports what is new.
  bool passes(void (*check)(const Scenario&, Checker&)) {
    Problems found;
    Checker own(view_, found);
    check(view_, own);
    for (Problem& problem : found) {
      const bool is_known = std::ranges::any_of(checker_.problems(), [&](const Problem& known) {
        return known.key == problem.key && known.what == problem.what &&
               known.origin.line == problem.origin.line;
      });
      if (!is_known) checker_.report(in_terms_of(group_, scenario_, std::move(problem)));
    }
    return found.empty();
  }

  [[nodiscard]] std::vector<std::int64_t> sizes_in_gpus() const {
    if (group_.traced) return {group_.traced->most_gpus};
    const JobSize& size = group_.gpus ? *group_.gpus : *group_.nodes;
    const auto* mix = std::get_if<WeightedSizes>(&size);
    std::vector<std::int64_t> sizes =
        mix != nullptr ? mix->values : std::vector{std::get<std::int64_t>(size)};
    for (std::int64_t& each : sizes) each *= group_.gpus ? 1 : scenario_.cluster.gpus_per_node;
    return sizes;
  }

  void never_fits(const std::string& why, const std::string& remedy) {
    const std::string key = key_ + (group_.traced ? "trace" : group_.gpus ? "gpus" : "nodes");
    Problem problem = scenario_.problem(
        key, fmt::format("a job of {} nodes can never start, as {}", view_.job.nodes, why), remedy);
    if (group_.traced) problem.origin = group_.traced->largest;
    checker_.report(std::move(problem));
  }

  void check_sizes() {
    const ClusterSpec& cluster = scenario_.cluster;
    const std::int64_t reserve = scenario_.scheduler ? scenario_.scheduler->reserve : 0;
    if (reserve >= cluster.nodes) return;
    if (view_.job.nodes > cluster.nodes - reserve) {
      return never_fits(
          fmt::format("the cluster has {}{}", cluster.nodes - reserve,
                      reserve > 0 ? fmt::format(" beside the reserve of {}", reserve) : ""),
          group_.traced ? "raise cluster.nodes, remove the row, or set processors_per_node if the "
                          "trace counts processors"
                        : "make the job smaller, or raise cluster.nodes");
    }
    const bool is_elastic = group_.elastic && group_.elastic->policy != Elasticity::wait;
    only_if(!is_elastic || group_.on_fault != OnFault::requeue, {"on_fault"},
            "an elastic job keeps its nodes through a fault", R"(remove it, or use "replace")");
    if (!group_.locality && !group_.elastic) return;
    for (const std::int64_t gpus : sizes_in_gpus()) {
      if (gpus < cluster.gpus_per_node && !group_.traced) {
        return only_if(
            false, {"locality", "elastic"},
            fmt::format("does not apply to a job of {} of a node's {} GPUs", gpus,
                        cluster.gpus_per_node),
            "remove it, or give the jobs that are smaller than a node a table of their own");
      }
      const std::int64_t nodes = divide_up(gpus, cluster.gpus_per_node);
      view_.job.nodes = nodes;
      if (!passes(check_elastic) || !fits_racks(nodes)) return;
    }
  }

  /// A job smaller than a segment lies in one rack, and a trace's job may end with a smaller one.
  bool fits_racks(std::int64_t nodes) {
    if (!group_.locality) return true;
    const std::int64_t segment = group_.locality->nodes;
    if (nodes < segment || group_.traced) view_.job.nodes = segment;
    if (!passes(check_locality)) return false;
    view_.job.nodes = nodes;
    const std::int64_t size = domain_nodes(view_);
    // Even a smaller last segment waits for a rack that has room for a whole one.
    const std::int64_t needed = (divide_up(nodes, segment) - 1) * size + std::min(nodes, segment);
    if (needed <= scenario_.cluster.nodes) return true;
    never_fits(
        fmt::format("it takes only {} of each {} nodes", segment, size),
        fmt::format("set cluster.nodes to {} or more, or raise {}locality.nodes", needed, key_));
    return false;
  }

  void check_checkpoints() {
    if (!group_.workload) {
      // A default that only a workload can use is for other jobs, if this one can do without it.
      const auto pass_over = [&](const std::string& key, bool is_not_needed) {
        if (is_not_needed && !checker_.given(key_ + key)) view_.origins.erase(key);
      };
      pass_over("checkpoint.background", true);
      for (const std::string tier : {"checkpoint.memory.", "checkpoint.disk."}) {
        pass_over(tier + "write_gb_s", view_.origins.contains(tier + "cost"));
        pass_over(tier + "read_gb_s", view_.origins.contains(tier + "load"));
      }
    }
    passes(check_tiers);
  }

  void check_limit() {
    constexpr double negligible = 1e-9;
    if (!group_.limit || !group_.work) return;
    const Duration limit = *group_.limit;
    const CheckpointSpec& checkpoint = view_.checkpoint;
    const auto* rule = std::get_if<CheckpointRule>(&checkpoint.interval);
    const bool saves = rule == nullptr || *rule != CheckpointRule::none;
    const Duration interval =
        rule == nullptr ? std::get<Duration>(checkpoint.interval) : Duration{};
    const bool is_continuous = rule != nullptr && *rule == CheckpointRule::continuous;
    const Duration to_save = is_continuous ? Duration{} : interval + checkpoint.cost;
    const Duration again = shortest_of(view_.recovery.restart) + to_save;
    if (saves && (rule == nullptr ? again <= limit * (1 + slack) : again < limit)) return;
    // A job that the limit stops in its first checkpoint gets no further than the interval.
    const Duration most_work =
        rule == nullptr && to_save > limit ? std::min(limit, interval) : limit;
    if (!(chance_above(*group_.work, most_work * (1 + slack)) > negligible)) return;
    const std::string what = std::holds_alternative<Duration>(*group_.work)
                                 ? "the job could never finish"
                                 : "the longest jobs could never finish";
    checker_.report(
        key_ + "limit",
        saves ? fmt::format("{}, as a restart and a checkpoint take {}, and a run ends after {}",
                            what, rounded_text(again), exact_text(limit))
              : fmt::format("{}, as nothing is saved before a run ends after {}", what,
                            exact_text(limit)),
        saves ? "raise or remove the limit, or shorten checkpoint.interval"
              : "raise or remove the limit, or set checkpoint.interval");
  }

  const Scenario& scenario_;
  const JobGroupSpec& group_;
  Scenario& view_;
  Checker& checker_;
  std::string key_;
};

}  // namespace

void check_daily_and_weekly(const std::optional<std::vector<double>>& daily,
                            const std::optional<std::vector<double>>& weekly,
                            const std::string& prefix, Checker& checker) {
  constexpr std::size_t most_parts = 100'000;
  const bool is_of_day = !weekly || (daily && std::ranges::max(*daily) == 0);
  const std::string key = prefix + (is_of_day ? "daily" : "weekly");
  const std::size_t parts = std::lcm(7 * (daily ? daily->size() : 1), weekly ? weekly->size() : 1);
  if (parts > most_parts) {
    checker.report(
        key,
        fmt::format("daily and weekly cut the week into {} parts, which is past the limit of {}",
                    with_commas(parts), with_commas(most_parts)),
        "give weekly one rate for each day, or leave out daily");
  } else if (std::ranges::max(weekly_cycle(daily, weekly).rates) == 0) {
    checker.report(key, "the rate is 0 at all times", "raise one of the rates");
  }
}

void check_jobs(const Scenario& scenario, Checker& checker) {
  if (scenario.jobs.empty()) return;
  std::vector<Scenario> views = as_single_jobs(scenario);
  for (std::size_t index = 0; index < views.size(); ++index) {
    GroupChecks(scenario, scenario.jobs[index], views[index], checker).run();
  }
}

}  // namespace faultline

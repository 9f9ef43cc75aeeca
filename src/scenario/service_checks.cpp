// The checks of each [services.NAME]: that its keys fit together, and that a replica can start.
// Whether it can meet its objective is a matter for measures/service_load.cpp.

#include <fmt/format.h>

#include <algorithm>

#include "faultline/core/text.hpp"
#include "scenario/job_tables.hpp"

namespace faultline {
namespace {

class ServiceChecks {
 public:
  ServiceChecks(const Scenario& scenario, const ServiceSpec& service, Checker& checker)
      : scenario_(scenario), service_(service), checker_(checker), stages_(service.pipeline()) {}

  void run() {
    checker_.require_usable_name(service_.name, service_.key());
    if (checker_.invalid(service_.key())) return;
    if (const auto* demand = std::get_if<DemandSpec>(&service_.demand)) check_demand(*demand);
    for (const ServiceStageSpec& stage : stages_) {
      if (!service_.stages.empty())
        checker_.require_usable_name(stage.name, service_.key_of(stage));
      check_count(stage);
      check_time_in_slot(stage);
      if (!checker_.invalid("cluster")) check_place(stage);
    }
    check_objective();
  }

 private:
  /// The stage's own key if it states it, and otherwise the service's, which it inherits.
  [[nodiscard]] std::string key_of(const ServiceStageSpec& stage, const std::string& name) const {
    const std::string own = service_.key_of(stage) + "." + name;
    const std::string inherited = service_.key() + "." + name;
    return !checker_.given(own) && checker_.given(inherited) ? inherited : own;
  }

  template <class Field>
  [[nodiscard]] bool any_stage_has(Field ServiceStageSpec::*field) const {
    return std::ranges::any_of(
        stages_, [&](const ServiceStageSpec& stage) { return (stage.*field).has_value(); });
  }

  void check_demand(const DemandSpec& demand) {
    const std::string key = service_.key() + ".demand";
    checker_.refuse_unless(checker_.given(key + ".trace"), key + ".step", "applies only to a trace",
                           "remove it");
    if (!demand.rates) {
      if (!demand.peak) checker_.report(key + ".peak", "missing", "add it, or a trace");
      checker_.refuse(key + ".seconds", "applies only to rates", "remove it");
      return check_daily_and_weekly(demand.daily, demand.weekly, key + ".", checker_);
    }
    for (const char* name : {".daily", ".weekly"}) {
      checker_.refuse(key + name, "does not apply to a trace or to rates", "remove it");
    }
    if (!demand.seconds ||
        (demand.seconds->size() != 1 && demand.seconds->size() != demand.rates->size())) {
      checker_.report(key + ".seconds", demand.seconds ? "does not match rates" : "missing",
                      "give one length for all steps, or one for each rate");
    }
    if (std::ranges::max(*demand.rates) == 0) {
      checker_.report(key, "the rate is 0 at all times", "raise one of the rates");
    }
  }

  void check_count(const ServiceStageSpec& stage) {
    if (stage.replicas && stage.autoscale) {
      checker_.report(key_of(stage, "autoscale"), "replicas and autoscale contradict each other",
                      "keep one of them");
    } else if (!stage.replicas && !stage.autoscale) {
      checker_.report(key_of(stage, "replicas"), "missing", "add it, or autoscale");
    } else if (stage.autoscale && stage.autoscale->min > stage.autoscale->max) {
      checker_.report(
          key_of(stage, "autoscale.min"),
          fmt::format("{} is above max, {}", stage.autoscale->min, stage.autoscale->max),
          "lower it, or raise max");
    }
  }

  void check_time_in_slot(const ServiceStageSpec& stage) {
    const bool has_tokens = stage.prefill || stage.token_time;
    if (stage.request && has_tokens) {
      checker_.report(key_of(stage, "request"), "prefill and token_time give this time too",
                      "keep either request, or those two");
    } else if (!stage.request && !has_tokens) {
      checker_.report(key_of(stage, "request"), "missing",
                      "add it, or give tokens with prefill and token_time");
    } else if (stage.request && is_always_zero(*stage.request)) {
      checker_.report(key_of(stage, "request"), "a request takes no time", "raise it");
    }
    if (!stage.token_time) return;
    const auto [alone, full] = *stage.token_time;
    const std::int64_t slots = stage.slots.value_or(1);
    if (full < alone) {
      checker_.report(key_of(stage, "token_time.full"), "is shorter than alone", "swap them");
    } else if (full > static_cast<double>(slots) * alone * (1 + slack)) {
      checker_.report(key_of(stage, "token_time.full"),
                      fmt::format("with {} in use, a replica would write fewer tokens a second "
                                  "than for one request alone",
                                  counted(static_cast<std::uint64_t>(slots), "slot", "slots")),
                      "lower it, or raise slots");
    }
  }

  static bool is_always_zero(const RandomTime& time) {
    if (const auto* fixed = std::get_if<Duration>(&time)) return *fixed == Duration{};
    const auto& spec = std::get<DistributionSpec>(time);
    if (spec.values) return std::ranges::max(*spec.values) == Duration{};
    return spec.mean == Duration{} || spec.scale == Duration{} || spec.median == Duration{} ||
           spec.max == Duration{};
  }

  void check_place(const ServiceStageSpec& stage) {
    const std::int64_t nodes = stage.replica_nodes.value_or(1);
    const std::int64_t reserve = scenario_.scheduler ? scenario_.scheduler->reserve : 0;
    if (const std::int64_t usable = scenario_.cluster.nodes - reserve; nodes > usable) {
      if (usable <= 0) return;  // the scheduler's check reports the reserve
      return checker_.report(
          key_of(stage, "replica_nodes"),
          fmt::format("a replica of {} nodes can never start, as the cluster has {}{}", nodes,
                      usable, reserve > 0 ? " beside its reserve" : ""),
          "lower it, or raise cluster.nodes");
    }
    if (stage.placement == RackPlacement::spread) {
      checker_.require_unit(Unit::rack, key_of(stage, "placement"));
      checker_.refuse_unless(!stage.locality, key_of(stage, "placement"),
                             "locality chooses the racks", "remove one of them");
    }
    if (!stage.locality) return;
    const Scenario view = as_single_replica(scenario_, stage);
    Problems found;
    Checker own(view, found);
    check_locality(view, own);
    for (const Problem& problem : found) {
      checker_.report(key_of(stage, problem.key), "with a replica as the job, " + problem.what,
                      "change it, replica_nodes or the cluster's racks");
    }
  }

  void check_objective() {
    const std::string key = service_.key() + ".";
    const bool decodes = any_stage_has(&ServiceStageSpec::token_time);
    const bool has_tokens = decodes || any_stage_has(&ServiceStageSpec::prefill);
    if (has_tokens && !service_.tokens) {
      checker_.report(key + "tokens", "missing", "add it, as in { input = 2000, output = 500 }");
    }
    checker_.refuse_unless(has_tokens, key + "tokens", "nothing says how long a token takes",
                           "add prefill and token_time in place of request, or remove it");
    checker_.refuse_unless(has_tokens, key + "objective", "applies only to requests with tokens",
                           "use max_wait");
    checker_.refuse_unless(decodes || !has_tokens, key + "objective.per_token",
                           "nothing says how long an output token takes", "add token_time");
    checker_.refuse_unless(any_stage_has(&ServiceStageSpec::prefill), key + "prefill",
                           "no stage uses it", "move it to the stage that reads the prompts");
    const ObjectiveSpec objective = service_.objective.value_or(ObjectiveSpec{});
    for (const ServiceStageSpec& stage : stages_) {
      checker_.refuse_unless(!objective.first_token, key_of(stage, "max_wait"),
                             "objective.first_token limits the wait too", "keep one of them");
    }
    if (!objective.first_token && !objective.per_token &&
        !any_stage_has(&ServiceStageSpec::max_wait)) {
      checker_.report(key + (has_tokens ? "objective" : "max_wait"), "missing",
                      has_tokens ? R"(add it, as in { first_token = "2 s", per_token = "40 ms" })"
                                 : "add it, as the longest that a request should wait for a slot");
    }
  }

  const Scenario& scenario_;
  const ServiceSpec& service_;
  Checker& checker_;
  std::vector<ServiceStageSpec> stages_;
};

}  // namespace

void check_services(const Scenario& scenario, Checker& checker) {
  for (const ServiceSpec& service : scenario.services) {
    ServiceChecks(scenario, service, checker).run();
  }
  if (!scenario.services.empty() && !scenario.run.horizon && !checker.invalid("run.horizon") &&
      !expects_job(scenario)) {
    checker.report(scenario.services.front().key(), "a service never ends",
                   "add run.horizon, the time in which it is measured");
  }
}

}  // namespace faultline

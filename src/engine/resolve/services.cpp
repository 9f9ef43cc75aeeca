// Resolves the services: their demand, the replicas that each stage wants, and its queue.

#include <fmt/format.h>

#include <deque>

#include "engine/resolve/shared_parts.hpp"
#include "faultline/core/limits.hpp"

namespace faultline {
namespace {

Steps steps_of_demand(const std::variant<double, DemandSpec>& stated) {
  const auto* spec = std::get_if<DemandSpec>(&stated);
  if (spec == nullptr) return Steps::constant(seconds_per_hour * std::get<double>(stated));
  const RateCycle cycle = weekly_cycle(spec->daily, spec->weekly);
  const std::vector<double>& rates = spec->rates ? *spec->rates : cycle.rates;
  const double highest = std::ranges::max(rates);
  Steps steps{.ends = {}, .values = {}, .follows_week = !spec->rates};
  double seconds = 0;
  for (std::size_t i = 0; i < rates.size(); ++i) {
    seconds += spec->rates ? (*spec->seconds)[i % spec->seconds->size()]
                           : seconds_per_hour * cycle.hours / static_cast<double>(rates.size());
    const double rate = spec->peak ? *spec->peak * (rates[i] / highest) : rates[i];
    steps.append(seconds / seconds_per_hour, seconds_per_hour * rate);
  }
  return steps;
}

/// At each time, the most that the stage needed in the `cooldown` that ended a `delay` ago.
Steps wanted_replicas(const StageModel& stage, const Steps& demand) {
  const double cooldown = stage.autoscale->cooldown.count();
  if (demand.values.size() == 1 || cooldown >= demand.period()) {
    return Steps::constant(stage.replicas_for(demand.most()));
  }
  struct Need {
    double expires;
    double replicas;
  };
  std::deque<Need> recent;  // the greatest first
  Steps wanted{.ends = {},
               .values = {},
               .lag = stage.autoscale->delay.count(),
               .follows_week = demand.follows_week};
  double time = -demand.period();
  for (const double origin : {-demand.period(), 0.0}) {
    for (std::size_t i = 0; i < demand.values.size(); ++i) {
      const double end = origin + demand.ends[i];
      const double replicas = stage.replicas_for(demand.values[i]);
      while (!recent.empty() && recent.back().replicas <= replicas) recent.pop_back();
      recent.push_back({.expires = end + cooldown, .replicas = replicas});
      while (time < end) {
        while (recent.front().expires <= time) recent.pop_front();
        time = std::min(end, recent.front().expires);
        if (time > 0) wanted.append(time, recent.front().replicas);
      }
    }
  }
  return wanted;
}

/// The time that the tokens take, at so many hours each.
Distribution time_of_tokens(const TokenCount& count, double each) {
  const auto* spec = std::get_if<DistributionOf<double>>(&count);
  if (spec == nullptr) return Constant{each * std::get<double>(count)};
  const auto time = [&](const std::optional<double>& tokens) {
    return tokens ? std::optional(Duration{each * *tokens}) : std::nullopt;
  };
  std::vector<Duration> values;
  for (const double tokens : spec->values.value_or(std::vector<double>{})) {
    values.emplace_back(each * tokens);
  }
  return distribution_of({.dist = spec->dist,
                          .shape = spec->shape,
                          .sigma = spec->sigma,
                          .mean = time(spec->mean),
                          .scale = time(spec->scale),
                          .median = time(spec->median),
                          .min = time(spec->min),
                          .max = time(spec->max),
                          .values = std::move(values)});
}

/// A count that is given only by its mean is taken to vary as an exponential does.
double spread_of_tokens(const Distribution& time) {
  return std::holds_alternative<Constant>(time) ? mean_of(time) : standard_deviation_of(time);
}

void set_prefill(const TokensSpec& tokens, double tokens_a_second, const StageModel* planned,
                 StageModel& stage) {
  const Distribution& time = stage.prefill.distribution =
      time_of_tokens(tokens.input, 1 / (seconds_per_hour * tokens_a_second));
  stage.fixed_time = mean_of(time);
  stage.most_prefills = 1 / stage.fixed_time;
  if (std::holds_alternative<Constant>(time) || std::holds_alternative<Uniform>(time) ||
      std::holds_alternative<Empirical>(time)) {
    return;
  }
  const bool has_table = planned != nullptr && planned->prefill.tail;
  stage.prefill.tail = has_table ? planned->prefill.tail->varied(time) : Lifetime(time);
}

/// All stated times are stretched by `pace`.
void set_time_in_slot(const ServiceSpec& service, const ServiceStageSpec& spec, double pace,
                      const StageModel* planned, StageModel& stage) {
  stage.slots = static_cast<std::uint32_t>(spec.slots.value_or(1));
  double spread = 0;  // of the time in a full replica; the spreads of its parts are taken to add up
  if (spec.request) {
    const Distribution time = delay_of(*spec.request, "").distribution;
    stage.fixed_time = pace * mean_of(time);
    spread = pace * standard_deviation_of(time);
  }
  if (spec.prefill) {
    set_prefill(*service.tokens, *spec.prefill / pace, planned, stage);
    spread = spread_of_tokens(stage.prefill.distribution);
  }
  if (const std::optional<TokenTimeSpec>& token = spec.token_time) {
    stage.output_tokens = mean_of(time_of_tokens(service.tokens->output, 1));
    stage.token_alone = pace * token->alone.count();
    stage.token_slope = pace * (token->full - token->alone).count() / std::max(1U, stage.slots - 1);
  }
  while (stage.slots > 1 && stage.throughput(stage.slots - 1) >= stage.most_prefills) --stage.slots;
  const double token = stage.token_time(stage.slots);
  if (spec.token_time) spread += spread_of_tokens(time_of_tokens(service.tokens->output, token));
  const double variation = spread / (stage.fixed_time + stage.output_tokens * token);
  stage.squared_cv_of_time = variation * variation;
}

/// A stage with no prefill may use what the mean prefill of the others leaves of `first_token`.
void set_objectives(const ServiceSpec& spec, const std::vector<ServiceStageSpec>& stages,
                    ServiceModel& service) {
  const ObjectiveSpec objective = spec.objective.value_or(ObjectiveSpec{});
  double prefills = 0;
  for (const StageModel& stage : service.stages) prefills += mean_of(stage.prefill.distribution);
  for (std::size_t index = 0; index < stages.size(); ++index) {
    StageModel& stage = service.stages[index];
    if (objective.per_token) stage.per_token = objective.per_token->count();
    if (objective.first_token) {
      const double others = prefills - mean_of(stage.prefill.distribution);
      stage.wait_and_prefill = std::max(0.0, objective.first_token->count() - others);
    } else if (const std::optional<Duration> wait = stages[index].max_wait) {
      stage.wait_and_prefill = wait->count();
      stage.prefill = {};
    }
  }
}

/// Adds the group and the one kind of the stage's replicas.
std::uint32_t add_replica_kind(const Scenario& scenario, const ServiceSpec& service,
                               const ServiceStageSpec& stage, double most, SharedModel& shared) {
  const auto kind = static_cast<std::uint32_t>(shared.kinds.size());
  const auto nodes = static_cast<std::uint32_t>(stage.replica_nodes.value_or(1));
  shared.kinds.push_back(
      {.group = static_cast<std::uint32_t>(shared.groups.size()),
       .nodes = nodes,
       .gpus = nodes * static_cast<std::uint32_t>(scenario.cluster.gpus_per_node),
       .model = {},
       .is_replica = true,
       .spreads_over_racks = stage.placement == RackPlacement::spread,
       .goes_home = stage.rebalance.value_or(true) && !stage.locality});
  JobGroup& group = shared.groups.emplace_back();
  group.name = stage.name.empty() ? service.name : service.name + " " + stage.name;
  group.arrival = JobGroup::Arrival::replicas;
  group.priority = service.priority;
  group.on_fault = OnFault::replace;
  group.kinds = {kind};
  group.work = {Constant{WorkPlan::endless}, Purpose(service.key_of(stage))};
  group.count = static_cast<std::uint64_t>(most);
  return kind;
}

double events_of_service(const ServiceModel& service, double hours) {
  auto in_a_round = static_cast<double>(service.demand.values.size());
  double at_first = 0;
  for (const StageModel& stage : service.stages) {
    at_first += stage.wanted.most();
    double before = stage.wanted.values.back();
    for (const double now : stage.wanted.values)
      in_a_round += std::abs(now - std::exchange(before, now));
  }
  return at_first + in_a_round * hours / service.demand.period();
}

}  // namespace

void resolve_services(const Scenario& scenario, const Model* planned, std::vector<Scenario>& views,
                      SharedModel& shared) {
  for (const ServiceSpec& spec : scenario.services) {
    const ServiceModel* as_planned =
        planned != nullptr ? &planned->shared->services.at(shared.services.size()) : nullptr;
    ServiceModel& service = shared.services.emplace_back();
    service.name = spec.name;
    service.demand = steps_of_demand(spec.demand);
    service.patience = spec.patience.count();
    const std::vector<ServiceStageSpec> stages = spec.pipeline();
    for (const ServiceStageSpec& stated : stages) {
      const std::size_t index = service.stages.size();
      StageModel& stage = service.stages.emplace_back();
      stage.name = stated.name;
      stage.start = delay_of(stated.start.value_or(Duration{}), spec.key_of(stated) + ".start");
      stage.squared_cv_of_arrivals = spec.arrival_cv.value_or(1) * spec.arrival_cv.value_or(1);
      set_time_in_slot(spec, stated, pace_in_coolest_rack(scenario),
                       as_planned != nullptr ? &as_planned->stages[index] : nullptr, stage);
      stage.autoscale = stated.autoscale;
      stage.wanted = stated.autoscale ? wanted_replicas(stage, service.demand)
                                      : Steps::constant(static_cast<double>(*stated.replicas));
      stage.kind = add_replica_kind(scenario, spec, stated, stage.wanted.most(), shared);
      views.push_back(as_single_replica(scenario, stated));
    }
    set_objectives(spec, stages, service);
  }
}

void count_service_events(const Scenario& scenario, double hours, SharedModel& shared) {
  double replicas = 0;
  for (std::size_t index = 0; index < shared.services.size(); ++index) {
    const ServiceModel& service = shared.services[index];
    for (const StageModel& stage : service.stages) replicas += stage.wanted.most();
    if (replicas > limits::replicas) {
      throw InputError(scenario.problem(
          scenario.services[index].key(),
          fmt::format("the services want {:g} replicas, which is past the limit of {:g}", replicas,
                      1.0 * limits::replicas),
          "lower replicas or autoscale.max"));
    }
    const double events = events_of_service(service, hours);
    shared.expected_service_events += events;
    if (events <= limits::jobs_per_trajectory) continue;
    throw InputError(scenario.problem(
        scenario.services[index].key() + ".demand",
        fmt::format("a trajectory would have about {:.2g} changes of demand and replicas, which is "
                    "past the limit of {:g}",
                    events, limits::jobs_per_trajectory),
        "give it longer steps, lengthen autoscale.cooldown, or shorten run.horizon"));
  }
}

}  // namespace faultline

// The keys of [services.NAME] and of its stages. ../service_checks.cpp checks them.

#include <algorithm>

#include "scenario/job_tables.hpp"

namespace faultline {
namespace {

constexpr types::Whole replica_count{1, limits::replicas};
constexpr types::Number request_rate{1e-9, 1e12};

Keys service_keys(ServiceSpec& service) {
  const std::string demand_help =
      "Requests a second: a number, or a table if they change with time.";
  auto* constant = std::get_if<double>(&service.demand);
  Key demand = constant != nullptr ? key("demand", *constant, request_rate, demand_help)
                                   : inner_table("demand", demand_help);
  demand.type = "a number or a table";
  return {
      required(std::move(demand)),
      key("arrival_cv", service.arrival_cv, types::Number{1, 100},
          "For bursty arrivals: the standard deviation of the gaps between requests over their "
          "mean. By default 1, as for Poisson arrivals."),
      key("patience", service.patience, any_time,
          "How long a request stays in the queue while demand is above capacity."),
      key("priority", service.priority, job_priority, "The replicas' priority among the jobs."),
      inner_table("tokens", "The size of a request, for `prefill` and `token_time`."),
      inner_table("objective", "What a request with `tokens` is promised."),
      inner_table("stages",
                  "Each [services.NAME.stages.NAME] has replicas of its own, and a request needs "
                  "them all. A stage has the keys below, and inherits those that it leaves out."),
  };
}

Keys service_stage_keys(ServiceStageSpec& stage) {
  return {
      key("replicas", stage.replicas, replica_count, "The replicas that are wanted."),
      inner_table("autoscale", "Replaces `replicas` by a number that follows the demand."),
      key("replica_nodes", stage.replica_nodes, node_count, "Nodes of a replica. By default 1."),
      key("placement", stage.placement, types::Word<RackPlacement>{{"packed", "spread"}},
          "Whether replicas fill the fewest racks, or each goes to the rack with the fewest. By "
          "default packed."),
      key("rebalance", stage.rebalance, types::Flag{},
          "Whether a replica that a fault has moved goes back to its own nodes once they are "
          "repaired. By default true."),
      inner_table("locality", "As [locality], for each replica."),
      key("start", stage.start, random_time,
          "Time from having its nodes until a replica serves, also after a fault. By default 0."),
      key("slots", stage.slots, types::Whole{1, 1'000'000},
          "Requests that one replica serves at once. By default 1."),
      key("request", stage.request, random_time, "Time that a request holds its slot."),
      key("max_wait", stage.max_wait, any_time,
          "The objective, with `request`: a request gets a slot within this time."),
      key("prefill", stage.prefill, types::Number{1e-3, 1e15},
          "Input tokens that one replica reads in a second."),
      inner_table("token_time", "The time that a replica takes for an output token."),
  };
}

Keys service_demand_keys(DemandSpec& demand) {
  return {
      key("peak", demand.peak, request_rate,
          "Requests a second at the busiest time. It also scales `trace` or `rates`."),
      key("daily", demand.daily, daily_rates,
          "Relative rates in equal parts of a day, from 00:00."),
      key("weekly", demand.weekly, weekly_rates,
          "Relative rates in equal parts of a week, from Monday 00:00. They multiply `daily`."),
      {.name = "trace",
       .type = "a file name",
       .help = "A CSV file of rates, counts or single requests, relative to this file. It begins "
               "at time 0, and repeats."},
      {.name = "step",
       .type = positive_time.description(),
       .help = "Averages the trace over steps of this length. By default single requests are "
               "counted by the minute, and other rows are taken as they are."},
      key("rates", demand.rates, types::Numbers{rate_in_a_list, limits::demand_steps},
          "Requests a second in steps that begin at time 0, and repeat. A trace is stored so."),
      key("seconds", demand.seconds, types::Numbers{{1e-3, 1e12}, limits::demand_steps},
          "The length of the steps of `rates`, or of each step."),
  };
}

Keys autoscale_keys(AutoscaleSpec& spec) {
  return {
      key("target", spec.target, types::Number{0.01, 1},
          "The share of the replicas' capacity that the demand should take."),
      key("min", spec.min, types::Whole{0, limits::replicas}, "The fewest replicas."),
      required(key("max", spec.max, replica_count, "The most replicas.")),
      key("delay", spec.delay, any_time, "Time until the autoscaler sees a change of demand."),
      key("cooldown", spec.cooldown, any_time,
          "A replica is given up only after it has not been needed for this long."),
  };
}

Keys tokens_keys(TokensSpec& tokens) {
  return {required(key("input", tokens.input, types::Tokens{}, "Tokens of a prompt.")),
          required(key("output", tokens.output, types::Tokens{}, "Tokens of an answer."))};
}

constexpr types::Time time_of_tokens{.may_be_zero = false, .usual_unit = "ms"};

Keys token_time_keys(TokenTimeSpec& time) {
  return {required(key("alone", time.alone, time_of_tokens, "With one slot in use.")),
          required(key("full", time.full, time_of_tokens,
                       "With all slots in use. Between the two it is linear."))};
}

Keys objective_keys(ObjectiveSpec& objective) {
  return {key("first_token", objective.first_token,
              types::Time{.may_be_zero = false, .usual_unit = "s"},
              "The longest time for the wait and the prefill together."),
          key("per_token", objective.per_token, time_of_tokens,
              "The longest time for an output token.")};
}

void declare_tables_of_stage(const TablePath& path, ServiceStageSpec& stage, Tables& tables) {
  tables.add_optional(path / "autoscale", stage.autoscale, autoscale_keys);
  tables.add_optional(path / "token_time", stage.token_time, token_time_keys);
  tables.add_optional(path / "locality", stage.locality, locality_keys);
}

void declare_services(Scenario& scenario, Tables& tables) {
  for (ServiceSpec& service : scenario.services) {
    const TablePath path{"services", service.name};
    tables.add(path, joined({service_keys(service), service_stage_keys(service.own)}));
    if (auto* demand = std::get_if<DemandSpec>(&service.demand)) {
      tables.add(path / "demand", service_demand_keys(*demand));
    }
    tables.add_optional(path / "tokens", service.tokens, tokens_keys);
    tables.add_optional(path / "objective", service.objective, objective_keys);
    declare_tables_of_stage(path, service.own, tables);
    for (ServiceStageSpec& stage : service.stages) {
      tables.add(path / "stages" / stage.name, service_stage_keys(stage));
      declare_tables_of_stage(path / "stages" / stage.name, stage, tables);
    }
  }
}

/// The service's `prefill` is for the stage of that name, and its `token_time` for any other.
ServiceStageSpec with_inherited(ServiceStageSpec stage, const ServiceStageSpec& own) {
  const auto inherit = [&](auto ServiceStageSpec::*field) {
    if (!(stage.*field)) stage.*field = own.*field;
  };
  if (!stage.replicas && !stage.autoscale) {
    inherit(&ServiceStageSpec::replicas);
    inherit(&ServiceStageSpec::autoscale);
  }
  if (!stage.request && !stage.prefill && !stage.token_time) {
    inherit(&ServiceStageSpec::request);
    stage.name == "prefill" ? inherit(&ServiceStageSpec::prefill)
                            : inherit(&ServiceStageSpec::token_time);
  }
  inherit(&ServiceStageSpec::replica_nodes);
  inherit(&ServiceStageSpec::placement);
  inherit(&ServiceStageSpec::rebalance);
  inherit(&ServiceStageSpec::locality);
  inherit(&ServiceStageSpec::start);
  inherit(&ServiceStageSpec::slots);
  inherit(&ServiceStageSpec::max_wait);
  return stage;
}

}  // namespace

std::string ServiceSpec::key() const { return dotted("services", name); }

std::string ServiceSpec::key_of(const ServiceStageSpec& stage) const {
  return stage.name.empty() ? key() : dotted(key() + ".stages", stage.name);
}

std::vector<ServiceStageSpec> ServiceSpec::pipeline() const {
  if (stages.empty()) return {own};
  std::vector<ServiceStageSpec> all;
  all.reserve(stages.size());
  for (const ServiceStageSpec& stage : stages) all.push_back(with_inherited(stage, own));
  std::ranges::stable_partition(
      all, [](const ServiceStageSpec& stage) { return stage.prefill || stage.name == "prefill"; });
  return all;
}

Mechanism services_mechanism() { return {.tables = declare_services, .check = check_services}; }

}  // namespace faultline

#include "faultline/engine/model.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "engine/resolve/parts.hpp"
#include "faultline/core/limits.hpp"
#include "faultline/engine/closed_form.hpp"
#include "faultline/engine/obstacle.hpp"
#include "faultline/engine/shared_model.hpp"

namespace faultline {
namespace {

struct Source {
  double events;
  std::string key;
  std::string remedy;
};

std::vector<Source> sources_of_events(const Scenario& scenario, const Model& model, double until) {
  const double span = model.cluster.warmup + until;
  std::vector<Source> sources;
  for (std::size_t index = 0; index < model.cluster.modes.size(); ++index) {
    const Mode& mode = model.cluster.modes[index];
    sources.push_back(
        {expected_candidates(mode, model.cluster.warmup, until),
         index < scenario.failures.size() ? scenario.failures[index].key() : "diagnosis",
         fmt::format("{}check that its rate is that of one unit",
                     mode.idle_factor > 1  ? "lower its idle_factor, "
                     : mode.bound > 1      ? "lower the factor of lemons, bad weeks or heat, "
                     : mode.mean_drift > 2 ? "lower drift.sigma or drift.cap, "
                                           : "")});
  }
  if (model.cluster.bad_weeks) {
    sources.push_back({2 * span / (model.cluster.bad_weeks->calm + model.cluster.bad_weeks->bad),
                       "bad_weeks", "lengthen its spells"});
  }
  if (model.cluster.drift) {
    sources.push_back({until / model.cluster.drift->longest_step(), "drift", "make it slower"});
  }
  if (model.cluster.shortages) {
    sources.push_back({span / (model.cluster.shortages->calm + model.cluster.shortages->lasts),
                       "shortages", "lengthen its spells"});
  }
  if (model.cluster.lemons) {
    sources.push_back({span * model.cluster.lemons->onset_rate * model.cluster.nodes,
                       "lemons.onset", "check that it is the time for one node"});
  }
  return sources;
}

bool can_move_sizes(const PriorSpec& prior) {
  const std::string table = prior.key.substr(0, prior.key.find('.'));
  return table == "job" || table == "workload" || table == "cluster" || table == "spares" ||
         table == "network" || table == "today" || prior.key == "cost.tokens";
}

}  // namespace

void check_event_limit(const Scenario& scenario, const Model& model, double until) {
  const std::vector<Source> sources = sources_of_events(scenario, model, until);
  double events = 0;
  for (const Source& source : sources) events += source.events;
  if (events <= limits::faults_per_trajectory) return;
  const Source& busiest =
      *std::max_element(sources.begin(), sources.end(),
                        [](const Source& a, const Source& b) { return a.events < b.events; });
  throw InputError(scenario.problem(
      busiest.key,
      fmt::format("a trajectory of {} would have about {:.2g} fault events, most from here, which "
                  "is past the limit of {:g}",
                  hours_text(model.cluster.warmup + until), events, limits::faults_per_trajectory),
      busiest.remedy + ", or shorten job.work, run.horizon or run.warmup"));
}

Model resolve_cluster_and_job(const Scenario& scenario, Baseline baseline) {
  Model model;
  model.has_prior = !scenario.planning.priors.empty();
  model.sizes_are_drawn = baseline.planned != nullptr
                              ? baseline.planned->sizes_are_drawn
                              : std::ranges::any_of(scenario.planning.priors, can_move_sizes);
  resolve_fleet(scenario, baseline, model);
  if (scenario.job.work)
    model.job.plan.work = (*scenario.job.work - scenario.work_behind()).count();
  if (scenario.job.deadline) model.job.deadline = scenario.job.deadline->count();
  model.job.min_goodput = scenario.job.min_goodput;
  model.cluster.warmup = scenario.run.warmup.value_or(Duration{}).count();
  model.horizon = scenario.horizon().count() - model.past.elapsed;
  resolve_recovery(scenario, model);
  resolve_modes(scenario, baseline, model);
  resolve_prices(scenario, model);
  resolve_energy(scenario, model);
  resolve_policies(scenario, baseline.planned, model);
  return model;
}

Model resolve_for_billing(Scenario scenario) {
  scenario.failures.clear();
  scenario.network.reset();
  Model model;
  resolve_fleet(scenario, {}, model);
  if (scenario.job.deadline) model.job.deadline = scenario.job.deadline->count();
  if (scenario.is_shared()) model.shared = std::make_shared<SharedModel>();
  resolve_prices(scenario, model);
  resolve_energy(scenario, model);
  return model;
}

double ClusterModel::regime_change_rate() const {
  double rate = bad_weeks ? 2 / (bad_weeks->calm + bad_weeks->bad) : 0;
  if (shortages) rate += 1 / (shortages->calm + shortages->lasts);
  if (drift) rate += 1 / drift->longest_step();
  return rate;
}

std::string why_no_steady_state(const Scenario& scenario) {
  if (!may_lack_steady_state(scenario)) return "";
  ResidualLives residuals;
  if (scenario.is_shared()) return resolve_shared(scenario, {}, residuals).cluster.no_steady_state;
  Model model = resolve_cluster_and_job(scenario, {});
  resolve_start(scenario, residuals, model);
  return model.cluster.no_steady_state;
}

Model resolve_as_planned(const Scenario& scenario, Baseline baseline, ResidualLives& residuals) {
  if (scenario.is_shared()) return resolve_shared(scenario, baseline, residuals);
  Model model = resolve_cluster_and_job(scenario, baseline);
  resolve_start(scenario, residuals, model);
  resolve_checkpoints(scenario, baseline.planned, model);
  model.job.obstacle = obstacle_to_progress(model);
  model.stretch = stretch_for(model);
  model.usual_end = baseline.planned->usual_end;
  model.job.availability_grid = baseline.planned->job.availability_grid;
  resolve_contract(scenario, model);
  return model;
}

void set_usual_end(double expected_end, double until, Model& model) {
  model.usual_end =
      std::max(1.25 * expected_end, model.job.deadline.value_or(0) - model.past.elapsed);
  model.job.availability_grid = TimeGrid(model.usual_end, until);
}

Model resolve(const Scenario& scenario) {
  ResidualLives residuals;
  if (scenario.is_shared()) return resolve_shared(scenario, {}, residuals);
  Model model = resolve_cluster_and_job(scenario, {});
  resolve_start(scenario, residuals, model);
  resolve_checkpoints(scenario, nullptr, model);

  model.job.obstacle = obstacle_to_progress(model);
  model.stretch = stretch_for(model);
  const double expected_end = closed_form(model).completion_time.value_or(model.horizon);
  check_event_limit(scenario, model, std::min(expected_end, model.sampled_until()));
  set_usual_end(expected_end, model.sampled_until(), model);
  resolve_contract(scenario, model);
  // A contract is billed until the horizon, also where the job has no hope.
  if (model.contract && model.stretch > 1) check_event_limit(scenario, model, model.horizon);
  return model;
}

}  // namespace faultline

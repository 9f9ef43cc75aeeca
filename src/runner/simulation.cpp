#include "faultline/runner/simulation.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "faultline/core/text.hpp"
#include "faultline/engine/sampler_version.hpp"
#include "faultline/measures/dates.hpp"
#include "faultline/measures/remaining.hpp"
#include "faultline/measures/results.hpp"
#include "faultline/measures/warnings.hpp"
#include "faultline/scenario/load.hpp"
#include "faultline/scenario/print.hpp"

namespace faultline {
namespace {

std::vector<std::string> column_names(const Measures& measures) {
  std::vector<std::string> names(measures.size());
  std::transform(measures.begin(), measures.end(), names.begin(), std::mem_fn(&Measure::path));
  return names;
}

bool leaves_trajectories_alone(const Difference& difference) {
  return difference.key == "title" || difference.key == "run.precision" ||
         difference.key == "run.snapshot_every" ||
         // What these change shows in other keys.
         difference.key == "workload.parallel.uneven" || difference.key == "run.point" ||
         difference.key.starts_with("today.learned.") ||
         (difference.key.starts_with("jobs.") && difference.key.ends_with(".trace"));
}

/// Sampler 1 wrote out that nothing was in repair at the start, even if the user had not said so.
Scenario stored_scenario(const SavedRun& run, const Scenario& given) {
  Scenario stored = scenario_as_sampled(run.scenario, run.sampler);
  // The default horizon follows the step model, whose change is the better reason to give.
  if (run.sampler < 3 && given.workload && !given.workload->step_time && !given.run.horizon) {
    stored.run.horizon = given.horizon();
  }
  if (run.sampler > 1) return stored;
  if (stored.run.warmup == Duration{} && !given.run.warmup) stored.run.warmup.reset();
  if (stored.today && stored.today->nodes_in_repair() == 0 && given.today &&
      !given.today->in_repair) {
    stored.today->in_repair.reset();
  }
  return stored;
}

std::string list_of(const std::vector<Difference>& changed) {
  constexpr std::size_t most_named = 6;
  std::vector<std::string> named;
  for (std::size_t i = 0; i < std::min(changed.size(), most_named); ++i) {
    named.push_back(fmt::format("{} is {:.80} there and {:.80} here", changed[i].key,
                                changed[i].before, changed[i].after));
  }
  if (changed.size() > most_named)
    named.push_back(fmt::format("{} more keys differ", changed.size() - most_named));
  return fmt::format("{}", fmt::join(named, ", "));
}

bool is_known_sampler(int version) { return version >= 1 && version <= latest_sampler_version; }

std::string unknown_sampler(int version, const Simulation& simulation) {
  return fmt::format("it was sampled by another release, with sampler version {} and not {}",
                     version, sampler_version(simulation.scenario, simulation.model));
}

std::vector<SamplerChange> changes_that(bool SamplerChange::Kind::*trait, int version,
                                        const Simulation& simulation) {
  auto changes = sampler_changes_since(version, simulation.scenario, simulation.model);
  std::erase_if(changes, [&](const SamplerChange& change) { return !(change.kind.*trait); });
  return changes;
}

std::string what_sampler_did(int version, const std::vector<SamplerChange>& changes) {
  std::vector<std::string_view> reasons;
  for (const SamplerChange& change : changes) {
    if (std::ranges::count(reasons, change.before) == 0) reasons.push_back(change.before);
  }
  if (reasons.empty()) return "";
  return fmt::format("it has sampler version {}, which {}", version, fmt::join(reasons, ", and "));
}

}  // namespace

Scenario scenario_as_sampled(const std::string& toml, int sampler) {
  Scenario scenario = parse_stored_scenario(toml);
  if (sampler < 3) std::erase_if(scenario.planning.priors, std::mem_fn(&PriorSpec::derived));
  return scenario;
}

Simulation::Simulation(Scenario from)
    : scenario(std::move(from)), model(resolve(scenario)), measures(measures_of(scenario, model)) {
  if (scenario.run.precision) precision.emplace(scenario, model, measures);
}

SavedRun Simulation::new_run(std::uint64_t first) const {
  return {to_stored_text(scenario), sampler_version(scenario, model), first, column_names(measures),
          empty_tally(model, measures)};
}

std::vector<std::string> Simulation::sample_names() const {
  std::vector<std::string> names;
  for (const Measure& measure : measures) {
    if (scenario.run.samples && measure.in_samples) names.push_back(measure.name);
  }
  return names;
}

bool Simulation::is_complete(const SavedRun& run, Range wanted) const {
  return run.done() == wanted || (precision && precision->stops(run.tally));
}

Summary Simulation::summary_of(const SavedRun& run, Range wanted) const {
  Summary summary = summarise(model, measures, run.tally);
  summary.title = scenario.title;
  summary.seed = static_cast<std::uint64_t>(scenario.run.seed);
  summary.complete = is_complete(run, wanted);
  summary.currency = scenario.currency();
  summary.start = scenario.job.start;
  summary.dates = dates_of(scenario, measures, run.tally);
  add_what_remains(scenario, model, summary);
  std::vector<std::string>& warnings = summary.warnings = warnings_before(scenario, model);
  for (std::string& warning : warnings_after(model, measures, run.tally, summary)) {
    warnings.push_back(std::move(warning));
  }
  if (wanted != all()) {
    warnings.push_back(
        fmt::format("this is one shard, with {} of {} trajectories; join all with faultline merge",
                    with_commas(wanted.size()), with_commas(all().size())));
  }
  if (!summary.complete) {
    warnings.push_back(
        fmt::format("the run stopped early, after {} of {} trajectories; go on with --resume",
                    with_commas(summary.trajectories), with_commas(wanted.size())));
  } else if (precision && !precision->shortfall(run.tally).empty()) {
    warnings.push_back(precision->shortfall(run.tally));
  }
  return summary;
}

std::string sampler_errors(int version, const Simulation& simulation) {
  if (!is_known_sampler(version)) return unknown_sampler(version, simulation);
  return what_sampler_did(version,
                          changes_that(&SamplerChange::Kind::corrects, version, simulation));
}

std::optional<Mismatch> obstacle_to_replay(int version, const Simulation& simulation) {
  if (!is_known_sampler(version)) {
    return Mismatch{.what = unknown_sampler(version, simulation), .remedy = "use that release"};
  }
  const auto changes = changes_that(&SamplerChange::Kind::moves_trajectories, version, simulation);
  if (changes.empty()) return std::nullopt;
  return Mismatch{.what = what_sampler_did(version, changes),
                  .remedy = fmt::format("trace its scenario file with {}",
                                        release_before_sampler(changes.front().version))};
}

std::optional<Mismatch> mismatch(const SavedRun& run, const Simulation& simulation,
                                 const ShardRules& rules) {
  if (rules.earlier_sampler && run.sampler != rules.earlier_sampler) {
    return Mismatch{sampler_errors(*rules.earlier_sampler, simulation)};
  }
  const Scenario stored = stored_scenario(run, simulation.scenario);
  std::vector<Difference> changed = differences(stored, simulation.scenario);
  std::erase_if(changed, [&](const Difference& each) {
    return each.key == "run.trajectories" ? !rules.same_count : leaves_trajectories_alone(each);
  });
  if (!changed.empty()) {
    const bool gained_prior = stored.planning.priors.empty() && simulation.model.has_prior;
    return Mismatch{.what = list_of(changed),
                    .remedy = gained_prior ? "add --point to take the inputs as exact, as it did"
                                           : "undo that"};
  }
  if (!rules.earlier_sampler) {
    if (std::string what = sampler_errors(run.sampler, simulation); !what.empty()) {
      return Mismatch{what};
    }
  }
  if (run.columns != column_names(simulation.measures) ||
      !run.has_tally_of(simulation.model, simulation.measures)) {
    return Mismatch{"its tally is damaged"};
  }
  return std::nullopt;
}

}  // namespace faultline

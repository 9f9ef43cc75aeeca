#include "planning/design_runner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "faultline/core/text.hpp"
#include "faultline/engine/sampler_version.hpp"
#include "faultline/engine/shared_model.hpp"
#include "planning/stopping_rule.hpp"

namespace faultline::planning {
namespace {

/// A checksum guards the journal, so only a file that was tampered with fails this.
bool is_state_of(const Design& design, const DesignState& state, Shard shard) {
  const std::size_t readings = design.points.size() + (design.of_draws ? 1 : 0);
  if (state.points.size() != (state.trajectories > 0 ? readings : 0)) return false;
  const Pass& pass = state.pass;
  if (pass.tasks.empty()) return true;
  if (pass.trajectories.end <= state.trajectories || pass.trajectories.end > design.trajectories ||
      (pass.trajectories.first != 0 && pass.trajectories.first != state.trajectories)) {
    return false;
  }
  const Range wanted = shard.of(Tasks(design, pass.trajectories).all());
  return pass.tasks.first == wanted.first && pass.tasks.end > wanted.first &&
         pass.tasks.end <= wanted.end;
}

void end_pass(const Design& design, DesignState& state) {
  Pass pass = std::exchange(state.pass, {});
  if (pass.finished.size() != design.points.size()) throw std::runtime_error("a point is missing");
  state.trajectories = pass.trajectories.end;
  state.points.clear();
  for (auto& [point, finished] : pass.finished) state.points.push_back(std::move(finished));
  if (design.of_draws) state.points.push_back(finish_pool(design, pass.pool));
}

/// A task shows no progress and a stop discards it, so it has at most about a million jobs.
void allow_for_many_jobs(const Simulation& base, Design& design) {
  if (!base.model.shared) return;
  design.shortest_task = static_cast<std::uint64_t>(std::clamp(
      1e6 / base.model.shared->expected_events(), 1.0, static_cast<double>(design.shortest_task)));
  design.pooled_measures =
      static_cast<std::uint64_t>(std::ranges::count_if(base.measures, [](const Measure& measure) {
        return measure.pooled && measure.prominence == Prominence::headline;
      }));
}

}  // namespace

bool has_other_numbers(const Design& design, int sampler) {
  if (sampler == latest_sampler_version) return false;
  bool differs = false;
  // Draws have no settings, so one stands for all.
  for (const Point& point :
       std::span(design.points).first(design.of_draws ? 1 : design.points.size())) {
    std::string what;
    Problems invalid;  // such a point has no numbers
    collect(invalid, [&] {
      const Simulation simulation(
          sampled_plainly(scenario_of(design.bases[point.base], point.settings)));
      what = sampler_errors(sampler, simulation);
      differs = differs || sampler_version(simulation.scenario, simulation.model) > sampler;
    });
    if (what.empty()) continue;
    throw Refusal({{},
                   "",
                   "cannot go on from this study: " + what,
                   "choose another output with -o, or start afresh with --force and no --resume"});
  }
  return differs;
}

void DesignRunner::adopt_precision(Design& design) {
  const Base& base = question_.bases.front();
  design.precision = base.scenario.run.precision;
  if (!design.precision) return;
  std::string& name = design.precision->measure;
  const auto has_name = [&](const Measure& measure) { return measure.path() == name; };
  if (std::ranges::none_of(base.simulation->measures, has_name)) name = lowercase(name);
  if (design.extends &&
      PointMeasures(design, sampled_plainly(base.scenario), base.simulation->model)
          .can_test_precision()) {
    return;
  }
  const std::string reason = design.extends
                                 ? fmt::format("{} does not keep {}", question_.kind, name)
                                 : question_.kind + " plans its rounds for a fixed number";
  design.precision.reset();
  if (!base.states_trajectories) {
    throw Refusal(base.scenario.problem("run.precision", reason, "give -n or run.trajectories"));
  }
  if (designs_asked_ == 0) warnings_.push_back("run.precision is ignored, as " + reason);
}

DesignState& DesignRunner::state_of(const Design& design) {
  if (designs_asked_ == journal_.designs.size()) {
    DesignState state;
    if (journal_.old && journal_.old->tasks > 0) {
      const std::uint64_t each =
          design.extends ? journal_.trajectories / design.sharing() : design.trajectories;
      if (each > 0) state = journal_.old->take(Tasks(design, {0, each}));
    }
    journal_.designs.push_back(std::move(state));
  }
  DesignState& state = journal_.designs[designs_asked_++];
  if (!is_state_of(design, state, journal_.shard)) {
    throw Refusal({{}, "", "what is stored of this study is damaged", "start afresh with --force"});
  }
  if ((state.trajectories > 0 || !state.pass.tasks.empty()) &&
      has_other_numbers(design, journal_.sampler)) {
    journal_.earlier_samplers.add(round(), design, state, journal_.sampler);
  }
  return state;
}

std::uint64_t DesignRunner::total_of(const Design& design, std::uint64_t each) const {
  return each == design.trajectories ? question_.bases.front().trajectories()
                                     : each * design.sharing();
}

bool DesignRunner::begin_pass(const Design& design, DesignState& state) {
  const std::uint64_t done = state.trajectories;
  if (done >= design.trajectories) return false;
  std::uint64_t end = design.trajectories;
  if (design.precision) {
    if (done > 0 && next_test(design, done - 1) == done &&
        precision_of(design, state) != Precision::needs_more_trajectories) {
      return false;
    }
    end = std::min(end, next_test(design, done));
  }
  const auto lacks_tally = [](const FinishedPoint& point) { return point.tally.empty(); };
  const bool begins_again =
      done > 0 && std::any_of(state.points.begin(),
                              state.points.begin() + std::ssize(design.points), lacks_tally);
  if (begins_again && !design.precision) {
    events_.note(
        "the stored study is too large or too old to hold the tallies of its points, so "
        "they are sampled again from the first trajectory");
  }
  if (begins_again) journal_.earlier_samplers.forget(round());
  const Range trajectories{begins_again ? 0 : done, end};
  const std::uint64_t first = journal_.shard.of(Tasks(design, trajectories).all()).first;
  state.pass = {.trajectories = trajectories, .tasks = {first, first}};
  journal_.trajectories = total_of(design, end);
  return true;
}

void DesignRunner::sample_passes(const Design& design, DesignState& state) {
  while (!state.pass.tasks.empty() || begin_pass(design, state)) {
    const Tasks tasks(design, state.pass.trajectories);
    const Range wanted = journal_.shard.of(tasks.all());
    if (state.pass.tasks != wanted) fill_pass_(tasks, wanted, state);
    stopped_ = state.pass.tasks != wanted;
    if (stopped_ || journal_.shard.count > 1) break;
    end_pass(design, state);
  }
  // A pass with nothing sampled does not bind the next sitting to its -n.
  if (design.extends && journal_.shard.count == 1 && state.pass.tasks.empty()) {
    state.pass = {};
    journal_.trajectories = total_of(design, state.trajectories);
  }
}

void DesignRunner::warn_if_imprecise(const Design& design, const DesignState& state) {
  const Precision precision = precision_of(design, state);
  if (precision == Precision::reached) return;
  warnings_.push_back(fmt::format(
      "run.precision was not reached after {} trajectories; {}", with_commas(trajectories_),
      precision == Precision::needs_more_draws
          ? "the error that is left comes from the number of draws, so raise --draws"
          : "go on with --resume and a larger -n"));
}

DesignResults DesignRunner::sample_until_stopped(Design design) {
  design.extends = question_.extends;
  allow_for_many_jobs(*question_.bases.front().simulation, design);
  adopt_precision(design);
  DesignState& state = state_of(design);
  sample_passes(design, state);
  if (journal_.shard.count > 1) throw Stopped();

  has_whole_pass_ = state.trajectories > 0;
  DesignResults results{.readings = {}, .trajectories = state.trajectories};
  for (const FinishedPoint& point : state.points) results.readings.push_back(point.reading);
  if (!has_whole_pass_) {
    results.trajectories = design.precision ? std::min(next_test(design, 0), design.trajectories)
                                            : design.trajectories;
    if (!state.pass.tasks.empty()) results.trajectories = state.pass.trajectories.end;
    results.readings.assign(design.points.size(), {.reason = std::string(not_sampled)});
    for (const auto& [i, point] : state.pass.finished) results.readings.at(i) = point.reading;
  }
  trajectories_ = total_of(design, results.trajectories);
  if (!design.of_draws && journal_.earlier_samplers.breaks_pairs(round())) {
    warnings_.emplace_back(
        "the sampler changed while the points were being sampled, so they share only some of their "
        "faults; differences between them are noisier, and their stated errors allow for that; to "
        "pair all trajectories, start afresh with --force");
  }
  if (design.precision && !stopped_) warn_if_imprecise(design, state);
  return results;
}

DesignResults DesignRunner::sample(Design design) {
  DesignResults results = sample_until_stopped(std::move(design));
  if (!has_whole_pass_) throw Stopped();
  return results;
}

}  // namespace faultline::planning

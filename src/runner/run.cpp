#include "faultline/runner/run.hpp"

#include <algorithm>

#include "faultline/learning/learn.hpp"
#include "faultline/measures/load.hpp"
#include "faultline/measures/warnings.hpp"
#include "faultline/runner/earlier_scenario.hpp"
#include "faultline/runner/experiment.hpp"
#include "faultline/runner/sampling.hpp"
#include "faultline/scenario/print.hpp"
#include "runner/run_files.hpp"
#include "runner/unsaved_run_store.hpp"

namespace faultline {
namespace {

/// A run with a precision pauses at each count of trajectories at which that is tested.
Range next_trajectories(const Simulation& simulation, const SavedRun& run, Range wanted) {
  if (simulation.is_complete(run, wanted)) return {};
  const std::uint64_t done = run.done().end;
  return {done,
          simulation.precision ? std::min(PrecisionGoal::next_test(done), wanted.end) : wanted.end};
}

/// What only the root does in a run.
class RunRoot {
 public:
  /// Throws InputError with all that is wrong with the request.
  RunRoot(World& world, const RunRequest& request, const RunEvents& events)
      : world_(world), events_(events) {
    Problems problems = request.problems;
    std::vector<std::filesystem::path> inputs;
    collect(problems, [&] {
      simulation_ = std::make_shared<Simulation>(learn_from_today(
          load_scenario(request.scenario, request.overrides, inputs, earlier_scenario(request))));
      check_shard_has_no_precision(request.shard, simulation_->scenario);
    });
    collect(problems, [&] {
      if (request.unsaved) return;
      OutputGuard guard(inputs);
      output_.emplace(request, guard, Workspace::Kind::run);
    });
    throw_if_any(std::move(problems));
    wanted_ = request.shard.of(simulation_->all());
    if (output_) {
      const auto writers = world.size() > 1 ? File::Writers::many : File::Writers::one;
      store_ = std::make_shared<RunFiles>(*output_, *simulation_, wanted_, writers, events);
    } else {
      store_ = unsaved_ = std::make_shared<UnsavedRunStore>(simulation_, wanted_);
    }
    announce();
  }

  [[nodiscard]] const Simulation& simulation() const { return *simulation_; }
  RunStore& store() { return *store_; }
  [[nodiscard]] std::shared_ptr<const UnsavedRun> unsaved() const { return unsaved_; }

  void steer(SamplingPlan& plan, const Execution& execution) {
    plan.hooks.should_pause = [this, execution](std::uint64_t done) {
      events_.progress(done - wanted_.first, wanted_.size(), execution);
      return store_->snapshot_is_due();
    };
    plan.next_range = [this] { return next_trajectories(*simulation_, store_->run(), wanted_); };
    plan.before_going_on = [this] {
      if (store_->snapshot_is_due()) store_->take_snapshot();
    };
  }

  Summary conclude(const SamplingEnd& last, Execution& execution) {
    SampleCopy copy(world_, simulation_->sample_names());
    try {
      if (!last.error.empty()) throw std::runtime_error(last.error);
      // A stop may be followed by a kill before a large result is written.
      if (last.stopped && simulation_->scenario.run.samples) store_->take_snapshot();
      Summary summary = simulation_->summary_of(store_->run(), wanted_);
      store_->publish(summary, execution, copy);
      std::for_each(summary.warnings.begin() + early_warnings_, summary.warnings.end(),
                    events_.warning);
      return summary;
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(store_->salvage(error.what()));
    }
  }

 private:
  void announce() {
    const Scenario& scenario = simulation_->scenario;
    const std::vector<std::string> warnings = warnings_before(scenario, simulation_->model);
    std::ranges::for_each(warnings, events_.warning);
    early_warnings_ = std::ssize(warnings);
    const std::string advice = advice_on_long_run(scenario, simulation_->model);
    if (!advice.empty() && wanted_ == simulation_->all()) events_.note(advice);
    if (scenario.run.rare.value_or(false) && !simulation_->model.has_prior) {
      events_.note(
          "first a pilot of about 20,000 trajectories chooses the tilt, on one thread; it shows no "
          "progress, and a stop discards it");
    }
  }

  World& world_;
  const RunEvents& events_;
  std::shared_ptr<const Simulation> simulation_;
  std::optional<ResumableOutput> output_;
  std::shared_ptr<RunStore> store_;
  std::shared_ptr<UnsavedRunStore> unsaved_;  // the store, if there is no output
  Range wanted_;
  std::ptrdiff_t early_warnings_ = 0;  // the summary repeats them first
};

/// Has this rank write its own rows. `rows` is null if it sends them to the root, or has none.
void write_rows_during(SamplingPlan& plan, World& world, RowWriter* rows) {
  if (rows != nullptr) {
    plan.hooks.keep_rows = [rows](Range range, std::span<const double> values) {
      rows->write(range, values);
    };
  }
  // The root may name rows in a snapshot only once every rank knows that they are on disk.
  plan.after_sampling = [&world, rows](const SamplingEnd& /*end*/) {
    try {
      on_every_rank(world, [&] {
        if (rows != nullptr && !world.is_root()) rows->sync();
      });
    } catch (const RunError&) {
      if (rows != nullptr) rows->give_up();
      throw;
    }
  };
}

SamplingEnd sample_run(World& world, int threads, const Simulation& simulation, Tally& tally,
                       const SamplingPlan& plan) {
  Team team(world, threads,
            experiment_for(simulation.scenario, simulation.model, simulation.measures));
  return sample_until_done(world, team, tally, plan);
}

}  // namespace

RunReport run(World& world, const RunRequest& request, const RunEvents& events) {
  std::optional<RunRoot> root;
  const std::string toml = on_root(world, [&] {
    return to_stored_text(root.emplace(world, request, events).simulation().scenario);
  });
  std::optional<Simulation> copy;  // the root needs none, and a network takes long to plan
  const Simulation& simulation = root ? root->simulation() : copy.emplace(parse_scenario(toml));
  const std::vector<std::string> columns = simulation.sample_names();
  const Resources resources = resources_for(world, request.threads);
  RunReport report{
      .scenario = simulation.scenario, .summary = {}, .execution = resources.execution};

  SamplingPlan plan;
  plan.hooks.should_stop = events.should_stop;
  if (root) root->steer(plan, resources.execution);
  RowWriter* rows_of_root = root ? root->store().rows() : nullptr;
  std::optional<RowWriter> joined = join_row_file(world, rows_of_root, columns.size());
  write_rows_during(plan, world, joined ? &*joined : rows_of_root);
  Tally own;
  const SamplingEnd last = sample_run(world, resources.threads, simulation,
                                      root ? root->store().run().tally : own, plan);
  joined.reset();  // on NFS, a file that is still open would keep the root from removing its folder

  if (!root) help_copy_samples(world, columns);
  const std::string complete = on_root(world, [&] {
    report.summary = root->conclude(last, report.execution);
    report.unsaved = root->unsaved();
    return report.summary.complete ? "complete" : "";
  });
  report.summary.complete = !complete.empty();
  return report;
}

Summary run_in_memory(Scenario scenario, int threads) {
  Simulation simulation(std::move(scenario));
  simulation.scenario.run.samples = false;
  SingleRank world;
  SavedRun run = simulation.new_run(0);
  SamplingPlan plan;
  plan.next_range = [&] { return next_trajectories(simulation, run, simulation.all()); };
  if (threads <= 0) threads = resources_for(world, {}).threads;
  const SamplingEnd last = sample_run(world, threads, simulation, run.tally, plan);
  if (last.stopped) throw std::runtime_error(last.error);
  return simulation.summary_of(run, simulation.all());
}

}  // namespace faultline

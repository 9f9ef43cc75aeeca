#include "faultline/runner/merge.hpp"

#include <algorithm>
#include <memory>

#include "faultline/engine/sampler_version.hpp"
#include "faultline/runner/simulation.hpp"

namespace faultline {
namespace {

/// Adds up shards as they are read, so that memory does not depend on their number.
class Merger {
 public:
  ShardMerge::Contents add(const std::filesystem::path& file) {
    const SavedRun shard = read_saved_run(file);
    const StoredSummary stored = read_stored_summary(file);
    if (!simulation_) begin_with(file, shard);
    if (!rules_.earlier_sampler && is_later(shard)) follow_later_sampler(file, shard);
    if (const auto difference = mismatch(shard, *simulation_, rules_)) {
      const bool first_is_outdated = rules_.earlier_sampler && shard.sampler > whole_.sampler;
      if (first_is_outdated) throw foreign_shard(file, first_file_, difference->what);
      throw foreign_shard(first_file_, file, difference->what);
    }
    whole_.tally.merge(shard.tally);
    for (const SamplerSpan& span : shard.samplers()) add_span(samplers_, span);
    execution_ = side_by_side(execution_, stored.execution);
    // A run that has reached its precision is whole without the rest of its trajectories.
    const Range all = simulation_->all();
    return {.range = shard.done(),
            .whole = simulation_->is_complete(whole_, all) ? whole_.done().end : all.end,
            .complete = stored.summary.complete};
  }

  RunReport publish(ShardMerge& shards) {
    const Simulation& simulation = *simulation_;
    RunReport report{.scenario = simulation.scenario,
                     .summary = simulation.summary_of(whole_, simulation.all()),
                     .execution = execution_};
    if (rules_.earlier_sampler) {
      report.summary.warnings.push_back(
          "this run is out of date: " + sampler_errors(whole_.sampler, simulation) +
          "; sample it again");
    }
    std::ranges::copy_if(samplers_, std::back_inserter(whole_.earlier_samplers),
                         [&](const SamplerSpan& span) { return span.version < whole_.sampler; });
    std::vector<RowPiece> pieces;
    for (const ShardMerge::Part& part : shards.parts()) {
      pieces.push_back({.range = part.range, .file = part.file, .in_result = true});
    }
    const ResultContent content{.run = whole_,
                                .model = simulation.model,
                                .measures = simulation.measures,
                                .summary = report.summary,
                                .execution = execution_,
                                .has_samples = !simulation.sample_names().empty(),
                                .oldest_replayable_sampler = oldest_replayable_sampler(
                                    simulation.scenario, simulation.model)};
    shards.publish([&](const std::filesystem::path& draft) {
      const SampleLayout layout = write_result(draft, content);
      layout.fill(draft, File::Writers::one, layout.trajectories,
                  join_pieces(pieces, simulation.sample_names()));
    });
    return report;
  }

 private:
  void begin_with(const std::filesystem::path& file, const SavedRun& shard) {
    simulation_ = std::make_unique<Simulation>(scenario_as_sampled(shard.scenario, shard.sampler));
    const bool known = shard.sampler >= 1 && shard.sampler <= latest_sampler_version;
    if (known && !sampler_errors(shard.sampler, *simulation_).empty()) {
      follow_earlier_sampler(file, shard);
    }
    whole_ = simulation_->new_run(0);
    whole_.sampler = shard.sampler;
    first_file_ = file;
  }

  /// Release 0.3 wrote out a warm-up that the user had not stated. Where that makes no difference,
  /// a later release has the same sampler, and only its scenario tells it apart.
  [[nodiscard]] bool is_later(const SavedRun& shard) const {
    if (shard.sampler != 1 || whole_.sampler != 1) return shard.sampler > whole_.sampler;
    return simulation_->scenario.run.warmup && shard.scenario != whole_.scenario &&
           !scenario_as_sampled(shard.scenario, shard.sampler).run.warmup;
  }

  /// The result has the scenario as the latest of its samplers wrote it out.
  void follow_later_sampler(const std::filesystem::path& file, const SavedRun& shard) {
    auto later = std::make_unique<Simulation>(scenario_as_sampled(shard.scenario, shard.sampler));
    if (const auto difference = mismatch(whole_, *later, rules_)) {
      throw foreign_shard(file, first_file_, difference->what);
    }
    simulation_ = std::move(later);
    whole_.scenario = simulation_->new_run(0).scenario;
    whole_.sampler = shard.sampler;
    first_file_ = file;
  }

  /// The shards of an outdated sampler still join, into the result that it would have given.
  void follow_earlier_sampler(const std::filesystem::path& file, const SavedRun& shard) {
    rules_.earlier_sampler = shard.sampler;
    std::erase_if(simulation_->measures, [&](const Measure& measure) {
      return std::ranges::count(shard.columns, measure.path()) == 0;
    });
    Model& model = simulation_->model;
    if (simulation_->scenario.workload && model.job.plan.has_work()) {
      model.job.plan.work = read_work(file) - model.past.work;  // by the step model of its day
    }
    if (shard.done().empty()) return;
    model.job.availability_grid = read_availability_grid(file, shard.tally.counters.size());
  }

  std::unique_ptr<Simulation> simulation_;
  ShardRules rules_{.same_count = true};
  std::filesystem::path first_file_;
  SavedRun whole_;
  SamplerSpans samplers_;
  Execution execution_{.ranks = 0};
};

}  // namespace

RunReport merge_shards(const std::vector<std::filesystem::path>& shards,
                       const std::filesystem::path& output, bool force) {
  Merger merger;
  ShardMerge merge(shards, output, force, {"trajectory", "trajectories"},
                   [&](const std::filesystem::path& file) { return merger.add(file); });
  return merger.publish(merge);
}

}  // namespace faultline

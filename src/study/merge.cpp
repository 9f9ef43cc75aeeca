#include "faultline/study/merge.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "faultline/core/text.hpp"
#include "faultline/engine/sampler_version.hpp"
#include "faultline/store/workspace.hpp"
#include "faultline/study/study.hpp"

namespace faultline {
namespace {

std::string range_text(std::uint64_t first, std::uint64_t end) {
  return fmt::format("trajectories {} to {}", with_commas(first), with_commas(end - 1));
}

/// Adds up shards as they are read, so that memory does not depend on their number.
class Merger {
 public:
  void add(const std::filesystem::path& file) {
    const SavedRun shard = read_saved_run(file);
    const StoredSummary stored = read_stored_summary(file);
    if (!study_) {
      study_.emplace(scenario_as_sampled(shard));
      if (!other_sampler(shard.sampler, *study_).empty()) follow_earlier_sampler(file, shard);
      whole_ = study_->new_run(0);
      whole_.sampler = shard.sampler;
      first_file_ = file;
    }
    check_same_run(file, shard);
    pieces_.push_back({shard.done(), file, true});
    whole_.tally.merge(shard.tally);
    execution_ = {execution_.ranks + stored.execution.ranks,
                  std::max(execution_.threads, stored.execution.threads),
                  std::max(execution_.wall_seconds, stored.execution.wall_seconds)};
    if (stored.summary.complete) return;
    throw InputError({{file.string()},
                      "",
                      "this shard stopped early, which leaves a gap",
                      "finish it with faultline run --resume"});
  }

  void check_coverage(Problems& problems) {
    std::erase_if(pieces_, [](const RowPiece& piece) { return piece.range.empty(); });
    std::stable_sort(pieces_.begin(), pieces_.end(), [](const RowPiece& a, const RowPiece& b) {
      return a.range.first < b.range.first;
    });
    const auto gap = [&](std::uint64_t first, std::uint64_t end) {
      if (first >= end) return;
      problems.push_back({{},
                          "",
                          fmt::format("there is a gap: {} are missing", range_text(first, end)),
                          "name the files of all shards"});
    };
    RowPiece furthest;
    for (const RowPiece& piece : pieces_) {
      gap(furthest.range.end, piece.range.first);
      if (piece.range.first < furthest.range.end) {
        problems.push_back({{piece.file.string()},
                            "",
                            fmt::format("overlaps {} in {}", furthest.file.string(),
                                        range_text(piece.range.first,
                                                   std::min(piece.range.end, furthest.range.end))),
                            "name each shard once, and all with the same N in --shard I/N"});
      }
      if (piece.range.end > furthest.range.end) furthest = piece;
    }
    if (!study_->is_complete(whole_, study_->all())) gap(furthest.range.end, study_->all().end);
  }

  RunReport publish(Workspace& workspace, bool replace) {
    const Study& study = *study_;
    RunReport report{study.scenario, study.summary_of(whole_, study.all()), execution_};
    if (const std::string outdated = other_sampler(whole_.sampler, study); !outdated.empty()) {
      report.summary.warnings.push_back("this run is out of date: " + outdated +
                                        "; sample it again");
    }
    const ResultContent content{
        whole_,
        study.model,
        study.measures,
        report.summary,
        execution_,
        study.scenario.run.samples ? join_pieces(pieces_, study.sample_names()) : nullptr,
        other_sampler(whole_.sampler, study, true).empty()};
    workspace.publish([&](const auto& draft) { write_result(draft, content); }, replace);
    return report;
  }

 private:
  /// Its shards still join, into the result that it would have given.
  void follow_earlier_sampler(const std::filesystem::path& file, const SavedRun& shard) {
    if (shard.sampler < 1 || shard.sampler > latest_sampler_version) return;
    std::erase_if(study_->measures, [&](const Measure& measure) {
      return std::ranges::count(shard.columns, measure.path()) == 0;
    });
    Model& model = study_->model;
    if (study_->scenario.workload && model.job.plan.has_work()) {
      model.job.plan.work = read_work(file) - model.past.work;  // by the step model of its day
    }
    if (shard.done().empty()) return;
    model.job.availability_grid = read_availability_grid(file, shard.tally.counters.size());
  }

  [[nodiscard]] std::string difference_of(const SavedRun& shard) const {
    const bool known = whole_.sampler >= 1 && whole_.sampler <= latest_sampler_version;
    if (!known || other_sampler(whole_.sampler, *study_).empty()) return mismatch(shard, *study_);
    if (shard.sampler != whole_.sampler) return other_sampler(whole_.sampler, *study_);
    if (std::string keys = other_keys(shard, *study_); !keys.empty()) return keys;
    const bool sound =
        shard.columns == whole_.columns && shard.has_tally_of(study_->model, study_->measures);
    return sound ? "" : "its tally is damaged";
  }

  void check_same_run(const std::filesystem::path& file, const SavedRun& shard) const {
    std::string difference = difference_of(shard);
    const std::int64_t total = parse_stored_scenario(shard.scenario).run.trajectories;
    if (difference.empty() && total != study_->scenario.run.trajectories) {
      difference = fmt::format("run.trajectories is {} there and {} here", total,
                               study_->scenario.run.trajectories);
    }
    if (difference.empty()) return;
    throw InputError({{first_file_.string()},
                      "",
                      fmt::format("{} is of another scenario: {}", file.string(), difference),
                      "merge only the shards of one run"});
  }

  std::optional<Study> study_;
  std::filesystem::path first_file_;
  SavedRun whole_;
  std::vector<RowPiece> pieces_;
  Execution execution_{0, 0, 0};
};

}  // namespace

RunReport merge_shards(const std::vector<std::filesystem::path>& shards,
                       const std::filesystem::path& output, bool force) {
  Problems problems;
  Merger merger;
  for (const std::filesystem::path& file : shards) collect(problems, [&] { merger.add(file); });
  if (problems.empty()) merger.check_coverage(problems);
  std::optional<Workspace> workspace;
  collect(problems, [&] {
    OutputGuard guard(shards);
    workspace.emplace(output, guard);
    if (!force) workspace->refuse_existing_output();
  });
  throw_if_any(std::move(problems));
  return merger.publish(*workspace, force);
}

}  // namespace faultline

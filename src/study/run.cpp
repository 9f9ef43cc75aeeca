#include "faultline/study/run.hpp"

#include <algorithm>

#include "faultline/learning/learn.hpp"
#include "faultline/measures/warnings.hpp"
#include "faultline/parallel/cores.hpp"
#include "faultline/scenario/print.hpp"
#include "study/archive.hpp"
#include "study/on_root.hpp"
#include "study/sampling.hpp"

namespace faultline {
namespace {

/// What only the root has.
class RootFiles {
 public:
  /// Throws InputError with all that is wrong with the request.
  RootFiles(const RunRequest& request, const RunEvents& events) {
    Problems problems = request.problems;
    std::vector<std::filesystem::path> inputs;
    collect(problems, [&] {
      study_.emplace(learn_from_today(load_scenario(request.scenario, request.overrides, inputs)));
    });
    if (study_ && study_->precision && request.shard.count > 1) {
      problems.push_back(study_->scenario.problem(
          "run.precision", "a shard cannot tell when the whole run is precise enough",
          "drop --shard, or give run.trajectories in its place"));
    }
    collect(problems, [&] {
      OutputGuard guard(inputs);
      workspace_.emplace(request.output, guard);
      if (!request.resume && !request.force)
        workspace_->refuse_existing_output("go on from it with --resume");
    });
    throw_if_any(std::move(problems));
    archive_.emplace(*workspace_, *study_, request.shard.of(study_->all()), request, events);
  }

  [[nodiscard]] const Study& study() const { return *study_; }
  Archive& archive() { return *archive_; }

 private:
  std::optional<Study> study_;
  std::optional<Workspace> workspace_;
  std::optional<Archive> archive_;
};

Supervision supervision_for(Archive* archive, Range wanted, const Execution& execution,
                            const RunEvents& events) {
  Supervision supervision;
  supervision.should_stop = events.should_stop;
  if (archive == nullptr) return supervision;
  supervision.should_pause = [=, &events](std::uint64_t done) {
    events.progress(done - wanted.first, wanted.size(), execution);
    return archive->snapshot_is_due();
  };
  supervision.keep_rows = [=](Range range, std::span<const double> rows) {
    archive->keep_rows(range, rows);
  };
  return supervision;
}

Summary conclude(Archive& archive, const Study& study, Range wanted, const Stretch& last,
                 Execution& execution) {
  try {
    if (!last.error.empty()) throw std::runtime_error(last.error);
    // A stop may be followed by a kill before a large result is written.
    if (last.stopped && study.scenario.run.samples) archive.take_snapshot();
    Summary summary = study.summary_of(archive.run(), wanted);
    archive.publish(summary, execution);
    return summary;
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(archive.salvage(error.what()));
  }
}

}  // namespace

Range Shard::of(Range all) const {
  const auto edge = [&](std::uint64_t shard) {
    return all.first + static_cast<std::uint64_t>(__uint128_t{all.size()} * shard / count);
  };
  return {edge(index), edge(index + 1)};
}

RunReport run(World& world, const RunRequest& request, const RunEvents& events) {
  std::optional<RootFiles> files;
  const std::string toml =
      on_root(world, [&] { return to_toml(files.emplace(request, events).study().scenario); });
  std::optional<Study> copy;  // the root needs none, and a network takes long to plan
  const Study& study = files ? files->study() : copy.emplace(parse_scenario(toml));
  const Range wanted = request.shard.of(study.all());
  const int share = default_threads(world);
  const int threads = request.threads.value_or(share);
  RunReport report{study.scenario, {}, {world.size(), world.greatest(threads)}};

  const std::vector<std::string> early_warnings = warnings_before(study.scenario, study.model);
  Archive* archive = files ? &files->archive() : nullptr;
  if (archive != nullptr)
    std::for_each(early_warnings.begin(), early_warnings.end(), events.warning);

  if (archive != nullptr && study.scenario.run.rare.value_or(false) && !study.model.has_prior) {
    events.note(
        "first a pilot of about 20,000 trajectories chooses the tilt, on one thread; it shows no "
        "progress, and a stop discards it");
  }
  SavedRun own_part;
  const Stretch last =
      sample_rest(world, threads, study, wanted, archive != nullptr ? archive->run() : own_part,
                  supervision_for(archive, wanted, report.execution, events), [&] {
                    if (archive->snapshot_is_due()) archive->take_snapshot();
                  });

  const std::string complete = on_root(world, [&] {
    report.summary = conclude(*archive, study, wanted, last, report.execution);
    const std::vector<std::string>& warnings = report.summary.warnings;
    std::for_each(warnings.begin() + std::ssize(early_warnings), warnings.end(), events.warning);
    return report.summary.complete ? "complete" : "";
  });
  report.summary.complete = !complete.empty();
  return report;
}

}  // namespace faultline

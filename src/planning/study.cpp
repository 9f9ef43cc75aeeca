#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "faultline/core/text.hpp"
#include "faultline/runner/resumable_output.hpp"
#include "faultline/store/text_output.hpp"
#include "planning/findings.hpp"
#include "planning/pass_sampler.hpp"
#include "scenario/layers.hpp"
#include "scenario/traces/demand.hpp"
#include "scenario/workload_config.hpp"

namespace faultline::planning {
namespace {

namespace fs = std::filesystem;

/// A point of a grid can name a model's config.json or a trace of its own.
void add_varied_files(const std::vector<Variation>& axes, std::vector<fs::path>& files) {
  for (const Variation& axis : axes) {
    for (const std::vector<std::string>& values : axis.values) {
      Node point;
      Problems of_the_grid;  // which reports them, if the question uses it
      for (std::size_t i = 0; i < axis.keys.size(); ++i) {
        collect(of_the_grid,
                [&] { assign(point, parse_assignment({axis.keys[i] + "=" + values[i]})); });
      }
      add_config_file(point, files);
      add_files_of_jobs(point, files);
      add_demand_files(point, files);
    }
  }
}

std::vector<fs::path> inputs_of(const Request& request, const Question& question) {
  std::vector<fs::path> files = request.scenarios;
  for (const Base& base : question.bases) {
    files.insert(files.end(), base.files.begin(), base.files.end());
    add_varied_files(base.scenario.planning.sweep, files);
    add_varied_files(base.scenario.planning.optimize.vary, files);
  }
  return files;
}

void check_can_shard(const Question& question, Shard shard) {
  if (shard.count > 1 && !question.extends) {
    throw InputError({{"--shard"},
                      "",
                      question.kind + " chooses each round by the one before, so it has no shards",
                      "run it on many ranks with srun or mpiexec, or shard a sweep"});
  }
  check_shard_has_no_precision(shard, question.bases.front().scenario);
}

std::optional<Mismatch> obstacle_to_resuming(const Journal& journal, const Question& question,
                                             Shard shard) {
  if (auto difference = journal.mismatch(question)) return difference;
  if (journal.shard != shard) {
    return Mismatch{.what = fmt::format("it is shard {}/{} and this is {}/{}", journal.shard.index,
                                        journal.shard.count, shard.index, shard.count),
                    .remedy = "use its --shard"};
  }
  const std::uint64_t wanted = question.bases.front().trajectories();
  const bool extends = question.extends && shard.count == 1;
  if (journal.trajectories == wanted || (extends && journal.trajectories < wanted)) {
    return std::nullopt;
  }
  return Mismatch{.what = fmt::format("it is for {} trajectories and this one for {}",
                                      with_commas(journal.trajectories), with_commas(wanted)),
                  .remedy = extends           ? "raise -n"
                            : shard.count > 1 ? "use its -n and extend the merged study"
                                              : "use its -n"};
}

/// What only the root does in a study.
class StudyRoot {
 public:
  /// Throws InputError with all that is wrong with the request.
  StudyRoot(const Request& request, const RunEvents& events) : request_(request), events_(events) {
    Problems problems = request.problems;
    collect(problems, [&] {
      question_ = request.pose();
      check_can_shard(question_, request.shard);
    });
    OutputGuard guard(inputs_of(request, question_));
    collect(problems, [&] {
      output_.emplace(request, guard, Workspace::Kind::study);
      if (!request.winner.empty()) prepare_winner(guard);
    });
    throw_if_any(std::move(problems));
    find_start();
  }

  Answer answer(World& world, const Resources& resources) {
    const Duration period = question_.bases.front().scenario.run.snapshot_every;
    const Snapshots snapshots{.is_due = [&] { return output_->snapshot_is_due(period); },
                              .take = [&] { take_snapshot(); }};
    const auto sample = [&](const Tasks& tasks, Range wanted, DesignState& state) {
      sample_pass(world, resources, tasks, wanted, state, snapshots, events_of_pass());
      in_earlier_passes_ += tasks.trajectories_before(wanted.end);
    };
    try {
      DesignRunner runner(question_, journal_, sample, events_);
      const Findings findings = findings_of(question_, runner, request_.shard);
      return publish(findings, !runner.stopped(), resources.execution);
    } catch (const Refusal&) {
      throw;
    } catch (const InputError&) {
      output_->workspace().drop_snapshot();  // it would stand in the way of the corrected question
      throw;
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(output_->salvage(error.what(), snapshots.take));
    }
  }

 private:
  [[nodiscard]] RunEvents events_of_pass() const {
    RunEvents events = events_;
    if (!question_.usual_total) return events;
    events.progress = [this, total = *question_.usual_total](std::uint64_t done,
                                                             std::uint64_t /*of_pass*/,
                                                             const Execution& execution) {
      events_.progress(std::min(in_earlier_passes_ + done, total - total / 100), total, execution);
    };
    return events;
  }

  void find_start() {
    const Workspace& workspace = output_->workspace();
    const auto checked = [&](std::string_view bytes, const fs::path& source, FileStamp replaces) {
      Journal journal = Journal::from_bytes(bytes);
      if (const auto obstacle = obstacle_to_resuming(journal, question_, request_.shard)) {
        throw output_->refusal(source, *obstacle);
      }
      const auto progress = journal.progress();
      return Saved<Journal>{
          .state = std::move(journal), .progress = progress, .replaces = replaces};
    };
    const auto from_snapshot = [&] {
      const std::string bytes = workspace.load_snapshot(Workspace::Kind::study);
      ByteReader in(bytes);
      const auto replaces = in.get<FileStamp>();
      return checked(in.get_text(), workspace.folder(), replaces);
    };
    const auto from_result = [&] {
      return checked(read_study_state(workspace.output()).journal, workspace.output(), {});
    };
    std::optional<Journal> start =
        output_->find_start<Journal>(from_snapshot, from_result, events_);
    if (start && start->progress() != saved_progress_) {
      journal_ = std::move(*start);
      journal_.continue_for(question_);
      saved_progress_ = journal_.progress();
      events_.note("going on from what was sampled before");
    } else {
      journal_ = Journal::of(question_, request_.shard);
    }
  }

  void take_snapshot() {
    // A journal of format 1 can be saved only once all of it has been migrated.
    if (journal_.progress() == saved_progress_ || (journal_.old && journal_.old->tasks > 0)) return;
    ByteWriter out;
    out.put(output_->replaces());
    out.put_text(journal_.to_bytes());
    output_->save_snapshot(out.take());
    saved_progress_ = journal_.progress();
  }

  void prepare_winner(OutputGuard& guard) {
    winner_.emplace(request_.winner, guard, "--winner");
    if (request_.winner.extension() != ".toml") {
      throw InputError({{request_.winner.string()},
                        "",
                        "cannot hold the winning scenario",
                        "name a .toml file"});
    }
    if (!request_.force && !request_.resume) winner_->refuse_existing();
  }

  /// A winner that the user has edited since is left alone.
  void write_winner(const std::string& toml) {
    std::ostringstream before;
    before << std::ifstream(request_.winner).rdbuf();
    if (before.str() == toml) return;
    winner_->append(toml);
    if (winner_->try_publish(request_.force)) return;
    events_.warning(
        fmt::format("{} is not the winning scenario, and is kept; replace it with --resume --force",
                    request_.winner.string()));
  }

  Answer publish(const Findings& findings, bool complete, Execution execution) {
    execution.wall_seconds =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
    Answer answer;
    output_->publish([&](const fs::path& draft) {
      answer = write_findings(draft, question_, findings,
                              {.journal = journal_.to_bytes(),
                               .complete = complete,
                               .execution = execution,
                               .earlier_samplers = journal_.earlier_samplers.table()});
    });
    if (winner_ && !findings.winner.empty()) write_winner(findings.winner);
    return answer;
  }

  const Request& request_;
  const RunEvents& events_;
  Question question_;
  std::optional<ResumableOutput> output_;
  std::optional<TextOutput> winner_;
  Journal journal_;
  std::uint64_t in_earlier_passes_ = 0;            // trajectories
  std::array<std::uint64_t, 3> saved_progress_{};  // that a snapshot or the output holds
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace

Answer run_study(World& world, const Request& request, const RunEvents& events) {
  std::optional<StudyRoot> root;
  on_root(world, [&] {
    root.emplace(request, events);
    return "";
  });
  const Resources resources = resources_for(world, request.threads);

  Answer answer;
  std::exception_ptr failure;
  if (root) {
    try {
      answer = root->answer(world, resources);
    } catch (const std::exception&) {
      failure = std::current_exception();
    }
    dismiss(world);
  } else {
    assist(world, resources.threads, events);
  }
  answer.complete = !on_root(world, [&] {
                       if (failure) std::rethrow_exception(failure);
                       return answer.complete ? "complete" : "";
                     }).empty();
  return answer;
}

}  // namespace faultline::planning

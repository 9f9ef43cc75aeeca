#include "runner/run_files.hpp"

#include <fmt/format.h>

#include <utility>

#include "faultline/core/text.hpp"
#include "faultline/engine/sampler_version.hpp"
#include "faultline/scenario/print.hpp"

namespace faultline {
namespace {

namespace fs = std::filesystem;

std::optional<Mismatch> obstacle_to_resuming(const SavedRun& run, const Simulation& simulation,
                                             Range wanted) {
  if (auto difference = mismatch(run, simulation)) return difference;
  if (run.first != wanted.first) {
    return Mismatch{.what = fmt::format("it begins at trajectory {} and this run at {}",
                                        with_commas(run.first), with_commas(wanted.first)),
                    .remedy = "use its --shard and -n"};
  }
  if (run.done().end > wanted.end) {
    return Mismatch{.what = fmt::format("it has {} trajectories already and this run only {}",
                                        with_commas(run.done().size()), with_commas(wanted.size())),
                    .remedy = "raise -n"};
  }
  return std::nullopt;
}

bool still_holds_rows(const RowPiece& piece, const Simulation& simulation) {
  if (!piece.in_result) {
    return FileStamp::of(piece.file).size >= piece.range.size() * piece.columns() * sizeof(double);
  }
  try {
    const SavedRun holder = read_saved_run(piece.file);
    return !mismatch(holder, simulation) && holder.first <= piece.range.first &&
           holder.done().end >= piece.range.end;
  } catch (const InputError&) {
    return false;
  }
}

Snapshot starting_state(ResumableOutput& output, const Simulation& simulation, Range wanted,
                        const RunEvents& events) {
  const Workspace& workspace = output.workspace();
  const auto checked = [&](Snapshot state, const fs::path& source) {
    if (const auto obstacle = obstacle_to_resuming(state.run, simulation, wanted)) {
      throw output.refusal(source, *obstacle);
    }
    for (RowPiece& piece : state.rows) {
      if (!state.is_output && !still_holds_rows(piece, simulation)) {
        throw std::runtime_error(piece.file.string() + " no longer holds its samples");
      }
      piece.reader = open_piece(piece, simulation.sample_names());
    }
    const std::uint64_t done = state.run.done().size();
    const FileStamp replaces = state.replaces;
    return Saved<Snapshot>{.state = std::move(state), .progress = {done}, .replaces = replaces};
  };
  const auto from_snapshot = [&] { return checked(read_snapshot(workspace), workspace.folder()); };
  const auto from_result = [&] {
    const fs::path& file = workspace.output();
    Snapshot state{.run = read_saved_run(file),
                   .wall_seconds = read_stored_summary(file).execution.wall_seconds,
                   .is_output = true};
    if (simulation.scenario.run.samples && !state.run.done().empty()) {
      state.rows.push_back({.range = state.run.done(), .file = file, .in_result = true});
    }
    return checked(std::move(state), file);
  };
  std::optional<Snapshot> start = output.find_start<Snapshot>(from_snapshot, from_result, events);
  return start ? std::move(*start) : Snapshot{.run = simulation.new_run(wanted.first)};
}

}  // namespace

RunFiles::RunFiles(ResumableOutput& output, const Simulation& simulation, Range wanted,
                   File::Writers writers, const RunEvents& events)
    : output_(output),
      simulation_(simulation),
      state_(starting_state(output, simulation, wanted, events)) {
  const Range done = run().done();
  const std::string resolved = to_stored_text(simulation.scenario);
  output_is_final_ =
      state_.is_output && run().scenario == resolved && simulation.is_complete(run(), wanted);
  run().scenario = resolved;
  run().go_on_with_sampler(sampler_version(simulation.scenario, simulation.model));
  state_.replaces = output.replaces();
  if (!done.empty()) {
    events.note("going on after " + counted(done.size(), "trajectory", "trajectories"));
  }
  const std::vector<std::string> columns = simulation.sample_names();
  if (columns.empty() || output_is_final_) return;
  warn_of_full_disk(wanted, events);
  RowPiece& own = state_.rows.emplace_back(
      RowPiece{.range = {done.end, done.end},
               .file = output.workspace().new_path(row_file_ending(columns.size()))});
  rows_.emplace(File::create(own.file, writers), done.end, columns.size());
  own.reader = open_piece(own, columns);
}

void RunFiles::warn_of_full_disk(Range wanted, const RunEvents& events) const {
  // The rows are on disk twice while the result is written.
  const double needed = static_cast<double>(simulation_.sample_names().size() * sizeof(double)) *
                        static_cast<double>(wanted.size() + wanted.end - state_.run.done().end);
  std::error_code error;
  const auto available =
      static_cast<double>(fs::space(output_.workspace().folder(), error).available);
  if (error || needed <= available) return;
  events.warning(fmt::format(
      "the samples of {} trajectories will not fit on the disk: they need {:.3g} GB while the "
      "result is written, and {:.3g} GB are free; set run.samples = false, which keeps all other "
      "results",
      with_commas(wanted.size()), needed / 1e9, available / 1e9));
}

bool RunFiles::snapshot_is_due() const {
  return output_.snapshot_is_due(simulation_.scenario.run.snapshot_every);
}

void RunFiles::settle() {
  const Clock::time_point now = Clock::now();
  state_.wall_seconds +=
      std::chrono::duration<double>(now - std::exchange(timed_until_, now)).count();
  if (!rows_) return;
  state_.rows.back().range.end = run().done().end;
  rows_->sync();  // rows whose write was lost would be read back as zeros
}

void RunFiles::take_snapshot() {
  if (run().done().empty()) return;
  settle();
  output_.save_snapshot(snapshot_bytes(state_));
}

void RunFiles::publish(const Summary& summary, Execution& execution, SampleCopy& copy) {
  if (output_is_final_) {
    execution = read_stored_summary(output_.workspace().output()).execution;
    output_.workspace().drop_snapshot();
    return;
  }
  settle();
  execution.wall_seconds = state_.wall_seconds;
  const ResultContent content{.run = run(),
                              .model = simulation_.model,
                              .measures = simulation_.measures,
                              .summary = summary,
                              .execution = execution,
                              .has_samples = rows_.has_value(),
                              .oldest_replayable_sampler = oldest_replayable_sampler(
                                  simulation_.scenario, simulation_.model)};
  // NFS shows what other ranks have written only to those who open the file afterwards.
  if (rows_ && fs::exists(state_.rows.back().file)) {
    state_.rows.back().reader = open_piece(state_.rows.back(), simulation_.sample_names());
  }
  output_.publish([&](const fs::path& draft) {
    copy.fill(draft, write_result(draft, content), state_.rows, output_.replaces());
  });
}

}  // namespace faultline

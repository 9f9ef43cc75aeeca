#include "study/resume.hpp"

#include <fmt/format.h>

#include "faultline/core/text.hpp"

namespace faultline {
namespace {

namespace fs = std::filesystem;

/// Throws InputError unless sampling `wanted` can go on from `run`, which was read from `source`.
void check_fits(const SavedRun& run, const fs::path& source, const Study& study, Range wanted) {
  std::string what = mismatch(run, study);
  std::string remedy = remedy_for_keys(run, study);
  if (what.empty() && run.first != wanted.first) {
    what = fmt::format("it begins at trajectory {} and this run at {}", with_commas(run.first),
                       with_commas(wanted.first));
    remedy = "use its --shard and -n, ";
  } else if (what.empty() && run.done().end > wanted.end) {
    what = fmt::format("it has {} trajectories already and this run only {}",
                       with_commas(run.done().size()), with_commas(wanted.size()));
    remedy = "raise -n, ";
  }
  if (what.empty()) return;
  throw InputError({{source.string()},
                    "",
                    "cannot go on from this run: " + what,
                    remedy + "choose another output with -o, or start afresh with --force"});
}

Snapshot from_result(const fs::path& output, const Study& study, Range wanted) {
  Snapshot start{
      read_saved_run(output), {}, read_stored_summary(output).execution.wall_seconds, {}, true};
  check_fits(start.run, output, study, wanted);
  if (study.scenario.run.samples && !start.run.done().empty()) {
    RowPiece& piece = start.rows.emplace_back(RowPiece{start.run.done(), output, true});
    piece.reader = open_piece(piece, study.sample_names());
  }
  return start;
}

void check_rows_exist(const RowPiece& piece, const Study& study) {
  if (piece.in_result) {
    const SavedRun holder = read_saved_run(piece.file);
    if (mismatch(holder, study).empty() && holder.first <= piece.range.first &&
        holder.done().end >= piece.range.end) {
      return;
    }
  } else if (FileStamp::of(piece.file).size >=
             piece.range.size() * study.sample_names().size() * sizeof(double)) {
    return;
  }
  throw std::runtime_error(piece.file.string() + " no longer holds its samples");
}

std::optional<Snapshot> from_snapshot(const Workspace& workspace, const Study& study, Range wanted,
                                      const RunEvents& events) {
  if (!workspace.has_snapshot()) return std::nullopt;
  bool fits = false;
  try {
    Snapshot snapshot = workspace.load();
    check_fits(snapshot.run, workspace.folder(), study, wanted);
    fits = true;
    for (RowPiece& piece : snapshot.rows) {
      check_rows_exist(piece, study);
      piece.reader = open_piece(piece, study.sample_names());
    }
    return snapshot;
  } catch (const std::runtime_error& error) {
    if (!fits && dynamic_cast<const InputError*>(&error) != nullptr) throw;
    events.warning(
        fmt::format("the snapshot in {} cannot be used ({}), so its trajectories are sampled again",
                    workspace.folder().string(), error.what()));
  }
  return std::nullopt;
}

/// With `forgiven`, what does not fit is passed over and not refused.
template <class Read>
std::optional<Snapshot> unless_refused(bool forgiven, Read read) {
  try {
    return read();
  } catch (const InputError&) {
    if (!forgiven) throw;
  }
  return std::nullopt;
}

}  // namespace

Snapshot starting_point(const Workspace& workspace, const Study& study, Range wanted,
                        const RunRequest& request, const RunEvents& events) {
  const fs::path& output = workspace.output();
  std::optional<Snapshot> start;
  // A snapshot that fits is used even without --resume, as the result will be the same.
  if (request.resume || !request.force) {
    start = unless_refused(request.force,
                           [&] { return from_snapshot(workspace, study, wanted, events); });
  }
  const FileStamp found = FileStamp::of(output);
  const bool may_replace = request.force || (start && start->replaces == found);
  if (request.resume && fs::exists(output)) {
    std::optional<Snapshot> result =
        unless_refused(may_replace, [&] { return from_result(output, study, wanted); });
    if (result && (!start || result->run.done().end >= start->run.done().end))
      start = std::move(result);
  }
  if (!start) start = Snapshot{study.new_run(wanted.first), {}, 0, {}};
  start->replaces = found;
  return std::move(*start);
}

}  // namespace faultline

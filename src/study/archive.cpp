#include "study/archive.hpp"

#include <fmt/format.h>

#include <utility>

#include "faultline/core/text.hpp"
#include "faultline/scenario/print.hpp"
#include "study/resume.hpp"

namespace faultline {

Archive::Archive(Workspace& workspace, const Study& study, Range wanted, const RunRequest& request,
                 const RunEvents& events)
    : workspace_(workspace),
      study_(study),
      state_(starting_point(workspace, study, wanted, request, events)),
      row_bytes_(study.sample_names().size() * sizeof(double)),
      force_(request.force) {
  const Range done = run().done();
  const std::string resolved = to_toml(study.scenario);
  output_is_final_ =
      state_.is_output && run().scenario == resolved && study.is_complete(run(), wanted);
  run().scenario = resolved;
  if (done.empty()) workspace.drop_snapshot();
  workspace.tidy();
  if (!done.empty())
    events.note(
        fmt::format("going on after {}", counted(done.size(), "trajectory", "trajectories")));
  if (row_bytes_ == 0 || output_is_final_) return;
  warn_of_full_disk(wanted, events);
  rows_ = File::create(workspace.new_path("rows"));
  RowPiece& own = state_.rows.emplace_back(RowPiece{{done.end, done.end}, rows_->path()});
  own.reader = open_piece(own, study.sample_names());
}

void Archive::warn_of_full_disk(Range wanted, const RunEvents& events) const {
  // The rows are on disk twice while the result is written.
  const double needed = static_cast<double>(row_bytes_) *
                        static_cast<double>(wanted.size() + wanted.end - state_.run.done().end);
  std::error_code error;
  const auto available =
      static_cast<double>(std::filesystem::space(workspace_.folder(), error).available);
  if (error || needed <= available) return;
  events.warning(fmt::format(
      "the samples of {} trajectories will not fit on the disk: they need {:.3g} GB while the "
      "result is written, and {:.3g} GB are free; set run.samples = false, which keeps all other "
      "results",
      with_commas(wanted.size()), needed / 1e9, available / 1e9));
}

void Archive::on_rows(const std::function<void(File&)>& step) {
  if (!rows_) return;
  // After a failure, rows may be lost although the next write or sync succeeds.
  if (std::exchange(rows_failed_, true)) throw std::runtime_error("the samples are not on disk");
  step(*rows_);
  rows_failed_ = false;
}

void Archive::keep_rows(Range range, std::span<const double> rows) {
  on_rows([&](File& file) {
    file.write_at((range.first - state_.rows.back().range.first) * row_bytes_, std::as_bytes(rows));
  });
}

bool Archive::snapshot_is_due() const {
  // A little early, to leave time for the work in hand and for the writing.
  return Clock::now() - last_snapshot_ >= 0.9 * study_.scenario.run.snapshot_every;
}

void Archive::bring_up_to_date() {
  const Clock::time_point now = Clock::now();
  state_.wall_seconds +=
      std::chrono::duration<double>(now - std::exchange(timed_until_, now)).count();
  if (rows_) state_.rows.back().range.end = run().done().end;
}

void Archive::take_snapshot() {
  bring_up_to_date();
  on_rows(&File::sync);
  workspace_.save(state_);
  last_snapshot_ = Clock::now();
}

std::string Archive::salvage(const std::string& error) {
  try {
    if (!run().done().empty()) take_snapshot();
  } catch (const std::runtime_error&) {
    // On a full disk the last snapshot has to do.
  }
  return fmt::format("{}; mend that and {}", error,
                     workspace_.has_snapshot() ? "go on with --resume" : "run again");
}

void Archive::publish(const Summary& summary, Execution& execution) {
  if (output_is_final_) {
    execution = read_stored_summary(workspace_.output()).execution;
  } else {
    on_rows(&File::sync);  // rows whose write was lost would be read back as zeros
    bring_up_to_date();
    execution.wall_seconds = state_.wall_seconds;
    const ResultContent content{
        run(),   study_.model, study_.measures,
        summary, execution,    rows_ ? join_pieces(state_.rows, study_.sample_names()) : nullptr};
    const bool replace = force_ || (state_.replaces != FileStamp{} &&
                                    state_.replaces == FileStamp::of(workspace_.output()));
    workspace_.publish([&](const auto& draft) { write_result(draft, content); }, replace);
  }
  workspace_.drop_snapshot();
}

}  // namespace faultline

#include "faultline/runner/resumable_output.hpp"

#include <fmt/format.h>

namespace faultline {
namespace {

const char* noun_for(Workspace::Kind kind) {
  return kind == Workspace::Kind::run ? "run" : "study";
}

constexpr std::string_view other_ways =
    "choose another output with -o, or start afresh with --force";

}  // namespace

ResumableOutput::ResumableOutput(const SamplingOptions& options, OutputGuard& guard,
                                 Workspace::Kind kind)
    : workspace_(options.output, guard),
      kind_(kind),
      force_(options.force),
      resume_(options.resume) {
  if (!resume_ && !force_) workspace_.refuse_existing_output("go on from it with --resume");
}

InputError ResumableOutput::refusal(const std::filesystem::path& source,
                                    const Mismatch& mismatch) const {
  return InputError(
      {{source.string()},
       "",
       fmt::format("cannot go on from this {}: {}", noun_for(kind_), mismatch.what),
       fmt::format("{}{}{}", mismatch.remedy, mismatch.remedy.empty() ? "" : ", ", other_ways)});
}

void ResumableOutput::try_snapshot(const std::function<void()>& read, const RunEvents& events) {
  const auto other = kind_ == Workspace::Kind::run ? Workspace::Kind::study : Workspace::Kind::run;
  if (!force_ && workspace_.has_snapshot(other)) {
    throw InputError({{workspace_.folder().string()},
                      "",
                      fmt::format("holds an unfinished {}", noun_for(other)),
                      std::string(other_ways)});
  }
  // A snapshot that fits is used even without --resume, as the result will be the same.
  if (!workspace_.has_snapshot(kind_) || (force_ && !resume_)) return;
  try {
    read();
  } catch (const InputError&) {
    if (!force_) throw;
  } catch (const std::runtime_error& error) {
    events.warning(
        fmt::format("the snapshot in {} cannot be used ({}), so its trajectories are sampled again",
                    workspace_.folder().string(), error.what()));
  }
}

void ResumableOutput::try_result(std::optional<FileStamp> may_replace,
                                 const std::function<void()>& read) {
  replaces_ = FileStamp::of(workspace_.output());
  if (!resume_ || !std::filesystem::exists(workspace_.output())) return;
  const bool may_pass_over = force_ || may_replace == replaces_;
  try {
    read();
  } catch (const InputError&) {
    if (!may_pass_over) throw;
  } catch (const std::runtime_error& error) {
    if (may_pass_over) return;
    throw InputError({{workspace_.output().string()},
                      "",
                      fmt::format("is truncated or damaged ({})", error.what()),
                      "copy it again, or start afresh with --force"});
  }
}

bool ResumableOutput::snapshot_is_due(Duration period) const {
  // It is due a little early, to leave time for the work in hand and for the writing.
  return Clock::now() - last_snapshot_ >= 0.9 * period;
}

void ResumableOutput::save_snapshot(std::string_view bytes) {
  workspace_.save_snapshot(kind_, bytes);
  last_snapshot_ = Clock::now();
}

std::string ResumableOutput::salvage(const std::string& error,
                                     const std::function<void()>& take_snapshot) {
  try {
    if (!published_) take_snapshot();
  } catch (const std::runtime_error&) {
    // On a full disk the last snapshot has to do.
  }
  const bool has_work = published_ || workspace_.has_snapshot(kind_);
  return fmt::format("{}; fix that and {}", error, has_work ? "go on with --resume" : "run again");
}

void ResumableOutput::publish(const std::function<void(const std::filesystem::path&)>& write) {
  workspace_.publish(write, force_ || (replaces_ != FileStamp{} &&
                                       replaces_ == FileStamp::of(workspace_.output())));
  published_ = true;
  workspace_.drop_snapshot();
}

}  // namespace faultline

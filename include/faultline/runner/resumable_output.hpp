#pragma once

#include <array>
#include <chrono>
#include <functional>
#include <optional>

#include "faultline/core/duration.hpp"
#include "faultline/runner/request.hpp"
#include "faultline/runner/simulation.hpp"
#include "faultline/store/workspace.hpp"

namespace faultline {

/// What a snapshot or a result holds for sampling to go on from.
template <class State>
struct Saved {
  State state;
  std::array<std::uint64_t, 3> progress;  // more is further, and all zeros is nothing
  FileStamp replaces{};                   // of a snapshot: the output that it was to replace
};

/// The root's result file and its snapshots. It decides where a run or a study starts, when it
/// takes a snapshot, and which file it may replace.
class ResumableOutput {
 public:
  using Clock = std::chrono::steady_clock;

  /// Throws InputError if the output cannot or must not be written.
  ResumableOutput(const SamplingOptions& options, OutputGuard& guard, Workspace::Kind kind);

  Workspace& workspace() { return workspace_; }

  /// The further of the snapshot and the result, among those that the options allow.
  ///
  /// The readers throw InputError for what does not fit, and std::runtime_error for what is
  /// damaged. This throws InputError if starting would lose work that --force does not give up.
  template <class State>
  std::optional<State> find_start(const std::function<Saved<State>()>& read_snapshot,
                                  const std::function<Saved<State>()>& read_result,
                                  const RunEvents& events) {
    std::optional<Saved<State>> start;
    try_snapshot([&] { start = read_snapshot(); }, events);
    try_result(start ? std::optional(start->replaces) : std::nullopt, [&] {
      Saved<State> result = read_result();
      if (!start || result.progress >= start->progress) start = std::move(result);
    });
    if (!start || start->progress == decltype(start->progress){}) workspace_.drop_snapshot();
    workspace_.tidy();
    return start ? std::optional(std::move(start->state)) : std::nullopt;
  }

  /// The error for a snapshot or result, at `source`, that does not fit.
  [[nodiscard]] InputError refusal(const std::filesystem::path& source,
                                   const Mismatch& mismatch) const;

  /// The output as it was at the start. A snapshot stores this, as leave to replace that file.
  [[nodiscard]] FileStamp replaces() const { return replaces_; }

  [[nodiscard]] bool snapshot_is_due(Duration period) const;
  void save_snapshot(std::string_view bytes);

  /// After an error, tries `take_snapshot`, and returns the message with advice.
  std::string salvage(const std::string& error, const std::function<void()>& take_snapshot);

  /// Has `write` fill a draft, gives that the output's name, and removes the snapshot.
  void publish(const std::function<void(const std::filesystem::path&)>& write);

 private:
  void try_snapshot(const std::function<void()>& read, const RunEvents& events);
  void try_result(std::optional<FileStamp> may_replace, const std::function<void()>& read);

  Workspace workspace_;
  Workspace::Kind kind_;
  bool force_;
  bool resume_;
  bool published_ = false;
  FileStamp replaces_;
  Clock::time_point last_snapshot_ = Clock::now();
};

}  // namespace faultline

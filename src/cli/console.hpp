#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace faultline {
struct Execution;
class UnsavedRun;
}  // namespace faultline

namespace faultline::cli {

/// What a command answers. Only the forms that are wanted are worked out.
struct Reply {
  std::function<std::string()> text;
  std::function<std::string()> json{};          // empty if the command has only text
  std::shared_ptr<const UnsavedRun> unsaved{};  // the run, if it wrote no file
};

/// Whoever a command works for: the program's terminal, or a call from Python. A command prints
/// nothing itself, and knows nothing of signals.
class Console {
 public:
  Console() = default;
  virtual ~Console() = default;
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;

  /// Throws if the reply cannot be delivered.
  virtual void reply(const Reply& reply) = 0;

  /// `kind` is "warning", "note", or what a file that `text` names is.
  virtual void message(std::string_view kind, std::string_view text) = 0;

  /// Another total, or a step back, begins a new pass of a study.
  virtual void progress(std::uint64_t done, std::uint64_t total, const Execution& execution) = 0;

  [[nodiscard]] virtual bool stop_was_asked() const = 0;

  /// True if a run that names no output is to be handed over in the reply, and not written.
  [[nodiscard]] virtual bool takes_unsaved_runs() const = 0;
};

}  // namespace faultline::cli

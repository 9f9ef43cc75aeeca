#pragma once

#include <string_view>

#include "cli/command.hpp"
#include "cli/program/progress_display.hpp"

namespace faultline::cli {

/// Prints to stdout. Throws if the text cannot be written.
void print_result(std::string_view text);

/// Prints to stderr, with "kind: " before each line.
void print_message(std::string_view kind, std::string_view text);

/// The program's console. The reply goes to stdout, all else to stderr, and a signal asks for a
/// stop.
class StandardStreams final : public Console {
 public:
  explicit StandardStreams(const Arguments& arguments) : as_json_(arguments.has("json")) {}

  void reply(const Reply& reply) override;
  void message(std::string_view kind, std::string_view text) override;
  void progress(std::uint64_t done, std::uint64_t total, const Execution& execution) override;
  [[nodiscard]] bool stop_was_asked() const override;
  [[nodiscard]] bool takes_unsaved_runs() const override { return false; }

 private:
  bool as_json_;
  ProgressDisplay display_;
};

}  // namespace faultline::cli

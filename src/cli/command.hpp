#pragma once

#include <charconv>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cli/console.hpp"
#include "faultline/parallel/world.hpp"
#include "faultline/scenario/load.hpp"

namespace faultline::cli {

enum ExitStatus { done = 0, failed = 1, bad_input = 2, resumable = 75 };

struct Option {
  std::string name;
  std::string value_name;  // empty for a switch
  std::string help;
  char letter = 0;
};

/// False unless all of `text` is a number that fits.
template <class Number>
bool read_number(std::string_view text, Number& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc{} && end == text.data() + text.size();
}

/// What the user typed after the command.
struct Arguments {
  std::vector<std::string> files;
  std::map<std::string, std::vector<std::string>> options;
  std::map<std::size_t, std::string> texts;  // TOML that stands in for the file at that index

  [[nodiscard]] ScenarioSource scenario(std::size_t index = 0) const;

  [[nodiscard]] bool has(const std::string& name) const { return options.contains(name); }
  [[nodiscard]] std::optional<std::string> value(const std::string& name) const;
  [[nodiscard]] std::vector<std::string> values(const std::string& name) const;

  /// Reads an option as a whole number. A bad value adds a problem, and counts as absent.
  std::optional<std::int64_t> whole(const std::string& name, std::int64_t least, std::int64_t most,
                                    Problems& problems) const;

  /// The overrides of --set, and then those that -n, --seed and --point stand for.
  [[nodiscard]] std::vector<Override> overrides() const;
};

struct Command {
  std::string name;
  std::string files;  // as in the usage line: several if it ends in "...", optional if in []
  std::string help;
  std::vector<Option> options;

  // A command has one of these. Only those that sample are parallel, and only they start MPI.
  int (*serial)(const Arguments&, Console&) = nullptr;
  int (*parallel)(const Arguments&, World&, Console&) = nullptr;
};

std::vector<Command> commands();

/// The command that the first of `words` names. Throws InputError.
Command find_command(const std::vector<std::string>& words);

/// Throws InputError. With --help, missing or extra files are not an error.
Arguments parse_arguments(const Command& command, const std::vector<std::string>& words);

std::string help_text(const Command& command);

Option set_option();
Option seed_option();
Option point_option();
Option json_option();
Option force_option();

Command run_command();
Command check_command();
Command fabric_command();
Command summary_command();
Command merge_command();
Command trace_command();
Command diagnose_command();
Command keys_command();

/// The commands that sample several scenarios.
std::vector<Command> planning_commands();

}  // namespace faultline::cli

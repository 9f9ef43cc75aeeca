#include <fmt/format.h>

#include "cli/command.hpp"
#include "faultline/core/text.hpp"

namespace faultline::cli {

std::vector<Command> commands() {
  std::vector<Command> all{run_command(), check_command(), summary_command(), merge_command(),
                           trace_command()};
  for (Command& command : planning_commands()) all.push_back(std::move(command));
  all.insert(all.end(), {diagnose_command(), fabric_command(), keys_command()});
  return all;
}

Command find_command(const std::vector<std::string>& words) {
  std::vector<std::string> names;
  for (const Command& command : commands()) {
    if (!words.empty() && command.name == words.front()) return command;
    names.push_back(command.name);
  }
  const std::string remedy = fmt::format("use {}, or see faultline --help", listed(names));
  if (words.empty()) throw InputError({{}, "", "no command", remedy});
  const auto meant = nearest(words.front(), names);
  throw InputError({{},
                    "",
                    "unknown command " + in_quotes(words.front()),
                    meant ? "did you mean " + *meant + "?" : remedy});
}

}  // namespace faultline::cli

#include "cli/command.hpp"
#include "cli/summary_text.hpp"
#include "cli/terminal.hpp"

namespace faultline::cli {
namespace {

int print_summary(const Arguments& arguments) {
  const StoredSummary stored = read_summary(arguments.files.front());
  print_result(arguments.has("json") ? stored.json + '\n'
                                     : summary_text(parse_scenario(stored.scenario), stored.summary,
                                                    stored.execution));
  for (const std::string& text : stored.summary.warnings) print_message("warning", text);
  return done;
}

}  // namespace

Command summary_command() {
  return {"summary",
          "RESULT.h5",
          "Print the summary of a result file.",
          {json_option()},
          print_summary};
}

}  // namespace faultline::cli

#include "cli/answer.hpp"
#include "cli/command.hpp"
#include "cli/summary_text.hpp"
#include "cli/terminal.hpp"
#include "faultline/runner/simulation.hpp"

namespace faultline::cli {
namespace {

int show_stored(const Arguments& arguments) {
  if (is_study(arguments.files.front())) {
    const StudyTexts study = read_study(arguments.files.front());
    print_answer({true, planning::Page::from_json(study.page), study.json}, arguments.has("json"));
    return done;
  }
  const StoredSummary stored = read_stored_summary(arguments.files.front());
  const Scenario scenario = scenario_as_sampled(stored.scenario, stored.sampler);
  print_summary({scenario, stored.summary, stored.execution}, arguments.has("json"));
  for (const std::string& text : stored.summary.warnings) print_message("warning", text);
  return done;
}

}  // namespace

Command summary_command() {
  return {
      "summary", "RESULT.h5", "Print the summary of a result file.", {json_option()}, show_stored};
}

}  // namespace faultline::cli

#include "cli/answer.hpp"
#include "cli/command.hpp"
#include "cli/summary_text.hpp"
#include "faultline/runner/simulation.hpp"

namespace faultline::cli {
namespace {

int show_stored(const Arguments& arguments, Console& console) {
  if (is_study(arguments.files.front())) {
    const StudyTexts study = read_study(arguments.files.front());
    tell_answer({true, planning::Page::from_json(study.page), study.json}, console);
    return done;
  }
  const StoredSummary stored = read_stored_summary(arguments.files.front());
  const Scenario scenario = scenario_as_sampled(stored.scenario, stored.sampler);
  console.reply(summary_reply({scenario, stored.summary, stored.execution}));
  for (const std::string& text : stored.summary.warnings) console.message("warning", text);
  return done;
}

}  // namespace

Command summary_command() {
  return {
      "summary", "RESULT.h5", "Print the summary of a result file.", {json_option()}, show_stored};
}

}  // namespace faultline::cli

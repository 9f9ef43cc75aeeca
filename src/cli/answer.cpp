#include "cli/answer.hpp"

#include "cli/sampling_options.hpp"
#include "cli/terminal.hpp"
#include "faultline/core/text.hpp"

namespace faultline::cli {
namespace {

std::string wrapped_paragraph(const std::string& text) {
  constexpr std::size_t width = 100;
  std::string lines = printable(text);
  for (std::size_t start = 0; lines.size() - start > width;) {
    const std::size_t space = lines.rfind(' ', start + width);
    if (space == std::string::npos || space < start) break;
    lines[space] = '\n';
    start = space + 1;
  }
  return lines + '\n';
}

std::string page_text(const planning::Page& page) {
  std::string text;
  for (const planning::Paragraph& paragraph : page.paragraphs) {
    text += (text.empty() ? "" : "\n") + wrapped_paragraph(paragraph.text);
    if (!paragraph.rows.empty()) text += '\n' + table(paragraph.rows);
  }
  return text;
}

}  // namespace

std::vector<Option> study_options(std::vector<Option> own, const std::string& trajectories_help,
                                  const std::string& by_default) {
  const std::vector<Option> shared{
      {"output", "RESULT.h5", "the result file; by default SCENARIO.COMMAND.h5", 'o'},
      {"trajectories", "N", trajectories_help + "; by default " + by_default, 'n'},
      seed_option(),
      set_option(),
      point_option(),
      threads_option(),
      resume_option(),
      wall_time_option(),
      shard_option(),
      force_option(),
      json_option(),
      quiet_option(),
  };
  own.insert(own.end(), shared.begin(), shared.end());
  return own;
}

int answer_question(const Arguments& arguments, World& world, Console& console,
                    planning::Request request) {
  const bool talks = !arguments.has("quiet");
  const RunEvents events = console_events(arguments, world.is_root(), console, request.problems);
  const planning::Answer answer = run_study(world, request, events);
  if (world.is_root()) {
    tell_answer(answer, console);
    if (talks) console.message("result", request.output.string());
    if (talks && answer.complete && !request.winner.empty()) {
      console.message("winner", request.winner.string());
    }
  }
  return answer.complete ? done : resumable;
}

void tell_answer(const planning::Answer& answer, Console& console) {
  console.reply(
      {.text = [&] { return page_text(answer.page); }, .json = [&] { return answer.json + '\n'; }});
  for (const std::string& warning : answer.page.warnings) console.message("warning", warning);
}

}  // namespace faultline::cli

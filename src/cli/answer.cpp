#include "cli/answer.hpp"

#include "cli/progress_display.hpp"
#include "cli/sampling_options.hpp"
#include "cli/terminal.hpp"
#include "faultline/core/limits.hpp"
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

}  // namespace

std::vector<Option> study_options(std::vector<Option> own, const std::string& trajectories_help) {
  const std::vector<Option> shared{
      {"output", "RESULT.h5", "the result file; by default SCENARIO.COMMAND.h5", 'o'},
      {"trajectories", "N", trajectories_help + "; by default run.trajectories", 'n'},
      seed_option(),
      set_option(),
      point_option(),
      threads_option(),
      resume_option(),
      wall_time_option(),
      force_option(),
      json_option(),
      quiet_option(),
  };
  own.insert(own.end(), shared.begin(), shared.end());
  return own;
}

std::filesystem::path study_output(const Arguments& arguments, const std::string& command) {
  const std::string stem = std::filesystem::path(arguments.files.front()).stem().string();
  return arguments.value("output").value_or(stem + "." + command + ".h5");
}

int answer_question(const Arguments& arguments, World& world, planning::Request request) {
  request.resume = arguments.has("resume");
  request.force = arguments.has("force");
  request.threads = arguments.whole("threads", 1, limits::threads, request.problems);
  const bool talks = !arguments.has("quiet");

  std::optional<ProgressDisplay> display;
  std::uint64_t shown_total = 0;
  std::uint64_t shown_done = 0;
  RunEvents events{stop_condition(arguments, world.is_root(), request.problems)};
  events.warning = [](const std::string& text) { print_message("warning", text); };
  if (talks) {
    events.note = [](const std::string& text) { print_message("note", text); };
    events.progress = [&](std::uint64_t sampled, std::uint64_t total, const Execution& execution) {
      if (total != shown_total || sampled < shown_done) display.emplace();  // a new stage
      display->update(shown_done = sampled, shown_total = total, execution);
    };
  }

  const planning::Answer answer = investigate(world, request, events);
  display.reset();
  if (world.is_root()) {
    print_answer(answer, arguments.has("json"));
    if (talks) print_message("result", request.output.string());
    if (talks && answer.complete && !request.winner.empty()) {
      print_message("winner", request.winner.string());
    }
  }
  return answer.complete ? done : resumable;
}

void print_answer(const planning::Answer& answer, bool as_json) {
  std::string text;
  for (const planning::Paragraph& paragraph : answer.page.paragraphs) {
    text += (text.empty() ? "" : "\n") + wrapped_paragraph(paragraph.text);
    if (!paragraph.rows.empty()) text += '\n' + table(paragraph.rows);
  }
  print_result(as_json ? answer.json + '\n' : text);
  for (const std::string& warning : answer.page.warnings) print_message("warning", warning);
}

}  // namespace faultline::cli

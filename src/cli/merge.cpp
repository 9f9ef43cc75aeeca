#include "faultline/runner/merge.hpp"

#include <algorithm>

#include "cli/answer.hpp"
#include "cli/command.hpp"
#include "cli/summary_text.hpp"

namespace faultline::cli {
namespace {

int merge_files(const Arguments& arguments, Console& console) {
  const std::optional<std::string> output = arguments.value("output");
  if (!output) throw InputError({{}, "", "the merged file has no name", "add -o RESULT.h5"});
  const std::vector<std::filesystem::path> files(arguments.files.begin(), arguments.files.end());
  if (std::ranges::any_of(files, is_study)) {
    tell_answer(planning::merge_study_shards(files, *output, arguments.has("force")), console);
    return done;
  }
  const RunReport report = merge_shards(files, *output, arguments.has("force"));
  console.reply(summary_reply(report));
  for (const std::string& text : report.summary.warnings) console.message("warning", text);
  return done;
}

}  // namespace

Command merge_command() {
  return {"merge",
          "SHARD.h5...",
          "Join the shards of a run or a study into the result that it gives whole.",
          {{"output", "RESULT.h5", "the merged file", 'o'}, json_option(), force_option()},
          merge_files};
}

}  // namespace faultline::cli

#pragma once

#include "cli/command.hpp"
#include "faultline/planning/question.hpp"

// What the commands that sample several scenarios share.

namespace faultline::cli {

/// The command's `own` options, and then those that every study has.
std::vector<Option> study_options(std::vector<Option> own, const std::string& trajectories_help,
                                  const std::string& by_default = "run.trajectories");

/// Runs the study and replies with its answer. Returns the exit status.
int answer_question(const Arguments& arguments, World& world, Console& console,
                    planning::Request request);

/// Replies with the answer, and then gives its warnings.
void tell_answer(const planning::Answer& answer, Console& console);

}  // namespace faultline::cli

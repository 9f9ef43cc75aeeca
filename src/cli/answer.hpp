#pragma once

#include "cli/command.hpp"
#include "faultline/planning/question.hpp"

// What the commands that sample several scenarios share.

namespace faultline::cli {

/// The command's `own` options, and then those that every study has.
std::vector<Option> study_options(std::vector<Option> own, const std::string& trajectories_help);

/// Runs the study and prints its answer. Returns the exit status.
int answer_question(const Arguments& arguments, World& world, planning::Request request);

/// The answer's warnings go to stderr.
void print_answer(const planning::Answer& answer, bool as_json);

}  // namespace faultline::cli

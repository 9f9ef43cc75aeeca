#pragma once

#include "faultline/planning/question.hpp"
#include "planning/design_runner.hpp"
#include "planning/json.hpp"

namespace faultline::planning {

struct Findings {
  Page page;
  Json json = Json::object();
  std::vector<Array> arrays;
  std::string winner;  // a scenario to write beside the result, if there is one
};

/// Asks the question, and adds the fields and warnings that every study has.
Findings findings_of(const Question& question, DesignRunner& runner, Shard shard);

/// Writes a study's result file, and returns what it shows.
Answer write_findings(const std::filesystem::path& draft, const Question& question,
                      const Findings& findings, StudyState state);

}  // namespace faultline::planning

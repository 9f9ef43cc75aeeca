#pragma once

#include "faultline/planning/question.hpp"
#include "planning/json.hpp"

namespace faultline::planning {

struct Findings {
  Page page;
  Json json = Json::object();
  std::vector<Array> arrays;
  std::string winner;  // a scenario to write beside the result, if there is one
};

}  // namespace faultline::planning

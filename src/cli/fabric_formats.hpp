#pragma once

#include "faultline/fabric/survey.hpp"
#include "faultline/store/file.hpp"

namespace faultline::cli {

struct FabricView {
  const Scenario& scenario;
  const FabricPlan& plan;  // routed by C4P
  std::vector<GivenFault> faults;
  std::vector<FabricSurvey> surveys;  // in the order of Routing
};

std::string fabric_text(const FabricView& view);
std::string fabric_json(const FabricView& view);

void write_path_plan(const FabricView& view, bool as_json, File file);

}  // namespace faultline::cli

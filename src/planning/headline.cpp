#include "planning/headline.hpp"

#include <algorithm>
#include <cmath>

namespace faultline::planning {

std::vector<std::string> headline_measures(const Base& base) {
  // The JSON of a study always has these fields, even where they are null.
  std::vector<std::string> names{"service_reliability", "goodput",   "completion_time", "cost",
                                 "sla_breach",          "sla_credit"};
  for (const Measure& measure : base.simulation->measures) {
    if (measure.prominence == Prominence::headline &&
        std::ranges::count(names, measure.path()) == 0) {
      names.push_back(measure.path());
    }
  }
  return names;
}

std::vector<std::string> without_single_groups(std::vector<std::string> measures) {
  std::erase_if(measures, [](const std::string& name) { return name.starts_with("jobs."); });
  return measures;
}

std::vector<std::string> defined_in(const std::vector<Reading>& readings,
                                    std::vector<std::string> measures) {
  std::erase_if(measures, [&](const std::string& name) {
    return std::all_of(readings.begin(), readings.end(),
                       [&](const Reading& each) { return std::isnan(each[name].mean.value); });
  });
  return measures;
}

}  // namespace faultline::planning

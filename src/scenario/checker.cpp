#include "scenario/checker.hpp"

#include <fmt/format.h>

#include "faultline/core/text.hpp"
#include "scenario/core_tables.hpp"

namespace faultline {

void Checker::require_unit(Unit unit, const std::string& key) {
  std::vector<std::string> missing;
  if ((unit == Unit::rack || unit == Unit::pod) && !given("cluster.nodes_per_rack")) {
    missing.emplace_back("cluster.nodes_per_rack");
  }
  if (unit == Unit::pod && !given("cluster.racks_per_pod")) {
    missing.emplace_back("cluster.racks_per_pod");
  }
  if (missing.empty()) return;
  report(key, fmt::format("the cluster has no {}s", name_of(unit)),
         "add " + listed(missing, "and"));
}

void Checker::require_usable_name(const std::string& name, const std::string& key) {
  if (!name.empty() && name.size() <= limits::name_bytes && printable(name) == name) return;
  report(key, "not a usable name",
         fmt::format("use 1 to {} bytes with no control characters", limits::name_bytes));
}

void Checker::reserve_mode_name(const std::string& name, const std::string& use) {
  for (const FailureSpec& mode : scenario_.failures) {
    if (mode.name != name) continue;
    refuse(mode.key(), use + " are reported under this name", "rename the mode");
  }
}

void check_consistency(const Scenario& scenario, Problems& problems) {
  Checker checker(scenario, problems);
  check_core_tables(scenario, checker);
  for (const FailureSpec& mode : scenario.failures) {
    const std::string key = mode.key() + ".";
    check_core_of_mode(mode, key, checker);
    for (const Mechanism& mechanism : mechanisms()) {
      if (mechanism.check_mode != nullptr) mechanism.check_mode(scenario, mode, key, checker);
    }
  }
  for (const Mechanism& mechanism : mechanisms()) {
    if (mechanism.check != nullptr) mechanism.check(scenario, checker);
  }
}

}  // namespace faultline

#include "faultline/scenario/scenario.hpp"

#include <algorithm>

#include "faultline/core/limits.hpp"
#include "scenario/keys.hpp"

namespace faultline {

std::string name_of(Unit unit) { return units().name(unit); }

std::string FailureSpec::key() const { return dotted("failure", name); }

Duration Scenario::horizon() const {
  constexpr double times_the_work = 100;
  return run.horizon.value_or(
      std::min(times_the_work * job.work.value_or(Duration{}), Duration{limits::longest_hours}));
}

Problem Scenario::problem(const std::string& key, std::string what, std::string remedy) const {
  std::string around = key;
  while (!around.empty() && !origins.contains(around)) {
    const std::size_t dot = around.rfind('.');
    around.resize(dot == std::string::npos ? 0 : dot);
  }
  const auto found = origins.find(around);
  return {found == origins.end() ? Origin{} : found->second, key, std::move(what),
          std::move(remedy)};
}

}  // namespace faultline

#pragma once

#include <set>
#include <string>

#include "faultline/scenario/scenario.hpp"

namespace faultline {

/// Collects the problems that involve several keys, once each key has been read on its own.
class Checker {
 public:
  Checker(const Scenario& scenario, Problems& problems) : scenario_(scenario), problems_(problems) {
    for (const Problem& problem : problems) invalid_.insert(problem.key);
  }

  /// Whether the user wrote the key or table, or the workload supplied it.
  [[nodiscard]] bool given(const std::string& key) const {
    return scenario_.origins.contains(key) || scenario_.derived.contains(key);
  }

  /// Whether the key, or one inside it, could not be read. Its field must then not be trusted.
  [[nodiscard]] bool invalid(const std::string& key) const {
    const auto inner = invalid_.lower_bound(key + ".");
    return invalid_.contains(key) || (inner != invalid_.end() && inner->starts_with(key + "."));
  }

  /// Whether `cluster.nodes` and `job.nodes` are known, so that other keys can be held to them.
  [[nodiscard]] bool knows_sizes() const {
    return !invalid("cluster") && !invalid("job") && scenario_.job.nodes > 0;
  }

  void report(const std::string& key, std::string what, std::string remedy) {
    problems_.push_back(scenario_.problem(key, std::move(what), std::move(remedy)));
  }

  void report(Problem problem) { problems_.push_back(std::move(problem)); }

  [[nodiscard]] const Problems& problems() const { return problems_; }

  /// Reports `key` only if it is given.
  void refuse(const std::string& key, std::string what, std::string remedy) {
    if (given(key)) report(key, std::move(what), std::move(remedy));
  }

  void refuse_unless(bool allowed, const std::string& key, std::string what, std::string remedy) {
    if (!allowed) refuse(key, std::move(what), std::move(remedy));
  }

  /// Reports `key` if the cluster has no such unit.
  void require_unit(Unit unit, const std::string& key);

  /// Reports `key` unless `name` can stand for a mode, a job or a team in the results.
  void require_usable_name(const std::string& name, const std::string& key);

  /// Refuses a failure mode with this name, under which the results report `use` instead.
  void reserve_mode_name(const std::string& name, const std::string& use);

 private:
  const Scenario& scenario_;
  Problems& problems_;
  std::set<std::string> invalid_;
};

/// Runs the checks of the core tables, of each failure mode and of each mechanism.
void check_consistency(const Scenario& scenario, Problems& problems);

}  // namespace faultline

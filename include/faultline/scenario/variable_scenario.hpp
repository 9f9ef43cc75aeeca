#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "faultline/scenario/scenario.hpp"

namespace faultline {

/// The field of a scenario that holds the number of one key. Durations are in hours.
struct Variable {
  std::variant<double*, Duration*, std::int64_t*> field;
  double least = 0;
  double most = 0;
  const DistributionSpec* distribution = nullptr;  // if the key is one of its parameters
  std::optional<std::size_t> mode{};               // if the key is in a failure mode
  std::vector<std::string> path{};

  [[nodiscard]] double value() const;
  [[nodiscard]] bool is_time() const { return std::holds_alternative<Duration*>(field); }
  [[nodiscard]] bool is_whole() const { return std::holds_alternative<std::int64_t*>(field); }

  /// Sets the value, rounded if it must be whole. Returns false, with no change, if it is invalid.
  bool set(double number) const;  // NOLINT(modernize-use-nodiscard): some callers know that it does

  /// Returns p such that the value is proportional to (failure rate)^p: 1 for afr, -1 for mtbf.
  [[nodiscard]] double power_of_rate() const;
};

/// A copy of a scenario in which numbers can be changed far faster than text can be parsed.
/// The micro-batch and the chunks of its workload stay as they were chosen at first.
class VariableScenario {
 public:
  explicit VariableScenario(Scenario scenario);
  VariableScenario(const VariableScenario&) = delete;
  VariableScenario& operator=(const VariableScenario&) = delete;
  ~VariableScenario();

  /// Returns nothing unless the key holds one number or duration. The result points into this
  /// object.
  std::optional<Variable> variable(const std::string& key);

  /// Recomputes the keys that are derived from the variables, and returns any problems. Pass
  /// `check` as false to skip the checks across keys, if the values are known to be consistent.
  Problems update(bool check);

  [[nodiscard]] const Scenario& scenario() const { return scenario_; }

 private:
  struct Tables;

  void follow_job_workloads(const Variable& variable);

  Scenario scenario_;
  std::unique_ptr<Tables> tables_;
  std::vector<std::pair<std::string, const DistributionSpec*>> uniform_;  // by key
  std::optional<Duration> work_at_factor_1_;  // if step_factor varies, and job.work follows it
  bool changes_workload_ = false;
  bool changes_progress_ = false;
};

}  // namespace faultline

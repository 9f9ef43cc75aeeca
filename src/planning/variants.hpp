#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "faultline/scenario/scenario.hpp"
#include "scenario/node.hpp"

namespace faultline::planning {

/// One scenario under one set of settings after another. Where they concern a single failure mode,
/// only that mode is read again, so the cost does not grow with the number of modes.
class Variants {
 public:
  explicit Variants(std::string toml);

  /// Each setting is KEY=VALUE. The scenario is valid until the next call, and has no `run.rare`,
  /// as studies sample plainly. Throws InputError.
  const Scenario& with(const std::vector<std::string>& settings);

  /// The same, after learning from its [today] if it has yet to.
  const Scenario& learned_with(const std::vector<std::string>& settings);

 private:
  /// The index of the mode that all `settings` lie in, if there is one.
  [[nodiscard]] std::optional<std::size_t> lone_mode(
      const std::vector<std::string>& settings) const;

  /// Null if the scenario must be read whole, which also finds all that is wrong with it.
  const Scenario* with_mode(std::size_t mode, const std::vector<std::string>& settings);

  std::string toml_;
  std::string without_modes_;
  Node modes_;
  std::map<std::string, std::string> prior_lines_;  // by mode
  std::vector<PriorSpec> priors_;
  std::optional<Scenario> base_;  // mode number `changed_` in it has replaced `unchanged_`
  std::size_t changed_ = 0;
  FailureSpec unchanged_;
  Scenario whole_;
};

}  // namespace faultline::planning

#pragma once

#include <array>

#include "faultline/planning/question.hpp"

namespace faultline::planning {

/// A parameter, with a lower and a higher value than the scenario's.
struct Lever {
  std::string name;
  std::array<std::vector<std::string>, 2> settings;  // KEY=VALUE
  std::array<std::string, 2> labels;
  std::string stated{};  // the label of the scenario's own value

  /// The side that is better by its nature, for when the figures cannot tell.
  [[nodiscard]] std::size_t usually_better() const;
};

/// The settings that give `count` spares. The pools keep their shares, and still add up.
std::vector<std::string> spare_settings(const Scenario& scenario, std::int64_t count);

/// Divides and multiplies the value of each key by `factor`; "spares" stands for the nodes beyond
/// the job's. With no keys it takes the spares, and every rate, time and count of crews that
/// engineering can change. Throws InputError.
std::vector<Lever> levers_of(const Base& base, const std::vector<std::string>& keys, double factor);

}  // namespace faultline::planning

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "faultline/core/input_error.hpp"
#include "faultline/scenario/prior.hpp"

// The tables [sweep], [optimize] and [prior]. Only the last is part of the resolved scenario.

namespace faultline {

/// One axis of a grid: a key, or several that change together.
struct Variation {
  std::vector<std::string> keys;
  std::vector<std::vector<std::string>> values;  // for each step, one TOML value for each key
  Origin origin;
};

/// Reads what follows --vary: KEY=A,B,C, KEY=FROM:TO:STEP, KEY=FROM:TO:xFACTOR or KEY=[A, B].
/// Throws InputError.
Variation parse_variation(const std::string& text);

/// An objective or a requirement. It is parsed later, once the scenario's measures are known.
struct Phrase {
  std::string text;
  Origin origin;
};

struct OptimizeSpec {
  std::optional<Phrase> objective;
  std::vector<Phrase> require;
  std::vector<Variation> vary;
};

struct PlanningSpec {
  std::vector<Variation> sweep;
  OptimizeSpec optimize;
  std::vector<PriorSpec> priors;
};

}  // namespace faultline

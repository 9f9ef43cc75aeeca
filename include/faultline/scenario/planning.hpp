#pragma once

#include <optional>
#include <string>
#include <vector>

#include "faultline/core/input_error.hpp"
#include "faultline/scenario/prior.hpp"

// What a scenario asks of faultline sweep and optimize, which is no part of the resolved scenario;
// and its doubt about its own values, which is.

namespace faultline {

/// One axis of a grid: a key, or several that change together.
struct Variation {
  std::vector<std::string> keys;
  std::vector<std::vector<std::string>> values;  // as TOML; at each step, one for each key
  Origin origin;
};

/// Reads what follows --vary: KEY=A,B,C, KEY=FROM:TO:STEP, KEY=FROM:TO:xFACTOR or KEY=[A, B].
/// Throws InputError.
Variation parse_variation(const std::string& text);

/// Text that is understood only once the measures are known.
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

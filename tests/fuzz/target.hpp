#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace faultline::fuzz {

using Inputs = std::vector<std::string>;

/// A reader of users' input, together with the code that uses what it has accepted.
struct Target {
  std::string_view name;

  /// Returns false if the reader refused the input with a reason. Any exception is a bug.
  bool (*accepts)(const std::string& input);

  /// Good inputs, to be mutated.
  Inputs (*seeds)();

  int quick_mutations;  // in the ordinary tests
};

std::vector<Target> scenario_targets();
std::vector<Target> telemetry_targets();
std::vector<Target> stored_targets();
std::vector<Target> job_trace_targets();

inline std::vector<Target> all_targets() {
  std::vector<Target> all;
  for (const auto& some :
       {scenario_targets(), telemetry_targets(), stored_targets(), job_trace_targets()}) {
    all.insert(all.end(), some.begin(), some.end());
  }
  return all;
}

/// `input` with one change, which may borrow from `other`. The same seed makes the same change.
std::string mutated(std::string input, std::string_view other, std::uint64_t seed);

}  // namespace faultline::fuzz

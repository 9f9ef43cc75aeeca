#pragma once

#include <string>
#include <vector>

#include "diagnosis/activity.hpp"
#include "diagnosis/delay_matrix.hpp"
#include "faultline/diagnosis/diagnosis.hpp"

namespace faultline::diagnosis {

/// The evidence that all searches read, and what they have made of it so far.
struct Context {
  const Telemetry& telemetry;
  Thresholds thresholds;
  Activity activity;

  DelayMatrix matrix{};
  std::vector<Finding> findings{};
  std::vector<std::string> notes{};
  bool inconclusive = false;  // without a finding, the job still cannot be called healthy

  void mark_inconclusive(std::string why) {
    notes.push_back(std::move(why));
    inconclusive = true;
  }
};

/// Runs every search that dumps allow.
void examine_dumps(Context& context);

void find_hangs(Context& context);

// Each returns how many ranks, connections or communicators it could judge.
std::size_t find_stragglers(Context& context);
std::size_t find_slow_connections(Context& context);
std::size_t find_slow_communicators(Context& context);

}  // namespace faultline::diagnosis

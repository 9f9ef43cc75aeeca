#pragma once

#include <string>
#include <vector>

#include "diagnosis/activity.hpp"
#include "diagnosis/delay_matrix.hpp"
#include "faultline/diagnosis/diagnosis.hpp"

namespace faultline::diagnosis {

/// The evidence that all searches read, and what they have made of it so far.
struct Case {
  const Telemetry& telemetry;
  Thresholds thresholds;
  Activity activity;

  DelayMatrix matrix{};
  std::vector<Finding> findings{};
  std::vector<std::string> notes{};
  bool in_doubt = false;  // without a finding, the job still cannot be called healthy

  void doubt(std::string why) {
    notes.push_back(std::move(why));
    in_doubt = true;
  }
};

/// Every search that dumps allow.
void examine_dumps(Case& at);

void find_hangs(Case& at);

// Each returns how many ranks, connections or communicators it could judge.
std::size_t find_stragglers(Case& at);
std::size_t find_slow_connections(Case& at);
std::size_t find_slow_communicators(Case& at);

}  // namespace faultline::diagnosis

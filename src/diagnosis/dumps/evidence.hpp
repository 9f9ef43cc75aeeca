#pragma once

#include <array>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "diagnosis/activity.hpp"
#include "faultline/diagnosis/diagnosis.hpp"

namespace faultline::diagnosis {

/// What dumps tell beyond each rank's last state, which is in Telemetry::collectives.
struct DumpEvidence {
  std::uint64_t calls = 0;
  bool ran = false;  // some collective is known to have been entered

  std::map<RankId, std::string> stopped;  // ranks that only seem to wait, and what shows it
  std::set<RankId> outdated;              // ranks whose dumps are older than the others'
  std::set<RankId> overwritten;           // ranks whose buffers have lost unfinished calls
  std::vector<std::string> doubts;
  bool hides_transfers = false;  // Gloo has had sends and receives, of which it records none
  bool of_one_moment = true;     // if false, no hang can be diagnosed
  std::map<std::size_t, std::string> awaited_calls;  // by communicator
  std::set<std::size_t> uncounted;  // channels whose ends may wait for different messages

  std::vector<Finding> mismatches;
  std::set<RankId> in_mismatch;  // ranks that a mismatch stalls, which explains what they did next

  std::vector<Activity::Group> timed;        // by communicator; empty without timings
  double timing_error = 0;                   // differences below this many seconds are ignored
  std::string untimed;                       // why there are no timings
  std::vector<std::array<RankId, 2>> links;  // ranks that send to each other

  /// True if only a deadlock is left to explain waits that lead to no culprit.
  [[nodiscard]] bool may_be_deadlock() const {
    return in_mismatch.empty() && outdated.empty() && overwritten.empty();
  }
};

}  // namespace faultline::diagnosis

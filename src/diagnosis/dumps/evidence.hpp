#pragma once

#include <array>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "diagnosis/activity.hpp"
#include "faultline/diagnosis/diagnosis.hpp"

namespace faultline::diagnosis {

/// What dumps tell beside where each rank stands, which is in Telemetry::collectives.
struct DumpEvidence {
  std::uint64_t calls = 0;
  bool ran = false;  // some collective is known to have been entered

  std::map<RankId, std::string> stopped;  // ranks that only seem to wait, and what shows it
  std::set<RankId> outdated;              // others have got past what their dumps show
  std::set<RankId> overwritten;           // their buffers have lost calls that never finished
  std::vector<std::string> doubts;
  bool hides_transfers = false;  // Gloo has had sends and receives, of which it records none
  bool of_one_moment = true;     // or else no hang can be told
  std::map<std::size_t, std::string> awaited_calls;  // by communicator
  std::set<std::size_t> uncounted;  // sends in batches, whose ends may wait for unlike messages

  std::vector<Finding> mismatches;
  std::set<RankId> in_mismatch;  // one that stalls them accounts for whatever they did next

  std::vector<Activity::Group> timed;        // by communicator; empty without timings
  double timing_error = 0;                   // seconds that are too few to tell anything
  std::string untimed;                       // why there are none
  std::vector<std::array<RankId, 2>> links;  // ranks that send to each other

  /// Nothing else accounts for waits that lead to no culprit.
  [[nodiscard]] bool can_show_a_circle() const {
    return in_mismatch.empty() && outdated.empty() && overwritten.empty();
  }
};

}  // namespace faultline::diagnosis

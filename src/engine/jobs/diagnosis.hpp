#pragma once

#include <algorithm>
#include <vector>

#include "engine/fault.hpp"
#include "faultline/engine/model.hpp"
#include "faultline/random/variate_stream.hpp"

namespace faultline {

/// The result of diagnosing one fault: how long it takes, and which node is blamed.
struct Verdict {
  double detect = 0;  // may be never
  double diagnose = 0;
  Blame blame;
  bool by_c4d = false;
};

/// The policy that finds faults: C4D where it is on and can, and otherwise people.
class Diagnosis {
 public:
  Diagnosis(const JobModel& job, const std::vector<Mode>& modes);

  void restart(TrajectoryKey key);

  /// `detect` and `diagnose` are draws of the mode's own times, which the policy may replace.
  Verdict judge(const Mode& mode, double detect, double diagnose);

  /// Computing time until a fault that stayed in the job strikes again.
  double until_relapse() { return relapses_.next(); }

 private:
  Verdict by_people(const Mode& mode, double detect, double diagnose);

  const DiagnosisPlan& plan_;
  bool people_can_fail_;  // to find a fault, or its node
  bool has_c4d_ = false;
  VariateStream relapses_;
  VariateStream isolations_;
  std::optional<VariateStream> group_searches_;
  std::array<std::optional<VariateStream>, syndrome_count + 1> c4d_detections_;
  Stream people_;
  Stream c4d_;
};

}  // namespace faultline

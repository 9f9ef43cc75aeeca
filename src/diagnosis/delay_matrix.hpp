#pragma once

#include <string>
#include <vector>

#include "diagnosis/series.hpp"
#include "faultline/diagnosis/telemetry.hpp"

namespace faultline::diagnosis {

struct Cell {
  RankId source = 0;
  RankId destination = 0;
  bool local = false;  // within one node
  bool stuck = false;  // its latest transfer has not finished
  Series series{};     // empty if no other connections are like it
  Judgement judgement{};
};

/// A cell for each connection that has a transfer, sorted by source and then destination.
using DelayMatrix = std::vector<Cell>;

/// A transfer is compared with those of about its size that also do, or do not, leave their node.
DelayMatrix delay_matrix(const Telemetry& telemetry, double threshold,
                         std::vector<std::string>& notes);

}  // namespace faultline::diagnosis

#pragma once

#include <optional>
#include <vector>

#include "diagnosis/case.hpp"
#include "diagnosis/race.hpp"

namespace faultline::diagnosis {

/// One rank's computing against that of the other members of one communicator.
struct Comparison {
  std::size_t communicator = 0;
  Judgement judgement;
  bool heavier_stage = false;  // it is slower than other stages, and has been from the start
};

struct Comparisons {
  std::vector<std::optional<Comparison>> by_rank;  // the one that tells most, if any decides
  std::vector<Latecomer> latecomers;               // by communicator
};

Comparisons compare_ranks(const Case& at, std::span<const Activity::Group> groups);

}  // namespace faultline::diagnosis

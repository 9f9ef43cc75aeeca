#pragma once

#include <optional>
#include <vector>

#include "diagnosis/context.hpp"
#include "diagnosis/peer_timings.hpp"

namespace faultline::diagnosis {

/// One rank's computing against that of the other members of one communicator.
struct Comparison {
  std::size_t communicator = 0;
  Judgement judgement;
  bool heavier_stage = false;  // it is slower than other stages, and has been from the start
};

struct Comparisons {
  std::vector<std::optional<Comparison>> by_rank;  // the most informative one, if any is decisive
  std::vector<Latecomer> latecomers;               // by communicator
};

Comparisons compare_ranks(const Context& context, std::span<const Activity::Group> groups);

}  // namespace faultline::diagnosis

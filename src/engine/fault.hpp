#pragma once

#include <cstdint>
#include <limits>

namespace faultline {

inline constexpr double never = std::numeric_limits<double>::infinity();

/// One mode firing on one unit.
struct Fault {
  static constexpr std::uint32_t no_clock = UINT32_MAX;

  std::uint32_t mode;
  std::uint32_t unit;
  std::uint32_t first_node;
  std::uint32_t clock;  // to be renewed, if the mode ages
};

/// A fault that happens unless thinning rejects it. It has drawn its luck already, so a change of
/// policy that rejects it leaves every other candidate alone.
struct Candidate {
  double time;
  Fault fault;
  std::uint64_t luck;
};

}  // namespace faultline

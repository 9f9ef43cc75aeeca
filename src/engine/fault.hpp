#pragma once

#include <cstdint>
#include <limits>

#include "faultline/engine/model.hpp"

namespace faultline {

inline constexpr double never = std::numeric_limits<double>::infinity();

/// One mode firing on one unit.
struct Fault {
  static constexpr std::uint32_t no_clock = UINT32_MAX;

  std::uint32_t mode;
  std::uint32_t unit;
  std::uint32_t first_node;
  std::uint32_t clock;  // to be renewed, if the mode ages

  [[nodiscard]] Fault without_clock() const { return {mode, unit, first_node, no_clock}; }
};

/// Of a mode whose faults take one node each. Of a GPU mode it is the node's first GPU.
inline Fault fault_of_node(const Model& model, std::uint32_t mode, std::uint32_t node) {
  return {mode, node * model.modes[mode].units_per_site, node, Fault::no_clock};
}

/// Who is taken out for a fault.
struct Blame {
  enum On : std::uint8_t { culprit, bystander, nobody };
  On on = culprit;
  bool with_group = false;
};

/// The end of a task of repair.
struct Mended {
  enum State : std::uint8_t { under_way, cured, uncured, replaced };
  Fault fault;
  State state;
};

/// A fault that happens unless thinning rejects it. It has drawn its luck already, so a change of
/// policy that rejects it leaves every other candidate alone.
struct Candidate {
  double time;
  std::uint64_t luck;
  Fault fault;  // in a half of its own, or a copy of it would wait for two stores
};

}  // namespace faultline

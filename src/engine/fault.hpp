#pragma once

#include <cstdint>
#include <limits>

#include "faultline/engine/model.hpp"

namespace faultline {

inline constexpr double never = std::numeric_limits<double>::infinity();

/// What a fault came from, where that matters later: the clock of an ageing unit, which its repair
/// renews, or an entry of a replayed log, which has its time in repair. It fits in four bytes, as
/// the fast loops copy faults all the time.
class FaultOrigin {
 public:
  constexpr FaultOrigin() = default;
  static constexpr FaultOrigin ageing_clock(std::uint32_t index) { return FaultOrigin(index); }
  static constexpr FaultOrigin log_entry(std::uint32_t index) {
    return FaultOrigin(index | logged);
  }

  [[nodiscard]] constexpr bool is_clock() const { return bits_ < logged; }
  [[nodiscard]] constexpr std::uint32_t index() const { return bits_ & ~logged; }

 private:
  static constexpr std::uint32_t logged = 1U << 31;
  constexpr explicit FaultOrigin(std::uint32_t bits) : bits_(bits) {}

  std::uint32_t bits_ = UINT32_MAX;
};

/// One mode firing on one unit.
struct Fault {
  std::uint32_t mode = 0;
  std::uint32_t unit = 0;
  std::uint32_t first_node = 0;
  FaultOrigin origin{};

  [[nodiscard]] bool has_clock() const { return origin.is_clock(); }
  [[nodiscard]] std::uint32_t clock() const { return origin.index(); }

  /// A copy whose repair renews no clock, for a fault that strikes a second time.
  [[nodiscard]] Fault without_clock() const {
    return has_clock() ? Fault{mode, unit, first_node} : *this;
  }
};

/// A fault of a mode that takes single nodes. For a GPU mode it strikes the node's first GPU.
inline Fault fault_of_node(const Model& model, std::uint32_t mode, std::uint32_t node) {
  return {mode, node * model.cluster.modes[mode].units_per_site, node};
}

/// Which node diagnosis takes out for a fault.
struct Blame {
  enum On : std::uint8_t { culprit, bystander, nobody };
  On on = culprit;
  bool with_group = false;  // the suspect's neighbours go out with it

  [[nodiscard]] bool takes_innocents() const { return on == bystander || with_group; }
};

/// The end of one task of a repair.
struct RepairEnd {
  enum State : std::uint8_t { under_way, cured, uncured, replaced };
  Fault fault;
  State state = under_way;
};

/// A fault that happens unless thinning rejects it. The candidate brings its own acceptance draw,
/// so a change of policy that rejects it leaves every other candidate alone.
struct Candidate {
  double time = 0;
  std::uint64_t acceptance_draw = 0;
  Fault fault;  // last, in 16 bytes of its own, or a copy of it would wait for two stores
};

}  // namespace faultline

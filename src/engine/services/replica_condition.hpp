#pragma once

#include "faultline/engine/service_outcome.hpp"

namespace faultline {

/// All that requests notice of one replica.
struct ReplicaCondition {
  enum class State : std::uint8_t {
    absent,      // it is not wanted
    down,        // it gets no requests
    undetected,  // it has stopped, but still gets its share
    serving,
    corrupting,  // it serves, and its answers are wrong
  };

  State state = State::absent;
  std::uint32_t cause = missed_by_demand;  // a MissCause, for whatever is amiss
  double slowdown = 1;

  bool operator==(const ReplicaCondition&) const = default;
  [[nodiscard]] bool answers() const { return state >= State::serving; }
};

}  // namespace faultline

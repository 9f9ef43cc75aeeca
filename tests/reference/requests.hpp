#pragma once

#include <vector>

#include "reference/laws.hpp"

// A plain simulation of a service's single requests, with none of the engine's queueing formulas.
// Times are in seconds.

namespace faultline::reference {

struct ReplicaChange {
  enum State { off, undetected, on };

  double time;
  std::size_t stage;
  std::uint32_t replica;
  State state;
  bool crashes = false;  // its requests in progress are lost; otherwise it finishes them
  double slowdown = 1;
};

struct DemandChange {
  double time;
  double rate;
};

/// What became of the requests that arrived in the window.
struct RequestCounts {
  double requests = 0;
  double on_time = 0;
  double unanswered = 0;
  double cut_off = 0;  // the part of those that were in progress on a replica when it crashed
};

/// The simulation begins empty at `start`, and counts the arrivals between `from` and `to`.
struct RequestWindow {
  double start;
  double from;
  double to;
};

/// Gaps between arrivals are gamma variates. Each stage has one queue, from which a request goes to
/// the emptiest replica. A replica prefills one request at a time, and all that it decodes advance
/// together. A request leaves the queue after `patience`, or after twice the wait that its
/// objective allows if that is longer. A plain count of input tokens is exact, and one of output
/// tokens is the mean of an exponential. Both lists are in order of time.
RequestCounts simulate_requests(const ServiceSpec& service, const std::vector<DemandChange>& demand,
                                const std::vector<ReplicaChange>& replicas, RequestWindow window,
                                Random& random);

}  // namespace faultline::reference

#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "faultline/core/range.hpp"

namespace faultline {

/// A rank's request for more trajectories.
struct LeaseRequest {
  std::uint64_t count;
  std::uint64_t after;  // it has room only once all trajectories before this one are done
};

/// The root's record of who samples what. It leases trajectories in order, and tracks the prefix
/// in which all are done. Only that prefix is ever tallied, so a stop leaves no holes.
class Dispatcher {
 public:
  struct Lease {
    int rank;
    Range range;
  };

  Dispatcher(Range wanted, int ranks);

  void request(int rank, LeaseRequest request);
  void report_done(Range range);

  /// Answers one request, if any can be answered.
  std::optional<Lease> next_lease();

  /// Leases nothing more.
  void pause() { end_ = next_; }

  /// Also gives up all that is not in the prefix yet.
  void stop() { end_ = next_ = prefix_; }

  [[nodiscard]] std::uint64_t prefix() const { return prefix_; }
  [[nodiscard]] bool finished() const { return prefix_ == end_; }

 private:
  struct Waiting {
    int rank;
    std::uint64_t count;
  };

  std::uint64_t prefix_;
  std::uint64_t next_;
  std::uint64_t end_;
  std::uint64_t ranks_;
  std::map<std::uint64_t, std::uint64_t> done_;    // first to end, beyond the prefix
  std::multimap<std::uint64_t, Waiting> waiting_;  // by LeaseRequest::after
};

}  // namespace faultline

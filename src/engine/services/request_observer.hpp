#pragma once

#include "engine/services/replica_condition.hpp"

namespace faultline {

/// Sees the requests of the services in the measured time.
class RequestObserver {
 public:
  virtual void requests(std::uint32_t /*service*/, const ServiceStep& /*step*/, double /*until*/) {}

  /// So many requests between the two times were missed, by a MissCause. Answers that a crash
  /// cuts off are told only here, and are in no step.
  virtual void requests_missed(std::uint32_t /*service*/, std::uint32_t /*cause*/, double /*from*/,
                               double /*to*/, double /*missed*/) {}

  /// A replica has a new condition. This is called before time 0 too. A later replica may have the
  /// `id` of one that is absent.
  /// The tests replay these changes with single requests.
  virtual void replica(std::uint32_t /*service*/, std::size_t /*stage*/, std::uint32_t /*id*/,
                       const ReplicaCondition& /*condition*/, double /*now*/) {}

 protected:
  ~RequestObserver() = default;
};

}  // namespace faultline

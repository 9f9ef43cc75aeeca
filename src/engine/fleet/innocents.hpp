#pragma once

#include <vector>

#include "engine/cluster/node_health.hpp"
#include "engine/fault.hpp"
#include "engine/fleet/placement.hpp"

namespace faultline {

/// Picks the healthy nodes of the job that a wrong diagnosis, or one of a whole group, takes out.
class Innocents {
 public:
  Innocents(const Model& model, const Placement& placement, const NodeHealth& health)
      : model_(model),
        placement_(placement),
        health_(health),
        can_err_(model.job.diagnosis.can_err()) {}

  void restart(TrajectoryKey key) {
    static constexpr Purpose purpose("nodes that are blamed wrongly");
    if (can_err_) bystanders_ = Stream(key, purpose);
  }

  /// The working nodes of the job, other than the faulty one, that `blame` takes out.
  const std::vector<Fault>& of(const Fault& fault, Blame blame);

 private:
  [[nodiscard]] bool works_in_job(std::uint32_t node) const {
    return placement_.held(node) && health_.works(node);
  }

  const Model& model_;
  const Placement& placement_;
  const NodeHealth& health_;
  bool can_err_;
  Stream bystanders_;
  std::vector<Fault> innocents_;
};

}  // namespace faultline

#pragma once

#include <algorithm>
#include <vector>

#include "engine/drivers/shared_cluster.hpp"
#include "faultline/engine/shared_model.hpp"
#include "reference/requests.hpp"

namespace faultline::test {

/// The first service in one of the engine's trajectories: its demand and replicas, for the
/// simulation of single requests to replay, and what the engine made of them. Times are in seconds.
class ServiceHistory final : SharedObserver {
 public:
  ServiceHistory(const Model& model, TrajectoryKey key) : model_(model) {
    SharedClusterSampler(model, this).run(key, [](std::uint64_t) { return true; });
    demand.front().time = -HUGE_VAL;
  }

  /// What the engine says of the requests that arrive between two times.
  [[nodiscard]] reference::RequestCounts by_engine(double from, double to) const {
    reference::RequestCounts counts;
    auto step = std::ranges::upper_bound(steps_, from, {}, &Step::until);
    for (double time = from; step != steps_.end() && time < to; time = step++->until) {
      const double seconds = std::min(to, step->until) - time;
      counts.requests += seconds * step->demand;
      counts.on_time += seconds * step->on_time;
    }
    for (const auto& [time, answers] : cut_off_) {
      if (time >= from && time < to) counts.on_time -= answers;
    }
    return counts;
  }

  std::vector<reference::DemandChange> demand;
  std::vector<reference::ReplicaChange> replicas;

 private:
  struct Step {
    double demand;
    double on_time;
    double until;
  };

  void requests(std::uint32_t service, const ServiceStep& step, double until) override {
    if (service > 0) return;
    steps_.push_back({step.demand / seconds_per_hour, step.on_time / seconds_per_hour,
                      until * seconds_per_hour});
    reached_ = until;
    demand.push_back({step.time * seconds_per_hour, step.demand / seconds_per_hour});
  }

  void requests_missed(std::uint32_t service, std::uint32_t /*cause*/, double from, double to,
                       double missed) override {
    if (service == 0 && from < reached_)
      cut_off_.emplace_back((from + to) / 2 * seconds_per_hour, missed);
  }

  void replica(std::uint32_t service, std::size_t stage, std::uint32_t id,
               const ReplicaCondition& condition, double now) override {
    using Change = reference::ReplicaChange;
    if (service > 0) return;
    const bool is_undetected = condition.state == ReplicaCondition::State::undetected;
    const bool is_stopped =
        !condition.answers() && condition.cause >= missed_by_first_mode &&
        model_.cluster.modes[condition.cause - missed_by_first_mode].loses_work();
    replicas.push_back({.time = now > 0 ? now * seconds_per_hour : -HUGE_VAL,
                        .stage = stage,
                        .replica = id,
                        .state = condition.answers() ? Change::on
                                 : is_undetected     ? Change::undetected
                                                     : Change::off,
                        .crashes = is_stopped,
                        .slowdown = condition.slowdown});
  }

  void taken_out(const Fault& /*fault*/, double /*now*/) override {}
  void found_in_repair(const RepairTask& /*task*/, double /*struck*/) override {}
  void repaired(const Fault& /*fault*/, double /*now*/) override {}
  void phase(const JobState& /*job*/, double /*now*/) override {}
  void main_job_ends(const Outcome& /*outcome*/) override {}

  const Model& model_;
  std::vector<Step> steps_;
  double reached_ = 0;  // in hours; misses before it are answers that were cut off
  std::vector<std::pair<double, double>> cut_off_;
};

}  // namespace faultline::test

#pragma once

#include <vector>

#include "engine/services/request_observer.hpp"
#include "engine/services/stage.hpp"
#include "engine/services/step_cursor.hpp"

namespace faultline {

/// Follows the requests of one service through a trajectory. Its driver tells it of each change of
/// a replica, and it catches up with the demand only then, so a step of the demand is no event.
class Service {
 public:
  /// Follows `model.shared->services[index]`. `observer` may be null.
  Service(const Model& model, std::uint32_t index, RequestObserver* observer);

  /// Begins a trajectory, with no replica.
  void restart();

  void change_replica(std::size_t stage, const ReplicaCondition& from, const ReplicaCondition& to,
                      double now) {
    catch_up(now);
    stages_[stage].change(from, to);
  }

  /// A replica of that slowdown stops with no warning. Call this before change_replica().
  void cut_off_answers(std::size_t stage, double slowdown, std::uint32_t cause, double now);

  void add_nodes(std::int64_t nodes, double now) {
    catch_up(now);
    nodes_ += nodes;
  }

  /// Requests are followed only between these two. `monday` is the time of some Monday 00:00.
  void begin_measuring(double monday);
  const ServiceOutcome& end_measuring(double now);

 private:
  void catch_up(double now) {
    while (now_ < now) pass_time(now);
  }

  /// Goes on for as long as all rates stay the same.
  void pass_time(double latest);
  void miss(std::uint32_t cause, double from, double to, double requests);

  std::uint32_t index_;
  RequestObserver* observer_;
  std::vector<ServiceStage> stages_;
  StepCursor demand_;
  std::size_t causes_;
  double now_ = never;        // up to which requests are counted; `never` while none are
  double on_time_share_ = 0;  // in the latest step
  std::int64_t nodes_ = 0;
  ServiceOutcome outcome_;
};

}  // namespace faultline

#pragma once

#include <functional>
#include <memory>

#include "engine/cluster/repair_task.hpp"
#include "engine/event_log.hpp"
#include "engine/jobs/job_state.hpp"
#include "engine/scheduling/job_record.hpp"
#include "engine/services/request_observer.hpp"
#include "faultline/engine/trace.hpp"

namespace faultline {

/// Sees the events of a shared cluster, for a trace or a contract. Observer says what most of them
/// mean.
class SharedObserver : public RequestObserver {
 public:
  /// `phase` is that of a job that the fault touches, if it touches any.
  virtual void fault(const Fault& /*fault*/, std::optional<Phase> /*phase*/, double /*now*/) {}
  virtual void blamed(const Fault& /*fault*/, double /*now*/) {}
  virtual void taken_out(const Fault& fault, double now) = 0;
  virtual void found_in_repair(const RepairTask& task, double struck) = 0;
  virtual void repaired(const Fault& fault, double now) = 0;

  // These two are of `[job]` alone.
  virtual void phase(const JobState& job, double now) = 0;
  virtual void main_job_ends(const Outcome& outcome) = 0;

  /// Listing the nodes of a run takes time, so run_begins() is called only if this is true.
  [[nodiscard]] virtual bool sees_runs() const { return false; }

  /// The run's `end` and `how` are not yet known.
  virtual void run_begins(JobId /*job*/, Trace::Run&& /*run*/) {}
  virtual void run_ends(JobId /*job*/, Trace::Run::End /*how*/, double /*now*/) {}

  virtual void measuring_ends(double /*now*/) {}

 protected:
  ~SharedObserver() = default;
};

class EventQueueDriver;

/// Samples the trajectories of a model with a scheduler. This hides the driver's many headers.
class SharedClusterSampler {
 public:
  /// It is asked now and then, with the number of events so far.
  using KeepGoing = std::function<bool(std::uint64_t)>;

  /// Both must outlive the sampler.
  explicit SharedClusterSampler(const Model& model, SharedObserver* observer = nullptr);
  ~SharedClusterSampler();
  SharedClusterSampler(const SharedClusterSampler&) = delete;
  SharedClusterSampler& operator=(const SharedClusterSampler&) = delete;

  EventLog& event_log();

  /// The outcome is valid until the next call. It is null if the trajectory was called off.
  Outcome* run(TrajectoryKey key, const KeepGoing& keep_going);

 private:
  std::unique_ptr<EventQueueDriver> driver_;
};

}  // namespace faultline

#pragma once

#include <vector>

#include "engine/event_heap.hpp"
#include "engine/faults/lemons.hpp"
#include "engine/faults/replay.hpp"
#include "engine/faults/simultaneous_faults.hpp"
#include "engine/start/work_in_progress.hpp"
#include "faultline/random/portable_math.hpp"

namespace faultline {

/// The faults that lead up to time 0. Ages and lemons stay as they are at time 0, and the bad weeks
/// and the log arrive at the state in which the trajectory begins.
class PastFaults {
 public:
  PastFaults(const SteadyStart& start, Lemons& lemons, EventLog& log);

  /// `key` is the trajectory's, and `own` that of its past.
  void restart(TrajectoryKey key, TrajectoryKey own);
  [[nodiscard]] double next_time() const;

  /// Takes the event at next_time(). Nothing if no fault comes of it.
  std::optional<Fault> pop(int own_nodes_out);

  /// The last fault has struck a unit that was in service.
  void accept();
  void add_relapse(const Fault& uncured, double now);
  void list_relapses(std::vector<WorkInProgress::Relapse>& relapses) const;

 private:
  /// The candidates of a mode on all units, or those that lemons have beyond them.
  struct Channel {
    const SteadyStart::Source* source;
    bool of_lemons;
    double bound;  // candidates come at so many times the rate, and are thinned
  };

  void plan_bad_weeks(TrajectoryKey key);
  void plan_turns();
  void draw_next();
  std::optional<Fault> pop_candidate(int own_nodes_out);

  /// The mean hazard factor of the job's own nodes that work.
  [[nodiscard]] double own_factor(const SteadyStart::Source& source, int own_nodes_out) const;
  double exponential() { return -portable::log(open_uniform(stream_.next())); }

  const SteadyStart& start_;
  const Model& model_;
  Lemons& lemons_;
  std::vector<Channel> channels_;
  AliasTable by_rate_;
  double rate_ = 0;  // of all channels, outside bad weeks
  std::uint32_t most_lemons_ = 0;
  Stream stream_;
  std::vector<double> changes_;  // between calm and bad weeks, the next one last
  bool bad_ = false;
  double now_ = 0;
  double next_candidate_ = never;
  std::optional<Candidate> may_spread_;
  std::optional<VariateStream> relapse_times_;
  EventHeap<WorkInProgress::Relapse> settled_;  // relapses and planned events
  Replay replay_;
  SimultaneousFaults simultaneous_;
};

}  // namespace faultline

#pragma once

#include <map>
#include <unordered_set>
#include <vector>

#include "engine/cluster/repair_pipeline.hpp"
#include "engine/faults/lemons.hpp"
#include "engine/start/repair_load.hpp"
#include "engine/start/work_in_progress.hpp"
#include "faultline/random/sparse_shuffle.hpp"
#include "faultline/random/time_in_progress.hpp"

namespace faultline {

/// Draws why the nodes of `today.in_repair` are out, and their residual times. Each cause has a
/// chance in proportion to the mean number of nodes that it keeps out.
class StatedRepairs {
 public:
  explicit StatedRepairs(const SteadyStart& start);

  /// Also settles whether the pipeline has a shortage. The result is valid until the next call.
  const std::vector<Absence>& draw(TrajectoryKey key, Lemons& lemons, RepairPipeline& pipeline);

 private:
  struct Cause {
    std::uint32_t mode;
    bool of_lemons;
    std::uint8_t station = Station::none;
    const Delay* time = nullptr;
    std::uint32_t entry = 0;  // of the log, if the mode has one
  };

  /// Causes to choose among by weight.
  struct Causes {
    void add(const Cause& cause, double weight);
    [[nodiscard]] const Cause& pick(std::uint64_t bits) const { return all[table.pick(bits)]; }

    std::vector<Cause> all;
    std::vector<double> weights;
    double total = 0;
    AliasTable table;
  };

  /// `rate` is of nodes that go out, in the whole cluster.
  void add(const Cause& cause, double rate);

  /// How long the shortage of time 0 has lasted, or 0 if there is none. Many nodes out speak for
  /// a long one. `others` is the mean of those that are out for other reasons.
  double draw_shortage_age(double others);

  /// The mean of the nodes that are repaired, and that a shortage of that age holds.
  [[nodiscard]] double held_by_shortage(double age) const;

  std::uint32_t node_for(const Cause& cause, Lemons& lemons);
  Absence absence_of(const Cause& cause, std::uint32_t node);
  double uniform() { return open_uniform(stream_.next()); }

  const SteadyStart& start_;
  const SteadyStart::Stated& stated_;
  const Model& model_;
  Causes in_repair_;  // weighted by the mean number of nodes out
  Causes queued_;     // these wait for repair.crews; from here on, weights are nodes per hour
  Causes after_hours_;
  Causes short_of_parts_;
  double repair_with_parts_ = 0;  // the mean repair time of short_of_parts_
  std::map<const Delay*, TimeInProgress> lengths_;
  Stream stream_;
  SparseShuffle nodes_;
  std::unordered_set<std::uint32_t> taken_;
  std::vector<Absence> absences_;
};

}  // namespace faultline

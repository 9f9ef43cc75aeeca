#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "faultline/engine/shared_model.hpp"
#include "faultline/measures/measure.hpp"

// What the jobs of a shared cluster ask for, and whether the cluster can carry it.

namespace faultline {

/// What a group is expected to submit in the measured time, with no fault.
struct GroupDemand {
  double jobs = 0;
  double mean_work = 0;
  double node_hours = 0;
  std::uint32_t fewest_gpus = 0;
  std::uint32_t most_gpus = 0;
};

GroupDemand demand_of(const Model& model, const JobGroup& group);

/// The group's name, or "[job]".
std::string label_of(const JobGroup& group);

/// A queue whose work grows by less than this share of the node-hours counts as steady.
inline constexpr double negligible_backlog_growth = 0.005;

/// A warning of an overload begins with this.
inline constexpr std::string_view overload_warning = "the cluster cannot carry its load";

/// Whether a LoadTest reads the measure.
bool tells_of_overload(const Measure& measure);

/// Tells from what was sampled whether a shared cluster carries its load.
class LoadTest {
 public:
  struct Findings {
    double offered_load = 0;
    double unfinished = 0;
    Estimate growth{};  // of the work in the queue
    bool grows = false;
    bool grows_without_end = false;
  };

  explicit LoadTest(const Model& model);

  [[nodiscard]] Findings operator()(const Measures& measures, const Tally& tally) const;

  /// Why the cluster does not carry its load, in a few words. It is empty if it does.
  [[nodiscard]] std::string overload(const Measures& measures, const Tally& tally) const;

 private:
  bool has_lead_;
  bool is_near_capacity_;          // so near that the queue is not yet steady at time 0
  double usual_growth_;            // the most that a steady queue shows
  double growth_that_passes_ = 0;  // what the jobs that come only once can add to that
};

/// The parts of warnings_before() and warnings_after() about a shared cluster.
std::vector<std::string> load_warnings_before(const Scenario& scenario, const Model& model);
std::vector<std::string> load_warnings_after(const Model& model, const Measures& measures,
                                             const Tally& tally);

/// Advice for a run with so many jobs that it takes long. Otherwise it is empty.
std::string advice_on_long_run(const Scenario& scenario, const Model& model);

}  // namespace faultline

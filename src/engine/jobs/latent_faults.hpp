#pragma once

#include <map>
#include <set>
#include <vector>

#include "engine/jobs/allocation.hpp"
#include "engine/jobs/diagnosis.hpp"
#include "engine/jobs/tiered_progress.hpp"

namespace faultline {

/// A fault that the job runs with: a straggler, a corruption, or a crash or hang whose node was
/// not found. Its times are on the clock of computing time, which stands still in an outage.
struct LatentFault {
  Fault fault;
  bool corrupts;
  bool in_unit;  // it lasts for as long as the job holds the unit
  double due;    // to be found, or to strike again
  double clears = never;
  double slowdown = 1;
  Verdict verdict{};
  ProgressPoint clean{};  // of a corruption that is handed out: the last checkpoint from before it
};

/// All of a job's latent faults. They have several indexes, so that an event costs no more in a
/// job that has thousands.
class LatentFaults {
 public:
  explicit LatentFaults(const std::vector<Mode>& modes) : modes_(modes) {}

  void clear();
  [[nodiscard]] bool empty() const { return all_.empty(); }

  /// A corruption taints all work from now on.
  [[gnu::noinline]] void add(const LatentFault& latent, const TieredProgress& progress);

  /// The slowest straggler sets the pace.
  [[nodiscard]] SlowdownCause slowest() const {
    if (stragglers_.empty()) return {};
    return {stragglers_.rbegin()->first, stragglers_.rbegin()->second};
  }

  [[nodiscard]] double next_time() const {
    return std::min(first_of(others_due_), next_discovery());
  }

  /// When the next corruption is found.
  [[nodiscard]] double next_discovery() const { return first_of(corruptions_due_) - searched_; }

  LatentFault pop();
  LatentFault pop_corruption() { return remove(corruptions_due_.begin()->second); }

  /// The search for corruption has gone on for so long without the job.
  void search_on(double hours) { searched_ += hours; }

  /// The job has stopped, and gone back to a checkpoint.
  void survive_restart(const TieredProgress& progress) {
    if (!all_.empty()) follow_roll_back(progress);
  }

  /// Drops the faults of units that the job has let go. Work that a unit corrupted stays corrupt.
  void review_units(const ProgressPoint& now, Allocation& nodes) {
    if (!all_.empty()) review_released(now, nodes);
  }

  void leave_all_units(const ProgressPoint& now);

  /// Appends those that last with their unit. Their times then count from `uptime`.
  void list_in_units(double uptime, std::vector<LatentFault>& faults) const;
  [[nodiscard]] bool has_in_unit(const Fault& fault) const;

  /// The mode of the first corruption that lasts with its unit.
  [[nodiscard]] std::optional<std::uint32_t> corrupting_mode() const {
    for (const Number number : corruptions_) {
      if (const LatentFault& latent = all_.at(number); latent.in_unit) return latent.fault.mode;
    }
    return std::nullopt;
  }

  /// Whether the work up to `mark` is corrupt.
  [[nodiscard]] bool taint(const ProgressPoint& mark) const {
    return !corruptions_.empty() && taints(*corruptions_.begin(), mark);
  }

  /// Whether it is corrupt in a way that nobody will find.
  [[nodiscard]] bool taint_for_good(const ProgressPoint& mark) const {
    return !unfindable_.empty() && taints(*unfindable_.begin(), mark);
  }

  /// The earliest corruption that taints `mark` and that will be found.
  [[nodiscard]] std::optional<LatentFault> first_findable(const ProgressPoint& mark) const;

 private:
  using Number = std::uint64_t;  // in order of arrival
  using ByTime = std::set<std::pair<double, Number>>;

  /// Corruptions from `first` up to the next onset taint the same work. A roll-back joins the
  /// latest onsets into one, and need not visit their corruptions.
  struct Onset {
    Number first;
    double since;  // a ProgressPoint::total()
    ProgressPoint clean;
  };

  static double first_of(const ByTime& times) {
    return times.empty() ? never : times.begin()->first;
  }
  [[nodiscard]] const Onset& onset_of(Number number) const;
  [[nodiscard]] bool taints(Number number, const ProgressPoint& mark) const {
    return mark.total() > onset_of(number).since;
  }
  [[nodiscard]] std::uint32_t size_of(const Fault& fault) const {
    return modes_[fault.mode].nodes_taken;
  }
  [[gnu::noinline]] void follow_roll_back(const TieredProgress& progress);
  [[gnu::noinline]] void review_released(const ProgressPoint& now, Allocation& nodes);
  void leave_unit(Number number, const ProgressPoint& now);
  [[gnu::noinline]] LatentFault remove(Number number);

  const std::vector<Mode>& modes_;
  Number next_number_ = 0;
  double searched_ = 0;  // the clock of corruptions is this far ahead
  std::map<Number, LatentFault> all_;
  ByTime others_due_;
  ByTime corruptions_due_;
  std::multiset<std::pair<double, std::uint32_t>> stragglers_;  // slowdown and mode
  std::set<Number> corruptions_;
  std::set<Number> unfindable_;
  std::set<Number> passing_;  // neither in a unit nor a corruption, so a restart clears them
  std::set<Number> one_off_corruptions_;
  std::map<std::uint32_t, std::set<std::pair<std::uint32_t, Number>>> in_units_;  // by size, node
  std::vector<Onset> onsets_;
};

}  // namespace faultline

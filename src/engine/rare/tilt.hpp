#pragma once

#include <array>
#include <vector>

#include "engine/rare/channels.hpp"

namespace faultline {

/// A count of events, and the cumulative hazard over which they came. If that hazard is multiplied
/// by f, the likelihood ratio of the history is f^count exp(-(f - 1) hazard).
struct Exposure {
  double count = 0;
  double hazard = 0;

  void add(const Exposure& other, double times = 1) {
    count += times * other.count;
    hazard += times * other.hazard;
  }
};

/// A multiplier of a hazard, or of a chance.
struct Factor {
  Factor() = default;
  explicit Factor(double by) : value(by), per_event(portable::log(by)), per_hazard(by - 1) {}

  /// Multiplies the `chance` of a Bernoulli trial. Each trial adds `chance` to Exposure::hazard.
  Factor(double by, double chance) : value(by) {
    const double per_non_event = portable::log1p(-by * chance) - portable::log1p(-chance);
    per_event = portable::log(by) - per_non_event;
    per_hazard = -per_non_event / chance;
  }

  [[nodiscard]] double log_ratio(const Exposure& exposure) const {
    return exposure.count * per_event - per_hazard * exposure.hazard;
  }

  double value = 1;
  double per_event = 0;
  double per_hazard = 0;
};

/// The sufficient statistics of a trajectory: all that its likelihood ratio depends on.
struct TiltRecord {
  struct OfChannel {
    Exposure exposure;
    double ratio_with_extreme = 0;  // summed over the draws that might have been extreme
    double no_extreme_yet = 1;

    /// A draw had that `chance` to be the extreme one, which would make it `ratio` times as likely.
    void note_draw(double chance, double ratio) {
      ratio_with_extreme += no_extreme_yet * chance * ratio;
      no_extreme_yet *= 1 - chance;
    }
  };

  std::vector<OfChannel> channels;
  std::array<std::vector<Exposure>, timed_roles> cells;
};

/// The families of proposal distributions. Each stands for one way to miss a target.
enum class Proposal : std::uint8_t {
  plain,       // the unchanged model: the defensive part, which bounds every weight
  whole_run,   // more faults and longer delays throughout
  bad_period,  // a few days of more faults and slower repair, which use up the spares
  extreme,     // one huge delay, a restart that keeps failing, or a very rare fault
};
inline constexpr std::size_t proposal_count = 4;

/// How one channel draws its extreme event.
struct ExtremeEvent {
  static constexpr int shape = 6;

  double share = 0;  // of all extreme events
  Factor rate;       // multiplies the hazard of a mode

  // Each draw of a delay is the extreme one with this chance, until one has been. Its cumulative
  // hazard is then gamma distributed, and not a unit exponential.
  double chance = 0;
  double mean_hazard = 1;

  // A restart that reaches a rung is chosen likewise. Its attempts then fail at least this often.
  double fails = 0;

  /// The ratio of that gamma density to the unit exponential's.
  [[nodiscard]] double ratio_at(double hazard) const;
};

/// One member of the mixture.
struct Component {
  Proposal proposal = Proposal::plain;
  std::size_t index = 0;  // the middle cell of a bad period, or the channel of an extreme event
};

/// The change of measure for importance sampling. A trajectory is drawn from one component of this
/// mixture, and is weighted by the likelihood ratio against the whole mixture.
struct Tilt {
  static constexpr std::size_t bad_period_cells = 32;
  static constexpr std::size_t outside = bad_period_cells;

  /// Begins as the unchanged model.
  explicit Tilt(const Channels& tilted);

  /// Where `cell` lies in the bad period around `middle`, or else `outside`.
  static std::size_t place_in_period(std::size_t middle, std::size_t cell) {
    return std::min(cell + bad_period_cells / 2 - middle, outside);  // an earlier cell wraps around
  }

  [[nodiscard]] double factor(Component component, std::size_t channel, std::size_t cell) const;
  [[nodiscard]] double greatest_factor(std::size_t channel) const;

  /// The log likelihood ratio of the mixture to the unchanged model. `responsibility` is given the
  /// posterior chance that each of `components` drew the trajectory.
  double log_ratio(const TiltRecord& record, std::vector<double>& responsibility) const;

  /// Sets `components` and `chances`, from the share of each proposal.
  void mix(const std::array<double, proposal_count>& shares);

  const Channels* channels;
  std::array<std::vector<Factor>, proposal_count> factors;  // by channel
  std::array<std::array<Factor, bad_period_cells + 1>, timed_roles>
      bad_period;                      // replaces those factors
  std::vector<ExtremeEvent> extremes;  // by channel
  std::vector<Component> components{Component{}};
  std::vector<double> chances{1};
};

/// The exposure in each cell of the bad period around `middle`, and last that outside it.
std::array<Exposure, Tilt::bad_period_cells + 1> split_by_period(const std::vector<Exposure>& cells,
                                                                 const Exposure& total,
                                                                 std::size_t middle);

Exposure total_of(const std::vector<Exposure>& cells);

}  // namespace faultline

#pragma once

#include <array>
#include <optional>
#include <utility>
#include <vector>

#include "engine/rare/channels.hpp"
#include "engine/rare/outlook.hpp"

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

/// The families of proposal distributions. Each stands for one way to miss a target.
enum class Proposal : std::uint8_t {
  plain,      // the unchanged model: the defensive part, which bounds every weight
  whole_run,  // more faults and longer delays throughout
  shortage,   // the backlog of repairs is steered past the spares, and held there
  extreme,    // one huge delay, a restart that keeps failing, or a very rare fault
};
inline constexpr std::size_t proposal_count = 4;

/// The sufficient statistics of a trajectory: all that its likelihood ratio depends on.
struct TiltRecord {
  struct OfChannel {
    Exposure exposure;
    double steered_hazard = 0;      // what steering adds to the exposure's hazard
    double ratio_with_extreme = 0;  // summed over the draws that might have been extreme
    double no_extreme_yet = 1;

    /// The next draw has that `chance` to be the extreme one, unless an earlier one was. Returns
    /// the chance that it is, which is the weight of its ratio in `ratio_with_extreme`.
    double next_is_extreme(double chance) {
      return chance * std::exchange(no_extreme_yet, no_extreme_yet * (1 - chance));
    }

    /// The exposure that the proposal's own factor multiplies.
    [[nodiscard]] Exposure under(Proposal proposal) const {
      return {exposure.count,
              exposure.hazard + (proposal == Proposal::shortage ? steered_hazard : 0)};
    }
  };

  std::vector<OfChannel> channels;
  double log_steering = 0;  // the sum of the logs of steering's factors, over all events
};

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
  std::size_t channel = 0;  // of an extreme event
};

/// The change of measure for importance sampling. A trajectory is drawn from one component of this
/// mixture, and is weighted by the likelihood ratio against the whole mixture.
struct Tilt {
  /// Begins as the unchanged model.
  explicit Tilt(const Channels& tilted);

  /// Under Proposal::shortage, steering multiplies this further.
  [[nodiscard]] double factor(Component component, std::size_t channel) const;

  /// The greatest of any component, if that of steering is `most_steered`.
  [[nodiscard]] double greatest_factor(std::size_t channel, double most_steered) const;

  /// The log likelihood ratio of the mixture to the unchanged model. `responsibility` is given the
  /// posterior chance that each of `components` drew the trajectory.
  double log_ratio(const TiltRecord& record, std::vector<double>& responsibility) const;

  /// Sets `components` and `chances`, from the share of each proposal.
  void mix(const std::array<double, proposal_count>& shares);

  const Channels* channels;
  std::array<std::vector<Factor>, proposal_count> factors;  // by channel
  std::optional<Outlook> outlook;                           // none if nothing is steered
  std::vector<ExtremeEvent> extremes;                       // by channel
  std::vector<Component> components{Component{}};
  std::vector<double> chances{1};
};

}  // namespace faultline

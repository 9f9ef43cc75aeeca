#pragma once

#include <array>
#include <vector>

#include "engine/rare/channels.hpp"

namespace faultline {

/// Events, and the hazard that was run up to meet them. If that hazard is multiplied by a factor f,
/// the history becomes f^count exp(-(f - 1) hazard) times as likely.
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

  /// Of a `chance`, which each trial adds to the hazard of its exposure.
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

/// All that the weight of a trajectory depends on.
struct Record {
  struct OfChannel {
    Exposure exposure;
    double leap_so_far = 0;  // the likelihood ratio, summed over the draws that might have leapt
    double no_leap_yet = 1;

    /// A draw had that `chance` to leap, which would have made it `ratio` times as likely.
    void note_draw(double chance, double ratio) {
      leap_so_far += no_leap_yet * chance * ratio;
      no_leap_yet *= 1 - chance;
    }
  };

  std::vector<OfChannel> channels;
  std::array<std::vector<Exposure>, timed_roles> cells;
};

/// The ways to miss.
enum class Way : std::uint8_t {
  plain,   // as the scenario has it, which bounds every weight
  steady,  // more faults and longer delays throughout
  spell,   // a few days of more faults and slower repair, which use up the spares
  leap,    // one huge delay, one long climb, or one fault of a mode that hardly ever fails
};
inline constexpr std::size_t way_count = 4;

struct Leap {
  static constexpr int shape = 6;

  double share = 0;  // of all leaps
  Factor rate;       // of a fault

  // Of a delay: each draw leaps with this chance until one has, to a gamma distributed hazard.
  double chance = 0;
  double mean_hazard = 1;

  // Of a rung: each climb that reaches it leaps likewise. Its attempts then fail at least so often.
  double fails = 0;

  /// Of that hazard's density to the unit exponential's.
  [[nodiscard]] double ratio_at(double hazard) const;
};

/// One member of the mixture.
struct Component {
  Way way = Way::plain;
  std::size_t index = 0;  // the cell in the middle of a spell, or the channel that leaps
};

/// The change of measure: a mixture, of which each trajectory follows one component.
struct Tilt {
  static constexpr std::size_t spell_cells = 32;
  static constexpr std::size_t outside = spell_cells;

  /// It changes nothing.
  explicit Tilt(const Channels& tilted);

  /// Where `cell` lies in a spell, or else `outside`.
  static std::size_t place_in_spell(std::size_t middle, std::size_t cell) {
    return std::min(cell + spell_cells / 2 - middle, outside);  // wraps around before the spell
  }

  [[nodiscard]] double factor(Component component, std::size_t channel, std::size_t cell) const;
  [[nodiscard]] double greatest_factor(std::size_t channel) const;

  /// How much likelier the record is under the mixture than in the scenario, as a logarithm.
  /// `blame` is given the chance that each of `components` has made it.
  double log_ratio(const Record& record, std::vector<double>& blame) const;

  /// Sets `components` and `chances`, from the share of each way.
  void mix(const std::array<double, way_count>& shares);

  const Channels* channels;
  std::array<std::vector<Factor>, way_count> factors;                  // by channel
  std::array<std::array<Factor, spell_cells + 1>, timed_roles> spell;  // replaces those factors
  std::vector<Leap> leaps;                                             // by channel
  std::vector<Component> components{Component{}};
  std::vector<double> chances{1};
};

/// What falls in each place of a spell, and outside it.
std::array<Exposure, Tilt::spell_cells + 1> split_by_spell(const std::vector<Exposure>& cells,
                                                           const Exposure& total,
                                                           std::size_t middle);

Exposure total_of(const std::vector<Exposure>& cells);

}  // namespace faultline

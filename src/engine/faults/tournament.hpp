#pragma once

#include <bit>
#include <vector>

#include "engine/fault.hpp"

namespace faultline {

/// The earliest of a fixed number of times. A change replays its matches up the tree, with no
/// branch that depends on who wins.
class Tournament {
 public:
  /// All times begin at `never`.
  explicit Tournament(std::size_t players)
      : times_(std::bit_ceil(players), never), winners_(2 * times_.size()) {
    for (std::uint32_t player = 0; player < times_.size(); ++player) {
      for (std::size_t at = times_.size() + player; at > 0; at /= 2) winners_[at] = player;
    }
  }

  [[nodiscard]] std::uint32_t winner() const { return winners_[1]; }
  [[nodiscard]] double earliest() const { return times_[winner()]; }

  void set(std::uint32_t player, double time) {
    times_[player] = time;
    for (std::size_t at = (times_.size() + player) / 2; at > 0; at /= 2) {
      const bool right_wins = times_[winners_[2 * at + 1]] < times_[winners_[2 * at]];
      winners_[at] = winners_[2 * at + (right_wins ? 1 : 0)];
    }
  }

 private:
  std::vector<double> times_;
  std::vector<std::uint32_t> winners_;  // the final is at 1, and the players come last
};

}  // namespace faultline

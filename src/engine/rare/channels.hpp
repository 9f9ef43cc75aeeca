#pragma once

#include <optional>
#include <vector>

#include "engine/rare/repair_backlog.hpp"
#include "engine/rare/time_law.hpp"
#include "faultline/core/range.hpp"
#include "faultline/engine/model.hpp"

namespace faultline {

/// What a channel does to the job. The first two roles use up the spares.
enum class Role : std::uint8_t { lasting_fault, long_repair, other_fault, other_delay, rung };
inline constexpr std::size_t role_count = 5;

constexpr bool is_fault(Role role) {
  return role == Role::lasting_fault || role == Role::other_fault;
}

/// A source of randomness that can be tilted: the faults of a mode, the draws of a delay, or the
/// failed attempts on a rung of the ladder.
struct Channel {
  Role role;
  std::size_t source;          // index into the modes, delays_of() or the ladder
  double from;                 // before this time it is left alone
  std::optional<TimeLaw> law;  // of a delay
  double fails = 0;            // of a rung: the chance that an attempt does

  [[nodiscard]] std::size_t role_index() const { return static_cast<std::size_t>(role); }
};

/// All the channels of a model.
struct Channels {
  explicit Channels(Model whole);

  /// The channels whose factors do not apply while `channel` has the extreme event. One restart can
  /// climb all rungs, so a rung displaces them all.
  [[nodiscard]] Range displaced_by(std::size_t channel) const {
    return channel < first_rung ? Range{channel, channel + 1} : Range{first_rung, all.size()};
  }

  Model model;       // its horizon is where a miss has become certain
  double start = 0;  // nothing is tilted before this time
  std::vector<Channel> all;
  std::size_t first_rung = 0;  // the rungs come last
  std::optional<RepairBacklog> backlog;
};

/// The model's delays: first the repair of each mode, then the stages of repair, then the rest.
std::vector<Delay*> delays_of(Model& model);

/// The wall time beyond which a job with work has missed, from the engine's time 0.
double last_chance(const Model& model);

}  // namespace faultline

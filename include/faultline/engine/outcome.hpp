#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "faultline/engine/event_kind.hpp"

namespace faultline {

struct Model;
struct SharedOutcome;

enum class Account { productive, slowdown, checkpoint, lost, detect, diagnose, wait, restart };
inline constexpr std::size_t account_count = 8;

/// Hours by account. Each instant of a trajectory is in exactly one.
struct Ledger {
  std::array<double, account_count> hours{};

  double& operator[](Account account) { return hours[static_cast<std::size_t>(account)]; }
  double operator[](Account account) const { return hours[static_cast<std::size_t>(account)]; }
};

struct ModeOutcome {
  std::uint64_t failures = 0;
  std::uint64_t interruptions = 0;
  double cost = 0;      // lost work and outage time of the interruptions that the mode began
  double slowdown = 0;  // that it added to kept work
};

/// What the mechanisms have added up since time 0.
struct MechanismTotals {
  std::array<std::uint64_t, event_kind_count> counts{};
  double bad_week_time = 0;
  double mean_drift = 1;
  double mean_stranded = 0;  // nodes
  double borrowed_node_hours = 0;
  std::uint64_t retired = 0;  // in the warm-up too
  bool depleted = false;
  bool corrupted = false;                  // at the end, whether or not that would still be found
  bool never_found = false;                // a corruption is in the model for good
  std::optional<std::uint32_t> spoilt_by;  // the mode whose corruption cost work at the horizon

  [[nodiscard]] double count(EventKind what) const {
    return static_cast<double>(counts[static_cast<std::size_t>(what)]);
  }
};

/// How the contract fared, or NaN if there is none. Where each rack is judged on its own, a window
/// counts once for each rack.
struct ContractOutcome {
  static constexpr double unknown = std::numeric_limits<double>::quiet_NaN();

  double worst_window = unknown;
  double windows = unknown;
  double breached_windows = unknown;
  double credit = unknown;  // a share of the whole bill
};

/// What happened in one trajectory.
struct Outcome {
  double wall_time = 0;
  bool completed = false;
  Ledger ledger;
  std::uint64_t interruptions = 0;
  double first_interruption = 0;  // if there was one
  std::uint32_t peak_nodes_out = 0;
  std::vector<ModeOutcome> modes;
  MechanismTotals totals;

  /// Summed up to index i, this is 1 if the job is in an outage at the availability grid's time i.
  std::vector<std::int32_t> outage_steps;

  /// With --rare: the weight of the trajectory's tilted twin if that missed, or else 0.
  double weighted_miss = std::numeric_limits<double>::quiet_NaN();

  ContractOutcome contract{};

  /// Under a prior: the model with this trajectory's draw, whose prices or deadline may be its own.
  const Model* drawn = nullptr;

  /// Null unless the cluster is shared. The fields above are then those of `[job]`, if there is
  /// one.
  const SharedOutcome* shared = nullptr;

  [[nodiscard]] double goodput() const { return ledger[Account::productive] / wall_time; }
};

}  // namespace faultline

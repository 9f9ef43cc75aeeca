#pragma once

#include <optional>
#include <vector>

#include "faultline/diagnosis/telemetry.hpp"

namespace faultline::diagnosis {

/// How far one rank has come in one communicator.
struct Seat {
  RankId rank = 0;
  std::int64_t finished = -1;        // the highest sequence number that it has left
  std::optional<std::int64_t> open;  // the lowest above that which it has entered
  double waited = 0;                 // in that one
  bool queued = false;               // behind an earlier unfinished collective, elsewhere
};

/// A finished collective, with what its rank did since its previous one on that communicator.
struct Step {
  std::int64_t sequence = 0;
  std::uint32_t seat = 0;
  std::uint32_t records : 31 = 0;  // this one included; 0 if there is no previous one
  bool background : 1 = false;     // its rank is known to have gone on while it ran
  float computing = 0;             // seconds in which it cannot have waited for a collective
  float inside = 0;
};

/// The collectives, by communicator. Only differences on one clock are kept, so offsets are gone.
struct Activity {
  struct Group {
    std::vector<Seat> seats;
    std::vector<Step> steps;  // by sequence number
    float bytes = 0;          // of its largest collective
  };

  explicit Activity(const Telemetry& telemetry);

  std::vector<Group> groups;
  double longest_seconds = 0;         // of a finished collective
  std::uint64_t lost = 0;             // gaps in sequence numbers
  std::optional<Collective> restart;  // a record whose sequence number goes backwards
};

}  // namespace faultline::diagnosis

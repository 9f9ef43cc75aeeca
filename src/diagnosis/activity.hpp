#pragma once

#include <optional>
#include <vector>

#include "faultline/diagnosis/telemetry.hpp"

namespace faultline::diagnosis {

/// How far one rank has come in one communicator.
struct Participant {
  RankId rank = 0;
  std::int64_t finished = -1;        // the highest sequence number that it has left
  std::optional<std::int64_t> open;  // the lowest sequence number that it has entered and not left
  double waited = 0;                 // seconds in the open collective
  bool queued = false;  // it waits behind an earlier collective of another communicator
};

/// A finished collective, with what its rank did since its previous one on that communicator.
struct Step {
  std::int64_t sequence = 0;
  std::uint32_t participant = 0;
  std::uint32_t records : 31 = 0;  // the rank's records since then; 0 for its first step
  bool background : 1 = false;     // its rank is known to have gone on while it ran
  float computing = 0;             // seconds in which it cannot have waited for a collective
  float inside = 0;
};

/// The collectives, by communicator. Only differences on one clock are kept, so offsets are gone.
struct Activity {
  struct Group {
    std::vector<Participant> participants;
    std::vector<Step> steps;  // by sequence number
    float bytes = 0;          // the size of its largest collective
  };

  explicit Activity(const Telemetry& telemetry);

  std::vector<Group> groups;
  double longest_seconds = 0;         // the longest time inside a collective that finished
  std::uint64_t lost = 0;             // gaps in sequence numbers
  std::optional<Collective> restart;  // a record whose sequence number goes backwards
};

}  // namespace faultline::diagnosis

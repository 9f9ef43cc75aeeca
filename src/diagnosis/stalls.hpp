#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "diagnosis/context.hpp"

namespace faultline::diagnosis {

/// The earliest collective of a communicator that some member has entered and not left.
struct Stall {
  std::size_t communicator = 0;
  std::int64_t sequence = 0;
  double waited = 0;           // the longest of any member; infinity if unknown
  bool members_known = false;  // false if this is the communicator's first recorded collective
  std::vector<RankId> inside;
  std::vector<RankId> queued;  // those of them that have an earlier unfinished collective
  std::vector<RankId> left;
  std::vector<Participant> absent;
  std::vector<const Cell*> stuck;  // unfinished transfers between its members
};

/// Who waits for whom at the end of the telemetry.
class Stalls {
 public:
  explicit Stalls(const Context& context);

  [[nodiscard]] const std::vector<Stall>& all() const { return stalls_; }
  [[nodiscard]] bool waits(RankId rank) const { return waits_[rank]; }

  /// The count of ranks with which this one has an unfinished transfer.
  [[nodiscard]] std::size_t stuck_peers(RankId rank) const;

  /// Describes a stall, as in: collective 7 of "dp", in which ranks 0-2 have waited for 40 s
  [[nodiscard]] std::string text(const Stall& stall) const;

  /// Adds a line on the call in which its members wait, where dumps have it.
  void add_call(const Stall& stall, std::vector<std::string>& evidence) const;

  /// Adds a line on the ranks that wait for `origins`, directly or not, and are in no earlier line.
  void add_victims(std::vector<RankId> origins, std::vector<std::string>& evidence);

 private:
  void attach_stuck_transfers();
  void restore_lost_entries(Stall& stall);

  const Context& context_;
  std::vector<Stall> stalls_;
  std::vector<bool> waits_;
  std::map<RankId, std::set<RankId>> stuck_peers_;
  std::vector<std::vector<std::size_t>> awaited_in_;  // by rank, indices into `stalls_`
  std::vector<bool> counted_;                         // by stall
  std::vector<bool> victims_;                         // by rank
};

/// A rank that others wait for, and that is not known to wait itself.
struct Absentee {
  const Stall* stall = nullptr;  // the stall that shows it best; null if only its dump does
  bool excused = false;          // it may be waiting for another, with no record to show it
};

using Absentees = std::map<RankId, Absentee>;

Absentees absentees_of(const Context& context, const Stalls& stalls, double least_wait);

/// The finding for a stall that every member has entered.
Finding communication_hang(const Telemetry& telemetry, Stalls& stalls, const Stall& stall);

}  // namespace faultline::diagnosis

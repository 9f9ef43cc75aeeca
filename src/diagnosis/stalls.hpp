#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "diagnosis/case.hpp"

namespace faultline::diagnosis {

/// The earliest collective of a communicator that some member has entered and not left.
struct Stall {
  std::size_t communicator = 0;
  std::int64_t sequence = 0;
  double waited = 0;           // the longest of any member; infinity if unknown
  bool members_known = false;  // not if this is the first that is seen of the communicator
  std::vector<RankId> inside;
  std::vector<RankId> queued;  // those of them that have an earlier unfinished collective
  std::vector<RankId> left;
  std::vector<Seat> absent;
  std::vector<const Cell*> stuck;  // unfinished transfers between its members
};

/// Who waits for whom at the end of the telemetry.
class Stalls {
 public:
  explicit Stalls(const Case& at);

  [[nodiscard]] const std::vector<Stall>& all() const { return stalls_; }
  [[nodiscard]] bool waits(RankId rank) const { return waits_[rank]; }

  /// With how many others the rank has an unfinished transfer.
  [[nodiscard]] std::size_t stuck_peers(RankId rank) const;

  /// As in: collective 7 of "dp", in which ranks 0-2 have waited for 40 s
  [[nodiscard]] std::string text(const Stall& stall) const;

  /// Adds a line on the call in which its members wait, where dumps have it.
  void add_call(const Stall& stall, std::vector<std::string>& evidence) const;

  /// Adds a line on the ranks that wait for these, at any remove, and are in no earlier line.
  void add_victims(std::vector<RankId> origins, std::vector<std::string>& evidence);

 private:
  void attach_stuck_transfers();
  void restore_lost_entries(Stall& stall);

  const Case& at_;
  std::vector<Stall> stalls_;
  std::vector<bool> waits_;
  std::map<RankId, std::set<RankId>> stuck_peers_;
  std::vector<std::vector<std::size_t>> awaited_in_;  // by rank, places in `stalls_`
  std::vector<bool> counted_;                         // by stall
  std::vector<bool> victims_;                         // by rank
};

/// A rank that others wait for, and that is not known to wait itself.
struct Absentee {
  const Stall* stall = nullptr;  // the one that shows it best; null if only its dump does
  bool excused = false;          // it may be waiting for another, with no record to show it
};

using Absentees = std::map<RankId, Absentee>;

Absentees absentees_of(const Case& at, const Stalls& stalls, double least_wait);

/// For a stall from which no member is absent.
Finding communication_hang(const Telemetry& telemetry, Stalls& stalls, const Stall& stall);

}  // namespace faultline::diagnosis

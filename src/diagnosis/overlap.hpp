#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "faultline/diagnosis/telemetry.hpp"

namespace faultline::diagnosis {

/// Tells computing from waiting where ranks go on while a collective runs. A collective runs in the
/// background if a member begins another one meanwhile. Nobody gets past the place where the
/// program waits for it, so only the furthest gap that a member had reached can hold that wait.
class Overlap {
 public:
  /// One rank's records, in order of time.
  using History = std::span<const Collective>;

  Overlap(std::size_t communicators, std::span<const History> histories);

  [[nodiscard]] bool is_background(const Collective& record) const {
    return groups_[record.communicator].background.contains(record.sequence);
  }

  /// For each record, the seconds since the one before in which the rank surely computed.
  [[nodiscard]] std::vector<double> computing_before(History records) const;

 private:
  /// How far the members got during a collective.
  struct Reach {
    std::size_t records = 0;
    bool may_wait = false;  // the program may wait after those records
  };

  struct Group {
    std::unordered_map<std::int64_t, Reach> background;  // by sequence number
    std::size_t members = 0;
    std::optional<RankId> latest_member;
    std::size_t out_of_step = 0;  // how often one of a pair had made far more calls than the other
  };

  void learn(History records);
  void compare_pairs(std::span<const History> histories);

  std::vector<Group> groups_;
};

}  // namespace faultline::diagnosis

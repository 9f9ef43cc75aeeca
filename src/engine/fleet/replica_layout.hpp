#pragma once

#include <optional>
#include <set>
#include <vector>

#include "engine/fifo.hpp"
#include "engine/fleet/segments.hpp"
#include "engine/fleet/throttling.hpp"

namespace faultline {

/// Which node works in which seat of a job with replica-local recovery. A seat is one node's place
/// in a replica, and its home node is the one with its number. Any other node there is a stand-in.
/// Nodes that the job holds without a seat are on the bench.
///
/// A spare takes the seat that has been empty for longest. Where neighbours fail together, that
/// would scatter each replica over all racks and pods, so with ElasticPlan::keeps_sites a replica
/// that is down anyway takes its home nodes back, and nodes go only to replicas that they complete.
/// With locality the fleet's Segments choose the seats, and this only counts vacancies.
class ReplicaLayout {
 public:
  ReplicaLayout(const Model& model, Placement& placement, Throttling& throttling);
  void restart();

  /// The node's replica, or none if the node is on the bench.
  std::optional<std::uint32_t> replica_of(std::uint32_t node);
  bool is_whole(std::uint32_t replica) { return vacancies(replica) == 0; }

  /// Follows the nodes that have left and joined the job. `down` are the replicas that have
  /// stopped since the last call, and those whose seats change are appended.
  void update(const std::vector<Move>& moves, std::vector<std::uint32_t>& down);

  /// With ElasticPlan::keeps_sites: the node is back in service, and may go home.
  void note_return(std::uint32_t node) { returned_.push_back(node); }

 private:
  static constexpr std::uint32_t none = UINT32_MAX;

  std::uint32_t& seat_of(std::uint32_t node) {
    return seats_.at(node, [&] { return node < job_nodes_ ? node : none; });
  }
  std::uint32_t& node_at(std::uint32_t seat) {
    return nodes_.at(seat, [&] { return seat; });
  }
  std::uint32_t& vacancies(std::uint32_t replica) {
    return vacancies_.at(replica, [] { return 0U; });
  }

  void seat(std::uint32_t node, std::uint32_t seat);

  /// Returns the node that was there.
  std::uint32_t vacate(std::uint32_t seat);
  void count_vacancy(std::uint32_t seat, bool vacant);

  // These are used only with ElasticPlan::keeps_sites.
  void follow_move(std::uint32_t node, bool joined);
  void bench(std::uint32_t node);
  void note_free(std::uint32_t node);
  void exchange(std::uint32_t held, std::uint32_t spare);
  void replace_stand_ins(std::uint32_t replica);
  [[nodiscard]] std::optional<std::uint32_t> first_in(const std::set<std::uint32_t>& seats,
                                                      std::uint32_t replica) const;
  void complete(std::uint32_t replica);
  void bench_from_others(std::uint32_t replica, std::size_t wanted);

  const ElasticPlan& plan_;
  std::uint32_t job_nodes_;
  bool in_segments_;
  Placement& placement_;
  Throttling& throttling_;
  SparseTable<std::uint32_t> seats_;
  SparseTable<std::uint32_t> nodes_;
  SparseTable<std::uint32_t> vacancies_;
  SparseTable<std::uint32_t> last_given_;  // by replica: the place of the last node that it gave up
  std::vector<std::uint32_t> changed_;     // replicas
  Fifo<std::uint32_t> longest_empty_;
  std::vector<std::uint32_t> returned_;  // since the last update

  std::set<std::uint32_t> bench_;  // nodes that the job holds, and that have no seat
  std::set<std::uint32_t> vacant_;
  std::set<std::uint32_t> with_guests_;   // seats that hold the home node of another
  std::set<std::uint32_t> home_is_free_;  // seats with a stand-in, whose home node may be free
  std::set<std::pair<std::uint32_t, std::uint32_t>> incomplete_;  // vacancies and replica
};

}  // namespace faultline

#pragma once

#include <unordered_map>
#include <unordered_set>

#include "engine/cluster/cluster.hpp"
#include "engine/fifo.hpp"
#include "engine/jobs/allocation.hpp"
#include "engine/scheduling/node_pool.hpp"

namespace faultline {

/// What the allocations of a shared cluster have in common.
struct SharedNodes {
  SharedNodes(const Model& of, Cluster& its_cluster, NodePool& its_pool);

  /// How much longer than in the coolest rack work takes on the job's hottest node.
  SlowdownCause throttling_of(JobId job);

  const Model& model;
  Cluster& cluster;
  NodePool& pool;
  std::vector<std::uint32_t> locality_of_moves;  // by kind: for a segment that must move
  std::vector<std::uint32_t> seat_of_node;       // for jobs with locality or replicas
  ModeShares nodes_out_by_mode;
  Stream blame;
};

/// The nodes of one job on a shared cluster. With locality or replica-local recovery it matters
/// which node does what, so each has a seat. A segment is a run of seats that lie in one domain.
class SharedAllocation final : public Allocation {
 public:
  SharedAllocation(SharedNodes& shared, std::uint32_t kind);

  /// The scheduler has just given the job all its nodes, or none if it is to start narrow.
  void adopt(JobId job);

  /// The job lets go of what it has in the unit.
  void lose(NodeSet unit);

  /// The job computes on a node of the unit.
  bool uses(NodeSet unit);

  void note_news() { has_news_ = true; }

  /// Whether the job has lost or gained a node since the last call.
  bool has_changed() { return std::exchange(has_changed_, false); }

  /// What the job lacks. With locality that is one segment at a time.
  [[nodiscard]] Request replacement() const;

  bool top_up(double now) override;
  bool holds(const Fault& fault) override {
    return pool_.holds(job_, shared_.cluster.nodes_of(fault));
  }
  std::vector<std::uint32_t>& released() override { return released_; }
  [[nodiscard]] bool has_news() const override { return has_news_; }
  AllocationPace pace() override;
  [[nodiscard]] bool is_whole() const override { return pool_.gpus_of(job_) == kind_.gpus; }
  [[nodiscard]] std::uint32_t usable_nodes() const override { return pool_.whole_nodes_of(job_); }
  void confine(std::uint32_t nodes) override;
  void lift_confinement() override;
  std::optional<std::uint32_t> draw_blame(const ModeShares& shares, std::uint64_t others) override {
    return shares.pick(shared_.blame, others);
  }
  std::optional<std::uint32_t> draw_blame_for_nodes_out() override {
    return shared_.nodes_out_by_mode.pick(shared_.blame);
  }
  void list_replicas_in(const Fault& fault, std::vector<std::uint32_t>& replicas) override;
  void update_replicas(std::vector<std::uint32_t>& stopped) override;
  bool replica_is_whole(std::uint32_t replica) override { return vacancies_[replica] == 0; }

  /// The domains that segments have left. The caller clears them.
  [[nodiscard]] std::vector<std::uint32_t>& vacated() { return vacated_; }

 private:
  [[nodiscard]] bool has_seats() const { return segment_size_ > 0 || !vacancies_.empty(); }
  [[nodiscard]] NodeSet seats_of(std::uint32_t segment) const {
    return {segment * segment_size_, std::min(kind_.nodes, (segment + 1) * segment_size_)};
  }
  [[nodiscard]] bool has_its_share_of(std::uint32_t domain) const;

  void seat(std::uint32_t node, std::uint32_t seat);
  void vacate(std::uint32_t node);
  void count_vacancy(std::uint32_t seat);
  void note_taken(std::uint32_t node);
  void top_up_service_replica();
  void top_up_anywhere();
  void top_up_segments();
  bool complete(std::uint32_t segment);
  void break_up(std::uint32_t segment);

  SharedNodes& shared_;
  NodePool& pool_;
  const JobKind& kind_;
  std::uint32_t locality_;
  std::uint32_t spread_;
  std::uint32_t segment_size_;  // 0 without locality
  JobId job_ = no_job;

  std::vector<std::uint32_t> node_at_;                            // by seat
  Fifo<std::uint32_t> vacant_seats_;                              // without locality
  std::vector<std::uint32_t> domain_of_;                          // by segment
  std::unordered_map<std::uint32_t, std::uint32_t> segments_in_;  // by domain
  std::vector<std::uint32_t> short_;     // segments that have lost nodes since the last top-up
  std::vector<std::uint32_t> homeless_;  // segments that wait for a domain
  std::vector<std::uint32_t> vacated_;
  std::vector<std::uint32_t> vacancies_;  // by replica
  std::vector<std::uint32_t> changed_replicas_;

  std::unordered_set<std::uint32_t> unused_;  // nodes that a shrunken job has left over
  bool is_confined_ = false;
  std::vector<std::uint32_t> released_;
  std::vector<std::uint32_t> scratch_;
  bool has_news_ = false;
  bool has_changed_ = false;
};

}  // namespace faultline

#pragma once

#include <deque>
#include <functional>
#include <vector>

#include "engine/cluster/reactivated_nodes.hpp"
#include "engine/scheduling/count_index.hpp"
#include "engine/scheduling/domain_counts.hpp"
#include "engine/scheduling/job_record.hpp"
#include "faultline/engine/shared_model.hpp"

namespace faultline {

inline constexpr std::uint32_t no_node = UINT32_MAX;
inline constexpr std::uint32_t no_locality = UINT32_MAX;
inline constexpr std::uint32_t no_spread = UINT32_MAX;

/// What a job needs in order to start, or to be whole again.
struct Request {
  std::uint32_t nodes = 0;  // 0 for a part of one node
  std::uint32_t gpus = 0;
  std::uint32_t keep_free = 0;                    // the reserve, which only replacements may use
  std::uint32_t locality = no_locality;           // from NodePool::locality_for()
  std::uint32_t segments = 0;                     // each in a domain of its own
  std::uint32_t spread = no_spread;               // from NodePool::spread_for()
  std::function<bool(std::uint32_t)> excludes{};  // domains that the job has its share of already
};

/// The table of owners: which job holds each node of a shared cluster, and which nodes are free.
/// Nodes are handled a word at a time, so a job costs as much as it has racks, and not nodes.
class NodePool {
 public:
  NodePool(const ClusterModel& cluster, bool shares_nodes, ReactivatedNodes& reactivated);

  /// Registers segments of so many nodes in domains of that size. Call it before restart().
  std::uint32_t locality_for(std::uint32_t domain_size, std::uint32_t segment);
  [[nodiscard]] const DomainCounts& domains(std::uint32_t locality) const {
    return localities_[locality];
  }

  /// Registers that the jobs of a kind are to be spread over the racks. Call it before restart().
  std::uint32_t spread_for(std::uint32_t kind);

  /// All nodes work and are free.
  void restart();

  // A job that holds a node goes on holding it while it is down.
  void on_node_down(std::uint32_t node);
  void on_node_up(std::uint32_t node);

  [[nodiscard]] bool fits(const Request& request) const {
    if (request.nodes == 0)
      return free_ > request.keep_free || node_with_room(request.gpus) != no_node;
    return free_ >= request.nodes + request.keep_free &&
           (request.locality == no_locality ||
            domains(request.locality).rooms() >= request.segments);
  }

  /// The job holds nothing yet.
  void admit(JobId job) { entry_of(holdings_, job) = {}; }

  /// Gives the job a request that fits: in the fewest racks, in the rack with the fewest of its
  /// kind, or on the fullest node.
  void place(JobId job, const Request& request);

  /// Gives the job the lowest `count` free nodes of `among`, and appends them to `taken`.
  void take_among(JobId job, NodeSet among, std::uint32_t count, std::vector<std::uint32_t>& taken);

  /// Gives the job up to `count` free nodes of a rack that it is in.
  void take_beside(JobId job, std::uint32_t count);

  /// Gives the job one of the free nodes. Those that are just back from repair are the last.
  std::uint32_t take_replacement(JobId job);

  void release(JobId job);

  /// The job gives up a node for a free one. If it is spread, it then counts for that one's rack.
  void exchange(JobId job, std::uint32_t held, std::uint32_t free);

  /// Takes those of the nodes that it has from the job, and appends them to `released`.
  void release_among(JobId job, NodeSet among, std::vector<std::uint32_t>& released);

  /// Appends each job that holds one of the nodes, once, in order of id.
  void list_holders(NodeSet nodes, std::vector<JobId>& holders) const;
  [[nodiscard]] bool holds(JobId job, NodeSet nodes) const;

  /// The job on that GPU, if any. Jobs that share a node have its GPUs in the order of its list.
  [[nodiscard]] JobId job_on(std::uint32_t node, std::uint32_t gpu) const;

  /// Calls `visit(NodeBits)` for all that the job holds or shares.
  template <class Visit>
  void for_each_held(JobId job, Visit visit) const {
    const Holding& holding = holdings_[job];
    if (holding.shared_node != no_node) return visit(bits_of(holding.shared_node));
    for (std::uint32_t at = holding.first_piece; at != none; at = pieces_[at].next_of_job) {
      if (pieces_[at].nodes.mask != 0) visit(pieces_[at].nodes);
    }
  }

  /// Appends the job's nodes in ascending order.
  void list_nodes(JobId job, std::vector<std::uint32_t>& nodes) const;

  [[nodiscard]] std::uint32_t whole_nodes_of(JobId job) const { return holdings_[job].nodes; }
  [[nodiscard]] std::uint32_t gpus_of(JobId job) const {
    return holdings_[job].nodes * gpus_per_node_ + holdings_[job].shared_gpus;
  }

  // A node that jobs smaller than a node are on is a shared node.
  [[nodiscard]] std::uint32_t shared_node_of(JobId job) const { return holdings_[job].shared_node; }
  [[nodiscard]] std::uint32_t node_with_room(std::uint32_t gpus) const {
    return shared_room_.tightest(gpus);
  }
  [[nodiscard]] std::uint32_t idle_gpus_on(std::uint32_t node) const {
    return gpus_per_node_ - shared_[node].used_gpus;
  }
  template <class Visit>
  void for_each_job_on(std::uint32_t node, Visit visit) const {
    for (JobId job = shared_[node].first_job; job != no_job; job = holdings_[job].next_on_node) {
      visit(job);
    }
  }

  void prefetch(JobId job) const { __builtin_prefetch(&holdings_[job]); }

  [[nodiscard]] bool is_free(std::uint32_t node) const {
    return (words_[node / nodes_per_word].free & bits_of(node).mask) != 0;
  }
  [[nodiscard]] std::uint64_t down_in(std::uint32_t word) const { return words_[word].down; }
  [[nodiscard]] std::uint32_t gpus_per_node() const { return gpus_per_node_; }
  [[nodiscard]] std::uint32_t free_nodes() const { return free_; }
  [[nodiscard]] std::uint32_t working_nodes() const { return nodes_ - down_; }

  /// The unused GPUs of shared nodes.
  [[nodiscard]] std::uint32_t idle_shared_gpus() const { return idle_shared_gpus_; }

  /// The nodes that are down and that no job holds.
  [[nodiscard]] std::uint32_t nodes_in_repair() const { return nodes_ - free_ - held_; }

  static NodeBits bits_of(std::uint32_t node) {
    return {node / nodes_per_word, std::uint64_t{1} << node % nodes_per_word};
  }

 private:
  static constexpr std::uint32_t none = UINT32_MAX;
  static constexpr std::uint32_t few_nodes = 8;  // a job of no more has no empty piece

  struct Word {
    std::uint64_t free = 0;
    std::uint64_t down = 0;
    std::uint64_t repaired = 0;  // back from repair, and in no job since
    std::uint64_t shared = 0;
    std::uint32_t first_piece = none;
  };

  /// Nodes of one word that one job holds. It is in a list of that job and in one of that word.
  struct Piece {
    NodeBits nodes;
    JobId job;
    std::uint32_t next_of_job;  // or the next unused piece
    std::uint32_t previous_in_word;
    std::uint32_t next_in_word;
  };

  struct Holding {
    std::uint32_t first_piece = none;
    std::uint32_t nodes = 0;
    std::uint32_t shared_node = no_node;
    std::uint32_t shared_gpus = 0;
    JobId next_on_node = no_job;
    std::uint32_t spread = no_spread;  // it counts there, for the rack that it was placed in
    std::uint32_t rack = 0;
  };

  /// Where the jobs of one kind that is spread were placed.
  struct Spread {
    std::uint32_t kind;
    std::vector<std::uint32_t> jobs_by_rack;
    std::uint32_t jobs = 0;
    std::uint32_t last_rack = 0;
  };

  struct SharedNode {
    JobId first_job = no_job;
    std::uint32_t used_gpus = 0;
  };

  [[nodiscard]] NodeSet nodes_of_rack(std::uint32_t rack) const {
    return {rack * rack_size_, std::min(nodes_, (rack + 1) * rack_size_)};
  }

  void mark_free(NodeBits nodes);
  void mark_not_free(NodeBits nodes);
  void hand_over(NodeBits nodes);
  void take_back(NodeBits nodes, std::uint32_t count);
  void add_piece(JobId job, NodeBits nodes, std::uint32_t count);
  void add_to_piece(JobId job, NodeBits nodes);
  void drop_piece(std::uint32_t& link);

  template <class Visit>
  void for_each_piece(JobId job, std::uint32_t word, Visit visit) const;

  template <class Take>
  void pick_lowest(NodeSet among, std::uint32_t count, Take take);

  void place_in_fewest_racks(JobId job, std::uint32_t nodes);
  bool place_apart(JobId job, const Request& request);
  void place_in_segments(JobId job, const Request& request);
  void place_on_shared_node(JobId job, std::uint32_t gpus);
  void leave_shared_node(JobId job);
  void set_used_gpus(std::uint32_t node, std::uint32_t gpus);

  std::uint32_t nodes_;
  std::uint32_t gpus_per_node_;
  std::uint32_t rack_size_;  // with no racks, a word stands in for one
  ReactivatedNodes& reactivated_;

  std::vector<Word> words_;
  CountIndex free_by_rack_;
  std::vector<DomainCounts> localities_;  // of free nodes
  std::vector<Spread> spreads_;
  std::vector<Piece> pieces_;
  std::uint32_t unused_piece_ = none;
  std::vector<Holding> holdings_;   // by job
  std::vector<SharedNode> shared_;  // by node
  CountIndex shared_room_;          // working shared nodes, by their unused GPUs
  std::deque<std::uint32_t> repaired_in_order_;
  std::vector<std::uint32_t> exchanged_;  // scratch space

  std::uint32_t free_ = 0;
  std::uint32_t held_ = 0;
  std::uint32_t down_ = 0;
  std::uint32_t idle_shared_gpus_ = 0;
};

}  // namespace faultline

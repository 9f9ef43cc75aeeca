#pragma once

#include <optional>
#include <vector>

#include "engine/cluster/node_set.hpp"
#include "engine/cluster/reactivated_nodes.hpp"
#include "engine/cluster/touched_nodes.hpp"
#include "engine/event_log.hpp"
#include "engine/sparse_table.hpp"
#include "faultline/engine/model.hpp"

namespace faultline {

/// Which nodes the job holds, domain by domain, and in what order the spares step in. A domain
/// that is short of nodes gives way to a whole spare one.
class Placement {
 public:
  Placement(const Model& model, ReactivatedNodes& reactivated, EventLog& log);

  /// Makes all nodes work, and gives the job the lowest nodes of the lowest domains.
  void restart();

  [[nodiscard]] bool held(std::uint32_t node) const { return table_[node].role == Role::held; }
  [[nodiscard]] bool is_spare(std::uint32_t node) const { return table_[node].role < Role::held; }

  /// The job holds the node and computes on it. A job that has shrunk may hold more than it uses.
  bool in_use(std::uint32_t node) { return held(node) && !(confined_ && is_left_over(node)); }

  /// A node that the job holds stays its own until release().
  void on_node_down(std::uint32_t node);
  void on_node_up(std::uint32_t node);
  void release(std::uint32_t node);

  void add_to_record(std::uint32_t node) {
    std::uint16_t& record = table_[node].record;
    if (record + 1U < records_) ++record;
  }

  /// The node is out of service, and is either gone for good or gives way to a new one.
  void retire(std::uint32_t node, bool for_good);

  /// Gives the job what spares it can use, and appends them to `taken`. True if it lacks none.
  bool fill(double now, std::vector<std::uint32_t>& taken);

  /// Like fill(), but for time 0, when the job takes the lowest-numbered nodes.
  void fill_lowest_first(std::vector<std::uint32_t>& taken);

  // These let a job choose its nodes. They hold only without locality.
  void exchange(std::uint32_t held_node, std::uint32_t spare);
  std::optional<std::uint32_t> next_spare();

  // Segments uses these in place of fill().
  [[nodiscard]] std::uint32_t spares_in(std::uint32_t domain) const {
    return domains_[domain].working - domains_[domain].held;
  }
  std::uint32_t take_spare_of(std::uint32_t domain);
  void give_back(std::uint32_t node);

  /// A job that shrinks uses a group whole or not at all. It is a domain, or a node if there is
  /// only one domain.
  [[nodiscard]] std::uint32_t group_of(std::uint32_t node) const {
    return plan_.local ? table_[node].domain : node;
  }

  /// The job uses only so many of its usable nodes, and none that it takes from now on.
  void confine(std::uint32_t nodes);
  void lift_confinement() { confined_ = false; }

  /// The nodes that the job has let go of. The caller clears them.
  std::vector<std::uint32_t>& released() { return released_; }

  [[nodiscard]] std::uint32_t spares() const { return spares_; }
  [[nodiscard]] std::uint32_t working_in_job() const { return nodes_ - nodes_out_ - spares_; }

  [[nodiscard]] bool job_is_whole() const { return short_domains_ + missing_domains_ == 0; }

  /// The most nodes that the job can ever have again.
  [[nodiscard]] std::uint32_t viable_nodes() const {
    return plan_.local ? viable_ : nodes_ - retired_;
  }

  /// The nodes that the job can compute on after a fill. A domain that is short is of no use.
  [[nodiscard]] std::uint32_t usable_nodes() const {
    const std::uint32_t whole_domains = job_domains_ - missing_domains_ - short_domains_;
    return plan_.local ? whole_domains * plan_.job_nodes : working_in_job();
  }

  /// Working nodes in domains that have too few for the job.
  [[nodiscard]] std::uint32_t stranded() const { return stranded_; }

 private:
  static constexpr std::uint32_t none = UINT32_MAX;
  static constexpr std::uint32_t most_records = 8;

  /// A working spare is either `idle_from_start` or has been `listed` since.
  enum class Role : std::uint16_t { idle_from_start, listed, held, away };

  /// Spares wait in rings, each with a head of this type. A domain has a ring for each record.
  struct Node {
    std::uint32_t previous;
    std::uint32_t next;
    std::uint32_t domain = 0;
    Role role = Role::idle_from_start;
    std::uint16_t record = 0;  // its faults, if the cleanest spare goes first
  };

  /// The rings of spares that step in only when no other can, in the order in which they do.
  enum LastResort : std::uint32_t { of_replica, of_lender, idle_with_lender, last_resort_count };

  struct Domain {
    std::uint32_t working;
    std::uint32_t held;
    std::uint32_t remaining;  // not retired for good
    bool in_job;
    bool lacking = false;
    bool to_fill = false;  // it is in to_fill_
  };

  void lay_out_first_state();
  void restore(std::uint32_t entry);
  [[nodiscard]] NodeSet nodes_of(std::uint32_t domain) const;
  [[nodiscard]] std::uint32_t first_idle_of(std::uint32_t domain) const {
    return domain * plan_.size + (domain < job_domains_ ? plan_.job_nodes : 0);
  }

  [[gnu::noinline]] void note_change(std::uint32_t node, bool joined);
  void recount(std::uint32_t group);
  bool is_left_over(std::uint32_t node);
  void revisit(std::uint32_t domain);
  [[nodiscard]] std::uint32_t first_ring_of(std::uint32_t domain) const {
    return nodes_ + domain * records_;
  }
  [[nodiscard]] std::uint32_t ring_of(const Node& state, std::uint32_t node) const;
  void append(std::uint32_t node, std::uint32_t ring);
  [[nodiscard]] std::uint32_t usable_of(std::uint32_t nodes_of_domain) const;
  [[nodiscard]] std::uint32_t stranded_of(std::uint32_t working) const {
    const std::uint32_t unusable = plan_.segment > 0 ? working % plan_.segment : working;
    return working < plan_.job_nodes ? unusable : 0;
  }
  void set_working(Domain& domain, std::uint32_t working);
  void list(std::uint32_t node);
  void unlist(const Node& state);
  [[nodiscard]] std::uint32_t first_spare_of(std::uint32_t domain) const;
  void hand_over(std::uint32_t node);
  void hand_over_lowest(std::uint32_t domain, std::vector<std::uint32_t>& taken);
  [[gnu::noinline]] void vacate(std::uint32_t domain, double now);
  [[gnu::noinline]] std::uint32_t lowest_spare_domain();
  [[nodiscard]] bool can_take(const Domain& domain) const {
    return domain.held < std::min(domain.working, plan_.job_nodes);
  }

  template <class FillDomain>
  bool fill_domains(double now, FillDomain fill_domain);

  ReactivatedNodes& reactivated_;
  EventLog& log_;
  DomainPlan plan_;
  std::uint32_t nodes_;
  std::uint32_t job_domains_;
  std::uint32_t usable_domains_;  // the last may be too small
  std::uint32_t records_;

  std::vector<Domain> domains_;
  std::uint32_t last_resorts_;  // the first of their rings
  std::vector<Node> table_;     // the nodes, and then the heads of the rings

  // restart() undoes a trajectory from these.
  std::vector<Domain> first_domains_;
  std::vector<Node> first_table_;
  TouchedNodes touched_;

  /// Spares below the first number, and from the second on, step in only when no other can.
  std::uint32_t homes_end_;
  std::uint32_t lender_first_;

  // These serve a job that shrinks.
  bool shrinks_;
  bool confined_ = false;
  std::uint32_t first_group_in_use_ = 0;
  std::uint32_t left_over_ = 0;            // usable groups below that one
  SparseTable<bool> counted_;              // by group: it is among those
  std::vector<std::uint32_t> to_recount_;  // groups below it that have changed
  SparseTable<bool> joined_late_;          // by group

  std::vector<std::uint32_t> released_;
  std::vector<std::uint32_t> to_fill_;    // domains of the job that lack nodes, and have changed
  std::vector<std::uint32_t> recovered_;  // a heap of spare domains that have had enough again
  std::uint32_t next_spare_domain_ = 0;
  std::uint32_t missing_domains_ = 0;
  std::uint32_t short_domains_ = 0;
  std::uint32_t viable_ = 0;   // nodes, with locality
  std::uint32_t retired_ = 0;  // for good
  std::uint32_t nodes_out_ = 0;
  std::uint32_t spares_ = 0;
  std::uint32_t stranded_ = 0;
};

}  // namespace faultline

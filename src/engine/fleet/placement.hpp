#pragma once

#include <array>
#include <vector>

#include "engine/cluster/node_set.hpp"
#include "engine/cluster/reactivated_nodes.hpp"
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

  bool held(std::uint32_t node) { return at(node).role == Role::held; }

  bool is_spare(std::uint32_t node) { return at(node).role < Role::held; }

  /// The job holds the node and computes on it. A job that has shrunk may hold more than it uses.
  bool in_use(std::uint32_t node) { return held(node) && !(confined_ && is_left_over(node)); }

  /// A node that the job holds stays its own until release().
  void on_node_down(std::uint32_t node);
  void on_node_up(std::uint32_t node);
  void release(std::uint32_t node);

  void add_to_record(std::uint32_t node) {
    std::uint8_t& record = at(node).record;
    if (record + 1 < records_) ++record;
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
  std::uint32_t spares_in(std::uint32_t index) {
    return domain(index).working - domain(index).held;
  }
  std::uint32_t take_spare_of(std::uint32_t domain);
  void give_back(std::uint32_t node);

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
  static constexpr std::uint8_t most_records = 8;

  /// A working spare is either `idle_from_start` or `listed` in a ring of spares.
  enum class Role : std::uint8_t { idle_from_start, listed, held, away };

  struct Node {
    Role role;
    std::uint8_t record;  // its faults, if the cleanest spare goes first
    std::uint32_t domain;
    std::uint32_t previous;  // in a ring of spares
    std::uint32_t next;
  };

  struct Domain {
    std::uint32_t working;
    std::uint32_t held;
    std::uint32_t remaining;  // not retired for good
    std::uint32_t next_idle;  // no node before it has been idle from the start
    bool in_job;
    bool lacking;
    bool to_fill;                                         // it is in to_fill_
    std::array<std::uint32_t, most_records> first_spare;  // by record
  };

  Node& at(std::uint32_t node) {
    return table_.at(node, [&] { return first_state_of(node); });
  }

  Domain& domain(std::uint32_t index) {
    return domains_.at(index, [&] { return first_state_of_domain(index); });
  }

  Node first_state_of(std::uint32_t node);
  [[nodiscard]] Domain first_state_of_domain(std::uint32_t index) const;
  [[nodiscard]] NodeSet nodes_of(std::uint32_t domain) const;
  [[nodiscard]] std::uint32_t first_idle_of(std::uint32_t domain) const;

  [[nodiscard]] std::uint32_t group_of(const Node& state, std::uint32_t node) const {
    return plan_.local ? state.domain : node;
  }
  void note_change(std::uint32_t group) {
    if (group < first_group_in_use_) to_recount_.push_back(group);
  }
  void recount(std::uint32_t group);
  bool is_left_over(std::uint32_t node);
  void revisit(std::uint32_t domain);
  std::uint32_t& ring_of(const Node& state, std::uint32_t node);
  std::uint32_t first_idle_before(std::uint32_t domain, std::uint32_t end);
  [[nodiscard]] std::uint32_t usable_of(std::uint32_t nodes_of_domain) const;
  [[nodiscard]] std::uint32_t stranded_of(std::uint32_t working) const {
    return working < plan_.job_nodes ? working - usable_of(working) : 0;
  }
  void set_working(Domain& domain, std::uint32_t working);
  void list(std::uint32_t node);
  void unlist(Node& node, std::uint32_t index);
  std::uint32_t first_spare_of(std::uint32_t domain);
  void hand_over(std::uint32_t node);
  void hand_over_lowest(std::uint32_t domain, std::vector<std::uint32_t>& taken);
  void vacate(std::uint32_t domain, double now);
  std::uint32_t lowest_spare_domain();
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
  std::uint8_t records_;

  SparseTable<Node> table_;
  SparseTable<Domain> domains_;

  /// Spares below the first number, and from the second on, step in only when no other can.
  std::uint32_t homes_end_;
  std::uint32_t lender_first_;
  std::array<std::uint32_t, 2> last_resorts_{};  // their rings

  // These serve a job that shrinks. A group is a domain, or a node if there is only one domain.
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

inline Placement::Node Placement::first_state_of(std::uint32_t node) {
  const std::uint32_t index = plan_.local ? node / plan_.size : 0;
  domain(index);
  return {.role = node < first_idle_of(index) ? Role::held : Role::idle_from_start,
          .record = 0,
          .domain = index,
          .previous = 0,
          .next = 0};
}

inline std::uint32_t Placement::first_idle_of(std::uint32_t domain) const {
  return domain * plan_.size + (domain < job_domains_ ? plan_.job_nodes : 0);
}

}  // namespace faultline

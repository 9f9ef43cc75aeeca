#pragma once

#include <set>
#include <vector>

#include "engine/fifo.hpp"
#include "engine/fleet/placement.hpp"

namespace faultline {

/// A node has left or joined the job. With segments, `place` is a seat of its segment, and
/// otherwise the node itself.
struct Move {
  std::uint32_t place;
  bool joined;
};

/// Places a job with locality and replica-local recovery. A segment is the part of a replica that
/// must lie in one domain. One that its domain cannot complete moves on its own, so that the other
/// replicas there go on.
class Segments {
 public:
  Segments(const Model& model, Placement& placement, std::vector<Move>& moves, EventLog& log);
  void restart();

  [[nodiscard]] bool in_use() const { return plan_.segment > 0; }
  [[nodiscard]] bool all_whole() const { return short_.empty() && homeless_.empty(); }

  /// The first seat of the node's segment. The job must hold the node.
  std::uint32_t seat_of(std::uint32_t node) { return segment_of(node) * plan_.segment; }

  void note_release(std::uint32_t node);
  void note_return(std::uint32_t node) { may_have_room_.insert(node / plan_.size); }

  /// Appends the spares that it takes to `taken`. True if the job then lacks no node.
  bool fill(double now, std::vector<std::uint32_t>& taken);

 private:
  struct Segment {
    std::uint32_t domain;
    std::uint32_t lacks;
  };

  std::uint32_t& segment_of(std::uint32_t node);
  Segment& segment(std::uint32_t index);
  std::uint32_t& segments_in(std::uint32_t domain);

  void complete(std::uint32_t index, std::vector<std::uint32_t>& taken);
  void break_up(std::uint32_t index, double now);
  std::optional<std::uint32_t> lowest_with_room();

  DomainPlan plan_;
  std::uint32_t nodes_;
  std::uint32_t job_domains_;
  std::uint32_t per_domain_;  // segments
  Placement& placement_;
  std::vector<Move>& moves_;
  EventLog& log_;

  SparseTable<std::uint32_t> segment_of_;
  SparseTable<Segment> segments_;
  SparseTable<std::uint32_t> segments_in_;
  std::vector<std::uint32_t> short_;  // have lost nodes since the last fill
  Fifo<std::uint32_t> homeless_;
  std::set<std::uint32_t> may_have_room_;
  std::uint32_t first_unseen_ = 0;  // of the domains that were spare from the start
};

}  // namespace faultline

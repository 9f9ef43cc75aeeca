#pragma once

#include <vector>

#include "engine/fault.hpp"
#include "engine/sla/contract_plan.hpp"
#include "engine/sla/shortfall.hpp"
#include "engine/sla/windows.hpp"
#include "faultline/engine/outcome.hpp"
#include "faultline/random/stream.hpp"

namespace faultline {

/// Finds the uptime of nodes or racks in each window. Outages are listed as they begin, and are
/// added up some thousands at a time. Their ends are never put in order, so a fleet need not
/// make an event of each.
class UptimeMeter {
 public:
  /// `model` must outlive the meter. With `only_counts`, a fault does not say which node it takes.
  UptimeMeter(const Model& model, bool only_counts);

  void restart(TrajectoryKey key);

  /// The fault's nodes are out from `now`, which may never be earlier than it was before.
  void add_outage(const Fault& fault, double now, double until) {
    if (outages_.size() >= batch_size_) [[unlikely]] {
      end_batch(now);
    }
    outages_.push_back({now, until, fault.mode, fault.first_node});
  }

  /// The same for an outage whose end is told later, at or before that time.
  void begin_outage(const Fault& fault, double now);
  void end_outage(const Fault& fault, double until);

  ContractOutcome close(double end);

 private:
  struct Outage {
    double from;
    double until;
    std::uint32_t mode;
    std::uint32_t first_node;       // as the fault has it
    std::uint32_t drawn = unknown;  // the node that stands for it, if nodes are only counted
    std::uint32_t earlier = 0;      // the next outage with no end yet, and the same first node
  };

  static constexpr std::uint32_t unknown = UINT32_MAX;
  static constexpr std::size_t least_batch_size = 4096;

  /// Adds up the time until `now`, and keeps the outages that go on.
  void end_batch(double now);
  void add_up(double now);
  void for_each_outage(double now, auto visit);
  std::uint32_t draw_working_node(double now);
  void take_node_out(std::uint32_t node, double from, double to);
  void take_unit_down(std::uint32_t unit, double from, double to);
  void forget_nodes();
  void await_end(std::uint32_t index);

  const ClusterModel& cluster_;
  const ContractPlan& plan_;
  bool only_counts_;
  Stream nodes_drawn_;

  std::vector<Outage> outages_;
  std::vector<std::uint32_t> open_;  // by first node: its latest outage with no end yet, if any
  std::size_t batch_size_ = least_batch_size;
  double added_up_until_ = 0;

  // These two are all 0 outside add_up().
  std::vector<double> out_until_;  // by node
  std::vector<double> latest_;     // by rack: the `tolerated` + 1 latest of those, in rising order

  Shortfall shortfall_;
  DownHours hours_;
};

}  // namespace faultline

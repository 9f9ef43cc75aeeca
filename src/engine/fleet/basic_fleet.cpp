#include "engine/fleet/basic_fleet.hpp"

#include <algorithm>

namespace faultline {

bool BasicFleet::suits(const Model& model) {
  const ClusterModel& cluster = model.cluster;
  return std::ranges::all_of(cluster.modes, &Mode::has_plain_repair) && !cluster.crews_triage() &&
         !cluster.repair_hours && !cluster.shortages && !cluster.retirement && !cluster.heat &&
         !cluster.fabric && model.job.pools.cold + model.job.pools.borrowed == 0 &&
         model.job.elastic.policy == Elasticity::wait && model.past.nodes_in_repair == 0;
}

BasicFleet::BasicFleet(const Model& model, EventLog& log)
    : modes_(model.cluster.modes.data()),
      nodes_(model.cluster.nodes),
      strands_nodes_(model.job.domains.local),
      log_(log),
      health_(nodes_),
      placement_(model, reactivated_, log),
      innocents_(model, placement_, health_),
      shop_(model) {}

void BasicFleet::restart(TrajectoryKey key) {
  health_.restart();
  reactivated_.restart();
  placement_.restart();
  innocents_.restart(key);
  shop_.restart(key);
  added_up_until_ = 0;
}

template <class Visit>
void BasicFleet::for_each_node(const Mode& mode, const Fault& fault, Visit visit) {
  if (mode.nodes_taken == 1) [[likely]] {
    return visit(fault.first_node);
  }
  const NodeSet nodes = nodes_of(mode, fault);
  for (std::uint32_t node = nodes.first; node < nodes.end; ++node) visit(node);
}

void BasicFleet::take_over(const Mode& mode, const RepairTask& task) {
  take_out(mode, task.fault, 0);
  release_unit(mode, task.fault);
  shop_.resume({task.time, task.fault});
}

void BasicFleet::start_job() {
  peak_nodes_out_ = health_.nodes_out();
  taken_.clear();
  placement_.fill_lowest_first(taken_);
}

void BasicFleet::take_out(const Mode& mode, const Fault& fault, double now) {
  add_up_until(now);
  for_each_node(mode, fault, [&](std::uint32_t node) {
    if (health_.take_out(node, mode.level)) placement_.on_node_down(node);
  });
  peak_nodes_out_ = std::max(peak_nodes_out_, health_.nodes_out());
}

void BasicFleet::release_unit(const Mode& mode, const Fault& fault) {
  for_each_node(mode, fault, [&](std::uint32_t node) {
    if (placement_.held(node)) placement_.release(node);
  });
  nodes_changed_ = true;
  if (mode.on_record) placement_.add_to_record(fault.first_node);
}

void BasicFleet::send_to_repair(const Fault& fault, double now) {
  release_unit(modes_[fault.mode], fault);
  shop_.admit(fault, now);
}

RepairEnd BasicFleet::finish_repair(double now) {
  const Fault fault = shop_.finish();
  const Mode& mode = modes_[fault.mode];
  nodes_changed_ = true;
  add_up_until(now);
  for_each_node(mode, fault, [&](std::uint32_t node) {
    if (!health_.is_out_for(node, mode.level)) return;
    reactivated_.note(node);
    if (health_.put_back(node, mode.level)) placement_.on_node_up(node);
  });
  return {fault, RepairEnd::cured};
}

bool BasicFleet::top_up(double now) {
  add_up_until(now);
  taken_.clear();
  nodes_changed_ = false;
  return placement_.fill(now, taken_);
}

void BasicFleet::report(const Outcome& outcome) {
  add_up_until(outcome.wall_time);
  log_.totals.mean_stranded /= outcome.wall_time;
}

void BasicFleet::add_up_until(double now) {
  if (!strands_nodes_) return;
  const double hours = std::max(0.0, now - added_up_until_);
  added_up_until_ += hours;
  log_.totals.mean_stranded += hours * placement_.stranded();
}

}  // namespace faultline

#include "engine/fleet/fleet.hpp"

#include <algorithm>

namespace faultline {

Fleet::Fleet(const Model& model, EventLog& log)
    : model_(model),
      log_(log),
      cluster_(model.cluster, *this, log),
      placement_(model, cluster_.reactivated(), log),
      pools_(model, log),
      throttling_(model.cluster, cluster_.cooling()),
      segments_(model, placement_, moves_, log),
      layout_(model, placement_, throttling_),
      innocents_(model, placement_, cluster_.health()),
      nodes_out_by_mode_(model.job.elastic.policy == Elasticity::wait ? 0
                                                                      : model.cluster.modes.size()),
      network_blame_(model) {}

void Fleet::restart(TrajectoryKey key) {
  static constexpr Purpose blame_purpose("blame for slowdown");
  innocents_.restart(key);
  if (model_.job.pace_varies) blame_ = Stream(key, blame_purpose);
  nodes_out_by_mode_.restart();
  network_blame_.restart();
  network_pace_ = model_.job.healthy_fabric_pace;
  cluster_.restart(key);
  placement_.restart();
  segments_.restart();
  if (model_.job.elastic.policy == Elasticity::replica_local) layout_.restart();
  pools_.restart(key);
  throttling_.restart();
  moves_.clear();
  added_up_until_ = 0;
  conditions_changed_ = false;
}

void Fleet::take_over(const Mode& mode, const RepairTask& task) {
  const Fault& fault = task.fault;
  if (!mode.takes_single_nodes()) {
    take_out(mode, fault, 0);
  } else {
    if (task.by_lender) pools_.lose_lenders(fault.first_node);
    note_blame(mode, fault, 1);
    lender_is_known_ = true;
    cluster_.disable(fault, 0);
    lender_is_known_ = false;
  }
  release_unit(mode, fault);
  if (task.state == RepairEnd::replaced) placement_.retire(fault.first_node, false);
  cluster_.resume_repair(task);
}

void Fleet::start_job() {
  peak_nodes_out_ = cluster_.health().nodes_out();
  taken_.clear();
  if (segments_.in_use()) {
    segments_.fill(0, taken_);
  } else {
    placement_.fill_lowest_first(taken_);
  }
  note_taken();
  starved_ = job_was_cut_ = false;
  fresh_returns_ = 0;
}

void Fleet::note_taken() {
  for (const std::uint32_t node : taken_) {
    if (!segments_.in_use()) note_move(node, true);
    throttling_.note_taken(node);
  }
}

void Fleet::on_node_down(std::uint32_t node, Level level) {
  const bool may_be_lenders = !lender_is_known_ || level == Level::network;
  if (model_.job.pools.borrowed > 0 && may_be_lenders && placement_.is_spare(node)) {
    pools_.lose_spare(node, placement_.spares());
  }
  placement_.on_node_down(node);
}

void Fleet::on_node_up(std::uint32_t node, double now) {
  placement_.on_node_up(node);
  if (model_.job.elastic.keeps_sites) layout_.note_return(node);
  if (segments_.in_use()) segments_.note_return(node);
  if (!pools_.regain(node) || !model_.job.pools.takes_returns) return;
  if (!is_whole()) {
    ++fresh_returns_;
  } else if (pools_.overtake(placement_.spares(), now)) {
    conditions_changed_ = true;
  }
}

/// The node leaves the job at once, as it needs no diagnosis.
void Fleet::on_node_cut_off(std::uint32_t node, bool worked) {
  job_was_cut_ |= worked && placement_.in_use(node);
  if (placement_.held(node)) release(node);
}

void Fleet::take_out(const Mode& mode, const Fault& fault, double now) {
  add_up_until(now);
  note_blame(mode, fault, 1);
  cluster_.take_out(fault, now);
  if (mode.of_cooling()) throttling_.add(fault.mode, fault.first_node);
  peak_nodes_out_ = std::max(peak_nodes_out_, cluster_.health().nodes_out());
}

void Fleet::release_unit(const Mode& mode, const Fault& fault) {
  const NodeSet nodes = cluster_.nodes_of(fault);
  for (std::uint32_t node = nodes.first; !mode.impairs && node < nodes.end; ++node) {
    if (placement_.held(node)) release(node);
  }
  nodes_changed_ = true;
  if (mode.on_record) placement_.add_to_record(fault.first_node);
}

void Fleet::release(std::uint32_t node) {
  placement_.release(node);
  segments_.in_use() ? segments_.note_release(node) : note_move(node, false);
}

void Fleet::note_move(std::uint32_t node, bool joined) {
  if (model_.job.elastic.policy == Elasticity::replica_local) moves_.push_back({node, joined});
}

void Fleet::send_to_repair(const Fault& fault, double now) {
  const Mode& mode = model_.cluster.modes[fault.mode];
  release_unit(mode, fault);
  const bool by_lender = mode.takes_single_nodes() && pools_.is_lenders(fault.first_node);
  const Cluster::Disposal disposal = cluster_.send_to_repair(fault, by_lender, now);
  if (disposal == Cluster::Disposal::repair) return;
  placement_.retire(fault.first_node, disposal == Cluster::Disposal::scrapped);
}

RepairEnd Fleet::finish_repair(double now) {
  const RepairEnd end = cluster_.finish_task(now);
  if (end.state == RepairEnd::under_way) return end;
  nodes_changed_ = true;
  add_up_until(now);
  note_blame(model_.cluster.modes[end.fault.mode], end.fault, -1);
  cluster_.put_back(end.fault, now);
  return end;
}

void Fleet::list_replicas_in(const Fault& fault, std::vector<std::uint32_t>& replicas) {
  const NodeSet nodes = cluster_.nodes_of(fault);
  for (std::uint32_t node = nodes.first; node < nodes.end; ++node) {
    if (!placement_.held(node)) continue;
    const std::optional<std::uint32_t> replica =
        segments_.in_use() ? model_.job.elastic.replica_at(segments_.seat_of(node))
                           : layout_.replica_of(node);
    if (replica) replicas.push_back(*replica);
  }
}

void Fleet::update_replicas(std::vector<std::uint32_t>& stopped) {
  layout_.update(moves_, stopped);
  moves_.clear();
}

bool Fleet::top_up(double now) {
  add_up_until(now);
  taken_.clear();
  nodes_changed_ = false;
  const bool full = segments_.in_use() ? segments_.fill(now, taken_) : placement_.fill(now, taken_);
  note_taken();
  // Nodes that return while the job waits for them join it at once.
  const std::size_t at_once = std::exchange(starved_, !full) ? taken_.size() : fresh_returns_;
  fresh_returns_ = 0;
  for (std::size_t i = at_once; i < taken_.size(); ++i) {
    pools_.take(taken_[i], static_cast<std::uint32_t>(placement_.spares() + taken_.size() - i),
                now);
  }
  return full && ready_at() <= now;
}

std::uint32_t Fleet::ready_nodes(double now) const {
  const DomainPlan& domains = model_.job.domains;
  if (ready_at() <= now) return usable_nodes();
  std::vector<std::uint32_t>& groups = unready_groups_;
  groups.clear();
  for (const auto& [ready, node] : pools_.arrivals()) {
    const std::uint32_t group = placement_.group_of(node);
    if (ready > now && (groups.empty() || groups.back() != group)) groups.push_back(group);
  }
  std::ranges::sort(groups);
  const auto unready =
      static_cast<std::uint32_t>(std::unique(groups.begin(), groups.end()) - groups.begin());
  return usable_nodes() -
         std::min(usable_nodes(), unready * (domains.local ? domains.job_nodes : 1));
}

void Fleet::report(const Outcome& outcome) {
  add_up_until(outcome.wall_time);
  log_.totals.mean_stranded /= outcome.wall_time;
  log_.totals.depleted = depleted();
}

void Fleet::add_up_until(double now) {
  if (!model_.job.domains.local && model_.job.pools.borrowed == 0) return;
  const double hours = std::max(0.0, now - added_up_until_);
  added_up_until_ += hours;
  log_.totals.mean_stranded += hours * placement_.stranded();
  log_.totals.borrowed_node_hours += hours * pools_.on_loan(placement_.spares());
}

}  // namespace faultline

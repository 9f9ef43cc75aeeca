#include "engine/fleet/managed_fleet.hpp"

#include <set>

namespace faultline {

ManagedFleet::ManagedFleet(const Model& model, Logbook& log)
    : model_(model),
      log_(log),
      placement_(model, log),
      pipeline_(model, log),
      new_records_(model.retirement, model.nodes),
      pools_(model, log),
      cooling_(model),
      nodes_out_by_mode_(model.elastic.policy == Elasticity::wait ? 0 : model.modes.size()),
      network_blame_(model),
      segments_(model, placement_, moves_, log) {
  if (!model.fabric) return;
  fabric_.emplace(model.fabric,
                  model.solve_fabric_in_full ? FabricSolver::full : FabricSolver::incremental);
  servers_forward_ = model.fabric->servers_forward();
}

void ManagedFleet::restart(TrajectoryKey key) {
  static constexpr Purpose purpose("nodes that are blamed wrongly");
  static constexpr Purpose blame_purpose("blame for slowdown");
  bystanders_ = Stream(key, purpose);
  if (model_.pace_varies) blame_ = Stream(key, blame_purpose);
  nodes_out_by_mode_.restart();
  network_blame_.restart();
  network_pace_ = model_.healthy_fabric_pace;
  placement_.restart();
  segments_.restart();
  pipeline_.restart(key);
  new_records_.restart();
  pools_.restart(key);
  cooling_.restart();
  if (fabric_) fabric_->restart(key);
  moves_.clear();
  returned_.clear();
  added_up_until_ = 0;
  conditions_changed_ = false;
}

void ManagedFleet::take_over(const Mode& mode, const RepairTask& task) {
  const Fault& fault = task.fault;
  if (!mode.takes_single_nodes()) {
    take_out(mode, fault, 0);
  } else {
    if (task.lenders) pools_.lose_lenders(fault.first_node);
    note_blame(mode, fault, 1);
    change_nodes(mode, fault, [&](std::uint32_t node) { placement_.take_out(node, mode.level); });
  }
  hand_in(mode, fault);
  if (task.state == Mended::replaced) placement_.retire(fault.first_node, false);
  pipeline_.take_over(task);
}

void ManagedFleet::follow(Retirement* records, Shortages& shortages) {
  if (records != nullptr) retirement_ = records;
  pipeline_.shortages().follow(shortages);
}

void ManagedFleet::start_job() {
  peak_nodes_out_ = placement_.nodes_out();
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

void ManagedFleet::note_taken() {
  for (const std::uint32_t node : taken_) {
    if (!segments_.in_use()) note_move(node, true);
    cooling_.note_taken(node);
  }
}

void ManagedFleet::take_node_out(std::uint32_t node, Level level) {
  if (model_.pools.borrowed > 0 && placement_.is_spare(node)) {
    pools_.lose_spare(node, placement_.spares());
  }
  placement_.take_out(node, level);
}

void ManagedFleet::put_node_back(std::uint32_t node, Level level) {
  if (!placement_.put_back(node, level)) return;
  if (model_.elastic.keeps_sites) returned_.push_back(node);
  if (segments_.in_use()) segments_.note_return(node);
  if (!pools_.regain(node) || !model_.pools.takes_returns) return;
  if (!job_is_whole()) {
    ++fresh_returns_;
  } else if (pools_.overtake(placement_.spares(), now_)) {
    conditions_changed_ = true;
  }
}

void ManagedFleet::note_blame(const Mode& mode, const Fault& fault, int step) {
  if (!model_.pace_varies) return;
  if (model_.elastic.policy != Elasticity::wait && !mode.impairs) {
    nodes_out_by_mode_.add(fault.mode, step * std::int64_t{mode.nodes_taken});
  }
  if (mode.of_network || (servers_forward_ && !mode.impairs)) {
    step > 0 ? network_blame_.open(fault) : network_blame_.close(fault);
  }
}

void ManagedFleet::take_out(const Mode& mode, const Fault& fault, double now) {
  add_up_until(now);
  note_blame(mode, fault, 1);
  if (mode.impairs) {
    impair(mode, fault);
  } else {
    pipeline_.expect(mode, fault, now);
    change_nodes(mode, fault, [&](std::uint32_t node) { take_node_out(node, mode.level); });
  }
  peak_nodes_out_ = std::max(peak_nodes_out_, placement_.nodes_out());
}

void ManagedFleet::hand_in(const Mode& mode, const Fault& fault) {
  if (!mode.impairs) for_each_held(fault, [&](std::uint32_t node) { release(node); });
  changed_ = true;
  if (mode.on_record) placement_.add_to_record(fault.first_node);
}

void ManagedFleet::send_to_repair(const Fault& fault, double now) {
  const Mode& mode = model_.modes[fault.mode];
  hand_in(mode, fault);
  if (mode.on_record && retirement_->is_last_straw(fault.first_node, now)) {
    retire(fault, now);
  } else {
    pipeline_.admit(fault, mode.takes_single_nodes() && pools_.is_lenders(fault.first_node), now);
  }
}

void ManagedFleet::retire(const Fault& fault, double now) {
  const bool replaced = model_.retirement->replace.has_value();
  log_.note(now, Happening::retired, fault.first_node);
  ++log_.figures.retired;
  placement_.retire(fault.first_node, !replaced);
  if (replaced) pipeline_.order_replacement(fault, now);
}

Mended ManagedFleet::finish_repair(double now) {
  const Mended mended = pipeline_.finish();
  if (mended.state == Mended::under_way) return mended;
  if (mended.state == Mended::uncured) log_.note(now, Happening::uncured, mended.fault.first_node);
  changed_ = true;
  const Mode& mode = model_.modes[mended.fault.mode];
  add_up_until(now);
  note_blame(mode, mended.fault, -1);
  if (mode.impairs) {
    relieve(mode, mended.fault);
  } else {
    change_nodes(mode, mended.fault, [&](std::uint32_t node) { put_node_back(node, mode.level); });
  }
  return mended;
}

bool ManagedFleet::top_up(double now) {
  add_up_until(now);
  taken_.clear();
  changed_ = false;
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

std::uint32_t ManagedFleet::ready_nodes(double now) const {
  const DomainPlan& domains = model_.domains;
  std::set<std::uint32_t> groups;
  for (const auto& [ready, node] : pools_.arrivals()) {
    if (ready > now) groups.insert(domains.local ? node / domains.size : node);
  }
  const auto unready = static_cast<std::uint32_t>(groups.size());
  return usable_nodes() -
         std::min(usable_nodes(), unready * (domains.local ? domains.job_nodes : 1));
}

const std::vector<Fault>& ManagedFleet::innocents(const Fault& fault, Blame blame) {
  innocents_.clear();
  std::uint32_t suspect = fault.first_node;
  if (blame.on == Blame::bystander) {
    if (placement_.working_in_job() <= (works_in_job(suspect) ? 1U : 0U)) return innocents_;
    while (suspect == fault.first_node || !works_in_job(suspect)) {
      suspect = choose(bystanders_.next(), model_.nodes).index;
    }
    innocents_.push_back(fault_of_node(model_, fault.mode, suspect));
    if (model_.modes[fault.mode].logged_rate > 0) innocents_.back().unit = fault.unit;
  }
  if (!blame.with_group) return innocents_;
  const GroupPlan& group = *model_.diagnosis.group;
  const std::uint32_t first = suspect - suspect % group.nodes;
  for (std::uint32_t node = first; node < std::min(first + group.nodes, model_.nodes); ++node) {
    if (node == suspect || node == fault.first_node || !works_in_job(node)) continue;
    innocents_.push_back(fault_of_node(model_, group.mode, node));
  }
  return innocents_;
}

void ManagedFleet::report(const Outcome& outcome) {
  add_up_until(outcome.wall_time);
  log_.figures.mean_stranded /= outcome.wall_time;
  log_.figures.depleted = depleted();
}

void ManagedFleet::add_up_until(double now) {
  now_ = now;
  if (!model_.domains.local && model_.pools.borrowed == 0) return;
  const double hours = std::max(0.0, now - added_up_until_);
  added_up_until_ += hours;
  log_.figures.mean_stranded += hours * placement_.stranded();
  log_.figures.borrowed_node_hours += hours * pools_.on_loan(placement_.spares());
}

}  // namespace faultline

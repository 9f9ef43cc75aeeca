#include "engine/fleet/managed_fleet.hpp"

namespace faultline {

ManagedFleet::ManagedFleet(const Model& model, Logbook& log)
    : model_(model),
      log_(log),
      placement_(model, log),
      pipeline_(model, log),
      retirement_(model),
      pools_(model, log),
      cooling_(model) {
  if (!model.fabric) return;
  fabric_.emplace(model.fabric,
                  model.solve_fabric_in_full ? FabricSolver::full : FabricSolver::incremental);
  servers_forward_ = model.fabric->servers_forward();
}

void ManagedFleet::restart(TrajectoryKey key) {
  static constexpr Purpose purpose("nodes that are blamed wrongly");
  bystanders_ = Stream(key, purpose);
  placement_.restart();
  pipeline_.restart(key);
  retirement_.restart();
  pools_.restart(key);
  cooling_.restart();
  if (fabric_) fabric_->restart(key);
  moves_.clear();
  added_up_until_ = ready_at_ = 0;
  conditions_changed_ = false;
}

void ManagedFleet::start_job() {
  peak_nodes_out_ = placement_.nodes_out();
  taken_.clear();
  placement_.fill_lowest_first(taken_);
  for (const std::uint32_t node : taken_) note_move(node, true);
  starved_ = job_was_cut_ = false;
}

void ManagedFleet::take_out(const Mode& mode, const Fault& fault, double now) {
  add_up_until(now);
  if (mode.impairs) {
    impair(mode, fault);
  } else {
    change_nodes(mode, fault, [&](std::uint32_t node) { placement_.take_out(node, mode.level); });
  }
  peak_nodes_out_ = std::max(peak_nodes_out_, placement_.nodes_out());
}

void ManagedFleet::send_to_repair(const Fault& fault, double now) {
  const Mode& mode = model_.modes[fault.mode];
  if (!mode.impairs) for_each_held(fault, [&](std::uint32_t node) { release(node); });
  changed_ = true;
  if (mode.on_record) placement_.add_to_record(fault.first_node);
  if (mode.on_record && retirement_.is_last_straw(fault.first_node, now)) {
    retire(fault, now);
  } else {
    pipeline_.admit(fault, now);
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
  if (mode.impairs) {
    relieve(mode, mended.fault);
  } else {
    change_nodes(mode, mended.fault,
                 [&](std::uint32_t node) { placement_.put_back(node, mode.level); });
  }
  return mended;
}

bool ManagedFleet::top_up(double now) {
  add_up_until(now);
  taken_.clear();
  changed_ = false;
  const bool full = placement_.fill(now, taken_);
  for (const std::uint32_t node : taken_) note_move(node, true);
  // Nodes that return while the job waits for them join it at once.
  if (!std::exchange(starved_, !full)) {
    auto spares = static_cast<std::uint32_t>(placement_.spares() + taken_.size());
    for (const std::uint32_t node : taken_) {
      ready_at_ = std::max(ready_at_, pools_.take(node, spares--, now));
    }
  }
  return full && ready_at_ <= now;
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

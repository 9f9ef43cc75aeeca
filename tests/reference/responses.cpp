#include "reference/training.hpp"

namespace faultline::reference {
namespace {

bool stays_in_rack(const FailureSpec& mode, const ClusterSpec& cluster) {
  if (!mode.adjacent.value_or(false)) return false;
  const auto* sizes = std::get_if<std::vector<std::int64_t>>(&*mode.burst);
  return sizes != nullptr && std::ranges::max(*sizes) <= cluster.nodes_per_rack.value_or(1);
}

}  // namespace

void Training::strike(const Incident& incident) {
  respond(incident);
  if (world_.started) stop_if_cut_off(incident);
}

void Training::stop_if_cut_off(const Incident& incident) {
  if (!std::exchange(world_.job_was_cut, false)) return;
  if (world_.running || state_ == State::restart) {
    const Investigation investigation(world_, incident);
    if (investigation.by_c4d) world_.count("localised");
    begin_outage(*incident.mode, investigation);
  }
  roll_back_after(incident);
}

void Training::respond(const Incident& incident) {
  const FailureSpec& mode = *incident.mode;
  if (world_.started) world_.count("failures." + mode.name);
  if (!world_.started || !world_.touches_job(incident) || mode.effect == Effect::heat ||
      in_network(mode.unit)) {
    return take_out(incident, true);
  }
  book();
  if (mode.effect == Effect::slow || mode.effect == Effect::corrupt)
    return begin_latent_fault(incident);
  if (mode.effect == Effect::drain) {
    window_ends_ = std::max(window_ends_, world_.now + mode.window.value_or(Duration{}).count());
    if (!world_.running && !local_causes_.empty()) {
      write_on_demand();
      window_ends_ += storage_.drain_cost;
    }
    if (!world_.running) return stop(incident);
    begin_saving(mode, Investigation(world_, incident));
    return take_out(incident, false);
  }
  const bool local = by_replica() && mode.unit != Unit::job && state_ != State::saving &&
                     (world_.running || !local_causes_.empty());
  local ? stop_replicas(incident) : stop(incident);
}

void Training::stop(const Incident& incident) {
  if (!world_.running && state_ != State::restart) {
    roll_back_after(incident);
    return take_out(incident, state_ == State::wait);
  }
  const Investigation investigation(world_, incident);
  begin_outage(*incident.mode, investigation);
  roll_back_after(incident);
  leave_in_job(incident, investigation);
}

void Training::stop_replicas(const Incident& incident) {
  const bool finding = state_ == State::detect || state_ == State::diagnose;
  Investigation investigation = finding ? Investigation() : Investigation(world_, incident);
  const std::int64_t before = live_replicas();
  latest_reload_ = world_.time(incident.mode->restart.value_or(world_.scenario.recovery.restart));
  for (std::size_t node = incident.span.first; node < incident.span.end; ++node) {
    if (!world_.cluster.touches_job(Unit::node, {node, node + 1})) continue;
    Replica& replica = stop_replica_of(node);
    replica.found =
        std::max(replica.found, world_.now + investigation.detect + investigation.diagnose);
    replica.reload = latest_reload_;
  }
  if (!world_.running || live_replicas() < before) local_causes_.push_back(incident);
  if (finding) return take_out(incident, false);
  if (live_replicas() == before) {
    take_out(incident, true);
    return fleet_changed();
  }
  const bool enough = live_replicas() >= elastic_.min_replicas;
  if (enough) {
    investigation.diagnose = 0;
    world_.count("local_recoveries");
  }
  begin_outage(*incident.mode, investigation);
  if (!enough) roll_back_after(incident);
  leave_in_job(incident, investigation);
}

void Training::leave_in_job(const Incident& incident, const Investigation& investigation) {
  act_on(incident, investigation);
  if (investigation.finds == Investigation::Finds::faulty_node) return;
  hazards_.renew(incident);
  Incident missed = incident;
  missed.clock.reset();
  missed.takes_copies = false;
  latent_faults_.push_back({.incident = missed,
                            .in_unit = true,
                            .due_in = world_.time(world_.scenario.diagnosis->relapse)});
}

/// Takes the nodes that the investigation names out of service.
void Training::act_on(const Incident& incident, const Investigation& investigation) {
  using Finds = Investigation::Finds;
  if (investigation.by_c4d) world_.count("localised");
  if (investigation.finds != Finds::faulty_node) world_.count("misdiagnoses");
  if (!hazards_.in_service(incident)) return;
  if (investigation.finds == Finds::faulty_node) take_out(incident, false);
  if (investigation.finds != Finds::wrong_node && !investigation.group) return;
  std::vector<std::size_t> others;
  for (std::size_t node = 0; node < world_.cluster.size(); ++node) {
    const Incident other{&mode_called("group"), {node, node + 1}};
    if (node != incident.span.first && world_.job_holds(other) && hazards_.in_service(other))
      others.push_back(node);
  }
  std::size_t suspect = incident.span.first;
  if (investigation.finds == Finds::wrong_node && others.empty()) return;
  if (investigation.finds == Finds::wrong_node) {
    suspect = others[world_.random() % others.size()];
    take_out({incident.mode, {suspect, suspect + 1}, {}, incident.logged_repair}, false);
  }
  if (!investigation.group) return;
  const auto size = static_cast<std::size_t>(world_.scenario.diagnosis->group->nodes);
  for (const std::size_t node : others) {
    if (node != suspect && node / size == suspect / size)
      take_out({&mode_called("group"), {node, node + 1}}, false);
  }
}

void Training::begin_latent_fault(const Incident& incident) {
  hazards_.renew(incident);
  if (!incident.needs_repair() && !world_.running) return;
  LatentFault latent{.incident = incident, .in_unit = incident.needs_repair()};
  latent.incident.clock.reset();
  if (incident.mode->duration) latent.clears_in = world_.time(*incident.mode->duration);
  if (incident.mode->effect == Effect::corrupt) {
    latent.taint = ++taints_;
    if (storage_.continuous) storage_.write_now(progress_);
  }
  await_discovery(latent);
  if (world_.running) compute();
}

void Training::await_discovery(LatentFault latent) {
  latent.investigation = Investigation(world_, latent.incident);
  latent.due_in =
      latent.investigation.detect + (latent.taint > 0 ? 0 : latent.investigation.diagnose);
  latent_faults_.push_back(latent);
}

void Training::handle_due(std::list<LatentFault>::iterator due, double detect) {
  book();
  LatentFault latent = *due;
  latent_faults_.erase(due);
  const FailureSpec& mode = *latent.incident.mode;
  if (latent.taint == 0 && latent.clears_in <= latent.due_in) return compute();
  if (mode.effect == Effect::crash || mode.effect == Effect::hang) {
    compute();
    if (hazards_.in_service(latent.incident)) strike(latent.incident);
    return;
  }
  Investigation& investigation = latent.investigation;
  world_.count(latent.taint > 0 ? "corruptions_found" : "stragglers_found");
  if (latent.taint > 0) {
    investigation.detect = detect;
    begin_outage(mode, investigation);
    roll_back(storage_.restore_without(progress_, latent.taint));
  }
  if (latent.in_unit) act_on(latent.incident, investigation);
  if (!latent.in_unit && investigation.by_c4d) world_.count("localised");
  if (latent.in_unit && investigation.finds != Investigation::Finds::faulty_node)
    await_discovery(latent);
  if (latent.taint == 0) begin_saving(mode, {});
}

/// Called when the work is done. Returns false if no corruption is left to be found.
bool Training::await_last_corruption() {
  const auto due_in = [](const LatentFault& each) {
    return each.taint > 0 ? each.due_in : HUGE_VAL;
  };
  const auto first = std::ranges::min_element(latent_faults_, {}, due_in);
  if (first == latent_faults_.end() || due_in(*first) == HUGE_VAL) return false;
  const double detect = std::max(0.0, first->due_in);
  for (LatentFault& latent : latent_faults_) latent.due_in -= latent.taint > 0 ? detect : 0;
  handle_due(first, detect);
  return true;
}

/// At the horizon, rolls back the work that a corruption yet to be found has spoiled.
void Training::lose_corrupt_work() {
  const LatentFault* first = nullptr;
  for (const LatentFault& latent : latent_faults_) {
    if (latent.due_in == HUGE_VAL || !progress_.taints.contains(latent.taint)) continue;
    if (first == nullptr || latent.taint < first->taint) first = &latent;
  }
  if (first == nullptr) return;
  cause_ = first->incident.mode;
  roll_back(storage_.restore_without(progress_, first->taint));
}

void Training::begin_saving(const FailureSpec& mode, const Investigation& investigation) {
  book();
  if (drain_cause_ == nullptr) {
    world_.count("drains");
    drain_cause_ = &mode;
    drain_investigation_ = investigation;
    saving_left_ = storage_.drain_cost;
  }
  compute();
}

void Training::roll_back_after(const Incident& cause) {
  local_causes_.push_back(cause);
  for (const Incident& each : std::exchange(local_causes_, {})) {
    const bool as_rack = each.mode->unit == Unit::network_switch || each.takes_copies ||
                         stays_in_rack(*each.mode, world_.scenario.cluster);
    const Unit unit = as_rack ? Unit::rack : each.mode->unit;
    roll_back(
        storage_.restore(progress_, each.needs_repair() ? std::optional(unit) : std::nullopt));
  }
}

void Training::roll_back(const Progress& to) {
  const double lost = progress_.total() - to.total();
  world_.count("time.lost", lost);
  if (cause_ != nullptr) world_.count("time_by_mode." + cause_->name, lost);
  progress_ = to;
  stall_left_.reset();
  latent_faults_.remove_if([&](const LatentFault& latent) {
    return !latent.in_unit && !progress_.taints.contains(latent.taint);
  });
}

void Training::take_out(const Incident& incident, bool at_once) {
  if (!incident.needs_repair()) return hazards_.renew(incident);
  operators_.take_out(incident);
  if (!at_once) return undiagnosed_.push_back(incident);
  send_to_repair(incident);
  fleet_changed();
}

void Training::send_to_repair(const Incident& incident) {
  const bool without_fault = incident.mode >= &mode_called("group");
  operators_.send_to_repair(incident, incident.of_one_node() && !without_fault);
}

void Training::fleet_changed() {
  if (state_ == State::wait) {
    enter(State::wait);
    after(0, [this] { try_to_restart(); });
  } else if (world_.running && state_ != State::saving && !world_.job_was_cut &&
             (elastic_.policy != Elasticity::wait || world_.scenario.heat || world_.fabric)) {
    book();
    take_nodes();
    hazards_.refresh_job_dependent();
    compute();
  }
}

void Training::take_nodes() {
  review_latent_faults();
  operators_.fill_job(false);
  review_latent_faults();
  for (const auto& [node, joined, seat] : std::exchange(operators_.moves, {})) {
    if (!by_replica()) continue;
    if (joined) seat_of_[node] = seat.value_or(empty_seats_.front());
    joined ? empty_seats_.pop_front() : empty_seats_.push_back(seat_of_[node]);
    stop_replica_of(node).empty_seats += joined ? -1 : 1;
  }
  for (Replica& replica : replicas_) {
    const double has_nodes = std::max(world_.now, operators_.ready_at());
    if (!replica.down || replica.empty_seats > 0) continue;
    if (replica.back < HUGE_VAL && replica.has_nodes <= has_nodes) continue;
    replica.has_nodes = has_nodes;
    replica.back = std::max(has_nodes, replica.found) + replica.reload;
  }
}

void Training::review_latent_faults() {
  latent_faults_.remove_if([&](LatentFault& latent) {
    if (!latent.in_unit || world_.job_holds(latent.incident)) return false;
    latent.in_unit = false;
    return !progress_.taints.contains(latent.taint);
  });
}

Training::Replica& Training::stop_replica_of(std::size_t node) {
  const std::size_t seat = seat_of_[node];
  Replica& replica = replicas_[elastic_.placement == ReplicaPlacement::scattered
                                   ? seat % replicas_.size()
                                   : seat / static_cast<std::size_t>(*elastic_.replica_nodes)];
  if (!std::exchange(replica.down, true)) replica.reload = latest_reload_;
  replica.back = HUGE_VAL;
  return replica;
}

std::int64_t Training::live_replicas() const {
  return std::count_if(replicas_.begin(), replicas_.end(),
                       [](const Replica& replica) { return !replica.down; });
}

std::int64_t Training::possible_width() const {
  return static_cast<std::int64_t>(operators_.usable_nodes()) / *elastic_.replica_nodes;
}

}  // namespace faultline::reference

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
  answer(incident);
  if (world_.started) suffer_cuts(incident);
}

void Training::suffer_cuts(const Incident& incident) {
  if (!std::exchange(world_.job_was_cut, false)) return;
  if (world_.running || state_ == State::restart) {
    const Investigation investigation(world_, incident);
    if (investigation.by_c4d) world_.count("localised");
    begin_outage(*incident.mode, investigation);
  }
  go_back_after(incident);
}

void Training::answer(const Incident& incident) {
  const FailureSpec& mode = *incident.mode;
  if (world_.started) world_.count("failures." + mode.name);
  if (!world_.started || !world_.touches_job(incident) || mode.effect == Effect::heat ||
      in_network(mode.unit)) {
    return take_out(incident, true);
  }
  book();
  if (mode.effect == Effect::slow || mode.effect == Effect::corrupt) return fall_ill(incident);
  if (mode.effect == Effect::drain) {
    window_ends_ = std::max(window_ends_, world_.now + mode.window.value_or(Duration{}).count());
    if (!world_.running && !local_causes_.empty()) {
      write_out_of_turn();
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
    go_back_after(incident);
    return take_out(incident, state_ == State::wait);
  }
  const Investigation investigation(world_, incident);
  begin_outage(*incident.mode, investigation);
  go_back_after(incident);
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
  if (!enough) go_back_after(incident);
  leave_in_job(incident, investigation);
}

void Training::leave_in_job(const Incident& incident, const Investigation& investigation) {
  act_on(incident, investigation);
  if (investigation.finds == Investigation::Finds::culprit) return;
  hazards_.renew(incident);
  Incident latent = incident;
  latent.clock.reset();
  latent.takes_copies = false;
  ailments_.push_back({latent, true, world_.time(world_.scenario.diagnosis->relapse)});
}

/// Takes out whoever the investigation blames.
void Training::act_on(const Incident& incident, const Investigation& investigation) {
  using Finds = Investigation::Finds;
  if (investigation.by_c4d) world_.count("localised");
  if (investigation.finds != Finds::culprit) world_.count("misdiagnoses");
  if (!hazards_.in_service(incident)) return;
  if (investigation.finds == Finds::culprit) take_out(incident, false);
  if (investigation.finds != Finds::innocent && !investigation.group) return;
  std::vector<std::size_t> others;
  for (std::size_t node = 0; node < world_.cluster.size(); ++node) {
    const Incident other{&mode_called("group"), {node, node + 1}};
    if (node != incident.span.first && world_.job_holds(other) && hazards_.in_service(other))
      others.push_back(node);
  }
  std::size_t suspect = incident.span.first;
  if (investigation.finds == Finds::innocent && others.empty()) return;
  if (investigation.finds == Finds::innocent) {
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

void Training::fall_ill(const Incident& incident) {
  hazards_.renew(incident);
  if (!incident.needs_repair() && !world_.running) return;
  Ailment ailment{incident, incident.needs_repair()};
  ailment.incident.clock.reset();
  if (incident.mode->duration) ailment.clears_in = world_.time(*incident.mode->duration);
  if (incident.mode->effect == Effect::corrupt) {
    ailment.taint = ++taints_;
    if (storage_.continuous) storage_.write_now(weights_);
  }
  await_discovery(ailment);
  if (world_.running) compute();
}

void Training::await_discovery(Ailment ailment) {
  ailment.investigation = Investigation(world_, ailment.incident);
  ailment.due_in =
      ailment.investigation.detect + (ailment.taint > 0 ? 0 : ailment.investigation.diagnose);
  ailments_.push_back(ailment);
}

void Training::attend_to(std::list<Ailment>::iterator due, double detect) {
  book();
  Ailment ailment = *due;
  ailments_.erase(due);
  const FailureSpec& mode = *ailment.incident.mode;
  if (ailment.taint == 0 && ailment.clears_in <= ailment.due_in) return compute();
  if (mode.effect == Effect::crash || mode.effect == Effect::hang) {
    compute();
    if (hazards_.in_service(ailment.incident)) strike(ailment.incident);
    return;
  }
  Investigation& investigation = ailment.investigation;
  world_.count(ailment.taint > 0 ? "corruptions_found" : "stragglers_found");
  if (ailment.taint > 0) {
    investigation.detect = detect;
    begin_outage(mode, investigation);
    go_back(storage_.restore_without(weights_, ailment.taint));
  }
  if (ailment.in_unit) act_on(ailment.incident, investigation);
  if (!ailment.in_unit && investigation.by_c4d) world_.count("localised");
  if (ailment.in_unit && investigation.finds != Investigation::Finds::culprit)
    await_discovery(ailment);
  if (ailment.taint == 0) begin_saving(mode, {});
}

/// The work is done. False if no corruption is left to be found.
bool Training::await_last_corruption() {
  const auto due_in = [](const Ailment& each) { return each.taint > 0 ? each.due_in : HUGE_VAL; };
  const auto first = std::ranges::min_element(ailments_, {}, due_in);
  if (first == ailments_.end() || due_in(*first) == HUGE_VAL) return false;
  const double detect = std::max(0.0, first->due_in);
  for (Ailment& ailment : ailments_) ailment.due_in -= ailment.taint > 0 ? detect : 0;
  attend_to(first, detect);
  return true;
}

/// At the horizon.
void Training::lose_corrupt_work() {
  const Ailment* first = nullptr;
  for (const Ailment& ailment : ailments_) {
    if (ailment.due_in == HUGE_VAL || !weights_.taints.contains(ailment.taint)) continue;
    if (first == nullptr || ailment.taint < first->taint) first = &ailment;
  }
  if (first == nullptr) return;
  cause_ = first->incident.mode;
  go_back(storage_.restore_without(weights_, first->taint));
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

void Training::go_back_after(const Incident& cause) {
  local_causes_.push_back(cause);
  for (const Incident& each : std::exchange(local_causes_, {})) {
    const bool as_rack = each.mode->unit == Unit::network_switch || each.takes_copies ||
                         stays_in_rack(*each.mode, world_.scenario.cluster);
    const Unit unit = as_rack ? Unit::rack : each.mode->unit;
    go_back(storage_.restore(weights_, each.needs_repair() ? std::optional(unit) : std::nullopt));
  }
}

void Training::go_back(const Weights& to) {
  const double lost = weights_.total() - to.total();
  world_.count("time.lost", lost);
  if (cause_ != nullptr) world_.count("time_by_mode." + cause_->name, lost);
  weights_ = to;
  stall_left_.reset();
  ailments_.remove_if([&](const Ailment& ailment) {
    return !ailment.in_unit && !weights_.taints.contains(ailment.taint);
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
    hazards_.refresh_those_that_follow_the_job();
    compute();
  }
}

void Training::take_nodes() {
  review_ailments();
  operators_.fill_job(false);
  review_ailments();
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

void Training::review_ailments() {
  ailments_.remove_if([&](Ailment& ailment) {
    if (!ailment.in_unit || world_.job_holds(ailment.incident)) return false;
    ailment.in_unit = false;
    return !weights_.taints.contains(ailment.taint);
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

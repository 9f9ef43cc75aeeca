#include "reference/operators.hpp"

#include <numeric>

namespace faultline::reference {

Operators::Operators(World& world, Hazards& hazards, std::function<void()> changed)
    : world_(world),
      hazards_(hazards),
      changed_(std::move(changed)),
      pools_(world.scenario.spares.value_or(SpareSpec{})),
      fault_times_(world.cluster.size()),
      gone_(world.cluster.size()),
      told_broken_(world.cluster.size()),
      out_since_(world.cluster.size()) {
  const Scenario& scenario = world.scenario;
  const LocalitySpec locality =
      scenario.locality.value_or(LocalitySpec{Unit::cluster, scenario.job.nodes});
  domains_ = locality.block ? world.cluster.blocks(static_cast<std::size_t>(*locality.block))
                            : world.cluster.units(locality.unit);
  per_domain_ = static_cast<std::size_t>(locality.nodes);
  while (occupied_.size() * per_domain_ < static_cast<std::size_t>(scenario.job.nodes)) {
    occupied_.insert(occupied_.size());
  }
  for (std::size_t stage = 0; stage < stage_count; ++stage) {
    stations_[stage].idle_crews = scenario.repair.stages[stage].value_or(StageSpec{}).crews;
  }
  stations_[plain].idle_crews = scenario.repair.crews;
  if (scenario.locality && scenario.elastic &&
      scenario.elastic->policy == Elasticity::replica_local) {
    per_segment_ =
        std::gcd(per_domain_, static_cast<std::size_t>(*scenario.elastic->replica_nodes));
  }
  for (const std::size_t domain : occupied_) {
    for (const std::size_t node :
         world.cluster.fill_job(domains_[domain], per_domain_, Order::number)) {
      if (per_segment_ == 0) continue;
      if (first_seat_of(node) % per_segment_ == 0) segments_.push_back({domain, {}});
      segments_.back().nodes.insert(node);
    }
  }
  if (scenario.shortages) plan_shortages();
  if (scenario.repair.hours) plan_hours();
}

void Operators::plan_hours() {
  const RepairSpec& repair = world_.scenario.repair;
  const double time_zero = repair.time_zero.value_or(168 * world_.uniform());
  for (auto week = static_cast<int>(world_.now / 168) - 1; week < world_.horizon / 168 + 2;
       ++week) {
    for (const auto& [opens, closes] : repair.hours->windows) {
      open_hours_.emplace_back(168 * week - time_zero + opens, 168 * week - time_zero + closes);
    }
  }
}

double Operators::next_opening(double time) const {
  for (const auto& [opens, closes] : open_hours_) {
    if (time <= closes) return std::max(time, opens);
  }
  return time;
}

double Operators::repair_time(const Incident& incident) {
  const FailureSpec& mode = *incident.mode;
  const bool is_scaled = !mode.every && mode.name != "group" && mode.name != "today";
  const double time =
      world_.time(*mode.repair) * (is_scaled ? world_.scenario.repair.factor.value_or(1) : 1);
  if (!mode.together.value_or(false)) return time;
  return burst_repairs_.try_emplace({&mode, out_since_[incident.span.first]}, time).first->second;
}

/// Shortages are drawn from long before the start, so that they are in their steady state by then.
void Operators::plan_shortages() {
  const ShortageSpec& spec = *world_.scenario.shortages;
  double time = world_.now - 20 * std::min(spec.every, spec.lasts).count();
  while (time < world_.horizon) {
    const double begins = time + world_.exponential(spec.every.count());
    time = begins + world_.exponential(spec.lasts.count());
    shortages_.emplace_back(begins, time);
  }
}

double Operators::when_parts_come(const Incident& incident, bool counts_against_node) {
  for (const auto& [begins, ends] : shortages_) {
    if (begins <= world_.now && world_.now < ends && counts_against_node && !incident.mode->log &&
        world_.chance(world_.scenario.shortages->share)) {
      return ends;
    }
  }
  return world_.now;
}

void Operators::take_out(const Incident& incident) {
  accumulate();
  if (incident.mode->effect == Effect::heat) {
    world_.cooling_faults.push_back(incident);
  } else if (in_network(incident.unit())) {
    world_.fabric->fail(world_.index_of(incident), incident.network_unit);
  } else {
    if (incident.mode->burst) out_since_[incident.span.first] = world_.now;
    change_nodes([&] { world_.cluster.set_out(incident.unit(), incident.span, true, world_.now); });
  }
  follow_fabric();
  hazards_.refresh(incident.span);
  if (world_.started) peak_ = std::max(peak_, world_.cluster.nodes_out());
}

void Operators::send_to_repair(const Incident& incident, bool counts_against_node) {
  const std::size_t node = incident.span.first;
  if (incident.mode->effect != Effect::heat) {
    for (const std::size_t left : world_.cluster.release(incident.span)) note_left(left);
  }
  if (counts_against_node && must_retire(node)) {
    ++world_.history.measures["retired_nodes"];
    const std::optional<RandomTime>& replace = world_.scenario.retirement->replace;
    gone_[node] = !replace;
    if (!replace) return;
    world_.at(next_opening(world_.now + world_.time(*replace)), Kind::repair_ends,
              [this, incident, node] {
                hazards_.replace(node);
                bring_back(incident);
              });
    return;
  }
  const bool of_node = (incident.unit() == Unit::gpu || incident.unit() == Unit::node) &&
                       incident.mode->effect != Effect::heat;
  const Task task{incident, counts_against_node, !incident.mode->staged,
                  when_parts_come(incident, counts_against_node),
                  of_node && lenders_out_.contains(node)};
  incident.mode->staged ? pass_on(task, 0) : enqueue(task, plain);
}

void Operators::change_nodes(const std::function<void()>& change) {
  const Cluster& cluster = world_.cluster;
  if (!world_.scenario.spares) return change();
  std::vector<bool> was_spare(cluster.size());
  std::vector<bool> worked(cluster.size());
  for (std::size_t node = 0; node < cluster.size(); ++node) {
    was_spare[node] = cluster.is_spare(node);
    worked[node] = cluster.works(node);
  }
  auto spares = static_cast<double>(cluster.spares());
  change();
  for (std::size_t node = 0; node < cluster.size(); ++node) {
    if (was_spare[node] && !cluster.works(node) &&
        world_.chance(static_cast<double>(lendable()) / spares--)) {
      lenders_out_.insert(node);
    }
    if (worked[node] || !cluster.works(node)) continue;
    ++spares;
    if (lenders_out_.erase(node) > 0 || !world_.given.takes_returns) continue;
    if (std::cmp_less(cluster.held(), world_.scenario.job.nodes)) {
      ++fresh_returns_;
    } else {
      take_return(static_cast<std::int64_t>(spares) - lendable());
    }
  }
}

/// A repaired node replaces the spare that would be ready last. `own` counts the job's own spares.
void Operators::take_return(std::int64_t own) {
  const std::int64_t warm =
      world_.scenario.cluster.nodes - world_.scenario.job.nodes - pools_.cold - pools_.borrowed;
  if (!arrivals_.empty() && ready_at() > world_.now) {
    if (own > 0 && warm > 0 && pools_.cold > 0) warming_.insert(ready_at());
    arrivals_.erase(std::prev(arrivals_.end()));
  }
  if (own > warm && !warming_.empty()) warming_.erase(std::prev(warming_.end()));
}

void Operators::follow_fabric() {
  if (!world_.fabric) return;
  Cluster& cluster = world_.cluster;
  for (std::uint32_t node = 0; node < cluster.size(); ++node) {
    if (told_broken_[node] == cluster.broken(node)) continue;
    told_broken_[node] = cluster.broken(node);
    cluster.broken(node) ? world_.fabric->server_down(node) : world_.fabric->server_up(node);
  }
  for (std::uint32_t node = 0; node < cluster.size(); ++node) {
    const bool cut_off = world_.fabric->cut_off(node);
    const bool in_use = cluster.touches_job(Unit::node, {node, node + 1});
    bool changed = false;
    change_nodes([&] { changed = cluster.set_cut_off(node, cut_off, world_.now); });
    if (!changed || !cut_off) continue;
    world_.count("cut_off_nodes");
    for (const std::size_t left : cluster.release({node, node + 1})) {
      note_left(left);
      world_.job_was_cut |= in_use && !cluster.broken(node);
    }
  }
  hazards_.refresh_all();
}

bool Operators::must_retire(std::size_t node) {
  std::vector<double>& times = fault_times_[node];
  times.push_back(world_.now);
  world_.cluster.set_record(node, times.size());
  if (!world_.scenario.retirement) return false;
  const RetirementSpec& rule = *world_.scenario.retirement;
  double score = 0;
  std::int64_t recent = 0;
  for (std::size_t i = 0; i < times.size(); ++i) {
    if (i > 0 && rule.forgive)
      score = std::max(0.0, score - (times[i] - times[i - 1]) / rule.forgive->count());
    ++score;
    recent += !rule.window || times[i] >= world_.now - rule.window->count() ? 1 : 0;
  }
  if (recent < rule.faults.value_or(INT64_MAX) && score < rule.score.value_or(HUGE_VAL))
    return false;
  times.clear();
  world_.cluster.set_record(node, 0);
  return true;
}

void Operators::pass_on(const Task& task, std::size_t stage) {
  for (; stage < stage_count; ++stage) {
    const std::optional<StageSpec>& spec = world_.scenario.repair.stages[stage];
    if (!spec || !world_.chance(spec->chance)) continue;
    return enqueue(task, stage);
  }
  if (task.parts_come > world_.now) world_.count("held_repairs");
  const FailureSpec& mode = *task.incident.mode;
  const bool any_hour =
      mode.any_hour.value_or(false) || mode.log || mode.every || mode.name == "group";
  const double ready = std::max(world_.now, task.parts_come);
  world_.at(any_hour ? ready : next_opening(ready), Kind::repair_ends, [this, task] {
    if (task.cured && task.counts_against_node) hazards_.cure(task.incident.span.first);
    if (!task.cured) {
      world_.count("uncured_repairs");
      hazards_.relapse_later(task.incident);
    }
    bring_back(task.incident);
  });
}

void Operators::enqueue(const Task& task, std::size_t station) {
  if (task.lenders) return begin_task(task, station);
  stations_[station].queue.push_back(task);
  assign_crews(station);
}

void Operators::assign_crews(std::size_t station) {
  auto& [idle_crews, queue] = stations_[station];
  const auto rank = [&](const Task& task) {
    return world_.given.crews_triage ? task.incident.span.first / domains_.front().end : 0;
  };
  for (; !queue.empty() && idle_crews > 0; --idle_crews) {
    const auto next = std::ranges::min_element(queue, {}, rank);
    begin_task(*next, station);
    queue.erase(next);
  }
}

void Operators::begin_task(const Task& task, std::size_t station) {
  static const std::array<std::string, stage_count> counted{"automatic_repairs", "manual_repairs",
                                                            "burn_ins"};
  double time = task.incident.logged_repair;
  if (station != plain) {
    world_.count(counted[station]);
    time = world_.time(world_.scenario.repair.stages[station]->time) *
           world_.scenario.repair.factor.value_or(1);
  } else if (task.incident.mode->repair) {
    time = repair_time(task.incident);
  }
  world_.at(world_.now + time, Kind::repair_ends,
            [this, task, station] { end_task(task, station); });
}

void Operators::end_task(Task task, std::size_t station) {
  stations_[station].idle_crews += task.lenders ? 0 : 1;
  assign_crews(station);
  if (station == plain) return pass_on(task, stage_count);
  const bool missed = world_.chance(world_.scenario.repair.stages[station]->miss);
  const bool burn_in = station == static_cast<std::size_t>(Stage::burn_in);
  if (!burn_in) task.cured = !missed;
  pass_on(task, burn_in && !task.cured && !missed ? 0 : station + 1);
}

void Operators::bring_back(const Incident& incident) {
  accumulate();
  if (incident.mode->effect == Effect::heat) {
    std::erase_if(world_.cooling_faults, [&](const Incident& fault) {
      return fault.mode == incident.mode && fault.span.first == incident.span.first;
    });
  } else if (in_network(incident.unit())) {
    world_.fabric->mend(world_.index_of(incident), incident.network_unit);
  } else {
    change_nodes(
        [&] { world_.cluster.set_out(incident.unit(), incident.span, false, world_.now); });
  }
  follow_fabric();
  hazards_.renew(incident);
  hazards_.refresh(incident.span);
  changed_();
}

bool Operators::fill_job(bool at_start) {
  accumulate();
  per_segment_ > 0 ? fill_segments(at_start) : fill_domains(at_start);
  if (at_start) peak_ = world_.cluster.nodes_out();
  fresh_returns_ = 0;
  starved_ = std::cmp_less(world_.cluster.held(), world_.scenario.job.nodes);
  return !starved_;
}

void Operators::fill_domains(bool at_start) {
  Cluster& cluster = world_.cluster;
  const std::size_t wanted = static_cast<std::size_t>(world_.scenario.job.nodes) / per_domain_;
  const auto large_enough = [&](Span domain) { return domain.end - domain.first >= per_domain_; };
  if (static_cast<std::size_t>(std::count_if(domains_.begin(), domains_.end(), large_enough)) >
      wanted) {
    std::erase_if(occupied_, [&](std::size_t domain) {
      if (cluster.working(domains_[domain]) >= per_domain_) return false;
      world_.count("moves");
      cluster.set_idle(cluster.release(domains_[domain]), world_.now);
      return true;
    });
  }
  const auto fill = [&](std::size_t domain) {
    for (const std::size_t node : fill_domain(domains_[domain], per_domain_, at_start)) {
      moves.push_back({node, true});
    }
  };
  std::ranges::for_each(occupied_, fill);
  for (std::size_t domain = 0; domain < domains_.size() && occupied_.size() < wanted; ++domain) {
    if (cluster.working(domains_[domain]) >= per_domain_ && occupied_.insert(domain).second)
      fill(domain);
  }
}

std::vector<std::size_t> Operators::fill_domain(Span domain, std::size_t wanted, bool at_start) {
  Cluster& cluster = world_.cluster;
  const Order order = at_start && per_segment_ == 0           ? Order::number
                      : pools_.prefer == Preference::cleanest ? Order::record
                                                              : Order::idle_time;
  std::size_t spares = world_.scenario.spares ? cluster.spares() : 0;
  const std::size_t last_resort =
      cluster.size() - (world_.given.lender_last ? static_cast<std::size_t>(pools_.borrowed) : 0);
  std::vector<std::size_t> taken = cluster.fill_job(domain, wanted, order, last_resort);
  for (const std::size_t node : taken) {
    cluster.set_left_over(world_.scenario.locality ? domain : Span{node, node + 1}, confined_);
    if (!world_.scenario.spares || at_start || starved_) continue;
    if (fresh_returns_ > 0) {
      --fresh_returns_;
    } else {
      arrivals_.emplace(ready_time(spares), node);
    }
    --spares;
  }
  return taken;
}

void Operators::note_left(std::size_t node) {
  moves.push_back({node, false});
  for (std::size_t index = 0; index < segments_.size(); ++index) {
    std::set<std::size_t>& nodes = segments_[index].nodes;
    if (nodes.erase(node) > 0 && nodes.size() + 1 == per_segment_) short_segments_.push_back(index);
  }
}

void Operators::fill_segments(bool at_start) {
  for (const std::size_t index : std::exchange(short_segments_, {})) {
    if (try_to_complete(index, *segments_[index].domain, at_start)) continue;
    world_.count("moves");
    for (const std::size_t node : std::exchange(segments_[index], {}).nodes) {
      world_.cluster.set_idle(world_.cluster.release({node, node + 1}), world_.now);
      moves.push_back({node, false});
    }
    unplaced_.push_back(index);
  }
  for (std::size_t domain = 0; domain < domains_.size(); ++domain) {
    while (!unplaced_.empty() && try_to_complete(unplaced_.front(), domain, at_start)) {
      unplaced_.pop_front();
    }
  }
}

bool Operators::try_to_complete(std::size_t segment, std::size_t domain, bool at_start) {
  std::size_t wanted = per_segment_ - segments_[segment].nodes.size();
  for (const Segment& each : segments_) wanted += each.domain == domain ? each.nodes.size() : 0;
  if (wanted > std::min(per_domain_, world_.cluster.working(domains_[domain]))) return false;
  segments_[segment].domain = domain;
  for (const std::size_t node : fill_domain(domains_[domain], wanted, at_start)) {
    segments_[segment].nodes.insert(node);
    moves.push_back({node, true, segment * per_segment_});
  }
  return true;
}

/// How many of a domain's nodes the job can use.
std::size_t Operators::usable_of(std::size_t nodes) const {
  const std::size_t step = per_segment_ > 0 ? per_segment_ : per_domain_;
  return std::min(nodes, per_domain_) / step * step;
}

double Operators::ready_time(std::size_t spares) {
  const double now = world_.now;
  const std::int64_t own = static_cast<std::int64_t>(spares) - lendable();
  if (own <= 0) {
    world_.count("loans");
    return now + world_.time(pools_.borrow_delay);
  }
  const double ready = pools_.cold == 0 ? now : cold_ready_time(own);
  bridging_.erase(bridging_.begin(), bridging_.upper_bound(now));
  if (!world_.given.borrows_while_cold || std::ssize(bridging_) >= lendable()) return ready;
  const double lent = now + world_.time(pools_.borrow_delay);
  if (lent >= ready) return ready;
  world_.count("loans");
  world_.count("loan_time", ready - now);
  bridging_.insert(ready);
  return lent;
}

double Operators::cold_ready_time(std::int64_t own) {
  const double now = world_.now;
  const std::int64_t warm =
      world_.scenario.cluster.nodes - world_.scenario.job.nodes - pools_.cold - pools_.borrowed;
  warming_.erase(warming_.begin(), warming_.upper_bound(now));
  const bool none_ready = std::min(own, warm) <= std::ssize(warming_);
  if (none_ready) world_.count("cold_starts");
  if (warm == 0) return now + world_.time(pools_.cold_delay);
  const double ready = none_ready ? warming_.extract(warming_.begin()).value() : now;
  if (own > warm) warming_.insert(now + world_.time(pools_.cold_delay));
  return ready;
}

std::size_t Operators::ready_nodes() const {
  const bool local = world_.scenario.locality.has_value();
  std::set<std::size_t> unready;
  for (const auto& [time, node] : arrivals_) {
    if (time > world_.now) unready.insert(local ? node / domains_.front().end : node);
  }
  return usable_nodes() - std::min(usable_nodes(), unready.size() * (local ? per_domain_ : 1));
}

void Operators::confine(std::optional<std::size_t> nodes) {
  Cluster& cluster = world_.cluster;
  if (std::exchange(confined_, nodes.has_value()))
    cluster.set_left_over({0, cluster.size()}, false);
  if (!nodes) return;
  const std::optional<LocalitySpec>& locality = world_.scenario.locality;
  const std::size_t each = locality ? per_domain_ : 1;
  std::size_t surplus = usable_nodes() - *nodes;
  for (const Span group : locality ? domains_ : cluster.units(Unit::node)) {
    if (!cluster.touches_job(Unit::node, group)) continue;
    const bool usable = cluster.working(group) >= each;
    cluster.set_left_over(group, !usable || surplus >= each);
    if (usable && surplus >= each) surplus -= each;
  }
}

std::size_t Operators::usable_nodes() const {
  if (!world_.scenario.locality) return world_.cluster.held();
  std::size_t nodes = 0;
  for (const std::size_t domain : occupied_) {
    nodes += world_.cluster.working(domains_[domain]) >= per_domain_ ? per_domain_ : 0;
  }
  return nodes;
}

std::size_t Operators::viable_nodes() const {
  std::size_t nodes = 0;
  for (const Span domain : domains_) {
    std::size_t left = 0;
    for (std::size_t node = domain.first; node < domain.end; ++node) left += gone_[node] ? 0U : 1U;
    nodes += !world_.scenario.locality ? left : usable_of(left);
  }
  return nodes;
}

void Operators::accumulate() {
  const double hours = std::max(0.0, world_.now - accumulated_until_);
  accumulated_until_ += hours;
  if (pools_.borrowed > 0) {
    const auto spares = static_cast<std::int64_t>(world_.cluster.spares());
    world_.count("loan_time",
                 hours * static_cast<double>(std::max<std::int64_t>(0, lendable() - spares)));
  }
  for (std::size_t domain = 0; world_.scenario.locality && domain < domains_.size(); ++domain) {
    const std::size_t working = world_.cluster.working(domains_[domain]);
    if (working < per_domain_)
      stranded_hours_ += hours * static_cast<double>(working - usable_of(working));
  }
}

void Operators::report(double end) {
  accumulate();
  world_.count("peak_nodes_out", static_cast<double>(peak_));
  world_.count("stranded_gpus",
               stranded_hours_ / end * static_cast<double>(world_.scenario.cluster.gpus_per_node));
}

}  // namespace faultline::reference

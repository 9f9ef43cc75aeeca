#include "reference/hazards.hpp"

#include <numeric>

#include "reference/gpu.hpp"

namespace faultline::reference {
namespace {

bool is_in_node(const FailureSpec& mode) {
  return mode.unit == Unit::gpu || mode.unit == Unit::node;
}

}  // namespace

Hazards::Hazards(World& world, const std::vector<FailureSpec>& modes, Strike strike)
    : world_(world),
      modes_(modes),
      strike_(std::move(strike)),
      clocks_of_node_(world.cluster.size()),
      lemon_(world.cluster.size()),
      lemon_version_(world.cluster.size()) {
  for (const FailureSpec& mode : modes) {
    if (mode.lifetime || mode.mtbf || mode.fit || mode.afr) add_clocks(mode);
  }
}

void Hazards::add_clocks(const FailureSpec& mode) {
  laws_.emplace_back(mode);
  const double birth = (mode.unit == Unit::job ? 0 : world_.now) - mode.age.count();
  const std::vector<Span> units =
      in_network(mode.unit)
          ? std::vector<Span>(world_.fabric_plan->units(world_.index_of({&mode, {}})))
          : world_.cluster.units(mode.unit);
  const double at_horizon = laws_.back().cumulative_hazard(world_.horizon - birth);
  std::uint32_t number = 0;
  for (const Span span : units) {
    for (std::size_t node = span.first; node < span.end; ++node) {
      clocks_of_node_[node].push_back(clocks_.size());
    }
    if (mode.idle_factor != 1 || mode.unit == Unit::job || world_.scenario.heat) {
      job_dependent_.push_back(clocks_.size());
    }
    clocks_.push_back({.law = laws_.size() - 1,
                       .incident = {.mode = &mode,
                                    .span = span,
                                    .clock = clocks_.size(),
                                    .network_unit = number++},
                       .birth = birth,
                       .hazard_at_horizon = at_horizon});
  }
}

void Hazards::start() {
  if (const std::optional<LemonSpec>& lemons = world_.scenario.lemons) {
    const std::vector<std::size_t> nodes = shuffled({0, lemon_.size()});
    const double count =
        std::floor(lemons->fraction * static_cast<double>(nodes.size()) + world_.uniform());
    for (std::size_t i = 0; i < nodes.size(); ++i)
      set_lemon(nodes[i], static_cast<double>(i) < count);
  }
  if (world_.scenario.bad_weeks) start_bad_weeks();
  if (world_.scenario.drift) start_drift();
  if (world_.scenario.replay) start_replay();
  for (const FailureSpec& mode : modes_) {
    if (mode.every) plan(mode, 0);
  }
  refresh_all();
}

void Hazards::refresh_all() {
  for (std::size_t clock = 0; clock < clocks_.size(); ++clock) refresh(clock);
}

double Hazards::first_fault_rate() const {
  double rate = 0;
  for (const Clock& clock : clocks_) {
    if (clock.incident.span.first >= static_cast<std::size_t>(world_.scenario.job.nodes)) continue;
    const LifetimeLaw& law = laws_[clock.law];
    const double span = std::min({world_.work, world_.horizon, law.mean()});
    const double age = clock.incident.mode->age.count();
    rate += (law.cumulative_hazard(age + span) - law.cumulative_hazard(age)) / span;
  }
  return rate;
}

bool Hazards::in_service(const Incident& incident) const {
  if (in_network(incident.unit()))
    return world_.fabric->in_service(world_.index_of(incident), incident.network_unit);
  for (const Incident& fault : world_.cooling_faults) {
    if (fault.mode == incident.mode && fault.span.first == incident.span.first) return false;
  }
  return world_.cluster.in_service(incident.unit(), incident.span);
}

double Hazards::factor_of(const Clock& clock) const {
  const Scenario& scenario = world_.scenario;
  const FailureSpec& mode = *clock.incident.mode;
  const std::size_t node = clock.incident.span.first;
  double factor = bad_week_ && mode.unit != Unit::job ? scenario.bad_weeks->factor : 1;
  if (drifts(mode)) factor *= drift_;
  if (mode.burst) return factor;
  if (!in_service(clock.incident) || (!world_.started && mode.unit == Unit::job)) return 0;
  const bool busy = !world_.started || (world_.running && world_.touches_job(clock.incident));
  if (is_in_node(mode) && lemon_[node])
    factor *= mode.lemon_factor.value_or(scenario.lemons->factor);
  if (is_in_node(mode) && scenario.heat)
    factor *= Gpu(world_, node, true).hazard_factor(mode, busy);
  return busy ? factor : factor * mode.idle_factor;
}

void Hazards::refresh(std::size_t index) {
  Clock& clock = clocks_[index];
  const double factor = factor_of(clock);
  if (factor == clock.factor) return;
  clock.factor = factor;
  const std::uint64_t version = ++clock.version;
  if (factor == 0) return;
  const LifetimeLaw& law = laws_[clock.law];
  const double hazard =
      law.cumulative_hazard(world_.now - clock.birth) + world_.exponential(1 / factor);
  if (hazard > clock.hazard_at_horizon) return;  // the inverse is slow, and no event would follow
  world_.at(std::max(world_.now, clock.birth + law.age_at(hazard)), Kind::fault,
            [this, index, version] {
              if (clocks_[index].version == version) fire(clocks_[index].incident);
            });
}

void Hazards::refresh(Span span) {
  for (std::size_t node = span.first; node < span.end; ++node) {
    for (const std::size_t clock : clocks_of_node_[node]) refresh(clock);
  }
}

void Hazards::refresh_job_dependent() {
  for (const std::size_t clock : job_dependent_) refresh(clock);
}

void Hazards::renew(const Incident& incident) {
  if (!incident.clock) return;
  Clock& clock = clocks_[*incident.clock];
  clock.birth = world_.now;
  clock.hazard_at_horizon = laws_[clock.law].cumulative_hazard(world_.horizon - world_.now);
  clock.factor = 0;
  ++clock.version;
  refresh(*incident.clock);
}

void Hazards::fire(Incident incident) {
  if (incident.mode->burst) return burst(incident);
  const std::vector<std::size_t> neighbours = spread(incident);
  impose(incident);
  for (const std::size_t node : neighbours) {
    world_.count("spreads");
    impose(
        {.mode = incident.mode, .span = {node, node + 1}, .takes_copies = incident.takes_copies});
  }
}

void Hazards::impose(const Incident& incident) {
  if (!in_service(incident)) return;
  const FailureSpec& mode = *incident.mode;
  if (is_in_node(mode) && !mode.every && !mode.log && lemon_[incident.span.first] &&
      mode.lemon_factor.value_or(world_.scenario.lemons->factor) > 1) {
    world_.count("lemon_failures");
  }
  strike_(incident);
}

void Hazards::burst(const Incident& cause) {
  renew(cause);
  world_.count("bursts");
  std::int64_t size = 1;
  if (const auto* sizes = std::get_if<std::vector<std::int64_t>>(&*cause.mode->burst)) {
    size = sizes->at(world_.random() % sizes->size());
  } else {
    while (!world_.chance(1 / std::get<double>(*cause.mode->burst))) ++size;
  }
  const bool adjacent = cause.mode->adjacent.value_or(false);
  for (const std::size_t node : adjacent ? neighbours(cause.span, size) : shuffled(cause.span)) {
    if (size-- > 0) impose({cause.mode, {node, node + 1}});
  }
}

std::vector<std::size_t> Hazards::spread(Incident& cause) {
  std::vector<std::size_t> neighbours;
  if (!cause.mode->spread) return neighbours;
  for (const Span rack : world_.cluster.units(Unit::rack)) {
    if (!rack.has(cause.span.first)) continue;
    for (std::size_t node = rack.end; node-- > rack.first;) {
      if (node != cause.span.first && world_.chance(*cause.mode->spread))
        neighbours.push_back(node);
    }
    const auto hit = [&](std::size_t node) {
      return node == cause.span.first || std::ranges::count(neighbours, node) > 0;
    };
    for (std::size_t node = rack.first; node < rack.end && !neighbours.empty(); ++node) {
      cause.takes_copies |= hit(node) && hit(node + 1 < rack.end ? node + 1 : rack.first);
    }
  }
  return neighbours;
}

void Hazards::plan(const FailureSpec& mode, std::size_t turn) {
  const std::vector<Span> units = world_.cluster.units(mode.unit);
  const Duration between = *mode.every / static_cast<double>(units.size());
  const Duration time = mode.first.value_or(between) + static_cast<double>(turn) * between;
  world_.at(time.count(), Kind::fault, [this, &mode, turn, span = units[turn % units.size()]] {
    impose({&mode, span});
    plan(mode, turn + 1);
  });
}

void Hazards::start_replay() {
  const ReplaySpec& replay = *world_.scenario.replay;
  const auto each = static_cast<std::size_t>(replay.nodes);
  const double length = replay.span.count();
  std::vector<std::size_t> nodes = shuffled({0, (lemon_.size() + each - 1) / each * each});
  if (replay.neighbours.value_or(false)) {
    const ClusterSpec& cluster = world_.scenario.cluster;
    const Unit whole = cluster.racks_per_pod    ? Unit::pod
                       : cluster.nodes_per_rack ? Unit::rack
                                                : Unit::node;
    const std::size_t step = world_.cluster.units(whole).front().end;
    for (std::size_t first = 0; first < nodes.size(); first += each) {
      const std::size_t turn = world_.random() % ((each + step - 1) / step) * step;
      for (std::size_t i = 0; i < each; ++i) nodes[first + i] = first + (i + turn) % each;
    }
  }
  double offset = 0;
  for (std::size_t first = 0; first < nodes.size(); first += each) {
    if (first == 0 || !replay.together) offset = length * world_.uniform();
    for (const FailureSpec& mode : modes_) {
      for (const LoggedFault& fault : mode.log.value_or(std::vector<LoggedFault>{})) {
        const std::size_t node = nodes[first + static_cast<std::size_t>(fault.node)];
        const Incident incident{&mode, {node, node + 1}, {}, fault.repair.count()};
        double time = world_.now + std::fmod(fault.time.count() - offset + length, length);
        for (; node < lemon_.size() && time <= world_.horizon; time += length) {
          world_.at(time, Kind::logged_fault, [this, incident] { impose(incident); });
        }
      }
    }
  }
}

void Hazards::start_bad_weeks() {
  const BadWeekSpec& weeks = *world_.scenario.bad_weeks;
  bool bad =
      world_.today.bad_week.value_or(world_.chance(weeks.lasts / (weeks.lasts + weeks.every)));
  bad_week_ = bad;
  for (double time = world_.now; time < world_.horizon; bad = !bad) {
    const double end = time + world_.exponential((bad ? weeks.lasts : weeks.every).count());
    if (bad) bad_periods_.emplace_back(time, end);
    world_.at(time = end, Kind::fault, [this, bad] {
      bad_week_ = !bad;
      refresh_all();
    });
  }
}

/// Draws the drift by Euler's method in steps of six minutes. An hour has the value at its middle.
void Hazards::start_drift() {
  constexpr int steps = 10;
  const DriftSpec& drift = *world_.scenario.drift;
  const double pull = drift.reverts ? 1 / drift.reverts->count() / steps : 0;
  std::normal_distribution noise(0.0, drift.sigma / std::sqrt(drift.per.count() * steps));
  double logarithm = 0;
  for (int step = 0; step < steps * (world_.horizon + 1); ++step) {
    if (step % steps == steps / 2) {
      const double factor = std::clamp(std::exp(logarithm), 1 / drift.cap, drift.cap);
      world_.at(static_cast<double>(drift_path_.size()), Kind::fault, [this, factor] {
        drift_ = factor;
        refresh_all();
      });
      drift_path_.push_back(factor);
    }
    logarithm += pull * (std::log(drift.toward.value_or(1)) - logarithm) + noise(world_.random);
  }
}

/// Only the scenario's own modes drift. Those that mechanisms add come after them.
bool Hazards::drifts(const FailureSpec& mode) const {
  return &mode < modes_.data() + world_.scenario.failures.size();
}

void Hazards::set_lemon(std::size_t node, bool lemon) {
  lemon_[node] = lemon;
  const std::uint64_t version = ++lemon_version_[node];
  refresh({node, node + 1});
  const std::optional<Duration>& onset = world_.scenario.lemons->onset;
  if (lemon || !onset) return;
  world_.at(world_.now + world_.exponential(onset->count()), Kind::fault, [this, node, version] {
    if (lemon_version_[node] == version) set_lemon(node, true);
  });
}

void Hazards::cure(std::size_t node) {
  if (lemon_[node] && world_.chance(world_.scenario.lemons->cure)) set_lemon(node, false);
}

void Hazards::replace(std::size_t node) {
  if (world_.scenario.lemons) set_lemon(node, world_.chance(world_.scenario.lemons->fraction));
}

void Hazards::relapse_later(const Incident& incident) {
  const std::optional<RandomTime>& relapse = world_.scenario.repair.relapse;
  if (!relapse) return;
  world_.at(world_.now + world_.time(*relapse), Kind::fault,
            [this, again = Incident{incident.mode, incident.span}] { impose(again); });
}

void Hazards::apply_thermal_cycle() {
  std::vector<Incident> broken;
  for (const FailureSpec& mode : modes_) {
    if (!mode.cycles) continue;
    const Gpu gpu = Gpu::hottest_at_start(world_);
    const double swing = (gpu.celsius(true) - gpu.celsius(false)) / gpu.heat.reference_swing;
    for (const Span span : world_.cluster.units(mode.unit)) {
      if (world_.chance(std::pow(swing, gpu.heat.fatigue_exponent) / *mode.cycles)) {
        broken.push_back({&mode, span});
      }
    }
  }
  std::shuffle(broken.begin(), broken.end(), world_.random);
  for (const Incident& incident : broken) {
    if (world_.running && world_.touches_job(incident)) impose(incident);
  }
}

void Hazards::report(double end) {
  for (std::size_t hour = 0; hour < drift_path_.size(); ++hour) {
    const double share = std::clamp(end - static_cast<double>(hour), 0.0, 1.0) / end;
    world_.count("drift_factor", share * drift_path_[hour]);
  }
  for (const auto& [from, to] : bad_periods_) {
    world_.count("bad_week_time", std::max(0.0, std::min(to, end) - std::max(from, 0.0)));
  }
}

std::vector<std::size_t> Hazards::shuffled(Span span) {
  std::vector<std::size_t> nodes(span.end - span.first);
  std::iota(nodes.begin(), nodes.end(), span.first);
  std::shuffle(nodes.begin(), nodes.end(), world_.random);
  return nodes;
}

/// Returns the nodes that a burst of neighbours could reach, in the order that it strikes them.
std::vector<std::size_t> Hazards::neighbours(Span span, std::int64_t count) {
  std::size_t first = span.first + world_.random() % (span.end - span.first);
  const std::optional<std::int64_t>& rack_size = world_.scenario.cluster.nodes_per_rack;
  for (const Span rack : world_.cluster.units(rack_size ? Unit::rack : Unit::node)) {
    if (!rack.has(first)) continue;
    if (count <= rack_size.value_or(1)) span = rack;
    if (count > rack_size.value_or(1)) first = rack.first;
  }
  std::vector<std::size_t> nodes;
  nodes.reserve(span.end - span.first);
  for (std::size_t i = 0; i < span.end - span.first; ++i) {
    nodes.push_back(span.first + (first - span.first + i) % (span.end - span.first));
  }
  return nodes;
}

}  // namespace faultline::reference

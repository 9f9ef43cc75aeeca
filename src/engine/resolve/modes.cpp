#include <algorithm>

#include "engine/resolve/parts.hpp"
#include "faultline/core/arithmetic.hpp"
#include "faultline/fabric/cutting.hpp"
#include "faultline/fabric/plan.hpp"
#include "faultline/random/portable_math.hpp"

namespace faultline {
namespace {

std::optional<Lifetime> lifetime_of(const FailureSpec& spec, const Mode* planned) {
  if (spec.lifetime) {
    Distribution distribution = distribution_of(*spec.lifetime);
    if (planned == nullptr || !planned->lifetime) return Lifetime(std::move(distribution));
    return planned->lifetime->varied(std::move(distribution));
  }
  if (spec.mtbf) return Lifetime(Exponential{spec.mtbf->count()});
  const double per_hour = spec.fit ? *spec.fit / 1e9 : spec.afr.value_or(0) / hours_per_year;
  if (per_hour < 1 / WorkPlan::endless) return std::nullopt;
  return Lifetime(Exponential{1 / per_hour});
}

Level level_of(Unit unit) {
  if (unit == Unit::rack) return Level::rack;
  if (unit == Unit::pod) return Level::pod;
  return unit == Unit::cluster ? Level::cluster : Level::node;
}

BurstPlan burst_of(const BurstSpec& spec) {
  if (const auto* mean = std::get_if<double>(&spec)) return {{}, *mean};
  BurstPlan plan{{}, 0};
  for (const std::int64_t size : std::get<std::vector<std::int64_t>>(spec)) {
    plan.sizes.push_back(static_cast<std::uint32_t>(size));
    plan.mean += static_cast<double>(size);
  }
  plan.mean /= static_cast<double>(plan.sizes.size());
  return plan;
}

/// Turns each FailureSpec into a Mode of the model.
class ModeResolver {
 public:
  ModeResolver(const Scenario& scenario, const Model* planned, Model& model)
      : scenario_(scenario),
        planned_(planned),
        model_(model),
        detect_(add_delay(scenario.recovery.detect, nullptr, "detect")),
        diagnose_(add_delay(scenario.recovery.diagnose, nullptr, "diagnose")),
        restart_(add_delay(scenario.recovery.restart, nullptr, "restart")) {
    if (model.cluster.drift && planned == nullptr) {
      mean_drift_ =
          model.cluster.drift->mean_factor_until(std::min(model.job.plan.work, model.horizon));
    }
  }

  /// Adds a mode, and returns its index.
  std::uint32_t add(const FailureSpec& spec) {
    Mode& mode = model_.cluster.modes.emplace_back();
    mode.name = spec.name;
    mode.effect = rule_of(spec.effect);
    place(spec, mode);
    set_hazard(spec, mode);
    set_effect(spec, mode);
    set_outage(spec, mode);
    model_.needs_general_loop |=
        spec.effect != Effect::crash || spec.staged || spec.every || spec.burst || mode.spread > 0;
    return static_cast<std::uint32_t>(model_.cluster.modes.size() - 1);
  }

  /// Adds a mode that the scenario states, and not one that a mechanism brings.
  void add_failure(const FailureSpec& spec) {
    Mode& mode = model_.cluster.modes[add(spec)];
    mode.keeps_hours = model_.cluster.repair_hours && (spec.repair || spec.staged) && !spec.every &&
                       !spec.any_hour.value_or(false);
    if (spec.repair && !spec.every) {
      mode.repair = scaled(std::move(mode.repair), scenario_.repair.factor.value_or(1));
    }
    mode.drifts = model_.cluster.drift && mode.lifetime;
    // Only estimates use it, and it takes long to work out.
    if (mode.drifts) mode.mean_drift = planned_ != nullptr ? as_planned()->mean_drift : mean_drift_;
    mode.mean_factor *= mode.mean_drift;
  }

  /// Adds a mode for nodes that are out of service without a fault.
  std::uint32_t add_absence(const std::string& name, const RandomTime& repair) {
    FailureSpec spec;
    spec.name = name;
    spec.repair = repair;
    const std::uint32_t index = add(spec);
    model_.cluster.modes[index].reported = model_.cluster.modes[index].on_record = false;
    model_.cluster.modes[index].lemon_factor = 1;
    return index;
  }

 private:
  /// The latest mode, in the planned model if there is one.
  [[nodiscard]] const Mode* as_planned() const {
    const std::size_t index = model_.cluster.modes.size() - 1;
    return planned_ != nullptr && index < planned_->cluster.modes.size()
               ? &planned_->cluster.modes[index]
               : nullptr;
  }

  /// Adds a delay of `mode`, or of [recovery] if that is null. Under a prior it reuses the planned
  /// model's Purpose, which saves hashing the key for each trajectory.
  std::uint32_t add_delay(const RandomTime& time, const FailureSpec* mode, const char* name) {
    const std::size_t index = model_.job.outage_delays.size();
    const bool is_known = planned_ != nullptr && index < planned_->job.outage_delays.size();
    model_.job.outage_delays.push_back(
        is_known ? delay_of(time, planned_->job.outage_delays[index].purpose)
                 : delay_of(time, (mode != nullptr ? mode->key() : "recovery") + "." + name));
    return static_cast<std::uint32_t>(model_.job.outage_delays.size() - 1);
  }

  void place(const FailureSpec& spec, Mode& mode) const {
    const ClusterSpec& cluster = scenario_.cluster;
    mode.unit = spec.unit;
    mode.of_job = spec.unit == Unit::job;
    if (spec.unit == Unit::gpu) mode.units_per_site = model_.cluster.gpus_per_node;
    mode.nodes_per_site =
        static_cast<std::uint32_t>(std::min(cluster.nodes_in(spec.unit), cluster.nodes));
    mode.sites = mode.of_job ? 1 : divide_up(model_.cluster.nodes, mode.nodes_per_site);
    mode.level = spec.burst ? Level::node : level_of(spec.unit);
    mode.nodes_taken = spec.burst ? 1 : mode.nodes_per_site;
    mode.staged = spec.staged;
    mode.repaired = spec.repair || spec.staged || spec.log;
    if (spec.repair) {
      mode.repair = as_planned() != nullptr ? delay_of(*spec.repair, as_planned()->repair.purpose)
                                            : delay_of(*spec.repair, spec.key() + ".repair");
    }
    if (mode.repaired)
      mode.blast_radius = static_cast<BlastRadius>(static_cast<int>(level_of(spec.unit)) + 1);
    mode.on_record = mode.repaired && mode.level == Level::node && !spec.every;
    mode.of_network = in_network(spec.unit);
    mode.impairs = mode.of_network || mode.effect.reaction == Reaction::runs_hot;
    if (!mode.of_network) return;
    mode.sites = model_.cluster.fabric->units(model_.cluster.modes.size() - 1);
    mode.cutting_units = fabric::units_that_cut(scenario_, spec);
    mode.on_record = false;
    if (spec.unit == Unit::network_switch) mode.blast_radius = BlastRadius::rack;
  }

  void add_log(const std::vector<LoggedFault>& log, Mode& mode) {
    const ReplaySpec& spec = scenario_.replay.value();
    ReplayPlan& plan = model_.cluster.replay;
    plan = {static_cast<std::uint32_t>(spec.nodes), spec.span.count(), spec.together,
            std::move(plan.entries)};
    if (spec.neighbours.value_or(false)) {
      const ClusterSpec& cluster = scenario_.cluster;
      plan.step =
          cluster.racks_per_pod
              ? static_cast<std::uint32_t>(std::min(cluster.nodes_in(Unit::pod), cluster.nodes))
              : model_.cluster.nodes_per_rack;
    }
    double in_repair = 0;
    for (const LoggedFault& fault : log) {
      plan.entries.push_back({fault.time.count(), fault.repair.count(),
                              static_cast<std::uint32_t>(fault.node),
                              static_cast<std::uint32_t>(model_.cluster.modes.size() - 1)});
      in_repair += fault.repair.count();
    }
    const auto count = static_cast<double>(log.size());
    mode.logged_rate = count / plan.nodes / plan.span;
    mode.repair.distribution = Constant{in_repair / std::max(1.0, count)};  // for estimates
    model_.needs_general_loop = true;
  }

  void set_burst(const FailureSpec& spec, Mode& mode) const {
    BurstPlan& burst = mode.burst.emplace(burst_of(*spec.burst));
    burst.adjacent = spec.adjacent.value_or(false);
    burst.together = spec.together.value_or(false);
    if (burst.adjacent && !burst.sizes.empty() &&
        std::ranges::max(burst.sizes) <= model_.cluster.nodes_per_rack) {
      mode.blast_radius = std::min(mode.blast_radius, BlastRadius::rack);
    }
  }

  void set_hazard(const FailureSpec& spec, Mode& mode) {
    if (mode.sites == 0) return;  // a fabric with no such units
    mode.lifetime = lifetime_of(spec, as_planned());
    mode.per = spec.per.value_or(Unit::job);
    if (mode.lifetime && mode.per != Unit::job) {
      const double count =
          model_.job.nodes * (mode.per == Unit::gpu ? 1.0 * model_.cluster.gpus_per_node : 1);
      mode.lifetime = Lifetime(Exponential{mode.lifetime->mean() / count});
    }
    mode.age = spec.age.count();
    mode.idle_factor = spec.idle_factor;
    mode.bound = std::max(1.0, spec.idle_factor);
    mode.when_busy = Chance(1 / mode.bound);
    mode.when_idle = Chance(spec.idle_factor / mode.bound);
    if (spec.every) {
      const double between_turns = spec.every->count() / mode.units();
      mode.schedule = {spec.first ? spec.first->count() : between_turns, between_turns};
      return;
    }
    if (spec.log) return add_log(*spec.log, mode);
    if (spec.burst) set_burst(spec, mode);
    mode.spread = spec.spread.value_or(0);
    if (mode.spread > 0 && model_.cluster.nodes_per_rack > 1) {
      mode.spreads_at_all = 1 - portable::pow(1 - mode.spread, model_.cluster.nodes_per_rack - 1);
    }
    if (scenario_.lemons && (spec.unit == Unit::gpu || spec.unit == Unit::node)) {
      mode.lemon_factor = spec.lemon_factor.value_or(scenario_.lemons->factor);
      mode.mean_factor = 1 + scenario_.lemons->fraction * (mode.lemon_factor - 1);
    }
    mode.follows_bad_weeks = model_.cluster.bad_weeks && !mode.of_job;
    if (mode.follows_bad_weeks) {
      mode.mean_factor *=
          1 + model_.cluster.bad_weeks->bad_share() * (model_.cluster.bad_weeks->factor - 1);
    }
    if (!mode.memoryless()) {
      mode.bound *=
          mode.lemon_factor * (mode.follows_bad_weeks ? model_.cluster.bad_weeks->factor : 1);
    }
  }

  void set_effect(const FailureSpec& spec, Mode& mode) {
    mode.window = spec.window.value_or(Duration{}).count();
    mode.slowdown = spec.slowdown.value_or(1);
    mode.found = spec.found.value_or(1);
    mode.syndrome = spec.syndrome.value_or(mode.effect.syndrome);
    const bool of_no_node = mode.of_job || (spec.unit == Unit::cluster && !spec.burst);
    mode.localisable = spec.syndrome || !of_no_node;
    if (spec.duration) mode.duration = add_delay(*spec.duration, &spec, "duration");
  }

  void set_outage(const FailureSpec& spec, Mode& mode) {
    std::optional<RandomTime> detect = spec.detect;
    std::optional<RandomTime> diagnose = spec.diagnose;
    if (mode.effect.silent && !detect) {
      detect = scenario_.diagnosis.value_or(DiagnosisSpec{}).timeout;
    } else if (mode.effect.announced) {
      detect = detect.value_or(Duration{});
      diagnose = diagnose.value_or(Duration{});
    }
    mode.detect = detect ? add_delay(*detect, &spec, "detect") : detect_;
    mode.diagnose = diagnose ? add_delay(*diagnose, &spec, "diagnose") : diagnose_;
    mode.restart = spec.restart ? add_delay(*spec.restart, &spec, "restart") : restart_;

    // A process cannot outlive its node.
    const Rung lowest = spec.rung.value_or(mode.repaired ? Rung::in_job : Rung::in_process);
    const std::vector<RungPlan>& ladder = model_.job.ladder;
    while (mode.first_rung + 1 < ladder.size() && ladder[mode.first_rung].rung < lowest) {
      ++mode.first_rung;
    }
  }

  const Scenario& scenario_;
  const Model* planned_;
  Model& model_;
  std::uint32_t detect_;
  std::uint32_t diagnose_;
  std::uint32_t restart_;
  double mean_drift_ = 1;
};

FailureSpec job_drain(const char* name, std::optional<Duration> every) {
  FailureSpec spec;
  spec.name = name;
  spec.unit = Unit::job;
  spec.effect = Effect::drain;
  spec.mtbf = every;
  spec.idle_factor = 0;
  spec.rung = Rung::in_job;
  return spec;
}

}  // namespace

double Mode::units_in_job(const Model& model) const {
  if (of_job) return 1;
  if (of_network) return cutting_units;
  const DomainPlan& domains = model.job.domains;
  const std::uint32_t count = model.job.nodes / domains.job_nodes;
  const std::uint32_t sites_in_job =
      nodes_per_site < domains.size
          ? count * divide_up(domains.job_nodes, nodes_per_site)
          : divide_up((count - 1) * domains.size + domains.job_nodes, nodes_per_site);
  return static_cast<double>(sites_in_job) * units_per_site;
}

void resolve_modes(const Scenario& scenario, Baseline baseline, Model& model) {
  model.cluster.modes.reserve(scenario.failures.size());
  ModeResolver resolver(scenario, baseline.planned, model);
  for (const FailureSpec& spec : scenario.failures) resolver.add_failure(spec);
  std::stable_sort(model.cluster.replay.entries.begin(), model.cluster.replay.entries.end(),
                   [](const LogEntry& a, const LogEntry& b) { return a.time < b.time; });
  if (model.job.elastic.policy == Elasticity::shrink || baseline.has_grow_mode) {
    model.job.elastic.grow_mode = resolver.add(job_drain(ElasticSpec::grow_mode, std::nullopt));
  }
  if (const std::optional<DiagnosisSpec>& diagnosis = scenario.diagnosis) {
    if (const auto every = diagnosis->between_false_alarms()) {
      resolver.add(job_drain(DiagnosisSpec::false_alarm_mode, every));
    }
    if (diagnosis->group) {
      model.job.diagnosis.group->mode =
          resolver.add_absence("suspect group", diagnosis->group->hold);
    }
  }
  if (model.past.nodes_in_repair > 0) {
    model.past.mode =
        resolver.add_absence("in repair today", scenario.today->repair.value_or(Duration{}));
    model.cluster.modes[model.past.mode].keeps_hours = model.cluster.repair_hours.has_value();
  }
}

}  // namespace faultline

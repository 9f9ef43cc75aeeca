// Whether a cluster has a steady state to start in, and how long its past must be simulated.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "engine/cluster/retirement.hpp"
#include "engine/resolve/parts.hpp"
#include "engine/start/repair_load.hpp"
#include "faultline/core/duration.hpp"
#include "faultline/core/text.hpp"
#include "faultline/engine/closed_form.hpp"
#include "faultline/random/portable_math.hpp"

namespace faultline {
namespace {

using RepairSource = SteadyStart::Source;

constexpr double lifespan = 10 * hours_per_year;  // a longer repair stands for none at all

/// A planned event is part of the past only if the user has not said when the first is, and if
/// one is still under way when the next begins.
bool has_a_past(const Scenario& scenario, const Model& model, const RepairSource& source) {
  const Mode& mode = model.cluster.modes[source.mode];
  if (!mode.schedule) return true;
  return !scenario.failures[source.mode].first &&
         mean_repair(model, mode) > mode.schedule->between_turns;
}

/// The modes that may have taken out today's nodes. If no mode has had the time to take a node out,
/// any that can will do.
SteadyStart::Stated stated_among(const Model& model, std::vector<RepairSource> sources) {
  std::erase_if(sources, [&](const RepairSource& source) {
    return model.cluster.modes[source.mode].impairs || source.own_factor == 0;
  });
  const bool none_has = sources.empty();
  for (std::uint32_t index = 0; none_has && index < model.cluster.modes.size(); ++index) {
    const Mode& mode = model.cluster.modes[index];
    if (!mode.repaired || mode.impairs || !mode.reported) continue;
    sources.push_back({index, 1 / (mode.lifetime ? mode.lifetime->mean() : lifespan)});
  }
  return {model.past, std::move(sources), model.cluster.replay.entries};
}

bool replaces_nodes(const Model& model) {
  constexpr double most_faults = 1000;  // no node lives to see more
  return model.cluster.retirement && model.cluster.retirement->replace &&
         model.cluster.retirement->fewest_faults() <= most_faults;
}

/// The share of faults that retire their node. A rule that forgets has no closed form, so one node
/// is simulated through many faults.
double retired_share(const Model& model, const SteadyStart::Record& record) {
  const RetirementPlan& plan = *model.cluster.retirement;
  if (plan.memory() == never || plan.fewest_faults() == 1) return 1 / plan.fewest_faults();
  constexpr int faults = 10'000;
  Retirement rule(model.cluster.retirement, 1);
  Stream stream({}, Purpose("faults of a typical node"));
  double now = 0;
  double retired = 0;
  for (int fault = 0; fault < faults; ++fault) {
    now += record.mean_repair - record.mean_life * portable::log(open_uniform(stream.next()));
    retired += rule.must_retire_after_fault(0, now) ? 1 : 0;
  }
  return retired / faults;
}

SteadyStart::Record record_of(const Model& model, const std::vector<RepairSource>& sources,
                              bool lemon) {
  double rate = 0;
  double in_repair = 0;
  for (const RepairSource& source : sources) {
    const Mode& mode = model.cluster.modes[source.mode];
    if (!mode.on_record) continue;
    const double own = source.rate * source.mean_factor * source.own_factor * mode.units() /
                       model.cluster.nodes * (lemon ? mode.lemon_factor : 1);
    rate += own;
    in_repair += own * mean_absence(model, mode);
  }
  if (rate == 0) return {};
  SteadyStart::Record record{.mean_life = 1 / rate, .mean_repair = in_repair / rate};
  record.retired_share = retired_share(model, record);
  return record;
}

std::string crews_key(std::uint8_t station) {
  return station == Station::plain ? "repair.crews"
                                   : "repair." + name_of(static_cast<Stage>(station)) + ".crews";
}

/// Why the cluster has no steady state, or an empty text if it has one.
std::string obstacle_to_steady_state(const Model& model, const SteadyStart& start) {
  for (const RepairSource& source : start.sources) {
    const Mode& mode = model.cluster.modes[source.mode];
    for (const Visit& visit : visits_of(model, mode, start.records[1].retired_share)) {
      if (const double time = mean_of(visit.time->distribution); time >= lifespan) {
        return fmt::format("after {} a unit is out for {}, which is longer than a cluster lives",
                           in_quotes(mode.name), hours_text(time));
      }
    }
  }
  const auto loads = station_loads(model, start);
  const double busy_share =
      static_cast<double>(model.job.nodes) / (model.cluster.nodes - model.job.pools.borrowed);
  const bool all_alike = std::ranges::all_of(
      start.sources, [](const RepairSource& source) { return source.own_factor == 1; });
  for (std::uint8_t station = 0; station < Station::count; ++station) {
    const auto crews = static_cast<double>(crews_at(model, station));
    const double needed = loads[station].tasks * (all_alike ? busy_share : 1);
    if (needed >= crews && loads[station].units > crews) {
      return fmt::format(
          "{} is {:g}, but the job's nodes alone bring work for {:.3g}, so the "
          "queue only grows",
          crews_key(station), crews, needed);
    }
  }
  return "";
}

/// How long the past must be simulated for the bias of the independent draw to fade.
/// docs/model/start.md lists the terms.
class LeadTime {
 public:
  LeadTime(const Model& model, const SteadyStart& start, ResidualLives& residuals)
      : model_(model), start_(start), residuals_(residuals), loads_(station_loads(model, start)) {}

  double hours() {
    double queues = 0;
    for (std::uint8_t station = 0; station < Station::count; ++station) {
      queues += crews_bind(station) ? 4 * relaxation_time(station) : 0;
    }
    if (queues == 0 && independent_draw_is_exact()) return 0;
    const double held = model_.cluster.shortages ? 6 * model_.cluster.shortages->lasts : 0;
    const double closed =
        model_.cluster.repair_hours ? model_.cluster.repair_hours->longest_wait : 0;
    return std::min(queues + held + closed + longest_absence(), affordable());
  }

 private:
  [[nodiscard]] double bad_week_factor() const {
    return model_.cluster.bad_weeks ? model_.cluster.bad_weeks->factor : 1;
  }

  [[nodiscard]] bool crews_bind(std::uint8_t station) const {
    const StationLoad& load = loads_[station];
    const double peak = load.tasks * bad_week_factor();
    const double most = peak + 6 * (std::sqrt(peak * load.largest_batch) + load.largest_batch);
    const auto crews = static_cast<double>(crews_at(model_, station));
    return load.tasks > 0 && crews < most;
  }

  /// The relaxation time of a queue with one fast server, in heavy traffic. Units that wait cannot
  /// fail, so it is never longer than their time between faults.
  [[nodiscard]] double relaxation_time(std::uint8_t station) const {
    const StationLoad& load = loads_[station];
    double remaining_work = 0;
    for (const RepairSource& source : start_.sources) {
      for (const Visit& visit : visits_of(model_, model_.cluster.modes[source.mode], 0)) {
        if (visit.station != station) continue;
        remaining_work = std::max(remaining_work, residuals_.of(*visit.time).mean);
      }
    }
    const auto crews = static_cast<double>(crews_at(model_, station));
    const double variability =
        (remaining_work + load.tasks / load.arrivals * load.largest_batch) / 2;
    const auto under_load = [&](double tasks) {
      const double margin = 1 - std::sqrt(std::min(1.0, tasks / crews));
      return variability / crews / (margin * margin);
    };
    double time = under_load(load.tasks);
    if (const std::optional<BadWeekPlan>& plan = model_.cluster.bad_weeks) {
      // A bad week's backlog must clear, but no queue is slower than under bad weeks without end.
      time = std::min(time + plan->bad * plan->factor,
                      under_load(load.tasks * std::max(1.0, plan->factor)));
    }
    return 1 / (1 / time + load.arrivals / load.units);
  }

  [[nodiscard]] bool independent_draw_is_exact() const {
    if (model_.cluster.shortages ||
        (replaces_nodes(model_) && model_.cluster.retirement->memory() < never)) {
      return false;
    }
    return std::ranges::all_of(start_.sources, [&](const RepairSource& source) {
      const Mode& mode = model_.cluster.modes[source.mode];
      const bool hides_faults = mode.level != Level::node && !mode.impairs &&
                                start_.sources.size() > 1 &&
                                source.rate * mean_repair(model_, mode) > 0.01;
      return mode.lifetime && !mode.burst && source.mean_factor == 1 && !hides_faults &&
             !depends_on_nodes_out(mode) && !mode.keeps_hours;
    });
  }

  [[nodiscard]] double longest_absence() const {
    double longest = 0;
    for (const LogEntry& entry : model_.cluster.replay.entries)
      longest = std::max(longest, entry.repair);
    for (const RepairSource& source : start_.sources) {
      const Mode& mode = model_.cluster.modes[source.mode];
      double absence = 0;
      for (const Visit& visit : visits_of(model_, mode, 0)) {
        absence += std::max(1.0, visit.times) * residuals_.of(*visit.time).reach;
      }
      if (const double rounds = with_relapses(model_, mode); rounds > 1) {
        absence = (4 * rounds - 3) * (absence + residuals_.of(*model_.cluster.relapse).reach);
      }
      longest = std::max(longest, absence);
    }
    if (!replaces_nodes(model_)) return longest;
    // The records of a log's nodes are made by that log, and cannot be guessed.
    const double records = model_.cluster.retirement->fewest_faults() * model_.cluster.replay.span;
    return longest + records + residuals_.of(*model_.cluster.retirement->replace).reach;
  }

  /// The longest past that is worth simulating. After 30 faults each, units have forgotten how they
  /// began.
  [[nodiscard]] double affordable() const {
    double events = model_.cluster.regime_change_rate();
    double units = 100;
    for (const RepairSource& source : start_.sources) {
      const Mode& mode = model_.cluster.modes[source.mode];
      events +=
          source.rate * source.mean_factor * mode.units() *
          (1 + (model_.cluster.lemons ? model_.cluster.lemons->fraction * mode.lemon_factor : 0));
      units = std::max<double>({units, 1.0 * mode.sites, 1.0 * model_.cluster.nodes});
    }
    return 30 * units / events;
  }

  const Model& model_;
  const SteadyStart& start_;
  ResidualLives& residuals_;
  std::array<StationLoad, Station::count> loads_;
};

}  // namespace

bool may_lack_steady_state(const Scenario& scenario) {
  if (scenario.run.warmup) return false;
  const double factor = std::max(1.0, scenario.repair.factor.value_or(1));
  const auto endless = [&](const std::optional<RandomTime>& time) {
    return time && factor * mean_of(delay_of(*time, "").distribution) >= lifespan;
  };
  const auto limits = [&](const std::optional<StageSpec>& stage) {
    return stage && (stage->crews != RepairSpec::unlimited || endless(stage->time));
  };
  return scenario.repair.crews != RepairSpec::unlimited ||
         std::ranges::any_of(scenario.repair.stages, limits) ||
         std::ranges::any_of(scenario.failures, endless, &FailureSpec::repair) ||
         (scenario.retirement && endless(scenario.retirement->replace));
}

void resolve_start(const Scenario& scenario, ResidualLives& residuals, Model& model) {
  const bool draws_stated = !model.past.repair_is_stated;
  if (scenario.run.warmup && !draws_stated) return;
  SteadyStart start;
  start.sources = sources_of_repairs(model);
  if (replaces_nodes(model)) {
    start.records = {record_of(model, start.sources, false), record_of(model, start.sources, true)};
  }
  std::erase_if(start.sources,
                [&](const RepairSource& source) { return !has_a_past(scenario, model, source); });
  if (draws_stated) start.stated = stated_among(model, start.sources);
  if (scenario.today && scenario.today->in_repair) {
    std::erase_if(start.sources, [&](const RepairSource& source) {
      return !model.cluster.modes[source.mode].impairs;
    });
  }
  if (!scenario.run.warmup) model.cluster.no_steady_state = obstacle_to_steady_state(model, start);
  if (scenario.run.warmup || !model.cluster.no_steady_state.empty()) {
    start.sources.clear();
    start.records = {};
  }
  const bool has_records =
      start.records[0].mean_life > 0 && model.cluster.retirement->fewest_faults() > 1;
  if (start.sources.empty() && !has_records && !draws_stated) return;

  const auto fleet = std::make_shared<Model>(model);
  fleet->past = {};
  fleet->cluster.drift.reset();
  if (!replaces_nodes(model)) fleet->cluster.retirement.reset();
  if (scenario.today && scenario.today->in_repair) fleet->cluster.replay = {};
  fleet->cluster.warmup = start.sources.empty() ? 0 : LeadTime(*fleet, start, residuals).hours();
  start.fleet = fleet;
  model.cluster.steady_start = std::move(start);
}

}  // namespace faultline

#include "planning/plan_space.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "faultline/core/arithmetic.hpp"
#include "faultline/engine/obstacle.hpp"
#include "faultline/learning/learn.hpp"
#include "faultline/measures/checkpoints.hpp"
#include "faultline/scenario/racks.hpp"
#include "planning/levers.hpp"
#include "scenario/toml_text.hpp"

namespace faultline::planning {
namespace {

bool states_prices(const Base& base) {
  const std::optional<CostSpec>& cost = base.scenario.cost;
  return cost &&
         (cost->gpu_hour > 0 || cost->kwh > 0 || cost->gpu_purchase > 0 || cost->crew_hour > 0 ||
          cost->day_late > 0 || cost->credits || !base.simulation->model.repair_prices.empty());
}

/// Racks matter if the job is placed by them, if they fail whole, or if they are bought whole.
std::int64_t nodes_bought_together(const Scenario& scenario) {
  const std::int64_t rack = scenario.cluster.nodes_per_rack.value_or(1);
  if (scenario.locality) return std::max(rack, domain_nodes(scenario));
  const bool fail_whole = std::ranges::any_of(scenario.failures, [](const FailureSpec& mode) {
    return (mode.unit == Unit::rack || mode.unit == Unit::pod) && !mode.burst;
  });
  return fail_whole || scenario.cluster.racks ? rack : 1;
}

/// Rounds up to two digits of the unit that a person would choose.
std::string interval_toml(std::int64_t seconds) {
  const std::int64_t step = seconds <= 120      ? 1
                            : seconds <= 600    ? 6
                            : seconds <= 7200   ? 60
                            : seconds <= 36'000 ? 360
                                                : 3600;
  return toml_of(Amount{static_cast<double>(divide_up(seconds, step) * step) / 3600, true});
}

std::string interval_key(const std::string& tier) {
  return tier == name_of(Tier::file_system) ? "checkpoint.interval"
                                            : "checkpoint." + tier + ".interval";
}

/// The keys of the intervals that trade one loss for another. A save that takes no time would be
/// made continuously, which says only that its cost was left out.
std::set<std::string> open_intervals(const CheckpointSpec& checkpoint) {
  std::set<std::string> keys;
  for (std::size_t tier = 0; tier < checkpoint.tiers.size(); ++tier) {
    if (checkpoint.tiers[tier]) keys.insert(interval_key(name_of(static_cast<Tier>(tier))));
  }
  const auto* rule = std::get_if<CheckpointRule>(&checkpoint.interval);
  const bool takes_time = checkpoint.cost > Duration{} || checkpoint.persist > Duration{};
  if (takes_time && (rule == nullptr || *rule != CheckpointRule::continuous)) {
    keys.insert(interval_key(name_of(Tier::file_system)));
  }
  return keys;
}

}  // namespace

PlanSpace::PlanSpace(const Base& base) : base_(base), has_prices_(states_prices(base)) {
  // A job that is cut off would look cheap, so each is followed for as long as by default.
  Scenario uncut = base.scenario;
  uncut.run.horizon.reset();
  if (uncut.horizon() > base.scenario.horizon()) {
    horizon_ = {"run.horizon=" + toml_of(Amount{uncut.horizon().count(), true})};
  }
  add_spares();
  add_crews();

  // The crews' own limit is out of the way here, so this is what the faults alone keep in repair.
  Model unhindered = base.simulation->model;
  unhindered.cluster.crews = RepairSpec::unlimited;
  for (StagePlan& stage : unhindered.cluster.stages) stage.crews = RepairSpec::unlimited;
  const std::int64_t most = decisions_[spares].most;
  const double usually_out = nodes_in_repair(unhindered) / static_cast<double>(unit_);
  const auto fewest =
      static_cast<std::int64_t>(std::min(std::ceil(1.5 * usually_out), static_cast<double>(most)));
  const std::int64_t stated =
      std::clamp<std::int64_t>((base.scenario.cluster.nodes - fewest_nodes_) / unit_, 0, most);
  std::set<std::int64_t> rungs{fewest, stated, most};
  for (std::int64_t count = std::max<std::int64_t>(2 * fewest, 1); count < most; count *= 2) {
    rungs.insert(count);
  }

  Choice start(decisions_.size());
  std::ranges::transform(decisions_, start.begin(), &Decision::most);
  add_intervals(start);
  for (const std::int64_t count : rungs) ladder_.emplace_back(start)[spares] = count;
}

void PlanSpace::add_spares() {
  const Scenario& scenario = base_.scenario;
  unit_ = nodes_bought_together(scenario);
  const std::int64_t needed =
      scenario.locality ? scenario.job.nodes / scenario.locality->nodes * domain_nodes(scenario)
                        : scenario.job.nodes;
  fewest_nodes_ = divide_up(needed, unit_) * unit_;
  constexpr std::int64_t most_for_small_job = 16;
  const std::int64_t stated = (scenario.cluster.nodes - fewest_nodes_) / unit_;
  decisions_.push_back({Decision::Kind::spares, "cluster.nodes", 0,
                        std::max({fewest_nodes_ / unit_, stated, most_for_small_job})});
}

void PlanSpace::add_crews() {
  const Scenario& scenario = base_.scenario;
  const auto add = [&, nodes = fewest_nodes_ + decisions_[spares].most * unit_](std::string key) {
    decisions_.push_back({Decision::Kind::crews, std::move(key), 1, nodes});
  };
  if (std::ranges::any_of(scenario.failures,
                          [](const FailureSpec& mode) { return mode.repair || mode.log; })) {
    add("repair.crews");
  }
  // A stage whose crews are unlimited, such as a burn-in, is taken to need none.
  for (std::size_t stage = 0; stage < stage_count; ++stage) {
    const std::optional<StageSpec>& spec = scenario.repair.stages[stage];
    if (spec && spec->crews != RepairSpec::unlimited) {
      add("repair." + name_of(static_cast<Stage>(stage)) + ".crews");
    }
  }
}

void PlanSpace::add_intervals(Choice& start) {
  const std::set<std::string> keys = open_intervals(base_.scenario.checkpoint);
  if (keys.empty()) return;
  std::vector<std::string> optimal;
  optimal.reserve(keys.size());
  for (const std::string& key : keys) optimal.push_back(key + "=optimal");
  const std::vector<CheckpointSummary> tiers = checkpoints_of(resolve(base_.with(optimal)));
  for (const CheckpointSummary& tier : tiers) {
    const std::string key = interval_key(tier.tier);
    if (!keys.contains(key)) continue;
    if (tier.rule != "interval") {
      unused_tiers_.push_back(key + "=" + (&tier == &tiers.back() ? tier.rule : "optimal"));
      continue;
    }
    const auto seconds = static_cast<std::int64_t>(std::ceil(3600 * tier.interval * (1 - slack)));
    // "optimal" keeps durable checkpoints against faults that the scenario does not list.
    const bool is_safety_net = tiers.size() > 1 && &tier == &tiers.back();
    constexpr std::int64_t reach = 16;
    decisions_.push_back(
        {Decision::Kind::interval, key, 1, is_safety_net ? seconds : reach * seconds});
    start.push_back(seconds);
  }
}

std::vector<std::size_t> PlanSpace::places_of(Decision::Kind kind) const {
  std::vector<std::size_t> places;
  for (std::size_t place = 0; place < decisions_.size(); ++place) {
    if (decisions_[place].kind == kind) places.push_back(place);
  }
  return places;
}

bool PlanSpace::crews_have_price() const {
  return base_.scenario.cost && base_.scenario.cost->crew_hour;
}

std::vector<std::string> PlanSpace::settings(const Choice& choice) const {
  std::vector<std::string> all = spare_settings(
      base_.scenario, fewest_nodes_ + choice[spares] * unit_ - base_.scenario.job.nodes);
  for (std::size_t place = spares + 1; place < choice.size(); ++place) {
    const Decision& decision = decisions_[place];
    const bool unlimited = choice[place] == decision.most && !crews_have_price();
    all.push_back(decision.key + "=" +
                  (decision.kind == Decision::Kind::interval ? interval_toml(choice[place])
                   : unlimited                               ? "unlimited"
                                                             : std::to_string(choice[place])));
  }
  all.insert(all.end(), unused_tiers_.begin(), unused_tiers_.end());
  return all;
}

std::vector<std::string> PlanSpace::as_sampled(std::vector<std::string> settings) const {
  settings.insert(settings.begin(), horizon_.begin(), horizon_.end());
  if (!has_prices_) settings.emplace(settings.begin(), "cost.gpu_hour=1");
  return settings;
}

Scenario PlanSpace::scenario(const Choice& choice) const {
  std::vector<std::string> all = settings(choice);
  all.insert(all.end(), horizon_.begin(), horizon_.end());
  return learn_from_today(base_.with(all));
}

}  // namespace faultline::planning

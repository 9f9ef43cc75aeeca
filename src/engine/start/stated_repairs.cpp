#include "engine/start/stated_repairs.hpp"

#include <algorithm>

#include "engine/start/units_out.hpp"
#include "faultline/engine/closed_form.hpp"
#include "faultline/random/portable_math.hpp"

namespace faultline {

void StatedRepairs::Causes::add(const Cause& cause, double weight) {
  if (weight <= 0) return;
  all.push_back(cause);
  weights.push_back(weight);
  total += weight;
}

StatedRepairs::StatedRepairs(const SteadyStart& start)
    : start_(start), stated_(*start.stated), model_(*start.fleet) {
  for (const SteadyStart::Source& source : stated_.sources) {
    const Mode& mode = model_.cluster.modes[source.mode];
    const double rate =
        source.rate * source.mean_factor * source.own_factor * mode.units() * mode.nodes_taken;
    const double lemons = mode.lemon_factor > 1 ? model_.cluster.lemons->fraction : 0;
    add({source.mode, false}, rate * (1 - lemons));
    add({source.mode, true}, rate * lemons * mode.lemon_factor);
  }
  if (short_of_parts_.total > 0) repair_with_parts_ /= short_of_parts_.total;
  for (Causes* causes : {&in_repair_, &queued_, &after_hours_, &short_of_parts_}) {
    if (causes->total > 0) causes->table = AliasTable(causes->weights);
  }
}

void StatedRepairs::add(const Cause& cause, double rate) {
  const Mode& mode = model_.cluster.modes[cause.mode];
  if (rate == 0) return;
  if (mode.logged_rate > 0) {
    const auto entries = std::ranges::count(stated_.log, cause.mode, &LogEntry::mode);
    for (std::uint32_t entry = 0; entry < stated_.log.size(); ++entry) {
      if (stated_.log[entry].mode != cause.mode) continue;
      const Cause logged{cause.mode, false, Station::plain, nullptr, entry};
      in_repair_.add(logged, rate / static_cast<double>(entries) * stated_.log[entry].repair);
      queued_.add(logged, rate / static_cast<double>(entries));
    }
    return;
  }
  const double retired = start_.records[cause.of_lemons ? 1 : 0].retired_share;
  for (const Visit& visit : visits_of(model_, mode, retired)) {
    const Cause at_station{cause.mode, cause.of_lemons, visit.station, visit.time};
    lengths_.try_emplace(visit.time, *visit.time);
    in_repair_.add(at_station, rate * visit.hours());
    if (visit.station == Station::plain && mode.takes_single_nodes()) {
      queued_.add(at_station, rate * visit.times);
    }
  }
  if (mode.keeps_hours) after_hours_.add(cause, rate);
  if (model_.cluster.shortages && mode.needs_parts()) {
    short_of_parts_.add(cause, rate * model_.cluster.shortages->share);
    repair_with_parts_ += rate * model_.cluster.shortages->share * mean_repair(model_, mode);
  }
}

const std::vector<Absence>& StatedRepairs::draw(TrajectoryKey key, Lemons& lemons,
                                                RepairPipeline& pipeline) {
  static constexpr Purpose purpose("repairs of today");
  stream_ = Stream(key, purpose);
  for (auto& [time, lengths] : lengths_) lengths.restart(key);
  nodes_.restart(model_.cluster.nodes);
  taken_.clear();
  absences_.clear();

  const double closed = pipeline.hours().closed_at_zero();
  const double ready = after_hours_.total * closed;
  const bool may_be_short = short_of_parts_.total > 0;
  const double age = may_be_short ? draw_shortage_age(in_repair_.total + ready) : 0;
  const Shortages::Number shortage =
      may_be_short ? pipeline.shortages().settle(age > 0) : Shortages::none;
  const double held = held_by_shortage(age);
  const double all = in_repair_.total + ready + held;

  std::int64_t crews = model_.cluster.crews;
  while (all > 0 && absences_.size() < stated_.past.nodes_in_repair) {
    const double place = all * uniform();
    const bool is_held = place < held;
    const bool is_ready = !is_held && place < held + ready;
    const Causes& causes = is_held ? short_of_parts_ : is_ready ? after_hours_ : in_repair_;
    Cause cause = causes.pick(stream_.next());
    // A long repair is likelier to be found under way, but not to be found in the queue.
    if (cause.station == Station::plain && model_.cluster.modes[cause.mode].takes_single_nodes() &&
        --crews < 0) {
      cause = queued_.pick(stream_.next());
    }
    auto& [task, struck] = absences_.emplace_back(absence_of(cause, node_for(cause, lemons)));
    if (is_held) {
      struck = -age * uniform();
      task.time = pipeline.shortages().release(shortage, 0);
    } else if (is_ready) {
      struck = -closed * uniform() - mean_repair(model_, model_.cluster.modes[cause.mode]);
      task.time = pipeline.hours().next_open(0);
    } else if (-struck < age && model_.cluster.modes[cause.mode].needs_parts() &&
               task.state != RepairEnd::replaced && uniform() < model_.cluster.shortages->share) {
      task.shortage = shortage;
    }
  }
  return absences_;
}

/// This takes the repair times to be exponential.
double StatedRepairs::held_by_shortage(double age) const {
  if (age == 0 || repair_with_parts_ == 0) return short_of_parts_.total * age;
  return short_of_parts_.total *
         std::max(0.0, age + repair_with_parts_ * portable::expm1(-age / repair_with_parts_));
}

/// Draws from the posterior on a grid of ages, with a Poisson likelihood for the nodes that are
/// out.
double StatedRepairs::draw_shortage_age(double others) {
  constexpr std::size_t ages = 64;
  constexpr double cells_in_mean = 8;
  const ShortagePlan& plan = *model_.cluster.shortages;
  const auto age_of = [&](std::size_t cell) {
    return cell == 0 ? 0 : (static_cast<double>(cell) - 0.5) / cells_in_mean * plan.lasts;
  };
  const double log_odds = portable::log(plan.lasts / plan.calm / cells_in_mean);
  std::array<double, ages + 1> weights{};
  for (std::size_t cell = 0; cell <= ages; ++cell) {
    const double mean = std::max(1 / WorkPlan::endless, others + held_by_shortage(age_of(cell)));
    weights[cell] = (cell == 0 ? 0 : log_odds - age_of(cell) / plan.lasts) +
                    stated_.past.nodes_in_repair * portable::log(mean) - mean;
  }
  const double likeliest = std::ranges::max(weights);
  double sum = 0;
  for (double& weight : weights)
    weight = sum += portable::exp(std::max(-700.0, weight - likeliest));
  return age_of(static_cast<std::size_t>(std::ranges::lower_bound(weights, sum * uniform()) -
                                         weights.begin()));
}

std::uint32_t StatedRepairs::node_for(const Cause& cause, Lemons& lemons) {
  constexpr int attempts = 16;  // as no node of the cause's kind may be left
  if (!stated_.past.which_nodes.empty()) return stated_.past.which_nodes[absences_.size()];
  const bool wants_lemon = cause.of_lemons && lemons.first_count() > 0;
  for (int attempt = 0; model_.cluster.modes[cause.mode].lemon_factor > 1 && attempt < attempts;
       ++attempt) {
    const std::uint32_t node =
        wants_lemon ? lemons.first(choose(stream_.next(), lemons.first_count()).index)
                    : choose(stream_.next(), model_.cluster.nodes).index;
    if (lemons.is_lemon(node) == wants_lemon && taken_.insert(node).second) return node;
  }
  while (true) {
    const std::uint32_t node = nodes_.take(choose(stream_.next(), nodes_.remaining()).index);
    if (taken_.insert(node).second) return node;
  }
}

Absence StatedRepairs::absence_of(const Cause& cause, std::uint32_t node) {
  const Mode& mode = model_.cluster.modes[cause.mode];
  const auto [unit, draw_bits] = choose(stream_.next(), mode.units_per_site);
  // One node of a larger unit has no crew of its own.
  RepairTask task{0, fault_of_node(model_, stated_.past.mode, node), Station::none,
                  RepairEnd::cured};
  if (mode.takes_single_nodes()) {
    task.fault = mode.burst ? fault_of_node(model_, cause.mode, node)
                            : fault_in_past(model_, cause.mode, node * mode.units_per_site + unit);
    task.station = cause.station;
    task.state = state_after(model_, cause.station, draw_bits);
  }
  task.by_lender = lies_with_lender(model_, task.fault);
  double length = cause.time != nullptr ? lengths_.at(cause.time).next() : 0;
  if (mode.logged_rate > 0) {
    task.fault.origin = FaultOrigin::log_entry(cause.entry);
    length = stated_.log[cause.entry].repair;
  }
  const double struck = -length * uniform();
  task.time = struck + length;
  return {task, struck};
}

}  // namespace faultline

#include "engine/rare/outlook.hpp"

#include <cmath>
#include <span>
#include <utility>

namespace faultline {
namespace {

constexpr double most_levels = 256;
constexpr double most_allowance_parts = 128;
constexpr double least_chance = 1e-280;  // it keeps each log finite

/// The rates at which the chain leaves one level.
struct LevelRates {
  double up;
  double down;
  double allowance;  // a part of the allowance is used up
  double time;       // a part of the job's time has been run
};

/// The share of the job that cannot run while so many nodes are out, if any spare can step in.
double share_lacking(const Model& model, double nodes_out) {
  const ElasticPlan& elastic = model.job.elastic;
  const double lacking = std::round(nodes_out) + model.job.nodes - model.cluster.nodes;
  if (lacking <= 0) return 0;
  const double running = elastic.replicas - std::ceil(lacking / elastic.replica_nodes);
  const bool waits = elastic.policy == Elasticity::wait || running < elastic.min_replicas;
  return waits ? 1 : 1 - running / elastic.replicas;
}

/// The rates of faults and repairs at a level. One that is wider than a unit is left more slowly,
/// in such a way that the chain keeps its steady state and its diffusion.
LevelRates moves_at(const Channels& channels, double backlog, double width, double shortage) {
  const RepairBacklog& chain = *channels.backlog;
  const ClusterModel& cluster = channels.model.cluster;
  const double working = std::max(0.0, 1 - backlog / (chain.per_node * cluster.nodes));
  const double up = chain.mean * working * (1 - shortage + shortage * chain.idle_factor);
  const double down = std::min(backlog, chain.per_crew * static_cast<double>(cluster.crews));
  const double skew = portable::exp(
      std::clamp(portable::log((up + 1e-9) / (down + 1e-9)) * (width - 1) / 2, -10.0, 10.0));
  const double rate = chain.repair_rate / (width * width);
  return {.up = rate * up * skew, .down = rate * down / skew, .allowance = 0, .time = 0};
}

/// Solves the backward equation of the chain for one part of the time and of the allowance, by
/// Thomas's algorithm. On entry `chances` are those after the part of the time has been run, and
/// `with_less` are those after the part of the allowance has been used.
void solve_levels(const std::vector<LevelRates>& rates, std::span<const double> with_less,
                  std::span<double> chances, std::vector<double>& of_next) {
  double below = 0;
  double of_this = 0;
  for (std::size_t level = 0; level < rates.size(); ++level) {
    const auto [up, down, allowance, time] = rates[level];
    const double total = up + down * (1 - of_this) + allowance + time;
    below = chances[level] =
        (allowance * with_less[level] + time * chances[level] + down * below) / total +
        least_chance;
    of_this = of_next[level] = up / total;
  }
  for (std::size_t level = rates.size() - 1; level-- > 0;) {
    chances[level] += of_next[level] * chances[level + 1];
  }
}

/// Lets the allowance take a random walk of that variance, in parts squared.
void diffuse(std::vector<double>& chances, std::size_t levels, double variance) {
  const auto passes = static_cast<int>(std::ceil(2 * variance));
  for (int pass = 0; pass < passes; ++pass) {
    const std::vector<double> before = chances;
    for (std::size_t i = levels; i < chances.size(); ++i) {
      const double more = before[i + levels < chances.size() ? i + levels : i];
      chances[i] += variance / passes * ((before[i - levels] + more) / 2 - before[i]);
    }
  }
}

}  // namespace

Outlook::Outlook(const Channels& channels) : channels_(&channels) {
  const Model& model = channels.model;
  const RepairBacklog& backlog = *channels.backlog;
  short_from_ = backlog.per_node * (model.cluster.nodes - model.job.nodes);
  const double usual = std::max(short_from_, backlog.mean);
  double top = usual + 6 * std::sqrt(usual + 1);
  if (backlog.per_crew * static_cast<double>(model.cluster.crews) < top) {
    // Repairs get no faster once all crews are busy, so the backlog wanders further.
    top += std::sqrt(backlog.mean * backlog.repair_rate * model.horizon);
  }
  level_width_ = std::ceil(top / most_levels);
  levels_per_unit_ = 1 / level_width_;
  levels_ = static_cast<std::size_t>(top / level_width_) + 2;
  logs_.assign(levels_, 0);
}

/// Where the pilot has spent little time, it goes by the count of spares, or expects twice the
/// share of the level below.
std::vector<double> Outlook::shortage_by_level(const std::vector<HoursAtLevel>& seen) const {
  const RepairBacklog& backlog = *channels_->backlog;
  const double prior_hours = 10 / backlog.repair_rate;
  std::vector<double> shares;
  double share = 0;
  for (std::size_t level = 0; level < levels_; ++level) {
    const double nodes_out = static_cast<double>(level) * level_width_ / backlog.per_node;
    const double prior =
        std::max(share_lacking(channels_->model, nodes_out), std::min(1.0, 2 * share));
    share = (seen[level].short_of_nodes + prior * prior_hours) / (seen[level].all + prior_hours);
    shares.push_back(share);
  }
  return shares;
}

void Outlook::solve(const std::vector<HoursAtLevel>& seen) {
  const RepairBacklog& backlog = *channels_->backlog;
  const double horizon = channels_->model.horizon;
  const double hours = std::clamp(allowance.hours, 0.0, 0.999 * horizon);
  const double margin = 3 * allowance.deviation;
  const double running = horizon - hours;
  const double time_part = (running - channels_->start) / time_parts;
  // Waits come in pieces, as a repair that ends in its present step has left the backlog.
  const double allowance_part =
      std::max((hours + 2 * margin) / most_allowance_parts, backlog.step / 2);
  time_parts_per_hour_ = 1 / time_part;
  allowance_parts_per_hour_ = 1 / allowance_part;
  parts_overdrawn_ = static_cast<std::size_t>(margin / allowance_part);
  allowance_parts_ =
      parts_overdrawn_ + 2 + static_cast<std::size_t>((hours + margin) / allowance_part);

  const std::vector<double> shortage = shortage_by_level(seen);
  const double deviation = allowance.deviation / allowance_part;
  const double variance = deviation * deviation / std::ceil(running / time_part);
  std::vector<LevelRates> rates(levels_);
  std::vector<double> scratch(levels_);
  std::vector<double> chances(allowance_parts_ * levels_);
  std::fill_n(chances.begin(), (parts_overdrawn_ + 1) * levels_, 1);
  logs_.clear();
  for (std::size_t part = 0; part < time_parts; ++part) {
    const bool warms_up = static_cast<double>(part) * time_part >= running;
    for (std::size_t level = 0; level < levels_; ++level) {
      const double share = warms_up ? 0 : shortage[level];
      rates[level] =
          moves_at(*channels_, static_cast<double>(level) * level_width_, level_width_, share);
      rates[level].allowance = share / allowance_part;
      rates[level].time = (1 - share) / time_part;
    }
    rates.back().up = 0;
    if (!warms_up) diffuse(chances, levels_, variance);
    for (std::size_t first = levels_; first < chances.size(); first += levels_) {
      solve_levels(rates, {&chances[first - levels_], levels_}, {&chances[first], levels_},
                   scratch);
    }
    for (const double chance : chances) logs_.push_back(static_cast<float>(portable::log(chance)));
  }
}

Outlook::Curve Outlook::curve_at(double now, double left) const {
  Curve curve;
  curve.logs_ = logs_.data();
  curve.levels_per_unit_ = levels_per_unit_;
  curve.last_ = static_cast<double>(levels_) - 1.001;
  if (is_flat()) return curve;
  const auto index = [](double place, std::size_t count) {
    return static_cast<std::size_t>(std::clamp(place, 0.0, static_cast<double>(count - 1)));
  };
  const std::size_t time =
      index((channels_->model.horizon - now - left) * time_parts_per_hour_, time_parts);
  const std::size_t part =
      index(left * allowance_parts_per_hour_ + static_cast<double>(parts_overdrawn_ + 1),
            allowance_parts_);
  curve.logs_ += (time * allowance_parts_ + part) * levels_;
  return curve;
}

double Outlook::greatest_factor(const FaultClass& faults) const {
  if (is_flat()) return 1;
  // The likeliest way to use up the spares is their recovery in reverse, in which faults come as
  // fast as repairs would end. This allows twice as much.
  const double mean = channels_->backlog->mean;
  const double ratio = 2 * (std::max(short_from_, mean) + 2) / mean;
  return 1 + faults.outlasts * (portable::pow(ratio, faults.load) - 1);
}

}  // namespace faultline

#include "engine/faults/simultaneous_faults.hpp"

#include <cmath>

#include "faultline/core/arithmetic.hpp"
#include "faultline/random/portable_math.hpp"

namespace faultline {
namespace {

/// Draws a geometric variate: the trials before the first success, if each has that chance.
double misses_before_hit(double chance, SmallStream& stream) {
  if (chance >= 1) return 0;
  return std::floor(portable::log(open_uniform(stream())) / portable::log1p(-chance));
}

}  // namespace

SimultaneousFaults::SimultaneousFaults(const Model& model, EventLog& log)
    : model_(model), log_(log) {
  for (std::uint32_t mode = 0; mode < model.cluster.modes.size(); ++mode) {
    if (model.cluster.modes[mode].fails_per_cycle > 0) fatigue_.push_back({mode, 0});
  }
}

void SimultaneousFaults::restart(TrajectoryKey key) {
  static constexpr Purpose purpose("nodes in repair today");
  static constexpr Purpose fatigue_purpose("thermal cycles");
  const Past& past = model_.past;
  faults_.clear();
  spread_to_copy_at_ = never;
  if (!fatigue_.empty()) cycles_ = SmallStream(Stream(key, fatigue_purpose).next());
  for (Fatigue& each : fatigue_)
    each.survivors = misses_before_hit(model_.cluster.modes[each.mode].fails_per_cycle, cycles_);
  if (!past.repair_is_stated) return;
  for (const std::uint32_t node : past.which_nodes) add(past.mode, node);
  if (past.nodes_in_repair == past.which_nodes.size()) return;
  SmallStream stream(Stream(key, purpose).next());
  add_at_random(past.mode, {0, model_.cluster.nodes}, past.nodes_in_repair, stream);
}

void SimultaneousFaults::add_burst(const Candidate& cause) {
  const Mode& mode = model_.cluster.modes[cause.fault.mode];
  const std::vector<std::uint32_t>& sizes = mode.burst->sizes;
  SmallStream stream(mix(cause.acceptance_draw));
  const double size = sizes.empty()
                          ? 1 + misses_before_hit(1 / mode.burst->mean, stream)
                          : sizes[choose(stream(), static_cast<std::uint32_t>(sizes.size())).index];
  const std::uint32_t first = cause.fault.first_node;
  log_.note(cause.time, EventKind::burst);
  const NodeSet unit{first, std::min(first + mode.nodes_per_site, model_.cluster.nodes)};
  if (mode.burst->adjacent) return add_adjacent(cause.fault.mode, unit, size, stream);
  add_at_random(cause.fault.mode, unit, size, stream);
}

void SimultaneousFaults::add_spread(const Candidate& cause) {
  const Mode& mode = model_.cluster.modes[cause.fault.mode];
  const std::uint32_t source = cause.fault.first_node;
  SmallStream stream(mix(cause.acceptance_draw));
  const double reach = open_uniform(stream());
  if (reach >= mode.spreads_at_all) return;
  double place =
      mode.spread >= 1 ? 0 : std::floor(portable::log1p(-reach) / portable::log1p(-mode.spread));
  const std::uint32_t first = source - source % model_.cluster.nodes_per_rack;
  const std::uint32_t others =
      std::min(model_.cluster.nodes_per_rack, model_.cluster.nodes - first) - 1;
  const auto adjacent = [&](std::uint32_t a, std::uint32_t b) {
    const std::uint32_t apart = a > b ? a - b : b - a;
    return apart == 1 || apart == others;  // the last node's copy is on the first
  };
  const std::size_t earlier = faults_.size();
  while (place < others) {
    std::uint32_t node = first + static_cast<std::uint32_t>(place);
    node += node >= source ? 1 : 0;
    if (adjacent(node, source) ||
        (faults_.size() > earlier && (adjacent(node, faults_.back().first_node) ||
                                      adjacent(node, faults_[earlier].first_node)))) {
      spread_to_copy_at_ = cause.time;
    }
    log_.note(cause.time, EventKind::spreads, node);
    add(cause.fault.mode, node);
    place += 1 + misses_before_hit(mode.spread, stream);
  }
}

/// Takes so many units through one cycle, and calls `break_unit(index)` for each that fails.
template <class Break>
void SimultaneousFaults::wear(Fatigue& fatigue, std::uint32_t units, Break break_unit) {
  while (fatigue.survivors < units) {
    break_unit(static_cast<std::uint32_t>(fatigue.survivors));
    fatigue.survivors +=
        1 + misses_before_hit(model_.cluster.modes[fatigue.mode].fails_per_cycle, cycles_);
  }
  fatigue.survivors -= units;
}

void SimultaneousFaults::add_fatigue(std::uint32_t gpus, const NodeOfGpu& node_at) {
  for (Fatigue& each : fatigue_) {
    const std::uint32_t gpus_in_unit =
        model_.cluster.gpus_per_node / model_.cluster.modes[each.mode].units_per_site;
    wear(each, divide_up(gpus, gpus_in_unit),
         [&](std::uint32_t unit) { add(each.mode, node_at(unit * gpus_in_unit)); });
  }
}

void SimultaneousFaults::add_fatigue() {
  for (Fatigue& each : fatigue_) {
    const Mode& mode = model_.cluster.modes[each.mode];
    wear(each, mode.units(), [&](std::uint32_t unit) {
      faults_.push_back({each.mode, unit, mode.first_node_of(unit)});
    });
  }
  // Only one can strike a job that computes, so none may be favoured.
  for (auto left = static_cast<std::uint32_t>(faults_.size()); left > 1; --left) {
    std::swap(faults_[left - 1], faults_[choose(cycles_(), left).index]);
  }
}

void SimultaneousFaults::add(std::uint32_t mode, std::uint32_t node) {
  faults_.push_back(fault_of_node(model_, mode, node));
}

void SimultaneousFaults::add_at_random(std::uint32_t mode, NodeSet among, double count,
                                       SmallStream& stream) {
  shuffle_.restart(among.end - among.first);
  for (std::uint32_t taken = 0; taken < count && shuffle_.remaining() > 0; ++taken) {
    add(mode, among.first + shuffle_.take(choose(stream(), shuffle_.remaining()).index));
  }
}

/// The nodes wrap round within their rack or unit, so that those at its ends are struck as often.
void SimultaneousFaults::add_adjacent(std::uint32_t mode, NodeSet among, double count,
                                      SmallStream& stream) {
  std::uint32_t node = among.first + choose(stream(), among.end - among.first).index;
  const std::uint32_t rack = node - node % model_.cluster.nodes_per_rack;
  if (count <= model_.cluster.nodes_per_rack) {
    among = {rack, std::min(rack + model_.cluster.nodes_per_rack, model_.cluster.nodes)};
  } else {
    node = rack;
  }
  for (std::uint32_t taken = 0; taken < count && taken < among.end - among.first; ++taken) {
    add(mode, node);
    node = node + 1 < among.end ? node + 1 : among.first;
  }
}

}  // namespace faultline

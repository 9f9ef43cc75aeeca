#include "engine/faults/lemons.hpp"

namespace faultline {

Lemons::Lemons(const Model& model, EventLog& log)
    : model_(model),
      log_(log),
      present_(model.cluster.lemons.has_value()),
      order_(model.cluster.nodes),
      states_(present_ ? model.cluster.nodes : 0) {
  std::vector<double> rates;
  for (std::uint32_t index = 0; index < model.cluster.modes.size(); ++index) {
    const Mode& mode = model.cluster.modes[index];
    if (!mode.memoryless() || mode.lemon_factor == 1) continue;
    modes_.push_back(index);
    rates.push_back((mode.lemon_factor - 1) * mode.bound * mode.units_per_site /
                    mode.lifetime->mean());
    rate_ += rates.back();
  }
  if (!rates.empty()) by_rate_ = AliasTable(rates);
}

void Lemons::restart(TrajectoryKey key, TrajectoryKey same_lemons) {
  static constexpr std::array purposes{Purpose("faults of lemons"), Purpose("onsets of lemons"),
                                       Purpose("cures of lemons")};
  if (!present_) return;
  faults_ = Stream(key, purposes[0]);
  onsets_ = Stream(same_lemons, purposes[1]);
  cures_ = Stream(key, purposes[2]);
  gaps_.restart(key);
  onset_gaps_.restart(key);
  order_.shuffle(onsets_.next());
  // Rounded at random, so that the fraction holds on average in a small cluster too.
  first_count_ =
      std::min(model_.cluster.nodes,
               static_cast<std::uint32_t>(model_.cluster.lemons->fraction * model_.cluster.nodes +
                                          open_uniform(onsets_.next())));
  looked_up_ = 0;
  first_nodes_.clear();
  later_.clear();
  states_.forget();
  draw_next(-model_.cluster.warmup);
  draw_onset(-model_.cluster.warmup);
}

/// Once many nodes have been looked up, it is quicker to mark all lemons than to go on asking.
Lemons::State Lemons::first_state_of(std::uint32_t node) {
  const bool from_the_start = order_.place_of(node) < first_count_;
  if (++looked_up_ > first_count_ / 4) {
    for (std::uint32_t place = 0; place < first_count_; ++place) {
      states_.at(first_nodes_.emplace_back(order_.at(place)),
                 [] { return State{.lemon = true, .listed = true}; });
    }
  }
  return {.lemon = from_the_start, .listed = from_the_start};
}

std::optional<Candidate> Lemons::pop(double now) {
  const std::uint32_t mode = modes_[by_rate_.pick(faults_.next())];
  const std::uint32_t units_per_node = model_.cluster.modes[mode].units_per_site;
  const Choice place = choose(faults_.next(), listed());
  const Choice unit = choose(faults_.next(), units_per_node);
  draw_next(next_exposure_);
  const std::uint32_t node =
      place.index < first_count_ ? first(place.index) : later_[place.index - first_count_];
  if (!states_.at(node, [] { return State{.lemon = true, .listed = true}; }).lemon)
    return std::nullopt;
  return Candidate{now, unit.rest, {mode, node * units_per_node + unit.index, node}};
}

void Lemons::begin_onset(double exposure) {
  turn(choose(onsets_.next(), model_.cluster.nodes).index, next_onset_, exposure);
  draw_onset(next_onset_);
}

void Lemons::repair(std::uint32_t node, double now) {
  if (!is_lemon(node) || !Chance(model_.cluster.lemons->cure).happens(cures_.next())) return;
  states_[node].lemon = false;
  log_.note(now, EventKind::lemon_cured, node);
}

void Lemons::replace(std::uint32_t node, double now, double exposure) {
  if (!present_) return;
  state_of(node).lemon = false;
  if (Chance(model_.cluster.lemons->fraction).happens(cures_.next())) turn(node, now, exposure);
}

void Lemons::draw_next(double after) {
  const double rate = rate_ * listed();
  next_exposure_ = rate > 0 ? after + gaps_.next() / rate : never;
}

void Lemons::draw_onset(double after) {
  const double rate = model_.cluster.lemons->onset_rate * model_.cluster.nodes;
  next_onset_ = rate > 0 ? after + onset_gaps_.next() / rate : never;
}

void Lemons::turn(std::uint32_t node, double now, double exposure) {
  State& state = state_of(node);
  if (std::exchange(state.lemon, true)) return;
  log_.note(now, EventKind::turns_lemon, node);
  if (std::exchange(state.listed, true)) return;
  later_.push_back(node);
  draw_next(exposure);
}

}  // namespace faultline

#pragma once

#include <set>

#include "reference/world.hpp"

namespace faultline::reference {

/// The state of the training: the time that went into it, and the corruptions that are in it.
struct Weights {
  double work = 0;
  double slowdown = 0;
  double checkpoint = 0;
  std::int64_t pieces = 0;
  std::set<int> taints;

  [[nodiscard]] double total() const { return work + slowdown + checkpoint; }
};

/// Every checkpoint, as a copy of the weights. It knows "optimal" only as the closed form.
class Storage {
 public:
  Storage(World& world, double fault_rate) : world_(world) {
    const CheckpointSpec& spec = world.scenario.checkpoint;
    for (std::size_t index = 0; index < spec.tiers.size(); ++index) {
      if (spec.tiers[index]) add(static_cast<Tier>(index), *spec.tiers[index]);
    }
    TierSpec files{Duration{HUGE_VAL},
                   spec.cost,
                   spec.persist.value_or(Duration{}),
                   spec.load.value_or(Duration{}),
                   spec.slowdown.value_or(1),
                   {},
                   {},
                   {}};
    if (const auto* fixed = std::get_if<Duration>(&spec.interval)) {
      files.interval = *fixed;
    } else {
      const auto rule = std::get<CheckpointRule>(spec.interval);
      const bool optimal = rule == CheckpointRule::optimal;
      continuous = rule == CheckpointRule::continuous || (optimal && spec.cost.count() == 0);
      if (optimal && !continuous && fault_rate > 0) {
        files.interval = Duration{best_interval(fault_rate, spec.cost.count())};
      }
    }
    add(Tier::file_system, files);
    drain_cost = continuous ? 0 : (files.cost + files.persist).count();
  }

  /// At the end of a piece: the wait for the saves before, and then the cost of the new ones.
  [[nodiscard]] double stall_after(const Weights& weights) const {
    double wait = 0;
    double cost = 0;
    for (const Shelf& shelf : shelves_) {
      if (!shelf.is_due(weights.pieces + 1)) continue;
      cost += shelf.spec.cost.count();
      for (const Copy& copy : shelf.copies)
        wait = std::max(wait, copy.valid_from - weights.total());
    }
    return wait + cost;
  }

  /// Until the work is done at this pace. `under_way` is what is left of a stall that has begun.
  [[nodiscard]] double stalls_ahead(Weights weights, double at_pace,
                                    std::optional<double> under_way) const {
    Storage ahead = *this;
    const double before = weights.checkpoint;
    while (true) {
      const double end = static_cast<double>(weights.pieces + 1) * piece;
      if (end >= world_.work * (1 - 1e-9)) return weights.checkpoint - before;
      weights.slowdown += (end - weights.work) * (at_pace - 1);
      weights.work = end;
      weights.checkpoint += under_way.value_or(ahead.stall_after(weights));
      under_way.reset();
      ++weights.pieces;
      ahead.write_in_turn(weights);
    }
  }

  void write_in_turn(const Weights& weights) {
    for (Shelf& shelf : shelves_) {
      if (shelf.is_due(weights.pieces)) put(shelf, weights, shelf.spec.persist.count());
    }
  }

  void write_now(const Weights& weights) { put(shelves_.back(), weights, 0); }

  /// After a fault that takes `lost` with it, if any unit.
  Weights restore(const Weights& weights, std::optional<Unit> lost) {
    if (continuous) return weights;
    drop_unpersisted(weights);
    const Weights* best = &start_;
    source_ = &shelves_.back();
    for (std::size_t tier = shelves_.size(); tier-- > 0;) {
      Shelf& shelf = shelves_[tier];
      if (lost && !shelf.survives(*lost)) shelf.copies.clear();
      if (shelf.copies.empty() || shelf.copies.back().weights.total() < best->total()) continue;
      best = &shelf.copies.back().weights;
      source_ = &shelf;
    }
    return *best;
  }

  Weights restore_without(const Weights& weights, int taint) {
    drop_unpersisted(weights);
    for (Shelf& shelf : shelves_) {
      std::erase_if(shelf.copies, [&](const Copy& copy) {
        return shelf.tier != Tier::file_system || copy.weights.taints.contains(taint);
      });
    }
    source_ = &shelves_.back();
    return source_->copies.empty() ? start_ : source_->copies.back().weights;
  }

  double load() {
    const Shelf& shelf = source_ != nullptr ? *source_ : shelves_.back();
    if (shelves_.size() > 1) world_.count("restores_from_" + name_of(shelf.tier));
    return world_.time(shelf.spec.load);
  }

  double piece = HUGE_VAL;
  double pace = 1;
  double drain_cost = 0;
  bool continuous = false;

 private:
  struct Copy {
    Weights weights;
    double valid_from;  // a Weights::total()
  };

  struct Shelf {
    Tier tier;
    TierSpec spec;
    std::int64_t every;  // pieces; 0 for never
    std::vector<Copy> copies;

    [[nodiscard]] bool is_due(std::int64_t pieces) const {
      return every > 0 && pieces % every == 0;
    }

    [[nodiscard]] bool survives(Unit lost) const {
      if (tier == Tier::file_system) return true;
      if (lost == Unit::cluster || spec.copy == faultline::Copy::none) return false;
      if (lost == Unit::pod) return spec.copy == faultline::Copy::other_pod;
      return lost != Unit::rack || spec.copy != faultline::Copy::same_rack;
    }
  };

  void add(Tier tier, const TierSpec& spec) {
    const std::int64_t before = shelves_.empty() ? 1 : shelves_.back().every;
    const double interval = std::get<Duration>(spec.interval).count();
    if (shelves_.empty()) piece = interval;
    std::int64_t every = 0;
    if (std::isfinite(interval)) {
      every = before * std::lround(interval / (piece * static_cast<double>(before)));
      const double least = spec.persist.count() <= interval ? spec.persist.count() : 0;
      while (every == 0 || piece * static_cast<double>(every) < least * (1 - 1e-9)) every += before;
    }
    shelves_.push_back({tier, spec, every, {}});
    pace *= spec.slowdown;
  }

  void put(Shelf& shelf, const Weights& weights, double persist) const {
    // Only corruption ever needs more than the last two.
    const auto& modes = world_.scenario.failures;
    const bool keep_all = std::any_of(modes.begin(), modes.end(), [](const FailureSpec& mode) {
      return mode.effect == Effect::corrupt;
    });
    if (!keep_all && shelf.copies.size() > 2) shelf.copies.erase(shelf.copies.begin());
    shelf.copies.push_back({weights, weights.total() + persist});
  }

  void drop_unpersisted(const Weights& weights) {
    for (Shelf& shelf : shelves_) {
      std::erase_if(shelf.copies,
                    [&](const Copy& copy) { return copy.valid_from > weights.total() + 1e-11; });
      for (Copy& copy : shelf.copies) copy.valid_from = 0;
    }
    std::vector<Copy>& files = shelves_.back().copies;
    const std::int64_t excess =
        std::ssize(files) - world_.scenario.checkpoint.keep.value_or(INT64_MAX);
    if (excess > 0 && !continuous) files.erase(files.begin(), files.begin() + excess);
  }

  World& world_;
  Weights start_;
  std::vector<Shelf> shelves_;
  const Shelf* source_ = nullptr;
};

}  // namespace faultline::reference

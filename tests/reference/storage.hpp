#pragma once

#include <set>

#include "reference/world.hpp"

namespace faultline::reference {

/// The state of the training: the time that went into it, and the corruptions that are in it.
struct Progress {
  double work = 0;
  double slowdown = 0;
  double checkpoint = 0;
  std::int64_t pieces = 0;
  std::set<int> taints;

  [[nodiscard]] double total() const { return work + slowdown + checkpoint; }
};

/// Keeps every checkpoint as a copy of the progress. It knows "optimal" only as the closed form.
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

  /// The stall at the end of an interval: the wait for earlier saves, plus the cost of new ones.
  [[nodiscard]] double stall_after(const Progress& progress) const {
    double wait = 0;
    double cost = 0;
    for (const TierStore& store : tiers_) {
      if (!store.is_due(progress.pieces + 1)) continue;
      cost += store.spec.cost.count();
      for (const Copy& copy : store.copies)
        wait = std::max(wait, copy.valid_from - progress.total());
    }
    return wait + cost;
  }

  /// The sum of the stalls until the work is done. `under_way` is the rest of a current stall.
  [[nodiscard]] double stalls_ahead(Progress progress, double at_pace,
                                    std::optional<double> under_way) const {
    Storage ahead = *this;
    const double before = progress.checkpoint;
    while (true) {
      const double end = static_cast<double>(progress.pieces + 1) * piece;
      if (end >= world_.work * (1 - 1e-9)) return progress.checkpoint - before;
      progress.slowdown += (end - progress.work) * (at_pace - 1);
      progress.work = end;
      progress.checkpoint += under_way.value_or(ahead.stall_after(progress));
      under_way.reset();
      ++progress.pieces;
      ahead.write_scheduled(progress);
    }
  }

  void write_scheduled(const Progress& progress) {
    for (TierStore& store : tiers_) {
      if (store.is_due(progress.pieces)) put(store, progress, store.spec.persist.count());
    }
  }

  void write_now(const Progress& progress) { put(tiers_.back(), progress, 0); }

  /// Returns the latest checkpoint that survives the loss of a unit of the kind `lost`.
  Progress restore(const Progress& progress, std::optional<Unit> lost) {
    if (continuous) return progress;
    drop_unpersisted(progress);
    const Progress* best = &start_;
    source_ = &tiers_.back();
    for (std::size_t tier = tiers_.size(); tier-- > 0;) {
      TierStore& store = tiers_[tier];
      if (lost && !store.survives(*lost)) store.copies.clear();
      if (store.copies.empty() || store.copies.back().progress.total() < best->total()) continue;
      best = &store.copies.back().progress;
      source_ = &store;
    }
    return *best;
  }

  Progress restore_without(const Progress& progress, int taint) {
    drop_unpersisted(progress);
    for (TierStore& store : tiers_) {
      std::erase_if(store.copies, [&](const Copy& copy) {
        return store.tier != Tier::file_system || copy.progress.taints.contains(taint);
      });
    }
    source_ = &tiers_.back();
    return source_->copies.empty() ? start_ : source_->copies.back().progress;
  }

  double load() {
    const TierStore& store = source_ != nullptr ? *source_ : tiers_.back();
    if (tiers_.size() > 1) world_.count("restores_from_" + name_of(store.tier));
    return world_.time(store.spec.load);
  }

  double piece = HUGE_VAL;
  double pace = 1;
  double drain_cost = 0;
  bool continuous = false;

 private:
  struct Copy {
    Progress progress;
    double valid_from;  // a Progress::total()
  };

  struct TierStore {
    Tier tier;
    TierSpec spec;
    std::int64_t every;  // intervals between saves, or 0 for none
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
    const std::int64_t before = tiers_.empty() ? 1 : tiers_.back().every;
    const double interval = std::get<Duration>(spec.interval).count();
    if (tiers_.empty()) piece = interval;
    std::int64_t every = 0;
    if (std::isfinite(interval)) {
      every = before * std::lround(interval / (piece * static_cast<double>(before)));
      const double least = spec.persist.count() <= interval ? spec.persist.count() : 0;
      while (every == 0 || piece * static_cast<double>(every) < least * (1 - 1e-9)) every += before;
    }
    tiers_.push_back({tier, spec, every, {}});
    pace *= spec.slowdown;
  }

  void put(TierStore& store, const Progress& progress, double persist) const {
    // Only corruption ever needs more than the last two.
    const auto& modes = world_.scenario.failures;
    const bool keep_all = std::any_of(modes.begin(), modes.end(), [](const FailureSpec& mode) {
      return mode.effect == Effect::corrupt;
    });
    if (!keep_all && store.copies.size() > 2) store.copies.erase(store.copies.begin());
    store.copies.push_back({progress, progress.total() + persist});
  }

  void drop_unpersisted(const Progress& progress) {
    for (TierStore& store : tiers_) {
      std::erase_if(store.copies,
                    [&](const Copy& copy) { return copy.valid_from > progress.total() + 1e-11; });
      for (Copy& copy : store.copies) copy.valid_from = 0;
    }
    std::vector<Copy>& files = tiers_.back().copies;
    const std::int64_t excess =
        std::ssize(files) - world_.scenario.checkpoint.keep.value_or(INT64_MAX);
    if (excess > 0 && !continuous) files.erase(files.begin(), files.begin() + excess);
  }

  World& world_;
  Progress start_;
  std::vector<TierStore> tiers_;
  const TierStore* source_ = nullptr;
};

}  // namespace faultline::reference

#include "engine/intervals/search.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "engine/intervals/pilot.hpp"
#include "faultline/engine/closed_form.hpp"
#include "faultline/random/portable_math.hpp"

namespace faultline::intervals {
namespace {

// These thresholds are differences in goodput.
constexpr double worth_a_departure = 0.001;
constexpr double flat = 0.0007;
constexpr double worth_a_step = 0.0002;

/// A neighbour of the best choice so far, along one tier.
struct Side {
  double offset = 0;  // in the logarithm of the interval; 0 if there is no such neighbour
  double gain = 0;
  bool penalised = false;
};

/// A coordinate search over the tiers' intervals. The formula finds the region, and pilot runs then
/// compare neighbours in ever finer steps.
class Search {
 public:
  Search(const Model& model, const Intervals& given)
      : model_(model),
        files_(model.job.tiers.size() - 1),
        work_(work_in_sight(model)),
        choices_(model, given),
        formula_(model),
        best_(choices_.nearest(given)) {
    for (std::size_t tier = files_ + 1; tier-- > 0;) {
      if (model.job.interval_choice.optimal[tier]) open_.push_back(tier);
    }
    if (open_ != std::vector{files_}) return;
    Intervals laid_out = best_;
    laid_out[files_] = model.job.plan.interval;
    // Where faults need the file system, the closed form's interval is durable enough.
    const bool needed = files_ == 0 && model.job.elastic.policy != Elasticity::replica_local;
    if (choices_.penalty(laid_out) == 0 ||
        (model.job.plan.interval < work_ &&
         (needed || model.job.plan.interval <= 1.5 * choices_.durable_interval()))) {
      closed_form_ = laid_out;
    }
  }

  /// The best intervals, or nothing if the closed form's interval stays.
  std::optional<Intervals> run() {
    if (closed_form_ && closed_form_is_exact()) return std::nullopt;
    if (closed_form_ && has_one_trade_off() &&
        Pilot(model_, formula_, *closed_form_).most_from_scaling(*closed_form_) < flat) {
      return std::nullopt;
    }
    follow_formula();
    if (closed_form_ && expected(best_) - expected(*closed_form_) < worth_a_step) {
      best_ = *closed_form_;
    }
    pilot_.emplace(model_, formula_, best_);
    try_other_peaks();
    for (int round = 0; round < 3; ++round) {
      if (!try_long_shots()) break;
    }
    refine();
    // Small steps do not lead back from a long shot to where the handicap ends.
    if (penalty(best_) > 0) challenge(with(files_, choices_.durable_interval()));
    // Each step has its own budget, or one that spends it all leaves the next blind.
    pilot_->renew_budget();
    try_even_cuts();
    if (has_timed_losses()) dodge_losses(12, 0.04, true);
    if (has_planned_losses()) dodge_losses(15, 0.02, false);
    pilot_->renew_budget();
    if (closed_form_ &&
        (best_ == *closed_form_ || pilot_->gain(best_, *closed_form_, worth_a_departure).mean <=
                                       worth_a_departure + penalty(best_))) {
      return std::nullopt;
    }
    return best_;
  }

 private:
  /// Whether the only trade-off is time on checkpoints against lost work, in a job so long that its
  /// last piece does not matter.
  [[nodiscard]] bool has_one_trade_off() const {
    const TierPlan& files = model_.job.tiers.back();
    return files_ == 0 && files.cost < 5e-4 * work_ &&
           20 * files.persist < model_.job.plan.interval && !has_planned_losses() &&
           !has_timed_losses() && std::ranges::none_of(model_.cluster.modes, [](const Mode& mode) {
             return mode.effect.taints;
           });
  }

  [[nodiscard]] bool has_planned_losses() const {
    return std::ranges::any_of(model_.cluster.modes, [](const Mode& mode) {
      return mode.schedule && (mode.loses_work() || mode.effect.taints);
    });
  }

  /// Whether some faults come a set time after another: in a log, or as relapses.
  [[nodiscard]] bool has_timed_losses() const {
    const DiagnosisPlan& diagnosis = model_.job.diagnosis;
    const bool relapse_outlasts_a_save = least_of(diagnosis.relapse.distribution) > best_[0] / 2;
    return !model_.cluster.replay.entries.empty() ||
           (diagnosis.can_err() && relapse_outlasts_a_save);
  }

  [[nodiscard]] bool closed_form_is_exact() const {
    return !model_.needs_general_loop && has_one_trade_off() &&
           job_fault_rate(model_) * work_ >= 10 &&
           std::ranges::all_of(model_.cluster.modes, [](const Mode& mode) {
             return !mode.lifetime || (mode.memoryless() && mode.level == Level::node);
           });
  }

  [[nodiscard]] double penalty(const Intervals& choice) const {
    return choice == closed_form_ ? 0 : choices_.penalty(choice);
  }

  [[nodiscard]] double expected(const Intervals& choice) const {
    return formula_.goodput(choice) - penalty(choice);
  }

  /// The best choice so far, with another interval for one tier. A faster tier that is written only
  /// with this one may be of no use, and then moves with it.
  [[nodiscard]] Intervals with(std::size_t tier, double interval, bool even = true) const {
    Intervals wish = best_;
    wish[tier] = interval;
    Intervals choice = choices_.nearest(wish, even);
    for (std::size_t faster = tier; faster-- > 0 && best_[faster] == best_[tier];) {
      wish[faster] = interval;
      const Intervals together = choices_.nearest(wish, even);
      if (expected(together) > expected(choice)) choice = together;
    }
    return choice;
  }

  /// All choices along one tier, in rising order, with the goodput of each. With `parts`, the tier
  /// before is written so many times as often.
  [[nodiscard]] std::vector<std::pair<Intervals, double>> scan(std::size_t tier,
                                                               int parts = 0) const {
    std::vector<double> wishes{work_, choices_.durable_interval(), choices_.without_waits(tier)};
    for (double wish = Choices::shortest; wish < work_;) {
      wishes.push_back(wish);
      wish *= 1.08;
    }
    std::sort(wishes.begin(), wishes.end());
    std::vector<std::pair<Intervals, double>> line;
    for (const double wish : wishes) {
      Intervals choice = with(tier, wish);
      if (parts > 0) {
        choice[tier - 1] = choice[tier] / parts;
        choice = choices_.nearest(choice);
      }
      if (line.empty() || line.back().first != choice) line.emplace_back(choice, expected(choice));
    }
    return line;
  }

  void follow_formula() {
    for (std::size_t round = 0; round < 2 * open_.size() - 1; ++round) {
      for (const std::size_t tier : open_) {
        take_highest(scan(tier));
        // Two tiers with like intervals can only move together.
        const bool paired = round == 1 && tier > 0 && model_.job.interval_choice.optimal[tier - 1];
        for (int parts = 1; paired && parts <= 4; ++parts) take_highest(scan(tier, parts));
      }
    }
  }

  /// Of equals the longest wins, as nothing speaks for more checkpoints.
  void take_highest(const std::vector<std::pair<Intervals, double>>& line) {
    double most = expected(best_);
    for (const auto& [choice, goodput] : line) {
      if (goodput < most) continue;
      most = goodput;
      best_ = choice;
    }
  }

  /// In a job of few pieces, goodput can have a peak at any number of them.
  void try_even_cuts() {
    const double pieces = pieces_of(work_, best_[files_]);
    if (pieces > 20 || !model_.job.interval_choice.optimal[files_]) return;
    const auto middle = static_cast<int>(pieces);
    for (int cuts = std::max(1, middle - 4); cuts <= middle + 4; ++cuts) {
      challenge(with(files_, work_ / cuts), true);
    }
  }

  /// A fault at a known time loses least just after a checkpoint, so goodput is jagged. This tries
  /// so many `steps` to each side along each tier, with `spacing` in the logarithm of the interval.
  void dodge_losses(int steps, double spacing, bool long_shot) {
    for (std::size_t tier = 0; tier <= files_; ++tier) {
      const double middle = best_[tier];
      for (int step = -steps; step <= steps && model_.job.interval_choice.optimal[tier]; ++step) {
        challenge(with(tier, middle * portable::exp(spacing * step), false), long_shot);
      }
    }
  }

  /// With `keep`, it may be best to put up with new starts or to rule them out, and nothing
  /// between.
  void try_other_peaks() {
    if (!formula_.keep_matters() || open_.front() != files_) return;
    const auto line = scan(files_);
    const double least = 0.85 * expected(best_);
    for (const auto& peak : line) {
      const auto overshadows = [&](const auto& other) {
        const double ratio = other.first[files_] / peak.first[files_];
        return other.second > peak.second && ratio < 1.55 && 1 / ratio < 1.55;
      };
      if (peak.second > least && std::ranges::none_of(line, overshadows)) challenge(peak.first);
    }
  }

  /// Tries distant intervals, as the formula knows no rate for some faults. True if one won.
  bool try_long_shots() {
    const Intervals before = best_;
    for (const std::size_t tier : open_) {
      const Intervals from = best_;
      for (const double factor : {0.25, 1.0 / 16, 4.0, 16.0, work_ / from[tier]}) {
        Intervals wish = best_;
        wish[tier] = from[tier] * factor;
        challenge(choices_.nearest(wish), true);
      }
    }
    return best_ != before;
  }

  /// Climbs in ever finer steps. A wide step along one tier can move the best of the others.
  void refine() {
    const std::vector<std::size_t> all = open_;
    double step = 2;
    for (int round = 0; round < 9 && step > 1.02; ++round) {
      const Intervals before = best_;
      std::vector<std::size_t> unsettled;
      for (const std::size_t tier : open_) {
        if (!settle(tier, step)) unsettled.push_back(tier);
      }
      const bool again = all.size() > 1 && best_ != before && round < 3;
      open_ = again ? all : unsettled;
      if (!again) step = std::sqrt(step);
    }
  }

  Gain gain_of(const Intervals& choice, bool long_shot = false) {
    const double extra_penalty = penalty(choice) - penalty(best_);
    if (choice == best_ || extra_penalty > 0.5) return {-extra_penalty, 0};
    const Gain gain = pilot_->gain(choice, best_, extra_penalty, long_shot);
    return {gain.mean - extra_penalty, gain.error};
  }

  /// Takes `choice` if it is better, and returns its gain.
  double challenge(const Intervals& choice, bool long_shot = false) {
    const Gain gain = gain_of(choice, long_shot);
    if (gain.mean > std::max(worth_a_step, gain.error)) best_ = choice;
    return gain.mean;
  }

  Side try_side(std::size_t tier, double factor) {
    const Intervals from = best_;
    Intervals choice = with(tier, from[tier] * factor);
    const auto is_off = [&] { return (choice[tier] / from[tier] - 1) / (factor - 1) < 0.25; };
    if (is_off()) choice = with(tier, from[tier] * factor, false);
    if (is_off()) return {};
    return {portable::log(choice[tier] / from[tier]), challenge(choice),
            penalty(choice) != penalty(from)};
  }

  /// Climbs along one tier. True if finer steps have nothing to add.
  bool settle(std::size_t tier, double step) {
    Side up;
    Side down;
    for (int moves = 0; moves < 12; ++moves) {
      const Intervals from = best_;
      up = try_side(tier, step);
      if (best_ == from) down = try_side(tier, 1 / step);
      if (best_ == from) break;
    }
    if ((up.penalised || up.gain > -flat) && down.gain > -flat) return true;
    if (up.offset == 0 || down.offset == 0 || up.penalised) return false;

    // A parabola through wide points finds the top with far fewer trajectories than near ones do.
    const double bend = (down.gain / down.offset - up.gain / up.offset) / (up.offset - down.offset);
    if (bend <= 0) return false;
    const double top = std::clamp((up.gain / up.offset + bend * up.offset) / (2 * bend),
                                  down.offset / 2, up.offset / 2);
    if (bend * top * top < worth_a_step) return is_smooth(tier);
    const Intervals choice = with(tier, best_[tier] * portable::exp(top));
    if (const Gain gain = gain_of(choice); gain.mean > -gain.error) {
      best_ = choice;
    }
    return false;
  }

  [[nodiscard]] bool is_smooth(std::size_t tier) const {
    return (tier != files_ || !formula_.keep_matters()) && 12 * best_[tier] < work_ &&
           best_[tier] > 2 * choices_.without_waits(tier);
  }

  const Model& model_;
  std::size_t files_;
  double work_;
  Choices choices_;
  GoodputFormula formula_;
  std::optional<Pilot> pilot_;
  std::vector<std::size_t> open_;  // the tiers still to be settled, the slowest first
  std::optional<Intervals> closed_form_;
  Intervals best_;
};

}  // namespace

Intervals best_intervals(const Model& model, const Intervals& given) {
  std::optional<Intervals> best = Search(model, given).run();
  if (!best) return given;
  const std::size_t files = model.job.tiers.size() - 1;
  if (model.job.interval_choice.optimal[files] &&
      pieces_of(model.job.plan.work, (*best)[files]) == 1) {
    (*best)[files] = WorkPlan::endless;
  }
  return *best;
}

}  // namespace faultline::intervals

#include "planning/plan_search.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "faultline/measures/dates.hpp"
#include "faultline/stats/intervals.hpp"
#include "planning/goal.hpp"
#include "planning/warnings.hpp"

namespace faultline::planning {
namespace {

using Kind = Decision::Kind;

/// The search asks an estimate to reach `sought`, and the confirmation an interval to clear
/// `shown`.
struct Aim {
  Requirement sought;
  Requirement shown;
};

Aim aim_at_time(double hours) {
  const Requirement done{{.measure = std::string(served_at)}, false, hours};
  return {done, done};
}

/// The share of n trajectories that must succeed for Wilson's interval to lie above `confidence`.
double share_that_shows(double confidence, std::uint64_t n) {
  const double error = std::sqrt(confidence * (1 - confidence) / static_cast<double>(n));
  return std::min(confidence + z95 * error, 1 - slack);
}

/// The end of a day for a long job, and otherwise three digits of hours or days.
double rounded_deadline(double hours, const std::optional<Date>& start) {
  constexpr double long_job = 240;
  if (start && hours >= long_job) {
    return start->until(start->after(Duration{hours}).day().end()).count();
  }
  double step = hours >= long_job ? 2.4 : 1e-3;
  while (1000 * step < hours) step *= 10;
  return step * std::ceil(hours / step);
}

/// A line search moves a value by 1 / `first` of itself, and then by halves down to 1 / `last`.
struct Steps {
  std::int64_t first;
  std::int64_t last;
};

class PlanSearch {
 public:
  explicit PlanSearch(PlanSampler& sampler)
      : sampler_(sampler),
        space_(sampler.space()),
        job_(sampler.base().scenario.job),
        level_(share_that_shows(sampler.confidence(), sampler.held_out().size())) {}

  Plan find() {
    survey_ladder();
    const Aim goal = goal_of_scenario();
    aim_ = goal;
    take_sample(2);
    if (!suffices(ample_)) ample_ = with_best_intervals(ample_);
    const Reading ample = read(ample_);
    Plan plan;
    if (suffices(ample_)) plan = confirmed(cheapest());
    if (!plan.met) {
      aim_ = nearest_aim(ample);
      plan = confirmed(cheapest());
      plan.met = goal.shown.holds(plan.confirmation, stretch_on_retry);
    }
    plan.ample = ample;
    return plan;
  }

 private:
  /// A 95% interval stretched so far errs on one side once in 200 times. So a few more tries at a
  /// confirmation add little to the chance of a false one.
  static constexpr double stretch_on_retry = 1.3;

  [[nodiscard]] Aim goal_of_scenario() const {
    if (!job_.deadline && !job_.min_goodput) return aim_at_time(limits::longest_hours);
    const Statistic reliability{.measure = "service_reliability"};
    return {{reliability, true, level_}, {reliability, true, sampler_.confidence()}};
  }

  /// What the ample plan can be shown to do: a later deadline or, if none holds, its goodput.
  [[nodiscard]] Aim nearest_aim(const Reading& ample) const {
    if (const Estimate time = ample[served_at].mean; !std::isnan(time.value)) {
      const double missed = job_.deadline.value_or(Duration{}).count() * (1 + slack);
      return aim_at_time(
          rounded_deadline(std::max(std::fmax(time.value, time.high), missed), job_.start));
    }
    constexpr double nearly = 0.995;
    const Requirement kept{{.measure = "goodput"}, true, nearly * ample["goodput"].mean.low};
    return {kept, kept};
  }

  /// From now on plans are compared on new trajectories, the same for all.
  void take_sample(std::uint64_t divisor) {
    sample_ = sampler_.fresh(divisor);
    readings_.clear();
  }

  /// Samples those that the current sample lacks, side by side.
  void read_all(const std::vector<Choice>& choices) {
    PlanSampler::Points points;
    for (const Choice& choice : choices) {
      std::vector<std::string> settings = space_.settings(choice);
      if (readings_.try_emplace(settings).second) points.push_back(std::move(settings));
    }
    if (points.empty()) return;
    std::vector<Reading> readings = sampler_.search_readings(points, sample_, level_);
    for (std::size_t i = 0; i < points.size(); ++i) readings_[points[i]] = ranked(readings[i]);
  }

  const Reading& read(const Choice& choice) {
    read_all({choice});
    return readings_.at(space_.settings(choice));
  }

  /// A plan that has no steady state would start new, and so look better than it is.
  [[nodiscard]] Reading ranked(const Reading& reading) const {
    return is_steady_ && !reading.no_steady_state.empty() ? not_comparable(reading) : reading;
  }

  bool suffices(const Choice& choice) { return aim_.sought.holds(read(choice), 0); }

  /// Less is better: plans that suffice by their cost, and then the others by how near they come.
  [[nodiscard]] std::tuple<double, double, std::int64_t> standing(const Choice& choice,
                                                                  const Reading& reading) const {
    const double shortfall = aim_.sought.shortfall(reading);
    const double next = reading[shortfall > 0 ? served_at : "cost"].mean.value;
    return {shortfall, std::isnan(next) ? HUGE_VAL : next, choice[PlanSpace::spares]};
  }

  bool is_better(const Choice& choice, const Choice& other) {
    return standing(choice, read(choice)) < standing(other, read(other));
  }

  /// A pilot run over all orders of magnitude of the spares, as the cost may have several valleys.
  void survey_ladder() {
    take_sample(16);
    read_all(space_.ladder());
    for (const Choice& rung : space_.ladder()) {
      if (read(rung).valid()) rungs_.emplace_back(rung, read(rung));
    }
    if (rungs_.empty()) throw none_valid(sampler_.base(), "plans", read(space_.ladder().front()));
    ample_ = rungs_.back().first;
    is_steady_ = rungs_.back().second.no_steady_state.empty();
  }

  [[nodiscard]] Choice best_rung() const {
    return std::ranges::min(rungs_, {},
                            [&](const auto& rung) {
                              // The pilot is short, so a plan may fall short by chance.
                              const Reading reading = ranked(rung.second);
                              const double cost = reading["cost"].mean.value;
                              return std::pair(!aim_.sought.holds(reading, -1),
                                               std::isnan(cost) ? HUGE_VAL : cost);
                            })
        .first;
  }

  [[nodiscard]] Choice moved(Choice choice, std::size_t place, std::int64_t by) const {
    const Decision& decision = space_.decisions()[place];
    choice[place] = std::clamp(choice[place] + by, decision.least, decision.most);
    return choice;
  }

  /// Moves one decision for as long as that helps. `adapt` may fit the others to each trial.
  Choice line_search(Choice best, std::size_t place, Steps steps,
                     const std::function<Choice(const Choice&)>& adapt = std::identity{}) {
    for (std::int64_t divisor = steps.first; divisor <= steps.last; divisor *= 2) {
      const auto step = [&] { return std::max<std::int64_t>(1, best[place] / divisor); };
      for (const int sign : {-1, 1}) {
        const Choice from = best;
        for (Choice next = moved(best, place, sign * step()); next != best;
             next = moved(best, place, sign * step())) {
          next = adapt(next);
          if (!is_better(next, best)) break;
          best = next;
        }
        if (best != from) break;
      }
      if (step() == 1) break;
    }
    return best;
  }

  /// Adds spares in growing steps, and after the first step crews too, until `passes` is true.
  /// Nothing comes back if not even the ample plan passes.
  std::optional<Choice> stepped_up(Choice choice, bool adds_crews,
                                   const std::function<bool(const Choice&)>& passes) const {
    std::vector<std::size_t> places{PlanSpace::spares};
    Choice top = choice;
    top[PlanSpace::spares] = std::max(choice[PlanSpace::spares], ample_[PlanSpace::spares]);
    for (const std::size_t place : space_.places_of(Kind::crews)) {
      if (adds_crews) top[place] = ample_[places.emplace_back(place)];
    }
    for (std::int64_t size = 1; !passes(choice); size *= 2) {
      if (choice == top || (size == 4 && !passes(top))) return std::nullopt;
      for (const std::size_t place : places) {
        const std::int64_t step = place == PlanSpace::spares ? size : size / 2;
        choice[place] = std::min(top[place], choice[place] + step * (1 + choice[place] / 64));
      }
    }
    return choice;
  }

  /// A sample in which nothing suffices leaves the choice to a larger one.
  Choice with_fewest_spares(const Choice& choice, Steps steps, bool adds_crews = true) {
    const std::optional<Choice> enough =
        stepped_up(choice, adds_crews, [this](const Choice& each) { return suffices(each); });
    return enough ? line_search(*enough, PlanSpace::spares, steps) : choice;
  }

  Choice with_best_intervals(Choice choice) {
    for (const std::size_t place : space_.places_of(Kind::interval)) {
      choice = line_search(choice, place, {3, 6});
    }
    return choice;
  }

  /// Gives every kind of crew twice as many as there are ever nodes to repair, on average.
  Choice with_crews_to_spare(Choice choice) {
    const double peak = read(choice)["peak_nodes_out"].mean.value;
    if (std::isnan(peak)) return choice;
    for (const std::size_t place : space_.places_of(Kind::crews)) {
      choice = moved(choice, place, static_cast<std::int64_t>(std::ceil(2 * peak)) - choice[place]);
    }
    return choice;
  }

  /// Crews and spares stand in for each other, so each count of crews gets its own best spares.
  Choice with_cheapest_crews(Choice choice, Steps steps) {
    for (const std::size_t place : space_.places_of(Kind::crews)) {
      choice = line_search(choice, place, steps, [&](const Choice& trial) {
        return read(trial).valid() ? with_fewest_spares(trial, {16, 16}, false) : trial;
      });
    }
    return choice;
  }

  /// Crews that have no price are cut only as far as that is shown to cost next to nothing.
  Choice with_harmless_crews(const Choice& unhindered) {
    constexpr double negligible_goodput = 2e-4;
    const Figure goodput = read(unhindered)["goodput"];
    Choice choice = with_crews_to_spare(unhindered);
    for (const std::size_t place : space_.places_of(Kind::crews)) {
      while (choice[place] > 1) {
        const Choice fewer = moved(choice, place, -std::max<std::int64_t>(1, choice[place] / 5));
        if (!(paired_difference(goodput, read(fewer)["goodput"]).low > -negligible_goodput)) break;
        choice = fewer;
      }
    }
    return choice;
  }

  /// Each round has four times the trajectories of the one before, and finer steps.
  Choice cheapest() {
    const bool priced = space_.crews_have_price();
    Choice choice = ample_;
    choice[PlanSpace::spares] = best_rung()[PlanSpace::spares];
    take_sample(16);
    if (priced) choice = with_crews_to_spare(choice);
    choice = with_fewest_spares(choice, {4, 8});
    if (priced) choice = with_cheapest_crews(choice, {4, 8});
    take_sample(4);
    choice = with_best_intervals(with_fewest_spares(choice, {8, 16}));
    choice = priced ? with_cheapest_crews(choice, {16, 16}) : with_harmless_crews(choice);
    take_sample(1);
    return with_fewest_spares(choice, {32, 32});
  }

  /// `met` says whether the current aim was confirmed. If not, the plan is the one that was found.
  Plan confirmed(const Choice& found) {
    std::map<Choice, Reading> tried;
    const auto passes = [&](const Choice& choice) {
      if (!tried.contains(choice)) {
        tried[choice] =
            sampler_.full_readings({space_.settings(choice)}, sampler_.held_out()).front();
      }
      return aim_.shown.holds(ranked(tried[choice]), choice == found ? 1 : stretch_on_retry);
    };
    const std::optional<Choice> winner = stepped_up(found, true, passes);
    const Choice choice = winner.value_or(found);
    return {.choice = choice, .confirmation = tried.at(choice), .met = winner.has_value()};
  }

  PlanSampler& sampler_;
  const PlanSpace& space_;
  const JobSpec& job_;
  double level_;  // the reliability at which half of all confirmations pass
  Aim aim_;
  Range sample_;
  std::map<std::vector<std::string>, Reading> readings_;  // on `sample_`, by their settings
  std::vector<std::pair<Choice, Reading>> rungs_;         // those of the ladder that are valid
  Choice ample_;
  bool is_steady_ = false;
};

}  // namespace

Plan find_plan(PlanSampler& sampler) { return PlanSearch(sampler).find(); }

}  // namespace faultline::planning

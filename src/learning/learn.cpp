// Decides which observation updates which inputs, and which priors to assume where the stated
// inputs cannot explain the past.

#include "faultline/learning/learn.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "faultline/core/text.hpp"
#include "faultline/random/portable_math.hpp"
#include "learning/counts.hpp"
#include "learning/lessons.hpp"
#include "learning/progress.hpp"

namespace faultline {
namespace learning {
namespace {

// The 95% ranges of the priors that may be assumed, as factors each way.
constexpr double assumed_for_rates = 10;
constexpr double assumed_for_recovery = 10;
constexpr double assumed_for_step_time = 1.5;

constexpr double too_surprising = 4;  // standard deviations of a count

using Indexes = std::vector<std::size_t>;

/// Gives today.slowdown a value, so that learning has a number to vary. The past is that of [job],
/// so it is explained as if there were no other jobs.
Scenario with_every_suspect(Scenario scenario) {
  scenario = without_other_jobs(std::move(scenario));
  scenario.today->slowdown = scenario.today->slowdown.value_or(1);
  return scenario;
}

class Learner {
 public:
  explicit Learner(const Scenario& scenario)
      : scenario_(scenario),
        inputs_(inputs_of(with_every_suspect(scenario))),
        past_(with_every_suspect(scenario), inputs_),
        lessons_{stated_belief(inputs_), std::vector<bool>(inputs_.size())} {}

  Scenario learn() {
    learn_from_counts();
    if (scenario_.today->work_done > Duration{}) learn_from_progress();
    return with_lessons(scenario_, inputs_, std::move(lessons_));
  }

 private:
  template <class Test>
  [[nodiscard]] Indexes inputs_where(Test test) const {
    Indexes found;
    for (std::size_t index = 0; index < inputs_.size(); ++index) {
      if (test(inputs_[index])) found.push_back(index);
    }
    return found;
  }

  [[nodiscard]] Indexes inputs_with(Role role) const {
    return inputs_where([&](const Input& input) { return input.role == role; });
  }

  [[nodiscard]] Indexes rates_of(const Count& count) const {
    return inputs_where([&](const Input& input) {
      return input.role == Role::rate && std::ranges::binary_search(count.modes, *input.mode);
    });
  }

  [[nodiscard]] std::string names_of(const Indexes& indexes) const {
    constexpr std::size_t most_named = 6;
    std::vector<std::string> names;
    for (const std::size_t index : indexes) {
      if (names.size() < most_named) names.push_back(inputs_[index].key);
    }
    if (indexes.size() > most_named) {
      names.push_back(fmt::format("{} more", indexes.size() - most_named));
    }
    return listed(names, "and");
  }

  void assume(Lessons& lessons, const Indexes& indexes, double factor) const {
    widen(lessons.belief, inputs_, indexes, factor);
    for (const std::size_t index : indexes) lessons.assumed[index] = true;
  }

  void learn_from_counts() {
    const std::vector<Count> stated = counts_of(scenario_, past_);
    counts_govern_ = !stated.empty();
    if (stated.empty()) return;
    if (!stated.back().of_interruptions) report_stray_interruptions(stated);
    for (const Count& count : stated) {
      const Indexes rates = rates_of(count);
      const auto has_prior = [&](std::size_t index) { return inputs_[index].prior.has_value(); };
      if (std::ranges::none_of(rates, has_prior)) assume(lessons_, rates, assumed_for_rates);
    }
    std::vector<Count> counts = stated;
    Belief after = after_counts(lessons_.belief, counts, past_);
    bool is_refuted = false;
    for (const Count& count : counts) {
      if (count.surprise() < too_surprising) continue;
      assume(lessons_, rates_of(count), assumed_for_rates);
      is_refuted = true;
    }
    lessons_.belief = is_refuted ? after_counts(lessons_.belief, counts, past_) : std::move(after);
    for (std::size_t index = 0; index < counts.size(); ++index)
      report(stated[index], counts[index]);
  }

  /// Warns of interruptions that no mode can have caused, because every mode has its own count.
  void report_stray_interruptions(const std::vector<Count>& counts) {
    auto stray = static_cast<double>(scenario_.today->interruptions.value_or(0));
    for (const Count& count : counts) stray -= count.seen;
    if (stray <= 0) return;
    lessons_.remarks.warnings.push_back(
        fmt::format("the stated inputs cannot explain the past: it had {:.0f} more interruptions "
                    "than failures, and no mode is left to have caused them; add one for the rest",
                    stray));
  }

  void report(Count stated, const Count& learned) {
    const Indexes rates = rates_of(learned);
    const auto is_refuted = [&](std::size_t index) {
      return lessons_.assumed[index] && distance_from_stated(inputs_, lessons_.belief, index) > 3;
    };
    stated.dispersion = learned.dispersion;
    const bool follows = learned.surprise() < too_surprising;
    if (stated.surprise() < too_surprising ||
        (follows && std::ranges::none_of(rates, is_refuted))) {
      return;
    }
    const std::string what =
        learned.of_interruptions
            ? "interruptions"
            : "failures of " + in_quotes(scenario_.failures[learned.modes.front()].name);
    lessons_.remarks.warnings.push_back(fmt::format(
        "the stated inputs cannot explain the past: it had {:.0f} {}, where they predict about "
        "{:.3g}; {}",
        learned.seen, what, stated.expected,
        follows
            ? fmt::format("check {}; the forecast follows the past, with an assumed prior of a "
                          "factor of {:g} either way",
                          names_of(rates), assumed_for_rates)
            : "no failure rate explains that either, so check the count and the failure modes"));
  }

  /// Updates `lessons` by the work done, and adopts it only if it then explains that work.
  bool try_to_explain(Lessons lessons) {
    lessons.belief = after_progress(lessons.belief, counts_govern_, past_);
    if (!compare_progress(lessons.belief, past_).explained) return false;
    lessons_ = std::move(lessons);
    return true;
  }

  bool try_to_explain_by(Role role, double factor) {
    const Indexes suspects = inputs_with(role);
    Lessons wider = lessons_;
    assume(wider, suspects, factor);
    if (suspects.empty() || !try_to_explain(std::move(wider))) return false;
    finding_ = fmt::format(
        "check {}; the forecast follows the past, with an assumed prior of a factor of {:g} either "
        "way",
        names_of(suspects), factor);
    return true;
  }

  void book_as_unexplained(const ProgressFit& fit) {
    const Indexes slowdown = inputs_with(Role::slowdown);
    const double ratio = portable::log(fit.usual / (fit.usual - fit.shortfall));
    const double deviation = std::max(ratio / 2, 3 * fit.spread / fit.usual);
    lessons_.belief.mean[slowdown.front()] += ratio;
    lessons_.belief.add_error({{slowdown.front(), deviation}});
    lessons_.assumed[slowdown.front()] = true;
    lessons_.belief = after_progress(lessons_.belief, counts_govern_, past_);
    lessons_.remarks.unexplained = Duration{std::round(100 * fit.shortfall) / 100};
    finding_ = fmt::format(
        "{} of the loss are not explained by {}; the forecast takes such loss to continue, with an "
        "assumed prior on today.slowdown; check the recovery times, job.work or the step time, and "
        "the list of failure modes",
        hours_text(fit.shortfall), counts_govern_ ? "the counted faults" : "any rate of faults");
  }

  /// The step model's default prior may be widened, because some published runs lie far outside it.
  [[nodiscard]] bool may_widen_step_prior() const {
    return std::ranges::any_of(inputs_, [](const Input& input) {
      return input.role == Role::step_time && input.prior && input.prior->derived;
    });
  }

  void follow_progress(const ProgressFit& fit) {
    if (may_widen_step_prior() && try_to_explain_by(Role::step_time, assumed_for_step_time)) return;
    if (!counts_govern_ && try_to_explain_by(Role::rate, assumed_for_rates)) return;
    if (fit.shortfall > 0) return book_as_unexplained(fit);
    if (try_to_explain_by(Role::recovery, assumed_for_recovery)) return;
    finding_ =
        "shorter recovery times do not explain that either, so the forecast may be too cautious; "
        "check "
        "the checkpoints, the spares, and job.work or the step time";
  }

  void learn_from_progress() {
    Belief exact(inputs_.size());
    exact.mean = stated_point(inputs_);
    const ProgressFit as_stated = compare_progress(exact, past_);
    const double done = as_stated.usual - as_stated.shortfall;
    if (!try_to_explain(lessons_)) {
      follow_progress(compare_progress(lessons_.belief, past_));
    } else if (!as_stated.explained) {
      finding_ = finding_within_prior();
    }
    if (finding_.empty()) return;
    lessons_.remarks.warnings.push_back(fmt::format(
        "the stated inputs cannot explain the past: in {} the job did {} of work, where they "
        "predict about {}; {}{}",
        hours_text(past_.hours()), hours_text(done), hours_text(as_stated.usual), finding_,
        as_stated.shortfall > 0 ? "; put time that will not be lost again in today.paused" : ""));
  }

  /// Names the inputs that the work done has moved. Returns "" if only the counts moved any.
  [[nodiscard]] std::string finding_within_prior() const {
    Indexes moved;
    bool is_step_alone = true;
    for (std::size_t index = 0; index < inputs_.size(); ++index) {
      if (distance_from_stated(inputs_, lessons_.belief, index) < 2 ||
          (counts_govern_ && inputs_[index].sets_counts())) {
        continue;
      }
      moved.push_back(index);
      is_step_alone &= inputs_[index].role == Role::step_time;
    }
    if (moved.empty()) return "";
    return fmt::format(
        "check {}; the forecast follows the past, within {}", names_of(moved),
        is_step_alone && may_widen_step_prior() ? "the step model's error" : "[prior]");
  }

  const Scenario& scenario_;
  Inputs inputs_;
  PastRuns past_;
  Lessons lessons_;
  bool counts_govern_ = false;
  std::string finding_;
};

}  // namespace
}  // namespace learning

Scenario learn_from_today(Scenario scenario) {
  const std::optional<TodaySpec>& today = scenario.today;
  if (!today || today->learned || scenario.run.point.value_or(false)) return scenario;
  const bool has_evidence =
      today->work_done > Duration{} || today->failures || today->interruptions;
  if (!has_evidence || today->running_time() <= Duration{}) return scenario;
  return learning::Learner(scenario).learn();
}

bool tells_of_past(std::string_view key) {
  constexpr std::array keys{"today.elapsed",       "today.paused",   "today.work_done",
                            "today.steps_done",    "today.failures", "today.tokens_done",
                            "today.interruptions", "today.date",     "job.start"};
  return key == "today" ||
         std::ranges::any_of(keys, [&](const char* start) { return key.starts_with(start); });
}

}  // namespace faultline

#include "scenario/today.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "faultline/core/hash.hpp"
#include "faultline/core/text.hpp"
#include "faultline/scenario/racks.hpp"

namespace faultline {
namespace {

constexpr types::Whole event_count{0, 1'000'000'000'000};

struct CountsByMode {
  static std::map<std::string, std::int64_t> read(const Node& node) {
    if (!node.is_table()) {
      throw BadValue(node.shown() + " names no failure mode",
                     "write { gpu = 148 }, or give the total as today.interruptions");
    }
    std::map<std::string, std::int64_t> counts;
    for (const Node& mode : node.children) counts[mode.name] = event_count.read(mode);
    return counts;
  }

  static std::string write(const std::map<std::string, std::int64_t>& counts) {
    std::string text;
    for (const auto& [mode, count] : counts) {
      text += fmt::format("{} {} = {}", text.empty() ? "" : ",", dotted("", mode), count);
    }
    return "{" + text + " }";
  }

  static std::string description() { return "counts by mode, as in { gpu = 148 }"; }
};

struct Sentences {
  static std::vector<std::string> read(const Node& node) {
    if (!node.is_array()) throw BadValue(node.shown() + " is not a list", "remove it");
    std::vector<std::string> texts;
    for (const Node& text : node.children) texts.push_back(types::Text::read(text));
    return texts;
  }

  static std::string write(const std::vector<std::string>& texts) {
    std::string text;
    for (const std::string& each : texts) text += "\n  " + toml_string(each) + ",";
    return "[" + text + (texts.empty() ? "]" : "\n]");
  }

  static std::string description() { return "a list of texts"; }
};

/// Nothing if the scenario does not say how long a step or a token takes.
std::optional<Duration> time_of_progress(const Scenario& scenario) {
  const TodaySpec& today = *scenario.today;
  if (!scenario.workload) {
    const std::optional<double> tokens = scenario.cost ? scenario.cost->tokens : std::nullopt;
    if (!today.tokens_done || !tokens || !scenario.job.work) return std::nullopt;
    return *scenario.job.work * (*today.tokens_done / *tokens);
  }
  const WorkloadEstimate estimate = estimate_workload(*scenario.workload, site_of(scenario));
  const double steps =
      today.steps_done ? *today.steps_done : *today.tokens_done / estimate.tokens_per_step;
  return std::chrono::duration<double>(steps * estimate.step_seconds);
}

std::string progress_key(const TodaySpec& today) {
  return today.steps_done    ? "today.steps_done"
         : today.tokens_done ? "today.tokens_done"
                             : "today.work_done";
}

void check_progress(const Scenario& scenario, const TodaySpec& today, Checker& checker) {
  const std::string key = progress_key(today);
  const auto compare = [&](const char* relation, Duration other) {
    const std::string work = key == "today.work_done"
                                 ? exact_text(today.work_done)
                                 : fmt::format("its work of {}", rounded_text(today.work_done));
    return fmt::format("{} is {} {}", work, relation, exact_text(other));
  };
  const Duration paused = today.paused.value_or(Duration{});
  if (today.work_done > today.elapsed) {
    checker.report(key, compare("more than today.elapsed,", today.elapsed),
                   "set today.elapsed to the time since the job began");
  } else if (today.work_done + paused > today.elapsed * (1 + slack)) {
    checker.report("today.paused",
                   fmt::format("{} is more than the time that gave no work, {}", exact_text(paused),
                               rounded_text(today.elapsed - today.work_done)),
                   "count the pauses in today.elapsed too");
  }
  if (scenario.job.work && today.work_done >= *scenario.job.work) {
    checker.report(key, compare("not less than job.work,", *scenario.job.work),
                   "give the whole job's work as job.work, not what is left");
  }
}

void check_counts(const Scenario& scenario, const TodaySpec& today, Checker& checker) {
  const bool has_run = today.running_time() > Duration{};
  for (const char* key : {"today.failures", "today.interruptions"}) {
    checker.only_if(has_run, key, "the job has not run yet",
                    "set today.elapsed to the time that the count covers");
  }
  if (!today.failures) return;
  std::vector<std::string> names;
  for (const FailureSpec& mode : scenario.failures) names.push_back(mode.name);
  for (const auto& [name, count] : *today.failures) {
    const std::string key = dotted("today.failures", name);
    const auto mode = std::ranges::find(scenario.failures, name, &FailureSpec::name);
    if (mode == scenario.failures.end()) {
      const auto meant = nearest(name, names);
      checker.report(key, "no such failure mode",
                     meant ? fmt::format("did you mean {}?", in_quotes(*meant))
                           : fmt::format("add [{}]", dotted("failure", name)));
    } else if (mode->rate_key().empty() && count > 0 && !checker.unread(mode->key())) {
      checker.report(key,
                     "the mode is planned, replayed or switched off, so it has no rate to learn",
                     "leave it out, or give the mode an mtbf");
    }
  }
}

}  // namespace

Keys past_keys(TodaySpec& today) {
  const types::Number amount{0, 1e30};
  return {
      key("work_done", today.work_done, any_time, "The part of job.work that is done and saved."),
      key("steps_done", today.steps_done, amount, "With a workload: in place of work_done."),
      key("tokens_done", today.tokens_done, amount,
          "With a workload or cost.tokens: in place of work_done."),
      key("elapsed", today.elapsed, any_time,
          "Time since the job began. The deadline and the horizon still count from then."),
      key("paused", today.paused, any_time,
          "The part of `elapsed` that says nothing of the future, and is not learned from."),
      key("failures", today.failures, CountsByMode{},
          "Failures so far, those of spares included. Modes that are left out are not counted."),
      key("interruptions", today.interruptions, event_count, "Faults that have stopped the job."),
      key("slowdown", today.slowdown, types::Number{1, 1e6},
          "From today, work takes this many times as long, for a cause that is not modelled."),
  };
}

Keys lesson_keys(LessonSpec& lessons) {
  return {
      key("changes", lessons.changes, Sentences{},
          "What the past has changed in the values and the prior. With this table, nothing more is "
          "learned."),
      key("warnings", lessons.warnings, Sentences{}, "What the stated inputs did not explain."),
      key("unexplained", lessons.unexplained, any_time, "The loss so far that has no known cause."),
      key("past", lessons.past, types::Text{}, "A checksum of the past that was learned from."),
  };
}

std::string TodaySpec::checksum_of_past() const {
  TodaySpec copy = *this;
  Keys keys = past_keys(copy);
  std::erase_if(keys, [&](const Key& each) {
    return each.name == "slowdown" || (each.name == "work_done" && (steps_done || tokens_done));
  });
  return fmt::format("{:016x}", stable_hash(inline_table(keys)));
}

void check_lessons(const Scenario& scenario, Problems& problems) {
  const std::optional<TodaySpec>& today = scenario.today;
  if (!today || !today->learned || !today->learned->past) return;
  if (*today->learned->past == today->checksum_of_past()) return;
  problems.push_back(scenario.problem(
      "today.learned.past", "this scenario has learned from another past, and cannot learn again",
      "put the new [today] into the scenario that you wrote"));
}

void derive_work_done(Scenario& scenario, Problems& problems) {
  if (!scenario.today || (!scenario.today->steps_done && !scenario.today->tokens_done)) return;
  TodaySpec& today = *scenario.today;
  const std::string key = progress_key(today);
  if (scenario.origins.contains("today.work_done") || (today.steps_done && today.tokens_done)) {
    problems.push_back(scenario.problem(key, "the progress is given twice",
                                        "keep one of work_done, steps_done and tokens_done"));
  }
  if (!problems.empty()) return;
  today.work_by_steps = time_of_progress(scenario);
  if (!today.work_by_steps) {
    problems.push_back(scenario.problem(key, "nothing says how much work that is",
                                        today.steps_done
                                            ? "add [workload], or give today.work_done"
                                            : "add [workload], or job.work and cost.tokens"));
    return;
  }
  scenario.derived.insert("today.work_done");
  // Steps that came faster than the model allows are what corrects it.
  today.work_done = scenario.learns_step_time()
                        ? std::min(*today.work_by_steps, today.running_time())
                        : *today.work_by_steps;
}

void check_past(const Scenario& scenario, const TodaySpec& today, Checker& checker) {
  check_progress(scenario, today, checker);
  check_counts(scenario, today, checker);
  if (scenario.horizon().count() > 0 && today.elapsed >= scenario.horizon()) {
    checker.report("today.elapsed",
                   fmt::format("{} is not before the horizon, {}", exact_text(today.elapsed),
                               exact_text(scenario.horizon())),
                   "raise run.horizon, which counts from the job's beginning");
  }
}

}  // namespace faultline

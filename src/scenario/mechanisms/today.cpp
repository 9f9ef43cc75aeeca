// A forecast from today: the job's progress and failures so far, and the fleet's present state.

#include "scenario/today.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "faultline/core/hash.hpp"
#include "faultline/core/limits.hpp"
#include "faultline/core/text.hpp"
#include "scenario/dates.hpp"
#include "scenario/mechanism.hpp"
#include "scenario/work_done.hpp"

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
    texts.reserve(node.children.size());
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

Keys past_keys(TodaySpec& today) {
  const types::Number amount{0, 1e30};
  return {
      key("work_done", today.work_done, any_time, "The part of job.work that is done and saved."),
      key("steps_done", today.steps_done, amount,
          "Steps done so far. Replaces work_done, and needs a workload."),
      key("tokens_done", today.tokens_done, amount,
          "Tokens done so far. Replaces work_done, and needs a workload or cost.tokens."),
      key("elapsed", today.elapsed, any_time,
          "Time since the job began. The deadline and the horizon still count from then."),
      key("paused", today.paused, any_time,
          "The part of `elapsed` that the forecast should not learn from, such as a planned stop."),
      key("failures", today.failures, CountsByMode{},
          "Failures so far, including those of spares. A mode that you leave out is unknown, not "
          "0."),
      key("interruptions", today.interruptions, event_count,
          "Faults that have stopped the job so far."),
      key("slowdown", today.slowdown, types::Number{1, 1e6},
          "From today, work takes this many times as long, for a cause that is not modelled."),
  };
}

Keys today_keys(TodaySpec& today) {
  const Keys fleet{
      key("in_repair", today.in_repair, types::CountOrList{},
          "Nodes that are in repair or cordoned now: how many, or their numbers from 0. By default "
          "as many as in the steady state."),
      key("repair", today.repair, random_time,
          "Time that a crew still needs for each of those nodes. By default the residual time of "
          "the modes' own repairs."),
      key("bad_week", today.bad_week, types::Flag{},
          "Whether a bad period of [bad_weeks] is under way. By default that is random."),
      key("paid_nodes", today.paid_nodes, types::Whole{1, limits::nodes},
          "Nodes that the job paid for until today, with its spares but not borrowed nodes. By "
          "default those that it pays for from today."),
      key("paid_crews", today.paid_crews, event_count,
          "Repair crews that were paid for until today. By default those of [repair]."),
      key("past_pace", today.past_pace, types::Number{1e-6, 1e6},
          "For a job whose speed changes today: before, the same tokens took this many times as "
          "long."),
      key("past_tokens_per_second", today.past_tokens_per_second, types::Number{1e-12, 1e30},
          "Its speed before today while nothing failed. Multiplies `past_pace` by the ratio of the "
          "speeds."),
      key("past_tokens_per_step", today.past_tokens_per_step, types::Number{1, 1e30},
          "The tokens of each of `steps_done`. By default those of the workload's step."),
  };
  const Key date =
      key("date", today.date, types::CalendarDate{},
          "Today's date, at 00:00 unless it has a time. Replaces `elapsed`, and needs job.start.");
  return joined({past_keys(today), {date}, fleet});
}

Keys learned_keys(LessonSpec& learned) {
  return {
      key("changes", learned.changes, Sentences{},
          "The values and priors that were updated from the job's past. Faultline writes this "
          "table, so that a resolved scenario does not learn twice."),
      key("warnings", learned.warnings, Sentences{}, "What the stated inputs did not explain."),
      key("unexplained", learned.unexplained, any_time, "Time lost so far with no known cause."),
      key("past", learned.past, types::Text{}, "A checksum of the past that was learned from."),
  };
}

void declare_today(Scenario& scenario, Tables& tables) {
  tables.add_optional({"today"}, scenario.today, today_keys);
  if (scenario.today)
    tables.add_optional({"today", "learned"}, scenario.today->learned, learned_keys);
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
  if (scenario.job.work && scenario.work_behind() >= *scenario.job.work) {
    checker.report(key, compare("not less than job.work,", *scenario.job.work),
                   "give the whole job's work as job.work, not what is left");
  }
}

void check_counts(const Scenario& scenario, const TodaySpec& today, Checker& checker) {
  const bool has_run = today.running_time() > Duration{};
  for (const char* key : {"today.failures", "today.interruptions"}) {
    checker.refuse_unless(has_run, key, "the job has not run yet",
                          "set today.elapsed to the time that the count covers");
  }
  if (!today.failures) return;
  std::vector<std::string> names;
  names.reserve(scenario.failures.size());
  for (const FailureSpec& mode : scenario.failures) names.push_back(mode.name);
  for (const auto& [name, count] : *today.failures) {
    const std::string key = dotted("today.failures", name);
    const auto mode = std::ranges::find(scenario.failures, name, &FailureSpec::name);
    if (mode == scenario.failures.end()) {
      const auto meant = nearest(name, names);
      checker.report(key, "no such failure mode",
                     meant ? fmt::format("did you mean {}?", in_quotes(*meant))
                           : fmt::format("add [{}]", dotted("failure", name)));
    } else if (mode->rate_key().empty() && count > 0 && !checker.invalid(mode->key())) {
      checker.report(key,
                     "the mode is planned, replayed or switched off, so it has no rate to learn",
                     "leave it out, or give the mode an mtbf");
    }
  }
}

bool warms_up(const Scenario& scenario) { return scenario.run.warmup > Duration{}; }

void check_nodes_in_repair(const Scenario& scenario, const TodaySpec& today, Checker& checker) {
  const std::string key = "today.in_repair";
  const std::int64_t nodes = scenario.cluster.nodes;
  if (today.nodes_in_repair() == 0) return;
  if (const auto* list = std::get_if<std::vector<std::int64_t>>(&*today.in_repair)) {
    std::vector<std::int64_t> sorted = *list;
    std::sort(sorted.begin(), sorted.end());
    if (sorted.back() >= nodes) {
      checker.report(key, fmt::format("there is no node {}", sorted.back()),
                     fmt::format("use numbers from 0 to {}", nodes - 1));
    }
    if (const auto twice = std::adjacent_find(sorted.begin(), sorted.end());
        twice != sorted.end()) {
      checker.report(key, fmt::format("node {} is listed twice", *twice), "list it once");
    }
  } else if (today.nodes_in_repair() > nodes) {
    checker.report(key,
                   fmt::format("{} nodes are in repair, but the cluster has {}",
                               today.nodes_in_repair(), nodes),
                   "lower it, or raise cluster.nodes, which includes them");
  }
  const bool modes_tell = std::ranges::any_of(scenario.failures, [](const FailureSpec& mode) {
    return (mode.repair || mode.staged || mode.log) && !in_network(mode.unit) &&
           rule_of(mode.effect).reaction != Reaction::runs_hot;
  });
  checker.refuse_unless(today.repair || modes_tell || checker.invalid("failure"), key,
                        "nothing says when they come back",
                        "add today.repair, or give a failure mode a repair");
  checker.refuse_unless(!warms_up(scenario), key, "the warm-up would put more nodes into repair",
                        "remove run.warmup");
}

void check_today(const Scenario& scenario, Checker& checker) {
  if (!scenario.today || checker.invalid("today") || !checker.knows_sizes()) return;
  const TodaySpec& today = *scenario.today;
  check_progress(scenario, today, checker);
  check_counts(scenario, today, checker);
  if (scenario.horizon().count() > 0 && today.elapsed >= scenario.horizon()) {
    checker.report("today.elapsed",
                   fmt::format("{} is not before the horizon, {}", exact_text(today.elapsed),
                               exact_text(scenario.horizon())),
                   "raise run.horizon, which counts from the job's beginning");
  }
  check_nodes_in_repair(scenario, today, checker);
  checker.refuse_unless(scenario.bad_weeks.has_value(), "today.bad_week", "there are no bad weeks",
                        "add a table [bad_weeks]");
  checker.refuse_unless(!warms_up(scenario), "today.bad_week",
                        "a bad period may begin or end in the warm-up", "remove run.warmup");
}

}  // namespace

Mechanism today_mechanism() { return {.tables = declare_today, .check = check_today}; }

std::string TodaySpec::checksum_of_past() const {
  TodaySpec copy = *this;
  Keys keys = past_keys(copy);
  std::erase_if(keys, [&](const Key& each) {
    return each.name == "slowdown" || (each.name == "work_done" && (steps_done || tokens_done));
  });
  return fmt::format("{:016x}", stable_hash(inline_table(keys)));
}

void check_learned_past(const Scenario& scenario, Problems& problems) {
  const std::optional<TodaySpec>& today = scenario.today;
  if (!today || !today->learned || !today->learned->past) return;
  if (*today->learned->past == today->checksum_of_past()) return;
  problems.push_back(scenario.problem(
      "today.learned.past", "this scenario has learned from another past, and cannot learn again",
      "put the new [today] into the scenario that you wrote"));
}

}  // namespace faultline

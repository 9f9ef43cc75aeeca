#include "faultline/scenario/scenario.hpp"

#include <algorithm>
#include <numeric>

#include "faultline/core/limits.hpp"
#include "scenario/keys.hpp"

namespace faultline {

std::string name_of(Unit unit) { return units().name(unit); }
std::string name_of(Effect effect) { return effects().name(effect); }
std::string name_of(Tier tier) {
  return types::Word<Tier>{{"memory", "disk", "file_system"}}.name(tier);
}
std::string name_of(Stage stage) {
  return types::Word<Stage>{{"automatic", "manual", "burn_in"}}.name(stage);
}

std::int64_t ClusterSpec::nodes_in(Unit unit) const {
  if (unit == Unit::rack) return nodes_per_rack.value();
  if (unit == Unit::pod) return nodes_per_rack.value() * racks_per_pod.value();
  return unit == Unit::cluster ? nodes : 1;
}

double RepairSpec::mean_rounds() const {
  const auto& [automatic, manual, burn_in] = stages;
  double uncured = 1;
  for (const std::optional<StageSpec>& stage : {automatic, manual}) {
    if (stage) uncured = stage->chance * stage->miss + (1 - stage->chance) * uncured;
  }
  return burn_in && (automatic || manual)
             ? 1 / (1 - uncured * burn_in->chance * (1 - burn_in->miss))
             : 1;
}

double RepairSpec::limited_crews() const {
  const auto limited = [](std::int64_t count) {
    return count == unlimited ? 0 : static_cast<double>(count);
  };
  double sum = limited(crews);
  for (const std::optional<StageSpec>& stage : stages) sum += stage ? limited(stage->crews) : 0;
  return sum;
}

std::int64_t TodaySpec::nodes_in_repair() const {
  if (!in_repair) return 0;
  const auto* count = std::get_if<std::int64_t>(&*in_repair);
  return count != nullptr ? *count : std::ssize(std::get<std::vector<std::int64_t>>(*in_repair));
}

std::optional<Duration> DiagnosisSpec::between_false_alarms() const {
  return policy == Policy::c4d && c4d ? c4d->false_alarm_every : false_alarm_every;
}

std::string FailureSpec::key() const { return dotted("failure", name); }

std::string JobGroupSpec::key() const { return dotted("jobs", name); }

RateCycle weekly_cycle(const std::optional<std::vector<double>>& daily,
                       const std::optional<std::vector<double>>& weekly) {
  const std::vector<double> of_day = daily.value_or(std::vector<double>{1});
  const std::vector<double> of_week = weekly.value_or(std::vector<double>{1});
  const std::size_t days = weekly ? 7 : 1;
  const std::size_t parts = std::lcm(days * of_day.size(), of_week.size());
  RateCycle cycle{.hours = 24.0 * static_cast<double>(days), .rates = {}};
  for (std::size_t part = 0; part < parts; ++part) {
    cycle.rates.push_back(of_day[part * days * of_day.size() / parts % of_day.size()] *
                          of_week[part * of_week.size() / parts]);
  }
  return cycle;
}

std::string FailureSpec::rate_key() const {
  if (lifetime) {
    return key() + ".lifetime." +
           (lifetime->scale    ? "scale"
            : lifetime->median ? "median"
                               : "mean");
  }
  return mtbf ? key() + ".mtbf" : afr > 0 ? key() + ".afr" : fit > 0 ? key() + ".fit" : "";
}

bool Scenario::learns_step_time() const {
  return workload && !workload->step_time && !run.point.value_or(false) && today &&
         (today->steps_done > 0 || today->tokens_done > 0) && today->running_time() > Duration{};
}

Duration Scenario::work_behind() const {
  if (!today) return {};
  const bool work_follows_speed = !workload || workload->tokens;
  // `work_done` is capped at the time that has passed, which must not leave more tokens to do.
  return today->work_by_steps.value_or(today->work_done) /
         (work_follows_speed ? today->past_pace.value_or(1) : 1);
}

Duration Scenario::horizon() const {
  constexpr double times_the_work = 100;
  return run.horizon.value_or(
      std::min(times_the_work * job.work.value_or(Duration{}), Duration{limits::longest_hours}));
}

Problem Scenario::problem(const std::string& key, std::string what, std::string remedy) const {
  std::string around = key;
  while (!around.empty() && !origins.contains(around)) {
    const std::size_t dot = around.rfind('.');
    around.resize(dot == std::string::npos ? 0 : dot);
  }
  const auto found = origins.find(around);
  return {found == origins.end() ? Origin{} : found->second, key, std::move(what),
          std::move(remedy)};
}

}  // namespace faultline

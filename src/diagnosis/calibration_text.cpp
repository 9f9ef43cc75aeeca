#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "faultline/core/text.hpp"
#include "faultline/diagnosis/calibration.hpp"
#include "faultline/stats/intervals.hpp"

namespace faultline::diagnosis {
namespace {

/// The middles of equally likely slices of the delays.
std::vector<double> delay_quantiles(const Score& score) {
  if (score.delays.empty()) return {windows_until_missed * window_seconds};
  const std::size_t slices = std::min<std::size_t>(score.delays.size(), 10);
  std::vector<double> values(slices);
  for (std::size_t i = 0; i < slices; ++i) {
    values[i] = score.delays[(2 * i + 1) * score.delays.size() / (2 * slices)];
  }
  return values;
}

/// Jeffreys' estimate, so that a finite sample claims no certainty.
double chance_of(std::uint32_t seen, std::uint32_t trials) { return (seen + 0.5) / (trials + 1); }

std::string syndrome_line(Syndrome syndrome, const Score& score, std::uint32_t trials) {
  std::vector<std::string> delays;
  for (const double delay : delay_quantiles(score)) {
    delays.push_back(fmt::format("\"{:.0f} s\"", delay));
  }
  const std::uint32_t named = score.right + score.wrong;
  return fmt::format(
      "\n# {} right, {} wrong, {} without a suspect, {} missed\n"
      "{} = {{ detect = {{ dist = \"empirical\", values = [{}] }}, localise = {:.6f}, "
      "wrong_node = {:.6f} }}\n",
      score.right, score.wrong, score.unnamed, score.missed, name_of(syndrome),
      fmt::join(delays, ", "), chance_of(named, trials), chance_of(score.wrong, named));
}

nlohmann::ordered_json rate_json(std::uint32_t seen, std::uint32_t trials) {
  const Estimate rate = estimate_probability(seen, trials);
  return {{"mean", rate.value}, {"stderr", rate.standard_error}, {"ci95", {rate.low, rate.high}}};
}

}  // namespace

std::string scenario_fragment(const Calibration& calibration, const std::string& command) {
  const CalibrationPlan& plan = calibration.plan;
  const double healthy_days = plan.healthy_windows * window_seconds / 86'400;
  const bool none = calibration.false_alarms == 0;
  const std::string pods =
      plan.training.nodes_per_pod == 0
          ? ""
          : fmt::format("\n# Transfers between its pods of {} nodes take {:g}% longer.",
                        plan.training.nodes_per_pod, 100 * plan.training.between_pods);
  std::string text = fmt::format(
      "# How C4D performs on SYNTHETIC telemetry. Nothing here was measured on a cluster.\n"
      "# Made by: {}\n"
      "# The job has {} ranks, {:g}% jitter and {:g}% of its records missing; slowdowns are {:g}% "
      "to {:g}%.\n"
      "# It reduces {:g}% of its gradients while it computes, and its last stage has {:g}% more "
      "work.{}\n"
      "# The monitor looks for hangs every {:g} s and for slowdowns every {:g} s. Delays are "
      "quantiles.\n"
      "# A chance is (count + 0.5) / (trials + 1), so that none is 0 or 1.\n\n"
      "[diagnosis]\npolicy = \"c4d\"\n\n[diagnosis.c4d]\n"
      "# {} in {} healthy windows, which are {:.3g} d.{}\nfalse_alarm_every = \"{:.3g} d\"\n",
      command, with_commas(plan.training.ranks()), 100 * plan.training.jitter,
      100 * plan.training.missing, 100 * plan.least_slowdown, 100 * plan.most_slowdown,
      100 * plan.training.overlap, 100 * plan.training.last_stage, pods, poll_seconds,
      window_seconds, counted(calibration.false_alarms, "false alarm", "false alarms"),
      with_commas(plan.healthy_windows), healthy_days,
      none ? " A third of that is the 95% lower bound." : "",
      healthy_days / (none ? 3 : calibration.false_alarms));
  for (std::size_t i = 0; i < syndromes.size(); ++i) {
    text += syndrome_line(syndromes.at(i), calibration.scores.at(i), plan.trials);
  }
  return text;
}

std::string calibration_json(const Calibration& calibration) {
  const CalibrationPlan& plan = calibration.plan;
  nlohmann::ordered_json json{
      {"synthetic", true},
      {"seed", plan.seed},
      {"trials", plan.trials},
      {"healthy_windows", plan.healthy_windows},
      {"false_alarms", calibration.false_alarms},
      {"false_alarm_rate", rate_json(calibration.false_alarms, plan.healthy_windows)}};
  for (std::size_t i = 0; i < syndromes.size(); ++i) {
    const Score& score = calibration.scores.at(i);
    json["syndromes"][name_of(syndromes.at(i))] = {
        {"right", score.right},
        {"wrong", score.wrong},
        {"unnamed", score.unnamed},
        {"missed", score.missed},
        {"accuracy", rate_json(score.right, plan.trials)},
        {"detect_seconds", delay_quantiles(score)}};
  }
  return json.dump(2) + '\n';
}

}  // namespace faultline::diagnosis

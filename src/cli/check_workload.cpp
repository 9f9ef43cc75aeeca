#include "cli/check_workload.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>

#include "faultline/core/text.hpp"
#include "faultline/scenario/racks.hpp"

namespace faultline::cli {
namespace {

struct WorkloadPart {
  const char* key;
  const char* label;
  double amount;
};

std::vector<WorkloadPart> parts_of(const StepBreakdown& step) {
  return {{"matmul", "matrix products", step.matmul},
          {"memory_bound", "memory-bound", step.memory_bound},
          {"launch", "kernel launches", step.launch},
          {"offload", "offloading", step.offload},
          {"recompute", "recomputation", step.recompute},
          {"tensor", "tensor exchange", step.tensor},
          {"context", "context exchange", step.context},
          {"expert", "expert exchange", step.expert},
          {"pipeline", "stage hand-over", step.pipeline},
          {"bubble", "pipeline bubble", step.bubble},
          {"data", "gradient exchange", step.data},
          {"slowest_replica", "slowest replica", step.slowest_replica},
          {"optimizer", "optimiser", step.optimizer}};
}

std::vector<WorkloadPart> parts_of(const MemoryBreakdown& memory) {
  return {{"weights", "weights", memory.weights / bytes_per_gib},
          {"gradients", "gradients", memory.gradients / bytes_per_gib},
          {"optimizer", "optimiser state", memory.optimizer / bytes_per_gib},
          {"activations", "activations", memory.activations / bytes_per_gib},
          {"runtime", "runtime", memory.runtime / bytes_per_gib}};
}

nlohmann::ordered_json parts_json(const std::vector<WorkloadPart>& parts) {
  nlohmann::ordered_json object;
  for (const WorkloadPart& part : parts) object[part.key] = part.amount;
  return object;
}

std::string parts_text(const std::vector<WorkloadPart>& parts, const char* unit, double total) {
  std::string text;
  for (const WorkloadPart& part : parts) {
    if (part.amount == 0) continue;
    text += fmt::format("#   {:<19}{:>7.3f} {} {:>5.1f}%\n", part.label, part.amount, unit,
                        100 * part.amount / total);
  }
  return text;
}

double seconds_in(Duration duration) { return std::chrono::duration<double>(duration).count(); }

WorkloadEstimate estimate_for(const Scenario& scenario) {
  return estimate_workload(*scenario.workload, site_of(scenario));
}

std::string figure_line(const std::string& label, const std::string& figure) {
  return fmt::format("# {:<21}{}\n", label + ":", figure);
}

/// The prior on the step time, or null if there is none.
const PriorSpec* step_prior(const Scenario& scenario) {
  const std::vector<PriorSpec>& priors = scenario.planning.priors;
  const auto prior = std::ranges::find(priors, "workload.step_factor", &PriorSpec::key);
  return prior == priors.end() ? nullptr : &*prior;
}

/// The 95% range of the step time. A measured one is exact, and the user's own prior wins.
std::array<double, 2> step_range(const Scenario& scenario, const WorkloadEstimate& estimate) {
  const double step = estimate.step_seconds;
  if (scenario.workload->step_time) return {step, step};
  const PriorSpec* prior = step_prior(scenario);
  if (prior != nullptr && prior->low && prior->high) {
    return {estimate.step.total() * prior->low->value, estimate.step.total() * prior->high->value};
  }
  const double factor = step_error_of(*scenario.workload).factor;
  return {step / factor, step * factor};
}

std::string uncertainty_text(const Scenario& scenario, const WorkloadEstimate& estimate) {
  if (scenario.workload->step_time) return "";
  const auto [low, high] = step_range(scenario, estimate);
  const StepError error = step_error_of(*scenario.workload);
  const PriorSpec* prior = step_prior(scenario);
  const char* use = prior == nullptr ? "which this forecast leaves out"
                    : prior->derived ? "as a prior on workload.step_factor"
                                     : "by the prior on workload.step_factor";
  return figure_line("  95% range", fmt::format("{:.4g} to {:.4g} s, {}", low, high, use)) +
         figure_line("  model's error",
                     fmt::format("{:.1f}% on average, on {} published runs of {}", 100 * error.mean,
                                 error.runs, error.kind));
}

std::string recovery_text(const Scenario& scenario, const WorkloadEstimate& estimate) {
  const auto use_of = [&](const std::string& key) -> std::string {
    if (scenario.origins.contains(key)) return " (not used, as " + key + " is given)";
    return scenario.derived.contains(key) ? "" : " (not used without workload.startup)";
  };
  const std::string save = scenario.checkpoint.background.value_or(false)
                               ? " in the background, after a stall of " +
                                     rounded_text(scenario.checkpoint.cost) +
                                     use_of("checkpoint.persist")
                               : use_of("checkpoint.cost");
  return figure_line("Checkpoint size", fmt::format("{:.1f} GB", estimate.checkpoint_bytes / 1e9)) +
         figure_line("  save", rounded_text(estimate.save) + save) +
         figure_line("  start and load",
                     fmt::format("{} + {}{}", rounded_text(estimate.startup),
                                 rounded_text(estimate.load), use_of("recovery.restart")));
}

}  // namespace

nlohmann::ordered_json workload_json(const Scenario& scenario) {
  using Object = nlohmann::ordered_json;
  const WorkloadEstimate estimate = estimate_for(scenario);
  return {{"parameters", estimate.parameters},
          {"active_parameters", estimate.active_parameters},
          {"mtp_parameters", estimate.mtp_parameters},
          {"flops_per_token", estimate.flops_per_token},
          {"gpus", estimate.gpus},
          {"nodes", estimate.nodes},
          {"replicas", estimate.replicas},
          {"micro_batch", estimate.micro_batch},
          {"chunks", estimate.chunks},
          {"step_seconds", estimate.step_seconds},
          {"modelled_step_seconds", estimate.step.total()},
          {"step_range_seconds", step_range(scenario, estimate)},
          {"step_model_error", step_error_of(*scenario.workload).mean},
          {"step_breakdown_seconds", parts_json(parts_of(estimate.step))},
          {"mfu", estimate.mfu},
          {"memory_gib", estimate.memory.total() / bytes_per_gib},
          {"memory_breakdown_gib", parts_json(parts_of(estimate.memory))},
          {"offloaded_gib", estimate.memory.offloaded / bytes_per_gib},
          {"checkpoint_bytes", estimate.checkpoint_bytes},
          {"save_seconds", seconds_in(estimate.save)},
          {"load_seconds", seconds_in(estimate.load)},
          {"startup_seconds", seconds_in(estimate.startup)},
          {"steps", estimate.steps ? Object(*estimate.steps) : Object()},
          {"work", estimate.work ? Object(estimate.work->count()) : Object()}};
}

std::string workload_text(const Scenario& scenario) {
  const WorkloadEstimate estimate = estimate_for(scenario);
  std::string size = fmt::format("{:.4g} billion", estimate.parameters / 1e9);
  if (estimate.active_parameters < estimate.parameters) {
    size += fmt::format(", {:.4g} billion for each token", estimate.active_parameters / 1e9);
  }
  if (estimate.mtp_parameters > 0) {
    size += fmt::format(", and {:.4g} billion more for multi-token prediction",
                        estimate.mtp_parameters / 1e9);
  }
  std::string text = "\n" + figure_line("Parameters", size);
  std::string batch =
      counted(static_cast<std::uint64_t>(estimate.micro_batch), "sequence", "sequences");
  if (estimate.chunks > 1) batch += fmt::format(", through {} chunks a stage", estimate.chunks);
  text += figure_line("Micro-batch", batch);

  const double modelled = estimate.step.total();
  std::string step = fmt::format("{:.4g} s", estimate.step_seconds);
  if (scenario.workload->step_time)
    step += fmt::format(" as measured; {:.4g} s modelled", modelled);
  text += figure_line("Step time", step) + uncertainty_text(scenario, estimate) +
          parts_text(parts_of(estimate.step), "s", modelled);
  text +=
      figure_line("MFU", fmt::format("{:.1f}%, or {:.0f} TFLOP/s on each {}", 100 * estimate.mfu,
                                     estimate.mfu * estimate.gpu.tflops, estimate.gpu.name));

  const double gib = estimate.memory.total() / bytes_per_gib;
  text += figure_line("Memory per GPU",
                      fmt::format("{:.1f} of {:g} GiB", gib, estimate.gpu.memory_gib));
  text += parts_text(parts_of(estimate.memory), "GiB", gib);
  if (estimate.memory.offloaded > 0) {
    text +=
        figure_line("Offloaded to host", fmt::format("{:.1f} GiB of activations, which do not fit",
                                                     estimate.memory.offloaded / bytes_per_gib));
  }
  text += recovery_text(scenario, estimate);
  if (estimate.work) {
    const auto steps = static_cast<std::uint64_t>(*estimate.steps);
    text += figure_line("Failure-free run",
                        rounded_text(*estimate.work) + ", in " + counted(steps, "step", "steps"));
  }
  return text;
}

}  // namespace faultline::cli

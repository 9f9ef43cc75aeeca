#include "workload/rules.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "faultline/core/arithmetic.hpp"
#include "workload/memory.hpp"

namespace faultline::workload {
namespace {

/// Records the first rule that is broken. A search skips the wording, which is slow.
class Rules {
 public:
  explicit Rules(bool with_message) : with_message_(with_message) {}

  template <class... Values>
  bool need(bool holds, const char* key, fmt::format_string<Values...> text, Values&&... values) {
    if (holds) return true;
    if (with_message_) problem = {{}, key, fmt::format(text, std::forward<Values>(values)...), ""};
    return false;
  }

  bool divides(std::int64_t part, const char* key, std::int64_t whole, const char* things) {
    return need(whole % part == 0, key, "{} does not divide the {} {}", part, whole, things);
  }

  std::optional<Problem> problem;

 private:
  bool with_message_;
};

bool model_divides(const Task& task, const Layout& layout, Rules& rules) {
  const TransformerSpec& model = task.spec.model;
  const char* const tensor = "workload.parallel.tensor";
  const char* const pipeline = "workload.parallel.pipeline";
  const std::int64_t kv_heads = task.model.kv_heads_gcd;
  return rules.divides(layout.tensor, tensor, task.model.heads_gcd, "heads") &&
         rules.need(kv_heads % layout.tensor == 0 || layout.tensor % kv_heads == 0, tensor,
                    "{} is neither a divisor nor a multiple of the {} key-value heads",
                    layout.tensor, kv_heads) &&
         rules.divides(layout.context, "workload.parallel.context", *model.sequence,
                       "tokens of a sequence") &&
         rules.need(layout.pipeline <= *model.layers, pipeline,
                    "{} stages are more than the {} layers", layout.pipeline, *model.layers) &&
         (layout.uneven || rules.divides(layout.pipeline, pipeline, *model.layers,
                                         "layers, and workload.parallel.uneven is false"));
}

/// The caller has checked the limit on GPUs, so stage_gpus() cannot overflow.
bool experts_divide(const Task& task, const Layout& layout, Rules& rules) {
  const char* const expert = "workload.parallel.expert";
  const char* const expert_tensor = "workload.parallel.expert_tensor";
  const std::int64_t experts = task.model.experts_gcd;
  return rules.need(experts > 0 || layout.expert == 1, expert, "the model has no experts") &&
         rules.divides(layout.expert, expert, experts, "experts") &&
         rules.divides(layout.expert, expert, layout.stage_gpus(),
                       "GPUs of a stage (tensor x context x data)") &&
         rules.divides(layout.expert_tensor(), expert_tensor, layout.stage_gpus() / layout.expert,
                       "GPUs of a stage that hold the same experts");
}

/// In uneven stages, the embedding and the loss may each take the place of a layer.
bool chunks_divide(const Task& task, const Layout& layout, Rules& rules) {
  const char* const key = "workload.parallel.chunks";
  const std::int64_t layers = layers_per_stage(task, layout);
  if (!layout.uneven) return rules.divides(layout.chunks, key, layers, "layers of a stage");
  return rules.need(layout.chunks <= divide_up(task.layers + 2, layout.pipeline), key,
                    "{} chunks are more than the {} layers of a stage", layout.chunks, layers);
}

bool schedule_divides(const Task& task, const Layout& layout, Rules& rules) {
  const Schedule& schedule = *layout.schedule;
  const char* const chunks = "workload.parallel.chunks";
  const std::int64_t batch = task.spec.global_batch;
  const std::int64_t count = batch / layout.data / layout.micro_batch;
  const MicroBatchRule rule = schedule.micro_batches != nullptr
                                  ? schedule.micro_batches(layout.pipeline, layout.chunks)
                                  : MicroBatchRule{};
  const char* const key = "workload.parallel.schedule";
  return rules.divides(layout.data, "workload.parallel.data", batch,
                       "sequences of the global batch") &&
         rules.divides(layout.micro_batch, "workload.micro_batch", batch / layout.data,
                       "sequences of each data-parallel rank") &&
         rules.need(layout.chunks == 1 || schedule.chunked, chunks, "{} has no chunks",
                    schedule.name) &&
         chunks_divide(task, layout, rules) &&
         rules.need(!schedule.two_way || layout.pipeline % 2 == 0, key,
                    "{} needs an even number of stages, not {}", schedule.name, layout.pipeline) &&
         rules.need(count >= rule.least, key,
                    "{} on {} stages needs at least {} micro-batches in a step, not {}",
                    schedule.name, layout.pipeline, rule.least, count) &&
         rules.need(count % rule.multiple_of == 0, key,
                    "{} on {} stages needs a multiple of {} micro-batches in a step, not {}",
                    schedule.name, layout.pipeline, rule.multiple_of, count);
}

bool fits_in_memory(const Plan& plan, Offload offload, Rules& rules) {
  const MemoryBreakdown memory = memory_of(plan);
  if (offload == Offload::avoid && memory.offloaded > 0) return false;
  const Gpu& gpu = plan.task.gpu;
  return rules.need(
      memory.total() <= gpu.memory_gib * bytes_per_gib, "workload.parallel",
      "does not fit in memory: a GPU needs {:.1f} GiB (with {:.1f} of weights, {:.1f} of "
      "gradients, {:.1f} of optimiser state, {:.1f} of activations) and has {:g} GiB",
      memory.total() / bytes_per_gib, memory.weights / bytes_per_gib,
      memory.gradients / bytes_per_gib, memory.optimizer / bytes_per_gib,
      memory.activations / bytes_per_gib, gpu.memory_gib);
}

bool satisfies_rules(const Task& task, const Layout& layout, Offload offload, Rules& rules) {
  return model_divides(task, layout, rules) && schedule_divides(task, layout, rules) &&
         rules.need(layout.gpus() <= real(limits::gpus), "workload.parallel",
                    "{:.0f} GPUs are past the limit of {}", layout.gpus(), limits::gpus) &&
         experts_divide(task, layout, rules) && fits_in_memory(Plan(task, layout), offload, rules);
}

}  // namespace

std::optional<Problem> problem_of(const Task& task, const Layout& layout) {
  Rules rules(/*with_message=*/true);
  satisfies_rules(task, layout, Offload::accept, rules);
  return rules.problem;
}

bool is_feasible(const Task& task, const Layout& layout, Offload offload) {
  Rules rules(/*with_message=*/false);
  return satisfies_rules(task, layout, offload, rules);
}

std::int64_t layers_per_stage(const Task& task, const Layout& layout) {
  return divide_up(*task.spec.model.layers, layout.pipeline);
}

std::vector<std::int64_t> divisors(std::int64_t number) {
  std::vector<std::int64_t> found;
  for (std::int64_t small = 1; small * small <= number; ++small) {
    if (number % small != 0) continue;
    found.push_back(small);
    if (small * small < number) found.push_back(number / small);
  }
  std::sort(found.begin(), found.end());
  return found;
}

}  // namespace faultline::workload

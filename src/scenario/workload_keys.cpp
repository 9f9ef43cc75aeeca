// The keys of [workload], declared as those in keys.cpp are.

#include <fmt/format.h>

#include <map>

#include "faultline/core/text.hpp"
#include "faultline/workload/gpus.hpp"
#include "faultline/workload/schedules.hpp"
#include "scenario/model_keys.hpp"
#include "scenario/workload.hpp"
#include "scenario/workload_config.hpp"

namespace faultline {
namespace {

/// The name of an entry in a list that is data, in any letter case or by another name that it has.
struct ListedName {
  std::vector<std::string> names;
  std::map<std::string, std::string> by_spelling;

  void add(const std::string& name, const std::vector<std::string>& others) {
    names.push_back(name);
    by_spelling[lowercase(name)] = name;
    for (const std::string& other : others) by_spelling[other] = name;
  }

  [[nodiscard]] std::string read(const Node& node) const {
    const auto* text = std::get_if<std::string>(&node.value);
    const auto found = by_spelling.find(text == nullptr ? "" : lowercase(trimmed(*text)));
    if (found != by_spelling.end()) return found->second;
    const auto meant = text == nullptr ? std::nullopt : nearest(*text, names);
    throw BadValue(
        node.shown() + " is not allowed",
        (meant ? fmt::format("did you mean \"{}\"? Use ", *meant) : "use ") + description());
  }
  static std::string write(const std::string& name) { return toml_string(name); }
  [[nodiscard]] std::string description() const { return types::describe_words(names); }
};

ListedName gpu_names() {
  ListedName names;
  for (const Gpu& gpu : gpu_presets()) {
    const auto as_rack = [&](char gap) {
      return fmt::format("{}{}nvl{}", lowercase(gpu.name), gap, gpu.nvlink_gpus);
    };
    names.add(gpu.name, gpu.nvlink_gpus > 0 ? std::vector{as_rack(' '), as_rack('-')}
                                            : std::vector<std::string>{});
  }
  return names;
}

ListedName schedule_names() {
  ListedName names;
  for (const Schedule& schedule : schedules()) names.add(schedule.name, schedule.other_names);
  return names;
}

constexpr types::Whole workload_size{1, 1'000'000};
constexpr types::Whole workload_count{1, 100'000'000};
constexpr types::Number workload_rate{1e-3, 1e9};

Key inner_table(std::string name, std::string help) {
  return {std::move(name), "a table", std::move(help), false, nullptr, nullptr};
}

Keys training_keys(WorkloadSpec& spec) {
  return {
      required(key("gpu", spec.gpu, gpu_names(), "A preset. GB200 and GB300 are NVL72 racks.")),
      key("software", spec.software, types::Word<Software>{{"megatron", "torchtitan", "fsdp"}},
          "The training stack. NeMo and Megatron-Bridge are megatron; fsdp is PyTorch FSDP "
          "without compilation, as in llm-foundry."),
      key("tokens", spec.tokens, types::Number{1, 1e18}, "To train on. Stands in for job.work."),
      required(key("global_batch", spec.global_batch, workload_count, "Sequences in one step.")),
      key("micro_batch", spec.micro_batch, workload_count,
          "Sequences in one pass. The default is the fastest that fits."),
      key("precision", spec.precision, types::Word<NumberFormat>{{"bf16", "fp16", "fp8", "fp4"}},
          "Of the layers' matrix products. MXFP8 is fp8, and NVFP4 is fp4."),
      key("recompute", spec.recompute, types::Word<Recompute>{{"none", "selective", "full"}},
          "Which activations are computed again instead of kept."),
      key("flash_attention", spec.flash_attention, types::Flag{},
          "Attention is one kernel that stores no scores. The default is true, except for "
          "megatron on A100."),
      key("offload", spec.offload, types::Flag{},
          "Up to half of the activations wait on the host if they do not fit. The default is true, "
          "except for megatron on A100."),
      key("optimizer_bytes", spec.optimizer_bytes, types::Number{0, 64},
          "State for each parameter: 12 for Adam with 32-bit master weights and moments."),
      key("step_time", spec.step_time, types::Time{false}, "As measured. Overrides the model."),
      key("step_factor", spec.step_factor, types::Number{0.01, 100},
          "Multiplies the modelled step time. Its default prior is the model's measured error, and "
          "it is learned from today.steps_done."),
      inner_table("model", "The transformer."),
      inner_table("parallel", "The layout. Stands in for job.nodes."),
      inner_table("hardware", "Figures that replace those of the preset."),
      inner_table("storage", "Stands in for checkpoint.cost."),
      inner_table("startup", "With the load time, stands in for recovery.restart."),
  };
}

Keys parallel_keys(ParallelSpec& parallel) {
  const types::Whole size = workload_size;
  return {
      key("tensor", parallel.tensor, size, "GPUs that share each matrix."),
      key("context", parallel.context, size, "GPUs that share each sequence."),
      key("pipeline", parallel.pipeline, size, "Stages."),
      key("data", parallel.data, workload_count,
          "Ranks that share the batch. If only job.nodes is given, as many as fill those."),
      key("expert", parallel.expert, size,
          "Ranks among which a layer's experts are spread. It divides tensor x context x data."),
      key("expert_tensor", parallel.expert_tensor, size,
          "GPUs that share each matrix of an expert. The default is tensor, or the largest part of "
          "it that leaves enough ranks for expert."),
      key("zero", parallel.zero, types::Whole{0, 3},
          "ZeRO stage: 1 divides the optimiser state, 2 also gradients, 3 also weights."),
      key("schedule", parallel.schedule, schedule_names(),
          "Of the pipeline. With chunks above 1, the default is interleaved."),
      key("chunks", parallel.chunks, size,
          "Of each interleaved stage: the virtual pipeline size. The default is the fastest that "
          "divides."),
      key("uneven", parallel.uneven, types::Flag{},
          "Stages and chunks may differ by a layer. The last and the first get fewer."),
      key("sequence_parallel", parallel.sequence_parallel, types::Flag{},
          "Tensor parallelism divides the norms too. The default is true; for megatron on A100, "
          "only with selective recomputation."),
      key("overlap", parallel.overlap, types::Flag{},
          "Data and pipeline traffic runs beside computation. The default is true, except for "
          "megatron on A100."),
      key("layer_overlap", parallel.layer_overlap, types::Flag{},
          "Tensor-parallel traffic runs beside computation: Megatron's tp_comm_overlap, or "
          "torchtitan's async TP. So does context traffic, which megatron always overlaps."),
  };
}

Keys hardware_keys(HardwareSpec& gpu) {
  const types::Number rate = workload_rate;
  const types::Number share{0.01, 1};
  return {
      key("tflops", gpu.tflops, rate, "Dense 16-bit peak, in TFLOP/s."),
      key("fp8_tflops", gpu.fp8_tflops, rate, "Dense FP8 peak."),
      key("fp4_tflops", gpu.fp4_tflops, rate, "Dense FP4 peak."),
      key("memory_gib", gpu.memory_gib, rate, "Memory that the model may use."),
      key("memory_gb_s", gpu.memory_gb_s, rate, "Its bandwidth, in GB/s."),
      key("nvlink_gb_s", gpu.nvlink_gb_s, rate, "GB/s of one GPU in one direction."),
      key("nvlink_gpus", gpu.nvlink_gpus, workload_size,
          "GPUs that NVLink joins: those of a node, or 72 for GB200 and GB300."),
      key("nic_gb_s", gpu.nic_gb_s, rate, "GB/s of one GPU in one direction: 400 Gb/s is 50."),
      key("host_gb_s", gpu.host_gb_s, rate, "GB/s between one GPU and its host's memory."),
      key("watts", gpu.watts, rate, "Power limit of one GPU. One below the preset's slows it."),
      key("idle_watts", gpu.idle_watts, types::Number{0, rate.most}, "Its power when idle."),
      key("matmul_efficiency", gpu.matmul_efficiency, share, "Of a very large matrix product."),
      key("attention_efficiency", gpu.attention_efficiency, share, "Of flash attention."),
      key("memory_efficiency", gpu.memory_efficiency, share,
          "Of the memory's bandwidth, in kernels other than matrix products."),
      key("nvlink_efficiency", gpu.nvlink_efficiency, share, "Of NVLink's bandwidth."),
      key("nic_efficiency", gpu.nic_efficiency, share, "Of the NIC's bandwidth."),
      key("replica_spread", gpu.replica_spread, types::Number{0, 1},
          "Replicas differ from their mean time by up to this share, and the slowest counts."),
  };
}

Keys storage_keys(StorageSpec& storage) {
  return {
      key("write_gb_s", storage.write_gb_s, workload_rate, "GB/s of the whole file system."),
      key("read_gb_s", storage.read_gb_s, workload_rate,
          "The same for reading. The default is 1000."),
      key("node_gb_s", storage.node_gb_s, workload_rate, "The most that one node moves."),
  };
}

Keys startup_keys(StartupSpec& startup) {
  return {
      key("fixed", startup.fixed, types::Time{true}, "To launch the job, before it loads."),
      key("per_node", startup.per_node, types::Time{true}, "Added for each of its nodes."),
  };
}

}  // namespace

void add_workload_sections(WorkloadSpec& workload, std::vector<Section>& sections) {
  const auto add = [&](const std::string& name, Keys keys) {
    sections.push_back({{"workload", name}, dotted("workload", name), std::move(keys)});
  };
  sections.push_back({{"workload"}, "workload", training_keys(workload)});
  add("model", with_config_key(model_keys(workload.model)));
  add("parallel", parallel_keys(workload.parallel));
  add("hardware", hardware_keys(workload.hardware));
  add("storage", storage_keys(workload.storage));
  add("startup", startup_keys(workload.startup));
}

}  // namespace faultline

// The keys of a workload. ../workload.cpp checks them, and derives other keys from them.

#include <fmt/format.h>

#include <map>

#include "faultline/core/text.hpp"
#include "faultline/workload/gpus.hpp"
#include "faultline/workload/schedules.hpp"
#include "scenario/job_tables.hpp"
#include "scenario/model_keys.hpp"
#include "scenario/workload_config.hpp"

namespace faultline {
namespace {

/// The type of a key whose values are listed elsewhere. It accepts aliases, and any letter case.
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

Keys training_keys(WorkloadSpec& spec) {
  return {
      required(key("gpu", spec.gpu, gpu_names(),
                   "The GPU, whose figures come from a preset. GB200 and GB300 are NVL72 racks.")),
      key("software", spec.software, types::Word<Software>{{"megatron", "torchtitan", "fsdp"}},
          "The training stack. NeMo and Megatron-Bridge are megatron; fsdp is PyTorch FSDP "
          "without compilation, as in llm-foundry."),
      key("tokens", spec.tokens, types::Number{1, 1e18}, "Tokens to train on. Replaces job.work."),
      required(key("global_batch", spec.global_batch, workload_count,
                   "Sequences in one optimiser step (GBS).")),
      key("micro_batch", spec.micro_batch, workload_count,
          "Sequences in one forward pass (MBS). The default is the fastest that fits."),
      key("precision", spec.precision, types::Word<NumberFormat>{{"bf16", "fp16", "fp8", "fp4"}},
          "Number format of the layers' matrix products. MXFP8 is fp8, and NVFP4 is fp4."),
      key("recompute", spec.recompute, types::Word<Recompute>{{"none", "selective", "full"}},
          "Activation checkpointing: which activations are recomputed instead of stored."),
      key("flash_attention", spec.flash_attention, types::Flag{},
          "Attention is one kernel that stores no scores. The default is true, except for "
          "megatron on A100."),
      key("offload", spec.offload, types::Flag{},
          "Offloads up to half of the activations to the host if they do not fit. The default is "
          "true, except for megatron on A100."),
      key("optimizer_bytes", spec.optimizer_bytes, types::Number{0, 64},
          "Bytes of optimiser state for each parameter: 12 for Adam with 32-bit master weights and "
          "moments."),
      key("step_time", spec.step_time, positive_time,
          "A measured step time, which replaces the modelled one."),
      key("step_factor", spec.step_factor, types::Number{0.01, 100},
          "Multiplies the modelled step time. Its default prior is the model's measured error, and "
          "it is learned from today.steps_done."),
      inner_table("model", "The transformer."),
      inner_table("parallel", "The parallel layout, from which job.nodes is derived."),
      inner_table("hardware", "Figures that replace those of the GPU's preset."),
      inner_table("storage", "The file system's bandwidth, from which checkpoint.cost is derived."),
      inner_table(
          "startup",
          "The launch time, from which recovery.restart is derived, with the load time added."),
  };
}

Keys parallel_keys(ParallelSpec& parallel) {
  const types::Whole size = workload_size;
  return {
      key("tensor", parallel.tensor, size, "Tensor parallelism (TP): GPUs that share each matrix."),
      key("context", parallel.context, size,
          "Context parallelism (CP): GPUs that share each sequence."),
      key("pipeline", parallel.pipeline, size, "Pipeline parallelism (PP): the number of stages."),
      key("data", parallel.data, workload_count,
          "Data parallelism (DP): ranks that share the batch. If you give only job.nodes, as many "
          "as fill those nodes."),
      key("expert", parallel.expert, size,
          "Expert parallelism (EP): ranks among which a layer's experts are spread. It must divide "
          "tensor x context x data."),
      key("expert_tensor", parallel.expert_tensor, size,
          "GPUs that share each matrix of an expert. The default is tensor, or the largest part of "
          "it that leaves enough ranks for expert."),
      key("zero", parallel.zero, types::Whole{0, 3},
          "ZeRO stage: 1 shards the optimiser state, 2 also gradients, 3 also weights."),
      key("schedule", parallel.schedule, schedule_names(),
          "The pipeline schedule. With chunks above 1, the default is interleaved."),
      key("chunks", parallel.chunks, size,
          "Chunks in each interleaved stage: the virtual pipeline size (VP). The default is the "
          "fastest that divides."),
      key("uneven", parallel.uneven, types::Flag{},
          "Lets stages and chunks differ by a layer. The last and the first get fewer."),
      key("sequence_parallel", parallel.sequence_parallel, types::Flag{},
          "Tensor parallelism also splits the norms. The default is true; for megatron on A100, "
          "only with selective recomputation."),
      key("overlap", parallel.overlap, types::Flag{},
          "Data-parallel and pipeline traffic overlaps computation. The default is true, except "
          "for megatron on A100."),
      key("layer_overlap", parallel.layer_overlap, types::Flag{},
          "Tensor-parallel traffic overlaps computation: Megatron's tp_comm_overlap, or "
          "torchtitan's async TP. So does context-parallel traffic, which megatron always "
          "overlaps."),
  };
}

Keys hardware_keys(HardwareSpec& gpu) {
  const types::Number rate = workload_rate;
  const types::Number share{0.01, 1};
  return {
      key("tflops", gpu.tflops, rate, "Dense 16-bit peak, in TFLOP/s."),
      key("fp8_tflops", gpu.fp8_tflops, rate, "Dense FP8 peak, in TFLOP/s."),
      key("fp4_tflops", gpu.fp4_tflops, rate, "Dense FP4 peak, in TFLOP/s."),
      key("memory_gib", gpu.memory_gib, rate, "GPU memory that the model may use, in GiB."),
      key("memory_gb_s", gpu.memory_gb_s, rate, "Bandwidth of the GPU's memory, in GB/s."),
      key("nvlink_gb_s", gpu.nvlink_gb_s, rate,
          "NVLink bandwidth of one GPU in one direction, in GB/s."),
      key("nvlink_gpus", gpu.nvlink_gpus, workload_size,
          "GPUs in one NVLink domain: those of a node, or 72 for GB200 and GB300."),
      key("nic_gb_s", gpu.nic_gb_s, rate,
          "Network bandwidth of one GPU in one direction, in GB/s: 400 Gb/s is 50."),
      key("host_gb_s", gpu.host_gb_s, rate, "GB/s between one GPU and its host's memory."),
      key("watts", gpu.watts, rate,
          "Power limit of one GPU. A limit below the preset's slows the step."),
      key("idle_watts", gpu.idle_watts, types::Number{0, rate.most}, "Power of one idle GPU."),
      key("matmul_efficiency", gpu.matmul_efficiency, share,
          "Share of the peak FLOP/s that a very large matrix product reaches."),
      key("attention_efficiency", gpu.attention_efficiency, share,
          "Share of the peak FLOP/s that flash attention reaches."),
      key("memory_efficiency", gpu.memory_efficiency, share,
          "Share of the memory bandwidth that kernels other than matrix products reach."),
      key("nvlink_efficiency", gpu.nvlink_efficiency, share,
          "Share of NVLink's bandwidth that collectives reach."),
      key("nic_efficiency", gpu.nic_efficiency, share,
          "Share of the NIC's bandwidth that collectives reach."),
      key("replica_spread", gpu.replica_spread, types::Number{0, 1},
          "Replicas differ from their mean time by up to this share, and each step waits for the "
          "slowest."),
  };
}

Keys storage_keys(StorageSpec& storage) {
  return {
      key("write_gb_s", storage.write_gb_s, workload_rate,
          "Write bandwidth of the whole file system, in GB/s."),
      key("read_gb_s", storage.read_gb_s, workload_rate,
          "Read bandwidth of the whole file system, in GB/s. The default is 1000."),
      key("node_gb_s", storage.node_gb_s, workload_rate,
          "The most that one node can read or write, in GB/s."),
  };
}

Keys startup_keys(StartupSpec& startup) {
  return {
      key("fixed", startup.fixed, any_time,
          "Time to launch the job, before it loads a checkpoint."),
      key("per_node", startup.per_node, any_time, "Launch time added for each of the job's nodes."),
  };
}

void declare_workload(Scenario& scenario, Tables& tables) {
  add_workload_tables({"workload"}, scenario.workload, tables);
}

}  // namespace

void add_workload_tables(const TablePath& path, std::optional<WorkloadSpec>& spec, Tables& tables) {
  tables.add_optional(path, spec, training_keys);
  if (!spec) return;
  tables.add(path / "model", with_config_key(model_keys(spec->model)));
  tables.add(path / "parallel", parallel_keys(spec->parallel));
  tables.add(path / "hardware", hardware_keys(spec->hardware));
  tables.add(path / "storage", storage_keys(spec->storage));
  tables.add(path / "startup", startup_keys(spec->startup));
}

Mechanism workload_mechanism() { return {.tables = declare_workload}; }

}  // namespace faultline

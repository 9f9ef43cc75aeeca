#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "faultline/core/duration.hpp"

// A training task as the user wrote it. src/scenario/mechanisms/workload.cpp says what each key
// means, and what stands in for one that is not set.

namespace faultline {

enum class Recompute { none, selective, full };
enum class NumberFormat { bf16, fp16, fp8, fp4 };
enum class Software { megatron, torchtitan, fsdp };

/// A recurrence mixes tokens through a state of fixed size, in place of attention or beside it.
enum class RecurrenceKind { none, mamba, mamba2, linear, delta, channelwise };
enum class MlpKind { none, dense, experts, both };

/// What may differ from layer to layer. src/scenario/model_keys.cpp says what each key means.
struct LayerSpec {
  std::optional<bool> attention;
  std::optional<std::int64_t> heads;
  std::optional<std::int64_t> kv_heads;
  std::optional<std::int64_t> head_size;
  std::optional<std::int64_t> value_size;
  std::optional<std::int64_t> kv_rank;
  std::optional<std::int64_t> query_rank;
  std::optional<std::int64_t> rotary_size;
  std::optional<std::int64_t> output_rank;
  std::optional<std::int64_t> output_groups;
  std::optional<std::int64_t> kv_matrices;
  std::optional<std::int64_t> attention_input;
  std::optional<bool> attention_gate;

  std::optional<std::int64_t> window;
  std::optional<std::int64_t> attention_chunk;
  std::optional<std::int64_t> key_stride;
  std::optional<std::int64_t> top_keys;
  std::optional<std::int64_t> index_size;

  std::optional<RecurrenceKind> recurrence;
  std::optional<std::int64_t> state_heads;
  std::optional<std::int64_t> state_head_size;
  std::optional<std::int64_t> state_size;
  std::optional<std::int64_t> state_groups;
  std::optional<std::int64_t> state_rank;
  std::optional<std::int64_t> convolution;

  std::optional<MlpKind> mlp;
  std::optional<std::int64_t> ffn;
  std::optional<bool> gated;
  std::optional<std::int64_t> experts;
  std::optional<std::int64_t> active_experts;
  std::optional<std::int64_t> expert_ffn;
  std::optional<std::int64_t> shared_ffn;
  std::optional<std::int64_t> expert_hidden;

  std::optional<bool> tied_weights;
  std::optional<std::int64_t> extra_weights;
  std::optional<std::int64_t> extra_parameters;
  std::optional<std::int64_t> idle_parameters;
};

/// The inherited LayerSpec holds for every layer, except where the layer's kind sets a key.
struct TransformerSpec : LayerSpec {
  std::optional<std::int64_t> layers;
  std::optional<std::int64_t> hidden;
  std::optional<std::int64_t> sequence;
  std::optional<std::int64_t> vocabulary;
  std::optional<bool> tied_embeddings;
  std::optional<std::int64_t> embedding_size;
  std::optional<std::int64_t> outer_weights;
  std::optional<std::int64_t> outer_parameters;

  std::optional<std::int64_t> dense_layers;
  std::optional<std::map<char, LayerSpec>> kinds;
  std::optional<std::string> pattern;
  std::optional<std::int64_t> mtp_layers;
  std::optional<std::string> mtp_pattern;
};

struct ParallelSpec {
  std::int64_t tensor = 1;
  std::int64_t context = 1;
  std::int64_t pipeline = 1;
  std::int64_t data = 1;
  std::int64_t expert = 1;
  std::int64_t zero = 0;
  std::string schedule = "1f1b";
  std::optional<std::int64_t> chunks;
  bool uneven = true;
  std::optional<bool> sequence_parallel;
  std::optional<bool> overlap;
  bool layer_overlap = false;
  std::optional<std::int64_t> expert_tensor{};
};

/// What is set here replaces the figure of the GPU's preset.
struct HardwareSpec {
  std::optional<double> tflops;
  std::optional<double> fp8_tflops;
  std::optional<double> memory_gib;
  std::optional<double> memory_gb_s;
  std::optional<double> nvlink_gb_s;
  std::optional<std::int64_t> nvlink_gpus;
  std::optional<double> nic_gb_s;
  std::optional<double> watts;
  std::optional<double> idle_watts;

  std::optional<double> matmul_efficiency;
  std::optional<double> attention_efficiency;
  std::optional<double> memory_efficiency;
  std::optional<double> nvlink_efficiency;
  std::optional<double> nic_efficiency;
  std::optional<double> replica_spread;

  std::optional<double> fp4_tflops{};
  std::optional<double> host_gb_s{};
};

struct StorageSpec {
  double write_gb_s = 250;
  std::optional<double> read_gb_s;
  double node_gb_s = 10;
};

struct StartupSpec {
  std::optional<Duration> fixed;
  std::optional<Duration> per_node;
};

struct WorkloadSpec {
  std::string gpu;
  std::optional<double> tokens;
  std::int64_t global_batch = 0;
  std::optional<std::int64_t> micro_batch;
  NumberFormat precision = NumberFormat::bf16;
  Recompute recompute = Recompute::selective;
  std::optional<bool> flash_attention;
  double optimizer_bytes = 12;
  std::optional<Duration> step_time;

  TransformerSpec model;
  ParallelSpec parallel;
  HardwareSpec hardware;
  StorageSpec storage;
  StartupSpec startup;
  std::optional<double> step_factor{};
  Software software = Software::megatron;
  std::optional<bool> offload{};
};

}  // namespace faultline

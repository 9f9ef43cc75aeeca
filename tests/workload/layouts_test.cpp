// The layouts that Megatron accepts, and what they mean for replicas, memory and traffic.

#include "faultline/fabric/layout.hpp"
#include "support/catch.hpp"
#include "workload/examples.hpp"

namespace faultline::test {
namespace {

constexpr double mixtral_experts = 32 * 8 * 3 * 4096.0 * 14336;

Scenario mixtral(const std::string& parallel, std::vector<Override> more = {}) {
  more.push_back({"workload.parallel={" + parallel + "}"});
  return parse_scenario(R"(cluster.nodes = 64
                           [workload]
                           gpu = "H100"
                           tokens = 1e10
                           global_batch = 64
                           micro_batch = 1
                           hardware.memory_gib = 5000
                           [workload.model]
                           layers = 32
                           hidden = 4096
                           heads = 32
                           kv_heads = 8
                           ffn = 14336
                           gated = true
                           experts = 8
                           active_experts = 2
                           vocabulary = 32000
                           tied_embeddings = false
                           sequence = 32768)",
                        more);
}

TEST_CASE("experts may be spread over context and tensor ranks", "[workload]") {
  struct Case {
    const char* parallel;
    std::int64_t tensor;
    std::int64_t expert_tensor;
    std::int64_t replicas;
    std::int64_t nvlink_group;
  };
  for (const Case& layout : {
           Case{"data = 16", 1, 1, 2, 8},
           Case{"context = 8, data = 4", 1, 1, 4, 8},
           Case{"context = 4, data = 4", 1, 1, 2, 8},
           Case{"tensor = 2, data = 16", 2, 2, 2, 2},
           Case{"tensor = 2, data = 16, expert_tensor = 1", 2, 1, 4, 8},
           Case{"tensor = 4, data = 4", 4, 2, 1, 4},
           Case{"tensor = 8, data = 3", 8, 1, 3, 8},
       }) {
    CAPTURE(layout.parallel);
    const Scenario scenario = mixtral(std::string("expert = 8, ") + layout.parallel,
                                      {{"workload.global_batch=48"}, {"network.routing=spray"}});
    const WorkloadEstimate estimate = estimate_of(scenario);
    CHECK(estimate.expert_tensor == layout.expert_tensor);
    CHECK(estimate.replicas == layout.replicas);
    CHECK(estimate.nvlink_group_gpus == layout.nvlink_group);
    CHECK(estimate.checkpoint_bytes == near(14 * 46.7e9, 1e-3));
    const double held =
        (estimate.parameters - mixtral_experts) / static_cast<double>(layout.tensor) +
        mixtral_experts / static_cast<double>(8 * layout.expert_tensor);
    CHECK(estimate.memory.weights == near(2 * held, 1e-5));

    const TrafficLayout traffic = traffic_layout(scenario);
    CHECK(traffic.expert_stride == layout.expert_tensor);
    const bool leaves_node = layout.expert_tensor > 1;
    CHECK((traffic.shares[static_cast<std::size_t>(Collective::expert)] > 0) == leaves_node);
  }
}

TEST_CASE("ZeRO leaves each parameter's state on one GPU, however experts are spread",
          "[workload]") {
  for (const char* parallel : {"context = 8, data = 4", "tensor = 8, data = 2", "data = 16"}) {
    const WorkloadEstimate estimate =
        estimate_of(mixtral(std::string("expert = 8, zero = 1, ") + parallel));
    CHECK(estimate.memory.optimizer * static_cast<double>(estimate.gpus) ==
          near(12 * estimate.parameters, 1e-5));
  }
}

TEST_CASE("more tensor ranks than key-value heads cost a gather", "[workload]") {
  const WorkloadEstimate few = estimate_of(mixtral("tensor = 8", {{"workload.model.kv_heads=4"}}));
  const WorkloadEstimate enough = estimate_of(mixtral("tensor = 8"));
  CHECK(few.memory.weights == near(2 * few.parameters / 8, 1e-5));
  CHECK(few.memory.activations == near(enough.memory.activations));  // each keeps one whole head
  const double gather = 2 * 32768.0 * (32 + 2 * 4) * 128 * 7 / 8 / (450e9 * 0.8);
  CHECK(few.step.tensor - enough.step.tensor == near(64 * 32 * 2 * gather, 0.03));
}

TEST_CASE("layouts that Megatron refuses are refused", "[workload]") {
  CHECK_THROWS_AS(mixtral("expert = 8, context = 2, data = 2"), InputError);
  CHECK_THROWS_AS(mixtral("expert = 8, data = 8, expert_tensor = 2"), InputError);
  CHECK_THROWS_AS(mixtral("tensor = 8", {{"workload.model={ heads = 24, kv_heads = 6, "
                                          "head_size = 128 }"}}),
                  InputError);
}

TEST_CASE("a smaller NVLink domain sends an expert group over the network", "[workload]") {
  const WorkloadSpec spec = *mixtral("expert = 8, data = 8").workload;
  const WorkloadEstimate whole = estimate_workload(spec, {});
  const WorkloadEstimate halved = estimate_workload(spec, {.nvlink_gpus = 4});
  CHECK(halved.step.expert > 2 * whole.step.expert);
  CHECK(halved.nvlink_group_gpus == 1);
}

}  // namespace
}  // namespace faultline::test

#include "faultline/workload/estimate.hpp"

#include "support/catch.hpp"
#include "workload/examples.hpp"

namespace faultline::test {
namespace {

TEST_CASE("parameter counts are the published ones", "[workload]") {
  CHECK(estimate_of(shipped("gpt3-175b")).parameters == near(174.6e9, 5e-4));
  CHECK(estimate_of(shipped("llama3-405b-workload")).parameters == 405'853'388'800);
  const WorkloadEstimate sparse = estimate_of(shipped("deepseek-v3-like"));
  CHECK(sparse.parameters == near(671e9, 5e-4));
  CHECK(sparse.active_parameters == near(37e9, 0.02));
  CHECK(sparse.replicas == 2);
  CHECK(sparse.nodes == 256);
}

TEST_CASE("MFU counts the FLOPs of Korthikanti et al., whatever is recomputed", "[workload]") {
  for (const char* recompute : {"recompute=full", "recompute=selective"}) {
    const Scenario scenario = gpt3(
        {"parallel.data=1", "global_batch=64", "step_time=13.75s", "micro_batch=1", recompute});
    CHECK(estimate_of(scenario).mfu == near(0.514, 0.01));  // their Table 5
  }
}

TEST_CASE("activations follow the formulas of Korthikanti et al.", "[workload]") {
  const auto activations = [](const std::string& recompute, const std::string& divided) {
    return estimate_of(gpt3({"micro_batch=1", "parallel.schedule=1f1b", "hardware.memory_gib=500",
                             "recompute=" + recompute, "parallel.sequence_parallel=" + divided}))
        .memory.activations;
  };
  const double sbh = 2048.0 * 12288;
  const double scores = 5.0 * 96 * 2048 / 12288;
  const double layer = sbh * (10 + (24 + scores) / 8);
  CHECK(activations("none", "false") == near(96 * layer));
  CHECK(activations("none", "true") == near(96 * sbh * (34 + scores) / 8));
  // With the one layer that is being recomputed.
  CHECK(activations("selective", "true") == near(sbh * (96 * 34 + scores) / 8));
  CHECK(activations("full", "false") == near(95 * 2 * sbh + layer));
}

TEST_CASE("each ZeRO stage divides one more kind of state", "[workload]") {
  const auto at = [](const std::string& zero) {
    return estimate_of(gpt3({"micro_batch=1", "parallel.pipeline=1", "hardware.memory_gib=500",
                             "parallel.zero=" + zero}));
  };
  const double all = at("0").parameters / 8;
  const double divided = all / 16 + 2 * all / 96;  // and two whole layers
  const auto check = [&](const std::string& zero, double weights, double gradients, double state) {
    const MemoryBreakdown memory = at(zero).memory;
    CHECK(memory.weights == near(2 * weights, 1e-6));
    CHECK(memory.gradients == near(4 * gradients, 1e-6));
    CHECK(memory.optimizer == near(12 * state, 1e-6));
  };
  check("0", all, all, all);
  check("1", all, all, all / 16);
  check("2", all, divided, all / 16);
  check("3", divided, divided, all / 16);
  CHECK(at("1").step.data == near(0.75 * at("0").step.data, 1e-3));
  CHECK(at("2").step.data > 10 * at("1").step.data);
  CHECK(at("3").step.data > at("2").step.data);
}

TEST_CASE("two-way schedules hold two stages, and PipeDream holds old weights", "[workload]") {
  const auto weights = [](const std::string& schedule) {
    return estimate_of(gpt3({"hardware.memory_gib=500", "model.vocabulary=1", "micro_batch=1",
                             "parallel.schedule=" + schedule}))
        .memory.weights;
  };
  for (const char* name : {"gems", "chimera", "dualpipe"}) {
    CHECK(weights(name) == near(2 * weights("1f1b"), 1e-5));
  }
  CHECK(weights("pipedream") == near(8 * weights("1f1b")));
}

TEST_CASE("gradients cross the network at the bandwidth that the fabric leaves", "[workload]") {
  const Scenario scenario = gpt3({"parallel.pipeline=1", "hardware.memory_gib=500",
                                  "hardware.nic_efficiency=1", "micro_batch=1"});
  const WorkloadEstimate free = estimate_of(scenario);
  CHECK(free.step.data == near(2 * 4 * free.parameters / 8 * 15 / 16 / 25e9, 1e-4));

  const auto half = [](Traffic traffic) {
    CHECK(traffic == Traffic::data);  // tensor traffic stays on NVLink
    return 0.5;
  };
  const WorkloadEstimate shared = estimate_workload(*scenario.workload, {.nic_share = half});
  CHECK(shared.step.data == near(2 * free.step.data, 1e-4));
  CHECK(shared.step.tensor == free.step.tensor);
}

TEST_CASE("each kind of traffic answers to its own link and to overlap", "[workload]") {
  const auto step = [](const std::string& input, const std::vector<std::string>& changes) {
    return estimate_of(shipped(input, changes)).step;
  };
  const std::string llama = "llama3-405b-workload";
  const StepBreakdown dense = step(llama, {});
  CHECK(step(llama, {"gpu=H800"}).tensor > 2 * dense.tensor);
  CHECK(step(llama, {"parallel.layer_overlap=true"}).tensor < 0.7 * dense.tensor);
  CHECK(step(llama, {"parallel.overlap=false"}).pipeline > 2 * dense.pipeline);
  CHECK(dense.context == 0);
  CHECK(step(llama, {"parallel.context=2", "parallel.data=64"}).context > 0);

  const std::string moe = "deepseek-v3-like";
  const double paired = step(moe, {}).expert;
  CHECK(step(moe, {"parallel.schedule=1f1b"}).expert > 3 * paired);
  CHECK(step(moe, {"hardware.nvlink_gpus=72"}).expert < 0.6 * paired);
}

TEST_CASE("a ring over two H100 nodes is as fast as their NICs", "[workload]") {
  const WorkloadEstimate estimate = estimate_of(
      gpt3({"gpu=H100", "software=torchtitan", "parallel.overlap=false", "micro_batch=1",
            "parallel={ tensor = 1, pipeline = 1, data = 16 }", "hardware.memory_gib=5000"}));
  const double bus_bytes = 2 * 4 * estimate.parameters * 15 / 16;
  CHECK(bus_bytes / estimate.step.data == near(8 * 50e9 * 0.8, 1e-4));
}

TEST_CASE("narrower numbers and more power make a step shorter", "[workload]") {
  const auto step = [](std::vector<std::string> changes) {
    changes.insert(changes.end(), {"micro_batch=1", "parallel.chunks=1"});
    return estimate_of(shipped("llama3-405b-workload", changes)).step;
  };
  const StepBreakdown wide = step({"gpu=GB200"});
  const StepBreakdown fp8 = step({"gpu=GB200", "precision=fp8"});
  const StepBreakdown fp4 = step({"gpu=GB200", "precision=fp4"});
  CHECK((fp8.matmul < wide.matmul && fp8.matmul > wide.matmul / 2));
  CHECK((fp4.matmul < fp8.matmul && fp4.matmul > fp8.matmul / 2));
  CHECK(fp4.memory_bound > fp8.memory_bound);  // the casts
  CHECK(fp8.memory_bound > wide.memory_bound);
  CHECK(step({"gpu=GB300", "precision=fp4"}).matmul < fp4.matmul);

  CHECK(step({"hardware.watts=500"}).matmul > step({}).matmul);
  CHECK(step({"hardware.watts=900"}).total() == step({}).total());
  CHECK(step({"gpu=H200"}).matmul == step({}).matmul);
  CHECK(step({"gpu=H200"}).memory_bound < step({}).memory_bound);
}

TEST_CASE("activations that do not fit go to the host, as a last resort", "[workload]") {
  const auto with = [](std::vector<std::string> changes) {
    changes.insert(changes.end(), {"parallel.chunks=1", "parallel.tensor=4"});
    return estimate_of(shipped("llama3-405b-workload", changes));
  };
  const MemoryBreakdown whole = with({"hardware.memory_gib=500", "micro_batch=1"}).memory;
  CHECK(whole.offloaded == 0);
  const auto lacking = [&](double share) {
    return "hardware.memory_gib=" +
           std::to_string((whole.total() - share * whole.activations) / bytes_per_gib);
  };
  const WorkloadEstimate tight = with({lacking(0.4)});
  CHECK(tight.micro_batch == 1);
  CHECK(tight.memory.offloaded == near(0.4 * whole.activations, 1e-6));
  CHECK(with({lacking(0.4), "hardware.host_gb_s=1"}).step_seconds > 2 * tight.step_seconds);
  CHECK(with({lacking(0.4), "hardware.host_gb_s=1e4"}).step.offload == 0);
  CHECK_THROWS_AS(with({lacking(0.6)}), InputError);
  CHECK_THROWS_AS(with({lacking(0.4), "offload=false"}), InputError);
}

TEST_CASE("windows and recurrences do not slow down with the sequence", "[workload]") {
  const auto growth = [](const std::string& layer) {
    const auto per_token = [&](int sequence) {
      return estimate_of(
                 gpt3({"gpu=H100", "micro_batch=1", "parallel.chunks=1", layer,
                       "model.sequence=" + std::to_string(sequence), "hardware.memory_gib=5000"}))
                 .step.matmul /
             sequence;
    };
    return per_token(262'144) / per_token(65'536);
  };
  CHECK(growth("model.window=0") > 2);
  CHECK(growth("model.window=1024") == near(1, 0.02));
  CHECK(growth("model={ recurrence = 'mamba2', state_heads = 96, state_head_size = 256 }") ==
        near(1, 0.02));
}

TEST_CASE("multi-token prediction is trained and saved", "[workload]") {
  const WorkloadEstimate with = estimate_of(shipped("deepseek-v3-like", {"model.mtp_layers=1"}));
  const WorkloadEstimate without = estimate_of(shipped("deepseek-v3-like", {"model.mtp_layers=0"}));
  CHECK(with.parameters == without.parameters);
  // Its checkpoint has 685 billion, with a second copy of the two tables of words.
  CHECK(with.checkpoint_bytes / 10 == near(685e9 - 2 * 129'280 * 7168.0, 1e-3));
  CHECK(with.step_seconds > without.step_seconds);
}

TEST_CASE("checkpoints take as long as storage, the nodes and the peers need", "[workload]") {
  const WorkloadEstimate estimate = estimate_of(gpt3({"hardware.nic_efficiency=1"}));
  const double bytes = 14 * estimate.parameters;
  const auto seconds = [](Duration time) { return 3600 * time.count(); };
  CHECK(estimate.checkpoint_bytes == bytes);
  CHECK(seconds(estimate.save) == near(bytes / 273e9));
  CHECK(estimate.state_bytes_per_gpu == near(bytes / 64, 0.03));
  CHECK(seconds(estimate.load) ==
        near(bytes / 1000e9 + (estimate.state_bytes_per_gpu - bytes / 1024) / 25e9));
  CHECK(seconds(estimate.startup) == near(180 + 128 * 0.05));
  CHECK(seconds(estimate_of(gpt3({"storage.node_gb_s=1", "optimizer_bytes=5"})).save) ==
        near(bytes / 2 / 128e9));
}

TEST_CASE("what is left open is the fastest choice that works", "[workload]") {
  const WorkloadEstimate chosen = estimate_of(gpt3({}));
  double fastest = 1e9;
  for (int size = 1; size <= 12; ++size) {
    for (int chunks = 1; chunks <= 12; ++chunks) {
      Problems refusals;
      collect(refusals, [&] {
        const Scenario scenario =
            gpt3({"micro_batch=" + std::to_string(size),
                  "parallel.chunks=" + std::to_string(chunks), "parallel.uneven=false"});
        fastest = std::min(fastest, estimate_of(scenario).step_seconds);
      });
    }
  }
  CHECK(chosen.step_seconds == fastest);
  CHECK(chosen.micro_batch * chosen.chunks > 1);
}

}  // namespace
}  // namespace faultline::test

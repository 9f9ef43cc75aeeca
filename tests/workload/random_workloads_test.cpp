#include <fmt/format.h>

#include <random>
#include <sstream>

#include "faultline/scenario/print.hpp"
#include "faultline/workload/schedules.hpp"
#include "support/catch.hpp"
#include "workload/examples.hpp"

namespace faultline::test {
namespace {

std::vector<Override> random_workload(unsigned seed) {
  std::mt19937 random(seed);
  std::vector<Override> keys;
  const auto pick = [&](const char* key, const std::vector<std::string>& values) {
    const std::string& value = values[random() % values.size()];
    if (!value.empty()) keys.push_back({fmt::format("workload.{}={}", key, value)});
  };
  pick("gpu", {"A100", "H100", "H200", "H800", "B200", "B300", "GB200", "GB300"});
  pick("software", {"", "torchtitan", "fsdp"});
  pick("tokens", {"1e9", "3e11"});
  pick("global_batch", {"96", "512", "1536"});
  pick("micro_batch", {"", "", "1", "4"});
  pick("recompute", {"none", "selective", "full"});
  pick("flash_attention", {"", "true", "false"});
  pick("model.layers", {"12", "30", "48"});
  pick("model.hidden", {"1536", "6144"});
  pick("model.heads", {"12", "48"});
  pick("model.kv_heads", {"", "4"});
  pick("model.sequence", {"512", "4096", "32768"});
  pick("model.vocabulary", {"32000", "256000"});
  pick("model.gated", {"", "true"});
  pick("model", {"", "", "{ experts = 16, active_experts = 2, dense_layers = 1 }"});
  pick("model", {"", "", "{ kv_rank = 256, rotary_size = 32 }"});
  pick("model", {"", "", "{ window = 256 }", "{ mtp_layers = 1 }"});
  pick("parallel.tensor", {"1", "2", "4", "12"});
  pick("parallel.context", {"", "", "2"});
  pick("parallel.pipeline", {"1", "2", "6", "8"});
  pick("parallel.data", {"1", "4", "12", "32"});
  pick("parallel.expert", {"", "", "", "4"});
  pick("parallel.zero", {"0", "1", "2", "3"});
  pick("parallel.uneven", {"", "false"});
  pick("parallel.schedule", {schedules()[random() % schedules().size()].name});
  return keys;
}

const std::string roomy_cluster = "cluster.nodes = 2000\ncheckpoint.interval = 'optimal'";

/// The changes that a refusal proposes.
std::vector<Override> advised(std::vector<Override> keys, const std::string& remedy) {
  std::istringstream words(remedy);
  for (std::string word; words >> word;) {
    if (contains(word, "=")) keys.push_back({word.substr(0, word.find(','))});
  }
  return keys;
}

void check_sound(const Scenario& scenario) {
  const WorkloadEstimate estimate = estimate_of(scenario);
  CHECK(estimate.step_seconds == estimate.step.total());
  CHECK(estimate.step.bubble >= 0);
  CHECK((estimate.mfu > 0 && estimate.mfu < 1));
  CHECK((estimate.compute_share > 0 && estimate.compute_share < 1));
  CHECK((estimate.busy_share > 0 && estimate.busy_share < 1 + 1e-12));
  CHECK(estimate.memory.total() <= estimate.gpu.memory_gib * bytes_per_gib);
  CHECK(estimate.memory.total() * static_cast<double>(estimate.gpus) > estimate.checkpoint_bytes);

  const Scenario again = parse_scenario(to_toml(scenario));
  CHECK(to_toml(again) == to_toml(scenario));
  CHECK(again.job.work == scenario.job.work);
  CHECK(again.job.nodes == scenario.job.nodes);
  CHECK(again.checkpoint.cost == scenario.checkpoint.cost);

  for (const auto faster : {&HardwareSpec::tflops, &HardwareSpec::memory_gb_s,
                            &HardwareSpec::nvlink_gb_s, &HardwareSpec::nic_gb_s}) {
    Scenario better = scenario;
    better.workload->hardware.*faster = 20'000;
    CHECK(estimate_of(better).step_seconds <= estimate.step_seconds);
  }
}

TEST_CASE("a random workload is sound, or is refused with advice that works", "[workload]") {
  int refused = 0;
  for (unsigned seed = 0; seed < 400; ++seed) {
    CAPTURE(seed);
    std::vector<Override> keys = random_workload(seed);
    Problems problems;
    collect(problems, [&] { parse_scenario(roomy_cluster, keys); });
    if (!problems.empty()) {
      ++refused;
      REQUIRE(problems.size() == 1);
      keys = advised(keys, problems.front().remedy);
    }
    check_sound(parse_scenario(roomy_cluster, keys));
  }
  CHECK((refused > 50 && refused < 350));
}

}  // namespace
}  // namespace faultline::test

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "faultline/measures/results.hpp"
#include "faultline/runner/experiment.hpp"
#include "faultline/runner/simulation.hpp"
#include "faultline/scenario/load.hpp"
#include "faultline/scenario/print.hpp"
#include "fuzz/harness.hpp"
#include "support/random_scenario.hpp"

namespace faultline::fuzz {
namespace {

bool accepts_duration(const std::string& input) {
  Duration duration{};
  if (!passes<BadValue>([&] { duration = parse_duration(input); })) return false;
  require(parse_duration(exact_text(duration)) == duration, "it is printed as another duration");
  require(!rounded_text(duration).empty(), "it has no rounded text");
  return true;
}

Inputs duration_seeds() {
  return {"20 min", "1.5h", "+3 Days", "1e-12 h", "1e15 hours", "0 s", "2\u00a0w", "250 ms", "6 y"};
}

void sample_briefly(const Simulation& simulation) {
  if (simulation.scenario.run.rare.value_or(false)) return;  // its pilot has 20,000 trajectories
  const Experiment experiment =
      experiment_for(simulation.scenario, simulation.model, simulation.measures);
  SavedRun run = simulation.new_run(0);
  std::vector<double> row(run.columns.size());
  const std::atomic<bool> cancelled = true;  // so that a long trajectory ends early
  const auto sampler = experiment.make_sampler();
  if (!sampler->sample(0, row, run.tally.counters, cancelled)) return;
  const RowDetails none;
  run.tally.add_row(0, row, sampler->details() != nullptr ? *sampler->details() : none);
  // A run that we store must be readable again.
  run = SavedRun::from_bytes(run.to_bytes());
  require(run.has_tally_of(simulation.model, simulation.measures), "its own tally does not fit");
  summary_from_json(to_json(simulation.summary_of(run, simulation.all())));
  curves_of(simulation.model, simulation.measures, run.tally);
}

template <class Load>
bool accepts_loaded(Load load) {
  Scenario scenario;
  if (!passes<InputError>([&] { scenario = load(); })) return false;
  const std::string printed = to_stored_text(scenario);
  require(to_stored_text(parse_scenario(printed)) == printed, "it is printed as another scenario");
  if (scenario.cluster.nodes > (scenario.network ? 64 : 20'000)) return true;  // too slow to run
  std::optional<Simulation> simulation;
  if (!passes<InputError>([&] { simulation.emplace(scenario); })) return false;
  sample_briefly(*simulation);
  return true;
}

/// Keeps a mutated `include` or `config` from naming a file that is not ours.
std::string without_paths(std::string text) {
  std::replace(text.begin(), text.end(), '/', '_');
  return text;
}

bool accepts_scenario(const std::string& input) {
  return accepts_loaded([&] { return parse_scenario(without_paths(input)); });
}

constexpr const char* shared_scenario = R"(
cluster = { nodes = 24, nodes_per_rack = 6 }
scheduler = { policy = "conservative", preempt = true, grace = "2 min", reserve = 1 }
checkpoint = { interval = "1 h", cost = "1 min" }
teams.research.quota = 8
failure.gpu = { unit = "gpu", mtbf = "90 d", repair = "4 h" }
failure.bug = { unit = "job", mtbf = "60 d", per = "node" }
run.horizon = "2 d"
[jobs.small]
every = "2 h"
daily = [1, 3]
gpus = { values = [1, 4, 16], weights = [5, 2, 1] }
work = { dist = "lognormal", median = "1 h", sigma = 1 }
limit = "9 h"
team = "research"
[jobs.large]
submit = "3 h"
count = 2
nodes = 8
work = "9 h"
priority = 5
checkpoint.memory.interval = "5 min"
locality.nodes = 4
elastic = { policy = "shrink", replica_nodes = 4 }
)";

Inputs scenario_seeds() {
  const std::filesystem::directory_iterator folder(FAULTLINE_INPUTS);
  Inputs seeds;
  for (const auto& file : std::set<std::filesystem::path>(begin(folder), end(folder))) {
    // Some inputs are fragments, which load only when another file includes them.
    if (file.extension() != ".toml") continue;
    passes<InputError>([&] { seeds.push_back(to_toml(load_scenario(file))); });
  }
  seeds.insert(seeds.end(), 4, shared_scenario);
  for (std::uint64_t seed = 0; seed < 40; ++seed) seeds.push_back(test::any_random_scenario(seed));
  return seeds;
}

constexpr const char* small_scenario = R"(
cluster.nodes = 6
job = { nodes = 4, work = "2 d" }
checkpoint = { interval = "1 h", cost = "1 min" }
failure.gpu = { unit = "gpu", mtbf = "30 d", repair = "4 h" }
)";

bool accepts_overrides(const std::string& input) {
  std::vector<Override> overrides;
  for (const std::string& line : parts_of(without_paths(input), '\n')) overrides.push_back({line});
  return accepts_loaded([&] { return parse_scenario(small_scenario, overrides); });
}

Inputs override_seeds() {
  Inputs seeds{"checkpoint.interval=optimal\ntitle=7\njob.deadline=3d\nrun.seed=0x10",
               "failure.'a b'.unit=node\nfailure.'a b'.fit=2000\nrun.trajectories=1_000",
               "job.work=1w\nrecovery.restart={ dist = 'weibull', shape = 2, mean = '5 min' }",
               "sweep.'cluster.nodes'={ from = 4, to = 8, step = 2 }",
               "prior.'failure.gpu.mtbf'={ low = '2 d', high = '60 d' }"};
  const Scenario base = parse_scenario(small_scenario);
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    std::string& lines = seeds.emplace_back();
    for (const Difference& each :
         differences(base, parse_scenario(test::any_random_scenario(seed)))) {
      if (each.after != "not set") lines += fmt::format("{}={}\n", each.key, each.after);
    }
  }
  return seeds;
}

bool accepts_includes(const std::string& input) {
  const test::Scratch folder;
  int number = 0;
  for (const std::string& text : parts_of(without_paths(input), next_file)) {
    folder.write(fmt::format("{}.toml", number++), text);
  }
  return accepts_loaded([&] { return load_scenario(folder.path() / "0.toml"); });
}

Inputs include_seeds() {
  return {fmt::format("include = [\"1.toml\", \"2.toml\"]\n[failure.gpu]\nfit = 900\n{0}"
                      "include = \"2.toml\"\ncluster.nodes = 8\n{0}{1}",
                      next_file, small_scenario),
          fmt::format("include = \"1.toml\"\r\nrecovery.diagnose.mean = \"1 h\"\r\n{}{}", next_file,
                      contents_of(FAULTLINE_INPUTS "/minimal.toml"))};
}

bool accepts_config(const std::string& input) {
  const test::Scratch folder;
  folder.write("config.json", input);
  const auto scenario = folder.write("scenario.toml", R"(
cluster.nodes = 16
checkpoint = { interval = "1 h", cost = "1 min" }
[workload]
gpu = "H100"
tokens = 1e9
global_batch = 256
model.config = "config.json"
parallel = { tensor = 2, pipeline = 2, data = 32 }
)");
  return accepts_loaded([&] { return load_scenario(scenario); });
}

Inputs config_seeds() {
  const std::string dense = R"("num_hidden_layers": 8, "hidden_size": 1024, "vocab_size": 32000,
"num_attention_heads": 16, "num_key_value_heads": 4, "intermediate_size": 4096,
"max_position_embeddings": 2048, "hidden_act": "silu", "tie_word_embeddings": false)";
  return {
      "{" + dense + "}",
      R"({"model_type": "llama4", "limit": Infinity, "text_config": {)" + dense +
          R"(, "num_local_experts": 8, "num_experts_per_tok": 2, "interleave_moe_layer_step": 2}})",
      "{" + dense + R"(, "n_routed_experts": 16, "num_experts_per_tok": 4, "n_shared_experts": 1,
"moe_intermediate_size": 512, "first_k_dense_replace": 1, "kv_lora_rank": 128, "q_lora_rank": 256,
"qk_nope_head_dim": 64, "qk_rope_head_dim": 32, "v_head_dim": 64})",
      R"({"model_type": "nemotron_h", "hybrid_override_pattern": "M-M*EM", "hidden_size": 1024,
"num_nextn_predict_layers": 1, "mtp_hybrid_override_pattern": "*E", "moe_latent_size": 256})",
      R"({"model_type": "gemma4", "text_config": {"num_hidden_layers": 2, "num_kv_shared_layers": 1,
"layer_types": ["sliding_attention", "full_attention"],
"max_position_embeddings": 2048, "per_layer_config": {"1": {"head_dim": 64}}}})",
      R"({"model_type": "zamba2", "num_hidden_layers": 4, "num_mem_blocks": 2, "hidden_size": 512,
"layers_block_type": ["mamba", "hybrid", "hybrid", "hybrid"], "tie_word_embeddings": false})",
      R"({"n_layer": "12", "n_embd": 768, "n_head": 12, "n_positions": 1024, "n_inner": null,
"vocab_size": 50257, "activation_function": "gelu_new", "multi_query": false} // a comment)"};
}

}  // namespace

std::vector<Target> scenario_targets() {
  return {{"duration", accepts_duration, duration_seeds, 2000},
          {"scenario", accepts_scenario, scenario_seeds, 400},
          {"overrides", accepts_overrides, override_seeds, 200},
          {"includes", accepts_includes, include_seeds, 100},
          {"config", accepts_config, config_seeds, 200}};
}

}  // namespace faultline::fuzz

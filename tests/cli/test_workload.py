import json
from pathlib import Path

import h5py
import pytest
from program import ROOT, assert_same_datasets, faultline, run_json, sets, strict_json

GPT3 = ROOT / "inputs" / "gpt3-175b.toml"
EXAMPLE = """[cluster]
nodes = 130
[workload]
gpu = "A100"
tokens = 300e9
global_batch = 1536
micro_batch = 1
recompute = "full"
model = { layers = 96, hidden = 12288, heads = 96, sequence = 2048, vocabulary = 51200 }
parallel = { tensor = 8, pipeline = 8, data = 16, schedule = "interleaved" }
"""
FROM_CONFIG = """cluster.nodes = 8
[workload]
gpu = "b200"
tokens = 1e9
global_batch = 64
parallel = { data = 64, zero = 3 }
model.config = "config.json"
"""
LLAMA = {"model_type": "llama", "hidden_act": "silu", "hidden_size": 4096, "head_dim": None,
         "intermediate_size": 14336, "max_position_embeddings": 8192, "num_attention_heads": 32,
         "num_hidden_layers": 32, "num_key_value_heads": 8, "rope_scaling": None,
         "tie_word_embeddings": False, "vocab_size": 128256}
LLAMA_8B = 8_030_261_248


def checked(file, *changes):
    return strict_json(faultline("check", file, "--json", *sets(*changes)).stdout)


@pytest.fixture(name="example")
def example_file():
    Path("w.toml").write_text(EXAMPLE)
    return "w.toml"


def with_config(content):
    Path("models").mkdir()
    Path("models/config.json").write_bytes(
        content if isinstance(content, bytes) else json.dumps(content).encode())
    Path("models/m.toml").write_text(FROM_CONFIG)
    return "models/m.toml"


def test_a_workload_stands_in_for_the_work_and_the_nodes(example):
    check = checked(example)
    workload = check["workload"]
    assert (check["gpus"], check["spares"], check["warnings"]) == (1024, 2, [])
    assert sum(workload["step_breakdown_seconds"].values()) == pytest.approx(
        workload["step_seconds"])
    assert sum(workload["memory_breakdown_gib"].values()) == pytest.approx(workload["memory_gib"])
    assert run_json(example, "-n", 10, "--point")["completion_time"]["mean"] == pytest.approx(
        95368 * workload["step_seconds"] / 3600)
    text = faultline("check", example).stdout
    for label in ["Step time", "pipeline bubble", "MFU", "Memory", "Checkpoint size", "Failure-f"]:
        assert label in text


def test_the_run_is_that_of_the_derived_keys_and_given_keys_win():
    workload = checked(GPT3)["workload"]
    restart = workload["startup_seconds"] + workload["load_seconds"]

    def goodput(*changes):
        return checked(GPT3, *changes)["closed_form"]["goodput"]

    assert goodput(f"checkpoint.cost={workload['save_seconds']}s",
                   f"recovery.restart={restart}s") == pytest.approx(goodput(), rel=1e-9)
    assert goodput("checkpoint.cost=1s") > goodput() > goodput("recovery.restart=1h")


def test_overrides_change_one_key_of_the_layout(example):
    assert checked(example, "workload.parallel.data=32", "cluster.nodes=256")["gpus"] == 2048
    assert checked(example, "workload.step_time=36s")["workload"]["work"] == pytest.approx(953.68)
    assert '"1f1b"' in checked(example, "workload.parallel.schedule=DAPPLE")["scenario"]
    assert '"GB200"' in checked(example, "workload.gpu=GB200 NVL72")["scenario"]
    Path(example).write_text(EXAMPLE.replace('schedule = "interleaved"', "chunks = 5"))
    assert '"interleaved"' in checked(example, "workload.model.layers=94")["scenario"]
    Path(example).write_text(EXAMPLE.replace("data = 16, ", ""))
    assert "data = 8\n" in checked(example, "job.nodes=64")["scenario"]


@pytest.mark.parametrize("name", ["gpt3-175b", "llama3-405b-workload", "deepseek-v3-like"])
def test_a_results_scenario_gives_the_same_numbers_again(name):
    faultline("run", ROOT / "inputs" / f"{name}.toml", "-n", 50, "--threads", 1, "-o", "a.h5")
    with h5py.File("a.h5") as file:
        Path("again.toml").write_bytes(file["scenario"][()])
    faultline("run", "again.toml", "--threads", 1, "-o", "b.h5")
    assert_same_datasets("a.h5", "b.h5")


@pytest.mark.parametrize("changes, message", [
    (["workload.recompute=none"], "w.toml:10: workload.parallel: does not fit in memory: a GPU"),
    (["workload.parallel={ pipeline = 7, uneven = false }"], "7 does not divide the 96 layers"),
    (["workload.model.layers=97", "workload.parallel.uneven=false"],
     "it would do with workload.parallel.uneven=true"),
    (["workload.parallel.tensor=5"], "it would do with workload.parallel.tensor=8, on 128 nodes"),
    (["workload.parallel.data=32"], "2048 GPUs need 256 nodes but cluster.nodes is 130"),
    (["workload.parallel={ chunks = 5, uneven = false }"], "5 does not divide the 12 layers of a"),
    (["workload.parallel.chunks=14"], "14 chunks are more than the 12 layers of a stage"),
    (["workload.parallel.expert=2"], "the model has no experts"),
    (["workload.parallel.schedule=dualpipe", "workload.micro_batch=12"], "at least 16 micro-b"),
    (["job.nodes=100"], "data 16 = 1024 GPUs fill 128 nodes"),
    (["job.work=3d"], "job.work and workload.tokens contradict"),
    (["workload.model.hiden=1"], "did you mean hidden?"),
    (["workload.gpu=H10"], 'did you mean "H100"?'),
    (["workload.precision=fp8"], "has no FP8"),
    (["workload.gpu=H200", "workload.precision=fp4"], "has no FP4"),
    (["workload.model.experts=8"], "w.toml:9: workload.model.active_experts: missing"),
    (["workload.model.heads=100"], "100 does not divide the hidden size"),
    (["workload.model=3"], "is not a table"),
    (["workload.tokens=1e18", "workload.step_time=1y"], "past the limit"),
    (["workload.model.hidden=960000", "workload.model.layers=10000",
      "workload.global_batch=73513440"], "does not fit in memory"),
    ([f"workload.parallel.{key}=1e6" for key in ["tensor", "context", "pipeline", "data"]],
     "does not divide"),
])
def test_a_refusal_is_one_line_with_the_numbers(example, changes, message):
    lines = faultline("check", example, *sets(*changes), status=2).stderr.splitlines()
    assert len(lines) == 1 and message in lines[0]


def test_a_custom_gpu_needs_its_figures_and_then_acts_as_a_preset(example):
    refusal = faultline("check", example, "--set=workload.gpu=custom", status=2).stderr
    assert "workload.hardware.tflops: missing" in refusal
    figures = ("workload.hardware={ tflops = 989, memory_gib = 80, memory_gb_s = 3350, "
               "nvlink_gb_s = 450, nic_gb_s = 50, watts = 700 }")
    assert (checked(example, "workload.gpu=custom", figures)["workload"]
            == checked(example, "workload.gpu=H100")["workload"])


@pytest.mark.parametrize("content, parameters", [
    (LLAMA, LLAMA_8B),
    (json.dumps(LLAMA, indent=2).replace("\n", "\r\n").encode("utf-8-sig"), LLAMA_8B),
    (json.dumps(LLAMA | {"name": "\u00e9"}, ensure_ascii=False).encode("utf-16"), LLAMA_8B),
    (LLAMA | {"limit": float("inf"), "hidden_size": "4096", "vocab_size": 128256.0}, LLAMA_8B),
    ({"text_config": LLAMA, "hidden_size": 8, "vision_config": {"hidden_size": 16}}, LLAMA_8B),
    (LLAMA | {"vocab_size": 32000, "num_local_experts": 8, "num_experts_per_tok": 2},
     46_702_792_704),  # Mixtral 8x7B
    ({"n_embd": 768, "n_head": 12, "n_layer": 12, "n_inner": None, "n_positions": 1024,
      "vocab_size": 50257, "activation_function": "gelu_new"},
     pytest.approx(124e6, rel=0.005)),  # GPT-2
    (LLAMA | {"hidden_size": 2048, "num_hidden_layers": 27, "num_attention_heads": 16,
              "num_key_value_heads": 16, "intermediate_size": 10944, "vocab_size": 102400,
              "kv_lora_rank": 512, "q_lora_rank": None, "qk_nope_head_dim": 128, "v_head_dim": 128,
              "qk_rope_head_dim": 64, "n_routed_experts": 64, "n_shared_experts": 2,
              "num_experts_per_tok": 6, "moe_intermediate_size": 1408, "first_k_dense_replace": 1},
     pytest.approx(15.7e9, rel=0.001)),  # DeepSeek-V2-Lite
], ids=["plain", "bom", "utf-16", "loose", "nested", "experts", "gpt-2", "latent"])
def test_a_config_json_is_read_and_printed_as_keys(content, parameters):
    check = checked(with_config(content))
    assert check["workload"]["parameters"] == parameters
    Path("alone.toml").write_text(check["scenario"])
    assert "config" not in check["scenario"] and checked("alone.toml") == check


def test_keys_win_over_a_config_json():
    file = with_config(LLAMA)
    assert "sequence = 512\n" in checked(file, "workload.model.sequence=512")["scenario"]
    assert "gated = false\n" in checked(file, "workload.model.gated=false")["scenario"]


@pytest.mark.parametrize("content, message", [
    (b"", "is empty"),
    (b"<!doctype html>", "is a web page"),
    (b'{\n"hidden_size": 4096\n"n_layer": 2}', "line 3"),
    (b'{"n_layer": 1, "n_layer": 2}', '"n_layer" twice'),
    (b"[" * 100_000, "nested more than"),
    (b" " * 2_000_000, "larger than"),
    ({"lists": [{}] * 100_000}, "neither num_hidden_layers nor hidden_size"),
    (LLAMA | {"intermediate_size": float("nan")}, "intermediate_size: nan is not allowed"),
    (LLAMA | {"hidden_act": "new"}, "unknown activation"),
    ({"bos_token_id": 1}, "neither num_hidden_layers nor hidden_size"),
    (LLAMA | {"hidden_size": -4}, "hidden_size: -4 is not allowed"),
    (LLAMA | {"intermediate_size": [1, 2]}, "intermediate_size = [1,2]"),
    (LLAMA | {"ffn_config": {"moe_num_experts": 16}}, "experts in an unknown way"),
], ids=range(13))
def test_a_bad_config_json_is_named_with_its_cause(content, message):
    refusal = faultline("check", with_config(content), status=2).stderr
    assert "m.toml:7: workload.model.config: models/config.json" in refusal and message in refusal

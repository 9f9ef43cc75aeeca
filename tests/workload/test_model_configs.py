import json
import re
from pathlib import Path

import pytest
from model_sizes import KEPT, SIZE_TOLERANCE, check_config
from program import ROOT, faultline

CASES = [json.loads(line) for line in KEPT.read_text().splitlines()]
SMALL = {"num_hidden_layers": 8, "hidden_size": 2048, "num_attention_heads": 16,
         "num_key_value_heads": 4, "intermediate_size": 6144, "vocab_size": 32000,
         "hidden_act": "silu", "max_position_embeddings": 8192, "tie_word_embeddings": False}
TABLES = 2 * 32000 * 2048
ATTENTION = 2048 * (2 * 2048 + 2 * 512)
MLP = 3 * 2048 * 6144
EXPERT = 3 * 2048 * 1024
EXPERTS = {"num_experts": 16, "num_experts_per_tok": 2, "moe_intermediate_size": 1024}


def checked(config, *changes):
    return json.loads(check_config(config, *changes).stdout)


def model_keys(config, *changes):
    return checked(config, *changes)["scenario"].partition("[workload.model]\n")[2].split("\n\n")[0]


def test_every_family_has_the_size_that_transformers_gives_it():
    wrong = [(case, size) for case in CASES
             if (size := checked(case["config"])["workload"]["parameters"])
             != pytest.approx(case["parameters"], rel=SIZE_TOLERANCE)]
    assert wrong == []


def test_every_section_of_the_table_has_a_case():
    table = (ROOT / "src" / "workload" / "config" / "families.inc").read_text()
    tried = {case["config"]["model_type"] for case in CASES} | {"nemotron-nas"}
    sections = [names.split() for names in re.findall(r"^\[([^:\]]+)", table, re.MULTILINE)]
    assert len(sections) > 100
    assert [names for names in sections if tried.isdisjoint(names)] == []


@pytest.mark.parametrize("layers", [
    {"model_type": "qwen3_moe", "mlp_only_layers": [0, 1, 5]},
    {"moe_layer_freq": [0, 0, 1, 1, 1, 0, 1, 1]},
    {"first_k_dense_replace": 3},
    {"mlp_layer_types": ["sparse"] * 5 + ["dense"] * 3},
])
def test_layers_without_experts_may_be_named_in_any_way(layers):
    workload = checked(SMALL | EXPERTS | layers)["workload"]
    common = TABLES + 8 * ATTENTION + 3 * MLP
    assert workload["parameters"] == pytest.approx(common + 5 * 16 * EXPERT, rel=1e-3)
    assert workload["active_parameters"] == pytest.approx(common + 5 * 2 * EXPERT, rel=1e-3)


def test_blocks_that_differ_are_counted_one_by_one():
    blocks = [{"attention": {"n_heads_in_group": 4}, "ffn": {"ffn_mult": 4.5}},
              {"attention": {"no_op": True}, "ffn": {"ffn_mult": 2.25}},
              {"attention": {"replace_with_linear": True}, "ffn": {"no_op": True}},
              {"attention": {"n_heads_in_group": 1}, "ffn": {"ffn_mult": 4.5}}]
    config = SMALL | {"model_type": "nemotron-nas", "block_configs": 2 * blocks}
    assert checked(config)["workload"]["parameters"] == pytest.approx(
        TABLES + 2 * (ATTENTION + 5 * 2048 ** 2 + 2.5 * MLP), rel=1e-4)


def test_a_window_saves_the_flops_of_the_keys_beyond_it():
    def flops(window):
        config = SMALL | {"model_type": "mistral", "sliding_window": window}
        return checked(config, "sequence=65536")["workload"]["flops_per_token"]

    weights = 6 * (8 * (ATTENTION + MLP) + TABLES / 2)
    assert flops(1024) == pytest.approx(weights + 8 * 12 * 2048 * 1024, rel=1e-3)
    assert flops(None) == pytest.approx(weights + 8 * 12 * 2048 * 65536, rel=1e-3)


@pytest.mark.parametrize("config", [
    {"model_type": family} for family in ["gemma3n", "jamba", "zamba2", "deepseek_v4", "mamba"]
] + [{"model_type": "nemotron_h", "num_nextn_predict_layers": 1}], ids=lambda c: c["model_type"])
def test_the_printed_keys_hold_the_whole_model(config):
    check = checked(config)
    Path("alone.toml").write_text(check["scenario"])
    assert json.loads(faultline("check", "alone.toml", "--json").stdout) == check


def test_a_module_of_multi_token_prediction_has_its_own_layers():
    def sizes(pattern, **more):
        return checked({"model_type": "nemotron_h", "hybrid_override_pattern": pattern} | more)[
            "workload"]

    module = sizes("MEM", num_nextn_predict_layers=1, mtp_hybrid_override_pattern="*E")
    assert module["parameters"] == sizes("MEM")["parameters"]
    assert module["mtp_parameters"] == pytest.approx(
        sizes("MEM*E")["parameters"] - sizes("MEM")["parameters"] + 2 * 4096 ** 2, rel=1e-4)


@pytest.mark.parametrize("family, key, name, value", [
    ("deepseek_v3", "layers", "num_hidden_layers", 80),
    ("deepseek_v3", "dense_layers", "first_k_dense_replace", 1),
    ("deepseek_v3", "mtp_layers", "num_nextn_predict_layers", 0),
    ("gemma3_text", "window", "sliding_window", 256),
    ("gpt_oss", "experts", "num_local_experts", 32),
    ("jamba", "hidden", "hidden_size", 2048),
    ("mixtral", "ffn", "intermediate_size", 1024),
    ("qwen3_next", "layers", "num_hidden_layers", 7),
])
def test_a_key_acts_as_if_the_file_had_its_value(family, key, name, value):
    with_key = checked({"model_type": family}, f"{key}={value}")["workload"]
    assert with_key == checked({"model_type": family, name: value})["workload"]
    assert with_key != checked({"model_type": family})["workload"]


def test_a_key_wins_in_every_kind_and_a_kinds_key_in_that_kind():
    config = {"model_type": "gemma3n_text", "num_hidden_layers": 2, "num_kv_shared_layers": 0,
              "intermediate_size": [1024, 2048]}
    assert re.findall(r"ffn = (\d+)", model_keys(config, "ffn=512")) == ["512"]
    assert "a = { heads = 4 }, b = { ffn = 2048 }" in model_keys(config, "kinds.a.heads=4")


@pytest.mark.parametrize("config, message", [
    (SMALL | {"model_type": "internlm2"}, '"internlm2", a family whose layers we do not know'),
    (SMALL | {"model_type": "qwen3moe"}, 'such as "qwen3_moe"'),
    ({"model_type": "llava", "text_config": SMALL | {"model_type": "new"}}, '"new", a family'),
    ({"model_type": "new_vl", "text_config": SMALL}, '"new_vl", a family'),
    (SMALL | {"mamba_d_state": 16}, 'layers in an unknown way, with "mamba_d_state"'),
    (SMALL | {"layer_types": ["linear_attention"] * 8}, 'has layer_types = "linear_attention"'),
    (SMALL | EXPERTS | {"model_type": "mistral"}, "experts in an unknown way"),
    ({"model_type": "bart", "is_encoder_decoder": True,
      "architectures": ["BartForConditionalGeneration"]}, "an encoder and a decoder"),
    ({"model_type": "gemma2", "layer_types": ["full_attention"]}, "each of the 26 layers"),
    ({"model_type": "jamba", "attn_layer_period": 0}, "attn_layer_period = 0; make it at least 1"),
    ({"model_type": "nemotron_h", "hybrid_override_pattern": "MX"}, "use M, *, - or E"),
    ({"model_type": "nemotron_h", "hybrid_override_pattern": "M" * 2001}, "past the limit"),
    ({"model_type": "dots1"}, "has no num_experts"),
    ({"model_type": "llama", "num_hidden_layers": 1e9}, "num_hidden_layers: 1"),
    ({"model_type": "llama", "per_layer_config": {"3": {"skip": ["mlp"]}}}, 'has skip = ["mlp"]'),
    ({"model_type": "llama", "per_layer_config": {"3": {"hidden_size": 64}}}, "layer to layer"),
    ({"model_type": "gemma3n_text", "num_hidden_layers": 60,
      "intermediate_size": list(range(1, 61))}, "more than 52 kinds"),
], ids=range(17))
def test_what_cannot_be_modelled_is_named(config, message):
    lines = check_config(config, status=2).stderr.splitlines()
    assert len(lines) == 1 and "workload.model.config" in lines[0] and message in lines[0]


@pytest.mark.parametrize("changes, message", [
    (["pattern=ab", "kinds={ a = {} }"], "pattern: has the letter b, which is no kind"),
    (["pattern=a-b"], "write one letter for each layer"),
    (["kinds={ a = {} }"], "pattern: missing"),
    (["pattern=a", "kinds={ local = {} }"], "kinds.local: is not one letter"),
    (["pattern=a", "kinds.a.windw=4"], "did you mean window?"),
    (["pattern=a", "kinds.a.kv_heads=5"], "kinds.a.kv_heads: 5 does not divide the 16 heads"),
    (["recurrence=mamba"], "state_heads: missing"),
    (["mlp=both", "active_experts=2"], "experts: missing"),
])
def test_keys_that_do_not_make_a_model_are_named(changes, message):
    assert message in check_config(SMALL, *changes, status=2).stderr

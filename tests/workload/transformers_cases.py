"""Writes config.json files for every family that transformers can build, with their true sizes.

It needs transformers and PyTorch but no weights, and takes a few minutes. See model_sizes.py.
"""

import dataclasses
import itertools
import json
import re
import sys
import tempfile
import warnings

import torch
import transformers
from torch.utils.flop_counter import FlopCounterMode
from transformers import CONFIG_MAPPING, AutoModelForCausalLM, AutoModelForImageTextToText
from transformers.models.auto.modeling_auto import MODEL_FOR_CAUSAL_LM_MAPPING_NAMES as CAUSAL

TOKENS = 64  # of the pass whose FLOPs PyTorch counts
WRAPPERS = ["chameleon", "glm4v", "glm4v_moe", "llava", "mistral3", "mistral4", "qwen2_vl",
            "qwen2_5_vl", "qwen3_vl", "qwen3_vl_moe"]
NOT_TEXT = re.compile("vision|visual|audio|image|multi_modal|vqmodel|embed_tokens_extend")
NO_SIZE = re.compile("token_id|token_index|dropout|use_cache|^output_(hid|att)|return_dict|chunk_"
                     "size_|_tp$|to_keep|router_logits|is_encoder_decoder|kernels|mambapy|"
                     "bidirectional")
WIDTH = re.compile("(hidden|mediate)_size$|^d_model|^n_embd|_dim$|_rank$")
LAYERS = ["decoder_layers", "num_decoder_layers", "num_layers", "n_layer", "n_layers",
          "num_blocks", "num_hidden_layers"]
HYBRID = ["linear_attention", "hybrid"] * 4
QSA = dict(indexer_n_heads=4, indexer_kv_heads=1, indexer_head_dim=256, indexer_budget=2048,
           indexer_compress_ratio=4)
ASSISTANT = dict(num_hidden_layers=4, hidden_size=256, hidden_size_per_layer_input=0,
                 vocab_size_per_layer_input=0)

# Without these, transformers cannot build the family.
NEEDED = {
    "chameleon": dict(vocabulary_map={}),
    "cohere_compass_text": dict(rope_parameters={"full_attention": {
        "rope_type": "default", "rope_theta": 1e4, "mrope_section": [16, 24, 24]}}),
    "dbrx": dict(attn_config={"rope_theta": 1e4, "clip_qkv": 8.0}),
    "dots1": dict(n_routed_experts=16, num_experts_per_tok=2, n_shared_experts=1),
    "gemma4_assistant": dict(text_config=ASSISTANT),
    "gemma4_unified_assistant": dict(text_config={"num_hidden_layers": 4, "hidden_size": 256}),
    "hunyuan_v1_dense": dict(head_dim=128),
    "hunyuan_v1_moe": dict(head_dim=128),
    "lfm2_moe": dict(num_hidden_layers=8, layer_types=["conv", "full_attention"] * 4),
    "ministral": dict(head_dim=128),
    "mistral3": dict(tie_word_embeddings=False, text_config={"model_type": "mistral"}),
    "nemotron": dict(num_key_value_heads=8),
    "qwen4_exp": dict(text_config=QSA),
    "qwen4_exp_text": QSA,
    "reformer": dict(is_decoder=True),
}

# What no change of one number reaches: lists, inner tables, and the names of older files.
SPECIAL = [
    ("axk2", dict(first_k_dense_replace=3, moe_layer_freq=2)),
    ("bamba", dict(attn_layer_indices=[9, 18, 27])),
    ("blt", dict(global_config={"hidden_size": 4096, "num_hidden_layers": 32},
                 encoder_config={"hidden_size": 1280}, decoder_config={"hidden_size": 1280})),
    ("bloom", dict(n_embed=1024, n_layer=24)),
    ("cohere2_moe", dict(first_k_dense_replace=3, prefix_dense_intermediate_size=4096)),
    ("dbrx", dict(attn_config={"rope_theta": 1e4, "kv_n_heads": 8},
                  ffn_config={"ffn_hidden_size": 1024, "moe_num_experts": 16, "moe_top_k": 4})),
    ("deepseek_v3", dict(q_lora_rank=None, num_attention_heads=16)),
    ("deepseek_v4", dict(num_hidden_layers=6, compress_ratios=[0, 0, 4, 128, 4, 128, 0])),
    ("exaone4", dict(num_hidden_layers=4, sliding_window_pattern="LLLG",
                     layer_types=["sliding_attention"] * 3 + ["full_attention"])),
    ("falcon", dict(new_decoder_architecture=True, hidden_size=8192, num_attention_heads=128,
                    num_kv_heads=8)),
    ("gemma3", dict(tie_word_embeddings=False)),
    ("gemma3n_text", dict(num_hidden_layers=5, num_kv_shared_layers=0,
                          intermediate_size=[1024, 2048, 2048, 8192, 512])),
    ("gemma4_text", dict(enable_moe_block=True, num_experts=128, top_k_experts=8,
                         moe_intermediate_size=704, attention_k_eq_v=True, global_head_dim=384,
                         num_global_key_value_heads=2, hidden_size_per_layer_input=0)),
    ("gemma4_text", dict(num_kv_shared_layers=12, use_double_wide_mlp=True)),
    ("glm_moe_dsa", dict(index_topk_freq=4, n_routed_experts=8)),
    ("gpt_neo", dict(num_layers=6, attention_types=[[["local", "local", "global"], 2]])),
    ("granitemoehybrid", dict(num_hidden_layers=4, num_local_experts=0, num_experts_per_tok=0,
                              layer_types=["mamba", "mamba", "attention", "mamba"])),
    ("hunyuan_v1_moe", dict(num_hidden_layers=2, num_experts=64, moe_topk=[8, 8])),
    ("inkling_text", dict(dense_mlp_idx=2, dense_intermediate_size=4096, local_layer_ids=[0, 3],
                          n_routed_experts=8)),
    ("kimi_linear", dict(num_hidden_layers=4, num_experts=8, linear_attn_config={
        "full_attn_layers": [4], "kda_layers": [1, 2, 3], "head_dim": 64, "num_heads": 16})),
    ("laguna", dict(num_hidden_layers=2, num_attention_heads_per_layer=[48, 64],
                    gating="per-element", layer_types=["full_attention", "sliding_attention"])),
    ("lfm2", dict(full_attn_idxs=[2, 5, 8], block_ff_dim=6656, block_ffn_dim_multiplier=1.3)),
    ("llama4_text", dict(moe_layers=[1, 7, 8])),
    ("minimax_m3_vl_text", dict(num_hidden_layers=3, moe_layer_freq=[0, 0, 1],
                                sparse_attention_config={"sparse_attention_freq": [0, 1, 1],
                                                         "sparse_num_index_heads": 16})),
    ("nemotron_h", dict(hybrid_override_pattern="M-M*EMEM", moe_latent_size=1024,
                        mamba_n_groups=4)),
    ("opt", dict(hidden_size=1024, num_attention_heads=16, word_embed_proj_dim=512)),
    ("qwen2", dict(use_sliding_window=True, max_window_layers=20)),
    ("qwen2_moe", dict(use_sliding_window=True, mlp_only_layers=[0, 5], decoder_sparse_step=2)),
    ("qwen2_5_vl", dict(hidden_size=2048, num_hidden_layers=36, num_attention_heads=16)),
    ("qwen3_next", dict(full_attention_interval=3, mlp_only_layers=[1])),
    ("qwen4_exp_text", dict(ple_layer_ids=[2], eos_token_id=1)),
    ("recurrent_gemma", dict(block_types=["recurrent", "attention"])),
    ("smollm3", dict(use_sliding_window=True, sliding_window=512)),
    ("xmod", dict(languages=["en_XX", "de_DE", "fr_XX"])),
    ("zamba", dict(num_hidden_layers=8, layers_block_type=HYBRID)),
    ("zamba2", dict(num_hidden_layers=8, layers_block_type=HYBRID, num_mem_blocks=2,
                    use_shared_attention_adapter=True)),
]


def config_of(file):
    with tempfile.NamedTemporaryFile("w") as text:
        json.dump(file, text)
        text.flush()
        return CONFIG_MAPPING[file["model_type"]].from_json_file(text.name)


def built(file, **options):
    config = config_of(file)
    with torch.device("meta"):
        if config.model_type.startswith("musicgen"):
            name = type(config).__name__.replace("DecoderConfig", "ForCausalLM")
            return getattr(transformers, name)(config)
        auto = AutoModelForCausalLM if config.model_type in CAUSAL else AutoModelForImageTextToText
        return auto.from_config(config, **options)


def windows_of(config):
    """The window of each layer that has one, as the config states it."""
    window = getattr(config, "sliding_window", None) or getattr(config, "window_size", None)
    kinds = getattr(config, "layer_types", None) or getattr(config, "attention_layers", None)
    if config.model_type == "recurrent_gemma":
        kinds = ["local" for kind in config.layers_block_type if kind == "attention"]
    if config.model_type == "minimax":
        kinds = ["local" for kind in kinds if kind == "full_attention"]
    if config.model_type == "reformer":  # each chunk sees itself and the one before
        return [2 * getattr(config, f"{kind}_attn_chunk_length") for kind in config.attn_layers]
    if config.model_type == "deepseek_v4" or not kinds:
        return [window] * config.num_hidden_layers if window else []
    sizes = [window if re.search("sliding|local", kind) else
             config.attention_chunk_size if "chunked" in kind else None for kind in kinds]
    return [size for size in sizes if size]


def forward_flops(file):
    """Of one token, as PyTorch counts them; None if a pass needs real values."""
    for experts, cache in itertools.product(["batched_mm", "eager"], [True, False]):
        try:
            model = built(file, attn_implementation="eager", experts_implementation=experts).eval()
            tokens = torch.zeros((1, TOKENS), dtype=torch.long, device="meta")
            with FlopCounterMode(display=False) as counter:
                model(input_ids=tokens, use_cache=cache)
            return counter.get_total_flops() / TOKENS
        except Exception:
            continue
    return None


def write_case(variant, file, flops=False):
    """Returns the config as transformers has completed it, or None if it refuses the file."""
    try:
        model = built(file)
    except Exception:
        return None
    text = sum(weights.numel() for name, weights in model.named_parameters()
               if not NOT_TEXT.search(name))
    config = model.config if model.config.is_encoder_decoder else model.config.get_text_config()
    case = {"variant": variant, "config": file, "parameters": text, "windows": windows_of(config)}
    if flops:
        case |= {"tokens": TOKENS, "forward_flops": forward_flops(file)}
    print(json.dumps(case), flush=True)
    return config_of(file)


def saved(config):
    return json.loads(config.to_json_string())


def other_values(name, value):
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, int) and re.search("key_value_heads|kv_heads|per_tok|moe_topk", name):
        return [1]  # more than all heads or all experts could be built, but not run
    if isinstance(value, int) or isinstance(value, float) and "factor" in name:
        return [2 * value] if value > 0 else [2]
    if value is None and re.search("_size$|_dim$|_rank$|_heads$|_width$|window$", name):
        return [2 if "heads" in name else 192]
    return []


def write_family(family):
    sparse = {"model_type": family} | NEEDED.get(family, {})
    config = write_case("sparse", sparse)
    if config is None:
        print(f"transformers cannot build {family}", file=sys.stderr)
        return
    write_case("saved", saved(config))
    inner = getattr(config, "text_config", None)
    stated = saved(inner or config)
    fields = {field.name: stated.get(field.name) for field in dataclasses.fields(inner or config)
              if not NO_SIZE.search(field.name) and field.name in stated}

    def changed(file, changes):
        return file | ({"text_config": file.get("text_config", {}) | changes} if inner else changes)

    hidden = next((name for name in ["hidden_size", "n_embd", "d_model"] if name in fields), None)
    if hidden:
        write_case("edited", changed(saved(config), {hidden: 2 * fields[hidden]}))
    fewer = changed(sparse, {name: 8 for name in LAYERS if name in fields})
    if not write_case("fewer layers", fewer, flops=True):
        fewer = sparse
        write_case("all layers", fewer, flops=True)
    small = changed(fewer, {name: value // 4 for name, value in fields.items()
                            if WIDTH.search(name) and type(value) is int})
    if resized := write_case("small", small):
        write_case("small, saved", saved(resized))
    if inner and inner.model_type in CAUSAL:
        return
    for name, value in fields.items():
        for other in other_values(name, 8 if name in LAYERS else value):
            write_case(f"{name} = {other}", changed(fewer, {name: other}))


def main():
    warnings.simplefilter("ignore")
    transformers.logging.set_verbosity(transformers.logging.CRITICAL)
    families = sys.argv[1:] or [*CAUSAL, *WRAPPERS]
    for family in families:
        write_family(family + "_decoder" if family.startswith("musicgen") else family)
    for family, changes in SPECIAL:
        if family not in families:
            continue
        file = {"model_type": family} | NEEDED.get(family, {}) | changes
        if config := write_case("special", file):
            write_case("special, saved", saved(config))
        else:
            print(f"transformers cannot build {file}", file=sys.stderr)


if __name__ == "__main__":
    main()

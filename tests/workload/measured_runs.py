"""Reads a table of measured step times. docs/validation.md describes its columns."""

import csv

from published_runs import Run


def llama3(layers, hidden, heads, ffn, kv_heads=8):
    return {"layers": layers, "hidden": hidden, "heads": heads, "kv_heads": kv_heads, "ffn": ffn,
            "gated": True, "vocabulary": 128256, "tied_embeddings": False}


def mpt(layers, hidden, heads):
    return {"layers": layers, "hidden": hidden, "heads": heads, "vocabulary": 50368}


def qwen3(layers, hidden, heads, expert_ffn):
    return {"layers": layers, "hidden": hidden, "heads": heads, "kv_heads": 4, "head_size": 128,
            "gated": True, "experts": 128, "active_experts": 8, "expert_ffn": expert_ffn,
            "vocabulary": 151936, "tied_embeddings": False}


def nemotron3(pattern, **keys):
    """M is a Mamba-2 layer, A is attention and E has experts."""
    return {"layers": len(pattern), "pattern": pattern, "heads": 32, "kv_heads": 2,
            "head_size": 128, "state_head_size": 64, "state_size": 128, "state_groups": 8,
            "convolution": 4, "vocabulary": 131072, "tied_embeddings": False,
            "kinds.M.recurrence": "mamba2", "kinds.M.mlp": "none", "kinds.A.mlp": "none",
            "kinds.E.attention": False} | keys


# From each model's config.json or paper. Of Nemotron 3 Super's pattern only the counts are its own.
MODELS = {
    "llama3-8b": llama3(32, 4096, 32, 14336),
    "llama3-70b": llama3(80, 8192, 64, 28672),
    "llama3-405b": llama3(126, 16384, 128, 53248),
    "llama3-405b-kv16": llama3(126, 16384, 128, 53248, kv_heads=16),
    "gpt3-175b": {"layers": 96, "hidden": 12288, "heads": 96, "vocabulary": 51200},
    "nemotron4-340b": {"layers": 96, "hidden": 18432, "heads": 96, "kv_heads": 8,
                       "vocabulary": 256000, "tied_embeddings": False},
    "mpt-1b": mpt(24, 2048, 16),
    "mpt-3b": mpt(32, 2560, 20),
    "mpt-7b": mpt(32, 4096, 32),
    "mpt-13b": mpt(40, 5120, 40),
    "mpt-30b": mpt(48, 7168, 56),
    "mpt-70b": mpt(80, 8192, 64),
    "deepseek-v3": {"layers": 61, "hidden": 7168, "heads": 128, "head_size": 128, "rotary_size": 64,
                    "kv_rank": 512, "query_rank": 1536, "ffn": 18432, "gated": True,
                    "dense_layers": 3, "experts": 256, "active_experts": 8, "expert_ffn": 2048,
                    "shared_ffn": 2048, "mtp_layers": 1, "vocabulary": 129280,
                    "tied_embeddings": False},
    "gpt-oss-120b": {"layers": 36, "hidden": 2880, "heads": 64, "kv_heads": 8, "head_size": 64,
                     "gated": True, "experts": 128, "active_experts": 4, "expert_ffn": 2880,
                     "pattern": "ab", "kinds.a.window": 128, "kinds.b.window": 0,
                     "vocabulary": 201088, "tied_embeddings": False},
    "qwen3-30b-a3b": qwen3(48, 2048, 32, 768),
    "qwen3-235b-a22b": qwen3(94, 4096, 64, 1536),
    "nemotron3-nano": nemotron3("MEMEMAEMEMEMAEMEMEMAEMEMEMAEMEMEMAEMEMEMEMAEMEMEMEME", hidden=2688,
                                state_heads=64, experts=128, active_experts=6, expert_ffn=1856,
                                shared_ffn=3712),
    "nemotron3-super": nemotron3(8 * "MEMEMEMAEME", hidden=4096, state_heads=128, experts=512,
                                 active_experts=22, expert_ffn=2688, expert_hidden=1024,
                                 shared_ffn=5376, mtp_layers=1, mtp_pattern="AE"),
}
H100_500W = {"gpu": "H100", "hardware.watts": 500, "hardware.memory_gib": 96,
             "hardware.memory_gb_s": 2400}


def keys_of(row):
    tensor, pipeline, context = (int(row[column]) for column in ("tp", "pp", "cp"))
    keys = {"software": row["software"], "gpu": row["gpu"],
            "precision": row["precision"].removeprefix("nv"), "recompute": row["recompute"],
            "global_batch": int(row["gbs"]), "micro_batch": int(row["mbs"]),
            "model.sequence": int(row["seq"]), "parallel.tensor": tensor,
            "parallel.pipeline": pipeline, "parallel.context": context,
            "parallel.data": int(row["gpus"]) // (tensor * pipeline * context),
            "parallel.chunks": int(row["vp"]), "parallel.expert": int(row["ep"]),
            "parallel.zero": int(row["zero"]), "parallel.layer_overlap": row["tp_overlap"] == "1"}
    keys |= {f"model.{key}": value for key, value in MODELS[row["model"]].items()}
    if "w/o MTP" in row["note"]:
        keys["model.mtp_layers"] = 0
    return keys | (H100_500W if row["gpu"] == "H100-500W" else {})


def measured_runs(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return [Run(row["software"], "{model} on {gpus} {gpu}, {precision}".format(**row),
                    float(row["step_s"]), keys_of(row), fitted=True)
                for row in csv.DictReader(file)]

"""Compares the models that Faultline reads with those that transformers builds.

    micromamba create -p hf -c conda-forge python=3.12 transformers=5.17 pytorch-cpu pillow timm
    hf/bin/python tests/workload/transformers_cases.py > cases.jsonl
    python3 tests/workload/model_sizes.py cases.jsonl

With --keep it also rewrites family_sizes.jsonl, the part of the cases that the tests use.
"""

import json
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))
from program import faultline  # noqa: E402

KEPT = Path(__file__).with_name("family_sizes.jsonl")
SIZE_TOLERANCE = 0.005
FLOPS_TOLERANCE = 0.03

# Where we differ from transformers on purpose, or cannot follow it.
DIFFERENCES = {
    "cpmant, fewer layers": "it adds 32 tokens of prompt to the short sequence",
    "llama4, fewer layers": "transformers sends every token through every expert",
    "llama4_text, fewer layers": "transformers sends every token through every expert",
    "mllama, fewer layers": "without an image it skips the layers of cross-attention",
    "prophetnet, fewer layers": "its two further streams of prediction are not modelled",
    "mpt, expansion_ratio = 8": "transformers ignores the ratio, which MPT's own code uses",
    "xlstm, edited": "hidden_size contradicts embedding_dim",
    "xlstm, embedding_dim = 8192": "hidden_size contradicts embedding_dim",
} | {f"helium, {variant}": "the heads no longer fit its square output matrix, so it cannot run"
     for variant in ["edited", "hidden_size = 5120", "num_attention_heads = 40", "head_dim = 256"]}

SCENARIO = """cluster.nodes = 1
job.work = "1 d"
checkpoint = { interval = "1 h", cost = "1 min" }
[workload]
gpu = "H100"
global_batch = 1
step_time = "1 s"
hardware.memory_gib = 1e9
model.config = "config.json"
"""


def check_config(config, *changes, status=0):
    """The finished `faultline check --json` of a model, on a GPU that any model fits."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "config.json").write_text(json.dumps(config))
        Path(folder, "model.toml").write_text(SCENARIO)
        options = [f"--set=workload.model.{change}" for change in changes]
        return faultline("check", Path(folder, "model.toml"), "--json", *options, status=status)


def layers_in(scenario):
    """The keys of each layer of a resolved scenario."""
    import tomllib
    model = tomllib.loads(scenario)["workload"]["model"]
    pattern = model.get("pattern", " ")
    return [model | model.get("kinds", {}).get(pattern[layer % len(pattern)], {})
            for layer in range(model["layers"])]


def windows_in(scenario):
    sizes = [layer.get("window") or layer.get("attention_chunk") for layer in layers_in(scenario)
             if layer.get("attention", "recurrence" not in layer)]
    return [size for size in sizes if size]


def errors_of(case):
    check = json.loads(check_config(case["config"]).stdout)
    errors = {"size": check["workload"]["parameters"] / case["parameters"] - 1}
    if "windows" in case:
        errors["windows"] = float(windows_in(check["scenario"]) != case["windows"])
    if case.get("forward_flops"):
        short = check_config(case["config"], f"sequence={case['tokens']}", "mtp_layers=0")
        flops = json.loads(short.stdout)["workload"]["flops_per_token"]
        errors["flops"] = flops / 3 / case["forward_flops"] - 1
    return errors


def main():
    cases = [json.loads(line) for line in Path(sys.argv[1]).read_text().splitlines()]
    tolerances = {"size": SIZE_TOLERANCE, "windows": 0, "flops": FLOPS_TOLERANCE}
    found = {what: [] for what in tolerances}
    refused = faults = 0
    for case in cases:
        name = f"{case['config']['model_type']}, {case['variant']}"
        try:
            errors = errors_of(case)
        except AssertionError as refusal:
            refused += 1
            print(f"{name}: {str(refusal).strip()}")
            continue
        for what, error in errors.items():
            wrong = abs(error) > tolerances[what]
            if wrong:
                print(f"{name}: {what} off by {error:+.2%}: {DIFFERENCES.get(name, 'WRONG')}")
            found[what].append(abs(error))
            faults += wrong and name not in DIFFERENCES
    families = {case["config"]["model_type"] for case in cases}
    print(f"{len(cases)} files of {len(families)} families, {refused} refused")
    for what, errors in found.items():
        right = [error for error in errors if error <= tolerances[what]]
        print(f"{what}: {len(right)} of {len(errors)} within {max(right, default=0):.2%}")
    if "--keep" in sys.argv:
        KEPT.write_text("".join(
            json.dumps({name: case[name] for name in ["config", "parameters"]}) + "\n"
            for case in cases if case["variant"] in ["sparse", "small", "special"]))
    return 1 if refused or faults else 0


if __name__ == "__main__":
    sys.exit(main())

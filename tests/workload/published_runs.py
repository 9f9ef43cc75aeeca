"""Step times from papers. Run it for the built model's errors; calibrate.py fits the model."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))
from program import faultline  # noqa: E402


@dataclass
class Run:
    source: str
    name: str
    seconds: float
    keys: dict
    fitted: bool = False

    def scenario(self):
        lines = [f"workload.{key} = {json.dumps(value)}" for key, value in self.keys.items()]
        return "\n".join(["cluster.nodes = 4096", "run.horizon = '1 d'", *lines])

    def error(self):
        done = faultline("check", "/dev/stdin", "--json", input=self.scenario())
        return json.loads(done.stdout)["workload"]["step_seconds"] / self.seconds - 1


def gpt(layers, hidden, heads, batch, micro_batch, tensor, pipeline, data, chunks=1):
    return {"gpu": "A100", "recompute": "full", "global_batch": batch, "micro_batch": micro_batch,
            "model.layers": layers, "model.hidden": hidden, "model.heads": heads,
            "model.sequence": 2048, "model.vocabulary": 51200, "parallel.tensor": tensor,
            "parallel.pipeline": pipeline, "parallel.data": data,
            "parallel.schedule": "interleaved", "parallel.chunks": chunks}


def korthikanti():
    """arXiv 2205.05198, Table 5, in seconds."""
    for name, keys, full, selective in [
        ("22B", gpt(48, 6144, 64, 4, 4, 8, 1, 1), 1.42, 1.10),
        ("175B", gpt(96, 12288, 96, 64, 1, 8, 8, 1, 3), 18.13, 13.75),
        ("530B", gpt(105, 20480, 128, 280, 1, 8, 35, 1, 3), 49.05, 37.83),
        ("1T", gpt(128, 25600, 160, 512, 1, 8, 64, 1), 94.42, 71.49),
    ]:
        for recompute, seconds in [("full", full), ("selective", selective)]:
            yield Run("Korthikanti", f"{name}, {recompute}", seconds,
                      keys | {"recompute": recompute}, fitted=True)


def narayanan_run(source, name, tflops, keys, fitted=False):
    """The paper gives TFLOP/s by its equation 3, which counts the recomputation."""
    layers, hidden = keys["model.layers"], keys["model.hidden"]
    flops = 96 * keys["global_batch"] * 2048 * layers * hidden**2 * (
        1 + 2048 / (6 * hidden) + 51200 / (16 * layers * hidden))
    gpus = keys["parallel.tensor"] * keys["parallel.pipeline"] * keys["parallel.data"]
    return Run(source, f"{name} on {gpus}", flops / gpus / tflops / 1e12, keys, fitted)


def narayanan():
    """arXiv 2104.04473. Table 1's micro-batches and chunks are in Megatron-LM's examples/sc21."""
    for name, tflops, keys in [
        ("1.7B", 137, gpt(24, 2304, 24, 512, 16, 1, 1, 32)),
        ("3.6B", 138, gpt(30, 3072, 32, 512, 16, 2, 1, 32)),
        ("7.5B", 142, gpt(36, 4096, 32, 512, 16, 4, 1, 32)),
        ("18B", 135, gpt(40, 6144, 48, 1024, 8, 8, 1, 32)),
        ("39B", 138, gpt(48, 8192, 64, 1536, 4, 8, 2, 32)),
        ("76B", 140, gpt(60, 10240, 80, 1792, 2, 8, 4, 32, 3)),
        ("145B", 148, gpt(80, 12288, 96, 2304, 2, 8, 8, 24, 2)),
        ("310B", 155, gpt(96, 16384, 128, 2160, 1, 8, 16, 15, 2)),
        ("530B", 163, gpt(105, 20480, 128, 2520, 1, 8, 35, 9, 3)),
        ("1T", 163, gpt(128, 25600, 160, 3072, 1, 8, 64, 6)),
    ]:
        yield narayanan_run("Narayanan 1", name, tflops, keys, fitted=True)
    # Table 2 does not say whether it interleaves. Its rates fall as the bubble of 1F1B grows.
    for data, tflops in [(4, 153), (8, 149), (16, 141)]:
        yield narayanan_run("Narayanan 2", "175B", tflops, gpt(96, 12288, 96, 1536, 1, 8, 12, data))
    for data, tflops in [(2, 171), (4, 167), (8, 159)]:
        yield narayanan_run("Narayanan 2", "530B", tflops,
                            gpt(105, 20480, 128, 2240, 1, 8, 35, data))
    for data, tflops in [(384, 144), (768, 88), (1536, 44)]:
        yield narayanan_run("Narayanan 2, ZeRO 3", "175B", tflops,
                            gpt(96, 12288, 96, 1536, 1536 // data, 1, 1, data)
                            | {"parallel.zero": 3})


def llama():
    """arXiv 2407.21783, Table 4. Assumed: its TFLOP/s count the causal half of attention."""
    for context, data, sequence, batch, tflops in [
            (1, 64, 8192, 2048, 430), (1, 128, 8192, 2048, 400), (16, 8, 131072, 128, 380)]:
        keys = gpt(126, 16384, 128, batch, 1, 8, 16, data, 8) | {
            "gpu": "H100", "recompute": "none", "model.sequence": sequence,
            "model.vocabulary": 128256, "model.ffn": 53248, "model.gated": True,
            "model.kv_heads": 8, "model.tied_embeddings": False, "parallel.context": context,
            "parallel.zero": 2}
        flops = batch * sequence * 6 * (403.7e9 + 126 * 16384 * sequence)
        gpus = 128 * context * data
        yield Run("Llama 3", f"405B on {gpus}, {sequence} tokens", flops / gpus / tflops / 1e12,
                  keys)


def mpt():
    """The benchmarks of mosaicml/llm-foundry, in tokens/s: each size's run on the most H100s."""
    for name, rate, recompute, keys in [
        ("1B", 2841754, "none", gpt(24, 2048, 16, 1280, 20, 1, 1, 64)),
        ("3B", 1441663, "none", gpt(32, 2560, 20, 1152, 6, 1, 1, 64)),
        ("13B", 307209, "none", gpt(40, 5120, 40, 128, 2, 1, 1, 64)),
        ("30B", 73860, "full", gpt(48, 7168, 56, 1344, 14, 1, 1, 32)),
        ("70B", 66523, "full", gpt(80, 8192, 64, 2048, 8, 1, 1, 64)),
    ]:
        yield Run("MPT", f"{name} on {keys['parallel.data']}", keys["global_batch"] * 2048 / rate,
                  keys | {"gpu": "H100", "software": "fsdp", "recompute": recompute,
                          "model.vocabulary": 50368, "parallel.zero": 3})


def deepseek():
    """arXiv 2412.19437: 180,000 GPU-hours for 1e12 tokens."""
    keys = gpt(61, 7168, 128, 15360, 1, 1, 16, 128) | {
        "gpu": "H800", "recompute": "selective", "precision": "fp8", "optimizer_bytes": 8,
        "model.sequence": 4096, "model.vocabulary": 129280, "model.ffn": 18432, "model.gated": True,
        "model.tied_embeddings": False, "model.head_size": 128, "model.rotary_size": 64,
        "model.kv_rank": 512, "model.query_rank": 1536, "model.experts": 256,
        "model.active_experts": 8, "model.expert_ffn": 2048, "model.shared_ffn": 2048,
        "model.dense_layers": 3, "model.mtp_layers": 1, "parallel.expert": 64, "parallel.zero": 1,
        "parallel.schedule": "dualpipe"}
    yield Run("DeepSeek-V3", "671B on 2048", 15360 * 4096 / 1e12 * 180e3 * 3600 / 2048, keys)


RUNS = [*korthikanti(), *narayanan(), *llama(), *mpt(), *deepseek()]


def print_tables():
    groups = {}
    for run in RUNS:
        error = run.error()
        use = "fitted" if run.fitted else "held out"
        groups.setdefault((run.source, use), []).append(abs(error))
        print(f"{run.source:20} {run.name:30} {use:9} {run.seconds:7.2f} s {error:+7.1%}")
    print()
    for (source, use), errors in groups.items():
        print(f"{source:20} {use:9} {len(errors)} runs: "
              f"mean {mean(errors):.1%}, worst {max(errors):.1%}")


if __name__ == "__main__":
    print_tables()

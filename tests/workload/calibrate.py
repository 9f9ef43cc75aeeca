"""Fits the step model's constants, and finds each run's error when it is left out of the fit.

usage: calibrate.py RUNS.csv [PLOT.png]

It prints the constants and the errors as src/workload/calibration.cpp has them.
"""

import json
import re
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.optimize import least_squares

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))
from measured_runs import measured_runs  # noqa: E402
from program import BUILD  # noqa: E402
from published_runs import RUNS  # noqa: E402

# What each constant was thought to be before the fit, the standard deviation of its logarithm, and
# the most that it can be. These hold the constants that few runs tell apart to sensible values.
PRIORS = {
    "ampere_matmul": (0.8, 0.15, 1), "ampere_memory": (0.75, 0.3, 0.9),
    "hopper_matmul": (0.72, 0.15, 1), "hopper_attention": (0.55, 0.15, 1),
    "hopper_memory": (0.7, 0.3, 0.9), "blackwell_matmul": (0.65, 0.15, 0.8),
    "blackwell_attention": (0.45, 0.15, 0.7), "blackwell_memory": (0.6, 0.3, 0.9),
    "power_sensitivity": (0.35, 0.5, 0.9), "tile_overhead": (256, 0.7, 2048),
    "fp4_yield": (0.8, 0.15, 1), "cast_bytes": (4, 0.7, 32),
    "portable_attention": (0.6, 0.5, 1), "fsdp_attention": (0.6, 0.5, 1),
    "scan_bytes": (60, 0.7, 1000), "expert_efficiency": (0.7, 0.4, 1),
    "expert_traffic": (2, 0.7, 16),
    "launch_seconds": (3e-5, 1, 1e-3), "routing_seconds": (1e-3, 1, 0.1),
    "expert_seconds": (1e-5, 1, 1e-3), "tensor_overlap": (0.7, 0.3, 1),
    "other_overlap": (0.7, 0.3, 1), "replica_spread": (0.03, 0.5, 0.2),
}
CENTRE, WIDTH, MOST = np.array(list(PRIORS.values())).T

EXPERTS, EARLY, DENSE = "models with experts", "dense models with Megatron on A100", "dense models"
SCATTER = {EXPERTS: 0.08, EARLY: 0.03, DENSE: 0.04}  # an error beyond this counts only linearly


def kind_of(run):
    if "model.experts" in run.keys:
        return EXPERTS
    early = run.keys["gpu"] == "A100" and run.keys.get("software", "megatron") == "megatron"
    return EARLY if early else DENSE


@contextmanager
def step_model(runs):
    """The built-in constants, and a function from constants to each run's log error."""
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{index}.toml") for index in range(len(runs))]
        for file, run in zip(files, runs):
            file.write_text(run.scenario())
        with subprocess.Popen([BUILD / "tests" / "faultline-step-times", *files], text=True,
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE) as model:
            built_in = json.loads(model.stdout.readline() or sys.exit("a run was refused"))
            measured = np.array([run.seconds for run in runs])

            def errors(constants):
                print(json.dumps(dict(zip(PRIORS, constants))), file=model.stdin, flush=True)
                return np.log(json.loads(model.stdout.readline()) / measured)

            yield np.array([built_in[name] for name in PRIORS]), errors


def fit(errors, weights, start):
    """Robust least squares on the logarithms. A run of weight 0 has no say."""
    def residuals(logs):
        scaled = weights * errors(np.exp(logs))
        softened = scaled * np.sqrt(2 / (1 + np.sqrt(1 + scaled**2)))
        return np.concatenate([softened, (logs - np.log(CENTRE)) / WIDTH])

    return np.exp(least_squares(residuals, np.log(np.minimum(start, 0.999 * MOST)), x_scale=WIDTH,
                                bounds=(-np.inf, np.log(MOST)), ftol=1e-4, diff_step=1e-5).x)


def left_out_errors(errors, weights, constants, labels):
    """Each run's error after a fit without the runs that share its label."""
    found = errors(constants)
    for label in np.unique(labels[weights > 0]):
        out = labels == label
        found[out] = errors(fit(errors, np.where(out, 0, weights), constants))[out]
    return found


def print_errors(runs, fitted, left_out, unseen):
    groups = {}
    for index, run in enumerate(runs):
        print(f"{run.source:20} {run.name:42} {run.seconds:7.2f} s "
              f"{np.expm1(fitted[index]):+7.1%} {np.expm1(left_out[index]):+7.1%}")
        groups.setdefault(f"{run.source}, {kind_of(run)}", []).append(index)
        if run.fitted:
            groups.setdefault(f"all {kind_of(run)}", []).append(index)
    print("\nRuns; mean error in the fit; mean and worst left out; mean with its model left out")
    for name, members in sorted(groups.items()):
        inside, outside, new = np.abs(np.expm1([fitted, left_out, unseen]))[:, members]
        print(f"{name:58} {len(members):3} {inside.mean():6.1%} {outside.mean():6.1%} "
              f"{outside.max():6.1%} {new.mean():6.1%}")
    print()
    for kind in SCATTER:
        logs = left_out[groups[f"all {kind}"]]
        reach = 1.96 * np.sqrt(np.mean(logs**2))
        print(f'{{"{kind}", {len(logs)}, {np.abs(np.expm1(logs)).mean():.3f}, {np.exp(reach):.2f}}}'
              f"  // holds {np.sum(np.abs(logs) <= reach)}")


def plot(runs, left_out, path):
    measured = np.array([run.seconds for run in runs])
    figure = Figure(figsize=(9.6, 4.4), layout="constrained")
    times, errors = figure.subplots(1, 2)
    labels = np.array([kind_of(run) if run.fitted else "in no fit" for run in runs])
    for label, marker, colour in [(DENSE, "o", "#0072b2"), (EXPERTS, "^", "#d55e00"),
                                  (EARLY, "s", "#009e73"), ("in no fit", "x", "#444444")]:
        chosen = labels == label
        style = {"s": 20, "marker": marker, "color": colour, "alpha": 0.8}
        times.scatter(measured[chosen], (measured * np.exp(left_out))[chosen], label=label, **style)
        errors.scatter(measured[chosen], 100 * np.expm1(left_out[chosen]), **style)
    times.axline((1, 1), (10, 10), color="grey", linewidth=0.7)
    times.set(xscale="log", yscale="log", xlabel="measured step, s", ylabel="predicted step, s")
    times.yaxis.set_major_formatter("{x:g}")
    times.legend(frameon=False)
    errors.axhline(0, color="grey", linewidth=0.7)
    errors.set(xscale="log", xlabel="measured step, s", ylabel="error, %")
    for axes in (times, errors):
        axes.xaxis.set_major_formatter("{x:g}")
    figure.suptitle("Each run is predicted by a fit that left it out")
    figure.savefig(path, dpi=100)


def main(table, picture=None):
    runs = [*measured_runs(table), *RUNS]
    weights = np.array([run.fitted / SCATTER[kind_of(run)] for run in runs])
    with step_model(runs) as (built_in, errors):
        constants = np.array([float(f"{value:.3g}") for value in fit(errors, weights, CENTRE)])
        left_out = left_out_errors(errors, weights, constants, np.arange(len(runs)))
        models = np.array([re.split(r",| on |-kv", run.name)[0] for run in runs])
        print_errors(runs, errors(constants), left_out,
                     left_out_errors(errors, weights, constants, models))
    print()
    for name, value, before in zip(PRIORS, constants, built_in):
        print(f".{name} = {value:g}," + ("" if value == before else f"  // built in: {before:g}"))
    if picture:
        plot(runs, left_out, picture)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])

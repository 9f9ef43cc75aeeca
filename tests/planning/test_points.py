"""A point of a study has the very figures of a run, whatever mechanisms it mixes."""

import math
import random

import pytest
from program import run_json
from studies import ask, scenario

import faultline as package

CLUSTER = """
cluster = { nodes = 20, gpus_per_node = 2, nodes_per_rack = 4, racks_per_pod = 2 }
job = { nodes = 16, work = "40 h", deadline = "60 h" }
run.horizon = "120 h"
recovery.restart = { dist = "exponential", mean = "10 min" }
checkpoint.cost = "1 min"
failure.gpu = { unit = "gpu", mtbf = "600 h", repair = { dist = "exponential", mean = "6 h" } }
failure.host = { unit = "node", afr = 20, repair = "3 h" }
"""
# At most one of each list.
MECHANISMS = [
    ['run.warmup = "10 h"', 'run.warmup = "0 h"',
     'today = { work_done = "4 h", elapsed = "6 h", in_repair = 2, repair = "5 h" }'],
    ["repair.crews = 2"],
    ["lemons = { fraction = 0.2, factor = 3 }"],
    ['retirement = { faults = 2, window = "50 h", replace = "9 h" }'],
    ["locality.nodes = 4", 'elastic = { policy = "shrink", replica_nodes = 4 }'],
    ['spares = { cold = 1, cold_delay = "1 h", borrowed = 1 }'],
    ['ladder = { in_job = { time = "2 min", success = 0.7 }, requeue.time = "20 min" }'],
    ['checkpoint.memory = { interval = "10 min", cost = "2 s" }'],
    ["diagnosis.wrong_node = 0.2"],
    ["cost.gpu_hour = 2"],
    ['sla = { window = "20 h", level = "goodput", promise = 0.8, exclude = ["host"] }',
     'sla = { window = "20 h", level = "node_uptime", promise = 0.97 }'],
    ['failure.rack = { unit = "rack", mtbf = "500 h", repair = "4 h" }',
     'failure.rack = { unit = "rack", mtbf = "500 h", repair = "4 h", burst = 2 }'],
    ['failure.wear = { unit = "node", repair = "2 h", spread = 0.1, '
     'lifetime = { dist = "weibull", shape = 2, mean = "300 h" } }'],
    ['failure.odd = { unit = "node", mtbf = "400 h", effect = "slow", slowdown = 1.4, '
     'detect = "2 h", repair = "1 h" }',
     'failure.odd = { unit = "node", mtbf = "900 h", effect = "corrupt", detect = "2 h" }',
     'failure.odd = { unit = "node", every = "200 h", effect = "drain", repair = "1 h" }'],
]
# Changes within one mode take a short cut, so points of both kinds follow one another.
AXES = [("failure.gpu.mtbf", "300h", "900h"), ("failure.host.mtbf", "200h", "800h"),
        ("failure.host.repair", "1h", "20h"), ("failure.host.effect", "hang", "crash"),
        ("cluster.nodes", "19", "24"), ("job.work", "30h", "45h")]


def mix(seed):
    dice = random.Random(seed)
    interval = dice.choice(["optimal", "2 h"])
    lines = [dice.choice(each) for each in MECHANISMS if dice.random() < 0.4]
    scenario("\n".join([CLUSTER, f'checkpoint.interval = "{interval}"', *lines]))
    return dice


def run(*settings):
    summary = run_json("s.toml", "-n", 40, "--threads", 1, "--force",
                       *(f"--set={setting}" for setting in settings))
    return summary | {f"{group}.{name}": member for group in ("time", "failures", "time_by_mode")
                      for name, member in summary[group].items()}


@pytest.mark.parametrize("seed", range(12))
def test_a_point_of_a_sweep_or_a_comparison_is_a_run(seed):
    key, first, second = mix(seed).choice(AXES)
    alone = run(f"{key}={second}")
    ask("sweep", "s.toml", "-n", 40, "--vary", f"{key}={first},{second}")
    with package.open("s.sweep.h5") as result:
        names = [name for name in alone if f"{name}_low" in result.data and alone[name]]
        assert len(names) > 15
        for name in names:
            ours = [result.data[name + suffix].values[1] for suffix in ("", "_low", "_high")]
            ours = [None if math.isnan(each) else each for each in ours]  # as JSON has no NaN
            assert ours == [alone[name]["mean"], *alone[name]["ci95"]], name
    compared = ask("compare", "s.toml", "-n", 40, "--set-b", f"{key}={second}")["measures"]
    assert sum(compared[name]["b"] is not None for name in compared.keys() & alone.keys()) > 10
    for name in compared.keys() & alone.keys():
        assert (compared[name]["b"] or {}).items() <= (alone[name] or {}).items(), name


@pytest.mark.parametrize("seed", range(12, 15))
def test_a_variant_of_a_tornado_is_a_run(seed):
    dice = mix(seed)
    found = ask("tornado", "s.toml", "-n", 40)
    of_modes = [each for each in found["ranking"] if each["parameter"].startswith("failure.")]
    for lever in dice.sample(of_modes, 2):
        change = run(lever["higher"]["setting"])["goodput"]["mean"] - run()["goodput"]["mean"]
        assert lever["higher"]["goodput"]["mean"] == change


def test_a_point_with_no_steady_state_says_so_and_does_not_win():
    path = scenario("""
    cluster.nodes = 108
    job = { nodes = 100, work = "1 d", deadline = "1.2 d" }
    checkpoint.interval = "continuous"
    repair.crews = 6
    failure.n = { unit = "node", mtbf = "60 d", repair = { dist = "exponential", mean = "3 d" } }
    """)
    crews = ["-n", 200, "--vary", "repair.crews=3,6,12"]
    swept = ask("sweep", path, *crews)
    assert ["no_steady_state" in point for point in swept["points"]] == [True, False, False]
    assert any("1 of 3 points have no steady state" in text for text in swept["warnings"])
    chosen = ask("optimize", path, *crews, "--objective", "goodput")
    assert chosen["winner"]["settings"] == {"repair.crews": 12}
    ranking = {row["parameter"]: row for row in ask("tornado", path, "-n", 200)["ranking"]}
    # Starting new, the variant with too few crews seems to gain. It is still the worse side.
    fewer = ranking["repair.crews"]["lower"]
    assert fewer["bound"] == "at best" and fewer["goodput"]
    assert ranking["repair.crews"]["better_side"] == "higher"
    swamped = ask("tornado", path, "-n", 200, "--force", "--set", "repair.crews=3")["ranking"]
    crews = next(row for row in swamped if row["parameter"] == "repair.crews")
    assert (crews["better_side"], crews["higher"]["bound"]) == ("higher", "at worst")

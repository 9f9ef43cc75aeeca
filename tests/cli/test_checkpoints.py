"""The choice of checkpoint intervals, saves that wait, and how both are shown."""

import math
from pathlib import Path

import pytest
from program import MINIMAL, ROOT, faultline as program, run_json, sets, strict_json
from scipy.special import lambertw

REPLICAS = """
cluster.nodes = 2080
job = { nodes = 2048, work = "30 d" }
checkpoint = { interval = "optimal", cost = "30 s" }
recovery = { detect = "1 min", restart = "10 min" }
elastic = { policy = "replica_local", replica_nodes = 128 }
failure.node = { unit = "node", mtbf = "200 d", repair = "1 d" }
"""

KEEP = """
cluster.nodes = 8
job = { nodes = 8, work = "10 d" }
checkpoint = { interval = "optimal", cost = "10 s", keep = 3 }
failure.crash = { unit = "job", mtbf = "10 h" }
failure.sdc = { unit = "job", effect = "corrupt", mtbf = "10 d", detect = "3 h" }
"""

QUIET = """
cluster = { nodes = 16, nodes_per_rack = 4 }
job = { nodes = 16, work = "10 h" }
"""

BUSY = """
cluster = { nodes = 80, nodes_per_rack = 8 }
job = { nodes = 64, work = "77 d" }
checkpoint.interval = "optimal"
checkpoint.cost = "20 s"
failure.node = { unit = "node", mtbf = "256 h", repair = "1 h" }
"""


def scenario(text, *assignments):
    Path("s.toml").write_text(text)
    return ["s.toml", *sets(*assignments)]


def intervals(*arguments):
    checked = strict_json(program("check", *arguments, "--json").stdout)
    return [tier["interval"] for tier in checked["checkpoints"]]


def closed_form(rate, cost):
    return (1 + lambertw(-math.exp(-rate * cost - 1)).real) / rate


@pytest.mark.parametrize("text, rivals", [(REPLICAS, ["6h", "24h", "none"]),
                                          (KEEP, ["80min", "90min", "2h"])])
def test_optimal_is_as_good_as_the_best_fixed_interval(text, rivals):
    def goodput(interval):
        return run_json(*scenario(text, f"checkpoint.interval={interval}"), "-n", 500,
                        "--force")["goodput"]["mean"]

    assert goodput("optimal") > max(map(goodput, rivals)) - 0.002


@pytest.mark.parametrize("more", [[], ["shortages={ share = 0.1, every = '9 d', lasts = '1 d' }"],
                                  ["checkpoint.persist=2min"], ["checkpoint.keep=2"]])
def test_the_closed_form_stays_where_it_is_right(more):
    assert intervals(*scenario(BUSY, *more)) == pytest.approx([closed_form(0.25, 20 / 3600)], 1e-9)


def test_the_choice_does_not_depend_on_the_run():
    assert intervals(*scenario(KEEP)) == intervals(*scenario(KEEP, "run.seed=7",
                                                             "run.trajectories=3"))


def test_a_faster_tier_is_tuned_and_leaves_a_stated_interval_alone():
    memory, files = intervals(*scenario(
        BUSY, "checkpoint.interval=5h",
        "checkpoint.memory={ interval = 'optimal', cost = '1 s', copy = 'same_rack' }"))
    assert memory == pytest.approx(closed_form(0.25, 1 / 3600), rel=0.15)
    assert files == pytest.approx(5)


@pytest.mark.parametrize("more, longest", [
    (["checkpoint.memory={ interval = '1 min', cost = '0.3 s', copy = 'same_pod' }"], 24),
    (["failure.node.afr=0"], 24),
    (["failure.node.afr=0", "checkpoint.cost=5min"], 72),  # a daily one would cost 0.35 points
    (["failure.node.afr=0", "checkpoint.cost=5h"], 77 * 12),
])
def test_a_long_job_gets_durable_checkpoints_that_no_fault_calls_for(more, longest):
    assert longest / 1.2 < intervals(*scenario(BUSY, *more))[-1] <= longest


@pytest.mark.parametrize("tiers, minutes", [
    # The first of 119 saves waits for none, and the last piece for no save.
    (["checkpoint={ interval = '5 min', cost = '5 s', persist = '20 min' }"],
     5 + 119 * 5 / 60 + 118 * 20 + 5),
    # Nine saves to the file system, each three hours after the one before but for the first.
    (["checkpoint={ interval = '1 h', persist = '3 h' }",
      "checkpoint.memory={ interval = '10 min', persist = '20 min' }"],
     10 + 5 * 20 + 8 * 180 + 5 * 20 + 10),
])
def test_a_save_waits_for_the_one_before(tiers, minutes):
    summary = run_json(*scenario(QUIET, *tiers), "-n", 2)
    assert summary["completion_time"]["mean"] == pytest.approx(minutes / 60)
    assert summary["time"]["checkpoint"]["mean"] == pytest.approx(minutes / 60 - 10)


@pytest.mark.parametrize("copy, cluster, message", [
    ("other_pod", [], "the cluster has no pods"),
    ("other_pod", ["cluster.racks_per_pod=4"], "there is no such place"),
    ("same_pod", ["cluster.racks_per_pod=1"], "there is no such place"),
])
def test_a_copy_with_nowhere_to_go_is_refused(copy, cluster, message):
    words = scenario(QUIET, f"checkpoint.memory={{ interval = '1 h', copy = '{copy}' }}", *cluster)
    assert message in program("check", *words, status=2).stderr


def test_a_copy_in_another_rack_needs_racks():
    tier = "checkpoint.disk={ interval = '1 h', copy = 'same_pod' }"
    assert "has no racks" in program("check", MINIMAL, "--set", tier, status=2).stderr


def test_run_check_and_summary_show_the_choice():
    words = scenario(BUSY, "checkpoint.memory={ interval = '1 h', copy = 'same_rack' }")
    shown = program("check", *words).stdout.split("# Checkpoint interval: ")[1].splitlines()[0]
    assert " to memory, " in shown and shown.endswith(" to the file system (optimal)")
    assert shown in program("run", *words, "-n", 5, "-o", "r.h5").stdout
    assert shown in program("summary", "r.h5").stdout
    assert strict_json(program("summary", "r.h5", "--json").stdout)["checkpoints"] == [
        {"tier": "memory", "rule": "interval", "interval": 1, "optimal": False},
        {"tier": "file_system", "rule": "interval", "interval": 24, "optimal": True}]


def test_the_optimal_interval_counts_nodes_that_a_network_cuts_off():
    words = [ROOT / "inputs" / "fabric.toml", "--set", "checkpoint.interval=optimal"]
    checked = strict_json(program("check", *words, "--json").stdout)
    assert intervals(*words)[0] < checked["mtbf"]

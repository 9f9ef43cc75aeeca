"""Intervals stay within what is possible, and run.precision stops where its interval holds."""

import math
import re

import h5py
import pytest
from program import MINIMAL, faultline, run_json, strict_json

# The job takes 100 h, and 2,000 h more in one trajectory of 2,000.
SELDOM = """
cluster.nodes = 8
job = { nodes = 8, work = "100 h" }
checkpoint.interval = "continuous"
failure.x = { unit = "cluster", mtbf = "200000 h", repair = "2000 h" }
run = { warmup = "0 h", samples = false }
"""
NOISE = ["failure.noise.unit=job", "failure.noise.mtbf=50h", "failure.noise.idle_factor=0",
         "failure.noise.restart=30min"]  # adds 1 h, with an sd of 0.7 h
NO_FAULTS = ['failure.x.afr=0']
CONTRACT = ['sla={ window = "50 h", level = "goodput", promise = 0.9, '
            'credits = [{ below = 0.9, credit = 0.1 }] }']


@pytest.fixture(autouse=True)
def scenario(tmp_path):
    (tmp_path / "s.toml").write_text(SELDOM)


def options(*settings):
    return ["--threads", 1, "--force", *(f"--set={setting}" for setting in settings)]


def to_precision(measure, half_width, *settings):
    return run_json("s.toml", *options(f"run.precision.measure={measure}",
                                       f"run.precision.half_width={half_width}", *settings))


def intervals_in(node, path=""):
    if isinstance(node, dict) and None not in (node.get("ci95") or [None]):
        yield path, node["mean"], *node["ci95"]
    elif isinstance(node, (dict, list)):
        for name, inner in node.items() if isinstance(node, dict) else enumerate(node):
            yield from intervals_in(inner, f"{path}/{name}")


def limits_of(path):
    if re.search("goodput|reliability|sla_(credit|worst|safe)", path):
        return 0, 1
    return (100, 10_000) if re.search("completion_time|wall_time", path) else (0, math.inf)


@pytest.mark.parametrize("words", [
    ["run"], ["sweep", "--vary", "run.seed=1:4"], ["compare", "--set-b", "failure.x.mtbf=1h"],
    ["optimize", "--vary", "run.seed=1:4", "--objective", "goodput"], ["tornado"],
    ["predict", "--draws", 10, '--set=prior={ "failure.x.mtbf" = { events = 5 } }']])
def test_no_interval_holds_what_is_impossible(words):
    words = [words[0], "s.toml", *words[1:], "-n", 20 if "predict" in words else 6, "-o", "r.h5",
             *options("failure.x.mtbf=400h", "job.deadline=200h", *CONTRACT)]
    found = list(intervals_in(strict_json(faultline(*words, "--json").stdout)))
    assert any(high - low > 0.3 for _, _, low, high in found)
    for path, mean, low, high in found:
        least, most = limits_of(path)
        if "difference" in path or "ranking" in path:
            least, most = least - most, most - least
        assert least - 1e-9 <= low <= mean <= high <= most + 1e-9, path
    if words[0] in ("sweep", "optimize"):
        with h5py.File("r.h5") as file:
            assert 0 <= min(file["goodput_low"]) and max(file["goodput_high"]) <= 1
    printed = faultline("summary", "r.h5").stdout
    shares = re.findall(r"([\d.]+)% +\+(?:-([\d.]+)|([\d.]+)%? -([\d.]+))", printed)
    assert shares or words[0] in ("compare", "tornado")  # only their changes have margins
    rounding = 0.5 if words[0] == "run" else 0.01  # a run prints two digits of a margin
    for share, both, above, below in shares:
        assert float(both or above) <= 100 - float(share) + rounding
        assert float(both or below) <= float(share) + rounding


@pytest.mark.parametrize("measure, exact, settings", [
    ("completion_time", 101, []), ("wall_time", 101, []), ("completion_time", 102, NOISE),
    # With one spare it takes two faults, at 9 and 8 times the rate, and the wait for one repair.
    ("completion_time", 101 + 9 * 8 / 2 * (101 / 30_000)**2 * 1966,
     [*NOISE, "cluster.nodes=9", "failure.x.unit=node", "failure.x.mtbf=30000h"])])
def test_precision_waits_for_rare_large_values(measure, exact, settings):
    means = [to_precision(measure, "30min", f"run.seed={seed}", *settings)[measure]["mean"]
             for seed in range(2, 8)]
    assert sum(abs(mean - exact) > 0.5 for mean in means) <= 1


def test_precision_does_not_trust_a_handful_of_values():
    # One outage of 100 h in 1,000 trajectories has an interval of 12 min either way.
    for seed in range(1, 6):
        summary = to_precision("time.wait", "15min", f"run.seed={seed}", "run.horizon=300h",
                               "failure.x.mtbf=20000h", "failure.x.repair=100h")
        assert summary["waited"]["mean"] * summary["trajectories"] > 15


@pytest.mark.parametrize("measure, half_width, settings", [
    ("completion_time", "1s", NO_FAULTS), ("time.detect", "1s", []), ("goodput", 1e-9, NO_FAULTS),
    ("completion_time", "6min", [*NO_FAULTS, *NOISE])])
def test_precision_stops_at_once_where_nothing_can_surprise(measure, half_width, settings):
    summary = to_precision(measure, half_width, *settings)
    assert summary["trajectories"] == 1000
    assert not [warning for warning in summary["warnings"] if "precision" in warning]


def test_a_precision_that_rests_on_nothing_is_not_reached():
    summary = to_precision("completion_time", "6min", "run.seed=2", "run.trajectories=1000")
    assert re.match("run.precision .* rests on too few rare values", summary["warnings"][-1])


def test_the_summary_says_when_it_allows_for_uncertain_inputs():
    run = ["run", MINIMAL, "-n", 2, "--force", '--set=prior={ "failure.gpu.mtbf".events = 5 }']
    assert "allow for doubt about 1 input" in faultline(*run).stdout
    assert "allow for doubt" not in faultline(*run, "--point").stdout

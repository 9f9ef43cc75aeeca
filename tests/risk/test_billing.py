"""The bill of one trajectory, against a plain sweep through the events of its trace."""

import random
from pathlib import Path

import numpy as np
import pytest
from program import faultline, run_json, strict_json

NODES, RACK, HOURS = 26, 4, 3130
FLEET = f"""
cluster = {{ nodes = {NODES}, nodes_per_rack = {RACK} }}
run.horizon = "{HOURS} h"
checkpoint = {{ interval = "2 h", cost = "0 s" }}
recovery = {{ detect = "5 min", diagnose = "10 min", restart = "5 min" }}
"""
SIZES = {"tray": 1, "theirs": 1, "rack": RACK, "grid": NODES}


def mode(name, unit, mtbf, repair):
    return (f"failure.{name}={{ unit = '{unit}', mtbf = '{mtbf} h', "
            f"repair = {{ dist = 'lognormal', mean = '{repair} h', sigma = 1.5 }} }}")


def replay(settings):
    """The summary and the events of the first trajectory."""
    Path("s.toml").write_text(FLEET)
    words = ["s.toml", *(f"--set={each}" for each in settings)]
    traced = faultline("trace", *words, "--trajectory", 0, "--json").stdout
    return run_json(*words, "-n", 1, "--force"), strict_json(traced)["events"]


def edges_of(window):
    return np.append(np.arange(max(1, int(HOURS / window + 0.5))) * window, HOURS)


def by_window(times, values, edges):
    """Integrates steps: each row of `values` holds from its time to the next."""
    sums = np.cumsum(np.diff(times)[:, None] * values, axis=0)
    return np.array([np.diff(np.interp(edges, times, np.append(0, each))) for each in sums.T])


def nodes_up(events, excluded):
    times, faults, up = [0], np.zeros(NODES), []
    for event in events:
        if event["event"] not in ("fault", "repaired") or event["mode"] in excluded:
            continue
        if 0 < event["time"] < HOURS:
            up.append(faults == 0)
            times.append(event["time"])
        if event["time"] < HOURS:
            size = SIZES[event["mode"]]
            faults[event["unit"] * size:][:size] += 1 if event["event"] == "fault" else -1
    return np.array([*times, HOURS]), np.array([*up, faults == 0])


def assert_bill(summary, levels, prices, promise):
    breached = levels < promise
    assert 0 < breached.sum() < breached.size
    assert summary["sla_worst_window"]["mean"] == pytest.approx(levels.min(), abs=1e-9)
    assert summary["sla_breached_windows"]["mean"] == breached.sum()
    assert summary["sla_credit"]["mean"] == pytest.approx(
        0.3 * np.average(breached, weights=prices))


def terms(window, promise):
    return [f"sla.window={window}h", f"sla.promise={promise}",
            f"sla.credits={{ below = {promise}, credit = 0.3 }}"]


def promise_among(levels):
    """One that some windows break and others keep, by more than rounding."""
    distinct = np.unique(levels.round(6))
    return distinct[len(distinct) // 2 - 1:][:2].mean()


@pytest.mark.parametrize("owners", [
    ["job.nodes=12"],
    ["job.nodes=12", "shortages={ share = 0.5, every = '9 d', lasts = '1 d' }"],
    ["jobs.a={ every = '9 h', nodes = 3, work = '5 h' }"],
    [],
], ids=["named nodes", "any mechanism", "shared", "no job"])
@pytest.mark.parametrize("seed", range(6))
def test_uptime_is_that_of_the_trace(owners, seed):
    draw = random.Random(seed)
    of_racks, per_rack, all_sold = seed % 2 == 0, seed in (2, 3), seed >= 4
    # The larger rate gives more outages than the meter adds up at once.
    settings = [*owners, f"run.seed={seed}", mode("tray", "node", 10 if seed < 5 else 900, 2),
                mode("theirs", "node", 90, 5), mode("rack", "rack", 150, 6),
                mode("grid", "cluster", 700, 4),
                f"sla.level={'rack' if of_racks else 'node'}_uptime", "sla.exclude=theirs"]
    tolerated, sold = draw.randint(1, 2), draw.randint(4, 5) * (1 if of_racks else RACK)
    settings += [f"sla.rack_tolerates={tolerated}"] * of_racks + ["sla.per=rack"] * per_rack
    settings += [f"sla.sold={sold}"] * (not all_sold)
    window = draw.choice([7, 100, 240])

    times, up = nodes_up(replay([*settings, *terms(window, 1)])[1], ["theirs"])
    if of_racks:
        starts = range(0, NODES if all_sold else NODES - RACK + 1, RACK)
        up = np.array([(~up[:, first:first + RACK]).sum(axis=1) <= tolerated for first in starts]).T
    sold = up.shape[1] if all_sold else sold
    if per_rack:
        values = up[:, :sold].reshape(len(up), -1, 1 if of_racks else RACK).mean(axis=2)
    else:
        values = np.minimum(up.sum(axis=1, keepdims=True), sold) / sold
    edges = edges_of(window)
    levels = by_window(times, values, edges) / np.diff(edges)
    promise = promise_among(levels)
    assert_bill(replay([*settings, *terms(window, promise)])[0], levels,
                np.broadcast_to(np.diff(edges), levels.shape), promise)


@pytest.mark.parametrize("settings", [
    [],
    ["repair.crews=1"],
    [mode("rack", "rack", 900, 6)],
    # Corruption rolls work back past other outages, and into earlier windows.
    ["failure.sdc={ unit = 'job', mtbf = '200 h', effect = 'corrupt', detect = '30 h' }"],
    ["failure.theirs={ unit = 'job', mtbf = '200 h', effect = 'corrupt', detect = '30 h' }"],
    ["jobs.a={ every = '9 h', nodes = 3, work = '5 h' }"],
])
def test_goodput_is_that_of_the_trace(settings):
    own = [] if "theirs" in str(settings) else [mode("theirs", "node", 900, 5)]
    settings = [*own, *settings, "job.nodes=22", mode("tray", "node", 400, 15),
                "sla.level=goodput", "sla.exclude=theirs"]
    spans = [each for each in replay([*settings, *terms(50, 1)])[1] if "duration" in each]
    times = np.array([*(span["time"] for span in spans), HOURS])
    values = np.array([[span["mode"] is None and span["event"] != "wait", span["mode"] != "theirs"]
                       for span in spans])
    edges = edges_of(50)
    kept, owed = by_window(times, values, edges)
    levels = np.divide(kept, owed, out=np.ones_like(kept), where=owed > 1e-6)
    promise = promise_among(levels)
    assert_bill(replay([*settings, *terms(50, promise)])[0], levels, np.diff(edges), promise)

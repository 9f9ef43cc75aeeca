import math

import numpy as np
import pytest
from repair_logs import bursts_of, engine, faults, log_of, repairs_of

from faultline.fit import toml
from faultline.fit.model import fit_model
from faultline.fit.racks import RackOptions
from faultline.fit.replay import replay_tables

NODES, HOURS, RACK, POD = 1800, 4000, 18, 72
MAP = RackOptions(nodes_per_rack=RACK, racks_per_pod=POD // RACK)


def outages(size, count, block, minutes=0, seed=2, category="x"):
    """Of `size` random nodes in a block, which are logged within `minutes` and return at once."""
    random = np.random.default_rng([seed, size])
    return [(first + node, start + random.uniform(0, minutes / 60), start + hours, category)
            for start, first, hours in zip(random.uniform(0, HOURS - 100, count),
                                           block * random.integers(NODES // block, size=count),
                                           random.uniform(24, 48, count))
            for node in random.permutation(block)[:size]]


def found(log):
    return {mode.name: len(mode.starts) for mode in bursts_of(log).modes}


@pytest.mark.parametrize("minutes, step", [(0, 1e-6), (20, 1e-6), (5, 1 / 60), (20, 1)])
def test_racks_and_pods_are_told_from_the_faults_around_them(minutes, step):
    rows = (faults("any hour", 1500, NODES, HOURS) + outages(RACK, 12, RACK, minutes)
            + outages(POD, 3, POD, minutes) + outages(8, 6, RACK, minutes))
    log = log_of([(node, start // step * step, end // step * step, name)
                  for node, start, end, name in rows], NODES, HOURS, racks=MAP)
    assert found(log) == {"x racks": 12, "x pods": 3, "x bursts in a rack": 6}
    modes = {mode.name: mode for mode in bursts_of(log).modes}
    assert modes["x racks"].keys() == {"unit": "rack"} and modes["x racks"].units == 100
    assert modes["x pods"].keys() == {"unit": "pod"} and modes["x pods"].units == 25
    assert modes["x bursts in a rack"].keys()["unit"] == "rack"
    times = repairs_of(log).times
    assert abs(times["x racks"].mean - 36) < 3.5 * 24 / math.sqrt(12 * 12)
    assert abs(times["x"].mean - 12) < 3.5 * 12 / math.sqrt(1500) + 0.3  # some faults overlap


def test_without_a_map_only_neighbours_by_name_stay_neighbours():
    rows = (faults("any hour", 300, NODES, HOURS) + outages(RACK, 12, RACK)
            + outages(10, 8, NODES))
    log = log_of(rows, NODES, HOURS)
    assert found(log) == {"x bursts of neighbours": 12, "x bursts": 8}
    assert ["adjacent" in mode.keys() for mode in bursts_of(log).modes] == [False, True]


def test_a_rack_whose_nodes_give_different_reasons_is_one_outage():
    rows = [(node, start, end, "power" if node % 3 else "link")
            for node, start, end, _ in outages(RACK, 6, RACK, 3)]
    assert found(log_of(rows, NODES, HOURS, racks=MAP)) == {"power racks": 6}


def test_nodes_of_a_burst_share_a_repair_only_if_they_came_back_at_once():
    rows, random = outages(10, 30, NODES), np.random.default_rng(1)
    singly = [(node, start, start + random.exponential(30), name) for node, start, _, name in rows]
    for each, together in ((rows, True), (singly, False)):
        [mode] = bursts_of(log_of(each, NODES, HOURS)).modes
        assert mode.keys().get("together", False) == together


@pytest.mark.parametrize("racks", [MAP, RackOptions()], ids=["map", "names"])
def test_a_replay_keeps_a_rack_a_rack(racks):
    rows = faults("any hour", 50, NODES, HOURS) + outages(RACK, 10, RACK, category="power")
    tables = toml.merged(replay_tables(log_of(rows, NODES, HOURS, racks=racks), 0), {
        ("cluster",): {"nodes": NODES, "nodes_per_rack": RACK}, ("job",): {"nodes": 1},
        ("run",): {"horizon": f"{HOURS} h"}})
    hit = {}
    for event in engine("trace", tables, "--trajectory", 0)["events"]:
        if event["event"] == "fault" and event["mode"] == "power":
            hit.setdefault(event["time"], set()).add(event["unit"] // RACK)
    assert [len(each) for each in hit.values()] == [1] * 10


def test_bursts_on_a_schedule_are_not_taken_for_rounded_times():
    random = np.random.default_rng(1)
    rows = [(node, 168 * week, 168 * week + 5, "x")
            for week in range(1, 21) for node in random.permutation(NODES)[:6]]
    assert found(log_of(rows + faults("any hour", 60, NODES, HOURS), NODES, HOURS)) == {
        "x bursts": 20}


ROUNDINGS = {
    "one digit": lambda time, random: float(f"{time:.1g}"),
    "two digits": lambda time, random: float(f"{time:.2g}"),
    "mixed": lambda time, random: max(round(time, -random.integers(3)), 1),
    "half are dates": lambda time, random: time // 24 * 24 if random.random() < 0.5 else time,
    "up to the hour": lambda time, random: math.ceil(time),
    "inspections": lambda time, random: math.ceil(time / 250) * 250,
    "polls": lambda time, random: math.ceil(time / 7) * 7,
}


@pytest.mark.parametrize("rounding", ROUNDINGS)
def test_rounded_times_make_no_bursts(rounding):
    for seed in range(2):
        random = np.random.default_rng(seed)
        for nodes, times in ((60, 1700 * random.weibull(2.7, 60)),
                             (3000, 2e7 * random.weibull(0.3, 3000)),
                             (600, random.uniform(0, 3000, 600))):
            rows = [(node, ROUNDINGS[rounding](time, random), None, "x")
                    for node, time in enumerate(np.sort(times)) if time < 3000]
            assert not found(log_of(rows, nodes, HOURS))


def test_rounded_early_failures_keep_their_shape_and_make_no_lemons():
    times = np.sort(2e7 * np.random.default_rng(3).weibull(0.3, 3000))
    rows = [(node, max(float(f"{time:.2g}"), 0.1), None, "x")
            for node, time in enumerate(times) if time < 1000]
    model = fit_model(log_of(rows, 3000, 1000), known_age=0)
    assert not model.hazards.lemons and not model.bursts.count
    early, late = model.modes[0].lifetime.hazard_by(np.array([10.0, 1000.0]))
    assert abs(math.log(late / early, 100) - 0.3) < 3.5 * 0.3 / math.sqrt(len(rows))

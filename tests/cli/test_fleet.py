import json
from pathlib import Path

import pytest
from program import (MINIMAL, ROOT, assert_same_datasets, faultline as program, run_json, sets,
                     strict_json)

import faultline
from faultline import report, tables

EVERYTHING = ROOT / "bench" / "everything.toml"


def test_the_peer_scenario_is_within_one_percent_of_its_published_mean():
    time = run_json(ROOT / "inputs" / "airesim.toml", "-n", 100)["completion_time"]
    assert time["mean"] == pytest.approx(9865.97, rel=0.01)
    assert time["sd"] == pytest.approx(33.6, rel=0.3)


@pytest.mark.parametrize("name, downtime", [("c4-before", 0.3119), ("c4-after", 0.0116)])
def test_the_c4_inputs_are_calibrated_to_the_published_downtimes(name, downtime):
    summary = run_json(ROOT / "inputs" / f"{name}.toml", "-n", 4000)
    lost = sum(mode["mean"] for mode in summary["time_by_mode"].values())
    assert lost / summary["wall_time"]["mean"] == pytest.approx(downtime, rel=0.03)


def test_a_fleet_that_retirement_depletes_is_censored_with_a_warning():
    done = program("run", MINIMAL, "-n", 200, "--json", *sets("retirement.faults=1"))
    summary = strict_json(done.stdout)
    assert summary["censored"] == 200 * summary["depleted"]["mean"] > 190
    assert "retired itself to below the job's size of 128 nodes" in done.stderr


def test_every_mechanism_shows_in_the_summary_the_trace_and_the_report():
    printed = program("run", EVERYTHING, "-n", 60, "-o", "r.h5", "--threads", 1).stdout
    program("run", EVERYTHING, "-n", 60, "-o", "ranks.h5", ranks=2)
    assert_same_datasets("r.h5", "ranks.h5")
    with faultline.open("r.h5") as result:
        page = report.html(result)
        table = tables.mechanisms(result)
        assert len(table) > 25
        assert all(text in page and text in printed for text in table["meaning"])
        assert result.distribution("paid_goodput")["bin_high"][-1] < result.json["goodput"]["max"]
    seen = set()
    for index in range(8):
        program("trace", "r.h5", "--trajectory", index, "-o", "t.json", "--force")
        seen |= {event["name"] for event in json.loads(Path("t.json").read_text())["traceEvents"]}
    assert seen >= {"bad_week_begins", "turns_lemon", "burst", "spreads", "manual_repair",
                    "uncured", "retired", "cold_spare", "vacated", "requeue", "from_memory",
                    "drain", "straggler_found", "corruption_found", "localised", "misdiagnosis"}


@pytest.mark.parametrize("assignments, message", [
    (["lemons={ fraction = 15, factor = 6 }"], "15 is not allowed; use a number from 0 to 1"),
    (["lemons.factor=2"], "lemons.fraction: missing"),
    (["lemon.factor=2"], "did you mean lemons?"),
    (["spares={ warm = 1, cold = 2, borrowed = 3 }"], "make 6, but 130 nodes less the job's 128"),
    (["spares.cold=3"], "set cluster.nodes = 131"),
    (["locality.nodes=16"], "add cluster.nodes_per_rack"),
    (["locality.nodes=16", "cluster.nodes_per_rack=18"], "needs 8 racks with 16 nodes each"),
    (["locality.nodes=17", "cluster.nodes_per_rack=18"], "do not divide into racks of 17"),
    (["failure.gpu.repair=stage"], 'did you mean "staged"?'),
    (["failure.gpu.repair=staged"], "there is no stage that repairs"),
    (["repair.manuel.time=1h"], "did you mean manual?"),
    (["repair.manual={ time = '0 h', miss = 1 }", "repair.burn_in.time=0h"], "send a unit back"),
    (["ladder.in_job={ time = '1 h', success = 0 }"], "tried until it works"),
    (["failure.gpu.rung=person"], "add a table [ladder.person]"),
    (["failure.gpu.burst=3"], "several nodes of one unit"),
    (["failure.gpu.effect=slow"], "failure.gpu.slowdown: missing"),
    (["failure.gpu.slowdown=2"], 'does not apply to the effect "crash"'),
    (["retirement.window=3d"], "add faults, score or both"),
    (["today={ work_done = '9 d', elapsed = '8 d' }"], "is more than today.elapsed"),
    (["today={ in_repair = [1, 130], repair = '1 d' }"], "there is no node 130"),
    (["diagnosis={ wrong_node = 0.7, no_node = 0.4 }"], "add up to more than 1"),
    (["diagnosis.policy=C4D"], "nothing says what C4D can find"),
    (["checkpoint.memory.interval=3h"], "shorter than the 3 h of a faster tier"),
    (["elastic={ policy = 'shrink', replica_nodes = 5 }"], "do not divide into replicas of 5"),
    (["cluster.nodes_per_rack=1", "checkpoint.memory={ interval = '1 h', copy = 'same_rack' }"],
     "there is no such place"),
    (["power.cap=50"], "is not above power.idle"),
    (["failure.gpu.cycles=1000"], "add a table [heat]"),
    (["bad_weeks={ factor = 2, every = '1 ms', lasts = '1 ms' }"], "lengthen its spells"),
    (["replay={ nodes = 2, span = '1 d' }", "failure.x={ unit = 'node', log = [[1, 2, 3]] }"],
     "entry 1 is of node 2"),
])
def test_inconsistent_keys_are_refused_with_the_numbers(assignments, message):
    assert message in program("check", MINIMAL, *sets(*assignments), status=2).stderr


def test_a_network_shows_in_a_run_and_its_report():
    small = sets("cluster.nodes=132", "job.nodes=128", "failure.nic.afr=1")
    ecmp, c4p = (run_json(ROOT / "inputs" / "fabric.toml", "-n", 50, "-o", f"{routing}.h5", *small,
                          "--set", f"network.routing={routing}") for routing in ["ecmp", "c4p"])
    assert ecmp["time"]["slowdown"]["mean"] > 5 * c4p["time"]["slowdown"]["mean"] > 0
    assert c4p["cut_off_nodes"]["mean"] > 10
    with faultline.open("ecmp.h5") as result:
        assert result.fabric["links"].sel(load=slice(1.01, None)).sum() > 0
        assert report.html(result).count("Link loads of") == 2


def test_a_workload_gives_the_network_its_traffic_and_other_tables_their_figures():
    arguments = [ROOT / "inputs" / "gpt3-175b.toml", "-n", 20, "--force", *sets(
        "network={ routing = 'spray', oversubscription = 7, placement = 'scattered' }",
        "checkpoint.memory={ interval = '1 min', cost = '0 s', write_gb_s = 20, read_gb_s = 20 }",
        "elastic.policy=shrink", "cost={ gpu_hour = 2, kwh = 0.1 }")]
    summary = run_json(*arguments)
    assert summary["time"]["slowdown"]["mean"] > 0.01 * summary["time"]["productive"]["mean"]
    assert summary["cost_per_million_tokens"]["mean"] > 0
    with faultline.open("gpt3-175b.h5") as result:
        Path("resolved.toml").write_text(result.scenario)
    assert run_json("resolved.toml") == summary


@pytest.mark.parametrize("assignments", [
    ["diagnosis={ no_node = 1, relapse = '0 s' }",
     "recovery={ detect = '0 s', diagnose = '0 s', restart = '0 s' }"],
    ["failure.gpu.repair=staged", "repair.relapse=0s",
     "repair.automatic={ time = '0 s', miss = 1 }"],
])
def test_a_fault_that_comes_back_in_no_time_ends_the_run(assignments):
    done = program("run", MINIMAL, "-n", 5, *sets(*assignments), status=1)
    assert "while no time passes" in done.stderr


@pytest.mark.parametrize("assignments, message", [
    (["heat.inlet=90"], "throttle all the time"),
    (["repair.manual.time=1h"], 'no failure mode has repair = "staged"'),
    (["lemons={ fraction = 0.1, factor = 1 }"], "[lemons] has no effect"),
    (["failure.gpu.effect=corrupt"], "is noticed as soon as a crash is"),
    (["failure.x={ unit = 'cluster', afr = 1, burst = 200 }"], "takes at most the 130"),
])
def test_keys_that_are_probably_mistakes_get_a_warning(assignments, message):
    assert message in program("check", MINIMAL, *sets(*assignments)).stderr


def check_json(*arguments):
    return strict_json(program("check", *arguments, "--json").stdout)


def test_the_optimal_interval_allows_for_corruption_and_for_nodes_that_are_cut_off():
    quiet = sets("checkpoint.interval=optimal", "failure.gpu.afr=0", "failure.software.afr=0")
    cases = [["failure.software.mtbf=10h"],
             ["failure.software={ mtbf = '5 h', effect = 'corrupt', found = 0.5 }"],
             ["network.communication=0.1",
              "failure.x={ unit = 'nic', mtbf = '10240 h', repair = '1 h' }"]]
    intervals = [check_json(MINIMAL, *quiet, *sets(*more))["checkpoint"]["interval"]
                 for more in cases]
    assert intervals[1:] == pytest.approx([intervals[0]] * 2)


def test_a_network_and_a_workload_agree_on_the_bandwidth():
    def step(*more):
        checked = check_json(ROOT / "inputs" / "gpt3-175b.toml", *sets(*more))
        return checked["workload"]["step_seconds"]
    thin = "network={ routing = 'spray', link_gbps = 25 }"
    assert step(thin) == step("workload.hardware.nic_gb_s=3.125") > step()
    assert step("network.routing=spray") == step()
    assert "contradicts the network" in program(
        "check", ROOT / "inputs" / "gpt3-175b.toml",
        *sets(thin, "workload.hardware.nic_gb_s=50"), status=2).stderr


def test_with_locality_the_traffic_is_on_the_nodes_of_the_job():
    def slowed_by(node):
        return run_json(MINIMAL, "-n", 1, "--force", *sets(
            "cluster={ nodes = 16, nodes_per_rack = 4, gpus_per_node = 1 }", "job.nodes=8",
            "locality.nodes=2", "failure.gpu.afr=0",
            "network={ routing = 'spray', communication = 0.5 }",
            "failure.x={ unit = 'nic', fails = 'degrade', bandwidth = 0.5, repair = '1 h' }",
            "failure.x.every=160h", "failure.x.first=1h", f"run.horizon={10 * node + 5}h",
            "job.deadline=1h", "failure.software.afr=0"))["time"]["slowdown"]["mean"]
    assert 0 < slowed_by(1) == pytest.approx(slowed_by(3)) and slowed_by(4) > 1.2 * slowed_by(3)


def test_a_drain_in_a_stall_loses_no_work():
    summary = run_json(MINIMAL, "-n", 1, *sets(
        "elastic={ policy = 'replica_local', replica_nodes = 4, stall = '2 h' }",
        "failure.gpu={ every = '1e4 y', first = '5 h' }",
        "failure.software={ every = '1 y', first = '6 h', effect = 'drain' }"))
    assert (summary["interruptions"]["mean"], summary["time"]["lost"]["mean"]) == (2, 0)

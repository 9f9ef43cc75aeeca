"""Contracts on the capacity that was sold, against binomial laws and Markov chains."""

import math
from pathlib import Path

import numpy as np
import pytest
from program import ROOT, faultline, run_json, strict_json
from scipy.linalg import expm
from scipy.stats import binom

from faultline import Result

EXAMPLE = ROOT / "inputs" / "nvl72-contract.toml"

UP, REPAIR = 90, 10  # hours, so that a node is out a tenth of the time
FLEET = f"""
cluster = {{ nodes = 24, nodes_per_rack = 4 }}
run.horizon = "500 h"
sla = {{ window = "500 h", level = "node_uptime", promise = 0.9 }}
[failure.node]
unit = "node"
mtbf = "{UP} h"
repair = {{ dist = "exponential", mean = "{REPAIR} h" }}
"""

# Each of these takes the faults through another driver, and leaves their law alone.
DRIVERS = {
    "counted nodes": ["job.nodes=8"],
    "named nodes": ["job.nodes=8", "failure.rack={ unit = 'rack', mtbf = '1e9 y', repair = '1h' }"],
    "any mechanism": ["job.nodes=8", "bad_weeks={ factor = 1, every = '9 d', lasts = '9 d' }"],
    "shared": ["jobs.a={ every = '30 h', nodes = 2, work = '5 h' }",
               "checkpoint.interval=continuous"],
    "no job": [],
}
RACKS = ["sla.level=rack_uptime", "sla.rack_tolerates=1"]
RACK_UP = binom.cdf(1, 4, 0.1)


def sample(count, *settings):
    Path("scenario.toml").write_text(FLEET)
    return run_json("scenario.toml", "-n", count, "--threads", 1, "--force",
                    *(f"--set={setting}" for setting in settings))


def assert_mean(measure, exact):
    assert 0 < measure["stderr"] < 0.05 * exact
    assert measure["mean"] == pytest.approx(exact, abs=4 * measure["stderr"])


def delivered(chances_of_up, sold):
    return sum(chance * min(up, sold) for up, chance in enumerate(chances_of_up)) / sold


def binomial(count, chance):
    return binom.pmf(range(count + 1), count, chance)


def never_more_out_than(most, nodes, hours):
    """The chance for a birth-death chain that starts in its steady state."""
    out = np.arange(most + 1)
    fails, returns = (nodes - out) / UP, out / REPAIR
    rates = np.diag(fails[:-1], 1) + np.diag(returns[1:], -1) - np.diag(fails + returns)
    return float(binom.pmf(out, nodes, 0.1) @ expm(rates * hours).sum(axis=1))


@pytest.mark.parametrize("driver", DRIVERS)
@pytest.mark.parametrize("settings, level", [
    (["sla.sold=22"], delivered(binomial(24, 0.9), 22)),
    ([*RACKS, "sla.sold=5"], delivered(binomial(6, RACK_UP), 5)),
    # The two nodes of a seventh rack are no rack.
    ([*RACKS, "sla.sold=6", "cluster.nodes=26"], RACK_UP),
])
def test_the_level_is_the_share_of_what_was_sold_that_is_up(driver, settings, level):
    assert_mean(sample(1000, *DRIVERS[driver], *settings)["sla_worst_window"], level)


@pytest.mark.parametrize("driver", ["counted nodes", "no job"])
def test_few_crews_give_the_law_of_the_machine_repair_chain(driver):
    weights = [math.perm(24, out) * (REPAIR / UP)**out
               / math.prod(min(k, 3) for k in range(1, out + 1)) for out in range(25)]
    summary = sample(1500, *DRIVERS[driver], "sla.sold=21", "repair.crews=3", "run.warmup=300h")
    assert_mean(summary["sla_worst_window"], delivered(np.flip(weights) / sum(weights), 21))


@pytest.mark.parametrize("driver", DRIVERS)
def test_a_promise_of_all_is_broken_when_the_spares_first_run_out(driver):
    summary = sample(2000, *DRIVERS[driver], "sla.sold=19", "sla.promise=1", "sla.window=40h",
                     "run.horizon=40h")
    assert_mean(summary["sla_breach"], 1 - never_more_out_than(5, 24, 40))


@pytest.mark.parametrize("driver", DRIVERS)
@pytest.mark.parametrize("racks", [3, 6])
def test_each_rack_is_judged_on_its_own_and_spares_change_nothing(driver, racks):
    settings = [*DRIVERS[driver], *RACKS, f"cluster.nodes={4 * racks}", "sla.sold=3",
                "sla.per=rack", "sla.promise=1", "sla.credits={ below = 1, credit = 0.4 }",
                "sla.window=20h"]
    misses = 1 - never_more_out_than(1, 4, 20)
    five = sample(1000, *settings, "run.horizon=100h")
    assert_mean(five["sla_breached_share"], misses)
    assert_mean(five["sla_breached_windows"], 3 * 5 * misses)
    assert_mean(five["sla_credit"], 0.4 * misses)
    assert_mean(five["sla_breach"], 1 - never_more_out_than(1, 4, 100)**3)


def test_the_racks_of_a_job_fail_more_than_those_of_its_idle_spares():
    # The job lies in the first rack, and with so few faults it stays there.
    summary = sample(4000, "job.nodes=4", "failure.node.idle_factor=0", "failure.node.mtbf=8000h",
                     "run.warmup=0h", "sla.level=rack_uptime", "sla.sold=1", "sla.per=rack",
                     "sla.promise=1")
    assert_mean(summary["sla_breach"], 1 - math.exp(-4 * 500 / 8000))


def test_sold_nodes_fail_as_busy_ones_though_no_job_is_stated():
    summary = sample(500, "failure.node.idle_factor=0",
                     "failure.bug={ unit = 'job', mtbf = '1 h' }")
    assert_mean(summary["sla_worst_window"], 0.9)
    assert "goodput" not in summary and summary["cluster"]["failures"]["bug"]["mean"] == 0


def test_a_trajectory_may_have_millions_of_faults():
    summary = sample(1, "job.nodes=1", "cluster.nodes=2400", "run.horizon=110000h",
                     "sla.window=110000h", *RACKS)
    assert summary["failures"]["node"]["mean"] > 2.5e6
    # Its standard error is about 0.0001.
    assert summary["sla_worst_window"]["mean"] == pytest.approx(RACK_UP, abs=0.0005)


@pytest.mark.parametrize("old, new, key, remedy", [
    ("sold = 64", "sold = 68", "sla.sold", "only 67 full racks"),
    ("sold = 64", "sold = 0", "sla.sold", "from 1"),
    ("sold = 64", 'per = "racks"', "sla.per", '"rack"'),
    ('level = "rack_uptime"', 'level = "goodput"', "sla.level", "add [job]"),
    ('level = "rack_uptime"', 'level = "goodput"', "sla.sold", "only to uptime"),
    ('level = "rack_uptime"', 'level = "node_uptime"\nper = "rack"', "sla.sold", "a multiple of"),
    ('window = "30 d"', 'window = "1 min"\nper = "rack"', "sla.window", "single racks"),
    ('horizon = "360 d"', "", "sla", "run.horizon"),
    ("[run]", "[spares]\ncold = 1\n[run]", "spares", "add [job]"),
    ("[run]", "[run]\nrare = true", "run.rare", "raise run.trajectories"),
])
def test_bad_terms_are_refused(old, new, key, remedy):
    Path("bad.toml").write_text(EXAMPLE.read_text().replace(old, new))
    refusal = faultline("check", "bad.toml", status=2).stderr
    assert "bad.toml:" in refusal and key in refusal and remedy in refusal


def test_the_summary_says_what_was_sold_and_speaks_of_no_job():
    printed = faultline("run", EXAMPLE, "-n", 20, "-o", "r.h5", "--set", "sla.per=rack").stdout
    assert "for each rack on its own, with 64 of 67 racks sold" in printed
    assert "share of the racks' windows" in printed and "job" not in printed.lower()
    assert faultline("summary", "r.h5").stdout == printed
    Path("resolved.toml").write_text(faultline("check", EXAMPLE, "--pilot", "0s").stdout)
    assert run_json("resolved.toml", "-n", 20, "--set", "sla.per=rack") == strict_json(
        faultline("summary", "r.h5", "--json").stdout)


def test_studies_find_what_spare_racks_buy():
    Path("s.toml").write_text(FLEET)
    terms = [f"--set={each}" for each in [*RACKS, "sla.sold=5", "sla.promise=0.98"]]
    racks = ["--vary", "cluster.nodes=20,24,28,32"]
    faultline("sweep", "s.toml", *terms, *racks, "-n", 500, "-o", "sweep.h5")
    with Result("sweep.h5") as study:
        assert list(study.data["sla_worst_window"].values) == pytest.approx(
            [delivered(binomial(count, RACK_UP), 5) for count in range(5, 9)], abs=0.003)
        breaches = list(study.data["sla_breach"].values)
    assert breaches == sorted(breaches, reverse=True) and breaches[1] > 0.02 > breaches[2]
    found = strict_json(faultline("optimize", "s.toml", *terms, *racks, "-n", 1000, "--json",
                                  "--objective", "cluster.nodes",
                                  "--require", "sla_breach <= 2%").stdout)
    assert found["met"] and found["winner"]["cluster.nodes"]["mean"] == 28
    ranked = strict_json(faultline("tornado", "s.toml", *terms, "--set=cluster.nodes=24", "-n", 300,
                                   "--json", "-o", "tornado.h5").stdout)
    spares = next(each for each in ranked["ranking"] if each["parameter"] == "spares")
    assert ranked["by"] == "sla_breach"
    assert [spares[side]["setting"] for side in ("lower", "higher")] == [
        "cluster.nodes=20", "cluster.nodes=28"]


def test_a_tornado_adds_a_spare_and_does_not_sell_it():
    Path("s.toml").write_text(FLEET)
    ranked = strict_json(faultline("tornado", "s.toml", "--key", "spares", "-n", 200, "--json",
                                   "--by", "sla_worst_window").stdout)
    assert_mean(ranked["ranking"][0]["higher"]["sla_worst_window"],
                delivered(binomial(25, 0.9), 24) - 0.9)

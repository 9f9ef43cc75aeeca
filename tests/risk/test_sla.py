"""[sla] against closed forms, and the report's sections on risk."""

import itertools
import math
from pathlib import Path

import pytest
from program import MINIMAL, ROOT, faultline, run_json

from faultline import Result, rare, sla

EXAMPLE = ROOT / "inputs" / "sla.toml"

FLEET = """
cluster = { nodes = 24, nodes_per_rack = 4 }
job.nodes = 1
run = { horizon = "500 h", warmup = "200 h" }
sla = { window = "500 h", level = "node_uptime", promise = 0.9 }
failure.node = { unit = "node", mtbf = "90 h", repair = { dist = "exponential", mean = "10 h" } }
"""


def sample(text, count, *settings):
    Path("scenario.toml").write_text(text)
    return run_json("scenario.toml", "-n", count, "--threads", 1, "--force",
                    *(f"--set={setting}" for setting in settings))


def assert_mean(measure, exact):
    assert measure["stderr"] > 0
    assert measure["mean"] == pytest.approx(exact, abs=4 * measure["stderr"])


@pytest.mark.parametrize("settings, uptime", [
    ([], 0.9),
    (["failure.node.unit=rack"], 0.9),
    (["sla.level=rack_uptime"], 0.9**4),
    (["sla.level=rack_uptime", "sla.rack_tolerates=1"], 0.9**4 + 4 * 0.1 * 0.9**3),
    # A node is up for 45 h on average, and then down for 10 h through either mode.
    (["failure.other.unit=node", "failure.other.mtbf=90h", "failure.other.repair=10h",
      "sla.exclude=other"], 1 - 5 / 55),
])
def test_uptime_is_that_of_independent_units(settings, uptime):
    assert_mean(sample(FLEET, 2000, *settings)["sla_worst_window"], uptime)


def test_overlapping_faults_count_once_and_are_split_between_windows():
    # Node 0 is out from 8 to 13 h, and its rack of two from 9 to 12 h.
    scenario = """
        cluster = { nodes = 4, nodes_per_rack = 2 }
        job.nodes = 1
        run.horizon = "24 h"
        failure.node = { unit = "node", every = "400 h", first = "8 h", repair = "5 h" }
        failure.rack = { unit = "rack", every = "400 h", first = "9 h", repair = "3 h" }
        [sla]
        window = "10 h"
        level = "node_uptime"
        promise = 0.92
        credits = [{ below = 0.92, credit = 0.5 }]
        """
    joined = sample(scenario, 1)  # the last 4 h join the second window
    assert joined["sla_worst_window"]["mean"] == pytest.approx(1 - 5 / (4 * 14))
    assert joined["sla_breached_windows"]["mean"] == 1  # the first has 1 - 3 / 40
    assert joined["sla_credit"]["mean"] == pytest.approx(0.5 * 14 / 24)
    apart = sample(scenario, 1, "run.horizon=26h")
    assert apart["sla_worst_window"]["mean"] == pytest.approx(1 - 5 / 40)
    assert apart["sla_credit"]["mean"] == pytest.approx(0.5 * 10 / 26)


def test_breaches_credits_and_the_safe_promise_follow_poisson_counts():
    def level(outages):  # of 3.6 s in 100 h
        return 1 - outages * 1e-5

    summary = sample(f"""
        cluster.nodes = 1
        job.nodes = 1
        checkpoint.interval = "continuous"
        recovery.restart = "3.6 s"
        run.horizon = "300 h"
        failure.ours = {{ unit = "job", mtbf = "25 h" }}
        failure.theirs = {{ unit = "job", mtbf = "25 h" }}
        [sla]
        window = "100 h"
        level = "goodput"
        promise = {level(5.5)}
        exclude = ["theirs"]
        confidence = 0.9
        credits = [{{ below = {level(8.5)}, credit = 0.45 }},
                   {{ below = {level(5.5)}, credit = 0.1 }}]
        """, 40_000)
    up_to = list(itertools.accumulate(math.exp(-4) * 4**k / math.factorial(k) for k in range(20)))
    assert_mean(summary["sla_breach"], 1 - up_to[5] ** 3)
    assert_mean(summary["sla_breached_windows"], 3 * (1 - up_to[5]))
    tiers = {0: up_to[5], 0.1: up_to[8] - up_to[5], 0.45: 1 - up_to[8]}
    assert_mean(summary["sla_credit"], sum(credit * chance for credit, chance in tiers.items()))
    bills = sorted((sum(each) / 3, math.prod(tiers[credit] for credit in each))
                   for each in itertools.product(tiers, repeat=3))
    so_far = itertools.accumulate(chance for _, chance in bills)
    p99 = next(credit for (credit, _), chance in zip(bills, so_far) if chance >= 0.99)
    assert summary["sla_credit"]["p99"] == pytest.approx(p99)
    safe = next(outages for outages, chance in enumerate(up_to) if chance**3 >= 0.9)
    assert summary["sla_safe_promise"]["mean"] == pytest.approx(level(safe), abs=1e-7)


def test_slowdown_falls_in_the_window_where_it_happens():
    shrinking = """
    cluster.nodes = 256
    job.nodes = 256
    checkpoint.interval = "continuous"
    elastic = { policy = "shrink", replica_nodes = 64 }
    failure.node = { unit = "node", mtbf = "100 y", repair = "10 d" }
    sla = { window = "30 d", level = "goodput", promise = 0.98 }
    run.horizon = "360 d"
    """
    # Any fault breaches a window, if 2.4 d or more of its repair fall within the horizon.
    days = 360 + 10 - 2 * 2.4
    assert_mean(sample(shrinking, 3000)["sla_breach"], 1 - math.exp(-256 * days / 36525))
    assert sample(shrinking, 300, 'sla.exclude=["node"]')["sla_breach"]["mean"] == 0


@pytest.mark.parametrize("settings, breached", [
    # The job cannot finish without checkpoints, and a window breaches if 1 h of its 50 is lost.
    (["job.work=400h", "failure.node.repair=1h", "failure.node.mtbf=1h", "sla.promise=0.98"], 40),
    # Nodes retire until the job cannot run, and soon all are gone.
    (["retirement.faults=1", "job.nodes=24", "failure.node.mtbf=1h", "sla.promise=0.5"], 40),
])
def test_a_contract_is_billed_to_the_horizon_though_the_job_cannot_finish(settings, breached):
    summary = sample(FLEET, 10, "run.horizon=2000h", "run.warmup=0h", "sla.window=50h", *settings)
    assert summary["sla_breached_windows"]["mean"] == breached


def test_one_window_has_the_goodput_of_the_run_and_a_contract_changes_nothing_else():
    text = MINIMAL.read_text()
    plain = sample(text, 500)
    billed = sample(text, 500, "sla.window=10y", "sla.level=goodput", "sla.promise=0.9")
    assert billed["sla_worst_window"]["mean"] == pytest.approx(plain["goodput"]["mean"], rel=1e-9)
    assert {name: billed[name] for name in plain} == plain


@pytest.mark.parametrize("old, new, key, remedy", [
    ('["grid"]', '["gird"]', "sla.exclude", 'did you mean "grid"?'),
    ("promise = 0.995", "promise = 99.5", "sla.promise", "from 0 to 1"),
    ("below = 0.995", "below = 0.999", "sla.credits", "raise sla.promise"),
    ("credit = 0.25", "credit = 0.05", "sla.credits", "do not add up"),
    ("credit = 0.25", "credt = 0.25", "sla.credits.credt", "did you mean credit?"),
    ("rack_tolerates = 2", "rack_tolerates = 18", "sla.rack_tolerates", "less than"),
    ('window = "30 d"', 'window = "1 s"', "sla.window", "lengthen it"),
])
def test_a_bad_contract_is_refused_at_its_line(old, new, key, remedy):
    text = EXAMPLE.read_text().replace(old, new)
    Path("bad.toml").write_text(text)
    refusal = faultline("check", "bad.toml", status=2).stderr
    line = text[:text.index(new)].count("\n") + 1
    assert f"bad.toml:{line}" in refusal and key in refusal and remedy in refusal


def test_the_summary_and_the_report_show_only_what_was_asked_for():
    printed = faultline("run", EXAMPLE, "-n", 200, "-o", "sla.h5").stdout
    assert "rack uptime of 99.5% in each window of 30 d" in printed
    assert faultline("summary", "sla.h5").stdout == printed
    faultline("run", ROOT / "inputs" / "exact-tail.toml", "--rare", "-n", 2000, "-o", "rare.h5")
    with Result("sla.h5") as billed, Result("rare.h5") as tilted:
        assert rare.section(billed) == sla.section(tilted) == ""
        assert f"{tilted.json['miss_probability']['mean']:.3g}" in rare.section([billed, tilted])
        assert f"{100 * billed.json['sla_breach']['mean']:.2f}%" in sla.section([billed, tilted])


def test_a_sweep_prices_the_contract_as_a_run_does():
    alone = run_json(EXAMPLE, "-n", 40, "--set", "sla.promise=0.999")
    faultline("sweep", EXAMPLE, "-n", 40, "-o", "s.h5", "--vary", "sla.promise=0.995,0.999")
    with Result("s.h5") as study:
        assert list(study.data["reason"].values) == ["", ""]
        means = study.data["sla_breached_windows"].values
    assert means[0] < means[1] == pytest.approx(alone["sla_breached_windows"]["mean"])

"""The planning commands take any measure or quantile, and know which way is better."""

import itertools
import math
from pathlib import Path

import pytest
from program import faultline, strict_json

# A crash costs 1 h and no work. Their number is Poisson, with a mean of 100 h over the MTBF.
SCENARIO = """
cluster.nodes = 1
job = { nodes = 1, work = "100 h" }
checkpoint.interval = "continuous"
recovery.restart = "1 h"
failure.crash = { unit = "job", mtbf = "10 h", idle_factor = 0 }
"""
CONTRACT = 'sla={ window = "1000 h", level = "goodput", promise = 0.9, confidence = 0.9 }'
VARY = ["--vary", "failure.crash.mtbf=10h,25h,50h"]


def ask(command, *words):
    Path("s.toml").write_text(SCENARIO)
    return strict_json(faultline(command, "s.toml", *words, "--threads", 1, "--json").stdout)


def crashes_at(level, mean):
    chances = (math.exp(-mean) * mean**k / math.factorial(k) for k in itertools.count())
    return next(k for k, below in enumerate(itertools.accumulate(chances)) if below >= level)


def test_a_requirement_takes_the_p95_of_any_distribution():
    # With 10, 4 and 2 crashes on average, the p95 of the restarts is 15, 8 and 5 h.
    assert [crashes_at(0.95, mean) for mean in (10, 4, 2)] == [15, 8, 5]
    found = ask("optimize", *VARY, "-n", 1000, "--objective", "failures.crash",
                "--require", "time.restart.p95 >= 7 h")
    assert found["met"] and found["winner"]["failures.crash"]["mean"] == pytest.approx(4, abs=0.26)
    assert round(found["winner"]["time.restart.p95"]["mean"]) in (7, 8)


def test_the_safe_promise_is_maximised():
    found = ask("optimize", *VARY, "-n", 2000, "--set", CONTRACT, "--objective", "sla_safe_promise")
    assert found["winner"]["sla_safe_promise"]["mean"] == pytest.approx(
        100 / (100 + crashes_at(0.9, 2)))


def test_compare_has_the_safe_promise():
    found = ask("compare", "-n", 4000, "--set", CONTRACT, "--set-b", "failure.crash.mtbf=50h")
    difference = found["measures"]["sla_safe_promise"]["difference"]
    exact = 100 / (100 + crashes_at(0.9, 2)) - 100 / (100 + crashes_at(0.9, 10))
    assert difference["ci95"][0] - 1e-9 <= exact <= difference["ci95"][1] + 1e-9
    assert difference["ci95"][0] > 0


def test_tornado_ranks_by_a_measure_of_which_less_is_better():
    found = ask("tornado", "-n", 1000, "--by", "interruptions", "-o", "t.h5")
    first = found["ranking"][0]
    assert (found["by"], first["parameter"]) == ("interruptions", "failure.crash.mtbf")
    change = first["higher"]["interruptions"]
    assert abs(change["mean"] + 5) < 4 * change["stderr"]
    assert "Fix failure.crash.mtbf first: at 20 h" in faultline("summary", "t.h5").stdout

"""Scenarios with exact answers, and the means to put questions to them."""

import math
from pathlib import Path

from program import faultline, strict_json

# Completion time is WORK + OUTAGE x N hours, with N Poisson of mean WORK / MTBF.
WORK, MTBF, OUTAGE = 100, 10, 1
POISSON = """
[cluster]
nodes = 1
[job]
nodes = 1
work = "100 h"
deadline = "112.5 h"
[checkpoint]
interval = "continuous"
[recovery]
restart = "1 h"
[failure.crash]
unit = "job"
mtbf = "10 h"
idle_factor = 0
"""

# The job needs 20 nodes, each of which is down for a tenth as long as it is up.
SPARES = """
[cluster]
nodes = 20
[job]
nodes = 20
[checkpoint]
interval = "continuous"
[failure.node]
unit = "node"
mtbf = "100 h"
repair = { dist = "exponential", mean = "10 h" }
[cost]
gpu_hour = 1
[run]
horizon = "200 h"
warmup = "100 h"
"""


def scenario(text, name="s.toml"):
    Path(name).write_text(text)
    return name


def ask(*arguments, **options):
    threads = [] if "--threads" in arguments else ["--threads", 1]
    return strict_json(faultline(*arguments, *threads, "--json", **options).stdout)


def poisson_pmf(count, mean):
    return math.exp(count * math.log(mean) - mean - math.lgamma(count + 1))


def poisson_cdf(most, mean):
    return sum(poisson_pmf(count, mean) for count in range(most + 1))


def poisson_goodput(mtbf=MTBF, outage=OUTAGE):
    return sum(poisson_pmf(n, WORK / mtbf) * WORK / (WORK + outage * n) for n in range(200))


def assert_near(estimate, exact):
    assert estimate["stderr"] > 0
    assert abs(estimate["mean"] - exact) < 4 * estimate["stderr"], (estimate, exact)

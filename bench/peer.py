"""The headline input against its model in SimPy: that they agree, and by how much one is faster."""

import json
import math
import statistics
import subprocess
import sys
from typing import Any, Iterator

from measure import FAULTLINE, HEADLINE, HEADLINE_COUNT, ROOT, Row, Run, run

TRAJECTORIES = 2000
MOST_ERRORS = 4


def run_simpy() -> Any:
    checked = subprocess.check_output([FAULTLINE, "check", HEADLINE, "--json"])
    command = [sys.executable, "-B", str(ROOT / "bench" / "simpy_model.py"), str(TRAJECTORIES)]
    return json.loads(subprocess.check_output(command, input=checked))


def errors_apart(engine: Run, name: str, values: list[float]) -> float:
    ours = engine.estimate(*name.split("."))
    error = math.hypot(ours["stderr"], statistics.stdev(values) / math.sqrt(len(values)))
    return abs(statistics.fmean(values) - ours["mean"]) / error


def simpy(rounds: int) -> Iterator[Row]:
    pairs = [(run(HEADLINE, HEADLINE_COUNT), run_simpy()) for _ in range(rounds)]
    engine, rows = pairs[0][0], pairs[0][1]["rows"]
    apart = {name: errors_apart(engine, name, [row[name] for row in rows]) for name in rows[0]}
    if max(apart.values()) > MOST_ERRORS:
        raise SystemExit(f"the SimPy model disagrees, in standard errors: {apart}")
    ours = min(each.seconds for each, _ in pairs) / HEADLINE_COUNT
    theirs = min(each["seconds"] for _, each in pairs) / TRAJECTORIES
    yield ("Headline input, one thread, speed against SimPy", f"{theirs / ours:.0f}",
           "at least 300", f"{1e6 * ours:.1f} and {1e6 * theirs:,.0f} us a trajectory; "
           f"{len(apart)} means agree within {max(apart.values()):.1f} standard errors")

"""The headline input against its model in SimPy: that they agree, and by how much one is faster."""

import json
import math
import statistics
import subprocess
import sys
from typing import Any, Iterator

from measure import FAULTLINE, HEADLINE, HEADLINE_COUNT, ROOT, Row, Run, run

MODELS = [("arithmetic", 2000, "at least 300"), ("events", 300, "")]  # by their checkpoints
MOST_ERRORS = 4


def run_simpy(checkpoints: str, count: int) -> Any:
    checked = subprocess.check_output([FAULTLINE, "check", HEADLINE, "--json"])
    command = [sys.executable, "-B", str(ROOT / "bench" / "simpy_model.py"), str(count),
               checkpoints]
    return json.loads(subprocess.check_output(command, input=checked))


def errors_apart(engine: Run, name: str, values: list[float]) -> float:
    ours = engine.estimate(*name.split("."))
    error = math.hypot(ours["stderr"], statistics.stdev(values) / math.sqrt(len(values)))
    return abs(statistics.fmean(values) - ours["mean"]) / error


def simpy(rounds: int) -> Iterator[Row]:
    turns = [(run(HEADLINE, HEADLINE_COUNT), [run_simpy(name, count) for name, count, _ in MODELS])
             for _ in range(rounds)]
    ours = min(engine.seconds for engine, _ in turns) / HEADLINE_COUNT
    for index, (checkpoints, count, target) in enumerate(MODELS):
        engine, rows = turns[0][0], turns[0][1][index]["rows"]
        apart = {name: errors_apart(engine, name, [row[name] for row in rows]) for name in rows[0]}
        if max(apart.values()) > MOST_ERRORS:
            raise SystemExit(f"the SimPy model disagrees, in standard errors: {apart}")
        theirs = min(peers[index]["seconds"] for _, peers in turns) / count
        yield (f"Headline input, one thread, speed against SimPy with checkpoints as {checkpoints}",
               f"{theirs / ours:.0f}", target,
               f"{1e6 * ours:.1f} and {1e6 * theirs:,.0f} us a trajectory; "
               f"{len(apart)} means agree within {max(apart.values()):.1f} standard errors")

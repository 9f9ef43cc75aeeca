"""A small run from Python, against the same run of the command."""

import statistics
import sys
import time
from functools import partial
from pathlib import Path
from typing import Iterator

from measure import HEADLINE, ROOT, Row, in_turns, run

TRAJECTORIES = 100


def in_process(rounds: int) -> Iterator[Row]:
    sys.path.insert(0, str(ROOT / "analysis"))
    import faultline

    def from_python(scenario: Path) -> float:
        start = time.perf_counter()
        faultline.run(scenario, trajectories=TRAJECTORIES, threads=1).summary
        return time.perf_counter() - start

    for scenario in (ROOT / "inputs" / "minimal.toml", HEADLINE):
        inside, outside = (statistics.median(times) for times in in_turns(10 * rounds, [
            partial(from_python, scenario), lambda: run(scenario, TRAJECTORIES).seconds]))
        yield (f"Time of faultline.run against the command, {scenario.name}",
               f"{inside / outside:.2f}", "at most 0.25",
               f"{1e3 * inside:.0f} and {1e3 * outside:.0f} ms for {TRAJECTORIES} trajectories")

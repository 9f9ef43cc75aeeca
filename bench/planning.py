"""What studies cost beyond their sampling, and what common random numbers save."""

import json
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Iterator

from measure import FAULTLINE, HEADLINE, Row, cpu_seconds_of_children, least_of

POINTS = 1000
POINT_SECONDS = 0.02


def study(command: str, trajectories: int, *options: str) -> tuple[float, str]:
    """The seconds that the whole process took on one thread, and its JSON."""
    with tempfile.TemporaryDirectory() as folder:
        words = [str(FAULTLINE), command, str(HEADLINE), "-n", str(trajectories), *options,
                 "--threads", "1", "--json", "--quiet", "-o", f"{folder}/r.h5"]
        start = time.perf_counter()
        printed = subprocess.run(words, check=True, capture_output=True, text=True).stdout
        return time.perf_counter() - start, printed


def plain(trajectories: int) -> float:
    return study("run", trajectories, "--set", "run.samples=false")[0]


def tornado_seconds(modes: int, mtbf_hours: float, trajectories: int) -> float:
    """The CPU time of ranking so many like modes of a 30-day job on 128 nodes."""
    lines = ["cluster.nodes = 136", 'job = { nodes = 128, work = "30 d", deadline = "33 d" }',
             'checkpoint = { interval = "1 h", cost = "30 s" }', 'recovery.restart = "10 min"']
    lines += [f'failure.m{mode} = {{ unit = "node", mtbf = "{mtbf_hours} h", '
              'repair = { dist = "exponential", mean = "1 h" } }' for mode in range(modes)]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "s.toml").write_text("\n".join(lines))
        before = cpu_seconds_of_children()
        subprocess.run([str(FAULTLINE), "tornado", "s.toml", "-n", str(trajectories), "--threads",
                        "1", "--quiet"], check=True, capture_output=True, cwd=folder)
    return cpu_seconds_of_children() - before


def tornado(rounds: int) -> Iterator[Row]:
    for trajectories in (200, 2000):
        few, shared, added = least_of(rounds, [
            partial(tornado_seconds, modes, mtbf, trajectories)
            for modes, mtbf in [(20, 60_000), (200, 600_000), (200, 60_000)]])
        for what, many, target in [("the same faults", shared, "at most 12"),
                                   ("ten times the faults", added, "at most 120")]:
            yield (f"A tornado of 200 modes against 20, {what}, -n {trajectories}",
                   f"{many / few:.1f}", target, f"{many:.2f} and {few:.2f} s of CPU time")


def planning(rounds: int) -> Iterator[Row]:
    each = round(POINT_SECONDS * 100_000 / (plain(100_001) - plain(1)))
    # The seed changes nothing but the trajectories, so all points cost what the run's do.
    sweep, run, start = least_of(rounds, [
        lambda: study("sweep", each, "--vary", f"run.seed=1:{POINTS}")[0],
        lambda: plain(each * POINTS),
        lambda: plain(1),
    ])
    yield (f"A sweep of {POINTS:,} points against their sampling", f"{sweep / (run - start):.2f}",
           "at most 1.2", f"{sweep:.1f} and {run - start:.1f} s, {each:,} trajectories a point")
    for what, target, changes in [
        ("a restart 20% shorter", "at least 10", ["--set-b", "recovery.restart=3.2min"]),
        ("checkpoints every 6 min, not 5", "",
         ["--set", "checkpoint.interval=5min", "--set-b", "checkpoint.interval=6min"]),
        ("checkpoints every 20 min, not 10", "",
         ["--set", "checkpoint.interval=10min", "--set-b", "checkpoint.interval=20min"]),
    ]:
        measures = json.loads(study("compare", 40_000, *changes)[1])["measures"]
        goodput, service = (measures[name]["variance_reduction"]
                            for name in ("goodput", "service_reliability"))
        yield (f"Variance saved by pairing, for {what}", f"{goodput:.0f}", target,
               f"of goodput; {service:.1f} of service reliability")

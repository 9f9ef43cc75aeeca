"""Runs the built programs and measures them."""

import json
import os
import resource
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable, Sequence

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("FAULTLINE_BUILD", ROOT / "build"))
FAULTLINE = BUILD / "bin" / "faultline"
MPIEXEC = os.environ.get("FAULTLINE_MPIEXEC", "mpiexec")
HEADLINE = ROOT / "inputs" / "llama3-405b.toml"
HEADLINE_COUNT = 1_000_000

Row = tuple[str, str, str, str]  # what, its figure, the target, what the figure is made of


@dataclass(frozen=True)
class Run:
    """One whole `faultline run`, from the start of the process to its end."""

    seconds: float
    cpu_seconds: float
    peak_megabytes: float  # of the largest process
    summary: dict[str, Any]

    def estimate(self, *path: str) -> dict[str, float]:
        measure = self.summary
        for name in path:
            measure = measure[name]
        return measure

    def total(self, *path: str) -> float:
        return float(self.estimate(*path)["mean"] * self.summary["trajectories"])

    def faults(self) -> float:
        return sum(self.total("failures", mode) for mode in self.summary["failures"])

    @property
    def seconds_per_failure(self) -> float:
        return self.seconds / self.faults()


def launcher(ranks: int) -> list[str]:
    return [MPIEXEC, "-n", str(ranks)] if ranks > 1 else []


def run(scenario: Path, trajectories: int, *settings: str, ranks: int = 1, threads: int = 1,
        output: Path | None = None) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        command = [*launcher(ranks), str(FAULTLINE), "run", str(scenario), "--json", "--quiet"]
        command += ["-n", str(trajectories), "--threads", str(threads)]
        command += ["-o", str(output or Path(folder, "r.h5"))]
        command += [f"--set={setting}" for setting in settings]
        start = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            assert process.stdout is not None
            printed = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    if status != 0:
        raise SystemExit(f"failed: {' '.join(command)}")
    cpu_seconds = usage.ru_utime + usage.ru_stime
    return Run(seconds, cpu_seconds, usage.ru_maxrss / 1024, json.loads(printed))


def helper(name: str, *arguments: str, ranks: int = 1) -> str:
    command = [*launcher(ranks), str(BUILD / "bench" / f"faultline-bench-{name}"), *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def cpu_seconds_of_children() -> float:
    """The total so far, of the processes that have ended."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def least_of(rounds: int, cases: Sequence[Callable[[], float]]) -> list[float]:
    """The best of each case. They take turns, so that a busy spell on the machine hits all."""
    table = [[case() for case in cases] for _ in range(rounds)]
    return [min(column) for column in zip(*table)]


def in_turns(rounds: int, cases: Sequence[Callable[[], float]]) -> list[list[float]]:
    """Every time of each case. Each second round goes backwards, which cancels a drift."""
    times: list[list[float]] = [[] for _ in cases]
    turns = list(zip(cases, times))
    for _ in range(rounds):
        for case, own in turns:
            own.append(case())
        turns.reverse()
    return times


def median_ratio(over: Sequence[float], under: Sequence[float]) -> tuple[str, str]:
    """For ratios so near their target that one lucky time would decide it; and their spread."""
    ratios = [a / b for a, b in zip(over, under)]
    return (f"{statistics.median(ratios):.2f}",
            f"{statistics.median(over):.1f} and {statistics.median(under):.1f} s; "
            f"rounds from {min(ratios):.2f} to {max(ratios):.2f}")

"""Compares what a fit says of spares with the replay of its log.

    python3 bench/spares.py build/bin  # logs with calendars of returns
    python3 bench/spares.py build/bin 8,20 LOG --nodes N  # a log, at these spares
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT / folder) for folder in ("analysis", "tests/support", "tests/fit")]
PROGRAMS = Path(sys.argv[1]).resolve()
FILES = ("replay.toml", "fitted.toml")


def call(program: str, *arguments: object) -> str:
    return subprocess.run([PROGRAMS / program, *map(str, arguments)], check=True,
                          capture_output=True, text=True).stdout


def fit(*arguments: object) -> None:
    call("faultline-fit", *arguments, "--scenario", "--no-page", "--force", "--replay", FILES[0],
         "-o", FILES[1])


def run(file: str, *options: object) -> Any:
    return json.loads(call("faultline", "run", file, "--json", "--force", "--threads", 1, *options))


def real(spares: list[int], log: Path, options: list[str]) -> None:
    fit(log, *options)
    nodes = int(options[options.index("--nodes") + 1])
    for name, file, *more in (("replay", FILES[0]), ("fit", FILES[1]),
                              ("fit, `--point`", FILES[1], "--point")):
        met = (run(file, "-n", 2000, "--set", f"job.nodes={nodes - each}", *more)
               ["service_reliability"]["mean"] for each in spares)
        print(f"| {name} | {' | '.join(f'{each:.0%}' for each in met)} |", flush=True)


def mean_out(file: str, trajectory: int) -> float:
    events = json.loads(call("faultline", "trace", file, "--json", "--trajectory",
                             trajectory))["events"]
    hours: float = sum({"fault": 1, "repaired": -1}.get(event["event"], 0)
                       * (672 - min(max(event["time"], 0), 672)) for event in events)
    return hours / 672


def generated() -> None:
    from repair_logs import CALENDARS, faults, log_of  # type: ignore[import]

    for calendar in CALENDARS:
        log_of(faults(calendar, 3000, 5000, 8736, mean=4), 5000, 8736)
        fit("log.csv", "--nodes", 5000, "--since", 0, "--until", 8736)
        peaks = (run(file, "-n", 500)["peak_nodes_out"]["mean"] for file in FILES)
        means = (np.mean([mean_out(file, at) for at in range(50)]) for file in FILES)
        print(f"| {calendar} | {' | '.join(f'{each:.1f}' for each in (*peaks, *means))} |",
              flush=True)


if __name__ == "__main__":
    log = Path(sys.argv[3]).resolve() if len(sys.argv) > 3 else None
    with TemporaryDirectory() as folder:
        os.chdir(folder)
        if log:
            real([int(each) for each in sys.argv[2].split(",")], log, sys.argv[4:])
        else:
            generated()

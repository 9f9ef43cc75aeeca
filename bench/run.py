#!/usr/bin/env python3
"""Prints Faultline's speed, as ratios within one run. Build first, and keep the machine idle."""

import argparse
import statistics
from concurrent.futures import ThreadPoolExecutor
from typing import Callable, Iterator

from diagnosis import diagnosis
from dumps import dumps
from estimates import estimates
from fabric import fabric
from fit import fit
from fleet_size import fleet_size
from in_process import in_process
from long_run import long_run
from measure import (HEADLINE, HEADLINE_COUNT, ROOT, Row, helper, in_turns, least_of,
                     median_ratio, run)
from mechanisms import mechanisms
from peer import simpy
from planning import planning, tornado
from prior import prior
from rare import rare
from realistic import realistic
from scale import scale
from scheduler import scheduler
from services import requests, services

SCALING = ROOT / "bench" / "scaling.toml"


def reference(rounds: int) -> Iterator[Row]:
    plain, engine = least_of(rounds, [
        lambda: float(helper("reference", str(HEADLINE)).split()[0]),
        lambda: run(HEADLINE, 300_000).seconds / 300_000,
    ])
    yield ("Speed against the reference simulator", f"{plain / engine:.0f}", "at least 30",
           f"{1e6 * engine:.1f} and {1e6 * plain:,.0f} us a trajectory")


def size(rounds: int) -> Iterator[Row]:
    def per_failure(gpus: int, lifetime: str, *settings: str) -> Callable[[], float]:
        nodes = gpus // 8
        return lambda: run(SCALING, 40_000, f"cluster.nodes={nodes + nodes // 64}",
                           f"job.nodes={nodes}", f"failure.gpu.lifetime={lifetime}",
                           *settings).seconds_per_failure

    def exponential(gpus: int) -> str:
        return f'{{ dist = "exponential", mean = "{3 * gpus} h" }}'

    def weibull(gpus: int) -> str:
        scale = 1200 * (gpus / 400) ** (1 / 0.8)  # 400 first failures in 1,200 h
        return f'{{ dist = "weibull", shape = 0.8, scale = "{scale} h" }}'

    for name, lifetime, rack_afr in [("exponential", exponential, 0.0),
                                     ("exponential with racks", exponential, 1e-9),
                                     ("Weibull", weibull, 0.0)]:
        racks = f"failure.rack.afr={rack_afr}"
        small, large = least_of(
            rounds, [per_failure(gpus, lifetime(gpus), racks) for gpus in (1 << 14, 1 << 20)])
        yield (f"Time per fault, 1,048,576 against 16,384 GPUs, {name}", f"{large / small:.2f}",
               "at most 1.3", f"{1e9 * large:.0f} and {1e9 * small:.0f} ns")


def parallel(rounds: int) -> Iterator[Row]:
    def side_by_side() -> float:
        with ThreadPoolExecutor(2) as pool:
            halves = pool.map(lambda _: run(HEADLINE, HEADLINE_COUNT // 2).seconds, range(2))
            return statistics.harmonic_mean(list(halves))

    threads, alone, ranks, apart = in_turns(2 * rounds - 1, [
        lambda: run(HEADLINE, HEADLINE_COUNT, threads=2).seconds,
        lambda: run(HEADLINE, HEADLINE_COUNT).seconds,
        lambda: run(HEADLINE, HEADLINE_COUNT, ranks=2).seconds,
        side_by_side,
    ])
    for name, seconds in [("threads", threads), ("ranks", ranks)]:
        ratio, spread = median_ratio(apart, seconds)
        yield f"Speed of 2 {name} against 2 unrelated runs", ratio, "at least 0.97", spread
    ratio, spread = median_ratio(alone, apart)
    yield "Speed of 2 unrelated runs against 1", ratio, "what the machine allows", spread


def samples(rounds: int) -> Iterator[Row]:
    ratio, spread = median_ratio(*in_turns(2 * rounds - 1, [
        lambda: run(HEADLINE, HEADLINE_COUNT, threads=2).seconds,
        lambda: run(HEADLINE, HEADLINE_COUNT, "run.samples=false", threads=2).seconds,
    ]))
    yield "Time with samples written against without, 2 threads", ratio, "at most 1.05", spread


def memory(_rounds: int) -> Iterator[Row]:
    small, large = (run(ROOT / "inputs" / "minimal.toml", count, ranks=2).peak_megabytes
                    for count in (10**6, 10**7))
    yield ("Peak memory per rank, 1e7 against 1e6 trajectories, samples on",
           f"{large / small:.2f}", "at most 1.1, and under 200 MB",
           f"{large:.0f} and {small:.0f} MB")


def main() -> None:
    main_table = (realistic, simpy, size, parallel, samples)
    parts = {part.__name__: part for part in (
        *main_table, reference, mechanisms, prior, memory, long_run, scale, diagnosis, dumps,
        fabric, planning, tornado, rare, fit, fleet_size, estimates, scheduler, services,
        requests, in_process)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, action="append", help="run just this part")
    parser.add_argument("--all", action="store_true", help="run every part, not the main table's")
    parser.add_argument("--rounds", metavar="N", type=int, default=3,
                        help="keep the best of N times, or the median of 2N - 1 ratios")
    options = parser.parse_args()
    print("| What | Measured | Target | From |\n|---|---|---|---|")
    for name in options.only or (parts if options.all else [part.__name__ for part in main_table]):
        for row in parts[name](options.rounds):
            print(f"| {' | '.join(row)} |", flush=True)
    if options.all:
        print("\n" + helper("variates"), end="")


if __name__ == "__main__":
    main()

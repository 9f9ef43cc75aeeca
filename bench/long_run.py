"""A hundred million trajectories: memory, the sums, and a tail against its closed form."""

import math
import tempfile
from fractions import Fraction
from pathlib import Path
from typing import Iterator

import h5py
from measure import ROOT, Row, run

EXACT_TAIL = ROOT / "inputs" / "exact-tail.toml"
WORK, MEAN_FAULTS, MOST_FAULTS = 1000, 100, 151  # of that input, in which a fault costs an hour
COUNT = 10**8


def poisson_beyond(count: int) -> float:
    return math.fsum(math.exp(k * math.log(MEAN_FAULTS) - MEAN_FAULTS - math.lgamma(k + 1))
                     for k in range(count + 1, 10 * MEAN_FAULTS))


def long_run(_rounds: int) -> Iterator[Row]:
    small = run(EXACT_TAIL, COUNT // 100, "run.samples=false", threads=2)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "long.h5"
        large = run(EXACT_TAIL, COUNT, "run.samples=false", threads=2, output=path)
        with h5py.File(path) as file:
            bins = file["distributions/interruptions"]
            counts = {math.floor(high): int(count)
                      for high, count in zip(bins["bin_high"][:], bins["count"][:]) if count}
    yield ("Peak memory, 1e8 against 1e6 trajectories",
           f"{large.peak_megabytes / small.peak_megabytes:.2f}", "at most 1.1",
           f"{large.peak_megabytes:.0f} and {small.peak_megabytes:.0f} MB; {large.seconds:.0f} s")

    # The counts of faults give the mean goodput in whole numbers, with no rounding.
    exact = sum((Fraction(WORK * count, (WORK + faults) * COUNT)
                 for faults, count in counts.items()), Fraction())
    error = abs(Fraction(large.estimate("goodput")["mean"]) / exact - 1)
    yield ("Relative error of the mean goodput, against rational arithmetic", f"{float(error):.1e}",
           "at most 1e-14", f"{sum(counts.values()):,} trajectories")

    seen = {most: sum(count for faults, count in counts.items() if faults > most)
            for most in (120, 130, 140)}
    for most, count in (seen | {MOST_FAULTS: round(large.total("miss_probability"))}).items():
        expected = COUNT * poisson_beyond(most)
        yield (f"Trajectories of over {WORK + most:,} h, in standard errors from the closed form",
               f"{(count - expected) / math.sqrt(expected):+.1f}", "within 4",
               f"{count:,} against {expected:,.0f}")

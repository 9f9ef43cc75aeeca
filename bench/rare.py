"""What --rare saves against plain sampling, for a miss of about one in a million."""

import statistics
from pathlib import Path
from typing import Iterator

from measure import HEADLINE, ROOT, Row, Run, cpu_seconds_of_children, run

CASES: list[tuple[str, Path, int, list[str]]] = [
    ("exact tail", ROOT / "inputs" / "exact-tail.toml", 100_000, []),
    ("headline input", HEADLINE, 50_000, ["job.deadline=63.7d"]),
]


def with_cpu_seconds(scenario: Path, count: int, *settings: str) -> tuple[Run, float]:
    before = cpu_seconds_of_children()
    done = run(scenario, count, "run.samples=false", *settings)
    return done, cpu_seconds_of_children() - before


def rare(rounds: int) -> Iterator[Row]:
    """Each round has another seed, as the pilot and the weights vary with that."""
    for name, scenario, count, settings in CASES:
        each_plain = with_cpu_seconds(scenario, 4 * count, *settings)[1] / (4 * count)
        savings, chances, errors, times = [], [], [], []
        for seed in range(1, rounds + 1):
            tilted, seconds = with_cpu_seconds(scenario, count, "run.rare=true",
                                               f"run.seed={seed}", *settings)
            miss = tilted.estimate("miss_probability")
            chance, error = miss["mean"], miss["stderr"]
            # Plain sampling has the variance p (1 - p) / n, so this many give the same error.
            savings.append(each_plain * chance * (1 - chance) / error**2 / seconds)
            chances.append(chance)
            errors.append(error / chance)
            times.append(seconds)
        yield (f"CPU time of plain sampling against --rare, {name}",
               f"{statistics.median(savings):,.0f}", "at least 5,000",
               f"seeds from {min(savings):,.0f} to {max(savings):,.0f}; "
               f"{statistics.mean(chances):.3g} to {100 * statistics.median(errors):.1f}% in "
               f"{statistics.median(times):.1f} s with the pilot, "
               f"and {1e6 * each_plain:.1f} us a plain trajectory")

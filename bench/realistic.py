"""What realistic scenarios cost for each fault on one thread, against the headline input."""

from pathlib import Path
from typing import Callable, Iterator

from measure import HEADLINE, ROOT, Row, Run, helper, in_turns, run

# Smaller runs would mostly time the growth of the histograms, and of the fabric's memory of faults.
HEADLINE_TRAJECTORIES = 200_000

TERMS = ["sla.window=7d", "sla.promise=0.99", "cluster.nodes_per_rack=8"]

# Each has its settings and its target.
CONTRACTS = [
    ("node uptime", ["sla.level=node_uptime"], "at most 1.3"),
    ("2,048 sold nodes", ["sla.level=node_uptime", "sla.sold=2048"], "at most 1.3"),
    ("rack uptime", ["sla.level=rack_uptime"], "at most 1.3"),
    ("goodput", ["sla.level=goodput"], "at most 1.3"),
    ("each rack on its own", ["sla.level=rack_uptime", "sla.per=rack"], ""),
]

# Each has its trajectories and its target.
SCENARIOS = [
    ("inputs/131k-gpus.toml", 8_000, "at most 3"),
    ("inputs/gb200-nvl72.toml", 6_000, "at most 3"),
    ("inputs/c4-after.toml", 200_000, "at most 3"),
    ("bench/everything.toml", 4_000, "at most 8"),
    ("inputs/fabric.toml", 10_000, "at most 40"),
    ("inputs/fabric-bcube.toml", 30, ""),
]


def time_for_each(events: Callable[[Run], float], scenario: Path, trajectories: int,
                  *settings: str) -> Callable[[], float]:
    """CPU seconds, by the difference of two sizes of run, which leaves out the start-up."""
    def measure() -> float:
        small, large = (run(scenario, count, *settings)
                        for count in (trajectories // 10, trajectories))
        return (large.cpu_seconds - small.cpu_seconds) / (events(large) - events(small))
    return measure


def row(what: str, target: str, over: list[float], under: list[float]) -> Row:
    """The best times, as other tenants of the host only ever add to them."""
    ratios = [a / b for a, b in zip(over, under)]
    return (what, f"{min(over) / min(under):,.2f}", target,
            f"{1e9 * min(over):,.0f} and {1e9 * min(under):.0f} ns; "
            f"rounds from {min(ratios):,.2f} to {max(ratios):,.2f}")


def realistic(rounds: int) -> Iterator[Row]:
    floor, interruption, headline, *others = in_turns(rounds, [
        lambda: float(helper("floor", "20000000").split()[0]),
        time_for_each(lambda done: done.total("interruptions"), HEADLINE, HEADLINE_TRAJECTORIES),
        time_for_each(Run.faults, HEADLINE, HEADLINE_TRAJECTORIES),
        *(time_for_each(Run.faults, HEADLINE, HEADLINE_TRAJECTORIES, *TERMS, *own)
          for _, own, _ in CONTRACTS),
        *(time_for_each(Run.faults, ROOT / file, count) for file, count, _ in SCENARIOS)])
    yield row("Headline input, time per interruption against the floor", "at most 0.8",
              interruption, floor)
    for (file, _, target), seconds in zip(SCENARIOS, others[len(CONTRACTS):]):
        yield row(f"`{file}`, time per fault against the headline input", target, seconds, headline)
    for (what, _, target), seconds in zip(CONTRACTS, others):
        yield row(f"Headline input with an `[sla]` on {what}, against without", target, seconds,
                  headline)

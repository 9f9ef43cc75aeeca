"""What a year of a large service costs, and how far its steady queue is from single requests."""

import math
import random
import tempfile
from pathlib import Path
from typing import Callable, Iterator

from measure import HEADLINE, ROOT, Row, Run, helper, in_turns
from realistic import time_for_each

SERVICE = ROOT / "bench" / "service.toml"
AUTOSCALE = 'services.chat.autoscale={ target = 0.95, max = 1000, cooldown = "10 min" }'


def trajectories(done: Run) -> float:
    return float(done.summary["trajectories"])


def write_hourly_demand(path: Path) -> None:
    """A daily cycle with noise, so that no two hours of the year are alike."""
    noise = random.Random(1)
    rates = ((3 + math.cos(hour * math.pi / 12)) * noise.uniform(0.97, 1) for hour in range(8766))
    path.write_text("hour,rate\n" + "".join(f"{hour},{rate}\n" for hour, rate in enumerate(rates)))


def services(rounds: int) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        trace = Path(folder, "demand.csv")
        write_hourly_demand(trace)

        def year(count: int, *settings: str) -> Callable[[], float]:
            demand = f'services.chat.demand={{ peak = 5000, trace = "{trace}" }}'
            return time_for_each(trajectories, SERVICE, count, demand, *settings)

        headline, fixed, more_requests, larger, scaled = (min(times) for times in in_turns(rounds, [
            time_for_each(trajectories, HEADLINE, 60_000),
            year(200),
            year(200, "services.chat.slots=6400", "services.chat.demand.peak=500000"),
            year(20, "services.chat.replicas=10000", "services.chat.demand.peak=50000",
                 "cluster.nodes=20480"),
            year(40, AUTOSCALE)]))
    yield ("A year of 1,000 replicas with hourly demand, in trajectories of the headline input",
           f"{fixed / headline:.0f}", "at most 500",
           f"{1e3 * fixed:.1f} ms and {1e6 * headline:.1f} us")
    for what, seconds in [("100 times the requests", more_requests),
                          ("ten times the replicas and nodes", larger),
                          ("an autoscaler that halves the replicas each night", scaled)]:
        yield (f"The same with {what}, against without", f"{seconds / fixed:.1f}", "",
               f"{1e3 * seconds:.1f} ms")


def replay(what: str, target: str, scenario: Path, *arguments: str) -> Row:
    engine, replayed, error, cut_off = map(
        float, helper("requests", str(scenario), *arguments).split())
    return (what, f"{engine / replayed:.2f} +- {error * engine / replayed**2:.2f}", target,
            f"{100 * engine:.3g}% and {100 * replayed:.3g}%, "
            f"of which {100 * cut_off:.2g}% were in progress at a crash")


def requests(_: int) -> Iterator[Row]:
    """Each figure is the share that the engine misses, over that which single requests do."""
    for name, count, windows, seconds in [("chat-service", 16, 1000, 900),
                                          ("deepseek-service", 8, 150, 500)]:
        yield replay(f"`inputs/{name}.toml`", "0.9 to 1.1", ROOT / "inputs" / f"{name}.toml",
                     str(count), str(windows), str(seconds))
    lognormal = 'request={ dist = "lognormal", mean = "12 s", sigma = 1.5 }'
    for what, file, *settings in [
            ("exponential requests", "queue"),
            ("constant requests", "queue", "request=12s"),
            ("lognormal requests, sigma 1.5", "queue", lognormal),
            ("`arrival_cv = 2`", "queue", "arrival_cv=2"),
            ("`arrival_cv = 13`, at a load of 60%", "queue", "arrival_cv=13", "demand=12.8"),
            ("`per_token`, at a load of 90%", "tokens", "demand=10.2"),
            ("`per_token`, at a load of 80%", "tokens", "demand=9.1"),
            ("`per_token`, on 2 replicas of 16 slots", "tokens", "replicas=2", "slots=16",
             "demand=1.1")]:
        yield replay(f"A small service with no fault: {what}", "",
                     ROOT / "bench" / f"{file}.toml", "1", "48", "3600",
                     *(f"services.s.{setting}" for setting in settings))

"""What a job costs on a shared cluster, against a bare queue and as the cluster and queue grow."""

from typing import Callable, Iterator

from measure import ROOT, Row, helper, least_of, run

SHARED = ROOT / "bench" / "shared.toml"
MEAN_GAP = 0.00829  # hours, on 2,048 nodes


def per_job(trajectories: int, *settings: str) -> Callable[[], float]:
    def measure() -> float:
        done = run(SHARED, trajectories, *settings)
        return done.seconds / done.total("jobs", "all", "submitted")
    return measure


def overloaded(days: int) -> Callable[[], float]:
    """The queue grows with the horizon, as half of the jobs that arrive cannot be served."""
    return per_job(400 // days, f"run.horizon={days} d", "jobs.all.every=0.0035 h")


def scheduler(rounds: int) -> Iterator[Row]:
    floor, small, large, short_queue, long_queue = least_of(rounds, [
        lambda: float(helper("scheduler_floor").split()[0]),
        per_job(20),
        per_job(1, "cluster.nodes=131072", f"jobs.all.every={MEAN_GAP / 64} h", "run.horizon=30 d"),
        overloaded(2),
        overloaded(50),
    ])
    yield ("Time per job under backfill with faults, against the floor", f"{small / floor:.1f}",
           "at most 5", f"{1e9 * small:.0f} and {1e9 * floor:.0f} ns")
    yield ("Time per job, 131,072 against 2,048 nodes", f"{large / small:.2f}",
           "at most 1.55, the ratio of the logarithms",
           f"{1e9 * large:.0f} and {1e9 * small:.0f} ns")
    yield ("Time per job at twice the capacity, with a queue 25 times as long",
           f"{long_queue / short_queue:.2f}", "at most 1.4, the ratio of the logarithms",
           f"{1e9 * long_queue:.0f} and {1e9 * short_queue:.0f} ns")
    brief, long = (run(SHARED, 1, f"run.horizon={days} d").peak_megabytes for days in (100, 1000))
    yield ("Peak memory with ten times as many jobs", f"{long / brief:.2f}", "at most 1.1",
           f"{long:.0f} and {brief:.0f} MB")

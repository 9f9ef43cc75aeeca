"""What a run on many ranks costs beyond its sampling, and the efficiency that this projects."""

import json
import math
import signal
import subprocess
import tempfile
import time
from functools import partial
from typing import Iterator

from measure import (FAULTLINE, HEADLINE, MPIEXEC, ROOT, Row, helper, in_turns, least_of,
                     median_ratio, run)

MINIMAL = ROOT / "inputs" / "minimal.toml"
RANKS = 10_000
RUN_SECONDS = 600
PAUSES = 3  # a snapshot every 4.5 min, and the end
LEASE_SECONDS = 0.4  # with so many ranks; see src/parallel/workers.cpp
ASSUMED_START_SECONDS = 15  # of the launcher and MPI
ASSUMED_BYTES_PER_SECOND = 1e9
ASSUMED_FILE_SYSTEM_BYTES_PER_SECOND = 1e11  # of all ranks together
ROW_BYTES = 105
TASK = 4096  # trajectories, in a large study; see src/planning/design.cpp
POINT_TALLY_BYTES = 2 * 16_384 * 32  # two full histograms
HELD_BYTES = 128 << 20  # see src/planning/rank_tallies.hpp


def seconds_to_stop(folder: str, samples: bool) -> float:
    """From a signal to the end of the process, with the result written."""
    command = [MPIEXEC, "-n", "2", str(FAULTLINE), "run", str(HEADLINE), "-n", "1e8", "--force",
               "--quiet", "-o", f"{folder}/r.h5", f"--set=run.samples={samples}"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        time.sleep(5)
        start = time.perf_counter()
        process.send_signal(signal.SIGUSR1)
        if process.wait() != 75:
            raise SystemExit(f"did not stop: {' '.join(command)}")
    return time.perf_counter() - start


def seconds_to_copy(ranks: int, count: int) -> float:
    """Of writing the rows of a finished run into a new result, which a new title makes it do."""
    def rewrite(folder: str, rows: int) -> float:
        command = [MPIEXEC, "-n", str(ranks), str(FAULTLINE), "run", str(MINIMAL), "-n", str(rows),
                   "--threads", "1", "--set", "job.work=1h", "--set", "job.deadline=2h", "--resume",
                   "-o", f"{folder}/{rows}.h5"]
        subprocess.run(command, check=True, capture_output=True)
        start = time.perf_counter()
        subprocess.run([*command, "--set", "title=again"], check=True, capture_output=True)
        return time.perf_counter() - start

    with tempfile.TemporaryDirectory() as folder:
        return rewrite(folder, count) - rewrite(folder, 1000)


def samples_at_scale(rounds: int, idle: float) -> Iterator[Row]:
    count = 400_000
    kept, dropped = in_turns(2 * rounds - 1, [
        lambda: run(HEADLINE, count, ranks=2).seconds,
        lambda: run(HEADLINE, count, "run.samples=false", ranks=2).seconds])
    ratio, spread = median_ratio(kept, dropped)
    yield "Time with samples written against without, 2 ranks", ratio, "", spread
    rows = 3_000_000
    copy = 2 * seconds_to_copy(2, rows) / rows
    yield ("One rank's time to copy a row into the result", f"{1e9 * copy:.0f} ns", "",
           f"{ROW_BYTES / copy / 1e6:.0f} MB/s")
    for each in (1e-5, 1e-4, 1e-3):
        # A row is written while it is sampled, and at the end it is read and written again.
        on_disk = RANKS * ROW_BYTES / ASSUMED_FILE_SYSTEM_BYTES_PER_SECOND
        share = each / (max(each, on_disk) + max(copy, 2 * on_disk))
        yield (f"Projected efficiency with samples, {1e6 * each:,.0f} us a trajectory",
               f"{share * (1 - idle / RUN_SECONDS):.1%}", "",
               f"{RANKS * ROW_BYTES / each / 1e9:.3g} GB/s of rows")


def studies_at_scale(rounds: int, merge_per_byte: float) -> Iterator[Row]:
    each = (run(HEADLINE, 200_001).seconds - run(HEADLINE, 1).seconds) / 200_000
    tasks = max(1, round(LEASE_SECONDS / (TASK * each)))
    with tempfile.TemporaryDirectory() as folder:
        command = [str(FAULTLINE), "compare", str(HEADLINE), str(HEADLINE), "-n", "9", "--json"]
        printed = subprocess.run(command, cwd=folder, check=True, capture_output=True).stdout
    measures = len(json.loads(printed)["measures"])
    for name, sums in [("sweep", (0, 0)), ("tornado", (tasks, 2)), ("compare", (tasks, measures))]:
        [lease] = least_of(rounds, [partial(lease_seconds, *sums)])
        yield (f"Ranks of one core that rank 0 can serve in a {name}",
               f"{LEASE_SECONDS / lease:,.0f}", f"at least {RANKS:,}",
               f"{1e6 * lease:.1f} us for a lease with the sums of {sums[0]} tasks")
    # At worst each lease is of another point. Its tally is merged once, and hops half the levels.
    levels = math.ceil(math.log2(RANKS))
    per_lease = POINT_TALLY_BYTES * (merge_per_byte + levels / 2 / ASSUMED_BYTES_PER_SECOND)
    lost = per_lease / LEASE_SECONDS + 2 * POINT_TALLY_BYTES / HELD_BYTES
    yield ("Projected share of a study's time that merging its points takes, at worst",
           f"{lost / (1 + lost):.1%}", "", f"{1e3 * per_lease:.0f} ms for each lease")


def lease_seconds(tasks: int, measures: int) -> float:
    return float(helper("root", str(tasks), str(measures), ranks=2))


def scale(rounds: int) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        with_samples, ending = (seconds_to_stop(folder, samples) for samples in (True, False))
        size, merge = map(float, helper("merge", f"{folder}/r.h5").split())
    [lease] = least_of(rounds, [lambda: float(helper("root", ranks=2))])
    root_load = RANKS * lease / LEASE_SECONDS
    tree = math.ceil(math.log2(RANKS)) * (merge + size / ASSUMED_BYTES_PER_SECOND)
    idle = ASSUMED_START_SECONDS + PAUSES * (2 * LEASE_SECONDS + tree) + ending
    efficiency = min(1, 1 / root_load) * (1 - idle / RUN_SECONDS)
    yield ("From a signal to exit 75, after 5 s of sampling", f"{with_samples:.2f} s",
           "sampling stops within 2 s", f"{ending:.2f} s with samples off")
    yield ("One merge of two tallies", f"{1e3 * merge:.0f} ms", "", f"{size / 1e6:.1f} MB")
    yield ("Rank 0's time for one lease", f"{1e6 * lease:.1f} us", "",
           f"{root_load:.0%} of a core for {RANKS:,} ranks")
    yield (f"Projected efficiency of {RANKS:,} ranks for 10 min", f"{efficiency:.1%}",
           "at least 90%", f"{idle:.0f} s without sampling")
    yield from samples_at_scale(rounds, idle)
    yield from studies_at_scale(rounds, merge / size)

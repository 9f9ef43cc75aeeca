"""What a run on many ranks costs beyond its sampling, and the efficiency that this projects."""

import math
import signal
import subprocess
import tempfile
import time
from typing import Iterator

from measure import FAULTLINE, HEADLINE, MPIEXEC, Row, helper, least_of

RANKS = 10_000
RUN_SECONDS = 600
STRETCHES = 3  # a snapshot every 4.5 min, and the end
LEASE_SECONDS = 0.4  # with so many ranks; see src/parallel/workers.cpp
ASSUMED_START_SECONDS = 15  # of the launcher and MPI
ASSUMED_BYTES_PER_SECOND = 1e9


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


def scale(rounds: int) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        with_samples, ending = (seconds_to_stop(folder, samples) for samples in (True, False))
        size, merge = map(float, helper("merge", f"{folder}/r.h5").split())
    [lease] = least_of(rounds, [lambda: float(helper("root", ranks=2))])
    root_load = RANKS * lease / LEASE_SECONDS
    tree = math.ceil(math.log2(RANKS)) * (merge + size / ASSUMED_BYTES_PER_SECOND)
    idle = ASSUMED_START_SECONDS + STRETCHES * (2 * LEASE_SECONDS + tree) + ending
    efficiency = min(1, 1 / root_load) * (1 - idle / RUN_SECONDS)
    yield ("From a signal to exit 75, after 5 s of sampling", f"{with_samples:.2f} s",
           "sampling stops within 2 s", f"{ending:.2f} s with samples off")
    yield ("One merge of two tallies", f"{1e3 * merge:.0f} ms", "", f"{size / 1e6:.1f} MB")
    yield ("Rank 0's time for one lease", f"{1e6 * lease:.1f} us", "",
           f"{root_load:.0%} of a core for {RANKS:,} ranks")
    yield (f"Projected efficiency of {RANKS:,} ranks for 10 min", f"{efficiency:.1%}",
           "at least 90%", f"{idle:.0f} s without sampling")

"""What `faultline check` expects a run to need, against what the run then takes."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Iterator

from measure import FAULTLINE, HEADLINE, ROOT, Row

INPUTS = ROOT / "inputs"
SCENARIOS = [INPUTS / "minimal.toml", HEADLINE, INPUTS / "study-100k.toml", INPUTS / "sla.toml",
             INPUTS / "gb200-nvl72.toml", INPUTS / "fabric.toml", INPUTS / "exact-tail.toml",
             ROOT / "bench" / "everything.toml"]
SECONDS_EACH = 4

# A child's peak memory starts at its parent's, so the run gets a small parent of its own.
MEASURE = """import os, sys
_, status, used = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(used.ru_utime + used.ru_stime, 1024 * used.ru_maxrss)
sys.exit(status != 0)"""


def estimate(scenario: Path, count: int) -> dict[str, float]:
    printed = subprocess.check_output(
        [FAULTLINE, "check", scenario, "-n", str(count), "--json", "--pilot", "0.05s"])
    return dict(json.loads(printed)["resources"])


def estimates(_rounds: int) -> Iterator[Row]:
    for scenario in SCENARIOS:
        count = max(2, int(10**7 * SECONDS_EACH / 3600 / estimate(scenario, 10**7)["core_hours"]))
        expected = estimate(scenario, count)
        with tempfile.TemporaryDirectory() as folder:
            result = Path(folder, "r.h5")
            printed = subprocess.check_output(
                [sys.executable, "-S", "-c", MEASURE, str(FAULTLINE), "run", str(scenario), "-n",
                 str(count), "-o", str(result), "--threads", "1"], stderr=subprocess.DEVNULL)
            size = result.stat().st_size
        seconds, memory = map(float, printed.split()[-2:])
        ratios = [3600 * expected["core_hours"] / seconds, expected["rank_memory_bytes"] / memory,
                  expected["result_bytes"] / size]
        yield (f"Estimated against real time, memory and disk, {scenario.stem}",
               ", ".join(f"{ratio:.2f}" for ratio in ratios), "0.5 to 2",
               f"{count:,} trajectories: {seconds:.1f} s, {memory / 1e6:.0f} MB, "
               f"{size / 1e6:.1f} MB")

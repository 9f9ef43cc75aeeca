"""What sampling a prior costs, against the same scenario with its inputs exact."""

import tempfile
from pathlib import Path
from typing import Iterator

from measure import ROOT, Row, least_of, run

# The ranges are narrow, so that a draw has the same work to do as the stated values.
NARROW = "{ events = 100000 }"
CASES = [
    ("the headline input", "inputs/llama3-405b.toml", 100_000,
     ["failure.faulty_gpu.fit", "failure.software_bug.mtbf", "recovery.restart"]),
    ("the smallest input", "inputs/minimal.toml", 400_000, ["failure.gpu.mtbf"]),
    ("ageing and racks", "inputs/131k-gpus.toml", 10_000, ["recovery.detect"]),
    ("locality and bad weeks", "inputs/gb200-nvl72.toml", 5_000, ["bad_weeks.factor"]),
    ("a workload", "inputs/llama3-405b-workload.toml", 50_000, ["workload.storage.write_gb_s"]),
]


def prior(rounds: int) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        scenario = Path(folder, "prior.toml")
        for name, file, count, keys in CASES:
            lines = "".join(f'"{key}" = {NARROW}\n' for key in keys)
            scenario.write_text(f"include = ['{ROOT / file}']\n[prior]\n{lines}")
            drawn, exact = least_of(rounds, [
                lambda: run(scenario, count).seconds,
                lambda: run(scenario, count, "run.point=true").seconds])
            yield (f"Sampling with a prior, {name}", f"{drawn / exact:.2f}", "at most 1.5",
                   f"{1e6 * drawn / count:.1f} and {1e6 * exact / count:.1f} µs a trajectory")

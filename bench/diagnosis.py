"""How long `faultline diagnose` takes beside parsing, and how its memory grows."""

import subprocess
import tempfile
from dataclasses import dataclass
from typing import Iterator

from measure import FAULTLINE, Row, helper


@dataclass(frozen=True)
class Timing:
    records: float
    parsing: float
    diagnosing: float
    peak_bytes: float


def _timing(layout: str, rounds: int) -> Timing:
    faults = ["slow_computation,rank=1234,by=20%", "slow_communication,sender=777,by=20%"]
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([str(FAULTLINE), "diagnose", "--generate", "-o", folder, "--layout", layout,
                        "--iterations", "100", "--micro-batches", "1",
                        *(f"--fault={fault}" for fault in faults)], check=True, capture_output=True)
        outputs = [helper("diagnosis", folder, "1").splitlines() for _ in range(rounds)]
    named = {line.split(" on ")[0] for line in outputs[0] if line.startswith("Slow")}
    if named != {"Slow computation: rank 1234", "Slow communication: rank 777"}:
        raise SystemExit(f"the diagnosis is wrong: {named}")
    figures = zip(*([float(word) for word in lines[0].split()] for lines in outputs))
    return Timing(*(min(column) for column in figures))


def diagnosis(rounds: int) -> Iterator[Row]:
    large, small = _timing("8x16x128", rounds), _timing("8x16x16", 1)
    yield ("Parsing and diagnosing against parsing, 16,384 ranks by 100 iterations",
           f"{1 + large.diagnosing / large.parsing:.2f}", "at most 2",
           f"{large.parsing:.1f} s to parse {large.records:,.0f} CSV records, "
           f"{large.diagnosing:.1f} s to diagnose")
    each_large, each_small = (run.peak_bytes / run.records for run in (large, small))
    yield ("Peak memory per record, 16,384 against 2,048 ranks", f"{each_large / each_small:.2f}",
           "about 1", f"{each_large:.0f} and {each_small:.0f} bytes")

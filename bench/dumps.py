"""How the time and memory of `faultline diagnose` grow with a large job's flight recorder dumps."""

import os
import pickle
import random
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterator

from measure import Row, helper

ENTRIES = 2000
STRAGGLER, FROZEN = 1234, 777
FRAMES = [{"name": f"function_{line}", "filename": "train.py", "line": line} for line in range(20)]
GROUP = "GROUP"  # as wide as the name that takes its place


def _entries(slow_node: bool, straggles: bool, count: int) -> list[dict[str, Any]]:
    """Nine collectives of the node, and then one of the job. The last is unfinished."""
    jitter = random.Random(1)
    entries = []
    for i in range(count):
        of_job = i % 10 == 9
        # A call takes 1 ms after its last member has come. A step is 10 ms, or the straggler's 15.
        if slow_node:
            waited, ended = 0 if straggles else 5, 16 * (i + 1)
        else:
            waited = 50 if of_job else 0
            ended = 160 * (i // 10) + 11 * (i % 10 + 1) + waited
        end, duration = 1_700_000_000 * 10**9 + ended * 10**6, waited + 1 + jitter.random() / 9
        done = i < ENTRIES - 1
        entries.append({
            "frames": FRAMES[:], "record_id": i, "pg_id": 0 if of_job else 1,
            "process_group": ("0", "default_pg") if of_job else (GROUP, "tensor"),
            "thread_name": "python", "thread_id": "1", "p2p_seq_id": 0, "op_id": i,
            "collective_seq_id": i // 10 + 1 if of_job else i - i // 10 + 1,
            "profiling_name": "nccl:all_reduce", "time_created_ns": end - 10**8,
            "input_sizes": [[4096, 5120]], "input_dtypes": ["BFloat16"],
            "output_sizes": [[4096, 5120]], "output_dtypes": ["BFloat16"],
            "state": "completed" if done else "started", "retired": done,
            "time_discovered_started_ns": end - int(duration * 1e6),
            "time_discovered_completed_ns": end if done else None, "timeout_ms": 600_000,
            "is_p2p": False, **({"duration_ms": duration} if done else {})})
    return entries


def _write(folder: Path, ranks: int) -> int:
    """Returns their bytes. Equal dumps are links to one file, which spares the disk."""
    def node_ranks(node: int) -> bytes:
        return f"{list(range(8 * node, 8 * node + 8))!s:80}".encode()

    def template(slow_node: bool, straggles: bool = False, count: int = ENTRIES) -> bytes:
        config = {"0": {"desc": "default_pg", "ranks": str(list(range(ranks)))},
                  GROUP: {"desc": "tensor", "ranks": node_ranks(0).decode()}}
        return pickle.dumps({"version": "2.10", "pg_config": config,
                             "entries": _entries(slow_node, straggles, count)}, 2)

    usual, beside_straggler = template(False), template(True)
    special = {STRAGGLER: template(True, True), FROZEN: template(False, count=ENTRIES - 1)}
    for rank in range(ranks):
        node, path = rank // 8, folder / f"rank_{rank}"
        if rank % 8 > 0 and rank not in special:
            os.link(folder / f"rank_{8 * node}", path)
            continue
        dump = special.get(rank, beside_straggler if node == STRAGGLER // 8 else usual)
        path.write_bytes(dump.replace(GROUP.encode(), b"%05d" % (node + 1))
                         .replace(node_ranks(0), node_ranks(node)))
    return sum(path.stat().st_size for path in folder.iterdir())


@dataclass(frozen=True)
class Reading:
    gigabytes: float
    seconds: float
    diagnosing: float
    peak_bytes: float


def _reading(ranks: int, threads: int, rounds: int) -> Reading:
    with tempfile.TemporaryDirectory() as folder:
        size = _write(Path(folder), ranks)
        outputs = [helper("diagnosis", folder, str(threads)).splitlines() for _ in range(rounds)]
    named = [line.split(" on ")[0] for line in outputs[0] if ": rank " in line]
    if named != [f"Non-communication hang: rank {FROZEN}", f"Slow computation: rank {STRAGGLER}"]:
        raise SystemExit(f"the diagnosis is wrong: {named}")
    figures = zip(*([float(word) for word in lines[0].split()[1:]] for lines in outputs))
    return Reading(size / 1e9, *(min(column) for column in figures))


def dumps(rounds: int) -> Iterator[Row]:
    cores = len(os.sched_getaffinity(0))
    large, small = _reading(16_384, cores, 1), _reading(2_048, cores, rounds)
    serial = _reading(2_048, 1, rounds)
    each_large, each_small = ((run.seconds + run.diagnosing) / run.gigabytes
                              for run in (large, small))
    yield ("Time per byte of dumps, 16,384 against 2,048 ranks", f"{each_large / each_small:.2f}",
           "about 1", f"{large.seconds:.0f} s to read {large.gigabytes:.1f} GB, "
           f"{large.diagnosing:.1f} s to diagnose")
    yield (f"Reading dumps on {cores} threads against one", f"{serial.seconds / small.seconds:.2f}",
           f"about {cores}", f"{small.seconds:.1f} and {serial.seconds:.1f} s for 2,048 ranks")
    yield ("Peak memory for 16,384 ranks, against 2 GB", f"{large.peak_bytes / 2e9:.2f}", "below 1",
           f"{large.peak_bytes / 1e9:.2f} GB")

"""A small PyTorch job on Gloo, over loopback, with one fault. It leaves each rank's dump.

    gloo_job.py FOLDER FAULT RANK

Four ranks form a grid of two by two. Each step has a collective of each row, of each column and of
all. A rank dumps, as a pickle and as JSON, when it has waited a while and again after its timeout.
"""

import multiprocessing
import os
import sys
import threading
import time
from datetime import timedelta
from pathlib import Path

os.environ.update(TORCH_FR_BUFFER_SIZE="100", GLOO_SOCKET_IFNAME="lo", OMP_NUM_THREADS="1")

import torch  # noqa: E402
import torch.distributed as dist  # noqa: E402

RANKS = 4
STEPS = 40  # the buffer wraps
WORK_SECONDS = 0.04
TIMEOUT_SECONDS = 6


def dump(folder, rank):
    recorder = torch._C._distributed_c10d
    for form, name, content in [
            ("pickle", f"comm_lib_trace_rank_{rank}", recorder._dump_fr_trace()),
            ("json", f"rank_{rank}.json", recorder._dump_fr_trace_json())]:
        (folder / form).mkdir(parents=True, exist_ok=True)
        (folder / form / name).write_bytes(content)


def last_step(fault, column):
    if fault == "frozen":
        time.sleep(1.5 * TIMEOUT_SECONDS)
    elif fault == "late":
        time.sleep(1.5 * TIMEOUT_SECONDS)
        dist.all_reduce(torch.ones(8))
    elif fault == "dead":
        os._exit(0)
    elif fault == "call":
        dist.broadcast(torch.ones(8), 0)
    elif fault == "size":
        dist.all_reduce(torch.ones(4))
    elif fault == "type":
        dist.all_reduce(torch.ones(8, dtype=torch.int16))
    else:
        dist.all_reduce(torch.ones(8))
        dist.all_reduce(torch.ones(8), group=column)


def train(folder, fault, rank):
    timeout = timedelta(seconds=TIMEOUT_SECONDS)
    dist.init_process_group("gloo", f"file://{folder}/store", timeout, RANKS, rank)
    rows = [dist.new_group(ranks, timeout) for ranks in ([0, 1], [2, 3])]
    columns = [dist.new_group(ranks, timeout) for ranks in ([0, 2], [1, 3])]
    for _ in range(STEPS):
        time.sleep(WORK_SECONDS * (2 if fault == "slow" else 1))
        for group in (rows[rank // 2], columns[rank % 2], None):
            dist.all_reduce(torch.ones(8), group=group)
    waiting = threading.Timer(TIMEOUT_SECONDS / 3, dump, [folder / "waiting", rank])
    waiting.start()
    try:
        last_step(fault, columns[rank % 2])
    except RuntimeError:
        pass
    waiting.join()
    dump(folder / "ended", rank)
    os._exit(0)


def main():
    folder, fault, faulty = Path(sys.argv[1]).resolve(), sys.argv[2], int(sys.argv[3])
    folder.mkdir(parents=True)
    ranks = [multiprocessing.get_context("fork").Process(
        target=train, args=(folder, fault if rank == faulty else "none", rank))
        for rank in range(RANKS)]
    for process in ranks:
        process.start()
    for process in ranks:
        process.join()


if __name__ == "__main__":
    main()

"""A model of a training job on NCCL, and of the flight recorder's dumps of it.

It follows PyTorch's source, and shares nothing with the reader. A rank's program enqueues calls
ahead of its GPU, up to a place where it needs a result. A fault only stops a program, a GPU or a
link, or stretches a rank's computing; what the dumps show follows from that.
"""

import json
import pickle
import random
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

EPOCH = 1.7e9
TIMEOUT = 600
POLL = 0.1  # of the watchdog


@dataclass
class Call:
    group: str
    name: str
    messages: list = field(default_factory=list)  # of a batch: source and destination
    work: float = 0  # seconds of computing before it
    blocks: bool = True
    size: int = 64
    keys: list = field(default_factory=list)  # of the collective, or of each message
    start: float | None = None
    end: float | None = None


class Job:
    def __init__(self, tensor=2, data=2, stages=3, iterations=6, buckets=0, last_stage=1.0, seed=0):
        self.random = random.Random(seed)
        self.ranks = range(tensor * data * stages)
        self.groups = {"0": ("default_pg", list(self.ranks))}
        width = tensor * data
        kinds = {"tensor": lambda r: r // tensor, "data": lambda r: (r // width, r % tensor),
                 "pipeline": lambda r: r % width}
        self.own = [{} for _ in self.ranks]
        for kind, key in kinds.items():
            for value in dict.fromkeys(map(key, self.ranks)):
                members = [rank for rank in self.ranks if key(rank) == value]
                for rank in members:
                    self.own[rank][kind] = str(len(self.groups))
                self.groups[str(len(self.groups))] = (kind, members)
        self.programs = []
        for rank in self.ranks:
            work = last_stage if rank // width == stages - 1 else 1
            self.programs.append([call for _ in range(iterations)
                                  for call in self.iteration(rank, width, work, buckets)])
        self.paces = [self.random.gauss(1, 0.01) for _ in self.ranks]
        self.stops = [len(program) for program in self.programs]  # calls that the GPU can run
        self.enqueued = list(self.stops)
        self.dead_link = None  # two ranks, and the time from which it is dead
        self.unreadable = {}  # by rank, the first call whose events an error hides

    def iteration(self, rank, width, work, buckets):
        own = self.own[rank]
        peers = [peer for peer in (rank - width, rank + width) if peer in self.ranks]
        for _ in range(2):
            yield Call(own["tensor"], "_all_gather_base", work=0.3 * work)
            yield Call(own["tensor"], "_reduce_scatter_base", work=0.3 * work)
            if peers:
                both_ways = [ends for peer in peers for ends in ((rank, peer), (peer, rank))]
                yield Call(own["pipeline"], "coalesced", both_ways)
        for _ in range(buckets):
            yield Call(own["data"], "all_reduce", work=0.15 * work, blocks=False)
        yield Call(own["data"], "all_reduce", work=0.15 * work)
        yield Call("0", "all_reduce", size=1)

    def freeze(self, rank, call):
        self.stops[rank] = self.enqueued[rank] = call

    def break_gpu(self, rank, call, hidden):
        self.stops[rank] = call
        self.unreadable[rank] = call - hidden

    def run(self):
        for program in self.programs:
            counts = Counter()
            for call in program:
                counts.update(call.messages or [call.group])
                call.keys = [(each, counts[each]) for each in call.messages or [call.group]]
        arrivals = {}
        places, clocks = [0] * len(self.ranks), [0.0] * len(self.ranks)
        moved = True
        while moved:
            moved = False
            for rank, program in enumerate(self.programs):
                while places[rank] < self.stops[rank]:
                    call = program[places[rank]]
                    if call.start is None:
                        clocks[rank] += call.work * self.paces[rank] * self.random.gauss(1, 0.01)
                        call.start, moved = clocks[rank], True
                        for key in call.keys:
                            arrivals.setdefault(key, []).append(call.start)
                    if call.blocks:
                        if (end := self.end_of(call, arrivals)) is None:
                            break
                        clocks[rank] = end
                    places[rank] += 1
        for rank, program in enumerate(self.programs):
            for call in program:
                call.end = None if call.start is None else self.end_of(call, arrivals)
            # The program needs a result at the end of each iteration.
            ends = (i + 1 for i, call in enumerate(program) if call.group == "0" and not call.end)
            self.enqueued[rank] = min(self.enqueued[rank], next(ends, len(program)))
        return self

    def end_of(self, call, arrivals):
        members = 2 if call.messages else len(self.groups[call.group][1])
        if any(len(arrivals[key]) < members for key in call.keys):
            return None
        if self.dead_link and any(set(key[0]) == self.dead_link[0] and
                                  max(arrivals[key]) > self.dead_link[1] for key in call.keys):
            return None
        return max(max(arrivals[key]) for key in call.keys) + 0.02

    def dump(self, rank, buffer=2000, only_active=False, timing=False, aborted=False):
        ids = {name: i for i, name in enumerate(["0", *self.own[rank].values()])}
        entries, status, counts = [], {}, Counter()
        offset, created = 1000 * rank, 0  # clocks disagree

        def nanoseconds(seconds):
            return seconds and int((EPOCH + offset + seconds) * 1e9)

        def seen(seconds):
            return nanoseconds(seconds and (seconds // POLL + 1) * POLL)

        def add(call, name, started=None, completed=None, **others):
            entries.append({
                "record_id": len(entries), "pg_id": ids[call.group],
                "process_group": (call.group, self.groups[call.group][0]),
                "collective_seq_id": counts[call.group, False], "op_id": counts[call.group],
                "p2p_seq_id": counts[call.group, True], "profiling_name": f"nccl:{name}",
                "time_created_ns": nanoseconds(created), "timeout_ms": TIMEOUT * 1000,
                "input_sizes": [[call.size]], "input_dtypes": ["Float"], "is_p2p": False,
                "state": "completed" if completed else "started" if started else "scheduled",
                "time_discovered_started_ns": seen(started), "retired": bool(completed),
                "time_discovered_completed_ns": seen(completed), **others})

        free = 0
        for i, call in enumerate(self.programs[rank][:self.enqueued[rank]]):
            created = max(created, free) + 1e-3
            counts[call.group, bool(call.messages)] += 1
            counts[call.group] += len(call.messages) or 1
            for ends in call.messages:
                source, destination = map(self.groups[call.group][1].index, ends)
                add(call, f"send {source}->{destination}" if ends[0] == rank
                    else f"recv {destination}<-{source}", is_p2p=True)
            readable = i < self.unreadable.get(rank, i + 1)
            end = call.end if readable else None
            if aborted and not end and rank not in self.unreadable:
                end = free + TIMEOUT + 2
            is_timed = timing and end and end == call.end
            timed = {"duration_ms": 1000 * (end - call.start)} if is_timed else {}
            add(call, call.name, call.start if timing and readable else None, end, **timed)
            own = status.setdefault(str(ids[call.group]), {"last_completed_collective": -1})
            own["last_enqueued_collective"] = counts[call.group, bool(call.messages)]
            if end:
                own["last_completed_collective"] = own["last_enqueued_collective"]
            if call.group == "0":
                free = call.end or free
        return {"version": "2.10", "pg_status": status,
                "pg_config": {name: {"name": name, "desc": self.groups[name][0],
                                     "ranks": str(self.groups[name][1])}
                              for name in ids if str(ids[name]) in status},
                "entries": [entry for entry in entries[-buffer:]
                            if not (only_active and entry["state"] == "completed")]}

    def write(self, folder="dumps", without=(), as_json=False, **options):
        Path(folder).mkdir()
        for rank in set(self.ranks) - set(without):
            dump = self.dump(rank, **options)
            Path(folder, f"nccl_trace_rank_{rank}").write_bytes(
                json.dumps(dump).encode() if as_json else pickle.dumps(dump, 2 + rank % 4))
        return folder

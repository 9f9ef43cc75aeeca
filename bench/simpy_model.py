"""inputs/llama3-405b.toml in SimPy. Prints, as JSON, its seconds and a row for each trajectory.

It is written to be fast: a process for each failure mode and not for each GPU, nodes that are only
counted, and checkpoints that are arithmetic unless they are asked for as events. It takes its rates
from `faultline check --json`, on stdin. Usage: simpy_model.py TRAJECTORIES arithmetic|events
"""

import json
import math
import random
import sys
import time
import tomllib
from dataclasses import dataclass
from typing import Any, Generator

import simpy

Process = Generator[Any, Any, None]
HOURS = {"s": 1 / 3600, "min": 1 / 60, "h": 1.0, "d": 24.0}


def hours(duration: str) -> float:
    number, unit = duration.split()
    return float(number) * HOURS[unit]


@dataclass(frozen=True)
class Mode:
    rate: float  # over the whole cluster
    repair: float | None  # none for a fault of the job


class Settings:
    def __init__(self, checked: dict[str, Any], checkpoint_events: bool) -> None:
        self.checkpoint_events = checkpoint_events
        scenario = tomllib.loads(checked["scenario"])
        job, recovery = scenario["job"], scenario["recovery"]
        self.nodes, self.job_nodes = scenario["cluster"]["nodes"], job["nodes"]
        self.work, self.deadline = hours(job["work"]), hours(job["deadline"])
        self.interval = checked["checkpoint"]["interval"]
        self.cost = hours(scenario["checkpoint"]["cost"])
        self.detect, self.restart = hours(recovery["detect"]), hours(recovery["restart"])
        self.diagnose = (math.log(hours(recovery["diagnose"]["median"])),
                         recovery["diagnose"]["sigma"])
        self.warmup = hours(scenario["run"]["warmup"])
        self.modes = [Mode(1 / checked["mtbf_by_mode"][name], None) if mode["unit"] == "job" else
                      Mode(self.nodes / self.job_nodes / checked["mtbf_by_mode"][name],
                           hours(mode["repair"]["mean"]))
                      for name, mode in scenario["failure"].items()]


class Cluster:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.env = simpy.Environment(-settings.warmup)
        self.working = settings.nodes
        self.in_job = 0
        self.phase = "warm-up"
        self.suspects: list[float] = []
        self.node_back: Any = None
        self.interruptions = 0
        self.lost = self.waited = 0.0
        for mode in settings.modes:
            self.env.process(self.fail(mode))
        self.job = self.env.process(self.train())

    def fail(self, mode: Mode) -> Process:
        while True:
            yield self.env.timeout(random.expovariate(mode.rate))
            if mode.repair is not None:
                node = random.random() * self.settings.nodes
                if node >= self.working:
                    continue
                self.working -= 1
                in_job = node < self.in_job
                self.in_job -= in_job
                if not in_job or self.phase == "wait":
                    self.send_to_repair(mode.repair)
                    continue
                self.suspects.append(mode.repair)
            if self.phase in ("compute", "restart"):
                self.job.interrupt()

    def send_to_repair(self, mean: float) -> None:
        self.env.timeout(random.expovariate(1 / mean)).callbacks.append(self.put_back)

    def put_back(self, _event: Any) -> None:
        self.working += 1
        if self.phase == "wait" and not self.node_back.triggered:
            self.node_back.succeed()

    def gather_nodes(self) -> Process:
        self.phase, since = "wait", self.env.now
        while self.working < self.settings.job_nodes:
            self.in_job = self.working
            self.node_back = self.env.event()
            yield self.node_back
        self.in_job = self.settings.job_nodes
        self.waited += self.env.now - since

    def recover(self) -> Process:
        while True:
            self.interruptions += 1
            self.phase = "diagnose"
            yield self.env.timeout(self.settings.detect
                                   + random.lognormvariate(*self.settings.diagnose))
            while self.suspects:
                self.send_to_repair(self.suspects.pop())
            yield from self.gather_nodes()
            self.phase = "restart"
            try:
                yield self.env.timeout(self.settings.restart)
                return
            except simpy.Interrupt:
                pass

    def compute_and_save(self, left: float) -> Process:
        interval, cost = self.settings.interval, self.settings.cost
        while left > interval + cost:
            yield self.env.timeout(interval)
            yield self.env.timeout(cost)
            left -= interval + cost
        yield self.env.timeout(left)

    def train(self) -> Process:
        settings = self.settings
        yield self.env.timeout(settings.warmup)
        yield from self.gather_nodes()
        cycle = settings.interval + settings.cost
        checkpoints = math.ceil(settings.work / settings.interval) - 1
        left = settings.work + checkpoints * settings.cost
        while True:
            self.phase, since = "compute", self.env.now
            try:
                if settings.checkpoint_events:
                    yield from self.compute_and_save(left)
                else:
                    yield self.env.timeout(left)
                return
            except simpy.Interrupt:
                saved, lost = divmod(self.env.now - since, cycle)
                left -= saved * cycle
                self.lost += lost
            yield from self.recover()

    def run(self) -> dict[str, float]:
        self.env.run(self.job)
        return {"completion_time": self.env.now, "interruptions": self.interruptions,
                "service_reliability": float(self.env.now <= self.settings.deadline),
                "time.lost": self.lost, "time.wait": self.waited}


def main() -> None:
    settings = Settings(json.load(sys.stdin), sys.argv[2] == "events")
    random.seed(1)
    start = time.perf_counter()
    rows = [Cluster(settings).run() for _ in range(int(sys.argv[1]))]
    json.dump({"seconds": time.perf_counter() - start, "rows": rows}, sys.stdout)


if __name__ == "__main__":
    main()

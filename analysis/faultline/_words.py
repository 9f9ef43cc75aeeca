"""Plain words for the names of measures, keys and accounts. A name with none stays as it is."""

import re
from typing import Any, Mapping, Sequence

from faultline._text import listed

ACCOUNTS = {
    "productive": "productive work", "slowdown": "slowdown", "checkpoint": "writing checkpoints",
    "lost": "lost work", "detect": "detecting faults", "diagnose": "diagnosing faults",
    "wait": "waiting for nodes", "restart": "restarting",
}

NODE_ACCOUNTS = ACCOUNTS | {
    "lost": "work lost to faults", "preempted": "work lost to pre-emption or limits",
    "serving": "serving requests", "wait": "waiting for replacements", "repair": "in repair",
}

# Each pattern is for a whole name, and {} takes what it captures.
_MEASURES = {
    "service_reliability": "chance of success",
    "completion_time": "time to finish",
    "gpu_hours": "GPU-hours",
    "wall_time": "wall time",
    "paid_goodput": "paid goodput",
    "sla_breach": "chance of a breach",
    "sla_credit": "credits as a share of the bill",
    "sla_refund": "credits",
    "sla_safe_promise": "highest safe promise",
    "cluster.nodes": "nodes",
    "cluster.cost": "cost of all nodes",
    "cluster.utilisation": "utilisation",
    "cluster.jobs.queue_time": "wait of all jobs",
    "cluster.jobs.goodput": "goodput of all jobs",
    "cluster.jobs.service_reliability": "share of jobs on time",
    "cluster.requests.served": "share of all requests answered",
    "cluster.requests.service_reliability": "share of all requests within the objective",
    r"jobs\.(.+)\.queue_time": "wait of “{}” jobs",
    r"services\.(.+)\.served": "share of “{}” requests answered",
    r"services\.(.+)\.service_reliability": "share of “{}” requests within the objective",
    **{f"time.{account}": words for account, words in ACCOUNTS.items()},
    **{f"cluster.time.{account}": words for account, words in NODE_ACCOUNTS.items()},
    r"cluster\.time\.(\w+)": "{}",
}

_MODE = r'failure\."?(.+?)"?\.'
_KEYS = {
    "spares": "spare nodes",
    "cluster.nodes": "nodes",
    "cluster.racks": "racks",
    "job.deadline": "deadline",
    "checkpoint.interval": "checkpoint interval",
    "checkpoint.cost": "time to write a checkpoint",
    r"checkpoint\.(memory|disk)\.interval": "interval of {} checkpoints",
    r"checkpoint\.(memory|disk)\.cost": "time to write a {} checkpoint",
    r"recovery\.(detect|diagnose)": "time to {} a fault",
    "recovery.restart": "time to restart",
    "repair.crews": "repair crews",
    "repair.factor": "time of all repairs",
    r"repair\.(automatic|manual|burn_in)\.crews": "crews for {} repairs",
    r"repair\.(automatic|manual|burn_in)\.time": "time of {} repairs",
    "drift.sigma": "drift of the failure rates",
    "drift.toward": "long-run failure rate, against today's",
    "scheduler.reserve": "nodes in reserve",
    "workload.step_factor": "real step time, against the modelled one",
    "workload.step_time": "step time",
    "workload.startup.fixed": "time to launch the job",
    "workload.startup.per_node": "launch time for each node",
    "workload.storage.write_gb_s": "write speed of storage (GB/s)",
    "workload.storage.read_gb_s": "read speed of storage (GB/s)",
    r"services\.(.+)\.stages\.(.+)\.replicas": "replicas of “{}” for {}",
    r"services\.(.+)\.replicas": "replicas of “{}”",
    r"services\.(.+)\.start": "cold start of “{}”",
    "job.start": "start",
    "bad_weeks.every": "time between spells of frequent faults",
    "bad_weeks.lasts": "length of a spell of frequent faults",
    "bad_weeks.factor": "rise of the failure rate in a bad spell",
    "shortages.every": "time between shortages of parts",
    "shortages.lasts": "length of a shortage of parts",
    "ladder.in_process.time": "time to recover within the process",
    "ladder.in_job.time": "time to restart within the job",
    "ladder.requeue.time": "time to requeue the job",
    "ladder.person.time": "time for a person to recover the job",
    "checkpoint.persist": "time to make a checkpoint durable",
    "checkpoint.load": "time to load a checkpoint",
    r"checkpoint\.(memory|disk)\.persist": "time to copy a {} checkpoint",
    r"checkpoint\.(memory|disk)\.load": "time to load a {} checkpoint",
    "repair.relapse": "time until a bad repair fails again",
    "retirement.window": "time over which a node's faults are counted",
    "retirement.forgive": "time after which a node's faults are forgiven",
    "retirement.replace": "time to replace a retired node",
    "spares.cold_delay": "time to bring in a cold spare",
    "spares.borrow_delay": "time to borrow a node",
    "lemons.onset": "time until a node turns into a lemon",
    "lemons.fraction": "share of nodes that are lemons",
    "lemons.factor": "rise of a lemon's failure rate",
    "drift.per": "time in which the failure rates drift",
    "drift.reverts": "time in which the failure rates revert",
    "elastic.grow_after": "wait before the job grows again",
    "elastic.stall": "time to resize the job",
    "diagnosis.timeout": "timeout of a hang",
    "diagnosis.relapse": "time until a misdiagnosed fault returns",
    r"diagnosis\.(?:c4d\.)?false_alarm_every": "time between false alarms",
    "diagnosis.group.diagnose": "time to find a suspect group of nodes",
    "diagnosis.group.hold": "time that suspect nodes are held",
    "diagnosis.c4d.isolate": "time to isolate a faulty node",
    r"diagnosis\.c4d\.(\w+)\.detect": "time to detect “{}”",
    "scheduler.preempt_after": "run time before a job can be pre-empted",
    "scheduler.grace": "notice of a pre-emption",
    "scheduler.requeue_hold": "hold of a requeued job",
    "cost.gpu_hour": "price of a GPU-hour",
    "cost.overrun_gpu_hour": "price of a GPU-hour after the reservation",
    "cost.kwh": "price of a kWh",
    "cost.repair": "price of a repair",
    "cost.crew_hour": "price of a crew for an hour",
    "cost.day_late": "penalty for each day late",
    "cost.gpu_purchase": "purchase price of a GPU",
    "cost.life": "life of a GPU",
    "cost.reservation": "term of the reservation",
    "cost.extension": "length of an extension",
    "cost.bill_hour": "bill for an hour",
    "cost.credits": "credits of the contract",
    "cost.tokens": "tokens of the job",
    _MODE + "every": "time between “{}” events",
    _MODE + "window": "warning before “{}” faults",
    _MODE + "duration": "length of “{}” faults",
    _MODE + "(?:mtbf|lifetime)": "time between “{}” faults",
    _MODE + "(?:afr|fit)": "rate of “{}” faults",
    _MODE + "(repair|detect|diagnose)": "time to {1} “{0}” faults",
    _MODE + "restart": "time to restart after “{}” faults",
}


def _in_words(name: str, words: Mapping[str, str]) -> str | None:
    for pattern, text in words.items():
        if found := re.fullmatch(pattern, name):
            return text.format(*found.groups())
    return None


def split_quantile(path: str) -> tuple[str, str]:
    """A statistic such as "cost.p95" or "cost_p95" is a measure and a quantile, which may be ""."""
    found = re.fullmatch(r"(.+)[._](p\d\d)", path)
    return (found[1], found[2]) if found else (path, "")


def measure(path: str) -> str:
    name, quantile = split_quantile(path)
    return (_in_words(name, _MEASURES) or name) + (f" ({quantile})" if quantile else "")


def key(name: str) -> str:
    """The parameter that sets the scale of a distribution is named like the whole."""
    return _in_words(re.sub(r"\.(mean|median|scale)$", "", name), _KEYS) or name


def is_factor(name: str) -> bool:
    """Whether a key is named for what it multiplies, so that its value is relative to 1."""
    return name in ("workload.step_factor", "repair.factor", "drift.toward")


def capitalised(text: str) -> str:
    """A key or a path at the start keeps its spelling."""
    return text if re.match(r"\S*[._]\w", text) else text[:1].upper() + text[1:]


def stated(value: Any) -> str:
    """A value of a scenario's key."""
    if isinstance(value, dict):
        return ", ".join(f"{name} {stated(each)}" for name, each in value.items())
    if isinstance(value, Sequence) and not isinstance(value, str):
        return ", ".join(map(stated, value))
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:,.12g}" if isinstance(value, (int, float)) else str(value)


def settings(values: Mapping[str, Any]) -> str:
    """As in "130 nodes and checkpoint interval 2 h"."""
    return listed([f"{stated(value)} {key(name)}"
                   if isinstance(value, int) and re.search(r"\b(nodes|racks|crews|replicas)$", name)
                   and key(name) != name else f"{key(name)} {stated(value)}"
                   for name, value in values.items()])

"""A fitted model and a log's replay, as tables of a scenario."""

import math
from typing import Any

import numpy as np

from faultline.fit.durations import Durations
from faultline.fit.laws import KEYS, Law
from faultline.fit.log import FaultLog
from faultline.fit.model import Mode, Model
from faultline.fit.spreading import spread_out
from faultline.fit.toml import Tables, duration, rounded

JOB_SHARE = 0.95


def _law(law: Law) -> dict[str, Any]:
    time, shape = KEYS[law.family]
    return {"dist": law.family, **({shape: rounded(law.shape.value)} if shape else {}),
            time: duration(law.time.value)}


def time_taken(fitted: Durations) -> Any:
    if fitted.law:
        return _law(fitted.law)
    # Slices of a run of zeros come out as rounding errors, which the engine would refuse.
    values = [duration(hours if hours > 1e-7 else 0) for hours in fitted.values]
    return values[0] if len(set(values)) == 1 else {"dist": "empirical", "values": values}


def _effect(effect: str) -> dict[str, Any]:
    name, _, slowdown = effect.partition(":")
    return ({} if name == "crash" else {"effect": name}) | (
        {"slowdown": float(slowdown)} if slowdown else {})


def _mode(mode: Mode, effect: str, growth: float) -> dict[str, Any]:
    table = {"unit": "cluster" if mode.burst_sizes else "node"} | _effect(effect)
    if mode.burst_sizes:
        table |= {"mtbf": duration(mode.lifetime.time.value / growth), "burst": mode.burst_sizes}
    elif mode.lifetime.family == "exponential":
        table["mtbf"] = duration(mode.lifetime.time.value)
    else:
        table |= {"lifetime": _law(mode.lifetime), "age": duration(mode.age)}
    return table | ({"repair": time_taken(mode.repair)} if mode.repair else {})


def fitted_tables(model: Model, cluster_nodes: int) -> Tables:
    tables: Tables = {("run",): {"warmup": duration(model.warmup)}}
    if lemons := model.hazards.lemons:
        tables["lemons",] = {"fraction": rounded(lemons.fraction.value),
                             "factor": rounded(lemons.factor.value), "cure": 0}
    if weather := model.hazards.weather:
        tables["bad_weeks",] = {"factor": rounded(weather.factor.value),
                                "every": duration(weather.every.value),
                                "lasts": duration(weather.lasts.value)}
    if shortages := model.shortages:
        tables["shortages",] = {"share": rounded(shortages.share.value),
                                "every": duration(shortages.every.value),
                                "lasts": duration(shortages.lasts.value)}
    return tables | {("failure", mode.name): _mode(mode, model.log.effects[mode.category],
                                                   cluster_nodes / model.log.nodes)
                     for mode in model.modes}


def replay_tables(log: FaultLog, warmup: float) -> Tables:
    log = spread_out(log)
    tables: Tables = {("run",): {"warmup": duration(warmup)},
                      ("replay",): {"nodes": log.nodes, "span": f"{log.span:.4f} h"}}
    for category, rows in log.faults.sort_values("start").groupby("category"):
        # The span wraps around, so a fault at its very end would be one at its start.
        starts = np.minimum(rows["start"], log.span - 2e-4).round(4)
        columns = (starts, rows["node"], (rows["end"] - rows["start"]).round(4))
        tables["failure", category] = {"unit": "node", **_effect(log.effects[category]),
                                       "log": [list(row) for row in zip(*columns)]}
    return tables


def with_job(tables: Tables, nodes: int, job_nodes: int | None) -> Tables:
    """A whole scenario. Its job is an example: nothing in a node log tells about it."""
    job: Tables = {
        ("cluster",): {"nodes": nodes},
        ("job",): {"nodes": job_nodes or max(math.floor(JOB_SHARE * nodes), 1), "work": "28 d",
                   "deadline": "32 d"},
        ("checkpoint",): {"interval": "1 h", "cost": "1 min"},
        ("recovery",): {"detect": "5 min", "restart": "10 min"}}
    return {key: job.get(key, {}) | tables.get(key, {}) for key in job | tables}

"""Writes a fitted model as the tables of a scenario."""

import math
from typing import Any

import numpy as np

from faultline.fit.burst_modes import rack_tables
from faultline.fit.durations import Durations
from faultline.fit.keys import correlated, effect_keys, law_keys
from faultline.fit.laws import KEYS
from faultline.fit.log import FaultLog
from faultline.fit.model import Mode, Model, job_modes
from faultline.fit.priors import prior_tables, priors
from faultline.fit.replay import replay_tables
from faultline.fit.toml import Tables, duration, merged, rounded

JOB_SHARE = 0.95
_SURE = 0.8  # how sure we must be that a bad week is on today, or that none is


def _failure(log: FaultLog, mode: Mode, growth: float) -> dict[str, Any]:
    table = {"unit": "job" if mode.of_job else "node"} | effect_keys(log.effects[mode.category])
    if mode.lifetime.family != "exponential":
        return table | {"lifetime": law_keys(mode.lifetime), "age": duration(mode.age)}
    return table | {"mtbf": duration(mode.mtbf(growth))} | (mode.burst.keys() if mode.burst else {})


def fitted_tables(model: Model, cluster_nodes: int) -> Tables:
    tables: Tables = {(): {"measured_rates": True}}
    if model.warmup is not None:
        tables["run",] = {"warmup": duration(model.warmup)}
    if drift := model.drift:
        tables["drift",] = {"sigma": rounded(drift.sigma.value), "toward": rounded(drift.toward),
                            "reverts": duration(drift.reverts.value)}
    if lemons := model.hazards.lemons:
        tables["lemons",] = {"fraction": rounded(lemons.fraction.value),
                             "factor": rounded(lemons.factor.value), "cure": 0}
    if weather := model.hazards.weather:
        tables["bad_weeks",] = {"factor": rounded(weather.factor.value),
                                "every": duration(weather.every.value),
                                "lasts": duration(weather.lasts.value)}
    growth = cluster_nodes / model.log.nodes
    modes: Tables = {("failure", mode.name): _failure(model.log, mode, growth)
                     | ({} if mode.of_job else model.repairs.keys(mode.name))
                     for mode in model.modes}
    return merged(tables, rack_tables(model.log), model.repairs.tables(), modes,
                  prior_tables(priors(model, growth)))


def restart_prior(restart: Durations) -> Tables:
    if not (law := restart.law):
        return {}
    keys = [("recovery", "restart", name) for name in KEYS[law.family] if name]
    correlation = np.array([[1, restart.correlation], [restart.correlation, 1]])
    return prior_tables(correlated(keys, [law.time, law.shape],
                                   correlation[:len(keys), :len(keys)], "restart"))


def today_tables(model: Model, cluster_nodes: int) -> Tables:
    """The state at the log's end. Its counts of faults stay out, as the rates have used them."""
    log, weather = model.log, model.hazards.weather
    out = int((log.outages["open"] & (log.outages["end"] >= log.span)).sum())
    today: dict[str, Any] = {"in_repair": round(out * cluster_nodes / log.nodes)}
    if weather and not 1 - _SURE < weather.chances[-1] < _SURE:
        today["bad_week"] = bool(weather.chances[-1] > 0.5)
    return merged({("today",): today}, model.repairs.tables_of_today())


def replayed_tables(log: FaultLog, warmup: float) -> Tables:
    """The engine replays only faults of nodes, so those of the job come at their mean rate."""
    return merged(replay_tables(log, min(warmup, log.span)) if len(log.faults) else {},
                  {("failure", mode.name): _failure(log, mode, 1)
                   for mode in job_modes(log, log.span, {})})


def with_job(tables: Tables, nodes: int, job_nodes: int | None) -> Tables:
    """A whole scenario. Its job is an example: nothing in a node log tells about it."""
    job: Tables = {
        ("cluster",): {"nodes": nodes},
        ("job",): {"nodes": job_nodes or max(math.floor(JOB_SHARE * nodes), 1), "work": "28 d",
                   "deadline": "32 d"},
        ("checkpoint",): {"interval": "1 h", "cost": "1 min"},
        ("recovery",): {"detect": "5 min", "restart": "10 min"}}
    return merged(job, tables)

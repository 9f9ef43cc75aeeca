"""A fitted model, as tables of a scenario."""

import math
from typing import Any

from faultline.fit.keys import effect_keys, law_keys
from faultline.fit.model import Mode, Model
from faultline.fit.toml import Tables, duration, merged, rounded

JOB_SHARE = 0.95


def _mode(model: Model, mode: Mode, growth: float) -> dict[str, Any]:
    table = {"unit": "node"} | effect_keys(model.log.effects[mode.category])
    if mode.burst:
        table["mtbf"] = duration(mode.lifetime.time.value / mode.burst.pace(growth))
        table |= mode.burst.keys()
    elif mode.lifetime.family == "exponential":
        table["mtbf"] = duration(mode.lifetime.time.value)
    else:
        table |= {"lifetime": law_keys(mode.lifetime), "age": duration(mode.age)}
    return table | model.repairs.keys(mode.name)


def fitted_tables(model: Model, cluster_nodes: int) -> Tables:
    tables: Tables = {("run",): {"warmup": duration(model.warmup)}}
    if lemons := model.hazards.lemons:
        tables["lemons",] = {"fraction": rounded(lemons.fraction.value),
                             "factor": rounded(lemons.factor.value), "cure": 0}
    if weather := model.hazards.weather:
        tables["bad_weeks",] = {"factor": rounded(weather.factor.value),
                                "every": duration(weather.every.value),
                                "lasts": duration(weather.lasts.value)}
    tables = merged(tables, model.bursts.tables(cluster_nodes), model.repairs.tables())
    return tables | {("failure", mode.name): _mode(model, mode, cluster_nodes / model.log.nodes)
                     for mode in model.modes}


def with_job(tables: Tables, nodes: int, job_nodes: int | None) -> Tables:
    """A whole scenario. Its job is an example: nothing in a node log tells about it."""
    job: Tables = {
        ("cluster",): {"nodes": nodes},
        ("job",): {"nodes": job_nodes or max(math.floor(JOB_SHARE * nodes), 1), "work": "28 d",
                   "deadline": "32 d"},
        ("checkpoint",): {"interval": "1 h", "cost": "1 min"},
        ("recovery",): {"detect": "5 min", "restart": "10 min"}}
    return {key: job.get(key, {}) | tables.get(key, {}) for key in job | tables}

"""Fits the first part of a log, and has the engine forecast the rest from what the fit writes."""

import math
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Iterator

import numpy as np
import pandas as pd

from faultline._progress import Progress, silent
from faultline.errors import RunError
from faultline.fit import scenario, toml
from faultline.fit.drift import MONTH, DriftPrior
from faultline.fit.engine import engine_on, program
from faultline.fit.estimates import Floats
from faultline.fit.log import FaultLog
from faultline.fit.messages import LogError
from faultline.fit.model import fit_model

MOST_FAULTS = 50_000
MONTHLY = "faults in month"
_MOST_ENGINES = 4  # more at once would only wait for Python to read their traces

Measures = dict[str, float]


@dataclass(frozen=True)
class BacktestOptions:
    share: float = 0.5
    draws: int = 200
    known_age: float | None = None
    job_nodes: int | None = None
    drift_prior: DriftPrior = DriftPrior()
    models: tuple[str, ...] = ("fitted", "plain")


def _window(tables: toml.Tables, log: FaultLog, job_nodes: int | None) -> toml.Tables:
    """Adds the example job, with no work to finish and a horizon as long as `log`."""
    tables = scenario.with_job(tables, log.nodes, job_nodes)
    return toml.merged(tables | {("job",): {"nodes": tables["job",]["nodes"]}},
                       {("run",): {"horizon": toml.duration(log.span)}})


def _measures(starts: Floats, ends: Floats, job_faults: Floats, span: float) -> Measures:
    """The measures that the backtest compares. Outages may begin before 0, and need not end."""
    faults = np.sort(np.append(starts, job_faults))
    counts = np.diff(np.searchsorted(faults, np.arange(0, span, MONTH)))
    times = np.concatenate([ends, starts])
    order = np.argsort(times, kind="stable")
    down = np.cumsum(np.repeat([-1, 1], [len(ends), len(starts)])[order])
    lasting = np.diff(np.clip(times[order], 0, span), append=span)
    return {**{f"{MONTHLY} {at}": float(count) for at, count in enumerate(counts, 1)},
            "faults per 30 d": float((faults >= 0).sum() * MONTH / span),
            "nodes down, mean": float(down @ lasting / span),
            "nodes down, peak": float(down[lasting > 0].max(initial=0))}


def _nodes_taken(mode: dict[str, Any], cluster: dict[str, Any]) -> int:
    """The nodes that one event of a trace takes. It lists a burst's nodes singly, a rack as one."""
    if "burst" in mode or mode["unit"] == "node":
        return 1
    rack = cluster.get("nodes_per_rack", 1)
    return int({"job": 0, "rack": rack, "pod": rack * cluster.get("racks_per_pod", 1),
                "cluster": cluster["nodes"]}[mode["unit"]])


def _traced(trace: dict[str, Any], tables: toml.Tables, span: float) -> Measures:
    modes = {key[1]: mode for key, mode in tables.items() if key[:1] == ("failure",)}
    times: dict[tuple[str, str], list[float]] = {
        (event, name): [] for event in ("fault", "repaired") for name in modes}
    for event in trace["events"]:
        if event["event"] in ("fault", "repaired"):
            times[event["event"], event["mode"]].append(event["time"])
    starts, ends, job_faults = [], [], []
    for name, mode in modes.items():
        nodes = _nodes_taken(mode, tables["cluster",])
        starts.append(np.repeat(times["fault", name], nodes))
        ends.append(np.repeat(times["repaired" if "repair" in mode else "fault", name], nodes))
        job_faults += [] if nodes else times["fault", name]
    found = _measures(np.concatenate(starts), np.concatenate(ends), np.array(job_faults), span)
    # A trace that was cut short had more faults than any band that is worth showing.
    return (found | {"goodput": trace["goodput"]} if trace["whole"]
            else dict.fromkeys(found, math.inf) | {"goodput": 0})


def _forecasts(tables: toml.Tables, span: float, draws: int) -> Iterator[Measures]:
    """Each trajectory draws its own parameters from the scenario's [prior]."""
    with engine_on(tables) as engine:
        pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_ENGINES))
        try:
            yield from pool.map(lambda draw: _traced(engine("trace", "--trajectory", str(draw)),
                                                     tables, span), range(draws))
        finally:
            pool.shutdown(cancel_futures=True)


def _truth(rest: FaultLog, warmup: float, options: BacktestOptions) -> Measures:
    with engine_on(_window(scenario.replayed_tables(rest, warmup), rest,
                           options.job_nodes)) as engine:
        goodput = engine("run", "-n", str(options.draws), "--threads", "1")["goodput"]["mean"]
    return _measures(rest.outages["start"].to_numpy(float), rest.outages["end"].to_numpy(float),
                     rest.job_faults["start"].to_numpy(float), rest.span) | {"goodput": goodput}


def _parts(log: FaultLog, share: float) -> tuple[FaultLog, FaultLog]:
    if (count := len(log.faults) + len(log.job_faults)) > MOST_FAULTS:
        raise LogError(f"--backtest: {count:,} faults, and its limit is {MOST_FAULTS:,}; "
                       "choose a shorter period with --since and --until")
    parts = log.between(0, share * log.span), log.between(share * log.span, log.span)
    if any(part.faults.empty and part.job_faults.empty for part in parts):
        raise LogError("--backtest: one of the two parts has no fault; give another share")
    return parts


def backtest(log: FaultLog, options: BacktestOptions, progress: Progress = silent) -> pd.DataFrame:
    """A row for each measure: the truth, and the median and 90% band of each model."""
    first, rest = _parts(log, options.share)
    program()  # so that a missing program is reported before the slow fit
    columns: dict[str, pd.Series] = {}
    for at, name in enumerate(options.models):
        progress(f"backtest: the {name} model", at / len(options.models))
        model = fit_model(first, options.known_age, name == "plain", options.drift_prior)
        if not columns:
            columns["truth"] = pd.Series(_truth(rest, model.repairs.warmup, options))
        tables = _window(scenario.fitted_tables(model, rest.nodes), rest, options.job_nodes)
        found = []
        for each in _forecasts(tables, rest.span, options.draws):
            found.append(each)
            progress(f"backtest: the {name} model",
                     (at + len(found) / options.draws) / len(options.models))
        # Ranks rounded outwards hold 90% of further draws, where interpolation would hold less.
        forecasts = pd.DataFrame(found)
        low, median, high = (forecasts.quantile(share, interpolation=rounding) for share, rounding
                             in ((0.05, "lower"), (0.5, "nearest"), (0.95, "higher")))
        if np.isinf(high).any():
            raise RunError("the forecast has too many faults to trace; backtest fewer nodes")
        columns |= {f"{name} low": low, f"{name} median": median, f"{name} high": high,
                    f"{name} holds": columns["truth"].between(low, high)}
    return pd.DataFrame(columns).rename_axis("measure")


def months(table: pd.DataFrame) -> pd.DataFrame:
    return table[table.index.str.startswith(MONTHLY)]


def interval_scores(table: pd.DataFrame, model: str) -> pd.Series:
    """Gneiting and Raftery's score of each 90% band, on log(1 + value). Lower is better."""
    truth, low, high = (np.log1p(table[name]) for name in
                        ("truth", f"{model} low", f"{model} high"))
    return high - low + 20 * np.maximum(0, np.maximum(low - truth, truth - high))

"""Fits the first part of a log, and has the engine forecast the rest."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any, Iterator

import numpy as np
import pandas as pd

from faultline.fit import scenario, toml
from faultline.fit.estimates import Floats
from faultline.fit.log import FaultLog
from faultline.fit.messages import LogError
from faultline.fit.model import Model, fit_model
from faultline.fit.priors import drawn_tables
from faultline.fit.replay import replay_tables

MOST_FAULTS = 50_000
_MONTH = 720.0


class EngineError(Exception):
    pass


def _engine(command: str, tables: toml.Tables, *options: str) -> Any:
    program = shutil.which(os.environ.get("FAULTLINE_PROGRAM", "faultline"))
    if program is None:
        raise LogError("--backtest needs the program faultline; put it on PATH, or name it in "
                       "FAULTLINE_PROGRAM")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "backtest.toml").write_text(toml.text([], tables), encoding="utf-8")
        done = subprocess.run([os.path.abspath(program), command, "backtest.toml", "--json",
                               *options], cwd=folder, capture_output=True, encoding="utf-8")
    if done.returncode:
        raise EngineError(f"faultline {command} failed in the backtest: {done.stderr.strip()}")
    return json.loads(done.stdout)


def _window(tables: toml.Tables, log: FaultLog, job_nodes: int | None) -> toml.Tables:
    """The example job, without an end, for as long as `log` lasts."""
    tables = scenario.with_job(tables, log.nodes, job_nodes)
    return tables | {("job",): {"nodes": tables["job",]["nodes"]},
                     ("run",): tables["run",] | {"horizon": toml.duration(log.span)}}


def _measures(starts: Floats, ends: Floats, span: float) -> dict[str, float]:
    """Of outages that may begin before 0, and of which any number may not have ended."""
    counts = np.diff(np.searchsorted(np.sort(starts), np.arange(0, span, _MONTH)))
    times = np.concatenate([ends, starts])
    order = np.argsort(times, kind="stable")
    down = np.cumsum(np.repeat([-1, 1], [len(ends), len(starts)])[order])
    lasting = np.diff(np.clip(times[order], 0, span), append=span)
    return {**{f"faults in month {at}": float(count) for at, count in enumerate(counts, 1)},
            "faults per 30 d": float((starts >= 0).sum() * _MONTH / span),
            "nodes down, mean": float(down @ lasting / span),
            "nodes down, peak": float(down[lasting > 0].max(initial=0))}


def _forecasts(model: Model, rest: FaultLog, job_nodes: int | None,
               draws: int) -> Iterator[dict[str, float]]:
    random = np.random.default_rng(1)
    transient = {mode.name for mode in model.modes if not model.repairs.keys(mode.category)}
    tables = _window(scenario.fitted_tables(model, rest.nodes), rest, job_nodes)
    for draw in range(draws):
        trace = _engine("trace", drawn_tables(model, tables, random), "--trajectory", str(draw))
        if not trace["whole"]:
            raise EngineError("the forecast has too many faults to trace; backtest fewer nodes")
        faults = [event for event in trace["events"] if event["event"] == "fault"]
        ends = [event["time"] for event in trace["events"] if event["event"] == "repaired"]
        ends += [fault["time"] for fault in faults if fault["mode"] in transient]
        yield _measures(np.array([fault["time"] for fault in faults]), np.array(ends),
                        rest.span) | {"goodput": trace["goodput"]}


def backtest(log: FaultLog, share: float, known_age: float | None, job_nodes: int | None,
             draws: int) -> pd.DataFrame:
    """A row for each measure: the truth, and the 90% bands of the fitted and a plain model."""
    if len(log.faults) > MOST_FAULTS:
        raise LogError(f"--backtest: {len(log.faults):,} faults, and its limit is {MOST_FAULTS:,}; "
                       "choose a shorter period with --since and --until")
    first, rest = log.between(0, share * log.span), log.between(share * log.span, log.span)
    if first.faults.empty or rest.faults.empty:
        raise LogError("--backtest: one of the two parts has no fault; give another share")
    models = {"fitted": fit_model(first, known_age), "plain": fit_model(first, plain=True)}
    replay = _window(replay_tables(rest, models["plain"].warmup), rest, job_nodes)
    goodput = _engine("run", replay, "-n", str(draws), "--threads", "1")["goodput"]["mean"]
    truth = _measures(rest.outages["start"].to_numpy(), rest.outages["end"].to_numpy(), rest.span)
    table = pd.Series(truth | {"goodput": goodput}).to_frame("truth")
    for name, model in models.items():
        forecasts = pd.DataFrame(_forecasts(model, rest, job_nodes, draws))
        low, high = forecasts.quantile(0.05), forecasts.quantile(0.95)
        table = table.assign(**{f"{name} low": low, f"{name} high": high,
                                f"{name} holds": table["truth"].between(low, high)})
    return table.rename_axis("measure")

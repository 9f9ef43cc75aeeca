"""A fit as the object that --json prints. Times are in hours unless a name says otherwise."""

from typing import Any

import pandas as pd

from faultline.fit.laws import KEYS
from faultline.fit.log import FaultLog
from faultline.fit.model import Mode, Model


def _log(log: FaultLog) -> dict[str, Any]:
    closed = log.repairs[~log.repairs["open"].astype(bool)]
    return {"faults": len(log.faults) + len(log.job_faults),
            "nodes_with_faults": int(log.faults["node"].nunique()), "days": log.span / 24,
            "mean_repair_hours": float((closed["end"] - closed["start"]).mean())
            if len(closed) else None}


def _mode(mode: Mode) -> dict[str, Any]:
    law = mode.lifetime
    return {"name": mode.name, "events": int(mode.events),
            "unit": mode.burst.unit if mode.burst else "job" if mode.of_job else "node",
            "lifetime": {"dist": law.family} | {
                name: float(each.value)
                for name, each in zip(KEYS[law.family], (law.time, law.shape)) if name}}


def summary(log: FaultLog, model: Model, backtest: pd.DataFrame | None) -> dict[str, Any]:
    """`log` is as it was read, before the model spread its rounded times."""
    return {"log": _log(log), "bursts": model.bursts.count, "modes": list(map(_mode, model.modes)),
            "backtest": [] if backtest is None else [
                {"what": what, "truth": row["truth"], "low": row["fitted low"],
                 "high": row["fitted high"]} for what, row in backtest.iterrows()]}

"""Moves faults with rounded times to random places within their steps."""

from dataclasses import replace

import numpy as np
import pandas as pd

from faultline.fit.bursts import find_bursts, with_steps
from faultline.fit.log import FaultLog
from faultline.fit.rounding import FEWEST_TIMES, on_step


def is_coarse(log: FaultLog) -> bool:
    return log.resolution > 1 / 60 and len(log.faults) >= FEWEST_TIMES


def _untied(log: FaultLog, faults: pd.DataFrame) -> pd.Series:
    """Shifts that share a step evenly among its faults, each clear of its node's others."""
    instants = faults.groupby("instant")
    places = (instants.cumcount() + 0.5) / instants["node"].transform("size") - 0.5
    rows = log.outages
    before = rows.groupby("node")["end"].shift().fillna(0).clip(lower=0) - rows["start"]
    after = (rows.groupby("node")["start"].shift(-1) - rows["end"]).fillna(log.span - rows["start"])
    return (places * faults["step"]).clip(before[faults.index] / 2, after[faults.index] / 2)


def spread_out(log: FaultLog) -> FaultLog:
    """Spreads rounded times, or each midnight in a log of dates would look like a burst.

    A fault keeps its length, and a real burst stays together.
    """
    if len(log.faults) < FEWEST_TIMES:
        return log
    rows, faults = log.outages, with_steps(log)
    tied = faults[faults["instant"].duplicated(keep=False) & (faults["step"] > 1 / 60)
                  & (faults["step"] > 1.01 * log.resolution)]
    if tied.empty and not is_coarse(log):
        return log
    reach = log.resolution if is_coarse(log) else 0
    shifts = pd.Series(np.random.default_rng(1).uniform(0, reach, len(faults)), log.faults.index)
    if reach:
        shifts *= on_step(log.faults["start"].to_numpy(float), reach)
    bursts = find_bursts(log)[0]
    shifts.update(shifts[bursts.index].groupby(bursts).transform("first"))
    shifts = shifts.add(_untied(log, tied[~tied.index.isin(bursts.index)]), fill_value=0)
    shifts = shifts.reindex(rows.index, fill_value=0)
    span = max(log.span, faults["start"].max() + reach)
    ends = (rows["end"] + shifts).mask(rows["open"] & (rows["end"] >= log.span), span)
    rows = rows.assign(start=rows["start"] + shifts, end=ends.clip(upper=span))
    return replace(log, outages=rows, span=span,
                   late_ends=log.late_ends + shifts[log.late_ends.index])

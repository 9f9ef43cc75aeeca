"""Moves faults with rounded times to random places within their steps."""

from dataclasses import replace

import numpy as np
import pandas as pd

from faultline.fit.bursts import find_bursts
from faultline.fit.log import FaultLog
from faultline.fit.rounding import FEWEST_TIMES


def is_coarse(log: FaultLog) -> bool:
    return log.resolution > 1 / 60 and len(log.faults) >= FEWEST_TIMES


def spread_out(log: FaultLog) -> FaultLog:
    """Or each midnight of a log of dates would be a bad spell, and one outage of the job.

    A fault keeps its length, and a burst stays together.
    """
    if not is_coarse(log):
        return log
    rows, faults = log.outages, log.faults
    shifts = pd.Series(np.random.default_rng(1).uniform(0, log.resolution, len(faults)),
                       faults.index)
    bursts = find_bursts(log)[0]
    shifts.update(shifts[bursts.index].groupby(bursts).transform("first"))
    shifts = shifts.reindex(rows.index, fill_value=0)
    span = max(log.span, faults["start"].max() + log.resolution)
    ends = (rows["end"] + shifts).mask(rows["open"] & (rows["end"] >= log.span), span)
    rows = rows.assign(start=rows["start"] + shifts, end=ends.clip(upper=span))
    return replace(log, outages=rows, span=span)

"""Tells to what step a log's times were rounded, and whether its nodes return by the clock."""

import numpy as np
import pandas as pd

from faultline.fit.estimates import Floats

FEWEST_TIMES = 20  # for a pattern in them to mean something
_USUAL_STEPS = (86400, 3600, 900, 300, 60)  # in seconds
_ON_STEP = 0.9  # of the gaps: summer time, or a cell typed more exactly, breaks a few
_FEWEST_DAYS = 10


def _gaps(times: Floats) -> Floats:
    seconds = np.rint(np.diff(np.sort(times)) * 3600).astype(np.int64)
    return np.asarray(seconds[seconds > 0])


def step_of(faults: pd.DataFrame) -> float:
    """In hours, from a second to a day."""
    starts = faults["start"].to_numpy()
    exact = int(np.gcd.reduce(_gaps(np.append(starts, faults["end"][~faults["open"]])),
                              initial=86400))
    gaps = _gaps(starts)
    usual = [step for step in _USUAL_STEPS
             if len(gaps) >= FEWEST_TIMES and (gaps % step == 0).mean() >= _ON_STEP]
    return max([exact, *usual]) / 3600


def return_by_the_clock(faults: pd.DataFrame) -> bool:
    """Nearly all repairs end in one half of the day, as with office hours or a morning's sweep."""
    ends = faults["end"][~faults["open"] & (faults["end"] > faults["start"])].to_numpy()
    if len(ends) < FEWEST_TIMES or len(np.unique(ends // 24)) < _FEWEST_DAYS:
        return False
    by_hour = np.bincount((ends % 24).astype(np.intp), minlength=24)
    return bool(max(np.roll(by_hour, hour)[:12].sum() for hour in range(24)) >= 0.85 * len(ends))

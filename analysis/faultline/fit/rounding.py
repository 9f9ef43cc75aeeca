"""Tells to what step a log's times were rounded, and whether its nodes return by the clock."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats

from faultline.fit.estimates import Floats

FEWEST_TIMES = 20  # a pattern in fewer times means nothing
_USUAL_STEPS = (86400, 3600, 900, 300, 60)  # in seconds
_ON_STEP = 0.9  # the share of gaps on a step; summer time or a more exact cell breaks a few
_FEWEST_DAYS = 10
_TICKS = 3_600_000  # ticks in an hour
# The steps of a clock, and those of hours and days that are written with few digits.
_GRIDS = sorted({round(_TICKS * hours) for hours in (
    *(minutes / 60 for minutes in (1, 5, 10, 15, 30)), 2, 3, 4, 6, 8, 12, 168, 720,
    *(unit * digit * 10.0 ** power for unit in (1, 24) for digit in (1, 5)
      for power in range(-3, 5)))})
_MOST_TIMES = 2000
_SIGNIFICANCE = 0.01


def _gaps(times: Floats) -> Floats:
    seconds = np.rint(np.diff(np.sort(times)) * 3600).astype(np.int64)
    return np.asarray(seconds[seconds > 0])


def step_of(faults: pd.DataFrame) -> float:
    """The step to which the log's times were rounded, in hours, from a second to a day."""
    starts = faults["start"].to_numpy()
    exact = int(np.gcd.reduce(_gaps(np.append(starts, faults["end"][~faults["open"]])),
                              initial=86400))
    gaps = _gaps(starts)
    usual = [step for step in _USUAL_STEPS
             if len(gaps) >= FEWEST_TIMES and (gaps % step == 0).mean() >= _ON_STEP]
    return max([exact, *usual]) / 3600


def on_step(starts: Floats, step: float) -> NDArray[np.bool_]:
    """Whether each start is a whole number of steps from the one before it or the one after it."""
    distinct, at = np.unique(starts, return_inverse=True)
    whole = np.rint(np.diff(distinct) * 3600) % round(step * 3600) == 0
    return np.asarray(np.append(whole, False) | np.append(False, whole))[at]


def own_steps(starts: Floats, resolution: float) -> Floats:
    """The step to which each time may have been rounded, as one log can mix several.

    It is the coarsest grid that the time is on, of those that more times are on than chance allows.
    """
    ticks = np.rint((starts - starts.min(initial=np.inf)) * _TICKS).astype(np.int64)
    distinct = np.unique(ticks)
    sample = distinct[::len(distinct) // _MOST_TIMES + 1]
    exact = int(np.gcd.reduce(sample)) if len(sample) > 5 else 1
    known = np.full(len(sample), exact)
    steps = np.full(len(starts), max(resolution, exact / _TICKS))
    for grid in _GRIDS if len(sample) > 2 else []:
        offsets, counts = np.unique(sample % grid, return_counts=True)
        offset, chance = offsets[counts.argmax()], np.gcd(known, grid).mean() / grid
        # Any of the times could have set the grid's offset.
        surprise = stats.binom.sf(counts.max() - 2, len(sample) - 1, chance) * len(sample)
        if counts.max() >= 0.1 * len(sample) and surprise < _SIGNIFICANCE * counts.max():
            known[(sample % grid == offset) & (known < grid)] = grid
            steps = np.maximum(steps, (ticks % grid == offset) * grid / _TICKS)
    return steps


def return_by_the_clock(faults: pd.DataFrame) -> bool:
    """Whether nearly all repairs end in one half of the day, as with office hours."""
    ends = faults["end"][~faults["open"] & (faults["end"] > faults["start"])].to_numpy()
    if len(ends) < FEWEST_TIMES or len(np.unique(ends // 24)) < _FEWEST_DAYS:
        return False
    by_hour = np.bincount((ends % 24).astype(np.intp), minlength=24)
    return bool(max(np.roll(by_hour, hour)[:12].sum() for hour in range(24)) >= 0.85 * len(ends))

"""Finds shortages: long repairs that began at different times, and all end at once."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from faultline.fit.estimates import Estimate, Floats, mean_time
from faultline.fit.log import FaultLog

_TOGETHER = 1 / 6
_MOST_BY_CHANCE = 0.05  # of the gaps between long repairs' ends that may count as together
_DAY = 24.0
_NEARBY_DAYS = 3
_NEARBY_WEEKS = np.array([-3, -2, -1, 1, 2, 3])
_SIGNIFICANCE = 0.01
_LEAST_FOUND = 0.2  # a few events do not bear out many more that went unseen


@dataclass(frozen=True)
class Shortages:
    share: Estimate
    every: Estimate
    lasts: Estimate
    count: int
    held: pd.Index  # rows of the log's faults


@dataclass(frozen=True)
class _Spell:
    first: float
    certain: float  # the start of the repair that made it too large for chance
    end: float


def _fewest(per_day: float, span: float) -> int:
    """More than chance ever ends on one day, as some sites put all nodes back once a day."""
    return max(3, 1 + int(stats.poisson.isf(_SIGNIFICANCE * _DAY / max(span, _DAY), per_day)))


def _distinct(starts: pd.Series, apart: float) -> Floats:
    """The nodes of a burst may well come back together with no shortage, so they count once."""
    times = np.sort(starts)
    return np.asarray(times[np.diff(times, prepend=-math.inf) > apart])


def _usual_day(ends: Floats, end: float, own: int, span: float) -> float:
    """How many end on the days around, or on that weekday, as a site may not work every day."""
    def around(middle: float, days: float) -> int:
        return int(np.ptp(np.searchsorted(ends, middle + days * _DAY * np.array([-1, 1]))))

    weekdays = [around(day, 0.5) for day in end + 7 * _DAY * _NEARBY_WEEKS if 0 < day <= span]
    return max((around(end, _NEARBY_DAYS) - own) / (2 * _NEARBY_DAYS),
               float(np.median(weekdays or [0])), 1e-9)


def _spells(long: pd.DataFrame, faults: Floats, span: float, window: float, apart: float,
            fewest: int) -> list[_Spell]:
    """Of two that overlap, the one that cost more. `faults` has the starts of all, in order."""
    def busy(since: float, until: float) -> float:
        count = np.ptp(np.searchsorted(faults, [since, until]))
        return float(count / (until - since) * span / len(faults))

    ends = long["end"].to_numpy()
    batch = (long["end"].diff() > window).cumsum()
    large = long[batch.map(batch.value_counts()) >= fewest]
    spells: list[_Spell] = []
    for _, rows in sorted(large.groupby(batch), key=lambda each: -float(each[1]["hours"].sum())):
        starts, end = _distinct(rows["start"], apart), rows["end"].max()
        # An opening returns all that were done while closed, and more after a busy spell.
        waited = len(long) * rows["wait"].max() / span * max(1, busy(starts[0], end))
        usual = max(_usual_day(ends, end, len(rows), span), waited)
        beyond_chance = max(fewest, _fewest(usual, span))
        if len(starts) >= beyond_chance and all(
                end <= other.first or starts[0] >= other.end for other in spells):
            spells.append(_Spell(starts[0], starts[fewest - 1], end))
    return spells


def find_shortages(log: FaultLog, burst_window: float | None,
                   waits: pd.Series | None = None) -> Shortages | None:
    """Only what follows the moment at which a shortage is certain to be found is free of that
    selection. As its length has no memory, the rest of it tells the length and the share.

    `waits` is how long each node may have waited for office hours, which makes no repair long.
    """
    ended = log.faults[~log.faults["open"]].assign(hours=lambda rows: rows["end"] - rows["start"])
    usual = ended["hours"].mean()
    if not usual > 0 or log.resolution > 1:
        return None
    ended["wait"] = 0.0 if waits is None else waits.reindex(ended.index, fill_value=0)
    long = ended[ended["hours"] - ended["wait"] >= usual].sort_values("end")
    window = max(log.resolution / 2, min(_TOGETHER, _MOST_BY_CHANCE * log.span / max(len(long), 1)))
    apart = max(window, burst_window or 0)
    fewest = _fewest(max(len(long), 1) * _DAY / log.span, log.span)
    spells = _spells(long, np.sort(ended["start"]), log.span, window, apart, fewest)
    if not spells:
        return None

    first, certain, end = np.array(sorted((each.first, each.certain, each.end)
                                          for each in spells)).T
    # A category whose faults never take a node away has no repairs to be caught or spared.
    repaired = ended["category"][ended["hours"] > 0].unique()
    faults = log.faults[log.faults["category"].isin(repaired)]
    at = np.searchsorted(first, ended["start"], side="right") - 1
    within = (at >= 0) & (ended["start"] < end[at] - window) & (ended["end"] <= end[at] + window)
    within &= ended["category"].isin(repaired)
    held = within & (ended["end"] >= end[at] - 3 * window)
    if held.all():  # nothing tells the wait from the repair
        return None
    later = held[within & (ended["start"] > certain[at] + apart)]
    caught, spared = later.sum() + 0.5, (~later).sum() + 0.5
    share = Estimate(caught / (caught + spared), *stats.beta.ppf([0.025, 0.975], caught, spared))

    lasts = mean_time(max(float((end - certain - usual).sum()), usual * len(spells)), len(spells))
    catches = share.value * len(_distinct(faults["start"], apart)) / log.span * lasts.value
    found = (catches / (1 + catches)) ** fewest * math.exp(-usual / lasts.value)
    short = lasts.value * len(spells)
    calm = max(max(found, _LEAST_FOUND) * log.span - short, 0.1 * short)
    every = mean_time(calm, len(spells)).widened(lasts.log_error ** 2)
    return Shortages(share, every, lasts, len(spells), ended.index[held])

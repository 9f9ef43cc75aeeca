"""Finds shortages: long repairs that began at different times, and all end at once."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from faultline.fit.estimates import Estimate, Floats, mean_time
from faultline.fit.log import FaultLog

_TOGETHER = 1 / 6
# The largest share of gaps between long repairs' ends that count as together.
_MOST_BY_CHANCE = 0.05
_DAY = 24.0
_NEARBY_DAYS = 3
_NEARBY_WEEKS = np.array([-3, -2, -1, 1, 2, 3])
_SIGNIFICANCE = 0.01
_LEAST_FOUND = 0.2  # caps the correction for shortages that went unseen


@dataclass(frozen=True)
class Shortages:
    share: Estimate
    every: Estimate
    lasts: Estimate
    count: int
    held: pd.Index  # rows of the log's faults


@dataclass(frozen=True)
class _Episode:
    first: float
    certain: float  # the start of the repair that made it too large for chance
    end: float


def _fewest(per_day: float, span: float) -> int:
    """More repairs than chance would end on one day, as some sites return all nodes once a day."""
    return max(3, 1 + int(stats.poisson.isf(_SIGNIFICANCE * _DAY / max(span, _DAY), per_day)))


def _distinct(starts: pd.Series, apart: float) -> Floats:
    """The starts, with a burst counted once: its nodes may return together with no shortage."""
    times = np.sort(starts)
    return np.asarray(times[np.diff(times, prepend=-math.inf) > apart])


def _usual_day(ends: Floats, end: float, own: int, span: float) -> float:
    """The usual count of returns on nearby days, or on that weekday if that is more."""
    def around(middle: float, days: float) -> int:
        return int(np.ptp(np.searchsorted(ends, middle + days * _DAY * np.array([-1, 1]))))

    weekdays = [around(day, 0.5) for day in end + 7 * _DAY * _NEARBY_WEEKS if 0 < day <= span]
    return max((around(end, _NEARBY_DAYS) - own) / (2 * _NEARBY_DAYS),
               float(np.median(weekdays or [0])), 1e-9)


def _episodes(long: pd.DataFrame, faults: Floats, span: float, window: float, apart: float,
              fewest: int) -> list[_Episode]:
    """Finds the shortages, and keeps the costlier of two that overlap. `faults` has the starts of
    all faults, in order."""
    def busy(since: float, until: float) -> float:
        count = np.ptp(np.searchsorted(faults, [since, until]))
        return float(count / (until - since) * span / len(faults))

    ends = long["end"].to_numpy()
    batch = (long["end"].diff() > window).cumsum()
    large = long[batch.map(batch.value_counts()) >= fewest]
    episodes: list[_Episode] = []
    for _, rows in sorted(large.groupby(batch), key=lambda each: -float(each[1]["hours"].sum())):
        starts, end = _distinct(rows["start"], apart), rows["end"].max()
        # An opening returns all nodes that were done while closed, and more after a busy period.
        waited = len(long) * rows["wait"].max() / span * max(1, busy(starts[0], end))
        usual = max(_usual_day(ends, end, len(rows), span), waited)
        beyond_chance = max(fewest, _fewest(usual, span))
        if len(starts) >= beyond_chance and all(
                end <= other.first or starts[0] >= other.end for other in episodes):
            episodes.append(_Episode(starts[0], starts[fewest - 1], end))
    return episodes


def find_shortages(log: FaultLog, burst_window: float | None,
                   waits: pd.Series | None = None) -> Shortages | None:
    """Fits the shortages, if there are any.

    Only what follows the moment at which a shortage is sure to be detected is free of selection
    bias. Its length is memoryless, so that remainder estimates the length and the share. `waits` is
    how long each node may have waited for office hours, which makes no repair long.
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
    episodes = _episodes(long, np.sort(ended["start"]), log.span, window, apart, fewest)
    if not episodes:
        return None

    first, certain, end = np.array(sorted((each.first, each.certain, each.end)
                                          for each in episodes)).T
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

    lasts = mean_time(max(float((end - certain - usual).sum()), usual * len(episodes)),
                      len(episodes))
    catches = share.value * len(_distinct(faults["start"], apart)) / log.span * lasts.value
    found = (catches / (1 + catches)) ** fewest * math.exp(-usual / lasts.value)
    short = lasts.value * len(episodes)
    calm = max(max(found, _LEAST_FOUND) * log.span - short, 0.1 * short)
    every = mean_time(calm, len(episodes)).widened(lasts.log_error ** 2)
    return Shortages(share, every, lasts, len(episodes), ended.index[held])

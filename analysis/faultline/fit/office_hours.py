"""Finds the hours of the week in which nodes come back."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats

from faultline.fit.estimates import Floats
from faultline.fit.log import FaultLog
from faultline.fit.rounding import FEWEST_TIMES

Mask = NDArray[np.bool_]
_DAY, _WEEK = 1440, 10080  # minutes
_DAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]
_SHORTEST_CLOSING = 120
_OPENING = 61  # minutes in which the nodes that waited come back; summer time may move them by 60
_LEAK = 0.02  # the rate of returns while closed, as a share of the usual rate
_CLEAR = 9.0  # log-likelihood that a closing must gain
_MOST_OUTSIDE = 0.2  # the most returns outside the hours, as a share of those expected by chance
_SIGNIFICANCE = 1e-6


@dataclass(frozen=True)
class Week:
    is_open: Mask  # for each minute from Monday 00:00

    @cached_property
    def windows(self) -> list[tuple[int, int]]:
        """The first and last minute of each open window. The last may lie in the next week."""
        firsts = np.flatnonzero(self.is_open & ~np.roll(self.is_open, 1))
        twice = np.tile(self.is_open, 2)
        return [(int(first), int(first + twice[first:].argmin() - 1)) for first in firsts]

    @cached_property
    def waits(self) -> Floats:
        """Hours from each minute to the next that is open."""
        opens, minutes = np.flatnonzero(np.tile(self.is_open, 2)), np.arange(_WEEK)
        return np.asarray(opens[np.searchsorted(opens, minutes)] - minutes) / 60

    def finished_within(self, ends: NDArray[np.intp]) -> tuple[Floats, Floats]:
        """The hours before and after each return between which the repair itself was done."""
        before, after = np.zeros(_WEEK), np.zeros(_WEEK)
        rush = sum(int(((ends - first) % _WEEK < _OPENING).sum()) for first, _ in self.windows)
        # Without a rush at the opening, the nodes that waited come back all through a window.
        has_rush = rush > 0.5 * (1 - self.is_open.mean()) * len(ends)
        for at, (first, last) in enumerate(self.windows):
            closed = (first - self.windows[at - 1][1] - 1) % _WEEK + 1
            into = np.arange(min(last - first + 1, _OPENING if has_rush else _DAY))
            before[(first + into) % _WEEK] = (closed + into) / 60
            after[(first + into) % _WEEK] = into[::-1] / 60
        return before[ends], after[ends]

    def written(self) -> list[str]:
        days: dict[str, list[int]] = {}
        for first, last in self.windows:
            cuts = range(first // _DAY * _DAY + _DAY, last, _DAY) if last - first >= _DAY else []
            for begin, end in zip([first, *cuts], [*cuts, last]):
                times = "-".join(dict.fromkeys(_clock(minute) for minute in (begin, end)))
                days.setdefault("" if end - begin == _DAY else times, []).append(begin // _DAY % 7)
        return [f"{_days_written(sorted(each))} {times}".strip() for times, each in days.items()]


def _clock(minute: int) -> str:
    return f"{minute % _DAY // 60:02}:{minute % 60:02}"


def _days_written(days: list[int]) -> str:
    if len(days) == 7:
        return ""
    if len(days) > 2 and days[-1] - days[0] == len(days) - 1:
        return f"{_DAYS[days[0]]}-{_DAYS[days[-1]]}"
    return ",".join(_DAYS[day] for day in days)


def minute_of_week(log: FaultLog, hours: Floats) -> NDArray[np.intp]:
    """Goes by the log's own clock. A log of plain numbers is taken to begin on Monday at 00:00."""
    seconds = np.rint(hours * 3600)
    if log.began:
        times = pd.Timestamp(log.began) + pd.to_timedelta(seconds, "s")
        seconds = (times.dayofweek * 86400 + times.hour * 3600 + times.minute * 60
                   + times.second).to_numpy()
    return np.asarray((seconds + 1) // 60 % _WEEK, np.intp)


def week_time(log: FaultLog, hour: float) -> str:
    """An hour of the log as a time of the week, such as "Fri 17:00"."""
    minute = int(minute_of_week(log, np.array([hour]))[0])
    return f"{_DAYS[minute // _DAY]} {_clock(minute)}"


def _gain(counts: Floats, expected: float) -> Floats:
    """The gain in log-likelihood from taking a period with `counts` returns to be closed."""
    return (1 - _LEAK) * expected + counts * math.log(_LEAK)


def _close_gaps(counts: Floats, is_open: Mask) -> Mask:
    """Closes each stretch of a cycle of minutes that clearly has too few returns."""
    size, is_open = len(counts), is_open.copy()
    gains = np.where(is_open, _gain(counts, counts.sum() / size), 0)
    while True:
        # No closing spans the busiest minute, so the cycle is cut there.
        order = np.roll(np.arange(size), -int(gains.argmin()))
        sums = np.append(0, np.cumsum(gains[order]))
        end = int((sums - np.minimum.accumulate(sums)).argmax())
        begin = int(sums[:end + 1].argmin())
        if sums[end] - sums[begin] < _CLEAR or end - begin < _SHORTEST_CLOSING:
            return is_open
        is_open[order[begin:end]], gains[order[begin:end]] = False, 0


def _close_days(counts: Floats, is_open: Mask) -> Mask:
    """Closes a daily window on the days on which next to no node returns in it."""
    is_open = is_open.copy()
    for first, last in Week(is_open).windows:
        if first < _DAY:
            days = (np.arange(first, last + 1) + _DAY * np.arange(7)[:, None]) % _WEEK
            gains = _gain(counts[days].sum(axis=1), counts[days].sum() / 7)
            if gains[gains > 0].sum() > _CLEAR / 2:
                is_open[days[gains > 0]] = False
    return is_open


def _week(ends: NDArray[np.intp], resolution: float) -> Week:
    counts = np.bincount(ends, minlength=_WEEK).astype(float)
    daily = _close_gaps(counts.reshape(7, _DAY).sum(axis=0), np.ones(_DAY, bool))
    is_open = _close_days(counts, np.tile(daily, 7))
    if resolution <= 1:
        is_open = _close_gaps(counts, is_open)
    # The first and the last return seen lie a little inside a window.
    for first, last in Week(is_open).windows:
        if resolution >= 24:
            is_open[np.arange(first, first + _DAY + 1) % _WEEK] = True
        elif last > first:
            step = next((step for step in (60, 30) if -last % step < 3 * _WEEK / len(ends)), 15)
            is_open[np.arange(first // 5 * 5, last + -last % step + 1) % _WEEK] = True
    return Week(is_open)


def _evidence(week: Week, rows: pd.DataFrame) -> float:
    """Minus the log of the chance of so few returns outside the hours, or 0 if they are not few.

    Where faults begin by day and are soon over, returns keep hours that nobody waits for. So
    chance is what the same times in repair give from other starts.
    """
    others = np.random.default_rng(1).permutation(rows["back"] - rows["out"])
    by_chance = float((~week.is_open[(rows["out"] + others) % _WEEK]).mean())
    if (~week.is_open[rows["back"]]).mean() >= _MOST_OUTSIDE * by_chance or (
            rows["hours"].mean() < week.waits.mean() / 2):
        return 0
    inside = week.is_open[rows["back"][~(rows["end"] * 6).round().duplicated()]]
    chance = stats.binom.cdf((~inside).sum(), len(inside), min(by_chance, 1 - week.is_open.mean()))
    return -math.log(max(chance, 1e-300)) + 1e-9


def find_hours(log: FaultLog) -> tuple[Week, set[str]] | None:
    """The repair hours, if there are any, and the categories that keep them."""
    rows = log.repairs[~log.repairs["open"] & (log.repairs["end"] > log.repairs["start"])]
    if 1 < log.resolution < 24:
        return None
    rows = rows.assign(hours=rows["end"] - rows["start"],
                       out=minute_of_week(log, rows["start"].to_numpy(float)),
                       back=minute_of_week(log, rows["end"].to_numpy(float)))
    rows = rows[~(rows[["start", "end"]] * 6).round().duplicated()]  # a burst counts once
    categories = dict(iter(rows.groupby("category")))

    def keeping(week: Week) -> set[str]:
        return {name for name, each in categories.items() if _evidence(week, each)}

    def found_in(some: pd.DataFrame) -> tuple[float, Week]:
        week = _week(some["back"].to_numpy(), log.resolution)
        if week.is_open.all() or not week.is_open.any() or not (names := keeping(week)):
            return 0, week
        # The penalty allows for having chosen the best subset of the categories.
        return (_evidence(week, rows[rows["category"].isin(names)])
                - math.log(2) * (len(categories) - 1), week)

    candidates = [rows, *categories.values()] if len(categories) > 1 else [rows]
    found = [found_in(each) for each in candidates if len(each) >= FEWEST_TIMES]
    score, week = max(found, key=lambda each: each[0], default=(0, Week(np.ones(_WEEK, bool))))
    if score < -math.log(_SIGNIFICANCE):
        return None
    again, refitted = found_in(rows[rows["category"].isin(keeping(week))])
    week = refitted if again >= -math.log(_SIGNIFICANCE) else week
    # A category too rare to tell keeps the hours if nothing in the log says otherwise.
    rare = {name for name, each in categories.items() if len(each) < FEWEST_TIMES
            and week.is_open[each["back"]].all() and each["hours"].mean() > week.waits.mean() / 2}
    return week, keeping(week) | rare

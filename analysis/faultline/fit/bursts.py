"""Finds faults that begin together more often than chance allows."""

import numpy as np
import pandas as pd
from scipy import stats

from faultline.fit.log import FaultLog
from faultline.fit.neighbours import find_neighbours, joined
from faultline.fit.rounding import own_steps

_WINDOWS = [1 / 60, 1 / 6, 1.0]
_BACKGROUND = 5  # gaps up to this many windows long give the background rate of short ones
_DAY = 24.0
_STEPS_AROUND = 3
_MOST_BY_CHANCE = 0.05  # the largest share of unrelated faults that a window may join
_SIGNIFICANCE = 1e-3
_EARLY = 30  # steps or windows from the log's start, in which a hazard can fall steeply
_MOST_STRAYS = 4  # unrelated faults that may share the time of a burst of neighbours


def _is_excess(short: float, longer: float, by_chance: float) -> bool:
    """Whether `short` is significantly more than the `by_chance` expected for each longer gap."""
    share = 1.2 * by_chance / (1 + 1.2 * by_chance)
    return bool(stats.binom.sf(short - 1, round(short + longer), share) < _SIGNIFICANCE)


def _window(faults: pd.DataFrame, span: float) -> float | None:
    """The widest window that adds a clear excess of short gaps over the background."""
    chosen, below = None, 0.0
    for window in _WINDOWS:
        # Rounding blurs a window that is not several steps wide.
        gaps = faults["gap"][(faults["blur"] < window / 5) & (faults["start"] > _EARLY * window)
                             & (faults["node"] != faults["node"].shift())].dropna()
        lone = int((gaps > window).sum())
        longer = int(gaps.between(window, window * (1 + _BACKGROUND), "right").sum())
        is_brief = gaps[gaps <= window].sum() <= min(_BACKGROUND * window * (lone + 1),
                                                     _MOST_BY_CHANCE * span)
        if gaps.empty or longer / _BACKGROUND > _MOST_BY_CHANCE * lone or not is_brief:
            continue
        if _is_excess(int(gaps.between(below, window, "right").sum()), longer,
                      (1 - below / window) / _BACKGROUND):
            chosen = window
        below = window
    return chosen


def _instants(faults: pd.DataFrame) -> pd.DataFrame:
    """A row for each time of a category, with how many other faults lie within a few steps."""
    instants = faults.groupby("instant").agg(
        category=("category", "first"), start=("start", "first"), step=("step", "first"),
        size=("node", "size"), known=("known", "any"))
    for name, steps in (("next", 1), ("around", _STEPS_AROUND), ("early", _EARLY)):
        counts = []
        for _, rows in instants.groupby("category"):
            reach, sums = (steps + 0.5) * rows["step"], np.append(0, rows["size"].cumsum())
            counts.append(sums[np.searchsorted(rows["start"], rows["start"] + reach)] - rows["size"]
                          - sums[np.searchsorted(rows["start"], rows["start"] - reach)])
        instants[name] = pd.concat(counts)
    return instants


def _true_ties(faults: pd.DataFrame, resolution: float) -> pd.Series:
    """Whether more faults share each instant than its rounding explains."""
    instants = _instants(faults)
    size, step = instants["size"], instants["step"]
    usual = (instants["around"] / (2 * _STEPS_AROUND)).clip(lower=1e-9)
    by_chance = usual / -np.expm1(-usual) - 1
    is_early = (instants["start"] < _EARLY * step) & (instants["early"] > 0)
    is_evidence = ~is_early & ~instants["known"] & (step <= _WINDOWS[-1])
    proven = [each for each, rows in instants[is_evidence].groupby("step")
              if (expected := by_chance[rows.index].sum()) <= _MOST_BY_CHANCE * len(rows)
              and _is_excess((rows["size"] - 1).sum(), 2 * _STEPS_AROUND * expected,
                             1 / (2 * _STEPS_AROUND))]
    # Where a log mixes steps, some times may be rounded by a digit more than can be proved.
    heaping = instants["early"] * 5 / _EARLY * (step > 1.01 * resolution)
    busiest = 1.5 * np.maximum(np.maximum(usual, heaping), instants["next"] / 2) + 0.3
    is_large = ~is_early & (step <= _DAY)
    is_large &= stats.poisson.sf(size - 2, busiest) < _SIGNIFICANCE / len(size)
    return (size > 1) & (step.isin(proven) | (is_large & (resolution <= _WINDOWS[-1])))


def with_steps(log: FaultLog) -> pd.DataFrame:
    """The faults by category and start, with the `step` of each start and the `gap` before it."""
    faults = log.faults.sort_values(["category", "start"])
    faults = faults.assign(step=own_steps(faults["start"].to_numpy(float), log.resolution),
                           gap=faults.groupby("category")["start"].diff())
    instant = (~(faults["gap"] < 1e-7)).cumsum()
    # Faults that begin on a schedule look rounded, but rounding would have taken their ends too.
    steps = (faults["end"] - faults["start"]) / faults["step"]
    is_finer = (~faults["open"] & ((steps - steps.round()).abs() > 1e-6)).groupby(instant)
    size, ends = is_finer.transform("size"), faults["end"].groupby(instant)
    is_exact = is_finer.transform("all") & (faults["step"] > _WINDOWS[-1]) & (
        ((size >= 3) & (ends.transform("min") == ends.transform("max")))
        | ((size >= 8) & (faults["step"] > _DAY)))
    return faults.assign(instant=instant, step=faults["step"].mask(is_exact, log.resolution))


def _with_neighbours(numbers: pd.Series, neighbours: pd.Series) -> pd.Series:
    """Joins each burst with the groups of neighbours that share a fault with it."""
    places = pd.Series(np.arange(len(numbers)), numbers.index)
    firsts = pd.concat([places.groupby(numbers).transform("first"),
                        places[neighbours.index].groupby(neighbours).transform("first")])
    numbers = pd.Series(joined(len(places), firsts.to_numpy(), places[firsts.index].to_numpy()),
                        numbers.index)
    is_stray = pd.Series(~numbers.index.isin(neighbours.index), numbers.index)
    strays = is_stray.groupby(numbers)
    return numbers[~is_stray | (strays.transform("sum") > _MOST_STRAYS)
                   | (strays.transform("mean") > 1 / 3)]


def find_bursts(log: FaultLog) -> tuple[pd.Series, float | None]:
    """The number of its burst for each fault that is in one, and the longest gap within bursts."""
    none = pd.Series([], dtype=np.int64), None
    if len(log.faults) < 2:
        return none
    faults = with_steps(log)
    neighbours = find_neighbours(log, faults)
    faults = faults.assign(blur=np.minimum(faults["step"], faults["step"].shift()),
                           known=faults.index.isin(neighbours.index))
    # Neighbours that fail together are no reason to join other faults.
    window = _window(faults[~faults["known"] | ~faults["known"].shift(fill_value=False)], log.span)
    joins = faults["instant"].duplicated()
    if joins.any():
        joins &= faults["instant"].map(_true_ties(faults, log.resolution))
    if window:
        joins |= (faults["gap"] <= window) & (faults["blur"] < window / 5)
    numbers = (~joins).cumsum()
    if len(neighbours):
        numbers = _with_neighbours(numbers, neighbours)
        gaps = faults["start"][neighbours.index].sort_values().groupby(neighbours).diff()
        window = max(window or 0, float(gaps.max()))
    numbers = numbers[faults["node"][numbers.index].groupby(numbers).transform("nunique") > 1]
    return (numbers, window or log.resolution / 2) if len(numbers) else none

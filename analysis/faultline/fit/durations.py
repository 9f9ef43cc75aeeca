"""Fits the times that repairs and restarts take."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from faultline._text import duration
from faultline.fit import toml
from faultline.fit.estimates import Floats, maximise, mean_time, penalty
from faultline.fit.keys import law_keys
from faultline.fit.laws import (FEWEST_EVENTS, SHAPED, SHAPES, TIMES, Law, bin_edges,
                                binned_log_likelihood, cumulative_hazard, kaplan_meier)
from faultline.fit.wording import law_in_words

_MOST_VALUES = 100
_TIMES_IN_A_VALUE = 4
_KOLMOGOROV_5_PERCENT = 1.36


@dataclass(frozen=True)
class Durations:
    """`law` is None if no family fits, and the engine is to draw from `values`."""

    law: Law | None
    values: Floats  # equally likely, by Kaplan and Meier's estimate

    @property
    def mean(self) -> float:
        return self.law.mean() if self.law else float(self.values.mean())

    def written(self) -> Any:
        if self.law:
            return law_keys(self.law)
        # Slices of a run of zeros come out as rounding errors, which the engine would refuse.
        values = [toml.duration(hours if hours > 1e-7 else 0) for hours in self.values]
        return values[0] if len(set(values)) == 1 else {"dist": "empirical", "values": values}

    def in_words(self) -> str:
        return law_in_words(self.law) if self.law else f"empirical, mean {duration(self.mean)}"


def _slices(times: Floats, left: Floats, count: int) -> Floats:
    """The means of equally likely slices. What outlasts the longest time is put there."""
    shares = np.concatenate([[0], 1 - left[:-1], [1]])
    area = np.concatenate([[0], np.cumsum(np.diff(shares) * times)])
    return np.asarray(np.diff(np.interp(np.linspace(0, 1, count + 1), shares, area)) * count)


def _best_law(hours: Floats, seen: Floats, exponential: Law, edges: Floats) -> Law:
    at = np.searchsorted(edges, hours, side="right") - 1
    widths, count = np.diff(edges), float(seen.sum())
    events = np.bincount(at, seen, len(widths)).astype(float)
    beyond = len(hours) - np.cumsum(np.bincount(at, minlength=len(widths)))
    exposure = beyond * widths + np.bincount(at, hours - edges[at], len(widths))

    def fit(family: str, time: float, shape: float) -> float:
        rates = np.diff(cumulative_hazard(family, time, shape, edges)) / widths
        return binned_log_likelihood(events, exposure, rates)

    mean = exponential.time.value
    scored = [(fit("exponential", mean, 1), exponential)]
    for family in SHAPED:
        best = maximise(lambda x: fit(family, x[0], x[1]), [[mean, 1]], [TIMES, SHAPES[family]],
                        count)
        scored.append((best.log_likelihood - penalty(1, count),
                       Law(family, best.estimate(0), best.estimate(1).within(*SHAPES[family]))))
    return max(scored, key=lambda each: each[0])[1]


def fit_durations(hours: Floats, seen: Floats, resolution: float,
                  plain: bool = False) -> Durations | None:
    """None if they all take no time. `seen` is 0 for one that was still going on."""
    if not hours.any():
        return None
    count = int(seen.sum())
    times, left = kaplan_meier(hours, seen, np.ones_like(hours))
    values = _slices(times, left, min(max(count // _TIMES_IN_A_VALUE, 1), _MOST_VALUES))
    law = Law("exponential", mean_time(float(hours.sum()), max(count, 1)))
    if plain or count < FEWEST_EVENTS:
        return Durations(law, values)
    if np.ptp(hours[seen > 0]) < 1e-6 * hours.max():
        return Durations(None, values[:1])
    shortest = hours.min() if hours.min() > resolution else resolution / 2
    law = _best_law(hours, seen, law, bin_edges(0.999 * shortest, hours.max()))
    distance = np.abs(np.exp(-law.hazard_by(times + resolution / 2)) - left).max()
    # A tail that no time in the log bears out would keep nodes away for years.
    fits = distance * math.sqrt(count) < _KOLMOGOROV_5_PERCENT and law.mean() < 2 * values.mean()
    return Durations(law if fits else None, values)

"""Fits the times that repairs and restarts take."""

import math
from dataclasses import astuple, dataclass, replace
from typing import Any, Callable

import numpy as np

from faultline._text import duration
from faultline.fit import toml
from faultline.fit.estimates import Estimate, Floats, maximise, mean_time, penalty
from faultline.fit.keys import law_keys
from faultline.fit.laws import (FEWEST_EVENTS, SHAPED, SHAPES, TIMES, Law, bin_edges,
                                binned_log_likelihood, cumulative_hazard, kaplan_meier)
from faultline.fit.wording import law_in_words

_MOST_VALUES = 100
_TIMES_IN_A_VALUE = 4
_MEANS_APART = 1.5
_FEWEST_EQUAL = 5  # this many equal times make a constant
_KOLMOGOROV_5_PERCENT = 1.36


@dataclass(frozen=True)
class Durations:
    """`law` is None if no family fits, and the engine is to draw from `values`."""

    law: Law | None
    values: Floats  # equally likely, by Kaplan and Meier's estimate
    correlation: float = 0  # between the law's time and shape

    @property
    def mean(self) -> float:
        return self.law.mean() if self.law else float(self.values.mean())

    def scaled(self, factor: float) -> "Durations":
        law = self.law and replace(self.law, time=Estimate(
            *(factor * each for each in astuple(self.law.time))))
        return replace(self, law=law, values=factor * self.values)

    def written(self) -> Any:
        if self.law:
            return law_keys(self.law)
        # Slices of a run of zeros come out as rounding errors, which the engine would refuse.
        values = [toml.duration(hours if hours > 1e-7 else 0) for hours in self.values]
        return values[0] if len(set(values)) == 1 else {"dist": "empirical", "values": values}

    def in_words(self) -> str:
        return law_in_words(self.law) if self.law else f"empirical, mean {duration(self.mean)}"


def _slices(times: Floats, left: Floats, count: int) -> Floats:
    """The means of equally likely slices. Survival past the longest time is placed at that time."""
    shares = np.concatenate([[0], 1 - left[:-1], [1]])
    area = np.concatenate([[0], np.cumsum(np.diff(shares) * times)])
    return np.asarray(np.diff(np.interp(np.linspace(0, 1, count + 1), shares, area)) * count)


Likelihood = Callable[[str, float, float], float]  # takes a family, time and shape


def _exact_likelihood(hours: Floats, seen: Floats, edges: Floats) -> Likelihood:
    at = np.searchsorted(edges, hours, side="right") - 1
    widths = np.diff(edges)
    events = np.bincount(at, seen, len(widths)).astype(float)
    beyond = len(hours) - np.cumsum(np.bincount(at, minlength=len(widths)))
    exposure = beyond * widths + np.bincount(at, hours - edges[at], len(widths))
    return lambda family, time, shape: binned_log_likelihood(
        events, exposure, np.diff(cumulative_hazard(family, time, shape, edges)) / widths)


def _interval_likelihood(least: Floats, most: Floats, edges: Floats) -> Likelihood:
    """The likelihood of interval-censored times. `most` is infinite for a right-censored one."""
    middles = (edges[1:] + edges[:-1]) / 2
    low, high = np.searchsorted(middles, least), np.searchsorted(middles, most)
    low = np.where(low == high, np.searchsorted(edges, least, side="right") - 1, low)
    high = np.where(np.isinf(most), len(edges), np.maximum(high, low + 1))
    ranges, counts = np.unique(low * (len(edges) + 1) + high, return_counts=True)
    low, high = np.divmod(ranges, len(edges) + 1)

    def log_likelihood(family: str, time: float, shape: float) -> float:
        hazard = np.append(cumulative_hazard(family, time, shape, edges), np.inf)
        inside = np.maximum(-np.expm1(hazard[low] - hazard[high]), 1e-300)
        return float(counts @ (np.log(inside) - hazard[low]))
    return log_likelihood


def _best_law(fit: Likelihood, exponential: Law, count: float, weight: float) -> tuple[Law, float]:
    """The law with the best BIC, and the correlation of its time and shape. Each time counts as
    `weight` independent ones."""
    mean = exponential.time.value
    scored = [(weight * fit("exponential", mean, 1), exponential, 0.0)]
    for family in SHAPED if count >= FEWEST_EVENTS else []:
        best = maximise(lambda x: weight * fit(family, x[0], x[1]), [[mean, 1]],
                        [TIMES, SHAPES[family]], count)
        law = Law(family, best.estimate(0), best.estimate(1).centred_within(*SHAPES[family]))
        scored.append((best.log_likelihood - penalty(1, count), law,
                       float(best.covariance[0, 1] / best.log_errors.prod())))
    return max(scored, key=lambda each: each[0])[1:]


def _checked(law: Law, correlation: float, hours: Floats, seen: Floats, resolution: float,
             count: float, plain: bool) -> Durations:
    """Keeps the law if it fits the times, and otherwise falls back on their empirical values."""
    times, left = kaplan_meier(hours, seen, np.ones_like(hours))
    values = _slices(times, left, int(np.clip(count // _TIMES_IN_A_VALUE, 1, _MOST_VALUES)))
    if not plain and count >= _FEWEST_EQUAL and np.ptp(hours[seen > 0]) < 1e-6 * hours.max():
        return Durations(None, values[:1])
    if plain or count < FEWEST_EVENTS:
        return Durations(law, values)
    distance = np.abs(np.exp(-law.hazard_by(times + resolution / 2)) - left).max()
    # The mean sets how many nodes are away. A log that ends before its longest times shows less.
    most = 2 if left[-1] > 0 else _MEANS_APART
    fits = (distance * math.sqrt(count) < _KOLMOGOROV_5_PERCENT
            and 1 / _MEANS_APART < law.mean() / values.mean() < most)
    return Durations(law, values, correlation) if fits else Durations(None, values)


def _edges(hours: Floats, resolution: float) -> Floats:
    shortest = hours.min() if hours.min() > resolution else resolution / 2
    return bin_edges(0.999 * shortest, hours.max())


def fit_durations(hours: Floats, seen: Floats, resolution: float, plain: bool = False,
                  weight: float = 1) -> Durations | None:
    """Returns None if all the times are zero. `seen` is 0 for a right-censored time.

    `weight` is below 1 where times come in groups that end together.
    """
    if not hours.any():
        return None
    count = weight * float(seen.sum())
    law = Law("exponential", mean_time(weight * float(hours.sum()), max(count, weight)))
    law, correlation = (law, 0.0) if plain else _best_law(
        _exact_likelihood(hours, seen, _edges(hours, resolution)), law, count, weight)
    return _checked(law, correlation, hours, seen, resolution, count, plain)


def fit_ranges(least: Floats, most: Floats, resolution: float,
               weight: float = 1) -> tuple[Durations, Floats]:
    """Fits times known only to lie between `least` and `most`, and imputes a value for each."""
    seen = np.isfinite(most).astype(float)
    known, count = np.where(seen, most, least), weight * float(seen.sum())
    fit = _interval_likelihood(least, most, bin_edges(known.max() / 1e5, known.max()))
    best = maximise(lambda x: weight * fit("exponential", x[0], 1), [[known.mean() / 2]],
                    [(known.mean() / 1e3, TIMES[1])], count)
    law, correlation = _best_law(fit, Law("exponential", best.estimate(0)), count, weight)
    # Within its range, a time's cumulative hazard is a truncated exponential.
    below, above = law.hazard_by(least), law.hazard_by(known)
    shares = np.random.default_rng(1).random(len(least))
    ages = np.append(0, np.geomspace(known.max() / 1e7, known.max(), 4000))
    hours = np.interp(below - np.log1p(shares * np.expm1(below - above)), law.hazard_by(ages),
                      ages).clip(least, known)
    return _checked(law, correlation, hours, seen, resolution, count, False), hours

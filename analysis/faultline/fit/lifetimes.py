"""Fits one category's lifetime, without knowing how old the nodes were when the log began."""

import math
from dataclasses import dataclass

import numpy as np

from faultline._text import YEAR
from faultline.fit.estimates import Z95, Estimate, Floats, Optimum, maximise, mean_time, penalty
from faultline.fit.laws import (FEW_FAIL, FEWEST_EVENTS, SHAPED, SHAPES, TIMES, Law, at_bound,
                                binned_log_likelihood, cumulative_hazard)

_BEYOND = np.exp(30 * np.linspace(0, 1, 100)[1:] ** 2)  # multiples of the log's length
_OLDEST = 20.0 * YEAR


@dataclass(frozen=True)
class Lifetime:
    law: Law
    age: float | None  # the age of all units when the log began; None for a steady mix of ages
    rates: Floats  # in each bin of age: until the first fault, and after a repair
    parameters: int
    criteria: dict[str, float]  # BIC of each family that was tried, less the best
    rejected: bool  # whether a fit with a better BIC was rejected as not credible
    covariance: Floats  # between the logarithms of time and shape


@dataclass(frozen=True)
class LifeTable:
    ages: Floats
    events: Floats
    exposure: Floats
    pace: float  # the mean factor of lemons and bad weeks, which shapes a steady mix of ages
    nodes: float

    def rates(self, family: str, time: float, shape: float, age: float | None) -> Floats:
        bins = len(self.ages) - 1
        if age is None:
            # In a steady state, the time to the next fault has a density in proportion to survival.
            ages = np.concatenate([self.ages, self.ages[-1] * _BEYOND])
            hazard = cumulative_hazard(family, time, shape, ages)
            alive = np.exp(-np.minimum(self.pace * hazard, 600))
            areas = (alive[1:] + alive[:-1]) * np.diff(ages)
            later = np.cumsum(areas[::-1])[::-1]
            first = np.log1p(areas[:bins] / later[1:bins + 1]) / self.pace
        else:
            hazard = cumulative_hazard(family, time, shape, self.ages)
            first = np.diff(cumulative_hazard(family, time, shape, self.ages + age) if age
                            else hazard)
        return np.asarray(np.maximum([first, np.diff(hazard[:bins + 1])], 0) / np.diff(self.ages))

    def fit(self, family: str, start: list[float], age: float | None = None) -> Optimum:
        """A third value in `start` makes the age a parameter."""
        def log_likelihood(x: Floats) -> float:
            rates = self.rates(family, x[0], x[1], x[2] if len(x) > 2 else age)
            return binned_log_likelihood(self.events, self.exposure, rates)

        bounds = [TIMES, SHAPES[family], (self.ages[1], _OLDEST)]
        return maximise(log_likelihood, [start], bounds[:len(start)], self.events.sum())


def _interval(at: int, chosen: Optimum, fits: list[Optimum]) -> Estimate:
    """A parameter's interval, which covers every model of the initial ages that the log allows."""
    best = max(fit.log_likelihood for fit in fits)
    reaches = [(fit, Z95 ** 2 - 2 * (best - fit.log_likelihood)) for fit in fits]
    intervals = [chosen.estimate(at), *(fit.estimate(at, math.sqrt(reach))
                                        for fit, reach in reaches if reach > 0)]
    return Estimate(intervals[0].value, min(each.low for each in intervals),
                    max(each.high for each in intervals))


@dataclass(frozen=True)
class _Candidate:
    score: float  # the log-likelihood less the BIC penalty
    age: float | None
    optimum: Optimum


def _candidates(table: LifeTable, family: str, mean: float,
                known_age: float | None) -> list[_Candidate]:
    """One fit for each model of the initial ages, with the best first."""
    fits = [(known_age, table.fit(family, [mean, 1], known_age))]
    if known_age is None:
        fits.append((0.0, table.fit(family, [mean, 1], 0.0)))
        aged = table.fit(family, [*fits[0][1].values, table.ages[-1] / 2])
        fits.append((float(aged.values[2]), aged))
    # A wrong model of the ages biases the rest, so a fitted age pays only Akaike's penalty.
    cost = penalty(2, table.events.sum())
    return sorted((_Candidate(fit.log_likelihood - cost - (len(fit.values) - 2), age, fit)
                   for age, fit in fits), key=lambda each: -each.score)


def _is_credible(family: str, fit: Optimum, table: LifeTable, known_age: float | None) -> bool:
    """Whether to trust a fitted shape. Where ages are unknown and most nodes never fail, a falling
    hazard rests on the few that fail again. It then only mimics relapses, with a life of
    millennia."""
    law, span = Law(family, fit.estimate(0), fit.estimate(1)), table.ages[-1]
    few_fail = law.outlasts(span) or table.events[0].sum() < FEW_FAIL * table.nodes
    return not (at_bound(family, law.time.value, law.shape.value)
                or (known_age is None and few_fail and law.steepness(span) < 1))


def fit_lifetime(table: LifeTable, known_age: float | None, plain: bool) -> Lifetime:
    count = float(table.events.sum())
    mean = mean_time(max(float(table.exposure.sum()), table.ages[1]), count)
    rates = np.full_like(table.events, 1 / mean.value)
    shaped = {family: _candidates(table, family, mean.value, known_age)
              for family in SHAPED if count >= FEWEST_EVENTS and not plain}
    scores = {"exponential": (binned_log_likelihood(table.events, table.exposure, rates)
                              - penalty(1, count))}
    inside = {family: [each for each in found
                       if _is_credible(family, each.optimum, table, known_age)]
              for family, found in shaped.items()}
    scores |= {family: each[0].score for family, each in inside.items() if each}
    family = max(scores, key=lambda name: scores[name])
    rejected = any(each[0].score > scores[family] for each in shaped.values())
    criteria = {name: 2 * (scores[family] - score) for name, score in scores.items()}
    if family == "exponential":
        return Lifetime(Law(family, mean), None, rates, 1, criteria, rejected,
                        np.diag([1 / count, 0]))
    age, chosen = inside[family][0].age, inside[family][0].optimum
    fits = [each.optimum for each in shaped[family]]
    time, shape = (_interval(at, chosen, fits) for at in (0, 1))
    return Lifetime(Law(family, time.within(*TIMES), shape.within(*SHAPES[family])), age,
                    table.rates(family, time.value, shape.value, age), len(chosen.values),
                    criteria, rejected, chosen.covariance[:2, :2])

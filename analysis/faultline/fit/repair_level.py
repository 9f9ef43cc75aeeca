"""Fits how all repair times rise and fall together from one month to another."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from faultline.fit.drift import MONTH
from faultline.fit.estimates import Estimate, Floats

FACTORS = (1e-3, 1e3)  # the range of repair.factor
_PERIODS = (4, 200)
_LEVELS_SEEN = 4  # a level lasts, so a log is taken to show only so many independent ones
# The prior scales of the level's logarithm, and of its exponent on the fault rate.
_USUAL_SPREAD, _USUAL_POWER = 0.5, 0.5
_SPREADS, _POWERS = np.linspace(0, 1.5, 151), np.linspace(-1.5, 1.5, 61)


@dataclass(frozen=True)
class Level:
    factor: float  # multiplies the log's repair times, at today's fault rate
    variance: float  # the month-to-month variance of its logarithm, at one fault rate
    uncertainty: float  # the variance of the estimate of log `factor`
    power: float  # the level follows this power of the fault rate

    @property
    def coming(self) -> Estimate:
        """The predicted factor of a future month. The months average to `factor`."""
        variance = self.variance * (1 + 1 / _LEVELS_SEEN) + self.uncertainty
        return Estimate.around(self.factor * math.exp(-variance / 2), math.sqrt(variance))


def fit_level(repairs: pd.DataFrame, rates: Floats, span: float, uncertainty: float) -> Level:
    """`repairs` has the start, hours and mode of each, and `rates` the fault rate then, against
    today's. `uncertainty` is the variance of the logarithm of their mean.

    The roots of the times are compared: their logarithms would miss the long repairs that fill the
    shop, and one such would drown the rest in the times themselves.
    """
    periods = int(np.clip(round(span / MONTH), *_PERIODS))
    roots = np.sqrt(repairs["hours"])
    usual = roots.groupby(repairs["mode"]).transform("mean")
    noise = roots.groupby(repairs["mode"]).transform("var").fillna(usual ** 2)
    sums = pd.DataFrame({"weight": usual ** 2, "level": usual * roots, "noise": usual ** 2 * noise,
                         "rate": usual ** 2 * np.log(rates)}).groupby(
        np.minimum(repairs["start"] * periods // span, periods - 1)).sum()
    sums = sums[sums["weight"] > 0]
    weights = sums["weight"].to_numpy()
    level, rate, noise = (sums[name].to_numpy() / weights for name in ("level", "rate", "noise"))
    # The axes are the power, the spread and the period.
    follows = np.exp(_POWERS[:, None, None] * rate / 2)
    expected = follows / np.average(follows, 2, weights)[:, :, None]
    variances = expected ** 2 * (np.expm1(_SPREADS[:, None] ** 2 / 4) + noise / weights + 1e-6)
    # The second term gives back the degree of freedom that the mean level took.
    logs = -((np.log(variances) + (level - expected) ** 2 / variances).sum(axis=2)
             + np.log((expected ** 2 / variances).sum(axis=2)) + (_SPREADS / _USUAL_SPREAD) ** 2
             + (_POWERS[:, None] / _USUAL_POWER) ** 2) / 2
    chances = np.exp(logs - logs.max())
    by_power, by_spread = (chances.sum(axis) / chances.sum() for axis in (1, 0))
    today = -np.log(np.average(follows[:, 0] ** 2, 1, weights))
    mean = float(by_power @ today)
    # The nodes that are out at one time came in over this long, which averages the level.
    stay = float((repairs["hours"] ** 2).sum() / repairs["hours"].sum() / 2)
    return Level(float(np.clip(math.exp(mean), *FACTORS)),
                 float(by_spread @ _SPREADS ** 2) * MONTH / (MONTH + stay),
                 uncertainty + float(by_power @ (today - mean) ** 2), float(by_power @ _POWERS))

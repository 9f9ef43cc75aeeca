"""How far all repair times rise and fall together from one month to another."""

import math

import numpy as np
import pandas as pd

_MONTH = 720.0
_FEWEST_PERIODS = 4
_USUAL_SPREAD = 0.5  # of the level's logarithm, in a log too short to tell
_SPREADS = np.linspace(0, 1.5, 151)


def level_variance(repairs: pd.DataFrame, span: float) -> float:
    """Of the logarithm of a month's level. `repairs` has the start, hours and mode of each.

    The roots of the times are compared: their logarithms would miss the long repairs that fill the
    shop, and one such would drown the rest in the times themselves.
    """
    periods = max(_FEWEST_PERIODS, round(span / _MONTH))
    roots = np.sqrt(repairs["hours"])
    usual = roots.groupby(repairs["mode"]).transform("mean")
    noise = roots.groupby(repairs["mode"]).transform("var").fillna(usual ** 2)
    sums = pd.DataFrame({"weight": usual ** 2, "excess": usual * (roots - usual),
                         "noise": usual ** 2 * noise}).groupby(
        np.minimum(repairs["start"] * periods // span, periods - 1)).sum()
    sums = sums[sums["weight"] > 0]
    variances = (np.expm1(_SPREADS[:, None] ** 2 / 4) + 1e-6
                 + (sums["noise"] / sums["weight"] ** 2).to_numpy())
    excess = (sums["excess"] / sums["weight"]).to_numpy()
    # The last term gives back the degree of freedom that the mean level took.
    logs = -(((np.log(variances) + excess ** 2 / variances).sum(axis=1)
              + np.log((1 / variances).sum(axis=1) + 1e-300) + (_SPREADS / _USUAL_SPREAD) ** 2) / 2)
    return float(np.average(_SPREADS ** 2, weights=np.exp(logs - logs.max())))


def level_range(variance: float, doubt: float) -> tuple[float, float]:
    """The median and log error of a factor on all times, given `doubt` about the log's own mean.

    The months average to the log's level. A level lasts, so a log is taken to show only a few.
    """
    return math.exp(-variance / 2), math.sqrt(variance * (1 + 1 / _FEWEST_PERIODS) + doubt)

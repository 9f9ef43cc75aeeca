"""The engine's four families of distributions, and their likelihood on binned times."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from faultline.fit.estimates import Estimate, Floats

# The scenario keys of each family's time and shape.
KEYS = {"exponential": ("mean", ""), "weibull": ("scale", "shape"),
        "lognormal": ("median", "sigma"), "gamma": ("mean", "shape")}
SHAPED = [family for family, (_, shape) in KEYS.items() if shape]
TIMES = (1e-6, 1e12)
SHAPES = {"weibull": (0.1, 30.0), "lognormal": (0.02, 9.0), "gamma": (0.05, 500.0)}
FEWEST_EVENTS = 20  # with fewer, no shape is fitted
BINS = 200
FEW_FAIL = 0.3  # a share of the nodes that is too small to show how long they last


def cumulative_hazard(family: str, time: float, shape: float, ages: Floats) -> Floats:
    scaled: Floats = ages / time
    with np.errstate(divide="ignore"):
        if family == "lognormal":
            return np.asarray(-special.log_ndtr(-np.log(scaled) / shape))
        if family != "gamma":
            return np.asarray(scaled ** shape)
        scaled = scaled * shape
        failed = special.gammainc(shape, scaled)
        hazard: Floats = -np.log1p(-failed)
        late = failed > 0.999
        left = special.gammaincc(shape, scaled[late])
        hazard[late] = np.where(left > 0, -np.log(left), scaled[late] + 745)
        return hazard


@dataclass(frozen=True)
class Law:
    family: str
    time: Estimate
    shape: Estimate = Estimate(1, 1, 1)

    def hazard_by(self, ages: Floats) -> Floats:
        return cumulative_hazard(self.family, self.time.value, self.shape.value, ages)

    def mean(self, pace: float = 1) -> float:
        """The mean when the hazard is multiplied by `pace`."""
        ages = self.time.value * np.geomspace(1e-12, 1e40, 8000)
        with np.errstate(over="ignore"):
            return float(np.exp(-pace * self.hazard_by(ages[1:] / 2 + ages[:-1] / 2))
                         @ np.diff(ages))

    def outlasts(self, span: float) -> bool:
        """Whether so few units fail within `span` that the law's time tells nothing of a life."""
        return bool(self.hazard_by(np.array([span]))[0] < FEW_FAIL)

    def steepness(self, span: float) -> float:
        """By how many percent the hazard falls, within `span`, if `time` is 1% longer."""
        near, far = self.hazard_by(min(span, self.time.value) * np.array([1, 1.01]))
        return math.log(far / near) / math.log(1.01) if near > 0 else 1.0

    def quantiles(self, shares: Floats) -> Floats:
        ages = self.time.value * np.geomspace(1e-12, 1e8, 8000)
        return np.asarray(np.interp(-np.log1p(-shares), self.hazard_by(ages), ages))


def at_bound(family: str, time: float, shape: float) -> bool:
    """Whether a search ended at a bound. The bound for nearly constant times does no harm."""
    widest = SHAPES[family][family == "lognormal"]
    return any(math.isclose(value, limit, rel_tol=0.01)
               for value, limit in ((time, TIMES[0]), (time, TIMES[1]), (shape, widest)))


def bin_edges(first: float, last: float) -> Floats:
    """Geometric bins, so that a fit costs the same for any count of rows. Zeros go in the first."""
    return np.concatenate([[0], np.geomspace(first, max(last, 2 * first) * 1.0001, BINS)])


def binned_log_likelihood(events: Floats, exposure: Floats, rates: Floats) -> float:
    """Time at risk that ends in no event counts as exposure, which is how censoring enters."""
    return float(np.sum(events * np.log(np.maximum(rates, 1e-300)) - exposure * rates))


def kaplan_meier(times: Floats, seen: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Each distinct time, and the share that lasts beyond it. `seen` is 0 where censored."""
    distinct, at = np.unique(times, return_inverse=True)
    at_risk = np.cumsum(np.bincount(at, weights)[::-1])[::-1]
    return distinct, np.cumprod(1 - np.bincount(at, seen * weights) / np.maximum(at_risk, 1e-300))

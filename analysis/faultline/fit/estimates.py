"""Maximum likelihood over the logarithms of parameters, with 95% intervals."""

import itertools
import math
from dataclasses import dataclass
from typing import Callable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special

Floats = NDArray[np.float64]
Z95 = 1.959964
_WIDEST = 3.0  # standard error of a logarithm about which the data say nothing


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float

    @staticmethod
    def around(value: float, log_error: float) -> "Estimate":
        reach = math.exp(Z95 * log_error)
        return Estimate(value, value / reach, value * reach)

    @property
    def log_error(self) -> float:
        return math.log(self.high / self.low) / (2 * Z95)

    def within(self, least: float, most: float) -> "Estimate":
        return Estimate(*(min(max(x, least), most) for x in (self.value, self.low, self.high)))

    def centred_within(self, least: float, most: float) -> "Estimate":
        """Narrows both ends by one factor, as cutting only one would move the median."""
        excess = max(1, least / self.low, self.high / most)
        return Estimate(self.value, self.low * excess, self.high / excess)

    def widened(self, log_variance: float) -> "Estimate":
        low, high = (math.exp(math.sqrt(math.log(end / self.value) ** 2 + Z95 ** 2 * log_variance))
                     for end in (self.low, self.high))
        return Estimate(self.value, self.value / low, self.value * high)


def mean_time(exposure: float, events: float) -> Estimate:
    """The mean time between the events of a Poisson process, with Jeffreys's interval."""
    most, least = special.gammaincinv(events + 0.5, [0.975, 0.025])
    return Estimate(exposure / events, exposure / most, exposure / least)


@dataclass(frozen=True)
class Optimum:
    values: Floats
    covariance: Floats  # between the values' logarithms
    log_likelihood: float

    @property
    def log_errors(self) -> Floats:
        return np.sqrt(np.diag(self.covariance))

    def estimate(self, at: int, errors: float = Z95) -> Estimate:
        value, reach = float(self.values[at]), math.exp(errors * self.log_errors[at])
        return Estimate(value, value / reach, value * reach)


def _covariance(cost: Callable[[Floats], float], point: Floats) -> Floats:
    step = 2e-3
    steps = step * np.eye(len(point))
    curvature = np.zeros_like(steps)
    for i, j in itertools.combinations_with_replacement(range(len(point)), 2):
        curvature[i, j] = curvature[j, i] = sum(
            a * b * cost(point + a * steps[i] + b * steps[j])
            for a in (-1, 1) for b in (-1, 1)) / (4 * step ** 2)
    sizes, directions = np.linalg.eigh(curvature)
    return np.asarray(directions / np.maximum(sizes, _WIDEST ** -2) @ directions.T)


def maximise(log_likelihood: Callable[[Floats], float], starts: Sequence[Sequence[float]],
             bounds: Sequence[tuple[float, float]], events: float) -> Optimum:
    """All parameters are positive. `events` scales the search, so that its steps stay modest."""
    def cost(logs: Floats) -> float:
        value = -log_likelihood(np.exp(logs))
        return min(value, 1e30) if math.isfinite(value) else 1e30

    least, most = np.log(bounds).T
    with np.errstate(all="ignore"):
        best = min((optimize.minimize(lambda logs: cost(logs) / events,
                                      np.clip(np.log(start), least, most), method="L-BFGS-B",
                                      bounds=list(zip(least, most)),
                                      options={"ftol": 1e-5 / events ** 1.5, "eps": 1e-7,
                                               "gtol": 1e-3 / events ** 0.5, "maxiter": 100})
                    for start in starts), key=lambda found: float(found.fun))
        return Optimum(np.exp(best.x), _covariance(cost, best.x), -cost(best.x))


def penalty(parameters: int, events: float) -> float:
    """What the Bayesian information criterion takes from a log-likelihood."""
    return parameters * math.log(events) / 2

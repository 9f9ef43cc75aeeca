"""Fits a drifting rate: how fast it moves, where it stands today, and what it reverts to."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special, stats

from faultline.fit.estimates import Estimate, Floats
from faultline.fit.levels import Levels, fit_levels

MONTH = 720.0
_BIN = 240.0
_BINS = (3, 400)
# The grid of candidate drifts. The first has a negligible sigma, and stands for a steady rate.
_SIGMAS, _REVERTS = (np.append(first, grid) for first, grid in zip(
    (1e-4, MONTH), np.meshgrid(np.geomspace(0.01, 4, 28), np.geomspace(0.25, 64, 9) * MONTH)))
_DEGREES_OF_FREEDOM = 4
_SURELY_STEADY = 0.8
_SEEN = 1.0  # log of the Bayes factor from which the recent level replaces the log's mean
_WIDEST = 0.8  # the cap on the standard error of log sigma, beyond which draws are absurd


@dataclass(frozen=True)
class DriftPrior:
    """What is believed before a log is read. docs/validation.md derives it from real fleets."""

    sigma: float = 0.46  # median
    sigma_spread: float = 0.98  # scale of its logarithm
    reverts: float = 6 * MONTH
    reverts_spread: float = 1.0
    steady: float = 0.1  # chance of no drift at all

    def log_weights(self) -> Floats:
        # Student's tails allow for a fleet that is unlike the few behind this prior.
        density = (stats.t.logpdf(np.log(_SIGMAS[1:] / self.sigma) / self.sigma_spread,
                                  _DEGREES_OF_FREEDOM)
                   - (np.log(_REVERTS[1:] / self.reverts) / self.reverts_spread) ** 2 / 2)
        return np.append(math.log(self.steady),
                         math.log(1 - self.steady) + special.log_softmax(density))


@dataclass(frozen=True)
class Drift:
    sigma: Estimate  # over 30 days
    reverts: Estimate
    correlation: float  # between the logarithms of sigma and reverts
    toward: float
    # The covariance of the logarithms of today's level and toward, beyond that of a steady rate.
    covariance: Floats
    factors: Floats  # each day's level against today's
    evidence: Floats  # each candidate's log Bayes factor against a steady rate
    steady: float  # the posterior probability of a steady rate
    seen: bool  # whether the log shows a drift, or only fails to rule one out

    @property
    def is_ruled_out(self) -> bool:
        return self.steady > _SURELY_STEADY

    def score(self, prior: DriftPrior) -> float:
        """What the chance of a drift adds to the log-likelihood of a steady rate."""
        return float(special.logsumexp(self.evidence + prior.log_weights()))


def _sigma_and_reverts(chances: Floats) -> tuple[Estimate, Estimate, float]:
    """Lognormal estimates of sigma and reverts, and their correlation. Sigma keeps its posterior
    mean, which the steady candidate lowers."""
    logs = np.log([_SIGMAS[1:], _REVERTS[1:]])
    weights = chances[1:] / chances[1:].sum()
    # A candidate stands for its whole cell of the grid.
    cells = np.array([np.diff(np.unique(row))[0] for row in logs])
    covariance = np.cov(logs, aweights=weights, bias=True) + np.diag(cells ** 2 / 12)
    errors = np.sqrt(np.diag(covariance))
    error = min(math.sqrt(errors[0] ** 2 - math.log1p(-chances[0])), _WIDEST)
    return (Estimate.around(float(chances @ _SIGMAS) * math.exp(-error ** 2 / 2), error),
            Estimate.around(math.exp(weights @ logs[1]), errors[1]),
            float(covariance[0, 1] / errors.prod()))


def _level_covariance(levels: Levels, chances: Floats, today: float, toward: float,
                      reach: Floats) -> Floats:
    """The covariance of today's level and toward, over all candidates."""
    to_keys = np.array([[1, 0], [-1, 1]])
    deviations = np.stack([levels.today - today, levels.usual - levels.today - toward], axis=1)
    each = (to_keys @ (levels.covariance - levels.covariance[0]) @ to_keys.T
            + deviations[:, :, None] * deviations[:, None, :])
    weights = np.stack([np.ones_like(reach), reach / math.sqrt(chances @ reach ** 2)], axis=1)
    return np.asarray(np.einsum("c,ci,cj,cij->ij", chances, weights, weights, each))


def fit_drift(times: Floats, days: Floats, expected: Floats, weather_variance: float,
              prior: DriftPrior) -> Drift:
    """`expected` has the faults expected between the edges `days`, at any one level.
    `weather_variance` is the relative variance that bad weeks give the log's mean rate."""
    span = days[-1]
    edges = np.linspace(0, span, int(np.clip(round(span / _BIN), *_BINS)) + 1)
    due = np.diff(np.interp(edges, days, np.append(0, np.cumsum(expected))))
    levels = fit_levels(np.histogram(np.minimum(times, span), edges)[0].astype(float),
                        np.maximum(due, 1e-6 * due.mean() + 1e-300), weather_variance * len(due),
                        _SIGMAS * np.sqrt(_REVERTS / MONTH / 2), _REVERTS / edges[1])
    evidence = levels.evidence - levels.evidence[0]
    chances = special.softmax(evidence + prior.log_weights())
    seen = chances[0] * math.exp(_SEEN) / prior.steady < (1 - chances[0]) / (1 - prior.steady)
    # Where a candidate hardly reverts within a log's length, what it reverts to hardly matters.
    reach = -np.expm1(-max(span, MONTH) / _REVERTS)
    today, toward, path = levels.today[0], 0.0, levels.path[0]
    if seen:
        today, path = chances @ levels.today, chances @ levels.path
        toward = np.average(levels.usual - levels.today, weights=chances * reach)
    factors = np.exp(np.interp((days[1:] + days[:-1]) / 2, (edges[1:] + edges[:-1]) / 2,
                               path - today)) if seen else np.ones_like(expected)
    return Drift(*_sigma_and_reverts(np.maximum(chances, 1e-300) * (1 - 1e-12)), math.exp(toward),
                 _level_covariance(levels, chances, today, toward, reach), factors, evidence,
                 float(chances[0]), bool(seen))

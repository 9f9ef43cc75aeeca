"""The hidden level behind counts of faults, for many strengths of drift at once.

The log rate is a constant plus an Ornstein-Uhlenbeck process. Laplace's method integrates both out.
The process is Markov, so each of Newton's steps solves one tridiagonal system.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from faultline.fit.estimates import Floats

_MOST_STEPS = 60
_SETTLED = 1e-4


@dataclass(frozen=True)
class Levels:
    """Log rates. The first axis is that of the candidates."""

    evidence: Floats  # log of the marginal likelihood, up to a constant
    path: Floats  # in each bin
    usual: Floats  # what the process reverts to
    today: Floats  # at the end of the last bin
    covariance: Floats  # of today and usual


def fit_levels(counts: Floats, expected: Floats, noise: float, spreads: Floats,
               memories: Floats) -> Levels:
    """A candidate has a stationary standard deviation, and a time constant in bins.

    `noise` is the relative variance that bad weeks give a bin's rate, which makes its count
    negative binomial.
    """
    shape = (len(spreads), len(counts))
    kept = np.exp(-1 / memories)[:, None]
    precision = 1 / (spreads[:, None] ** 2 * (1 - kept ** 2))
    diagonal = precision * (1 + kept ** 2) * np.ones(shape)
    beside = -precision * kept * np.ones(shape)
    diagonal[:, [0, -1]], beside[:, -1] = precision, 0

    def pull(wander: Floats) -> Floats:
        return np.asarray(diagonal * wander + beside * np.roll(wander, -1, 1)
                          + np.roll(beside * wander, 1, 1))

    usual, wander = np.full(shape[0], np.log(counts.sum() / expected.sum())), np.zeros(shape)
    noise = max(noise, 1e-9)
    for _ in range(_MOST_STEPS):
        due = expected * np.exp(usual[:, None] + wander)
        slope = (counts - due) / (1 + noise * due)
        weight = due * (1 + noise * counts) / (1 + noise * due) ** 2
        # The candidates are blocks of one banded matrix.
        root = linalg.cholesky_banded([(diagonal + weight).ravel(), beside.ravel()], lower=True)
        step, follows = (linalg.cho_solve_banded((root, True), side.ravel()).reshape(shape)
                         for side in (slope - pull(wander), weight))
        firmness = (weight * (1 - follows)).sum(axis=1)
        shift = (slope - weight * step).sum(axis=1) / firmness
        step -= follows * shift[:, None]
        sizes = np.abs(step + shift[:, None]).max(axis=1)
        usual += shift / np.maximum(sizes, 1)
        wander += step / np.maximum(sizes, 1)[:, None]
        if sizes.max() < _SETTLED:
            break

    path, pivots = usual[:, None] + wander, root[0].reshape(shape)
    fit = counts * path - (counts + 1 / noise) * np.log1p(noise * expected * np.exp(path))
    evidence = ((fit - wander * pull(wander) / 2 - np.log(pivots)).sum(axis=1)
                + ((shape[1] - 1) * np.log(precision[:, 0]) - np.log(firmness)) / 2
                - np.log(spreads))
    half = np.sqrt(kept[:, 0])  # of the last bin lies between its middle and today
    leans = np.stack([1 - half * follows[:, -1], np.ones(shape[0])], axis=1)
    covariance = leans[:, :, None] * leans[:, None, :] / firmness[:, None, None]
    covariance[:, 0, 0] += (half / pivots[:, -1]) ** 2 + spreads ** 2 * (1 - half ** 2)
    return Levels(evidence, path, usual, usual + half * wander[:, -1], covariance)

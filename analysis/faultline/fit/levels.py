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
    covariance: Floats  # between today and usual


def fit_levels(counts: Floats, expected: Floats, noise: float, spreads: Floats,
               memories: Floats) -> Levels:
    """A candidate has a stationary standard deviation, and a time constant in bins.

    `noise` is the relative variance that bad weeks give a bin's rate, which makes its count
    negative binomial.
    """
    shape = (len(spreads), len(counts))
    decay = np.exp(-1 / memories)[:, None]
    precision = 1 / (spreads[:, None] ** 2 * (1 - decay ** 2))
    diagonal = precision * (1 + decay ** 2) * np.ones(shape)
    off_diagonal = -precision * decay * np.ones(shape)
    diagonal[:, [0, -1]], off_diagonal[:, -1] = precision, 0

    def prior_gradient(deviation: Floats) -> Floats:
        return np.asarray(diagonal * deviation + off_diagonal * np.roll(deviation, -1, 1)
                          + np.roll(off_diagonal * deviation, 1, 1))

    usual, deviation = np.full(shape[0], np.log(counts.sum() / expected.sum())), np.zeros(shape)
    noise = max(noise, 1e-9)
    for _ in range(_MOST_STEPS):
        due = expected * np.exp(usual[:, None] + deviation)
        slope = (counts - due) / (1 + noise * due)
        weight = due * (1 + noise * counts) / (1 + noise * due) ** 2
        # The candidates are blocks of one banded matrix.
        root = linalg.cholesky_banded([(diagonal + weight).ravel(), off_diagonal.ravel()],
                                      lower=True)
        step, follows = (linalg.cho_solve_banded((root, True), side.ravel()).reshape(shape)
                         for side in (slope - prior_gradient(deviation), weight))
        curvature = (weight * (1 - follows)).sum(axis=1)
        shift = (slope - weight * step).sum(axis=1) / curvature
        step -= follows * shift[:, None]
        sizes = np.abs(step + shift[:, None]).max(axis=1)
        usual += shift / np.maximum(sizes, 1)
        deviation += step / np.maximum(sizes, 1)[:, None]
        if sizes.max() < _SETTLED:
            break

    path, pivots = usual[:, None] + deviation, root[0].reshape(shape)
    fit = counts * path - (counts + 1 / noise) * np.log1p(noise * expected * np.exp(path))
    evidence = ((fit - deviation * prior_gradient(deviation) / 2 - np.log(pivots)).sum(axis=1)
                + ((shape[1] - 1) * np.log(precision[:, 0]) - np.log(curvature)) / 2
                - np.log(spreads))
    half = np.sqrt(decay[:, 0])  # the decay from the last bin's middle to today
    loadings = np.stack([1 - half * follows[:, -1], np.ones(shape[0])], axis=1)
    covariance = loadings[:, :, None] * loadings[:, None, :] / curvature[:, None, None]
    covariance[:, 0, 0] += (half / pivots[:, -1]) ** 2 + spreads ** 2 * (1 - half ** 2)
    return Levels(evidence, path, usual, usual + half * deviation[:, -1], covariance)

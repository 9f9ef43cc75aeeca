"""Fits lemons: a share of the nodes whose hazard is a fixed factor higher."""

from dataclasses import dataclass

import numpy as np

from faultline.fit.estimates import Estimate, Floats, maximise, penalty

_MOST = 0.6  # the largest fraction; a fit that ends there has only found nodes that never fail


@dataclass(frozen=True)
class Lemons:
    fraction: Estimate
    factor: Estimate
    chances: Floats  # the probability that each node is a lemon
    score: float  # the log-likelihood of the nodes' counts, less the BIC penalty
    covariance: Floats  # between the logs of a sound node's rate, the fraction and the factor

    @property
    def factors(self) -> Floats:
        return 1 + (self.factor.value - 1) * self.chances


def fit_lemons(counts: Floats, expected: Floats, copies: Floats) -> Lemons | None:
    """Returns None if chance explains the spread of `counts` about `expected`."""
    # Only repeated faults tell lemons from early failures, or from heaped rounded times.
    if counts.max() < 2:
        return None

    def terms(x: Floats, faults: Floats, due: Floats) -> tuple[Floats, Floats]:
        level, fraction, factor = x
        return (np.log1p(-fraction) + faults * np.log(level) - level * due,
                np.log(fraction) + faults * np.log(level * factor) - level * factor * due)

    # Nodes that are alike to 1% are taken together, so the search costs the same for any fleet.
    _, kind = np.unique(counts * 1e4 + np.rint(100 * np.log(np.maximum(expected, 1e-9))),
                        return_inverse=True)
    nodes = np.bincount(kind, copies)
    faults, due = (np.bincount(kind, copies * each) / np.maximum(nodes, 1)
                   for each in (counts, expected))
    total = float(counts.sum())
    level = total / float(nodes @ due)
    best = maximise(lambda x: float(nodes @ np.logaddexp(*terms(x, faults, due))),
                    [[0.6 * level, 0.2, 4], [0.8 * level, 0.01, 20]],
                    [(1e-4 * level, 2 * level), (0.1 / copies.sum(), _MOST), (1.5, 1e3)], total)
    score = best.log_likelihood - penalty(2, total)
    if score <= total * (np.log(level) - 1) or best.values[1] > 0.99 * _MOST:
        return None
    sound, lemon = terms(best.values, counts, expected)
    return Lemons(best.estimate(1).centred_within(0, 0.99),
                  best.estimate(2).centred_within(1, 1e4),
                  np.exp(lemon - np.logaddexp(sound, lemon)), score,
                  best.covariance)

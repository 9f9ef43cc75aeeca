"""Fits bad weeks as a two-state hidden Markov model of each day's faults."""

import math
from dataclasses import dataclass

import numpy as np

from faultline.fit.estimates import Estimate, Floats, Optimum, maximise, penalty

_WORST = 30.0  # the largest factor; a fit that ends here is left to the drift
_LONGEST = 720.0  # the longest mean length of a bad period; what lasts longer is drift


@dataclass(frozen=True)
class Weather:
    factor: Estimate
    every: Estimate
    lasts: Estimate
    chances: Floats  # the probability that each day was bad
    covariance: Floats  # between the logarithms of the calm rate, factor, every and lasts
    score: float  # what bad weeks add to the log-likelihood, less the BIC penalty

    @property
    def factors(self) -> Floats:
        return 1 + (self.factor.value - 1) * self.chances

    def rate_variance(self, span: float) -> float:
        """The relative variance that bad weeks give the mean hazard over `span`."""
        every, lasts, excess = self.every.value, self.lasts.value, self.factor.value - 1
        bad = lasts / (every + lasts)
        memory = min(2 * every * bad / span, 1)
        return bad * (1 - bad) * memory * (excess / (1 + bad * excess)) ** 2


def _filter(x: Floats, counts: Floats, expected: Floats, day: float) -> tuple[float, list[float]]:
    """The log-likelihood, and the chance that each day is bad given only the days before it."""
    level, factor, every, lasts = x.tolist()
    calm = counts * math.log(level) - level * expected
    bad = calm + counts * math.log(factor) - level * (factor - 1) * expected
    larger = np.maximum(calm, bad)
    usual, memory = lasts / (every + lasts), math.exp(-day / every - day / lasts)
    total, chance, chances = float(larger.sum()), usual, []
    for if_calm, if_bad in zip(np.exp(calm - larger).tolist(), np.exp(bad - larger).tolist()):
        chances.append(chance)
        either = chance * if_bad + (1 - chance) * if_calm
        total += math.log(either)
        chance = usual + memory * (chance * if_bad / either - usual)
    return total, chances


def _smoothed(x: Floats, counts: Floats, expected: Floats, day: float) -> Floats:
    """The probability that each day was bad, given all days. The chain is reversible, so the same
    filter runs backwards over the later days."""
    level, factor, every, lasts = x
    before = np.array(_filter(x, counts, expected, day)[1])
    after = np.array(_filter(x, counts[::-1], expected[::-1], day)[1])[::-1]
    log_odds = (np.log(before / (1 - before) * after / (1 - after) * every / lasts)
                + counts * np.log(factor) - level * (factor - 1) * expected)
    return np.asarray(np.exp(-np.logaddexp(0, -log_odds)))


def _is_credible(fit: Optimum) -> bool:
    """Calm periods that are shorter than the bad ones are only quiet weekends or nights."""
    _, factor, every, lasts = fit.values
    return bool(lasts < every and factor < 0.99 * _WORST)


def fit_weather(counts: Floats, expected: Floats, span: float) -> Weather | None:
    """Returns None if chance explains the spread of `counts` about `expected`."""
    total, day = float(counts.sum()), span / len(counts)
    level = total / float(expected.sum())
    longest = max(min(span / 4, _LONGEST), day)
    starts = [[0.7 * level, 4, 1.5 * longest, longest / 8],
              [0.6 * level, 2.5, longest, longest / 2]]
    bounds = [(level / _WORST, 2 * level), (1.25, _WORST), (day, 2 * span), (day / 2, longest)]
    fits = (maximise(lambda x: _filter(x, counts, expected, day)[0], [start], bounds, total)
            for start in starts)
    best = max(filter(_is_credible, fits), key=lambda fit: fit.log_likelihood, default=None)
    bar = total * (math.log(level) - 1) + penalty(3, total)
    # A rate that has changed for good looks like one bad period that never ends.
    if not best or best.log_likelihood <= bar or best.values[3] > 0.99 * longest:
        return None
    return Weather(best.estimate(1).within(1, 1e6), best.estimate(2), best.estimate(3),
                   _smoothed(best.values, counts, expected, day), best.covariance,
                   best.log_likelihood - bar)

"""Writes the uncertainty of a fit as a scenario's [prior] table."""

import math
from typing import Any, Iterable, Iterator

from faultline.fit.keys import Prior
from faultline.fit.laws import KEYS, TIMES
from faultline.fit.model import Mode, Model
from faultline.fit.toml import Tables, dotted
from faultline.fit.uncertainty import prior_around, variance

_NEGLIGIBLE = 0.1  # a shared variance below this share of a mode's own is ignored
_LOADING_STEP = 1e-4


def _ageing_priors(model: Model, mode: Mode, at: int) -> Iterator[Prior]:
    lifetime, span = model.hazards.lifetimes[at], model.log.span
    law, covariance = lifetime.law, lifetime.covariance
    time, shape = (("failure", mode.name, "lifetime", name) for name in KEYS[law.family])
    steepness = law.steepness(span)
    errors = {name: -error / steepness for name, error in mode.level.items()}
    own = 1 / mode.events / steepness ** 2
    # Far beyond the log, time and shape trade off along a curve that no correlation can follow.
    # Draws off it would give rates that the log rules out, so the time stands in for both.
    if not law.outlasts(span):
        slope = covariance[0, 1] / covariance[1, 1]
        errors[f"shape_{at + 1}"] = slope * law.shape.log_error
        own = covariance[0, 0] - slope * covariance[0, 1]
        yield prior_around(shape, law.shape.value, {f"shape_{at + 1}": law.shape.log_error})
    prior = prior_around(time, law.time.value, errors, own)
    yield Prior(time, prior.estimate.centred_within(*TIMES), shared=prior.shared)


def _rate_prior(mode: Mode, growth: float) -> Prior:
    key = ("failure", mode.name, "mtbf")
    if variance(mode.level) * mode.events < _NEGLIGIBLE:
        return Prior(key, mode.lifetime.time, mode.events)
    # As with `events`, a mode's own uncertainty leaves its mean rate at the estimate.
    own = math.log1p(1 / mode.events)
    return prior_around(key, mode.mtbf(growth) * math.exp(own / 2),
                        {name: -each for name, each in mode.level.items()}, own)


def priors(model: Model, growth: float) -> Iterator[Prior]:
    """All priors of the model, for a cluster with `growth` times the log's nodes."""
    for at, mode in enumerate(model.modes):
        if mode.lifetime.family == "exponential":
            yield _rate_prior(mode, growth)
        else:
            yield from _ageing_priors(model, mode, at)
    for shared in model.uncertainty.values():
        yield from shared.priors
    yield from model.repairs.priors(model.categories)


def _entry(prior: Prior) -> dict[str, Any]:
    if prior.events:
        return {"events": prior.events}
    # Loadings are rounded toward 0, so that their squares never pass 1.
    shared = {name: cut for name, loading in prior.shared.items()
              if (cut := math.trunc(loading / _LOADING_STEP) * _LOADING_STEP)}
    return ({"low": prior.written(prior.estimate.low), "high": prior.written(prior.estimate.high)}
            | ({"shared": shared} if shared else {}))


def prior_tables(found: Iterable[Prior]) -> Tables:
    return {("prior",): {dotted(each.key): _entry(each) for each in found
                         if each.events or each.estimate.log_error > _LOADING_STEP}}

"""Passes the doubt in a fit on to a sampler that draws each key on its own."""

import copy
from typing import Iterator

import numpy as np

from faultline.fit.estimates import Estimate
from faultline.fit.keys import Prior, law_priors
from faultline.fit.laws import KEYS, TIMES
from faultline.fit.model import Mode, Model
from faultline.fit.toml import Tables, dotted


def _of_lifetime(model: Model, mode: Mode) -> list[Prior]:
    key, law, span = ("failure", mode.name), mode.lifetime, model.log.span
    # With bad weeks, the faults tell the long-run rate as well as fewer independent ones would.
    weather = model.hazards.weather
    events = 1 / (1 / mode.events + (weather.luck(span) if weather else 0))
    if law.family == "exponential":
        return [Prior((*key, "mtbf"), law.time, max(round(events), 1))]
    if law.time.value < span:
        return law_priors((*key, "lifetime"), law)
    # A log shorter than a lifetime pins the rate but lets time and shape drift far together.
    # Drawn separately they would give rates that it rules out, so the time stands in for both.
    exact = Estimate(law.time.value, law.time.value, law.time.value)
    doubt = exact.widened(1 / events / law.steepness(span) ** 2)
    return [Prior((*key, "lifetime", KEYS[law.family][0]), doubt.centred_within(*TIMES))]


def _priors(model: Model) -> Iterator[Prior]:
    for mode in model.modes:
        yield from _of_lifetime(model, mode)
    yield from model.bursts.priors()
    yield from model.repairs.priors(model.categories)


def prior_tables(model: Model, fitted_file: str) -> Tables:
    return {(): {"include": [fitted_file]},
            ("prior",): {dotted(each.key): {"events": each.events} if each.events else
                         {"low": each.written(each.estimate.low),
                          "high": each.written(each.estimate.high)} for each in _priors(model)}}


def drawn_tables(model: Model, tables: Tables, random: np.random.Generator) -> Tables:
    """A copy of the model's `tables`, with values from its priors."""
    tables = copy.deepcopy(tables)
    for prior in _priors(model):
        mode = tables[prior.key[:2]]
        table = mode[prior.key[2]] if len(prior.key) > 3 else mode
        table[prior.key[-1]] = prior.written(prior.draw(random))
    return tables

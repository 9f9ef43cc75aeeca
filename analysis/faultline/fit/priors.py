"""Passes the doubt in a fit on to a sampler that draws each key on its own."""

import copy
import math
from dataclasses import dataclass
from typing import Iterator

import numpy as np

from faultline.fit.estimates import Estimate
from faultline.fit.laws import KEYS, TIMES, Law
from faultline.fit.model import Mode, Model
from faultline.fit.toml import Key, Tables, dotted, duration, rounded


@dataclass(frozen=True)
class Prior:
    key: Key
    estimate: Estimate
    events: float | None = None  # stands in for the estimate's interval

    def written(self, value: float) -> str | float:
        return rounded(value) if self.key[-1] in ("shape", "sigma") else duration(value)

    def draw(self, random: np.random.Generator) -> float:
        if self.events:
            return self.estimate.value * self.events / random.gamma(self.events)
        middle = math.log(self.estimate.low * self.estimate.high) / 2
        return random.lognormal(middle, self.estimate.log_error)


def _of_law(key: Key, law: Law) -> list[Prior]:
    return [Prior((*key, name), estimate)
            for name, estimate in zip(KEYS[law.family], (law.time, law.shape)) if name]


def _of_lifetime(model: Model, mode: Mode) -> list[Prior]:
    key, law, span = ("failure", mode.name), mode.lifetime, model.log.span
    # With bad weeks, the faults tell the long-run rate as well as fewer independent ones would.
    weather = model.hazards.weather
    events = 1 / (1 / mode.events + (weather.luck(span) if weather else 0))
    if law.family == "exponential":
        return [Prior((*key, "mtbf"), law.time, max(round(events), 1))]
    if law.time.value < span:
        return _of_law((*key, "lifetime"), law)
    # A log shorter than a lifetime pins the rate but lets time and shape drift far together.
    # Drawn separately they would give rates that it rules out, so the time stands in for both.
    exact = Estimate(law.time.value, law.time.value, law.time.value)
    doubt = exact.widened(1 / events / law.steepness(span) ** 2)
    return [Prior((*key, "lifetime", KEYS[law.family][0]), doubt.centred_within(*TIMES))]


def _priors(model: Model) -> Iterator[Prior]:
    for mode in model.modes:
        yield from _of_lifetime(model, mode)
        if mode.repair and mode.repair.law:
            yield from _of_law(("failure", mode.name, "repair"), mode.repair.law)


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

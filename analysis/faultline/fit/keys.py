"""Writes distributions and effects as the keys of a scenario, and holds the prior of one key."""

from dataclasses import dataclass, field
from typing import Any, Sequence

import numpy as np

from faultline.fit.estimates import Estimate, Floats
from faultline.fit.laws import KEYS, Law
from faultline.fit.toml import Key, duration, rounded

_PLAIN_NUMBERS = ("shape", "sigma", "share", "factor", "spread", "fraction", "toward")


@dataclass(frozen=True)
class Prior:
    key: Key
    estimate: Estimate
    events: float | None = None  # stands in for the estimate's interval
    shared: dict[str, float] = field(default_factory=dict)  # loadings on common normals

    def written(self, value: float) -> str | float:
        return rounded(value) if self.key[-1] in _PLAIN_NUMBERS else duration(value)


def correlated(keys: Sequence[Key], estimates: Sequence[Estimate], covariance: Floats,
               name: str) -> list[Prior]:
    """Priors with the correlations of `covariance`, through shared normals named after `name`."""
    errors = np.sqrt(np.diag(covariance))
    # The ridge keeps a correlation of 1 from failing by a rounding error.
    correlation = (covariance / np.outer(errors, errors) + 1e-9 * np.eye(len(keys))) / (1 + 1e-9)
    return [Prior(key, estimate, shared={f"{name}_{at}": float(loading)
                                         for at, loading in enumerate(row, 1) if loading})
            for key, estimate, row in zip(keys, estimates, np.linalg.cholesky(correlation))]


def law_keys(law: Law) -> dict[str, Any]:
    time, shape = KEYS[law.family]
    return {"dist": law.family, **({shape: rounded(law.shape.value)} if shape else {}),
            time: duration(law.time.value)}


def effect_keys(effect: str) -> dict[str, Any]:
    name, _, slowdown = effect.partition(":")
    return ({} if name == "crash" else {"effect": name}) | (
        {"slowdown": float(slowdown)} if slowdown else {})

"""Uncertainty that several keys share: every mode's rate rises and falls with the fleet's level."""

import math
from dataclasses import dataclass
from typing import Sequence

import numpy as np

from faultline.fit.drift import Drift
from faultline.fit.estimates import Estimate, Floats
from faultline.fit.hazards import Hazards
from faultline.fit.keys import Prior, correlated
from faultline.fit.toml import Key

# The error of a logarithm, as its coefficients on named standard normal variables.
Errors = dict[str, float]

# Errors are passed on to the level as if linear in the logarithms, which holds only so far.
_WIDEST = 0.6


def variance(errors: Errors) -> float:
    return sum(each ** 2 for each in errors.values())


def prior_around(key: Key, value: float, errors: Errors, own_variance: float = 0) -> Prior:
    total = math.sqrt(variance(errors) + own_variance)
    return Prior(key, Estimate.around(value, total),
                 shared={name: each / total for name, each in errors.items() if each})


@dataclass(frozen=True)
class SharedUncertainty:
    """The priors of one table, and the error that it passes on to the rates that it multiplies."""

    priors: list[Prior]
    level: Errors


def _mixture(table: str, estimates: dict[str, Estimate], covariance: Floats,
             events: int) -> SharedUncertainty:
    """The uncertainty of lemons or bad weeks. `covariance` covers the level and then the estimates.
    The total of faults is known, so more lemons or worse weeks go with a lower rate for the
    rest."""
    narrowed = [Estimate.around(each.value, min(each.log_error, _WIDEST)).centred_within(
        *{"fraction": (0, 1), "factor": (1, 1e6)}.get(name, (0, math.inf)))
        for name, each in estimates.items()]
    priors = correlated([(table, name) for name in estimates], narrowed, covariance[1:, 1:], table)
    slopes = np.linalg.lstsq(covariance[1:, 1:], covariance[0, 1:], rcond=None)[0]
    left = covariance[0, 0] - slopes @ covariance[0, 1:] - 1 / events
    level = {f"{table}_level": min(math.sqrt(max(left, 0)), _WIDEST)}
    for slope, prior in zip(slopes, priors):
        for name, loading in prior.shared.items():
            level[name] = level.get(name, 0) + slope * prior.estimate.log_error * loading
    return SharedUncertainty(priors, level)


def _drift_uncertainty(drift: Drift) -> SharedUncertainty:
    level, toward = np.sqrt(np.maximum(np.diag(drift.covariance), 1e-8))
    together = float(np.clip(drift.covariance[0, 1] / level, -toward, toward))
    priors = correlated([("drift", "sigma"), ("drift", "reverts")], [drift.sigma, drift.reverts],
                        np.array([[1, drift.correlation], [drift.correlation, 1]]), "drift")
    # A distant long-run level goes with a slow return to it. Its error is capped, as a draw of it
    # beside a quick return would be absurd.
    own = min(toward ** 2 - together ** 2, _WIDEST ** 2)
    priors.append(prior_around(("drift", "toward"), drift.toward, {"level": together}, own))
    return SharedUncertainty(priors, {"level": float(level)})


def shared_uncertainty(hazards: Hazards) -> dict[str, SharedUncertainty]:
    """The shared uncertainty of each table that the fit has."""
    found, lone = {}, sum(clocks.count for clocks in hazards.clocks)
    if hazards.drift and not hazards.drift.is_ruled_out:
        found["drift"] = _drift_uncertainty(hazards.drift)
    if lemons := hazards.lemons:
        found["lemons"] = _mixture("lemons", {"fraction": lemons.fraction, "factor": lemons.factor},
                                   lemons.covariance, lone)
    if weather := hazards.weather:
        found["bad_weeks"] = _mixture(
            "bad_weeks", {"factor": weather.factor, "every": weather.every, "lasts": weather.lasts},
            weather.covariance, lone + len(hazards.burst_times))
    return found


def level_errors(uncertainty: dict[str, SharedUncertainty], tables: Sequence[str]) -> Errors:
    """The errors of a rate that `tables` multiply."""
    return {name: error for table in tables if table in uncertainty
            for name, error in uncertainty[table].level.items()}

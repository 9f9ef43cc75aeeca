"""Fits failure modes to a cleaned log."""

import math
from dataclasses import dataclass, replace
from typing import Iterator

import numpy as np

from faultline.fit.ages import age_for_today
from faultline.fit.burst_modes import BurstMode, Bursts, fit_bursts
from faultline.fit.drift import MONTH, Drift, DriftPrior
from faultline.fit.estimates import mean_time
from faultline.fit.exposure import Clocks, Fleet
from faultline.fit.hazards import Hazards, fit_hazards
from faultline.fit.laws import TIMES, Law
from faultline.fit.log import FaultLog
from faultline.fit.repairs import Repairs, fit_repairs
from faultline.fit.spreading import spread_out
from faultline.fit.uncertainty import (Errors, SharedUncertainty, level_errors, shared_uncertainty,
                                       variance)


@dataclass(frozen=True)
class Mode:
    name: str
    category: str
    events: int
    lifetime: Law  # as of today, outside bad weeks: of a sound node, of the job, or between bursts
    level: Errors  # the uncertainty of its rate that it shares with other modes
    age: float = 0.0
    burst: BurstMode | None = None
    of_job: bool = False

    def mtbf(self, growth: float) -> float:
        """The MTBF of an exponential mode, in a cluster with `growth` times the log's nodes."""
        return self.lifetime.time.value / (self.burst.pace(growth) if self.burst else 1)


@dataclass(frozen=True)
class Model:
    log: FaultLog
    modes: list[Mode]  # those of nodes come first, in the order of hazards.clocks
    hazards: Hazards
    uncertainty: dict[str, SharedUncertainty]
    bursts: Bursts
    repairs: Repairs
    warmup: float | None  # None where the engine's steady start will do

    @property
    def categories(self) -> dict[str, str]:
        """The category of each mode that takes nodes out."""
        return {mode.name: mode.category for mode in self.modes if not mode.of_job}

    @property
    def drift(self) -> Drift | None:
        return self.hazards.drift if "drift" in self.uncertainty else None


def _with_uncertainty(law: Law, level: Errors, span: float) -> Law:
    """Widens the interval of the law's time by the uncertainty of the hazard's level."""
    time = law.time.widened(variance(level) / law.steepness(span) ** 2)
    return replace(law, time=time.within(*TIMES))


def _steady_law(exposure: float, events: int, level: Errors) -> Law:
    return _with_uncertainty(Law("exponential", mean_time(exposure, events)), level, exposure)


def job_modes(log: FaultLog, exposure: float, level: Errors) -> Iterator[Mode]:
    """A mode for each category of faults that name no node."""
    taken = {*log.faults["category"]}
    for category, events in log.job_faults.groupby("category").size().items():
        name = f"{category} (job)" if category in taken else category
        yield Mode(name, category, events, _steady_law(exposure, events, level), level, of_job=True)


def _warmup(hazards: Hazards, repairs: Repairs, span: float) -> float | None:
    """A warm-up in which some units are renewed and the nodes in repair reach a steady count."""
    if all(each.law.family == "exponential" for each in hazards.lifetimes):
        return None
    return min(24.0 * math.ceil(max(MONTH, repairs.warmup) / 24), span)


def fit_model(log: FaultLog, known_age: float | None = None, plain: bool = False,
              drift_prior: DriftPrior = DriftPrior(), today: bool = False) -> Model:
    """A plain model has exponential lifetimes and repairs, and faults that are independent.
    A model for `today` starts from the nodes that are out, and so has no warm-up."""
    logged, log = log, spread_out(log)
    bursts = fit_bursts(logged, log, plain)
    repairs = fit_repairs(logged, log, bursts, plain)
    counts = log.faults.drop(bursts.rows).groupby("category").size()
    categories = list(counts.sort_values(ascending=False, kind="stable").index)
    causes = log.outages["category"].map({name: at for at, name in enumerate(categories)})
    fleet = Fleet(log, causes.mask(causes.index.isin(bursts.rows)).fillna(-1))
    hazards = fit_hazards(
        Hazards(fleet, [Clocks(fleet, at) for at in range(len(categories))], bursts.starts,
                log.job_faults["start"].to_numpy(float), known_age, drift_prior), plain)
    uncertainty = shared_uncertainty(hazards)
    if hazards.drift and "drift" in uncertainty:
        repairs = repairs.at_todays_rate(fleet.days, hazards.by_drift,
                                         level_errors(uncertainty, ["drift"]))
    warmup = None if today else _warmup(hazards, repairs, log.span)

    level = level_errors(uncertainty, ["drift", "bad_weeks", "lemons"])
    modes = [Mode(name, name, clocks.count, _with_uncertainty(lifetime.law, level, log.span), level,
                  0 if lifetime.law.family == "exponential"
                  else age_for_today(lifetime, hazards.pace, log.span, warmup or 0))
             for name, clocks, lifetime in zip(categories, hazards.clocks, hazards.lifetimes)]
    level = level_errors(uncertainty, ["drift", "bad_weeks"])
    for burst in bursts.modes:
        events, exposure = len(burst.starts), burst.units * log.span * hazards.by_day.mean()
        modes.append(Mode(burst.name, burst.category, events, _steady_law(exposure, events, level),
                          level, burst=burst))
    modes += job_modes(log, log.span * float(np.mean(hazards.by_drift)),
                       level_errors(uncertainty, ["drift"]))
    return Model(log, modes, hazards, uncertainty, bursts, repairs, warmup)

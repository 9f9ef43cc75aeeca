"""From a clean log to failure modes."""

import math
from dataclasses import dataclass, replace

from faultline.fit.ages import age_for_today
from faultline.fit.burst_modes import BurstMode, Bursts, fit_bursts
from faultline.fit.estimates import mean_time
from faultline.fit.exposure import Clocks, Fleet
from faultline.fit.hazards import Hazards, fit_hazards
from faultline.fit.laws import TIMES, Law
from faultline.fit.log import FaultLog
from faultline.fit.repairs import Repairs, fit_repairs
from faultline.fit.spreading import spread_out

_MONTH = 720.0


@dataclass(frozen=True)
class Mode:
    name: str
    category: str
    events: int
    lifetime: Law  # of a sound node, or between bursts, in calm weather
    age: float = 0.0
    burst: BurstMode | None = None


@dataclass(frozen=True)
class Model:
    log: FaultLog
    modes: list[Mode]  # those of nodes come first, in the order of hazards.clocks
    hazards: Hazards
    bursts: Bursts
    repairs: Repairs
    warmup: float

    @property
    def categories(self) -> dict[str, str]:
        return {mode.name: mode.category for mode in self.modes}


def _with_doubt(law: Law, level_variance: float, span: float) -> Law:
    """Adds doubt about the level of the hazard to the interval of the law's time."""
    time = law.time.widened(level_variance / law.steepness(span) ** 2)
    return replace(law, time=time.within(*TIMES))


def _burst_mode(burst: BurstMode, log: FaultLog, hazards: Hazards) -> Mode:
    events = len(burst.starts)
    law = Law("exponential", mean_time(burst.units * log.span * hazards.by_day.mean(), events))
    doubt = hazards.weather.level_variance if hazards.weather else 0
    return Mode(burst.name, burst.category, events, _with_doubt(law, doubt, log.span), burst=burst)


def fit_model(log: FaultLog, known_age: float | None = None, plain: bool = False) -> Model:
    """A plain model has exponential lifetimes and repairs, and faults that are independent."""
    logged, log = log, spread_out(log)
    bursts = fit_bursts(logged, log, plain)
    repairs = fit_repairs(logged, log, bursts, plain)
    counts = log.faults.drop(bursts.rows).groupby("category").size()
    categories = list(counts.sort_values(ascending=False, kind="stable").index)
    causes = log.outages["category"].map({name: at for at, name in enumerate(categories)})
    fleet = Fleet(log, causes.mask(causes.index.isin(bursts.rows)).fillna(-1))
    hazards = fit_hazards(Hazards(fleet, [Clocks(fleet, at) for at in range(len(categories))],
                                  bursts.starts, known_age), plain)

    # Long enough to fill the repair shop, and for some clocks to be young again.
    ageing = any(each.law.family != "exponential" for each in hazards.lifetimes)
    longest = max(_MONTH if ageing else 0, repairs.warmup)
    warmup = min(24.0 * math.ceil(longest / 24), log.span)
    doubt = sum(each.level_variance for each in (hazards.lemons, hazards.weather) if each)
    modes = [Mode(name, name, clocks.count, _with_doubt(lifetime.law, doubt, log.span),
                  0 if lifetime.law.family == "exponential"
                  else age_for_today(lifetime, hazards.pace, log.span, warmup))
             for name, clocks, lifetime in zip(categories, hazards.clocks, hazards.lifetimes)]
    modes += [_burst_mode(burst, log, hazards) for burst in bursts.modes]
    return Model(log, modes, hazards, bursts, repairs, warmup)

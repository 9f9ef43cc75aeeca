"""From a clean log to failure modes."""

import math
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from faultline.fit.ages import age_for_today
from faultline.fit.bursts import find_bursts
from faultline.fit.durations import Durations, fit_durations
from faultline.fit.estimates import mean_time
from faultline.fit.exposure import Clocks, Fleet
from faultline.fit.hazards import Hazards, fit_hazards
from faultline.fit.laws import TIMES, Law
from faultline.fit.log import FaultLog
from faultline.fit.rounding import return_by_the_clock
from faultline.fit.shortages import Shortages, find_shortages
from faultline.fit.spreading import spread_out

_MOST_SIZES = 1000
_MONTH = 720.0


@dataclass(frozen=True)
class Mode:
    name: str
    category: str
    events: int
    lifetime: Law  # of a sound node, or between bursts, in calm weather
    repair: Durations | None
    age: float = 0.0
    burst_sizes: list[int] = field(default_factory=list)


@dataclass(frozen=True)
class Model:
    log: FaultLog
    modes: list[Mode]  # those of nodes come first, in the order of hazards.clocks
    hazards: Hazards
    burst_window: float | None
    warmup: float
    shortages: Shortages | None = None
    returns_by_the_clock: bool = False


def own_repairs(log: FaultLog, shortages: Shortages | None, category: str) -> pd.DataFrame:
    """The faults that tell a category's time in repair: its own, or those of all categories if a
    shortage held each of its own that ended."""
    faults = log.faults.drop(shortages.held) if shortages else log.faults
    rows = faults[faults["category"] == category]
    if _was_held(log, shortages, category) and rows["open"].all():
        rows = faults
    return rows.assign(hours=rows["end"] - rows["start"])


def _was_held(log: FaultLog, shortages: Shortages | None, category: str) -> bool:
    return bool(shortages and (log.faults.loc[shortages.held, "category"] == category).any())


def _repair(log: FaultLog, shortages: Shortages | None, category: str,
            plain: bool) -> Durations | None:
    rows = own_repairs(log, shortages, category)
    fitted = fit_durations(rows["hours"].to_numpy(), 1 - rows["open"].to_numpy(float),
                           log.resolution, plain)
    if fitted is None and _was_held(log, shortages, category):
        return Durations(None, np.zeros(1))  # a shortage can hold only what goes to repair
    return fitted


def _with_doubt(law: Law, level_variance: float, span: float) -> Law:
    """Adds doubt about the level of the hazard to the interval of the law's time."""
    time = law.time.widened(level_variance / law.steepness(span) ** 2)
    return replace(law, time=time.within(*TIMES))


def _burst_modes(bursts: pd.DataFrame, log: FaultLog, hazards: Hazards,
                 repairs: dict[str, Durations | None]) -> list[Mode]:
    modes = []
    for category, sizes in bursts.groupby("category")["size"]:
        name = f"{category} bursts"
        while name in repairs:
            name += "_"
        law = Law("exponential", mean_time(log.span * hazards.by_day.mean(), len(sizes)))
        doubt = hazards.weather.level_variance if hazards.weather else 0
        kept = np.sort(sizes)[np.linspace(0, len(sizes) - 1, min(len(sizes), _MOST_SIZES))
                              .round().astype(int)]
        modes.append(Mode(name, category, len(sizes), _with_doubt(law, doubt, log.span),
                          repairs[category], burst_sizes=kept.tolist()))
    return modes


def fit_model(log: FaultLog, known_age: float | None = None, plain: bool = False) -> Model:
    """A plain model has exponential lifetimes and repairs, and faults that are independent."""
    numbers, window = (pd.Series([], dtype=np.int64), None) if plain else find_bursts(log)
    shortages = None if plain else find_shortages(log, window)
    by_the_clock = log.resolution <= 1 and return_by_the_clock(log.faults)
    log = spread_out(log)
    faults = log.faults
    bursts = faults.loc[numbers.index].groupby(numbers).agg(
        category=("category", "first"), start=("start", "min"), size=("node", "size"))
    counts = faults.drop(numbers.index).groupby("category").size()
    categories = list(counts.sort_values(ascending=False, kind="stable").index)
    causes = log.outages["category"].map({name: at for at, name in enumerate(categories)})
    fleet = Fleet(log, causes.mask(causes.index.isin(numbers.index)).fillna(-1))
    hazards = fit_hazards(Hazards(fleet, [Clocks(fleet, at) for at in range(len(categories))],
                                  bursts["start"].to_numpy(float), known_age), plain)
    repairs = {name: _repair(log, shortages, name, plain) for name in faults["category"].unique()}

    # Long enough to fill the repair shop, and for some clocks to be young again.
    ageing = any(each.law.family != "exponential" for each in hazards.lifetimes)
    longest = max([_MONTH if ageing else 0, 4 * shortages.lasts.value if shortages else 0,
                   *(4 * each.mean for each in repairs.values() if each)])
    warmup = min(24.0 * math.ceil(longest / 24), log.span)
    doubt = sum(each.level_variance for each in (hazards.lemons, hazards.weather) if each)
    modes = [Mode(name, name, clocks.count, _with_doubt(lifetime.law, doubt, log.span),
                  repairs[name], 0 if lifetime.law.family == "exponential"
                  else age_for_today(lifetime, hazards.pace, log.span, warmup))
             for name, clocks, lifetime in zip(categories, hazards.clocks, hazards.lifetimes)]
    return Model(log, modes + _burst_modes(bursts, log, hazards, repairs), hazards, window, warmup,
                 shortages, by_the_clock)
